//! A sample of a corpus, from which starts, floors and priors are taken.

use std::fmt;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::scales::LazyScales;
use crate::emission::{Observation, Trainable};
use crate::inference::{Piece, gather};
use crate::{Backend, Error, Float, Hmm, Result};

/// Enough frames to place a few dozen states. A larger model takes `FRAMES_PER_STATE` for each.
const FRAMES: usize = 4096;
const FRAMES_PER_STATE: usize = 64;

/// Frames from all over a corpus, in order: all of them, if they are few.
pub struct Survey<'a, O: Observation + ?Sized + 'a, F: Float> {
    pieces: Vec<Piece<'a, O, F>>,
    /// The piece and the frame of each.
    picks: Vec<(usize, usize)>,
    pub(super) backend: Backend,
    /// The number of frames in the whole corpus.
    pub(super) frames: usize,
    scales: LazyScales,
}

impl<'a, O: Observation + ?Sized, F: Float> Survey<'a, O, F> {
    /// Surveys `corpus` for `model`. Known states and rarely observed columns get frames of their own.
    ///
    /// # Errors
    /// If there are no frames.
    pub fn new<E>(corpus: &[Piece<'a, O, F>], model: &Hmm<E>) -> Result<Self> {
        let pieces: Vec<_> = corpus.iter().filter(|piece| !piece.is_empty()).copied().collect();
        let (frames, width) = (
            pieces.iter().map(Piece::len).sum(),
            pieces.first().ok_or(Error::Empty("frames to train on"))?.width,
        );
        let mut picks = spread_over(&pieces, frames, FRAMES.max(FRAMES_PER_STATE * model.states()));

        let mut labelled = vec![0; model.states()];
        for (index, piece) in pieces.iter().enumerate() {
            piece.check_rules(model.states())?;
            for (frame, state) in piece.known_states() {
                labelled[state] += 1;
                picks.extend((labelled[state] <= FRAMES_PER_STATE).then_some((index, frame)));
            }
        }
        for column in 0..width.unwrap_or(0) {
            let has_value =
                |&(piece, frame): &(usize, usize)| O::has_value(pieces[piece].slice, frame, column);
            if picks.len() < frames
                && picks.iter().copied().filter(has_value).nth(FRAMES_PER_STATE).is_none()
            {
                let all = pieces
                    .iter()
                    .enumerate()
                    .flat_map(|(index, piece)| (0..piece.len()).map(move |frame| (index, frame)));
                let observed: Vec<_> = all.filter(has_value).collect();
                picks.extend(observed.iter().step_by(observed.len() / (4 * FRAMES_PER_STATE) + 1));
            }
        }
        picks.sort_unstable();
        picks.dedup();
        Ok(Self { pieces, picks, backend: model.backend(), frames, scales: LazyScales::default() })
    }

    pub(super) fn frames(&self) -> impl ExactSizeIterator<Item = (&Piece<'a, O, F>, usize)> {
        self.picks.iter().map(|&(piece, frame)| (&self.pieces[piece], frame))
    }

    /// The weight of the average frame.
    pub(super) fn mean_weight(&self) -> f64 {
        self.frames().map(|(piece, _)| piece.weight).sum::<f64>() / self.picks.len() as f64
    }

    /// Whether a label or a rule gives the numbers of the states a meaning.
    pub fn names_states(&self) -> bool {
        self.has_known_states()
            || self
                .pieces
                .iter()
                .any(|piece| piece.rules.is_some_and(|rules| rules.highest.is_some()))
    }

    /// Whether the state of any frame is known.
    pub(super) fn has_known_states(&self) -> bool {
        self.frames().any(|(piece, frame)| piece.known_state(frame).is_some())
    }

    pub(super) fn gather(&self) -> Result<O::Store<'a>> {
        let mut store = O::Store::default();
        gather(&mut store, self.backend, [1, self.picks.len()], true, |position| {
            (&self.pieces[self.picks[position].0], self.picks[position].1)
        })?;
        if let Some(rows) = O::rows(O::block(&store, self.backend)) {
            rows.shared(|| self.scales.clone());
        }
        Ok(store)
    }

    /// The cause of a fit's `error`. One frame that makes the statistics of `template` NaN spoils the
    /// parameters, and those then fail at any frame.
    pub fn explain<E: Trainable<Observation = O>>(&self, error: Error, template: &Hmm<E>) -> Error {
        if !matches!(error, Error::InvalidLogDensity { .. } | Error::Update { .. }) {
            return error;
        }
        let mut store = O::Store::default();
        let mut verdicts = self.frames().map(|(piece, frame)| {
            gather(&mut store, self.backend, [1, 1], true, |_| (piece, frame)).ok()?;
            let value = template.emissions().iter().find_map(|emission| {
                let mut statistics = emission.statistics();
                O::block(&store, self.backend).accumulate(emission, &[1.0], &mut statistics);
                statistics.numbers().into_iter().map(|(value, _)| value).find(|x| !x.is_finite())
            })?;
            Some((piece.place(frame), value))
        });
        // If every frame does so, the template is to blame.
        let first = verdicts.next().flatten();
        let culprit = match first {
            Some(_) => first.filter(|_| verdicts.any(|verdict| verdict.is_none())),
            None => verdicts.flatten().next(),
        };
        culprit.map_or(error, |(at, value)| Error::Malformed {
            at,
            reason: format!(
                "this frame adds {value} to the emission's statistics; \
                 `accumulate` and `log_density` must leave out a missing value"
            ),
        })
    }
}

/// One frame from each of up to `count` equal stretches. Even steps could fall in with a period of the data.
fn spread_over<O: Observation + ?Sized, F: Float>(
    pieces: &[Piece<'_, O, F>],
    frames: usize,
    count: usize,
) -> Vec<(usize, usize)> {
    let (count, mut rng, mut piece, mut start) =
        (count.min(frames), StdRng::seed_from_u64(0), 0, 0);
    let boundary = |stretch: usize| (stretch as u128 * frames as u128 / count as u128) as usize;
    let pick = |stretch: usize| {
        let frame = rng.random_range(boundary(stretch)..boundary(stretch + 1));
        while frame >= start + pieces[piece].len() {
            (start, piece) = (start + pieces[piece].len(), piece + 1);
        }
        (piece, frame - start)
    };
    (0..count).map(pick).collect()
}

impl<O: Observation + ?Sized, F: Float> fmt::Debug for Survey<'_, O, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Survey")
            .field("sampled", &self.picks.len())
            .field("frames", &self.frames)
            .finish()
    }
}
