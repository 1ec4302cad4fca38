//! Small fits on data that is meant to break them. `PROPTEST_CASES=10000` runs the whole sweep.

use hmmkit::emission::*;
use hmmkit::rand::RngExt;
use hmmkit::rand::rngs::StdRng;
use hmmkit::{Error, Result, Stop, Trainer};
use proptest::prelude::proptest;

use crate::contract::assert_close;
use crate::oracle::Table;
use crate::random::{self, cases, pick, rng};

/// Noise, ties, a constant, a copy of the column before, or noise with an outlier; at any scale.
fn reals(rng: &mut StdRng, len: usize, width: usize) -> Table {
    let mut frames = vec![Vec::new(); len];
    for _ in 0..width {
        let (kind, scale) = (rng.random_range(0..5), 10.0_f64.powi(rng.random_range(-9..=9)));
        let offset = scale * pick(rng, &[0.0, 0.0, 3.0, 1e4]);
        for frame in &mut frames {
            let value = match kind {
                0 => f64::from(rng.random_range(0..3)),
                1 => 0.0,
                2 if !frame.is_empty() => {
                    frame.push(frame[frame.len() - 1] * scale);
                    continue;
                }
                3 if rng.random_bool(0.1) => 1e5,
                _ => rng.random_range(-1.0..1.0),
            };
            frame.push(offset + scale * value);
        }
    }
    frames
}

/// A family, and frames in its support.
fn problem(rng: &mut StdRng, len: usize) -> Result<(Boxed, Table)> {
    let width = rng.random_range(1..5);
    let frames = reals(rng, len, width);
    let mapped = |map: &dyn Fn(f64) -> f64| frames.iter().map(|x| vec![map(x[0])]).collect();
    let positive = |x: f64| x.abs() + 1e-12;
    Ok(match rng.random_range(0..19) {
        0..=2 => (Gaussian::standard(width)?.boxed(), frames),
        3 => (Gaussian::standard(width)?.tied("all").boxed(), frames),
        4 => (DiagonalGaussian::standard(width)?.boxed(), frames),
        5 => (SphericalGaussian::standard(width)?.boxed(), frames),
        6 => (Mixture::of(2, Gaussian::standard(width)?)?.boxed(), frames),
        7 => (Mixture::of(3, DiagonalGaussian::standard(width)?.tied("all"))?.boxed(), frames),
        8 => (StudentT::standard(width)?.boxed(), frames),
        9 => (Regression::standard(width, 1)?.boxed(), reals(rng, len, width + 1)),
        10 => (Gamma::default().boxed(), mapped(&positive)),
        11 => (LogNormal::default().boxed(), mapped(&positive)),
        12 => (ZeroInflated::continuous(0.1, Exponential::default())?.boxed(), mapped(&f64::abs)),
        13 => (Beta::default().boxed(), mapped(&|x| positive(x) / (1.0 + positive(x) * 1.001))),
        14 => (VonMises::default().boxed(), mapped(&|x| x)),
        15 => (Poisson::default().boxed(), mapped(&|x| x.abs().min(1e9).round())),
        16 => (NegativeBinomial::default().boxed(), mapped(&|x| x.abs().min(1e6).round())),
        17 => (Categorical::uniform(5)?.boxed(), mapped(&|x| x.abs().round() % 3.0)),
        _ => (
            Multinomial::uniform(width)?.boxed(),
            frames.iter().map(|x| x.iter().map(|x| x.abs().round() % 7.0).collect()).collect(),
        ),
    })
}

proptest! {
    #![proptest_config(cases(400))]

    #[test]
    fn a_hostile_fit_gives_a_valid_model_or_a_clear_error(seed: u64) {
        let rng = &mut rng(seed);
        let (len, states) = (pick(rng, &[1, 2, 3, 5, 12, 40]), rng.random_range(1..6));
        let (family, frames) = problem(rng, len).unwrap();
        let mut sequences: Vec<_> = frames.chunks(pick(rng, &[2, 7, 40])).map(<[_]>::to_vec).collect();
        let missing = pick(rng, &[0.0, 0.0, 0.2, 0.7]);
        random::spoil(rng, &mut sequences, missing, f64::NAN);

        let trainer = if rng.random_bool(0.3) { Trainer::left_to_right(states, family) } else { Trainer::ergodic(states, family) };
        let trainer = trainer.unwrap().seed(seed).starts(4).max_iterations(60);
        let context = format!("{trainer:?}\n{sequences:?}");
        match trainer.fit(&sequences) {
            Err(error) => assert_eq!(error, Error::Empty("observed values to train on"), "{context}"),
            Ok(fit) => {
                assert!(fit.objectives.iter().all(|objective| objective.is_finite()) && !format!("{:?}", fit.model).contains("NaN"), "{context}");
                let scores = sequences.iter().map(|frames| fit.model.log_likelihood(frames).unwrap());
                assert_close(scores.sum(), fit.log_likelihood, 1e-5 * fit.log_likelihood.abs().max(len as f64));
                // A step may fall only where it repairs, and one that stops the fit only under a repair.
                let repairs = |step: usize| fit.repairs.iter().any(|repair| repair.iterations.contains(&step));
                let rises = |(step, pair): (usize, &[f64])| repairs(step) || pair[1] > pair[0] - 1e-6 * pair[0].abs().max(len as f64);
                assert!(fit.objectives.windows(2).enumerate().all(rises), "{:?}\n{context}", fit.objectives);
                assert!(fit.stop != Stop::ObjectiveFell || repairs(fit.objectives.len().wrapping_sub(2)), "{context}");
            }
        }
    }
}
