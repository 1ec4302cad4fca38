//! Baum-Welch against the oracle, and on data that breaks naive implementations.

use hmmkit::emission::{Boxed, DiagonalGaussian, Gaussian, Normal, SphericalGaussian, Trainable};
use hmmkit::nalgebra::{DMatrix, DVector};
use hmmkit::{Backend, Chain, Float, Hmm, RepairKind, Stop, Trainer};
use proptest::prelude::proptest;
use proptest::sample::select;

use crate::contract::{self, assert_all_close, assert_close, corpus, tolerances};
use crate::oracle::{self, Table};
use crate::random::{self, cases, rng};
use crate::reference;

/// Compares one step of EM with the textbook formulas on the oracle's posteriors.
fn assert_step<F: Float>(model: &Hmm<Gaussian>, sequences: &[Table]) {
    let (states, width, tolerance) = (model.states(), model.width().unwrap(), tolerances::<F>().1);
    let answers: Vec<_> = sequences
        .iter()
        .map(|x| oracle::recursions(model.chain(), &contract::table(model, x)).unwrap())
        .collect();
    let fit = Trainer::from_model(model.clone())
        .max_iterations(1)
        .fit(&corpus::<F>(sequences, width))
        .unwrap();
    assert_eq!(fit.objectives.len(), 2);

    for state in 0..states {
        let start = answers.iter().map(|answers| answers.smoothed[0][state]).sum::<f64>()
            / sequences.len() as f64;
        assert_close(fit.model.chain().initial()[state], start, tolerance);

        // What rests on next to no frames is not determined to any absolute accuracy.
        let moves: Vec<f64> = (0..states)
            .map(|to| answers.iter().map(|answers| answers.moves[state][to]).sum())
            .collect();
        if moves.iter().sum::<f64>() < 0.1 {
            continue;
        }
        let row = fit.model.chain().transitions_from(state);
        assert_all_close(row, &random::normalised(moves), tolerance);
        assert!(
            row.iter()
                .zip(model.chain().transitions_from(state))
                .all(|(&new, &old)| old > 0.0 || new == 0.0)
        );

        let weights =
            answers.iter().flat_map(|answers| &answers.smoothed).map(|row| row[state]).collect();
        let frames = random::normalised(weights)
            .into_iter()
            .zip(sequences.iter().flatten().map(|x| DVector::from(x.clone())));
        let mean: DVector<f64> = frames.clone().map(|(weight, x)| x * weight).sum();
        let covariance: DMatrix<f64> =
            frames.map(|(weight, x)| (&x - &mean) * (&x - &mean).transpose() * weight).sum();
        let fitted = &fit.model.emissions()[state];
        assert_all_close(fitted.mean(), mean.as_slice(), 10.0 * tolerance);
        // The floor may raise a variance of zero.
        assert_all_close(
            fitted.covariance().as_slice(),
            covariance.as_slice(),
            (10.0 * tolerance).max(1e-4),
        );
    }
}

fn assert_steps(model: &Hmm<Gaussian>, sequences: &[Table]) {
    for backend in Backend::available() {
        assert_step::<f64>(&model.clone().with_backend(backend), sequences);
        assert_step::<f32>(&model.clone().with_backend(backend), sequences);
    }
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn a_step_matches_the_oracle(seed: u64, states in select(&[1, 2, 5, 8, 9, 17, 35][..]), width in 1..8_usize, count in select(&[1, 7, 19][..])) {
        let rng = &mut rng(seed);
        let separation = random::pick(rng, &[0.5, 5.0]);
        let mean = |state: usize| (0..width).map(|k| separation * ((state * (k + 1)) % 5) as f64).collect::<Vec<_>>();
        let chain = random::chain(rng, states);
        let model = Hmm::new(chain, (0..states).map(|state| Gaussian::new(mean(state), random::covariance(rng, width)).unwrap())).unwrap();
        let source = Hmm::new(Chain::ergodic(states, 0.8).unwrap(), model.emissions().to_vec()).unwrap();
        assert_steps(&model, &(0..count).map(|k| random::frames(rng, &source, 300 / count + k)).collect::<Vec<_>>());
    }
}

#[test]
fn a_step_is_right_where_scaled_recursions_give_zero_over_zero() {
    for name in ["comeback", "tiny-transition"] {
        let reference::Case { model, frames, .. } = reference::case(name);
        let normals =
            model.emissions().iter().map(|emission| emission.downcast_ref::<Normal>().unwrap());
        let model = Hmm::new(
            model.chain().clone(),
            normals.map(|normal| Gaussian::new([normal.mean()], [[1.0]]).unwrap()),
        )
        .unwrap();
        assert_steps(&model, std::slice::from_ref(&frames));
        assert_steps(&model, &vec![frames; 11]);
    }
}

