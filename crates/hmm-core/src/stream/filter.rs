//! The forward pass, a frame at a time.

use std::f64::consts::LN_2;

use hmm_kernels::Columns;
use hmm_kernels::trellis::{Forward, History, Probabilities};

use super::feed::{Feed, Outcome};
use crate::emission::{Emission, log_sum_exp};
use crate::{Chain, Error, Forecast, Hmm, Result, Sequence};

/// Follows a live sequence: the state now, the score so far, and the surprise of each frame.
///
/// ```
/// use hmmkit::stream::Filter;
/// # use hmmkit::{Chain, Hmm, emission::Normal};
///
/// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(5.0, 1.0)?])?;
/// let mut filter = Filter::new(model);
/// filter.extend(&[0.2, -0.1, 0.3])?;
/// filter.push(&[5.1])?;
/// assert!(filter.probabilities()[1] > 0.99);
///
/// filter.push(&[40.0])?;
/// assert!(filter.surprise() > 100.0);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Filter<E> {
    model: Hmm<E>,
    state: FilterState,
    feed: Feed,
    scratch: Scratch,
}

/// All that a [`Filter`] remembers of its frames. With the `serde` feature it can be stored.
#[derive(Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FilterState {
    pub(super) frames: usize,
    /// What the forward pass resumes from.
    pub(super) predicted: Vec<f64>,
    pub(super) probabilities: Vec<f64>,
    /// The likelihood is `2^exponent · exp(log_rest)`. The exponent is whole, so it gathers no rounding.
    exponent: f64,
    log_rest: f64,
    log_gain: f64,
    /// The `log_rest` of the sequence if it ends here, unless it cannot.
    log_rest_at_end: Option<f64>,
}

/// Storage that passes reuse. A clone starts empty.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub history: History<f64>,
    pub block: Probabilities<f64>,
    scales: Vec<[f64; 2]>,
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<E: Emission> Filter<E> {
    /// A filter that has seen no frame.
    pub fn new(model: Hmm<E>) -> Self {
        let state = FilterState::new(model.chain());
        Self { model, state, feed: Feed::default(), scratch: Scratch::default() }
    }

    /// Takes one frame. After the first, that allocates nothing, unless an emission does.
    ///
    /// # Errors
    /// As [`Hmm::filter`]. The filter is then as it was.
    pub fn push(&mut self, frame: &E::Observation) -> Result<()> {
        let Self { model, state, feed, scratch } = self;
        feed.frame(model, (state.frames, frame), |table| {
            state.advance(model.chain(), table, scratch)
        })
    }

    /// Takes the frames of a chunk, which is faster than one at a time.
    ///
    /// # Errors
    /// As [`Hmm::filter`]. The filter has then taken none of them.
    pub fn extend(&mut self, chunk: &(impl Sequence<E::Observation> + ?Sized)) -> Result<()> {
        let (mut state, Self { model, feed, scratch, .. }) = (self.state.clone(), &mut *self);
        feed.chunk(model, (state.frames, chunk), |table| {
            state.advance(model.chain(), table, scratch)
        })?;
        self.state = state;
        Ok(())
    }

    /// The model.
    pub fn model(&self) -> &Hmm<E> {
        &self.model
    }

    /// The number of frames so far.
    pub fn frames(&self) -> usize {
        self.state.frames
    }

    /// The probability of each state at the last frame; before any, the initial distribution.
    pub fn probabilities(&self) -> &[f64] {
        &self.state.probabilities
    }

    /// The log-likelihood of the frames so far, whether or not more follow.
    pub fn log_likelihood(&self) -> f64 {
        self.state.exponent * LN_2 + self.state.log_rest
    }

    /// Minus the log-density of the last frame, given the earlier ones; before any, zero.
    pub fn surprise(&self) -> f64 {
        0.0 - self.state.log_gain
    }

    /// The log-likelihood of the sequence if it ends here, as [`Hmm::log_likelihood`] gives it.
    pub fn finish(&self) -> f64 {
        self.state.exponent * LN_2 + self.state.log_rest_at_end.unwrap_or(f64::NEG_INFINITY)
    }

    /// What is expected of the next frame.
    ///
    /// # Errors
    /// If the chain is certain to end before it.
    pub fn forecast(&self) -> Result<Forecast<'_, E>> {
        Forecast::new(&self.model, self.state.clone())
    }

    /// What to save, in order to [`resume`](Self::resume) here.
    pub fn state(&self) -> &FilterState {
        &self.state
    }

    /// Goes on from a state that a filter of the same model saved.
    ///
    /// # Errors
    /// If no model with this number of states could have saved it.
    pub fn resume(&mut self, state: &FilterState) -> Result<()> {
        let scalars =
            [state.exponent, state.log_rest, state.log_gain, state.log_rest_at_end.unwrap_or(0.0)];
        let fits = Forward::is_row(self.model.chain().prepared(), &state.predicted)
            && state.frames <= usize::MAX / 2
            && state.probabilities.len() == self.model.states()
            && state.probabilities.iter().all(|probability| (0.0..=1.0).contains(probability))
            && !scalars.iter().any(|value| value.is_nan());
        if !fits {
            return Err(Error::Conflict(
                "the saved filter is damaged, or of a model with other states",
            ));
        }
        self.state.clone_from(state);
        Ok(())
    }
}

