//! The settings of training, and its entry points.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use hmm_core::emission::Trainable;
use hmm_core::engine::{Maximiser, Piece, Settings, Survey};
use hmm_core::{
    Chain, Error, Expectation, Fit, Float, Hmm, IntoMatrix, IntoVector, Part, Result, Sequences,
    Stop,
};
use rayon::prelude::*;

use super::expectation::Expecter;
use super::race::Race;
use super::{Annotations, Progress};

/// How likely the states of a template's chain are to stay. Starts choose their own, unless it is frozen.
const STAY: f64 = 0.9;
const MOST_STARTS: usize = 100_000;

type Callback = Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;

/// Fits a model to sequences by EM. Data and a number of states are enough: it races varied starts,
/// keeps variances off zero, and reports what it did.
///
/// The same settings, data and back end give the same model, bit for bit, on any number of threads.
///
/// ```
/// use hmmkit::{Stop, Trainer, emission::Normal};
///
/// let sequences = [vec![0.1, -0.2, 0.0, 5.1, 4.8, 5.0], vec![0.2, -0.1, 5.2, 4.9]];
/// let fit = Trainer::ergodic(2, Normal::default())?.fit(&sequences)?;
/// assert_eq!(fit.stop, Stop::Converged);
/// assert!((fit.model.emissions()[1].mean() - 5.0).abs() < 1e-6);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Trainer<E> {
    pub(super) model: Hmm<E>,
    pub(super) given: Given,
    pub(super) settings: Settings,
    pub(super) starts: Option<usize>,
    pub(super) seed: u64,
    pub(super) callback: Option<Callback>,
}

/// How much of the first model the caller chose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Given {
    Shape,
    Chain,
    Model,
}

impl<E: Trainable> Trainer<E> {
    /// Trains a model in which any state may follow any other. `family` shows the kind and the
    /// width of every state's emission; its parameters are replaced from the data.
    ///
    /// The states come out in order of their means in the first column that varies; or, for
    /// observations that are not rows, commonest first. Where a label, a rule, a prior or a frozen part
    /// tells the states apart, they keep their numbers.
    ///
    /// # Errors
    /// If `states` is zero or above [`MAX_STATES`](hmm_core::MAX_STATES).
    pub fn ergodic(states: usize, family: E) -> Result<Self> {
        Self::of_shape(Chain::ergodic(states, STAY)?, family)
    }

    /// As [`ergodic`](Self::ergodic), for a model that passes through its states in order.
    ///
    /// # Errors
    /// If `states` is zero or above [`MAX_STATES`](hmm_core::MAX_STATES).
    pub fn left_to_right(states: usize, family: E) -> Result<Self> {
        Self::of_shape(Chain::left_to_right(states, STAY)?, family)
    }

    fn of_shape(chain: Chain, family: E) -> Result<Self> {
        let families = vec![family; chain.states()];
        Ok(Self { given: Given::Shape, ..Self::with_chain(chain, families)? })
    }

    /// Starts from this chain, whose zeros stay zeros, with a family for each state. The families'
    /// parameters are replaced from the data.
    ///
    /// # Errors
    /// As [`Hmm::new`].
    pub fn with_chain(chain: Chain, families: impl IntoIterator<Item = E>) -> Result<Self> {
        Ok(Self { given: Given::Chain, ..Self::from_model(Hmm::new(chain, families)?) })
    }

    /// Starts from this very model, and from no other.
    pub fn from_model(model: Hmm<E>) -> Self {
        Self {
            model,
            given: Given::Model,
            settings: Settings::default(),
            starts: None,
            seed: 0,
            callback: None,
        }
    }

    /// Gives the chain end probabilities, and fits them too. A left-to-right model must then finish
    /// in a state that it never leaves. Any other may finish anywhere.
    ///
    /// # Errors
    /// If the chain has them already.
    pub fn with_end(mut self) -> Result<Self> {
        let chain = self.model.chain().clone();
        let (in_order, dwell_times) = (chain.is_left_to_right(), chain.dwell_times());
        let last =
            (0..chain.states()).filter(|&state| !in_order || dwell_times[state].is_infinite());
        self.model = self.model.with_chain(chain.ending_in(last, 1.0 - STAY)?)?;
        Ok(self)
    }

