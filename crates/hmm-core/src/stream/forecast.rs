//! Looking ahead is filtering on frames that are all missing.

use hmm_kernels::Buffer;
use rand::Rng;

use super::FilterState;
use super::feed::{Feed, fill};
use super::state::Scratch;
use crate::emission::{Emission, Sample, log_sum_exp};
use crate::parameters::check_count;
use crate::{Error, Hmm, MAX_STEPS, Result, Sequence, Simulation};

/// Missing frames go to the kernel this many at a time.
const BLOCK: usize = 64;

const ENDED: Error = Error::Conflict("the chain is certain to end before that frame");

/// What is expected of a frame that has not been seen, given that the sequence goes on until then.
///
/// ```
/// # use hmmkit::{Chain, Hmm, emission::Normal, rand::{SeedableRng, rngs::StdRng}};
/// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(9.0, 1.0)?])?;
/// let next = model.forecast(&[0.2, 8.7, 9.1])?;
/// assert!((next.probabilities()[1] - 0.9).abs() < 1e-9);
/// assert!(next.log_density(&[9.0])? > next.log_density(&[0.0])?);
/// assert!((next.ahead(100)?.probabilities()[1] - 0.5).abs() < 1e-9);
///
/// let continuation = next.sample(&mut StdRng::seed_from_u64(1), 30)?;
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Debug)]
pub struct Forecast<'a, E> {
    model: &'a Hmm<E>,
    state: FilterState,
    log_probabilities: Vec<f64>,
    probabilities: Vec<f64>,
}

impl<E: Emission> Hmm<E> {
    /// What is expected of the frame after `prefix`.
    ///
    /// # Errors
    /// As [`filter`](Self::filter), and if the chain is certain to end before it.
    pub fn forecast(
        &self,
        prefix: &(impl Sequence<E::Observation> + ?Sized),
    ) -> Result<Forecast<'_, E>> {
        let first = FilterState::new(self.chain());
        Forecast::new(
            self,
            first.after(self, prefix, &mut Feed::default(), &mut Scratch::default())?,
        )
    }
}

impl<'a, E: Emission> Forecast<'a, E> {
    pub(super) fn new(model: &'a Hmm<E>, state: FilterState) -> Result<Self> {
        let logs = state.log_predicted();
        let total =
            Some(log_sum_exp(logs.clone())).filter(|total| total.is_finite()).ok_or(ENDED)?;
        let log_probabilities: Vec<_> = logs.map(|log| log - total).collect();
        let probabilities = log_probabilities.iter().map(|log| log.exp()).collect();
        Ok(Self { model, state, log_probabilities, probabilities })
    }

    /// The number of the frame, counted from the start of the sequence.
    pub fn frame(&self) -> usize {
        self.state.frames
    }

    /// The probability of each state at that frame. Weigh the states' means by these for its mean.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    /// The predictive density: the log-density of `x` as that frame.
    ///
    /// # Errors
    /// As [`Hmm::log_likelihood`].
    pub fn log_density(&self, x: &E::Observation) -> Result<f64> {
        let mut total = f64::NEG_INFINITY;
        let outcome = Feed::default().frame(self.model, (self.frame(), x), |table| {
            let terms = self.log_probabilities.iter().enumerate();
            total = log_sum_exp(terms.map(|(state, log)| log + table.column(state)[0]));
            if total > f64::NEG_INFINITY { Ok(()) } else { Err(0) }
        });
        match outcome {
            Ok(()) | Err(Error::Impossible(_)) => Ok(total),
            Err(error) => Err(error),
        }
    }

    /// The forecast for the frame that is this many `steps` later.
    ///
    /// # Errors
    /// If they are above [`MAX_STEPS`], or the chain is certain to end first.
    pub fn ahead(&self, steps: usize) -> Result<Self> {
        check_count("steps", steps.max(1), MAX_STEPS)?;
        let (mut state, mut scratch, mut table) =
            (self.state.clone(), Scratch::default(), Buffer::default());
        for first in (0..steps).step_by(BLOCK) {
            let len = BLOCK.min(steps - first);
            let missing = fill(&mut table, self.model.states(), len, |_, column| column.fill(0.0));
            state.advance(self.model.chain(), missing, &mut scratch).map_err(|_| ENDED)?;
        }
        Self::new(self.model, state)
    }

    /// Continues the sequence from that frame on, as [`Hmm::sample`] starts one.
    ///
    /// # Errors
    /// As [`Hmm::sample`].
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R, len: usize) -> Result<Simulation>
    where
        E: Sample<Observation = [f64]>,
    {
        self.model.simulate(rng, &self.probabilities, len)
    }

    /// The same for observations of any type, as [`Hmm::sample_into`].
    ///
    /// # Errors
    /// As [`Hmm::sample_into`].
    pub fn sample_into<'x, R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        frames: impl IntoIterator<Item = &'x mut E::Observation, IntoIter: ExactSizeIterator>,
    ) -> Result<Vec<usize>>
    where
        E: Sample<Observation: 'x>,
    {
        let frames = frames.into_iter();
        let states = self.model.chain().sample_from(rng, &self.probabilities, frames.len());
        self.model.emit(rng, &states, frames)?;
        Ok(states)
    }
}
