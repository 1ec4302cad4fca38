//! Viterbi over one sequence skips the states that provably lead to no other.
//!
//! The leader, whose score is zero, offers every state at least its worst move. A state that stays
//! under that even with its best move to another wins nowhere else and ties nowhere else. Staying is
//! left out of the best move, since it is usually far likelier, and is added for all states at once.

use super::graph::Graph;
use super::skipping::push_bits;
use crate::simd::Vector;
use crate::{Buffer, Float};

/// Log-probabilities for each state of a dense chain.
#[derive(Debug)]
pub(super) struct Pruning {
    stay: Buffer<f64>,
    best: Buffer<f64>,
    worst: Vec<f64>,
}

impl Pruning {
    /// From this many states it pays.
    pub const LEAST_STATES: usize = 24;

    /// It takes many states, and no move so unlikely that the leader's worst bars nobody.
    pub fn beats_tiles(graph: &Graph) -> bool {
        graph.states >= 40 && graph.least_entry() >= 1e-8
    }

    /// From the logarithm of each edge.
    pub fn new(graph: &Graph, logs: &[f64]) -> Self {
        let mut stay = Buffer::scratch(graph.states.next_multiple_of(f64::LANES));
        stay.fill(f64::NEG_INFINITY);
        let mut best = stay.clone();
        let (mut worst, mut degrees) = (vec![0.0_f64; graph.states], vec![0; graph.states]);
        for to in 0..graph.states {
            for edge in graph.edges_into(to) {
                let (from, log) = (graph.sources[edge] as usize, logs[edge]);
                let highest = if from == to { &mut stay[from] } else { &mut best[from] };
                (*highest, worst[from]) = (highest.max(log), worst[from].min(log));
                degrees[from] += 1;
            }
        }
        let lacking = worst.iter_mut().zip(degrees).filter(|(_, degree)| *degree < graph.states);
        lacking.for_each(|(worst, _)| *worst = f64::NEG_INFINITY);
        Self { stay, best, worst }
    }

    /// The states that may be another's best predecessor, or `None` if all may.
    #[inline(always)]
    pub fn contenders<'a, V: Vector<Float = f64>>(
        &self,
        isa: V::Isa,
        delta: &[f64],
        found: &'a mut Vec<u32>,
    ) -> Option<&'a [u32]> {
        let mut leader = 0;
        for line in 0..delta.len() / V::LEN {
            let lanes = V::bits(V::zero(isa).le(V::get(isa, delta, line)));
            let state = line * V::LEN + lanes.trailing_zeros() as usize;
            leader = std::hint::select_unpredictable(lanes != 0, state, leader);
        }
        if self.worst[leader] == f64::NEG_INFINITY {
            return None;
        }
        let bar = V::splat(isa, self.worst[leader]);
        found.clear();
        for (word, (delta, best)) in delta.chunks(64).zip(self.best.chunks(64)).enumerate() {
            let mut states = 0_u64;
            for line in 0..delta.len() / V::LEN {
                let lanes = V::bits(bar.le(V::get(isa, delta, line) + V::get(isa, best, line)));
                states |= u64::from(lanes) << (line * V::LEN);
            }
            push_bits(word, states, found);
        }
        Some(found)
    }

    /// Lets every state follow itself.
    #[inline(always)]
    pub fn add_stays<V: Vector<Float = f64>>(
        &self,
        isa: V::Isa,
        delta: &[f64],
        predicted: &mut [f64],
    ) {
        for line in 0..delta.len() / V::LEN {
            let stay = V::get(isa, delta, line) + V::get(isa, &self.stay, line);
            V::get(isa, predicted, line).max(stay).put(predicted, line);
        }
    }
}
