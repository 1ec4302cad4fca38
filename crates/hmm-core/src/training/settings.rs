//! What a fit may change, what it maximises, and when it stops.

use super::anchor;
use crate::emission::Trainable;
use crate::parameters::{Range, check, check_each, check_length};
use crate::{Chain, Error, Hmm, Result};

/// A part of a model that training can leave as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The initial distribution.
    Initial,
    /// The transition matrix, with any end probabilities.
    Transitions,
    /// The mean of every Gaussian, of any covariance type, wherever it is nested.
    Means,
    /// The covariance of every such Gaussian.
    Covariances,
    /// The emission of one state.
    State(usize),
}

/// The settings of one run of EM.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The most M-steps.
    pub max_iterations: usize,
    /// The gain still to come, for each frame, under which a fit has converged. With zero it never has.
    pub tolerance: f64,
    /// The least variance of a state, as a fraction of the column's.
    pub variance_floor: f64,
    /// What stays as it is.
    pub frozen: Vec<Part>,
    /// Pseudocounts for the first state, or none.
    pub initial_prior: Vec<f64>,
    /// Rows of pseudocounts for the moves, or none.
    pub transition_prior: Vec<Vec<f64>>,
    /// How many frames' worth of the whole data each state sees.
    pub emission_prior: f64,
    /// Whether the initial distribution is the stationary one.
    pub stationary: bool,
    /// Whether the E-step follows the best path alone.
    pub viterbi: bool,
    /// Whether to leave out the families' own pseudocounts, and to update starved states.
    pub plain: bool,
    /// Whether the data is only a part, so that nothing may be ruled out for being absent from it.
    pub provisional: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_iterations: 1000,
            tolerance: 2e-7,
            variance_floor: 1e-8,
            frozen: Vec::new(),
            initial_prior: Vec::new(),
            transition_prior: Vec::new(),
            emission_prior: 0.0,
            stationary: false,
            viterbi: false,
            plain: false,
            provisional: false,
        }
    }
}

impl Settings {
    /// # Errors
    /// If a setting is out of range, does not fit `model`, or contradicts another.
    pub fn check<E: Trainable>(&self, model: &Hmm<E>) -> Result<()> {
        let states = model.states();
        check("tolerance", self.tolerance, Range::NonNegative)?;
        check("variance_floor", self.variance_floor, Range::Probability)?;
        check("emission_prior", self.emission_prior, Range::NonNegative)?;
        let check_row = |name: String, row: &[f64], len| {
            check_length(&name, row.len(), len).and(check_each(&name, row, Range::NonNegative))
        };
        if !self.initial_prior.is_empty() {
            check_row("initial_prior".into(), &self.initial_prior, states)?;
        }
        if !self.transition_prior.is_empty() {
            check_length("transition_prior", self.transition_prior.len(), states)?;
            self.transition_prior.iter().enumerate().try_for_each(|(index, row)| {
                let has_end = model.chain().end().is_some() && row.len() == states + 1;
                check_row(format!("transition_prior[{index}]"), row, states + usize::from(has_end))
            })?;
        }
        if self.stationary && self.constrained(model.chain().clone())?.initial().contains(&0.0) {
            return Err(Error::Conflict(
                "a stationary chain never visits the states that it cannot return to",
            ));
        }
        for part in &self.frozen {
            match *part {
                Part::State(state) if state >= states => {
                    return Err(Error::NoSuchState { at: None, state, states });
                }
                Part::Initial if self.stationary => {
                    return Err(Error::Conflict(
                        "a stationary initial distribution cannot be frozen",
                    ));
                }
                Part::Means | Part::Covariances
                    if !model
                        .emissions()
                        .iter()
                        .any(|emission| emission.statistics().has_gaussian()) =>
                {
                    return Err(Error::Conflict(
                        "means or covariances are frozen, but no state has a Gaussian; use `Frozen` or `Part::State`",
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether `part` stays as it is.
    pub fn freezes(&self, part: Part) -> bool {
        self.frozen.contains(&part)
    }

    /// The number of parameters that training may change in `model`. Zeros and what is frozen do
    /// not count, and a tied covariance counts once.
    pub fn free_parameters<E: Trainable>(&self, model: &Hmm<E>) -> usize {
        let free = |row: &[f64]| row.iter().filter(|&&probability| probability > 0.0).count() - 1;
        let initial = if self.stationary || self.freezes(Part::Initial) {
            0
        } else {
            free(model.chain().initial())
        };
        let moves = if self.freezes(Part::Transitions) {
            0
        } else {
            (0..model.states()).map(|state| free(&model.chain().outcomes(state))).sum()
        };
        initial
            + moves
            + anchor::free_parameters(&mut self.empty_statistics(model.emissions()), self)
    }

    /// Empty statistics for each state, of which those of a frozen state only hold their ties.
    pub(super) fn empty_statistics<E: Trainable>(&self, emissions: &[E]) -> Vec<super::Statistics> {
        let empty = |(state, emission): (usize, &E)| {
            if self.freezes(Part::State(state)) {
                emission.statistics().held()
            } else {
                emission.statistics()
            }
        };
        emissions.iter().enumerate().map(empty).collect()
    }

    /// `fitted`, with this `share` of `start` mixed in, so that what part of the data ruled out can return.
    ///
    /// # Errors
    /// If the result should be stationary, and has no one such distribution.
    pub fn reopened(&self, fitted: &Chain, start: &Chain, share: f64) -> Result<Chain> {
        let mix = |part, fitted: &[f64], start: &[f64]| {
            let share = if self.freezes(part) { 0.0 } else { share };
            fitted
                .iter()
                .zip(start)
                .map(|(fitted, start)| fitted + share * (start - fitted))
                .collect::<Vec<_>>()
        };
        let row = |state| mix(Part::Transitions, &fitted.outcomes(state), &start.outcomes(state));
        let initial = mix(Part::Initial, fitted.initial(), start.initial());
        self.constrained(Chain::from_valid(
            fitted.backend(),
            &initial,
            (0..fitted.states()).map(row),
        ))
    }

    /// `chain`, started from its stationary distribution if that is asked for.
    ///
    /// # Errors
    /// If it has several.
    pub fn constrained(&self, chain: Chain) -> Result<Chain> {
        if self.stationary { chain.with_stationary_initial() } else { Ok(chain) }
    }
}
