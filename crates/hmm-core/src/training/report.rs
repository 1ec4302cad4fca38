//! What a fit says about itself.

use crate::Hmm;

/// A trained model, and how it came about.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit<E> {
    /// The model.
    pub model: Hmm<E>,
    /// The log-likelihood of the training data under this very model.
    pub log_likelihood: f64,
    /// The winning start's objective on all the data, at first and after each M-step. That is the
    /// log-likelihood (in Viterbi training, of the best paths), plus the log of any priors.
    pub objectives: Vec<f64>,
    /// Why training stopped.
    pub stop: Stop,
    /// Every start that was tried.
    pub starts: Vec<Start>,
    /// What the winning start's M-steps had to mend.
    pub repairs: Vec<Repair>,
    /// The parameters that training could change. Zeros and frozen ones do not count.
    pub free_parameters: usize,
    /// The number of training frames, each times the weight of its sequence.
    pub frames: f64,
}

impl<E> Fit<E> {
    /// Akaike's criterion, `2 free_parameters − 2 log_likelihood`. Lower is better.
    pub fn aic(&self) -> f64 {
        2.0 * (self.free_parameters as f64 - self.log_likelihood)
    }

    /// The Bayesian criterion, `free_parameters · ln frames − 2 log_likelihood`. Lower is better.
    pub fn bic(&self) -> f64 {
        self.free_parameters as f64 * self.frames.ln() - 2.0 * self.log_likelihood
    }
}

/// Why training stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The objective had less than the tolerance left to gain.
    Converged,
    /// The iterations ran out first.
    IterationLimit,
    /// An M-step that needed no new floor lowered the objective by more than rounding, so the model
    /// before it was kept. An emission's `update` is wrong, the given model broke a tie, or a floored
    /// state is singular to rounding.
    ObjectiveFell,
    /// The progress callback asked for it.
    Cancelled,
}

/// How one start fared.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Start {
    /// How its frames were dealt out to the states.
    pub kind: StartKind,
    /// The M-steps that it got in the race.
    pub iterations: usize,
    /// Its objective after them, on the frames of the race: a sample, if the corpus is large.
    pub objective: f64,
    /// Its variances that sit on a floor, and its states of under three frames. A start with more
    /// of these loses to one with fewer, whatever their objectives.
    pub collapses: usize,
    /// Whether it gave the model.
    pub won: bool,
}

/// How a start deals the frames out to the states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StartKind {
    /// It does not: the caller gave the model.
    Given,
    /// By k-means++ on standardised columns.
    Clusters,
    /// By how far the frames around each one stray from the centre.
    Spread,
    /// By stretches of time.
    Stretches,
    /// By slices of each sequence, in order.
    Slices,
    /// By the known states.
    Labels,
}

/// Something that M-steps mended in one state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// The state.
    pub state: usize,
    /// What was done.
    pub kind: RepairKind,
    /// The consecutive M-steps that did it, counted from 0.
    pub iterations: std::ops::Range<usize>,
}

/// What an M-step mended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RepairKind {
    /// A variance was raised to its floor, a concentration was held at its limit, or a regression
    /// left out a direction in which its inputs do not vary.
    Floored,
    /// No frame belonged to the state, so its emission was kept.
    Starved,
}