impl FilterState {
    pub(super) fn new(chain: &Chain) -> Self {
        Self {
            frames: 0,
            predicted: Forward::first_row(chain.prepared()),
            probabilities: chain.initial().to_vec(),
            exponent: 0.0,
            log_rest: 0.0,
            log_gain: 0.0,
            log_rest_at_end: Some(0.0),
        }
    }

    /// Takes the steps of a table, or none if one is impossible. The gain and the end are right
    /// only after a table of one frame.
    pub(super) fn advance(
        &mut self,
        chain: &Chain,
        table: Columns<'_, f64>,
        scratch: &mut Scratch,
    ) -> Outcome {
        let (Scratch { history, block, scales }, kernels) = (scratch, chain.backend().kernels());
        // The row below may drop a state that is far behind, and that may be the only one that can end.
        let ending = chain.end().map(|end| {
            let states = (0..end.len()).filter(|&state| end[state] > 0.0);
            log_sum_exp(states.map(|j| self.log_predicted(j) + table.column(j)[0] + end[j].ln()))
        });

        let mut pass = Forward::resume(chain.prepared(), &self.predicted, history);
        history.keep(0);
        kernels.forward(&mut pass, table, history);
        history.keep_last();
        scales.clear();
        kernels.filtered(&pass, history, block, scales);
        let taken_out = pass.suspend(&mut self.predicted, history)?;

        let [top, log_rest] = scales[0];
        block.copy_sequence(0, &mut self.probabilities);
        self.frames += table.column(0).len();
        self.exponent += taken_out;
        self.log_gain = top + (log_rest - std::mem::replace(&mut self.log_rest, log_rest));
        self.log_rest_at_end =
            Some(ending.map_or(log_rest, |log| log - top)).filter(|log| log.is_finite());
        Ok(())
    }

    /// The log of the probability of a state at the next frame, up to a constant.
    pub(super) fn log_predicted(&self, state: usize) -> f64 {
        self.predicted[state].ln() + self.predicted[self.probabilities.len() + state] * LN_2
    }
}

impl Clone for FilterState {
    fn clone(&self) -> Self {
        Self {
            predicted: self.predicted.clone(),
            probabilities: self.probabilities.clone(),
            ..*self
        }
    }

    /// Allocates nothing.
    fn clone_from(&mut self, source: &Self) {
        let (mut predicted, mut probabilities) =
            (std::mem::take(&mut self.predicted), std::mem::take(&mut self.probabilities));
        predicted.clone_from(&source.predicted);
        probabilities.clone_from(&source.probabilities);
        *self = Self { predicted, probabilities, ..*source };
    }
}
