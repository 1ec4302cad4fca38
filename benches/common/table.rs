//! The workloads that have targets.

use super::Job::{self, Em, Score, ScoreOwn, Smooth, Viterbi};
use super::{Family, Moves, Workload};

#[rustfmt::skip]
pub fn table() -> Vec<Workload> {
    let full = Workload {
        name: "words-full".into(), jobs: vec![Score], family: Family::Full, models: 10, states: 8, width: 13,
        moves: Moves::Dense, separation: 1.0, missing: 0.0, sequences: 500, shortest: 100, longest: 100,
    };
    let diagonal = Workload { name: "words-diag".into(), family: Family::Diagonal, width: 39, ..full.clone() };
    let left_right = |name: &str, words: &Workload| Workload {
        name: name.into(), moves: Moves::LeftToRight, separation: 10.0, shortest: 50, longest: 150, ..words.clone()
    };
    let one_model = |name: &str, jobs: &[Job], states, width, [sequences, frames]: [usize; 2]| Workload {
        name: name.into(), jobs: jobs.into(), models: 1, states, width, sequences, shortest: frames, longest: frames,
        ..diagonal.clone()
    };
    vec![
        full.clone(),
        diagonal.clone(),
        left_right("words-left-right-full", &full),
        left_right("words-left-right-diag", &diagonal),
        one_model("many-short", &[Score], 10, 1, [50, 100]),
        one_model("long", &[Score, Viterbi, Smooth], 4, 1, [1, 1_000_000]),
        Workload { family: Family::Categorical, ..one_model("genome", &[Score, Viterbi, Smooth], 8, 1, [1, 1_000_000]) },
        one_model("wide", &[Score, Viterbi, Smooth], 64, 8, [1, 20_000]),
        one_model("huge", &[Score, Viterbi], 512, 4, [1, 1_000]),
        Workload { moves: Moves::Banded, ..one_model("banded", &[Score, Viterbi], 512, 4, [1, 1_000]) },
        Workload { family: Family::Full, ..one_model("fit", &[Em], 8, 13, [200, 250]) },
        Workload { family: Family::Mixture, ..one_model("mixture-fit", &[Em], 5, 13, [200, 250]) },
        Workload { family: Family::Full, ..one_model("tiny", &[Score], 4, 2, [1, 12]) },
        Workload { models: 10, ..one_model("own", &[ScoreOwn], 8, 1, [500, 100]) },
    ]
}
