//! Passes over one sequence that stop between blocks, and start again from plain numbers.

use super::progress::Progress;
use super::{Forward, History, Layout, Transitions, Viterbi};
use crate::float::Sealed;
use crate::math::two_to;

/// The length of a sequence that has no end in sight.
const ENDLESS: &[usize] = &[usize::MAX];

impl<'a> Forward<'a, f64> {
    /// Goes on from a `row` that [`suspend`](Self::suspend) wrote: a mantissa for each state, and
    /// then an exponent for each. `history` lends the storage, so that nothing is allocated.
    #[inline]
    pub fn resume(transitions: &'a Transitions, row: &[f64], history: &mut History<f64>) -> Self {
        let plan = transitions.sum_plan(Layout::States);
        let (mantissas, exponents) = row.split_at(transitions.states());
        let mut predicted = std::mem::take(&mut history.spare);
        predicted.reuse(plan.row_len);
        let into = predicted.row_mut(0, plan.row_len);
        let level = exponents.iter().all(|&exponent| exponent == 0.0);
        for (state, (mantissa, exponent)) in
            into.mantissas.iter_mut().zip(into.exponents).enumerate()
        {
            *mantissa = mantissas.get(state).copied().unwrap_or(0.0);
            *exponent = match *mantissa {
                _ if level => 0.0,
                0.0 => f64::NEG_INFINITY,
                _ => exponents[state],
            };
        }
        Self { transitions, plan, progress: Progress::new(ENDLESS), predicted, level }
    }

    /// The row that the first step starts from.
    pub fn first_row(transitions: &Transitions) -> Vec<f64> {
        let mut row = vec![0.0; 2 * transitions.states()];
        Forward::new(transitions, ENDLESS).write(&mut row);
        row
    }

    /// Whether `resume` can take this row.
    pub fn is_row(transitions: &Transitions, row: &[f64]) -> bool {
        let is_mantissa = |&m: &f64| m == 0.0 || (two_to(-f64::SAFE)..two_to(32)).contains(&m);
        row.len() == 2 * transitions.states()
            && row[..transitions.states()].iter().all(is_mantissa)
            && row[transitions.states()..].iter().all(|&e| e <= 0.0 && e.fract() == 0.0)
    }

    /// Writes the row for the next step, and returns the power of two that has been taken out of it.
    /// If a step was impossible it writes nothing, and returns that step.
    #[inline]
    pub fn suspend(self, row: &mut [f64], history: &mut History<f64>) -> Result<f64, usize> {
        let outcome = self.outcome(0).map(|_| {
            self.write(row);
            self.progress.offsets[0]
        });
        history.spare = self.predicted;
        outcome
    }

    /// Every number is finite, so that any format can hold it.
    #[inline]
    fn write(&self, row: &mut [f64]) {
        let (mantissas, exponents) = row.split_at_mut(self.transitions.states());
        let predicted = self.predicted.row(0, self.plan.row_len);
        for (state, (mantissa, exponent)) in mantissas.iter_mut().zip(exponents).enumerate() {
            (*mantissa, *exponent) = match predicted.exponents[state] {
                f64::NEG_INFINITY => (0.0, 0.0),
                exponent => (predicted.mantissas[state], exponent),
            };
        }
    }
}

impl<'a> Viterbi<'a> {
    /// Goes on from the scores that [`take_frontier`](Self::take_frontier) gave; or, with none, starts.
    pub fn resume(transitions: &'a Transitions, scores: &[f64]) -> Self {
        let mut pass = Self::new(transitions, ENDLESS);
        pass.predicted[..scores.len()].copy_from_slice(scores);
        pass
    }
}
