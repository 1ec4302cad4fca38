//! The rows that a forward pass leaves behind, for filtering and for the way back.

use std::f64::consts::LN_2;

use super::layout::{Arrangement, Layout, Operand};
use super::plan::SumPlan;
use super::{Forward, Probabilities};
use crate::extended::{ExtendedBuffer, Row};
use crate::math::ln;
use crate::simd::Vector;
use crate::{Buffer, Float};

/// The rows of a forward pass. By default it keeps none.
#[derive(Debug, Default)]
pub struct History<F: Float> {
    pub(super) steps: usize,
    pub(super) capacity: usize,
    pub(super) alpha: ExtendedBuffer<F>,
    /// Which rows are plain floats, whose exponents were never written.
    pub(super) is_plain: Vec<bool>,
    /// The plain product of each row that had one.
    pub(super) sums: Buffer<F>,
    /// What re-centring took out of each row.
    pub(super) tops: Buffer<f64>,
    pub(super) aligned: Buffer<F>,
    pub(super) near: Vec<u32>,
    pub(super) transposed: Buffer<F>,
    /// The storage of a pass that is suspended.
    pub(super) spare: ExtendedBuffer<F>,
}

impl<F: Float> History<F> {
    /// Forgets all rows, and keeps the next `steps`. With zero, any number pass and none is kept.
    pub fn keep(&mut self, steps: usize) {
        (self.steps, self.capacity) = (0, steps);
    }

    /// After a block of which no row was to be kept, keeps its last.
    #[inline]
    pub fn keep_last(&mut self) {
        (self.steps, self.capacity) = (1, 1);
    }

    /// `ln α` of each state at a kept step of a pass over one sequence, up to a constant.
    pub fn log_row(&self, step: usize, out: &mut [f64]) {
        let row = self.row(step, Layout::States.row_len::<F>(out.len()));
        out.iter_mut().enumerate().for_each(|(state, out)| *out = row.ln(state));
    }

    /// The same `α` as plain floats, if the step was plain. Every sum into a possible state is then safe.
    pub fn plain_row(&self, step: usize, states: usize) -> Option<&[F]> {
        let row = self.row(step, Layout::States.row_len::<F>(states));
        row.exponents.is_empty().then(|| &row.mantissas[..states])
    }

    #[inline]
    pub(super) fn make_room(&mut self, plan: &SumPlan<F>, lanes: usize) {
        let rows = self.capacity.max(1);
        self.alpha.reuse(rows * plan.row_len);
        self.is_plain.resize(rows, false);
        self.tops.reuse(rows * lanes);
        self.sums.reuse(rows * plan.row_len);
        if plan.is_dense() {
            self.aligned.reuse(plan.row_len);
        }
    }

    /// A kept row. A plain one has no exponents.
    #[inline(always)]
    pub(super) fn row(&self, step: usize, row_len: usize) -> Row<'_, F> {
        let row = self.alpha.row(step, row_len);
        if self.is_plain[step] { Row { exponents: &[], ..row } } else { row }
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
        let alpha = history.row(step, row_len);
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

/// One line of a re-centred row, as plain floats.
#[inline(always)]
pub(super) fn plain<V: Vector>(isa: V::Isa, alpha: Row<'_, V::Float>, line: usize) -> V {
    if alpha.exponents.is_empty() {
        return V::get(isa, alpha.mantissas, line);
    }
    alpha.get::<V>(isa, line).plain(isa)
}

#[inline(always)]
pub(super) fn total<V: Vector, L: Arrangement>(isa: V::Isa, alpha: Row<'_, V::Float>) -> V {
    let mut sum = V::zero(isa);
    for line in 0..alpha.mantissas.len() / V::LEN {
        sum = sum + plain::<V>(isa, alpha, line);
    }
    L::sum_of_states(isa, sum)
}