    /// Seeds the starts. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Races this many starts. The default is 36, or 4 for a left-to-right model.
    pub fn starts(self, starts: usize) -> Self {
        Self { starts: Some(starts), ..self }
    }

    /// Stops after this many iterations at the latest. The default is 1000.
    ///
    /// With none, a given model stays as it is, and its report has its AIC and BIC:
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm, Trainer, emission::Poisson};
    /// let model = Hmm::new(Chain::ergodic(1, 1.0)?, [Poisson::new(2.0)?])?;
    /// let report = Trainer::from_model(model).max_iterations(0).fit(&[[0.0; 3]])?;
    /// assert!((report.bic() - (3.0_f64.ln() + 12.0)).abs() < 1e-12);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.settings.max_iterations = max_iterations;
        self
    }

    /// Stops when the objective has less than this left to gain, for each frame. The default is
    /// 2e-7. With zero, training takes all its iterations.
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

    /// Takes exactly this many iterations of textbook EM, to compare with a reference: no test of
    /// convergence, no pseudocounts in the families, and no floor above rounding noise.
    pub fn plain(mut self, iterations: usize) -> Self {
        self.settings.plain = true;
        self.max_iterations(iterations).tolerance(0.0).variance_floor(0.0)
    }

    /// Leaves a part as it was given, bit for bit. Call it again for more.
    pub fn freeze(mut self, part: Part) -> Self {
        self.settings.frozen.push(part);
        self
    }

    /// A Dirichlet prior on the first state, as what to add to each one's count. That is the
    /// Dirichlet's concentration less one.
    pub fn initial_prior(mut self, pseudocounts: impl IntoVector) -> Self {
        self.settings.initial_prior = pseudocounts.to_vector();
        self
    }

    /// The same for each row of transitions. Zeros of the chain stay zeros. If it has end
    /// probabilities, a row may have one more entry, for ending.
    pub fn transition_prior(mut self, pseudocounts: impl IntoMatrix) -> Self {
        self.settings.transition_prior = pseudocounts.to_rows();
        self
    }

    /// A conjugate prior on the emissions, of any family: each state also sees this many frames'
    /// worth of the data as a whole, without its outliers. It steadies states with few frames.
    pub fn emission_prior(mut self, frames: f64) -> Self {
        self.settings.emission_prior = frames;
        self
    }

    /// Ties the initial distribution to the stationary one, and fits the transitions by the
    /// likelihood that this gives.
    pub fn stationary(mut self) -> Self {
        self.settings.stationary = true;
        self
    }

    /// Viterbi training: each frame belongs wholly to its state on the best path. A start from the
    /// data first takes a few ordinary iterations.
    pub fn viterbi(mut self) -> Self {
        self.settings.viterbi = true;
        self
    }

    /// Calls `callback` before each M-step of each start, from any thread. If it breaks, training
    /// ends with the best model so far; or, for a classifier or a cross-validation, with an error.
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { callback: Some(Arc::new(callback)), ..self }
    }

    /// Trains on `sequences`. For a single one, pass `&[sequence]`.
    ///
    /// # Errors
    /// As [`Hmm::smooth`]; if there are no frames; or if the settings are not valid.
    pub fn fit(&self, sequences: &(impl Sequences<E::Observation> + ?Sized)) -> Result<Fit<E>> {
        self.fit_with(sequences, &Annotations::default())
    }

    /// As [`fit`](Self::fit), with weights or known states.
    ///
    /// # Errors
    /// Also if those do not match the sequences or the model.
    pub fn fit_with(
        &self,
        sequences: &(impl Sequences<E::Observation> + ?Sized),
        annotations: &Annotations<'_>,
    ) -> Result<Fit<E>> {
        self.fit_pieces(&self.pieces(sequences, annotations)?)
    }

    /// Fits a model of its own to each sequence, in parallel. One failure affects no other.
    ///
    /// # Errors
    /// If the settings are not valid, or a frame has the wrong width.
    pub fn fit_each(
        &self,
        sequences: &(impl Sequences<E::Observation> + ?Sized),
    ) -> Result<Vec<Result<Fit<E>>>> {
        let pieces = self.pieces(sequences, &Annotations::default())?;
        Ok(pieces.par_chunks(1).map(|piece| self.fit_pieces(piece)).collect())
    }

    /// The E-step alone, for an engine that spreads EM over machines. [`Expectation::merge`] joins
    /// the results, and [`maximise`](Self::maximise) takes the step.
    ///
    /// # Errors
    /// As [`Hmm::smooth`].
    pub fn expect(
        &self,
        model: &Hmm<E>,
        sequences: &(impl Sequences<E::Observation> + ?Sized),
    ) -> Result<Expectation> {
        Expecter::new(Piece::all(sequences, model.width())?, model.chain(), self.settings.viterbi)
            .expect(model)
    }

    /// The M-step alone. `sample` is any fair part of the data, the same at each step: floors and
    /// priors take their scale from it.
    ///
    /// # Errors
    /// If `expectation` is not of `model`, the sample is empty, or the settings are not valid.
    pub fn maximise(
        &self,
        model: &Hmm<E>,
        expectation: &Expectation,
        sample: &(impl Sequences<E::Observation> + ?Sized),
    ) -> Result<Hmm<E>> {
        self.settings.check(model)?;
        let survey = Survey::new(&Piece::all(sample, model.width())?, model)?;
        let model = model.clone().with_chain(self.settings.constrained(model.chain().clone())?)?;
        Ok(Maximiser::new(&self.settings, &survey)?.step(&model, expectation)?.0)
    }

    /// The model that shows what is to be trained: the families, and the zeros of the chain.
    #[doc(hidden)]
    pub fn template(&self) -> &Hmm<E> {
        &self.model
    }

    pub(super) fn may_go_on(&self, progress: Progress) -> bool {
        self.callback.as_ref().is_none_or(|callback| callback(progress).is_continue())
    }

    /// Checks the settings and the data.
    pub(crate) fn pieces<'a, S: Sequences<E::Observation> + ?Sized>(
        &self,
        sequences: &'a S,
        annotations: &Annotations<'a>,
    ) -> Result<Vec<Piece<'a, E::Observation, S::Float>>> {
        self.settings.check(&self.model)?;
        match self.starts {
            Some(found @ (0 | MOST_STARTS..)) => {
                return Err(Error::InvalidCount { name: "starts", found, limit: MOST_STARTS - 1 });
            }
            Some(2..) if self.given == Given::Model => {
                return Err(Error::Conflict(
                    "a given model is the only start; for more, leave the emissions to the data",
                ));
            }
            _ => {}
        }
        let mut pieces = Piece::all(sequences, self.model.width())?;
        let learns_moves = self.model.states() > 1 && !self.settings.freezes(Part::Transitions);
        if learns_moves && pieces.len() > 1 && pieces.iter().all(|piece| piece.len() == 1) {
            return Err(Error::Conflict(
                "every sequence has one frame, so no move can be learnt; is this one sequence, taken for a list of them?",
            ));
        }
        annotations.attach(&mut pieces, self.model.states())?;
        Ok(pieces)
    }

    /// For a caller that may drop the report, so that a cancelled fit cannot pass for a finished one.
    pub(crate) fn finished_fit<F: Float>(
        &self,
        pieces: &[Piece<'_, E::Observation, F>],
    ) -> Result<Fit<E>> {
        let fit = self.fit_pieces(pieces)?;
        if fit.stop == Stop::Cancelled { Err(Error::Cancelled) } else { Ok(fit) }
    }

    pub(crate) fn fit_pieces<F: Float>(
        &self,
        pieces: &[Piece<'_, E::Observation, F>],
    ) -> Result<Fit<E>> {
        Race::new(self, pieces)?.run()
    }
}

impl<E: fmt::Debug> fmt::Debug for Trainer<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Trainer");
        fields
            .field("model", &self.model)
            .field("given", &self.given)
            .field("settings", &self.settings);
        fields.field("starts", &self.starts).field("seed", &self.seed).finish_non_exhaustive()
    }
}
