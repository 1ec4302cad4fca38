//! The forward pass, a frame at a time.

use std::f64::consts::LN_2;

use super::feed::Feed;
use super::state::{FilterState, Scratch};
use crate::emission::Emission;
use crate::{Forecast, Hmm, Result, Sequence};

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
        let state = FilterState::marked(model.chain());
        Self { model, state, feed: Feed::default(), scratch: Scratch::default() }
    }

    /// Takes one frame. After the first, that allocates nothing, unless an emission does.
    ///
    /// For a reading that never came, push a row of NaN: time moves on, with no evidence.
    ///
    /// # Errors
    /// As [`Hmm::filter`]; so a frame that no state can emit is [`Impossible`](crate::Error::Impossible),
    /// and not an infinite surprise. The filter is then as it was.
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
    pub fn frame_count(&self) -> usize {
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

    /// Minus the log-density of the last frame, given the earlier ones, in nats; before any, zero.
    ///
    /// A density depends on the data's units and may be above one, so this can be negative. Take an
    /// alarm's threshold from the [`surprises`](crate::Filtered::surprises) of ordinary data.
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
    /// If it is damaged, of another version, or of a model with another chain. Emissions may be
    /// any code, so a change in them alone is not noticed.
    pub fn resume(&mut self, state: &FilterState) -> Result<()> {
        self.state.restore(state, self.model.chain())
    }
}
