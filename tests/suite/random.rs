//! Seeded models and data that are hard to get right.

use hmmkit::emission::{
    Boxed, DiagonalGaussian, Gaussian, Normal, Precomputed, SphericalGaussian, Trainable,
};
use hmmkit::nalgebra::DMatrix;
use hmmkit::rand::rngs::StdRng;
use hmmkit::rand::seq::IndexedRandom;
use hmmkit::rand::{RngExt, SeedableRng};
use hmmkit::{Chain, Hmm};
use proptest::test_runner::{Config, RngSeed};

use crate::oracle::Table;

/// On both sides of each bound of plain floats, in both precisions.
const TINY: &[f64] = &[1e-9, 1e-20, 1e-24, 1e-26, 1e-37, 1e-45, 1e-160, 1e-282, 1e-300, 1e-320];

pub fn rng(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

/// The same cases on every run, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` ask for others.
pub fn cases(count: u32) -> Config {
    let config = Config::default();
    Config {
        cases: if std::env::var_os("PROPTEST_CASES").is_some() { config.cases } else { count },
        rng_seed: if config.rng_seed == RngSeed::Random {
            RngSeed::Fixed(1)
        } else {
            config.rng_seed
        },
        failure_persistence: None,
        // A smaller seed is no simpler a case.
        max_shrink_iters: 0,
        ..config
    }
}

pub fn pick<T: Copy>(rng: &mut StdRng, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

pub fn normalised(weights: Vec<f64>) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

/// Dense, banded, triangular, sparse or with a hub, and perhaps with tiny probabilities.
pub fn chain(rng: &mut StdRng, states: usize) -> Chain {
    let (shape, tiny) = (rng.random_range(0..7), pick(rng, &[0.0, 0.0, 0.3, 0.9]));
    let mut row = |from: usize| {
        let certain = if shape == 5 { rng.random_range(0..states) } else { from };
        let weight = |to: usize| {
            let allowed = match shape {
                0 | 1 => true,
                2 => to == from + 1,
                3 => to.abs_diff(from) <= 2,
                4 => to > from,
                5 => rng.random_bool(1.0 / states as f64),
                _ => to == states / 2 || from == states / 2,
            };
            match () {
                () if to == certain => 1.0,
                () if !allowed => 0.0,
                () if rng.random_bool(tiny) => pick(rng, TINY),
                () => rng.random(),
            }
        };
        normalised((0..states).map(weight).collect())
    };
    let chain = Chain::new((0..states).map(&mut row).collect::<Vec<_>>()).unwrap();
    if rng.random() { chain.with_initial(row_of_starts(rng, states)).unwrap() } else { chain }
}

/// The same, and half the time with end probabilities: some zero, and some tiny.
pub fn chain_that_may_end(rng: &mut StdRng, states: usize) -> Chain {
    let open = chain(rng, states);
    if rng.random() {
        return open;
    }
    let end: Vec<_> = (0..states)
        .map(
            |state| {
                if state + 1 == states { 0.25 } else { pick(rng, &[0.0, 0.0, 1e-300, 0.5, 1.0]) }
            },
        )
        .collect();
    let shrunk = |(row, end): (&[f64], &f64)| row.iter().map(|p| p * (1.0 - end)).collect();
    let rows: Table = open.transitions().zip(&end).map(shrunk).collect();
    Chain::with_end(rows, end).unwrap().with_initial(open.initial()).unwrap()
}

fn row_of_starts(rng: &mut StdRng, states: usize) -> Vec<f64> {
    normalised(
        (0..states)
            .map(|state| if state == 0 { 1.0 } else { pick(rng, &[0.0, 0.0, 1e-200, 0.5]) })
            .collect(),
    )
}

/// Log-densities that are exact in `f32`: close or far apart, tied, and sometimes `-inf`.
pub fn table(rng: &mut StdRng, states: usize, len: usize) -> Table {
    let (spread, holes) = (
        pick(rng, &[0.0, 1.0, 1.0, 30.0, 90.0, 400.0, 750.0, 5e4]),
        pick(rng, &[0.0, 0.0, 0.05, 0.5]),
    );
    let mut value = |_| {
        if rng.random_bool(holes) {
            f64::NEG_INFINITY
        } else {
            f64::from(spread * (0.2 - rng.random::<f32>()))
        }
    };
    (0..len).map(|_| (0..states).map(&mut value).collect()).collect()
}

/// A model and a table that are small enough to list every path.
pub fn small_case(rng: &mut StdRng) -> (Hmm<Precomputed>, Table) {
    let (states, len) = (rng.random_range(1..5), rng.random_range(1..6));
    (Hmm::precomputed(chain_that_may_end(rng, states)), table(rng, states, len))
}

pub fn covariance(rng: &mut StdRng, width: usize) -> DMatrix<f64> {
    let root = DMatrix::<f64>::from_fn(width, width, |_, _| rng.random_range(-1.0..1.0));
    &root * root.transpose() + DMatrix::identity(width, width) * 0.3
}

/// Gaussians of every covariance type, `separation` apart.
pub fn gaussian_model(
    rng: &mut StdRng,
    states: usize,
    width: usize,
    separation: f64,
) -> Hmm<Boxed> {
    let chain = chain(rng, states);
    let emission = |_| {
        let mean: Vec<_> = (0..width).map(|_| separation * rng.random_range(-1.0..1.0)).collect();
        let covariance = covariance(rng, width);
        match rng.random_range(0..4) {
            0 => DiagonalGaussian::new(mean, covariance.diagonal()).unwrap().boxed(),
            1 => SphericalGaussian::new(mean, covariance[0]).unwrap().boxed(),
            _ => Gaussian::new(mean, covariance).unwrap().boxed(),
        }
    };
    Hmm::new(chain, (0..states).map(emission)).unwrap()
}

/// A draw from `model`, rounded to `f32`.
pub fn frames<E: hmmkit::emission::Sample<Observation = [f64]>>(
    rng: &mut StdRng,
    model: &Hmm<E>,
    len: usize,
) -> Table {
    let drawn = model.sample(rng, len).unwrap();
    drawn
        .values()
        .chunks(model.width().unwrap())
        .map(|x| x.iter().map(|&x| f64::from(x as f32)).collect())
        .collect()
}

/// Replaces each value by `spoilt` with this probability.
pub fn spoil(rng: &mut StdRng, sequences: &mut [Table], probability: f64, spoilt: f64) {
    sequences
        .iter_mut()
        .flatten()
        .flatten()
        .filter(|_| rng.random_bool(probability))
        .for_each(|x| *x = spoilt);
}

/// A model with a normal of each `(mean, sd)`.
pub fn normals(chain: Chain, parameters: &[(f64, f64)]) -> Hmm<Normal> {
    Hmm::new(chain, parameters.iter().map(|&(mean, sd)| Normal::new(mean, sd).unwrap())).unwrap()
}
