//! The shapes that are measured.

use super::Job::{Em, Score, Smooth, Viterbi};
use super::{Family, Moves, Workload};

#[rustfmt::skip]
pub fn workloads() -> Vec<Workload> {
    let full = Workload {
        name: "words-full", jobs: &[Score], family: Family::Full, models: 10, states: 8, width: 13,
        moves: Moves::Dense, separation: 1.0, sequences: 500, lengths: 100..=100,
    };
    let diagonal = Workload { name: "words-diag", family: Family::Diagonal, width: 39, ..full.clone() };
    let left_right = |name, words: &Workload| Workload {
        name, moves: Moves::LeftToRight, separation: 10.0, lengths: 50..=150, ..words.clone()
    };
    let alone = |name, jobs, states, width, frames| Workload {
        name, jobs, models: 1, states, width, sequences: 1, lengths: frames..=frames, ..diagonal.clone()
    };
    let huge = alone("huge", &[Score, Viterbi], 512, 4, 1_000);
    vec![
        full.clone(),
        diagonal.clone(),
        left_right("words-left-right-full", &full),
        left_right("words-left-right-diag", &diagonal),
        alone("wide", &[Score, Viterbi, Smooth], 64, 8, 20_000),
        Workload { sequences: 50, ..alone("many-short", &[Score], 10, 1, 100) },
        alone("long", &[Score, Viterbi, Smooth], 4, 1, 1_000_000),
        huge.clone(),
        Workload { name: "banded", moves: Moves::Banded, ..huge },
        Workload { name: "fit", jobs: &[Em], models: 1, sequences: 200, lengths: 250..=250, ..full.clone() },
        Workload { family: Family::Full, ..alone("tiny", &[Score], 4, 2, 12) },
    ]
}
