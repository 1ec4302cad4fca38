//! The way back of the Viterbi pass: `state = argmaxᵢ δ(i) + ln A(i, next state)`.
//!
//! Exact ties go to the lowest state.

use std::hint::select_unpredictable;

use super::viterbi::{Scores, Viterbi};

/// Writes the states of the steps in `scores`, which `pass` has just taken, into one path for each
/// of its sequences. The later steps of the paths must be written already.
pub fn trace_back(pass: &Viterbi<'_>, scores: &Scores, paths: &mut [Vec<usize>]) {
    let graph = &pass.transitions.graph;
    let lanes = pass.plan.layout.sequences_per_line::<f64>();
    let row_len = pass.plan.initial.len();
    let first_step = pass.progress.step - scores.steps;
    let rows = scores.rows[..scores.steps * row_len].chunks_exact(row_len);

    for (index, row) in rows.enumerate().rev() {
        let step = first_step + index;
        for (lane, path) in paths.iter_mut().enumerate().take_while(|(_, path)| step < path.len()) {
            let score = |state: usize| row[state * lanes + lane];
            path[step] = match path.get(step + 1) {
                None => argmax((0..graph.states).map(|state| (state, score(state)))),
                Some(&next) => {
                    let edges = graph.edges_into(next);
                    let moves =
                        graph.sources[edges.clone()].iter().zip(&pass.plan.edge_weights[edges]);
                    argmax(
                        moves.map(|(&from, weight)| (from as usize, score(from as usize) + weight)),
                    )
                }
            };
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
