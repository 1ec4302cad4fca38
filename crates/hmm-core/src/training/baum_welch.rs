//! The EM loop: alternate the E-step and the M-step until the objective stops rising.

use super::maximisation::maximise;
use super::{Expectation, Safeguards, Survey};
use crate::emission::{Observation, Trainable};
use crate::parameters::{Range, check};
use crate::{Float, Hmm, Result};

/// When EM stops, and how far it may narrow a state.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The most M-steps.
    pub max_iterations: usize,
    /// The gain for each frame under which a fit has converged. With zero it never has.
    pub tolerance: f64,
    /// The least variance of a state, as a fraction of the column's.
    pub variance_floor: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max_iterations: 500, tolerance: 1e-7, variance_floor: 1e-8 }
    }
}

impl Settings {
    /// # Errors
    /// If a setting is negative or not finite.
    pub fn check(&self) -> Result<()> {
        check("tolerance", self.tolerance, Range::NonNegative)?;
        check("variance_floor", self.variance_floor, Range::NonNegative).map(drop)
    }

    pub(super) fn safeguards<'s, O: Observation + ?Sized>(
        &self,
        survey: &'s Survey<'_, O>,
    ) -> Safeguards<'s, O> {
        Safeguards { data: survey.block(), variance_floor: self.variance_floor }
    }
}

/// Why training stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The objective gained less than the tolerance.
    Converged,
    /// The iterations ran out first.
    IterationLimit,
    /// An M-step lowered the objective by more than rounding, so the model before it was kept. An
    /// emission's `update` is wrong, or the starting model was narrower than the variance floor.
    ObjectiveFell,
}

/// A trained model, and how it came about.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit<E> {
    /// The model.
    pub model: Hmm<E>,
    /// The log-likelihood of the training data under this very model.
    pub log_likelihood: f64,
    /// The objective at the start and after each M-step: the log-likelihood, plus the log of any priors.
    pub objectives: Vec<f64>,
    /// Why training stopped.
    pub stop: Stop,
}

/// Improves `model`, with `expect` as the E-step over the surveyed corpus, in precision `F`.
///
/// # Errors
/// If the E-step fails, or an emission finds no valid parameters.
pub fn baum_welch<E: Trainable, F: Float>(
    mut model: Hmm<E>,
    survey: &Survey<'_, E::Observation>,
    settings: &Settings,
    expect: impl Fn(&Hmm<E>) -> Result<Expectation>,
) -> Result<Fit<E>> {
    let (safeguards, frames) = (settings.safeguards(survey), survey.frames as f64);
    let objective_of = |model: &Hmm<E>, expectation: &Expectation| {
        expectation.log_likelihood + model.emissions().iter().map(E::log_prior).sum::<f64>()
    };
    let accuracy = if F::IS_SINGLE { 1e-5 } else { 1e-10 };

    let mut expectation = expect(&model)?;
    let (mut objective, mut log_likelihood) =
        (objective_of(&model, &expectation), expectation.log_likelihood);
    let (mut objectives, mut stop) = (vec![objective], Stop::IterationLimit);
    for _ in 0..settings.max_iterations {
        let next = maximise(&model, expectation, &safeguards)?;
        expectation = expect(&next)?;
        let gain = objective_of(&next, &expectation) - objective;
        if gain < -(accuracy * objective.abs().max(frames)).max(settings.tolerance * frames) {
            stop = Stop::ObjectiveFell;
            break;
        }
        (objective, log_likelihood) =
            (objective_of(&next, &expectation), expectation.log_likelihood);
        model = next;
        objectives.push(objective);
        if settings.tolerance > 0.0 && gain < settings.tolerance * frames {
            stop = Stop::Converged;
            break;
        }
    }
    Ok(Fit { model, log_likelihood, objectives, stop })
}
