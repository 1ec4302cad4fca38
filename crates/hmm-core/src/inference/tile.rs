//! Groups of sequences that share the lanes of a vector.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;

use hmm_kernels::MAX_LANES;

use crate::{Backend, Error, Float, Observation, Place, Result, Sequences};

/// One sequence, or a few of similar length, longest first. Their widths have been checked.
pub struct Tile<'a, O: Observation + ?Sized + 'a, F: Float> {
    count: usize,
    /// The values that each step takes up in a block: one, or a whole vector.
    pub(crate) lanes: usize,
    pub(crate) width: Option<usize>,
    lengths: [usize; MAX_LANES],
    slices: [O::Slice<'a, F>; MAX_LANES],
    /// Where the sequences are in their corpus, if they have one.
    indices: Option<[usize; MAX_LANES]>,
    /// If they are windows of one sequence, a power of two that the steps of a block must divide.
    pub(super) grain: Option<usize>,
}

impl<'a, O: Observation + ?Sized, F: Float> Tile<'a, O, F> {
    pub(crate) fn alone(slice: O::Slice<'a, F>, mut width: Option<usize>) -> Result<Self> {
        check_width::<O, F>(slice, &mut width, None)?;
        Ok(Self::of(1, 1, width, |_| slice))
    }

    /// Sorts the `members` of a corpus by length into tiles of `lanes`. A sequence goes alone if
    /// its tile would be more than half padding. The tiles depend on the data and nothing else.
    ///
    /// # Errors
    /// If a frame is not `width` wide or, without one, as wide as the first.
    pub fn plan<S: Sequences<O, Float = F> + ?Sized>(
        sequences: &'a S,
        members: impl Iterator<Item = usize>,
        mut width: Option<usize>,
        lanes: usize,
    ) -> Result<Vec<Self>> {
        let mut order = Vec::new();
        for index in members {
            let slice = sequences.sequence(index);
            check_width::<O, F>(slice, &mut width, Some(index))?;
            order.push((index, O::len(slice)));
        }
        order.sort_by_key(|&(_, length)| Reverse(length));

        let (mut tiles, mut rest) = (Vec::new(), &order[..]);
        while let Some(&(_, longest)) = rest.first() {
            let lengths =
                rest.iter().take(lanes).map(|&(_, length)| length).filter(|&length| length > 0);
            let count = if 2 * lengths.clone().sum::<usize>() > lanes * longest {
                lengths.count()
            } else {
                1
            };
            let (group, later) = rest.split_at(count);
            let mut tile =
                Self::of(count, lanes, width, |member| sequences.sequence(group[member].0));
            tile.indices = Some(std::array::from_fn(|lane| group[lane.min(count - 1)].0));
            tiles.push(tile);
            rest = later;
        }
        Ok(tiles)
    }

    /// These windows, longest first, of a sequence that is alone.
    pub(super) fn windows(&self, windows: &[Range<usize>], lanes: usize, grain: usize) -> Self {
        let window = |member: usize| O::window(self.slices[0], windows[member].clone());
        Self { grain: Some(grain), ..Self::of(windows.len(), lanes, self.width, window) }
    }

    fn of(
        count: usize,
        lanes: usize,
        width: Option<usize>,
        member: impl Fn(usize) -> O::Slice<'a, F>,
    ) -> Self {
        // Spare lanes repeat the shortest sequence, so that emissions see only real frames.
        let mut slices = [member(count - 1); MAX_LANES];
        (0..count - 1).for_each(|lane| slices[lane] = member(lane));
        let (lanes, lengths) = (if count == 1 { 1 } else { lanes }, slices.map(O::len));
        Self { count, lanes, width, lengths, slices, indices: None, grain: None }
    }

    /// Where each sequence is in its corpus.
    pub fn indices(&self) -> &[usize] {
        self.indices.as_ref().map_or(&[0], |indices| &indices[..self.count])
    }

    /// The length of each sequence.
    pub fn lengths(&self) -> &[usize] {
        &self.lengths[..self.count]
    }

    /// The length of the longest sequence.
    pub(crate) fn steps(&self) -> usize {
        self.lengths[0]
    }

    /// The sequence and the frame in a lane at a step. Past its end, a sequence repeats its last frame.
    #[inline]
    pub(crate) fn frame(&self, lane: usize, step: usize) -> (O::Slice<'a, F>, usize) {
        (self.slices[lane], step.min(self.lengths[lane] - 1))
    }

    /// Some frames of a sequence that is alone, as one block.
    pub(crate) fn gather(&self, steps: Range<usize>, backend: Backend) -> Result<O::Store<'a>> {
        let mut store = O::Store::default();
        let frame = |position| self.frame(0, steps.start + position);
        O::gather(&mut store, backend, (steps.len(), self.width), true, frame).map_err(
            |(position, column, value)| Error::InfiniteObservation {
                at: self.place(0, steps.start + position),
                column,
                value,
            },
        )?;
        Ok(store)
    }

    pub(crate) fn place(&self, lane: usize, step: usize) -> Place {
        Place {
            model: None,
            sequence: self.indices.map(|indices| indices[lane]),
            frame: self.frame(lane, step).1,
        }
    }
}

fn check_width<O: Observation + ?Sized, F: Float>(
    slice: O::Slice<'_, F>,
    width: &mut Option<usize>,
    sequence: Option<usize>,
) -> Result<()> {
    match (O::misfit(slice, width), *width) {
        (Some((frame, found)), Some(expected)) => {
            Err(Error::WrongWidth { at: Place { model: None, sequence, frame }, expected, found })
        }
        _ => Ok(()),
    }
}

impl<O: Observation + ?Sized, F: Float> fmt::Debug for Tile<'_, O, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tile")
            .field("indices", &self.indices())
            .field("lengths", &self.lengths())
            .finish()
    }
}
