//! The forward pass: `α(j) = predicted(j) · exp(log_density(j))`, then
//! `predicted(j) = Σᵢ α(i) A(i, j)` for the next step.
//!
//! `α` is kept in extended numbers, so no state underflows. A sparse chain sums each state's edges
//! in them. A dense chain aligns the row to its largest exponent and multiplies plain floats. That
//! drops whatever is under `2^-FLUSH`, so a sum under `2^-SAFE` is done again, edge by edge.

use std::f64::consts::LN_2;

use super::layout::{Arrangement, Layout, Operand};
use super::plan::{SumPlan, Transitions};
use super::probabilities::Probabilities;
use super::product::SumProduct;
use super::progress::Progress;
use crate::extended::{Extended, ExtendedBuffer, Row};
use crate::float::Sealed;
use crate::math::{ln, two_to};
use crate::simd::{Lanes, Vector};
use crate::{Buffer, Columns, Float, MAX_LANES};

/// Lines whose densities are computed together, ahead of the recursion.
const LINES_AHEAD: usize = 16;

/// A forward pass between two blocks. A clone is a checkpoint.
#[derive(Debug)]
pub struct Forward<'a, F> {
    transitions: &'a Transitions,
    plan: &'a SumPlan<F>,
    progress: Progress<'a>,
    predicted: ExtendedBuffer<F>,
}

impl<'a, F: Float> Forward<'a, F> {
    /// Starts a pass over at most `F::LANES` sequences, longest first.
    pub fn new(transitions: &'a Transitions, lengths: &'a [usize]) -> Self {
        assert!(lengths.len() <= F::LANES);
        let plan = transitions.sum_plan(Layout::of(lengths.len()));
        Self {
            transitions,
            plan,
            progress: Progress::new(lengths),
            predicted: plan.initial.clone(),
        }
    }

    /// For a sequence that has ended: its log-likelihood, or the frame that made it impossible.
    pub fn outcome(&self, lane: usize) -> Result<f64, usize> {
        self.progress.outcomes[lane]
    }

    /// For the next step of one sequence: `ln P(state, frames so far)` for each state, less an
    /// offset, and that offset. The sequence's score then leaves the offset out.
    pub fn take_frontier(&mut self, lane: usize) -> (Vec<f64>, f64) {
        let offset = std::mem::take(&mut self.progress.offsets[lane]) * LN_2;
        let lanes = self.plan.layout.sequences_per_line::<F>();
        let log = |index: usize| {
            self.predicted.mantissas[index].into().ln() + self.predicted.exponents[index] * LN_2
        };
        let states = 0..self.transitions.states();
        (states.map(|state| log(state * lanes + lane)).collect(), offset)
    }

    /// The bytes that a [`History`] needs for each step.
    pub fn bytes_per_step(&self) -> usize {
        self.plan.row_len * (2 * size_of::<F>() + size_of::<f64>())
    }

    pub(crate) fn layout(&self) -> Layout {
        self.plan.layout
    }
}

impl<F: Float> Clone for Forward<'_, F> {
    fn clone(&self) -> Self {
        Self { progress: self.progress.clone(), predicted: self.predicted.clone(), ..*self }
    }
}

/// The rows of a forward pass, for filtering and for the way back. By default it keeps none.
#[derive(Debug, Default)]
pub struct History<F> {
    pub(super) steps: usize,
    capacity: usize,
    pub(super) alpha: ExtendedBuffer<F>,
    /// The dense product of each row.
    pub(super) sums: Buffer<F>,
    /// What re-centring took out of each row.
    tops: Buffer<f64>,
    densities: ExtendedBuffer<F>,
    aligned: Buffer<F>,
}

impl<F: Float> History<F> {
    /// Forgets all rows, and keeps the next `steps`. With zero, any number pass and none is kept.
    pub fn keep(&mut self, steps: usize) {
        (self.steps, self.capacity) = (0, steps);
    }

    #[inline]
    fn make_room(&mut self, plan: &SumPlan<F>, lanes: usize, batch: usize) {
        self.alpha.reuse(self.capacity.max(1) * plan.row_len);
        self.densities.reuse(batch * plan.row_len);
        self.tops.reuse(self.capacity * lanes);
        if plan.dense.is_some() {
            self.sums.reuse(self.capacity * plan.row_len);
            self.aligned.reuse(plan.row_len);
        }
    }
}

