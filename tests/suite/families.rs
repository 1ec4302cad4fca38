//! Each built-in family against SciPy and hmmlearn, and through the conformance check.

use hmmkit::emission::conformance;
use hmmkit::emission::*;
use hmmkit::{Backend, Chain, Error, Hmm, Result, Stop, Trainer};
use serde::Deserialize;

use crate::bad_input::assert_refused;
use crate::contract::{assert_all_close, assert_close, assert_exact};
use crate::described::{Family, Model};
use crate::oracle::Table;
use crate::random::{self, rng};

#[derive(Deserialize)]
struct Density {
    emission: Family,
    frames: Vec<Vec<Option<f64>>>,
    log_densities: Vec<Option<f64>>,
    cdf: Vec<(f64, f64)>,
    large_terms_cancel: bool,
}

fn densities() -> Vec<Density> {
    serde_json::from_str(include_str!("../fixtures/scipy.json")).unwrap()
}

pub fn alone<E: Emission>(emission: E) -> Hmm<E> {
    Hmm::new(Chain::ergodic(1, 1.0).unwrap(), [emission]).unwrap()
}

#[test]
fn log_densities_agree_with_scipy() {
    for case in densities() {
        println!("{:?}", case.emission);
        let emission = case.emission.build().unwrap();
        for (x, expected) in case.frames.iter().zip(case.log_densities) {
            let x: Vec<_> = x.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
            let Some(expected) = expected else {
                assert_eq!(emission.log_density(&x), f64::NEG_INFINITY, "at {x:?}");
                continue;
            };
            let tolerance =
                expected.abs().max(1.0) * if case.large_terms_cancel { 1e-10 } else { 1e-12 };
            assert_close(emission.log_density(&x), expected, tolerance);
            for backend in Backend::available() {
                assert_close(
                    alone(emission.clone())
                        .with_backend(backend)
                        .log_likelihood(std::slice::from_ref(&x))
                        .unwrap(),
                    expected,
                    tolerance,
                );
            }
        }
    }
}

#[test]
fn samples_follow_scipys_distribution_functions() {
    let draws = 40_000;
    for case in densities().into_iter().filter(|case| !case.cdf.is_empty()) {
        println!("{:?}", case.emission);
        let drawn = alone(case.emission.build().unwrap()).sample(&mut rng(1), draws).unwrap();
        for (cut, expected) in case.cdf {
            let below = (0..draws).filter(|&t| drawn.frames().frame(t)[0] <= cut).count();
            assert_close(
                below as f64 / draws as f64,
                expected,
                4.5 * (expected * (1.0 - expected) / draws as f64).sqrt() + 1e-12,
            );
        }
    }
}

#[test]
fn every_family_conforms() {
    for case in densities().into_iter().filter(|case| !case.cdf.is_empty()) {
        println!("{:?}", case.emission);
        let emission = case.emission.build().unwrap();
        assert_eq!(conformance::check(&emission), Ok(()));
        if emission.width() > Some(1) {
            let mut frames = [random::frames(&mut rng(2), &alone(emission.clone()), 3000)];
            random::spoil(&mut rng(3), &mut frames, 0.25, f64::NAN);
            assert_eq!(conformance::check_on(&emission, &frames[0]), Ok(()));
        }
    }
}

#[test]
fn families_with_inputs_or_free_totals_conform() {
    let (rng, gaps) = (&mut rng(4), &mut rng(5));
    let regression =
        Regression::new([[0.5, -1.0], [2.0, 0.0]], [1.0, 50.0], [[1.0, 0.6], [0.6, 2.0]]).unwrap();
    let mut frames = [random::frames(rng, &alone(Gaussian::standard(4).unwrap()), 3000)];
    alone(regression.clone())
        .sample_into(rng, frames[0].iter_mut().map(Vec::as_mut_slice))
        .unwrap();
    assert_eq!(conformance::check_on(&regression, &frames[0]), Ok(()));
    random::spoil(gaps, &mut frames, 0.2, f64::NAN);
    assert_eq!(conformance::check_on(&regression, &frames[0]), Ok(()));

    // Independent Poisson counts are a multinomial given their total, whichever of them are seen.
    let counts = Product::new([2.0, 5.0, 3.0].map(|rate| Poisson::new(rate).unwrap())).unwrap();
    let mut frames = [random::frames(rng, &alone(counts), 3000)];
    random::spoil(gaps, &mut frames, 0.2, f64::NAN);
    assert_eq!(
        conformance::check_on(&Multinomial::new([0.2, 0.5, 0.3]).unwrap(), &frames[0]),
        Ok(())
    );
}

