//! A sparse matrix, and a row of the trellis times it.

use super::graph::Graph;
use super::layout::{Arrangement, Layout, Operand};
use super::product::{Semiring, SumProduct};
use super::terms::Terms;
use crate::simd::Vector;
use crate::{Buffer, Float};

#[derive(Debug)]
pub(super) struct Sparse<F: Float> {
    pub terms: Terms,
    /// The probability in each slot of each term, and the entry made from it.
    pub probabilities: Vec<f64>,
    entries: Buffer<F>,
    /// What each sum starts from.
    starts: Buffer<F>,
}

impl<F: Float> Sparse<F> {
    /// A matrix with the `entries` of its slots' probabilities. A state's sum begins at `start`, and
    /// that of a lane which only pads the last line at `padding`.
    pub fn new(
        layout: Layout,
        graph: &Graph,
        entries: impl FnOnce(&[f64]) -> Buffer<F>,
        [start, padding]: [f64; 2],
    ) -> Self {
        let (terms, probabilities) = Terms::new(graph, layout.states_per_line::<F>(), false);
        let mut starts = Buffer::scratch(layout.row_len::<F>(graph.states));
        starts.fill(F::from_f64(padding));
        starts[..graph.states * layout.sequences_per_line::<F>()].fill(F::from_f64(start));
        Self { terms, entries: entries(&probabilities), probabilities, starts }
    }

    #[inline(always)]
    pub fn multiply<V: Vector<Float = F>, L: Arrangement, S: Semiring>(
        &self,
        isa: V::Isa,
        row: &[F],
        out: &mut [F],
    ) {
        let (entries, lines) = (&*self.entries, self.starts.len() / V::LEN);
        let (starts, out) = (V::lines(&self.starts, lines), V::lines_mut(out, lines));
        for line in 0..lines {
            let mut sum = V::read(isa, &starts[line]);
            for term in self.terms.of_line(line) {
                let from = L::gather(isa, row, self.terms.source(term, L::Weight::len::<V>()));
                sum = S::accumulate(sum, from, L::Weight::get(isa, entries, term));
            }
            sum.write(&mut out[line]);
        }
    }

    /// Adds `Σₜ sources(t, i) · targets(t, j)` to the slot of each edge `(i, j)`, over some rows.
    #[inline(always)]
    pub fn add_outer_products<V: Vector<Float = F>, L: Arrangement>(
        &self,
        isa: V::Isa,
        [sources, targets]: [&[F]; 2],
        sums: &mut [f64],
    ) {
        let (row_len, start) = (self.starts.len(), SumProduct::start::<V>(isa));
        for line in 0..row_len / V::LEN {
            for term in self.terms.of_line(line) {
                let (source, mut sum) = (self.terms.source(term, L::Weight::len::<V>()), start);
                for first in (0..sources.len()).step_by(row_len) {
                    let from: V = L::gather(isa, &sources[first..], source);
                    sum = from.mul_add(V::get(isa, &targets[first..], line), sum);
                }
                L::tally(isa, sum - start, sums, term);
            }
        }
    }
}
