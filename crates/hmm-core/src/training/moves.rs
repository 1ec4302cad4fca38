//! The expected number of uses of each move of a chain.

use std::collections::BTreeMap;

use crate::Chain;

#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct MoveCounts {
    /// As `[to, from]`, in order.
    edges: Vec<[u32; 2]>,
    pub counts: Vec<f64>,
}

impl MoveCounts {
    pub fn zeros(chain: &Chain) -> Self {
        let edges = edges_of(chain);
        Self { counts: vec![0.0; edges.len()], edges }
    }

    /// Whether each move has a count, and is between two of so many `states`.
    pub fn fits(&self, states: usize) -> bool {
        let highest =
            self.edges.as_flattened().iter().fold(0, |highest, &state| state.max(highest));
        self.edges.len() == self.counts.len() && (highest as usize) < states
    }

    /// Counts a move that the chain has.
    pub fn add(&mut self, from: usize, to: usize, count: f64) {
        let taken = [to as u32, from as u32];
        self.counts[self.edges.partition_point(|&edge| edge < taken)] += count;
    }

    /// The two may have different moves, if a probability has reached zero in between.
    pub fn merge(&mut self, other: &Self) {
        if self.edges == other.edges {
            self.counts.iter_mut().zip(&other.counts).for_each(|(total, count)| *total += count);
        } else {
            (self.edges, self.counts) = totals([self, other]).into_iter().unzip();
        }
    }

    /// A count for each move of `chain`.
    pub fn of_chain(&self, chain: &Chain) -> Vec<f64> {
        let edges = edges_of(chain);
        if edges == self.edges {
            return self.counts.clone();
        }
        let totals = totals([self]);
        edges.iter().map(|edge| totals.get(edge).copied().unwrap_or(0.0)).collect()
    }
}

fn edges_of(chain: &Chain) -> Vec<[u32; 2]> {
    let mut edges = Vec::with_capacity(chain.prepared().edge_count());
    for to in 0..chain.states() {
        edges.extend(chain.prepared().sources_of(to).iter().map(|&from| [to as u32, from]));
    }
    edges
}

fn totals<const N: usize>(parts: [&MoveCounts; N]) -> BTreeMap<[u32; 2], f64> {
    let mut totals = BTreeMap::new();
    for (&edge, count) in parts.iter().flat_map(|part| part.edges.iter().zip(&part.counts)) {
        *totals.entry(edge).or_insert(0.0) += count;
    }
    totals
}