#[test]
fn missing_multinomial_columns_are_summed_out() {
    let multinomial = Multinomial::new([0.2, 0.5, 0.3]).unwrap().with_trials(6);
    let splits = (0..=4)
        .map(|second| multinomial.log_density(&[2.0, f64::from(second), f64::from(4 - second)]));
    assert_close(
        multinomial.log_density(&[2.0, f64::NAN, f64::NAN]),
        crate::oracle::log_sum_exp(splits),
        1e-13,
    );
}

#[test]
fn models_agree_with_hmmlearn() {
    #[derive(Deserialize)]
    struct Case {
        model: Model,
        frames: Table,
        log_likelihood: f64,
        smoothed: Table,
        best: f64,
    }
    let cases: Vec<Case> = serde_json::from_str(include_str!("../fixtures/hmmlearn.json")).unwrap();
    assert_eq!(cases.len(), 7);
    for case in cases {
        let model = case.model.build().unwrap();
        assert_close(model.log_likelihood(&case.frames).unwrap(), case.log_likelihood, 1e-10);
        assert_close(model.viterbi(&case.frames).unwrap().log_probability, case.best, 1e-10);
        assert_all_close(
            model.smooth(&case.frames).unwrap().values(),
            &case.smoothed.concat(),
            1e-10,
        );
        let single: Table =
            case.frames.iter().map(|x| x.iter().map(|&x| f64::from(x as f32)).collect()).collect();
        assert_exact(&model, &vec![single; 10]);
    }
}

/// Two states that differ clearly, for each family that can be drawn from.
fn pairs() -> Result<Vec<[Boxed; 2]>> {
    Ok(vec![
        [Exponential::new(5.0)?.boxed(), Exponential::new(0.2)?.boxed()],
        [Gamma::new(2.0, 0.3)?.boxed(), Gamma::new(6.0, 1.0)?.boxed()],
        [LogNormal::new(0.0, 0.5)?.boxed(), LogNormal::new(2.0, 0.8)?.boxed()],
        [Beta::new(2.0, 8.0)?.boxed(), Beta::new(6.0, 1.5)?.boxed()],
        [VonMises::new(3.0, 2.0)?.boxed(), VonMises::new(0.0, 8.0)?.boxed()],
        [
            StudentT::univariate(0.0, 1.0, 3.0)?.boxed(),
            StudentT::univariate(6.0, 0.5, 8.0)?.boxed(),
        ],
        [Bernoulli::new(0.1)?.boxed(), Bernoulli::new(0.85)?.boxed()],
        [Categorical::new([0.7, 0.2, 0.1])?.boxed(), Categorical::new([0.1, 0.3, 0.6])?.boxed()],
        [[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]]
            .map(|p| Multinomial::new(p).unwrap().with_trials(8).boxed()),
        [Poisson::new(2.0)?.boxed(), Poisson::new(9.0)?.boxed()],
        [NegativeBinomial::new(3.0, 2.0)?.boxed(), NegativeBinomial::new(700.0, 5.0)?.boxed()],
        [
            ZeroInflated::counts(0.3, Poisson::new(3.0)?)?.boxed(),
            ZeroInflated::counts(0.1, Poisson::new(12.0)?)?.boxed(),
        ],
        [Normal::new(-1.0, 1.0)?.boxed(), Gamma::new(9.0, 0.5)?.boxed()],
    ])
}

