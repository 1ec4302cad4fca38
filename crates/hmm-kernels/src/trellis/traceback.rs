//! The way back of the Viterbi pass: `state = argmaxᵢ δ(i) + ln A(i, next state)`.
//!
//! Exact ties go to the lowest state.

use std::hint::select_unpredictable;

use super::Layout;
use super::viterbi::{Scores, Viterbi};
use crate::Float;

/// Writes the states of the steps in `scores`, which `pass` has just taken, into one path for each
/// of its sequences. The later steps of the paths must be written already.
pub fn trace_back(pass: &Viterbi<'_>, scores: &Scores, paths: &mut [Vec<usize>]) {
    match pass.plan.layout {
        Layout::Sequences => trace::<{ f64::LANES }>(pass, scores, paths),
        Layout::States => trace::<1>(pass, scores, paths),
    }
}

fn trace<const LANES: usize>(pass: &Viterbi<'_>, scores: &Scores, paths: &mut [Vec<usize>]) {
    let (graph, weights) = (&pass.transitions.graph, &pass.plan.edge_weights[..]);
    let (states, row_len) = (graph.states, pass.plan.initial.len());
    let is_full = weights.len() == states * states;
    let first_step = pass.progress.step - scores.steps;
    let rows = scores.rows[..scores.steps * row_len].chunks_exact(row_len);

    for (index, row) in rows.enumerate().rev() {
        let (step, row) = (first_step + index, &row.as_chunks::<LANES>().0[..states]);
        for (lane, path) in paths.iter_mut().enumerate().take(LANES) {
            let scores = row.iter().map(|line| line[lane]);
            match path.get_mut(step..) {
                Some([state, next, ..]) if is_full => {
                    let weights = &weights[*next * states..][..states];
                    *state = argmax(scores.zip(weights).map(|(score, w)| score + w).enumerate());
                }
                Some([state, next, ..]) => {
                    let edges = graph.edges_into(*next);
                    let moves = graph.sources[edges.clone()].iter().zip(&weights[edges]);
                    *state = argmax(moves.map(|(&i, w)| (i as usize, row[i as usize][lane] + w)));
                }
                Some([state]) => *state = argmax(scores.enumerate()),
                _ => break,
            }
        }
    }
}

/// The first state with the highest score.
#[inline(always)]
pub fn argmax(scores: impl Iterator<Item = (usize, f64)>) -> usize {
    let (mut winner, mut best) = (0, f64::NEG_INFINITY);
    for (state, score) in scores {
        winner = select_unpredictable(score > best, state, winner);
        best = if score > best { score } else { best };
    }
    winner
}
