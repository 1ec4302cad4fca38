//! The Viterbi pass: `δ(j) = predicted(j) + log_density(j)`, then
//! `predicted(j) = maxᵢ δ(i) + ln A(i, j)` for the next step.
//!
//! It keeps no back pointers. The way back needs only one a step, and recomputes it from `δ`.

use super::densities::{self, Densities};
use super::layout::{Arrangement, Layout, Operand};
use super::plan::{MaxPlan, Transitions};
use super::product::MaxPlus;
use super::progress::Progress;
use crate::simd::Vector;
use crate::{Buffer, Columns, Float};

/// A Viterbi pass between two blocks. A clone is a checkpoint.
#[derive(Clone, Debug)]
pub struct Viterbi<'a> {
    pub(super) transitions: &'a Transitions,
    pub(super) plan: &'a MaxPlan,
    pub(super) progress: Progress<'a>,
    pub(super) predicted: Buffer<f64>,
}

impl<'a> Viterbi<'a> {
    /// Starts a pass over at most `f64::LANES` sequences, longest first.
    pub fn new(transitions: &'a Transitions, lengths: &'a [usize]) -> Self {
        assert!(lengths.len() <= f64::LANES);
        let plan = transitions.max_plan(Layout::of(lengths.len()));
        Self {
            transitions,
            plan,
            progress: Progress::new(lengths),
            predicted: plan.initial.clone(),
        }
    }

    /// For a sequence that has ended: the log-probability of its best path, or the frame that made
    /// it impossible.
    pub fn outcome(&self, lane: usize) -> Result<f64, usize> {
        self.progress.outcomes[lane]
    }

    /// For the next step of one sequence: the score of the best path into each state, less an
    /// offset, and that offset. The sequence's score then leaves the offset out.
    pub fn take_frontier(&mut self, lane: usize) -> (Vec<f64>, f64) {
        let lanes = self.plan.layout.sequences_per_line::<f64>();
        let scores =
            self.predicted.iter().skip(lane).step_by(lanes).take(self.transitions.states());
        (scores.copied().collect(), std::mem::take(&mut self.progress.offsets[lane]))
    }

    /// The bytes that [`Scores`] need for each step.
    pub fn bytes_per_step(&self) -> usize {
        size_of_val(&*self.predicted)
    }

    pub(crate) fn layout(&self) -> Layout {
        self.plan.layout
    }
}

/// The rows of a Viterbi pass, for the way back. By default it keeps none.
#[derive(Debug, Default)]
pub struct Scores {
    pub(super) steps: usize,
    capacity: usize,
    pub(super) rows: Buffer<f64>,
    transposed: Buffer<f64>,
    contenders: Vec<u32>,
}

impl Scores {
    /// Forgets all rows, and keeps the next `steps`. With zero, any number pass and none is kept.
    pub fn keep(&mut self, steps: usize) {
        (self.steps, self.capacity) = (0, steps);
    }

    /// The kept rows of a pass over one sequence: the score of the best path into each of its
    /// `states`, less the best of them.
    pub fn rows(
        &self,
        states: usize,
    ) -> impl DoubleEndedIterator<Item = &[f64]> + ExactSizeIterator {
        let rows = self.rows.chunks_exact(Layout::States.row_len::<f64>(states));
        rows.take(self.steps).map(move |row| &row[..states])
    }
}

#[inline(always)]
pub(crate) fn advance<V: Vector<Float = f64>, L: Arrangement, F: Float>(
    isa: V::Isa,
    pass: &mut Viterbi<'_>,
    table: Columns<'_, F>,
    scores: &mut Scores,
) {
    let Viterbi { plan, progress, predicted, .. } = pass;
    let predicted = &mut **predicted;
    let row_len = predicted.len();
    let lines = row_len / V::LEN;
    let rows = scores.rows.reuse(scores.capacity.max(1) * row_len);
    let transposed = densities::room(&mut scores.transposed, L::LAYOUT, row_len);

    for step in 0..table.len / L::State::len::<V>() {
        let delta = &mut rows[scores.steps * row_len..][..row_len];
        let densities = Densities::at::<V, L>(isa, table, step, transposed);
        let mut top = V::constant(isa, f64::NEG_INFINITY);
        for line in 0..lines {
            let score = V::get(isa, predicted, line) + densities.line(isa, line);
            top = top.max(score);
            score.put(predicted, line);
        }
        let top = V::narrow(progress.recenter::<V>(isa, L::max_of_states(isa, top).widen()));
        for line in 0..lines {
            (V::get(isa, predicted, line) - top).put(delta, line);
        }

        let pruning = plan.pruning.as_ref();
        let only = match pruning {
            Some(pruning) => pruning.contenders::<V>(isa, delta, &mut scores.contenders),
            None => None,
        };
        plan.matrix.multiply::<V, L, MaxPlus>(isa, progress.step, delta, only, predicted);
        if let Some(pruning) = pruning {
            pruning.add_stays::<V>(isa, delta, predicted);
        }

        let ending = progress.ending();
        if !ending.is_empty() {
            progress.finish(ending, &{ progress.offsets });
        }
        progress.step += 1;
        scores.steps += usize::from(scores.capacity > 0);
    }
}