#[inline(always)]
pub(crate) fn advance<V: Vector, L: Arrangement>(
    isa: V::Isa,
    pass: &mut Forward<'_, V::Float>,
    table: Columns<'_, V::Float>,
    history: &mut History<V::Float>,
) {
    let Forward { transitions, plan, progress, predicted } = pass;
    let (row_len, lanes) = (plan.row_len, L::State::len::<V>());
    let lines = row_len / V::LEN;
    let (steps, safe) = (table.len / lanes, safe_sum::<V>(isa));
    let batch = (LINES_AHEAD / lines).max(1);
    history.make_room(plan, lanes, batch);
    let mut predicted = predicted.row_mut(0, row_len);
    // Whether all exponents of `predicted` are known to be zero.
    let mut level = false;

    let mut ahead = batch;
    for step in 0..steps {
        // The densities do not wait for the recursion, so a run of them overlaps well.
        if ahead == batch {
            for (index, step) in (step..steps.min(step + batch)).enumerate() {
                let mut densities = history.densities.row_mut(index, row_len);
                for line in 0..lines {
                    densities.put(
                        line,
                        Extended::<V>::exp(isa, L::log_densities(isa, table, step, line)),
                    );
                }
            }
            ahead = 0;
        }
        let densities = history.densities.row(ahead, row_len);
        ahead += 1;

        let mut alpha = history.alpha.row_mut(history.steps, row_len);
        let mut top = V::Wide::constant(isa, f64::NEG_INFINITY);
        for line in 0..lines {
            let joint = predicted
                .as_row()
                .get::<V>(isa, line)
                .times(densities.get(isa, line))
                .normalised(isa);
            top = top.max(joint.exponent);
            alpha.put(line, joint);
        }
        let top = progress.recenter::<V>(isa, L::max_of_states(isa, top));

        if let Some([matrix, _]) = &plan.dense {
            let aligned = &mut history.aligned[..row_len];
            for line in 0..lines {
                let joint = alpha.as_row().get::<V>(isa, line);
                joint.aligned(isa, top).put(aligned, line);
                (joint.exponent - top).put(alpha.exponents, line);
            }
            matrix.multiply::<V, L, SumProduct>(
                isa,
                progress.step,
                aligned,
                None,
                predicted.mantissas,
            );
            if history.capacity > 0 {
                history.sums[history.steps * row_len..][..row_len]
                    .copy_from_slice(predicted.mantissas);
            }
            if !level {
                predicted.exponents.fill(0.0);
            }
            level = true;
            for line in 0..lines {
                if V::any(V::get(isa, predicted.mantissas, line).lt(safe)) {
                    let exact = plan.edges(&transitions.graph);
                    predicted.put(line, exact.predict::<V, L>(isa, alpha.as_row(), line));
                    level = false;
                }
            }
        } else {
            for line in 0..lines {
                (V::Wide::get(isa, alpha.exponents, line) - top).put(alpha.exponents, line);
            }
            let exact = plan.edges(&transitions.graph);
            for line in 0..lines {
                predicted.put(line, exact.predict::<V, L>(isa, alpha.as_row(), line));
            }
        }

        let ending = progress.ending();
        if !ending.is_empty() {
            let total = total::<V, L>(isa, alpha.as_row());
            progress.finish(ending, &log_likelihoods(isa, total, &progress.offsets));
        }
        progress.step += 1;
        if history.capacity > 0 {
            history.tops[history.steps * lanes..][..lanes]
                .copy_from_slice(&top.to_array()[..lanes]);
            history.steps += 1;
        }
    }
}

/// Normalises each kept row.
#[inline(always)]
pub(crate) fn filtered<V: Vector, L: Arrangement>(
    isa: V::Isa,
    pass: &Forward<'_, V::Float>,
    history: &History<V::Float>,
    out: &mut Probabilities<V::Float>,
    scales: &mut Vec<[f64; 2]>,
) {
    let (row_len, lanes) = (pass.plan.row_len, L::State::len::<V>());
    let rows = out.reuse(L::LAYOUT, pass.transitions.states(), history.steps);
    for (step, out) in rows.chunks_exact_mut(row_len).enumerate() {
        let alpha = history.alpha.row(step, row_len);
        let total = total::<V, L>(isa, alpha);
        for line in 0..row_len / V::LEN {
            (plain::<V>(isa, alpha, line) / total).put(out, line);
        }
        let tops = &history.tops[step * lanes..][..lanes];
        scales.extend(
            tops.iter().zip(ln(isa, total).to_array()).map(|(top, log)| [top * LN_2, log.into()]),
        );
    }
}

/// The least result of the dense product that can be trusted.
#[inline(always)]
pub(super) fn safe_sum<V: Vector>(isa: V::Isa) -> V {
    V::constant(isa, two_to(-V::Float::SAFE))
}

/// One line of a re-centred row, as plain floats.
#[inline(always)]
pub(super) fn plain<V: Vector>(isa: V::Isa, alpha: Row<'_, V::Float>, line: usize) -> V {
    alpha.get::<V>(isa, line).aligned(isa, V::Wide::constant(isa, 0.0))
}

#[inline(always)]
fn total<V: Vector, L: Arrangement>(isa: V::Isa, alpha: Row<'_, V::Float>) -> V {
    let mut sum = V::zero(isa);
    for line in 0..alpha.mantissas.len() / V::LEN {
        sum = sum + plain::<V>(isa, alpha, line);
    }
    L::sum_of_states(isa, sum)
}

/// `ln(total · 2^offset)`.
#[inline(always)]
fn log_likelihoods<V: Vector>(isa: V::Isa, total: V, offsets: &[f64]) -> [f64; MAX_LANES] {
    let mut logs = ln(isa, total).widen().to_array();
    for (log, offset) in logs.iter_mut().zip(offsets) {
        *log += offset * LN_2;
    }
    logs
}
