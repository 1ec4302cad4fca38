//! The EM loop: alternate the E-step and the M-step until the objective stops rising.
//!
//! Near a maximum each gain is about `r` times the one before, so `gain / (1 − r)` is still to come
//! (Aitken). Testing that, and not the last gain, keeps a slow climb from passing for a summit.

use super::{Expectation, Fit, Maximiser, Repair, RepairKind, Start, StartKind, Stop};
use crate::emission::Trainable;
use crate::{Float, Hmm, Result};

/// A state with fewer expected frames than this counts as collapsed.
const THIN: f64 = 3.0;
/// A floored covariance is nearly singular, so its log-densities carry up to this much rounding.
const FLOORED_ROUNDING: f64 = 1e-2;
/// The most that `r` is taken to be.
const SLOWEST: f64 = 0.999;

/// One start's climb, which can be paused.
#[derive(Debug)]
pub struct Run<E> {
    model: Hmm<E>,
    expectation: Expectation,
    objectives: Vec<f64>,
    repairs: Vec<Repair>,
    floors: usize,
    /// `THIN` frames, by weight.
    thin: f64,
    stop: Option<Stop>,
}

impl<E: Trainable> Run<E> {
    /// Begins at `model`, whose E-step gave `expectation`.
    pub fn new(
        model: Hmm<E>,
        expectation: Expectation,
        maximiser: &Maximiser<'_, '_, E::Observation>,
    ) -> Self {
        let objectives = vec![expectation.log_likelihood() + maximiser.log_prior(&model)];
        Self {
            model,
            expectation,
            objectives,
            repairs: Vec::new(),
            floors: 0,
            thin: THIN * maximiser.frame_weight,
            stop: None,
        }
    }

    /// Climbs until it stops, or has taken `until` M-steps in all. `expect` is the E-step, in
    /// precision `F`. `go_on` sees the run before each M-step.
    ///
    /// # Errors
    /// If the E-step fails, or an emission finds no valid parameters.
    pub fn advance<F: Float>(
        &mut self,
        until: usize,
        maximiser: &Maximiser<'_, '_, E::Observation>,
        expect: impl Fn(&Hmm<E>) -> Result<Expectation>,
        go_on: impl Fn(&Self) -> bool,
    ) -> Result<()> {
        let (frames, accuracy) =
            (self.expectation.frame_count(), if F::IS_SINGLE { 1e-5 } else { 1e-10 });
        let tolerance = maximiser.settings.tolerance * frames;
        while self.stop.is_none()
            && self.iterations() < until.min(maximiser.settings.max_iterations)
        {
            if !go_on(self) {
                self.stop = Some(Stop::Cancelled);
                break;
            }
            let (model, mended) = maximiser.step(&self.model, &self.expectation)?;
            let expectation = expect(&model)?;
            let objective = expectation.log_likelihood() + maximiser.log_prior(&model);
            let gain = objective - self.objective();
            let floors = mended.iter().map(|&(.., floors)| floors).sum();
            let fell = gain < -tolerance.max(accuracy * objective.abs().max(frames));
            // Raising a further variance to its floor may cost likelihood. Nothing else may.
            if fell && floors <= self.floors {
                let is_rounding = floors > 0 && gain > -FLOORED_ROUNDING * frames;
                self.stop = Some(if is_rounding { Stop::Converged } else { Stop::ObjectiveFell });
                break;
            }
            let rate = match self.objectives[..] {
                [.., before, last] if last > before => (gain / (last - before)).clamp(0.0, SLOWEST),
                _ => SLOWEST,
            };
            if tolerance > 0.0 && !fell && gain / (1.0 - rate) < tolerance {
                self.stop = Some(Stop::Converged);
            }
            self.note(&mended);
            (self.model, self.expectation, self.floors) = (model, expectation, floors);
            self.objectives.push(objective);
        }
        Ok(())
    }

    fn note(&mut self, mended: &[(usize, RepairKind, usize)]) {
        let iteration = self.iterations();
        for &(state, kind, _) in mended {
            let continued = |repair: &&mut Repair| {
                (repair.state, repair.kind, repair.iterations.end) == (state, kind, iteration)
            };
            match self.repairs.iter_mut().rev().find(continued) {
                Some(repair) => repair.iterations.end += 1,
                None => {
                    self.repairs.push(Repair { state, kind, iterations: iteration..iteration + 1 })
                }
            }
        }
    }

    /// The current model.
    pub fn model(&self) -> &Hmm<E> {
        &self.model
    }

    /// Its E-step.
    pub fn expectation(&self) -> &Expectation {
        &self.expectation
    }

    /// Its objective.
    pub fn objective(&self) -> f64 {
        self.objectives[self.iterations()]
    }

    /// The M-steps so far.
    pub fn iterations(&self) -> usize {
        self.objectives.len() - 1
    }

    /// See [`Start::collapses`].
    pub fn collapses(&self) -> usize {
        self.floors
            + self.expectation.occupancy().iter().filter(|&&frames| frames < self.thin).count()
    }

    /// The line of the report for this run.
    pub fn summary(&self, kind: StartKind, won: bool) -> Start {
        Start {
            kind,
            iterations: self.iterations(),
            objective: self.objective(),
            collapses: self.collapses(),
            won,
        }
    }

    /// The result, with state `order[k]` as state `k`.
    ///
    /// # Errors
    /// Unless `order` is a permutation.
    pub fn finish(
        mut self,
        order: &[usize],
        starts: Vec<Start>,
        free_parameters: usize,
    ) -> Result<Fit<E>> {
        for repair in &mut self.repairs {
            repair.state =
                order.iter().position(|&old| old == repair.state).unwrap_or(repair.state);
        }
        Ok(Fit {
            model: self.model.reordered(order)?,
            log_likelihood: self.expectation.log_likelihood(),
            frames: self.expectation.frame_count(),
            stop: self.stop.unwrap_or(Stop::IterationLimit),
            objectives: self.objectives,
            repairs: self.repairs,
            starts,
            free_parameters,
        })
    }
}
