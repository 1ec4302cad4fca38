//! The forward pass, a frame at a time.

use std::f64::consts::LN_2;

use super::feed::Feed;
use super::state::{FilterState, Scratch};
use crate::emission::Emission;
use crate::{Error, Forecast, Hmm, Result, Sequence};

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

    /// Takes the frames of a chunk, which is faster than one at a time. From a few thousand
    /// frames, it is as fast as [`Hmm::log_likelihood`].
    ///
    /// # Errors
    /// As [`Hmm::filter`]. The filter has then taken none of them.
    pub fn extend(&mut self, chunk: &(impl Sequence<E::Observation> + ?Sized)) -> Result<()> {
        self.state = self.state.after(&self.model, chunk, &mut self.feed, &mut self.scratch)?;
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
        if !state.fits(self.model.chain()) {
            return Err(Error::Conflict(
                "the saved filter is damaged, or of a model with other states",
            ));
        }
        self.state.clone_from(state);
        Ok(())
    }
}
