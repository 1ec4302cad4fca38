//! Training: the settings, a start, and Baum-Welch with the parallel E-step.

use hmm_core::emission::Trainable;
use hmm_core::engine::{Settings, Survey, Tile, baum_welch, start};
use hmm_core::{Chain, Fit, Float, Hmm, Result, Sequences};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::expectation::expect;

/// How likely a state of a fresh chain is to stay.
const STAY: f64 = 0.9;

/// Fits a model to sequences by Baum-Welch.
///
/// The same settings, data and back end give the same model, bit for bit, on any number of threads.
///
/// ```
/// use hmmkit::{Trainer, emission::Normal};
///
/// let sequences = [vec![0.1, -0.2, 0.0, 5.1, 4.8, 5.0], vec![0.2, -0.1, 5.2, 4.9]];
/// let fit = Trainer::left_to_right(2, Normal::default())?.fit(&sequences)?;
/// assert!((fit.model.emissions()[1].mean() - 5.0).abs() < 1e-6);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trainer<E> {
    model: Hmm<E>,
    /// Whether the emissions of `model` only say which families to fit.
    is_template: bool,
    settings: Settings,
    seed: u64,
}

impl<E: Trainable> Trainer<E> {
    /// Trains a model in which any state may follow any other. `family` shows the kind and the
    /// width of every state's emission; its parameters are replaced from the data.
    ///
    /// # Errors
    /// If `states` is zero or above [`MAX_STATES`](hmm_core::MAX_STATES).
    pub fn ergodic(states: usize, family: E) -> Result<Self> {
        Self::with_chain(Chain::ergodic(states, STAY)?, std::iter::repeat_n(family, states))
    }

    /// As [`ergodic`](Self::ergodic), for a model that passes through its states in order.
    ///
    /// # Errors
    /// If `states` is zero or above [`MAX_STATES`](hmm_core::MAX_STATES).
    pub fn left_to_right(states: usize, family: E) -> Result<Self> {
        Self::with_chain(Chain::left_to_right(states, STAY)?, std::iter::repeat_n(family, states))
    }

    /// Starts from this chain, whose zeros stay zeros, with a family for each state. The families'
    /// parameters are replaced from the data.
    ///
    /// # Errors
    /// As [`Hmm::new`].
    pub fn with_chain(chain: Chain, families: impl IntoIterator<Item = E>) -> Result<Self> {
        Ok(Self { is_template: true, ..Self::from_model(Hmm::new(chain, families)?) })
    }

    /// Starts from this very model.
    pub fn from_model(model: Hmm<E>) -> Self {
        Self { model, is_template: false, settings: Settings::default(), seed: 0 }
    }

    /// Seeds the start from the data. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Stops after this many M-steps at the latest. The default is 500.
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.settings.max_iterations = max_iterations;
        self
    }

    /// Stops when an iteration gains less log-likelihood than this for each frame. The default is
    /// 1e-7. With zero, training takes all its iterations.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.settings.tolerance = tolerance;
        self
    }

    /// Keeps each state's variance, in every direction, above this fraction of the columns' robust
    /// variance over all the data. The default is 1e-8.
    pub fn variance_floor(mut self, fraction: f64) -> Self {
        self.settings.variance_floor = fraction;
        self
    }

    /// Trains on `sequences`. For a single one, pass `&[sequence]`.
    ///
    /// # Errors
    /// As [`Hmm::smooth`]; if there are no frames; or if a setting is negative.
    pub fn fit<S: Sequences<E::Observation> + ?Sized>(&self, sequences: &S) -> Result<Fit<E>> {
        self.fit_members(sequences, 0..sequences.count())
    }

    pub(crate) fn fit_members<S: Sequences<E::Observation> + ?Sized>(
        &self,
        sequences: &S,
        members: impl Iterator<Item = usize>,
    ) -> Result<Fit<E>> {
        self.settings.check()?;
        let tiles = Tile::plan(sequences, members, self.model.width(), S::Float::LANES)?;
        let survey = Survey::new(&tiles, self.model.states(), self.model.backend())?;
        let model = if self.is_template {
            start(&self.model, &survey, &self.settings, &mut StdRng::seed_from_u64(self.seed))?
        } else {
            self.model.clone()
        };
        baum_welch::<E, S::Float>(model, &survey, &self.settings, |model| expect(model, &tiles))
    }
}
