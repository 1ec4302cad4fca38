//! A large dense product skips the states that are too far behind to change any sum.
//!
//! Every sum is at least the leader times the least entry of the matrix. What is under a rounding
//! error of that, even for all states together, is left out. If the matrix has zeros, only zeros are.

use super::graph::Graph;
use super::layout::{Arrangement, Operand};
use crate::Float;
use crate::math::two_to;
use crate::simd::Vector;

/// With fewer states, looking costs too much of a product that may skip none.
const LEAST_STATES: usize = 80;

/// The share of the leader up to which a state is skipped, if the chain is large enough.
pub(super) fn negligible_share<F: Float>(graph: &Graph) -> Option<f64> {
    let share = graph.least_entry() * F::epsilon().into() / (2 * graph.states) as f64;
    (graph.states >= LEAST_STATES).then_some(if share < two_to(-F::FLUSH) { 0.0 } else { share })
}

/// The states of a row that count in some sequence, or `None` if most do.
#[inline(always)]
pub(super) fn states_that_count<'f, V: Vector, L: Arrangement>(
    isa: V::Isa,
    row: &[V::Float],
    states: usize,
    negligible_share: Option<f64>,
    found: &'f mut Vec<u32>,
) -> Option<&'f [u32]> {
    let share = V::constant(isa, negligible_share?);
    let (lines, mut top) = (V::lines(row, row.len() / V::LEN), V::zero(isa));
    for line in lines {
        top = top.max(V::read(isa, line));
    }
    let (bar, slots) = (L::max_of_states(isa, top) * share, L::Weight::len::<V>());
    found.clear();
    found.reserve(states);
    for (word, lines) in lines.chunks(64 / slots).enumerate() {
        let mut bits = 0_u64;
        for (index, line) in lines.iter().enumerate() {
            let lanes = V::bits(bar.lt(V::read(isa, line)));
            bits |= u64::from(if slots == 1 { lanes.min(1) } else { lanes }) << (index * slots);
        }
        if 3 * (found.len() + bits.count_ones() as usize) > 2 * states.min(64 * (word + 1)) {
            return None;
        }
        push_bits(word, bits, found);
    }
    Some(found)
}

/// States come a word at a time, since each loop over bits ends in a mispredicted branch.
#[inline(always)]
pub(super) fn push_bits(word: usize, mut bits: u64, states: &mut Vec<u32>) {
    while bits != 0 {
        states.push(word as u32 * 64 + bits.trailing_zeros());
        bits &= bits - 1;
    }
}
