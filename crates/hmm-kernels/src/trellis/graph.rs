//! The moves that a chain can make.

use std::ops::Range;

/// The non-zero entries of a transition matrix, ordered by target and then by source.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    pub states: usize,
    /// Where the edges into each state begin, and their total.
    starts: Vec<usize>,
    pub sources: Vec<u32>,
    pub probabilities: Vec<f64>,
    pub least_probability: f64,
}

impl Graph {
    pub fn new(states: usize, matrix: &[f64]) -> Self {
        assert_eq!(matrix.len(), states * states);
        Self::from_edges(states, || {
            matrix.chunks_exact(states).enumerate().flat_map(|(source, row)| {
                let entries = row.iter().enumerate().filter(|(_, probability)| **probability > 0.0);
                entries.map(move |(target, &probability)| (source, target, probability))
            })
        })
    }

    pub fn reversed(&self) -> Self {
        Self::from_edges(self.states, || {
            self.edges().map(|(from, to, probability)| (to, from, probability))
        })
    }

    /// The `edges` into one state come in order of their source.
    fn from_edges<I: Iterator<Item = (usize, usize, f64)>>(
        states: usize,
        edges: impl Fn() -> I,
    ) -> Self {
        let mut starts = vec![0; states + 1];
        edges().for_each(|(_, target, _)| starts[target + 1] += 1);
        for target in 0..states {
            starts[target + 1] += starts[target];
        }
        let mut sources = vec![0; starts[states]];
        let mut probabilities = vec![0.0; starts[states]];
        let mut next = starts.clone();
        edges().for_each(|(source, target, probability)| {
            (sources[next[target]], probabilities[next[target]]) = (source as u32, probability);
            next[target] += 1;
        });
        Self { states, starts, sources, least_probability: least(&probabilities), probabilities }
    }

    /// The same edges with these `probabilities`, less those that are now zero.
    pub fn reweighted(&self, mut probabilities: Vec<f64>) -> Self {
        assert_eq!(probabilities.len(), self.sources.len());
        let (mut starts, mut sources, mut kept) = (vec![0], self.sources.clone(), 0);
        for target in 0..self.states {
            for edge in self.edges_into(target) {
                let probability = probabilities[edge];
                (sources[kept], probabilities[kept]) = (self.sources[edge], probability);
                kept += usize::from(probability > 0.0);
            }
            starts.push(kept);
        }
        sources.truncate(kept);
        probabilities.truncate(kept);
        let least_probability = least(&probabilities);
        Self { states: self.states, starts, sources, probabilities, least_probability }
    }

    #[inline]
    pub fn edges_into(&self, target: usize) -> Range<usize> {
        self.starts[target]..self.starts[target + 1]
    }

    /// Every edge in order, as `(source, target, probability)`.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        (0..self.states).flat_map(move |target| {
            let edge =
                move |edge: usize| (self.sources[edge] as usize, target, self.probabilities[edge]);
            self.edges_into(target).map(edge)
        })
    }

    /// The least probability of the whole matrix, with its zeros.
    pub fn least_entry(&self) -> f64 {
        if self.sources.len() == self.states.pow(2) { self.least_probability } else { 0.0 }
    }

    /// Whether the whole matrix product is cheaper than a walk over the edges, at `edge_cost`
    /// entries of the product for each. Chains of up to three moves a state that have any zero
    /// always walk: their states fall far behind, which the product would have to repair.
    pub fn is_dense(&self, edge_cost: usize) -> bool {
        let (edges, entries) = (self.sources.len(), self.states * self.states);
        edges == entries || (edges > 3 * self.states && edges * edge_cost > entries)
    }
}

/// Four minima at a time, since each waits for the one before.
fn least(probabilities: &[f64]) -> f64 {
    let (fours, rest) = probabilities.as_chunks::<4>();
    let less = |a: f64, b: f64| if a < b { a } else { b };
    let least = fours.iter().fold([1.0; 4], |a, b| std::array::from_fn(|k| less(a[k], b[k])));
    least.iter().chain(rest).copied().fold(1.0, less)
}
