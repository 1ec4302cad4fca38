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
    let fit = Workload { name: "fit", jobs: &[Em], models: 1, sequences: 200, lengths: 250..=250, ..full.clone() };
    let family = |name, family, width| Workload { name, jobs: &[Score, Em], family, models: 4, width, ..fit.clone() };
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
        Workload { family: Family::Categorical, ..alone("genome", &[Score, Viterbi, Smooth], 8, 1, 1_000_000) },
        fit.clone(),
        Workload { name: "mixture-fit", family: Family::Mixture, states: 5, ..fit.clone() },
        Workload { family: Family::Full, ..alone("tiny", &[Score], 4, 2, 12) },
        family("gaussian", Family::Full, 6),
        family("diagonal", Family::Diagonal, 6),
        family("spherical", Family::Spherical, 6),
        family("tied", Family::Tied, 6),
        family("student-t", Family::StudentT, 6),
        family("regression", Family::Regression, 6),
        family("exponential", Family::Exponential, 1),
        family("gamma", Family::Gamma, 1),
        family("log-normal", Family::LogNormal, 1),
        family("beta", Family::Beta, 1),
        family("von-mises", Family::VonMises, 1),
        family("bernoulli", Family::Bernoulli, 1),
        family("categorical", Family::Categorical, 1),
        family("multinomial", Family::Multinomial, 6),
        family("poisson", Family::Poisson, 1),
        family("negative-binomial", Family::NegativeBinomial, 1),
        family("mixture", Family::Mixture, 6),
        family("movement", Family::Movement, 2),
    ]
}