pub fn two_levels(offset: f64, sd: f64) -> Hmm<Normal> {
    let emissions = [0.0, 5.0].map(|level| Normal::new(offset + level * sd, sd).unwrap());
    Hmm::new(Chain::new([[0.95, 0.05], [0.2, 0.8]]).unwrap(), emissions).unwrap()
}

pub fn assert_recovers(fitted: &Hmm<Normal>, truth: &Hmm<Normal>) {
    for (state, expected) in truth.emissions().iter().enumerate() {
        let found = &fitted.emissions()[state];
        assert_all_close(
            &[found.mean(), found.sd()],
            &[expected.mean(), expected.sd()],
            0.1 * expected.sd(),
        );
        assert_close(
            fitted.chain().transitions_from(state)[state],
            truth.chain().transitions_from(state)[state],
            0.03,
        );
    }
}

#[test]
fn a_start_from_the_data_recovers_the_model_at_any_offset_and_scale() {
    let trainer = Trainer::ergodic(2, Normal::default()).unwrap();
    for (offset, sd) in [(0.0, 1.0), (1e9, 0.1), (0.0, 1e-9), (0.0, 1e9)] {
        let truth = two_levels(offset, sd);
        let data = [truth.sample(&mut rng(2), 10_000).unwrap()];
        let fit = trainer.fit(&data).unwrap();
        assert_recovers(&fit.model, &truth);
        assert_eq!(fit.stop, Stop::Converged);
        assert_close(fit.log_likelihood, fit.model.log_likelihood(&data[0]).unwrap(), 1e-8);
    }
    let truth = two_levels(1e4, 0.1);
    assert_recovers(
        &trainer
            .fit(&corpus::<f32>(&[random::frames(&mut rng(2), &truth, 10_000)], 1))
            .unwrap()
            .model,
        &truth,
    );
}

#[test]
fn a_start_far_from_the_data_gets_the_variance_right() {
    let model = Hmm::new(Chain::ergodic(1, 1.0).unwrap(), [Normal::default()]).unwrap();
    let fit =
        Trainer::from_model(model).max_iterations(1).fit(&[[1e9 - 0.125, 1e9 + 0.125]]).unwrap();
    assert_eq!((fit.model.emissions()[0].sd(), fit.stop), (0.125, Stop::IterationLimit));
}

#[test]
fn degenerate_columns_are_floored() {
    let noise = random::frames(&mut rng(3), &two_levels(0.0, 1.0), 200);
    let frames: Table = noise
        .iter()
        .enumerate()
        .map(|(t, x)| vec![x[0], x[0], 7.0, if t < 100 { 0.0 } else { x[0] }])
        .collect();
    let full =
        Trainer::ergodic(3, Gaussian::standard(4).unwrap()).unwrap().fit(&[&frames]).unwrap();
    let diagonal = Trainer::ergodic(3, DiagonalGaussian::standard(4).unwrap())
        .unwrap()
        .fit(&[&frames])
        .unwrap();
    assert_eq!([full.stop, diagonal.stop], [Stop::Converged; 2]);
    assert!((0..3).all(|state| {
        full.repairs
            .iter()
            .any(|repair| (repair.state, repair.kind) == (state, RepairKind::Floored))
    }));
    assert_close(diagonal.model.emissions()[0].variances()[2], 49e-8, 1e-20);
}

#[test]
fn what_no_frame_informs_stays_as_it_was() {
    let chain = Chain::new([[0.5, 0.25, 0.25], [0.125, 0.75, 0.125], [0.25, 0.25, 0.5]]).unwrap();
    let model =
        Hmm::new(chain, [0.0, 50.0, 1000.0].map(|mean| Normal::new(mean, 1.0).unwrap())).unwrap();
    let fit = Trainer::from_model(model.clone()).fit(&[[0.0, 0.0, 0.0, 0.0, 50.0]]).unwrap();
    let (fitted, repairs) =
        (fit.model, fit.repairs.iter().map(|repair| (repair.state, repair.kind)));
    assert_eq!(
        repairs.collect::<Vec<_>>(),
        [(2, RepairKind::Starved), (0, RepairKind::Floored), (1, RepairKind::Floored)]
    );
    assert_eq!(fitted.chain().transitions_from(1), model.chain().transitions_from(1));
    assert_eq!(fitted.emissions()[2], model.emissions()[2]);
}

