//! The forward pass: `α(j) = predicted(j) · exp(log_density(j))`, then
//! `predicted(j) = Σᵢ α(i) A(i, j)` for the next step.
//!
//! The exact step keeps `α` in extended numbers, so no state underflows. A sparse chain sums each
//! state's edges in them. A dense chain aligns the row to its largest exponent and multiplies plain
//! floats. That drops whatever is under `2^-DEPTH`, so a sum under `2^-SAFE` is done again, edge by
//! edge. For as long as no state is that far behind, any chain takes the [plain step](super::plain).

use std::f64::consts::LN_2;

use super::densities::{self, Densities};
use super::history::{History, total};
use super::layout::{Arrangement, Layout, Operand};
use super::plain::{self, safe_sum};
use super::plan::{SumPlan, Transitions};
use super::progress::Progress;
use crate::extended::{Extended, ExtendedBuffer, Row, RowMut};
use crate::math::ln;
use crate::simd::{Lanes, Vector};
use crate::{Columns, Float};

/// A forward pass between two blocks. A clone is a checkpoint.
#[derive(Clone, Debug)]
pub struct Forward<'a, F: Float> {
    pub(super) transitions: &'a Transitions,
    pub(super) plan: &'a SumPlan<F>,
    pub(super) progress: Progress<'a>,
    pub(super) predicted: ExtendedBuffer<F>,
    /// Whether all exponents of `predicted` are zero.
    pub(super) level: bool,
}

impl<'a, F: Float> Forward<'a, F> {
    /// Starts a pass over at most `F::LANES` sequences, longest first.
    pub fn new(transitions: &'a Transitions, lengths: &'a [usize]) -> Self {
        assert!(lengths.len() <= F::LANES);
        let plan = transitions.sum_plan(Layout::of(lengths.len()));
        let (progress, predicted) = (Progress::new(lengths), plan.initial.clone());
        Self { transitions, plan, progress, predicted, level: plan.starts_level }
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
        let row = self.predicted.row(0, self.plan.row_len);
        let states = 0..self.transitions.states();
        (states.map(|state| row.ln(state * lanes + lane)).collect(), offset)
    }

    /// The bytes that a [`History`] needs for each step.
    pub fn bytes_per_step(&self) -> usize {
        self.plan.row_len * (2 * size_of::<F>() + size_of::<f64>())
    }

    pub(crate) fn layout(&self) -> Layout {
        self.plan.layout
    }
}

#[inline(always)]
pub(crate) fn advance<V: Vector, L: Arrangement>(
    isa: V::Isa,
    pass: &mut Forward<'_, V::Float>,
    table: Columns<'_, V::Float>,
    history: &mut History<V::Float>,
) {
    let Forward { transitions, plan, progress, predicted, level } = pass;
    let (row_len, lanes) = (plan.row_len, L::State::len::<V>());
    history.make_room(plan, lanes);
    let mut predicted = predicted.row_mut(0, row_len);
    let (mut alphas, all_sums) =
        (history.alpha.row_mut(0, history.capacity.max(1) * row_len), &mut *history.sums);

    let transposed = densities::room(&mut history.transposed, L::LAYOUT, row_len);

    let steps = table.len / lanes;
    for step in 0..steps {
        let kept = history.steps * row_len..(history.steps + 1) * row_len;
        let mut alpha = alphas.slice(kept.clone());
        let densities = Densities::at::<V, L>(isa, table, step, transposed);
        let mut plain_top = None;
        if *level {
            let rows = [&mut *predicted.mantissas, alpha.mantissas, &mut all_sums[kept.clone()]];
            plain_top =
                plain::step::<V, L>(isa, plan, progress.step, densities, rows, &mut history.near);
            if plain_top.is_none() {
                plain::leave::<V>(isa, &mut predicted);
            }
        }

        let top = if let Some(top) = plain_top {
            progress.book::<V>(isa, top);
            top
        } else {
            let top = weigh::<V, L>(isa, densities, predicted.as_row(), &mut alpha);
            let top = progress.recenter::<V>(isa, top);
            for line in alpha.exponents.chunks_exact_mut(V::LEN) {
                (V::Wide::load(isa, line) - top).store(line);
            }
            let alpha = alpha.as_row();
            *level = plan.is_dense();
            if plan.is_dense() {
                let (aligned, sums) = (&mut history.aligned[..row_len], &mut all_sums[kept]);
                for line in 0..row_len / V::LEN {
                    super::history::plain::<V>(isa, alpha, line).put(aligned, line);
                }
                plan.multiply::<V, L>(
                    isa,
                    &plan.matrix,
                    progress.step,
                    aligned,
                    sums,
                    &mut history.near,
                );
                for (line, sum) in sums.chunks_exact(V::LEN).enumerate() {
                    let mantissa = V::load(isa, sum);
                    let mut sum = Extended { mantissa, exponent: V::Wide::constant(isa, 0.0) };
                    if V::any(mantissa.lt(safe_sum(isa))) {
                        let exact = plan.edges(&transitions.graph);
                        if std::mem::take(level) {
                            exact.find_near::<V, L>(isa, alpha, &mut history.near);
                        }
                        (sum, _) = exact.predict_from::<V, L>(isa, alpha, line, &history.near);
                    }
                    predicted.put(line, sum);
                }
            } else {
                let exact = plan.edges(&transitions.graph);
                for line in 0..row_len / V::LEN {
                    predicted.put(line, exact.predict::<V, L>(isa, alpha, line));
                }
            }
            *level = *level || plain::enter::<V>(isa, &mut predicted);
            top
        };

        let ending = progress.ending();
        if !ending.is_empty() {
            let exponents = if plain_top.is_some() { &[][..] } else { alpha.exponents };
            let total = total::<V, L>(isa, Row { mantissas: alpha.mantissas, exponents });
            let mut scores = ln(isa, total).widen().to_array();
            scores.iter_mut().zip(progress.offsets).for_each(|(log, offset)| *log += offset * LN_2);
            progress.finish(ending, &scores);
        }
        progress.step += 1;
        if history.capacity > 0 || step + 1 == steps {
            history.is_plain[history.steps] = plain_top.is_some();
            history.tops[history.steps * lanes..][..lanes]
                .copy_from_slice(&top.to_array()[..lanes]);
            history.steps += usize::from(history.capacity > 0);
        }
    }
}

/// `α = predicted · exp(log_density)`, and its largest exponent.
#[inline(always)]
fn weigh<V: Vector, L: Arrangement>(
    isa: V::Isa,
    densities: Densities<'_, V::Float, V::Float>,
    predicted: Row<'_, V::Float>,
    alpha: &mut RowMut<'_, V::Float>,
) -> V::Wide {
    let mut top = V::Wide::constant(isa, f64::NEG_INFINITY);
    for line in 0..predicted.mantissas.len() / V::LEN {
        let density = Extended::<V>::exp(isa, densities.line(isa, line));
        let joint = predicted.get::<V>(isa, line).times(density).normalised(isa);
        top = top.max(joint.exponent);
        alpha.put(line, joint);
    }
    L::max_of_states(isa, top)
}
