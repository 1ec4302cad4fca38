//! A dense matrix, and a row of the trellis times it.

use super::graph::Graph;
use super::layout::{Arrangement, Layout, Operand};
use super::product::{Semiring, dot};
use crate::simd::{Isa, Vector, strips, unroll};
use crate::{Backend, Buffer, Float};

/// A square matrix in panels of columns. A panel's results fit in registers, and its entries are
/// contiguous.
#[derive(Debug)]
pub(super) struct Dense<F: Float> {
    states: usize,
    /// The first line of each panel, and its number of lines.
    panels: Vec<(usize, usize)>,
    entries: Buffer<F>,
}

impl<F: Float> Dense<F> {
    /// A matrix with an `entry` for each edge, in the row of its source unless `TRANSPOSED`, and
    /// `absent` elsewhere. Columns that only pad the last line hold `padding`.
    pub fn new<const TRANSPOSED: bool>(
        backend: Backend,
        layout: Layout,
        graph: &Graph,
        entry: impl Fn(usize) -> f64,
        [absent, padding]: [f64; 2],
    ) -> Self {
        let (states, slots) = (graph.states, layout.states_per_line::<F>());
        let lines = states.div_ceil(slots);
        let panels: Vec<_> = strips(lines, backend.accumulators()).collect();
        // The position of each column in row 0, and the distance to its next row.
        let mut columns = Vec::with_capacity(lines * slots);
        for &(first, count) in &panels {
            columns.extend((0..count * slots).map(|k| (first * slots * states + k, count * slots)));
        }
        let mut entries = Buffer::scratch(columns.len() * states);
        entries.fill(F::from_f64(absent));
        let cells = &mut *entries;
        let mut put = |row: usize, column: usize, value| {
            let (start, stride) = columns[column];
            cells[start + row * stride] = F::from_f64(value);
        };
        for target in 0..states {
            for edge in graph.edges_into(target) {
                let source = graph.sources[edge] as usize;
                let (row, column) = if TRANSPOSED { (target, source) } else { (source, target) };
                put(row, column, entry(edge));
            }
            (states..columns.len()).for_each(|column| put(target, column, padding));
        }
        Self { states, panels, entries }
    }

    /// `out(j) = ⊕ row(i) ⊗ entry(i, j)`, over the states `i` in `only`, or else over all.
    ///
    /// Odd steps take the panels in reverse, which changes no result. A matrix that just outgrows
    /// a cache then starts with the part that is still there.
    #[inline(always)]
    pub(super) fn multiply<V: Vector<Float = F>, L: Arrangement, S: Semiring>(
        &self,
        isa: V::Isa,
        step: usize,
        row: &[F],
        only: Option<&[u32]>,
        out: &mut [F],
    ) {
        let (state_len, weight_len) = (L::State::len::<V>(), L::Weight::len::<V>());
        for turn in 0..self.panels.len() {
            let panel = if step.is_multiple_of(2) { turn } else { self.panels.len() - 1 - turn };
            let (first, count) = self.panels[panel];
            let entries = &self.entries[first * weight_len * self.states..]
                [..count * weight_len * self.states];
            unroll!(N = count, at most V::Isa::ACCUMULATORS, {
                let sums: [V; N] = match only {
                    None => {
                        let (mut row, mut entries) = (&row[..self.states * state_len], entries);
                        let pairs = std::iter::from_fn(#[inline(always)] || {
                            Some((row.split_off(..state_len)?, entries.split_off(..N * weight_len)?))
                        });
                        dot::<V, S, L::State, L::Weight, N>(isa, pairs)
                    }
                    Some(states) => {
                        let pairs = states.iter().map(#[inline(always)] |&state| {
                            let state = state as usize;
                            (&row[state * state_len..][..state_len], &entries[state * N * weight_len..][..N * weight_len])
                        });
                        dot::<V, S, L::State, L::Weight, N>(isa, pairs)
                    }
                };
                let out = &mut out[first * V::LEN..][..N * V::LEN];
                for (line, sum) in sums.into_iter().enumerate() {
                    sum.put(out, line);
                }
            });
        }
    }
}
