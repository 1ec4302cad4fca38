//! State probabilities for a block of steps, and the ways out of the layout that they come in.

use super::Layout;
use crate::{Buffer, Float};

/// One row of the trellis for each step of a block.
#[derive(Debug, Default)]
pub struct Probabilities<F: Float> {
    values: Buffer<F>,
    states: usize,
    row_len: usize,
    /// The distance between two states of one sequence.
    lanes: usize,
}

impl<F: Float> Probabilities<F> {
    #[inline]
    pub(super) fn reuse(&mut self, layout: Layout, states: usize, steps: usize) -> &mut [F] {
        self.states = states;
        self.row_len = layout.row_len::<F>(states);
        self.lanes = layout.sequences_per_line::<F>();
        self.values.reuse(steps * self.row_len)
    }

    /// Copies the first steps of one sequence to `out`, a row of states for each, until it is full.
    pub fn copy_sequence(&self, lane: usize, out: &mut [f64]) {
        for (out, row) in
            out.chunks_exact_mut(self.states).zip(self.values.chunks_exact(self.row_len))
        {
            if self.lanes == 1 {
                out.iter_mut().zip(row).for_each(|(out, &value)| *out = value.into());
            } else {
                out.iter_mut()
                    .zip(row.chunks_exact(F::LANES))
                    .for_each(|(out, line)| *out = line[lane].into());
            }
        }
    }

    /// Copies one state to `out`, in the order of the frames of the table.
    pub fn copy_state(&self, state: usize, out: &mut [f64]) {
        let rows = self.values.chunks_exact(self.row_len);
        if self.lanes == 1 {
            out.iter_mut().zip(rows).for_each(|(out, row)| *out = row[state].into());
        } else {
            for (out, row) in out.chunks_exact_mut(F::LANES).zip(rows) {
                let line = &row[state * F::LANES..][..F::LANES];
                out.iter_mut().zip(line).for_each(|(out, &value)| *out = value.into());
            }
        }
    }
}