#[test]
fn every_family_trains_from_a_start_in_both_precisions_with_gaps() {
    for pair in pairs().unwrap() {
        println!("{pair:?}");
        let truth = Hmm::new(Chain::ergodic(2, 0.95).unwrap(), pair.clone()).unwrap();
        let mut sequences: Vec<_> =
            (0..10).map(|k| random::frames(&mut rng(k), &truth, 300)).collect();
        random::spoil(&mut rng(1), &mut sequences, 0.05, f64::NAN);
        assert_exact(&truth, &sequences);

        let score = |model: &Hmm<Boxed>| {
            sequences.iter().map(|frames| model.log_likelihood(frames).unwrap()).sum::<f64>()
        };
        let trainer = Trainer::with_chain(Chain::ergodic(2, 0.8).unwrap(), pair).unwrap();
        let single = crate::contract::corpus::<f32>(&sequences, truth.width().unwrap());
        for fit in [trainer.fit(&sequences).unwrap(), trainer.fit(&single).unwrap()] {
            assert_eq!(fit.stop, Stop::Converged);
            let gain = score(&fit.model) - score(&truth);
            assert!((0.0..20.0).contains(&gain), "{gain}");
        }
    }
}

#[test]
fn every_family_survives_constant_data() {
    for pair in pairs().unwrap() {
        let frame = random::frames(&mut rng(1), &alone(pair[1].clone()), 1).remove(0);
        let fit = Trainer::with_chain(Chain::ergodic(2, 0.8).unwrap(), pair)
            .unwrap()
            .fit(&[vec![frame; 50]])
            .unwrap();
        assert!(fit.log_likelihood.is_finite(), "{fit:?}");
    }
}

#[test]
fn a_malformed_value_is_an_error_only_if_every_state_rejects_it() {
    let counts = alone(Poisson::default());
    assert_refused(
        counts.log_likelihood(&[1.0, f64::NAN, 2.5]),
        "frame 2: 2.5 is not a count: a whole number from 0 to 2^53",
    );
    let symbols = [alone(Categorical::new([1.0, 0.0, 0.0]).unwrap())];
    // The sequence is already impossible at frame 1, which must not hide the typing error.
    let scores = hmmkit::score_matrix(&symbols, &[[0.0; 4], [0.0, 1.0, 0.0, 3.0]]);
    assert_refused(
        scores,
        "model 0, sequence 1, frame 3: 3.0 is not a symbol: a whole number from 0 to 2",
    );
    let trials = alone(Multinomial::uniform(2).unwrap().with_trials(3));
    assert_refused(
        trials.viterbi(&[[1.0, 1.0]]),
        "frame 0: the counts sum to 2, but there are 3 trials",
    );
    assert_refused(
        Trainer::ergodic(2, NegativeBinomial::default()).unwrap().fit(&[[1.0, -4.0]]),
        "sequence 0, frame 1: -4.0 is not a count: a whole number from 0 to 2^53",
    );

    let either = Hmm::new(
        Chain::ergodic(2, 0.5).unwrap(),
        [Poisson::default().boxed(), Normal::default().boxed()],
    )
    .unwrap();
    assert_eq!(either.viterbi(&[2.5, -1.0]).unwrap().states, [1, 1]);
    assert_eq!(alone(Gamma::default()).log_likelihood(&[-1.0]), Ok(f64::NEG_INFINITY));
}

#[test]
fn f32_refuses_a_count_that_it_may_have_rounded() {
    let (poisson, size) =
        (Poisson::new(2e7).unwrap().boxed(), NegativeBinomial::new(2e7, 3.0).unwrap().boxed());
    for family in [
        poisson.clone(),
        size,
        Multinomial::uniform(1).unwrap().boxed(),
        Mixture::of(2, poisson).unwrap().boxed(),
    ] {
        let model =
            Hmm::new(Chain::ergodic(2, 0.5).unwrap(), [Normal::default().boxed(), family]).unwrap();
        assert!(
            model.log_likelihood(&[16_777_216_f32]).is_ok()
                && model.log_likelihood(&[2e7_f64]).is_ok()
        );
        assert!(
            matches!(model.log_likelihood(&[3.0, 2e7_f32]), Err(Error::BeyondSinglePrecision { at, state: 1, .. }) if at.frame == 1)
        );
    }
}