#[test]
fn no_move_is_learnt_across_the_end_of_a_sequence() {
    let mut sequences = vec![[[0.0; 10], [1.0; 10]].concat(); 50];
    sequences.extend([vec![], vec![0.0]]);
    let fitted = Trainer::ergodic(2, Normal::default()).unwrap().fit(&sequences).unwrap().model;
    let high = usize::from(fitted.emissions()[1].mean() > 0.5);
    assert_eq!(fitted.chain().transitions_from(high)[high], 1.0);
    assert_close(fitted.chain().transitions_from(1 - high)[high], 0.1, 1e-12);
}

#[test]
fn a_plain_step_equals_hmmlearns_for_every_covariance_type() {
    #[derive(serde::Deserialize)]
    struct Case {
        model: crate::described::Model,
        tied: bool,
        sequences: Vec<Table>,
        initial: Vec<f64>,
        transitions: Table,
        means: Table,
        covariances: Table,
    }
    let cases: Vec<Case> =
        serde_json::from_str(include_str!("../fixtures/hmmlearn-steps.json")).unwrap();
    assert_eq!(cases.len(), 4);
    for case in cases {
        let mut model = case.model.build().unwrap();
        if case.tied {
            let tie = |emission: &Boxed| {
                emission.downcast_ref::<Gaussian>().unwrap().clone().tied("all").boxed()
            };
            model = Hmm::new(model.chain().clone(), model.emissions().iter().map(tie)).unwrap();
        }
        let fitted = Trainer::from_model(model).plain(1).fit(&case.sequences).unwrap().model;
        assert_all_close(fitted.chain().initial(), &case.initial, 1e-12);
        for (state, emission) in fitted.emissions().iter().enumerate() {
            let (mean, covariance) = match (
                emission.downcast_ref::<DiagonalGaussian>(),
                emission.downcast_ref::<SphericalGaussian>(),
            ) {
                (Some(one), _) => {
                    (one.mean(), vec![one.variances()[0], 0.0, 0.0, one.variances()[1]])
                }
                (_, Some(one)) => (one.mean(), vec![one.variance(), 0.0, 0.0, one.variance()]),
                _ => emission
                    .downcast_ref::<Gaussian>()
                    .map(|one| (one.mean(), one.covariance().as_slice().to_vec()))
                    .unwrap(),
            };
            assert_all_close(
                fitted.chain().transitions_from(state),
                &case.transitions[state],
                1e-12,
            );
            assert_all_close(mean, &case.means[state], 1e-11);
            assert_all_close(&covariance, &case.covariances[state], 1e-11);
        }
    }
}

#[test]
fn a_rarely_observed_column_gets_its_own_moments() {
    let sparse = |t: usize| if t % 5000 == 77 { 1e-6 * (t / 5000 % 2) as f64 } else { f64::NAN };
    let frames: Vec<_> = (0..200_000).map(|t| [(t as f64).sin(), sparse(t)]).collect();
    let fit = Trainer::ergodic(1, DiagonalGaussian::standard(2).unwrap())
        .unwrap()
        .fit(&[&frames])
        .unwrap();
    let fitted = &fit.model.emissions()[0];
    assert_all_close(&[fitted.mean()[1], fitted.variances()[1].sqrt()], &[5e-7; 2], 1e-15);
    assert!(fit.objectives.len() <= 3);

    let spherical = Trainer::ergodic(1, SphericalGaussian::standard(2).unwrap()).unwrap();
    let fit =
        spherical.fit(&[[[1.0, 10.0], [-1.0, 16.0], [1.0, f64::NAN], [-1.0, f64::NAN]]]).unwrap();
    assert_close(fit.model.emissions()[0].variance(), (4.0 + 18.0) / 6.0, 1e-14);
}

#[test]
fn a_step_with_500_states_and_56_000_frames_counts_every_move() {
    let emissions = (0..500).map(|state| Normal::new(f64::from(state), 1.0).unwrap());
    let model = Hmm::new(Chain::left_to_right(500, 0.99).unwrap(), emissions).unwrap();
    let fit = Trainer::from_model(model.clone())
        .plain(1)
        .fit(&[model.sample(&mut rng(1), 56_000).unwrap()])
        .unwrap();
    let dwell: f64 =
        (0..499).map(|state| fit.model.chain().transitions_from(state)[state + 1].recip()).sum();
    assert_close(dwell / 499.0, 100.0, 15.0);
}
