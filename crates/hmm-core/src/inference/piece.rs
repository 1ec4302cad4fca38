//! A sequence, or a stretch of one, that knows where it came from and what training knows about it.

use std::fmt;
use std::ops::Range;

use crate::data::Rules;
use crate::{Error, Float, Observation, Place, Result, Sequences};

/// Borrowed frames whose width has been checked.
pub struct Piece<'a, O: Observation + ?Sized + 'a, F: Float> {
    pub(crate) slice: O::Slice<'a, F>,
    pub(crate) width: Option<usize>,
    /// Where the first frame is in the caller's data.
    sequence: Option<usize>,
    first: usize,
    /// Whether the sequence ends where this does.
    pub(crate) is_last: bool,
    pub(crate) rules: Option<&'a Rules>,
    /// How many times it counts in training.
    pub weight: f64,
    /// The state of each frame, where that is known. Empty if none is.
    pub known: &'a [Option<usize>],
}

impl<'a, O: Observation + ?Sized, F: Float> Piece<'a, O, F> {
    /// Each sequence, whole.
    ///
    /// # Errors
    /// If a frame is not `width` wide or, without one, as wide as the first.
    pub fn all<S: Sequences<O, Float = F> + ?Sized>(
        sequences: &'a S,
        mut width: Option<usize>,
    ) -> Result<Vec<Self>> {
        (0..sequences.count())
            .map(|index| {
                let sequence = (sequences.sequence(index), sequences.rules_of(index));
                Self::new(sequence, Some(index), &mut width)
            })
            .collect()
    }

    pub(crate) fn new(
        (slice, rules): (O::Slice<'a, F>, Option<&'a Rules>),
        sequence: Option<usize>,
        width: &mut Option<usize>,
    ) -> Result<Self> {
        let misfit = O::misfit(slice, width);
        let piece = Self {
            slice,
            width: *width,
            sequence,
            first: 0,
            is_last: true,
            rules,
            weight: 1.0,
            known: &[],
        };
        if let Some(reach) = rules.map(|rules| rules.reach).filter(|&reach| reach > piece.len()) {
            return Err(Error::NoSuchFrame { at: piece.place(reach - 1), frames: piece.len() });
        }
        match misfit.zip(*width) {
            Some(((frame, found), expected)) => {
                Err(Error::WrongWidth { at: piece.place(frame), expected, found })
            }
            None => Ok(piece),
        }
    }

    /// The number of frames.
    pub fn len(&self) -> usize {
        O::len(self.slice)
    }

    /// Whether there are no frames.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Which of the caller's sequences this is of.
    pub fn index(&self) -> usize {
        self.sequence.unwrap_or(0)
    }

    /// The same frames, after which more may come, so that end probabilities do not apply.
    pub fn unfinished(self) -> Self {
        Self { is_last: false, ..self }
    }

    /// Some consecutive frames.
    pub fn window(&self, frames: Range<usize>) -> Self {
        let known = self.known.get(frames.clone()).unwrap_or_default();
        Self {
            first: self.first + frames.start,
            is_last: self.is_last && frames.end == self.len(),
            slice: O::window(self.slice, frames),
            known,
            ..*self
        }
    }

    /// Where a frame is in the caller's data.
    pub fn place(&self, frame: usize) -> Place {
        Place { model: None, sequence: self.sequence, frame: self.first + frame }
    }

    /// The state of a frame, if a label or a rule leaves only one.
    pub(crate) fn known_state(&self, frame: usize) -> Option<usize> {
        let forced = || self.forced(frame..frame + 1).next().map(|(_, state)| state);
        self.known.get(frame).copied().flatten().or_else(forced)
    }

    /// Each such frame, with its state.
    pub(crate) fn known_states(&self) -> impl Iterator<Item = (usize, usize)> {
        let labels =
            self.known.iter().enumerate().filter_map(|(frame, state)| Some((frame, (*state)?)));
        labels.chain(self.forced(0..self.len()))
    }

    fn forced(&self, frames: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let stretches = self.allowed(frames).filter(|(_, allowed)| allowed.len() == 1);
        stretches.flat_map(|(frames, allowed)| frames.map(|frame| (frame, allowed[0])))
    }

    /// The stretches of `frames` that have a rule, with their allowed states.
    pub(super) fn allowed(
        &self,
        frames: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, &[usize])> {
        let in_sequence = move |frame: usize| self.first + frame.min(self.len());
        let stretches = self.rules.into_iter().flat_map(move |rules| {
            rules.within(in_sequence(frames.start)..in_sequence(frames.end))
        });
        stretches
            .map(|(frames, allowed)| (frames.start - self.first..frames.end - self.first, allowed))
    }

    /// Checks that no rule names a state beyond this many.
    pub(crate) fn check_rules(&self, states: usize) -> Result<()> {
        match self.rules.and_then(|rules| rules.highest) {
            Some((state, frame)) if state >= states => Err(Error::NoSuchState {
                at: Some(Place { frame, ..self.place(0) }),
                state,
                states,
            }),
            _ => Ok(()),
        }
    }
}

impl<O: Observation + ?Sized, F: Float> Clone for Piece<'_, O, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O: Observation + ?Sized, F: Float> Copy for Piece<'_, O, F> {}

impl<O: Observation + ?Sized, F: Float> fmt::Debug for Piece<'_, O, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} frames from {}", self.len(), self.place(0))
    }
}