#[test]
fn a_symbol_that_a_class_never_saw_stays_possible() {
    let trainer = Trainer::ergodic(2, Categorical::uniform(4).unwrap()).unwrap();
    let classifier = hmmkit::Classifier::fit(
        &trainer,
        &[[0.0, 1.0, 2.0, 1.0], [0.0, 1.0, 2.0, 3.0]],
        &['A', 'B'],
    )
    .unwrap();
    assert!(
        classifier
            .classify(&[0.0, 3.0, 1.0])
            .unwrap()
            .log_likelihoods()
            .iter()
            .all(|score| score.is_finite())
    );

    let fitted = |family: Categorical| {
        Trainer::ergodic(1, family).unwrap().fit(&[[0.0, 0.0, 0.0, 1.0]]).unwrap().model.emissions()
            [0]
        .clone()
    };
    let family = Categorical::new([0.4, 0.3, 0.3, 0.0]).unwrap();
    assert_all_close(
        fitted(family.clone().with_pseudocount(2.0).unwrap()).probabilities(),
        &[0.5, 0.3, 0.2, 0.0],
        1e-15,
    );
    assert_all_close(
        fitted(family.with_pseudocount(0.0).unwrap()).probabilities(),
        &[0.75, 0.25, 0.0, 0.0],
        1e-15,
    );
}

#[test]
fn lagged_frames_give_an_autoregressive_model() {
    let lagged = Regression::lagged(&[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], 2).unwrap();
    assert_eq!(lagged[2], [3.0, 4.0, 1.0, 2.0, 5.0, 6.0]);
    assert_eq!(
        lagged[1].iter().map(|x: &f64| x.is_nan()).collect::<Vec<_>>(),
        [false, false, true, true, false, false]
    );

    let noise = random::frames(&mut rng(1), &alone(Normal::default()), 4000).concat();
    let slope = |t: usize| if t % 200 < 100 { 0.9 } else { -0.5 };
    let step = |x: &mut f64, (t, noise): (usize, &f64)| {
        *x = slope(t) * *x + noise;
        Some(*x)
    };
    let series: Vec<_> = noise.iter().enumerate().scan(0.0, step).collect();
    let fit = Trainer::ergodic(2, Regression::standard(1, 1).unwrap())
        .unwrap()
        .fit(&[Regression::lagged(&series, 1).unwrap()])
        .unwrap();
    let mut slopes: Vec<_> =
        fit.model.emissions().iter().map(|state| state.coefficients()[0]).collect();
    slopes.sort_by(f64::total_cmp);
    assert_all_close(&slopes, &[-0.5, 0.9], 0.05);
}

#[test]
fn constant_and_collinear_inputs_do_not_break_a_regression() {
    let frames: Vec<_> =
        (0..50).map(f64::from).map(|t| [0.1, t, 2.0 * t, 3.0 + 4.0 * t + (t * t).sin()]).collect();
    let fit =
        Trainer::ergodic(1, Regression::standard(3, 1).unwrap()).unwrap().fit(&[frames]).unwrap();
    let coefficients = fit.model.emissions()[0].coefficients();
    assert_all_close(
        &[coefficients[0], coefficients[1] + 2.0 * coefficients[2]],
        &[0.0, 4.0],
        0.02,
    );
}

#[test]
fn extreme_parameters_keep_their_digits_and_their_samples() {
    // At its mode, a Poisson tends to the normal density.
    assert_close(
        Poisson::new(1e15).unwrap().log_density(&[1e15]),
        -0.5 * (std::f64::consts::TAU * 1e15).ln(),
        1e-12,
    );
    // By arithmetic of 50 digits.
    assert_close(
        Gamma::new(1e10, 0.25).unwrap().log_density(&[2500030000.0]),
        -11.765575877043184,
        1e-10,
    );
    assert_close(Beta::new(5e7, 2e7).unwrap().log_density(&[0.7143]), 8.87271126613414, 1e-10);
    assert_close(
        alone(VonMises::new(1.0, 1e308).unwrap()).sample(&mut rng(1), 1).unwrap().values()[0],
        1.0,
        1e-14,
    );
    assert!(matches!(
        alone(Exponential::default()).log_likelihood(&[3e38_f32]),
        Err(Error::BeyondSinglePrecision { .. })
    ));
}

#[test]
fn an_autoregressive_sample_feeds_on_itself() {
    let model = alone(Regression::new([[1.0, 2.0]], [0.0], [[1e-20]]).unwrap());
    assert_all_close(
        model.sample_lagged(&mut rng(1), &[3.0, 1.0], 3).unwrap().values(),
        &[5.0, 11.0, 21.0],
        1e-8,
    );
}
