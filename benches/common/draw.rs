//! Random workloads, to find the shapes that nobody tuned for.

use std::ops::RangeInclusive;

use hmmkit::rand::rngs::StdRng;
use hmmkit::rand::seq::IndexedRandom;
use hmmkit::rand::{RngExt, SeedableRng};

use super::{EM_ITERATIONS, Family, Job, Moves, Workload};

/// Multiply-adds in a job, were its chains dense. The slowest peer then takes seconds.
const WORK: RangeInclusive<usize> = 3_000_000..=300_000_000;
/// Frames times states and models, which a peer holds in memory several times over.
const MOST_CELLS: usize = 10_000_000;
const MOST_PARAMETERS: usize = 2_000_000;

pub(super) fn log_uniform(rng: &mut StdRng, range: RangeInclusive<usize>) -> usize {
    let (low, high) = (*range.start() as f64, *range.end() as f64 + 1.0);
    (low * (high / low).powf(rng.random())) as usize
}

fn pick<T: Copy>(rng: &mut StdRng, options: &[T]) -> T {
    *options.choose(rng).expect("some options")
}

impl Workload {
    pub(super) fn draw(seed: u64) -> Self {
        use Moves::{Banded, Dense, LeftToRight, Sparse, Trained};

        let rng = &mut StdRng::seed_from_u64(seed);
        let job = pick(rng, &[Job::Score, Job::Score, Job::Viterbi, Job::Smooth, Job::Em]);
        let is_gaussian = rng.random();
        let family = pick(rng, if is_gaussian { &Family::ALL[..2] } else { &Family::ALL[2..] });
        let (states, has_many_models) = (log_uniform(rng, 1..=1000), rng.random());
        // Sizes that leave no frames within the work are drawn again.
        loop {
            let width = family.width(log_uniform(rng, 1..=100));
            let models =
                log_uniform(rng, 1..=if job == Job::Score && has_many_models { 1000 } else { 1 });
            let passes = if job == Job::Em { EM_ITERATIONS } else { models };
            let step = states * (states + family.parameters(width));
            let frames = (log_uniform(rng, WORK) / (passes * step))
                .min(MOST_CELLS / (passes * states.max(width).max(4)));
            let sequences = if rng.random_bool(0.25) { 1 } else { log_uniform(rng, 1..=100_000) };
            let length = frames / sequences;
            if length < 4 || models * step > MOST_PARAMETERS {
                continue;
            }
            let ranges = [[length; 2], [length / 2, length * 3 / 2], [length / 16 + 1, 4 * length]];
            let [shortest, longest] = pick(rng, &ranges);
            return Self {
                name: format!("draw-{seed}"),
                jobs: vec![job],
                family,
                models,
                states,
                width,
                moves: pick(rng, &[Dense, Dense, LeftToRight, Banded, Sparse, Trained]),
                separation: pick(rng, &[0.2, 1.0, 10.0]),
                missing: pick(rng, &[0.0, 0.0, 0.0, 0.0, 0.01, 0.1]),
                sequences,
                shortest,
                longest,
            };
        }
    }
}
