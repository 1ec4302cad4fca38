//! What the default trainer finds, and what it reports.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hmmkit::emission::{Categorical, Gaussian, Normal, Sample, Trainable};
use hmmkit::{Chain, Fit, Hmm, RepairKind, StartKind, Stop, Trainer};

use crate::contract::{assert_all_close, assert_close};
use crate::oracle::Table;
use crate::random::{self, normals, rng};
use crate::training::{assert_recovers, two_levels};

fn fit_normals(states: usize, frames: &[f64]) -> Fit<Normal> {
    Trainer::ergodic(states, Normal::default()).unwrap().fit(&[frames]).unwrap()
}

/// Every seed must reach the maximum that EM finds from the truth.
fn assert_found<E: Trainable<Observation = [f64]> + Sample>(truth: Hmm<E>, len: usize) {
    let data = [truth.sample(&mut rng(1), len).unwrap()];
    let best = Trainer::from_model(truth.clone()).fit(&data).unwrap().log_likelihood;
    let trainer = Trainer::ergodic(truth.states(), truth.emissions()[0].clone()).unwrap();
    for seed in 0..3 {
        assert_close(trainer.clone().seed(seed).fit(&data).unwrap().log_likelihood, best, 0.05);
    }
}

#[test]
fn regimes_that_differ_only_in_spread_are_found() {
    assert_found(normals(Chain::ergodic(2, 0.98).unwrap(), &[(0.0, 1.0), (0.0, 3.0)]), 1500);
}

#[test]
fn a_rare_state_and_a_restless_chain_are_found() {
    let chain = Chain::new([[0.05, 0.93, 0.02], [0.9, 0.08, 0.02], [0.2, 0.2, 0.6]]).unwrap();
    assert_found(normals(chain, &[(0.0, 1.0), (2.5, 1.0), (6.0, 0.5)]), 800);
}

#[test]
fn long_stretches_of_slightly_different_symbols_are_found() {
    let emissions =
        [[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]].map(|p| Categorical::new(p).unwrap());
    assert_found(Hmm::new(Chain::ergodic(2, 0.999).unwrap(), emissions).unwrap(), 6000);
}

#[test]
fn a_state_that_collapses_onto_equal_values_does_not_win() {
    let truth = two_levels(0.0, 1.0);
    let mut frames = truth.sample(&mut rng(1), 300).unwrap().values().to_vec();
    frames[100..112].fill(-4.0);
    let fit = fit_normals(2, &frames);
    assert!(fit.model.emissions().iter().all(|state| state.sd() > 0.5) && fit.repairs.is_empty());
    assert_eq!(
        fit.starts
            .iter()
            .filter(|start| start.won)
            .map(|start| start.collapses)
            .collect::<Vec<_>>(),
        [0]
    );

    // With a state to spare, some starts do collapse, and have the higher objective.
    let fit = fit_normals(3, &frames);
    let winner = fit.starts.iter().find(|start| start.won).unwrap();
    assert!(
        fit.starts.iter().any(|start| start.collapses > 0 && start.objective > winner.objective)
    );
    assert_eq!(winner.collapses, 0);
}

#[test]
fn narrow_states_far_apart_are_not_floored() {
    let truth = normals(Chain::ergodic(2, 0.9).unwrap(), &[(0.0, 1.0), (1e7, 1.0)]);
    let fit = fit_normals(2, truth.sample(&mut rng(1), 2000).unwrap().values());
    assert_recovers(&fit.model, &truth);
    assert_eq!(fit.repairs, []);
}

#[test]
fn an_outlier_does_not_raise_the_floor() {
    let mut frames = two_levels(0.0, 1.0).sample(&mut rng(1), 2000).unwrap().values().to_vec();
    frames[700] = 1e12;
    let model = normals(Chain::ergodic(3, 0.9).unwrap(), &[(0.0, 2.0), (4.0, 2.0), (1e12, 1.0)]);
    let fitted = Trainer::from_model(model).fit(&[frames]).unwrap().model;
    assert_all_close(&[0, 1].map(|state| fitted.emissions()[state].sd()), &[1.0; 2], 0.1);
}

#[test]
fn units_change_no_path_and_no_transition() {
    let truth = random::gaussian_model(&mut rng(5), 3, 2, 4.0)
        .with_chain(Chain::ergodic(3, 0.9).unwrap())
        .unwrap();
    let frames = random::frames(&mut rng(1), &truth, 500);
    let fit = |frames: &Table| {
        let model = Trainer::ergodic(3, Gaussian::standard(2).unwrap())
            .unwrap()
            .emission_prior(1.0)
            .fit(&[frames])
            .unwrap()
            .model;
        (
            model.viterbi(frames).unwrap().states,
            model.chain().transitions().flatten().copied().collect::<Vec<_>>(),
        )
    };
    let (plain, rescaled) =
        (fit(&frames), fit(&frames.iter().map(|x| vec![x[0] / 100.0, 1e6 * x[1] - 3e8]).collect()));
    assert_eq!(plain.0, rescaled.0);
    assert_all_close(&plain.1, &rescaled.1, 1e-4);
}

#[test]
fn states_come_out_in_order_whatever_the_seed() {
    let truth = normals(Chain::ergodic(3, 0.8).unwrap(), &[(-5.0, 1.0), (0.0, 1.0), (7.0, 1.0)]);
    let frames = truth.sample(&mut rng(1), 400).unwrap();
    let data = [frames.values().iter().map(|&x| [0.1, x]).collect::<Vec<_>>()];
    for seed in 0..6 {
        let model = Trainer::ergodic(3, Gaussian::standard(2).unwrap())
            .unwrap()
            .seed(seed)
            .starts(4)
            .fit(&data)
            .unwrap()
            .model;
        assert_all_close(
            &model.emissions().iter().map(|state| state.mean()[1]).collect::<Vec<_>>(),
            &[-5.0, 0.0, 7.0],
            0.3,
        );
    }
}

#[test]
fn a_state_with_fewer_frames_than_columns_is_floored_and_reported() {
    let blob = |mean: f64, len| {
        random::frames(
            &mut rng(len as u64),
            &crate::families::alone(
                Gaussian::new([mean; 20], hmmkit::nalgebra::DMatrix::identity(20, 20)).unwrap(),
            ),
            len,
        )
    };
    let fit = Trainer::left_to_right(2, Gaussian::standard(20).unwrap())
        .unwrap()
        .starts(1)
        .fit(&[[blob(0.0, 5), blob(30.0, 5)].concat()])
        .unwrap();
    assert_eq!(fit.stop, Stop::Converged);
    assert!(
        fit.repairs.len() == 2
            && fit
                .repairs
                .iter()
                .all(|repair| repair.kind == RepairKind::Floored && repair.iterations.start == 0)
    );
}

#[test]
fn a_large_corpus_races_on_a_sample_and_ends_on_all_of_it() {
    let truth = two_levels(0.0, 1.0);
    let data = [truth.sample(&mut rng(1), 200_000).unwrap()];
    let on_all = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&on_all);
    let trainer =
        Trainer::ergodic(2, Normal::default()).unwrap().starts(4).on_progress(move |progress| {
            counter.fetch_add(usize::from(!progress.on_sample), Ordering::Relaxed);
            ControlFlow::Continue(())
        });
    let fit = trainer.fit(&data).unwrap();
    assert_recovers(&fit.model, &truth);
    assert_close(fit.log_likelihood, fit.model.log_likelihood(&data[0]).unwrap(), 1e-6);
    assert_eq!(on_all.load(Ordering::Relaxed), fit.objectives.len() - 1);
    assert_eq!(
        fit.starts.iter().map(|start| start.kind).collect::<Vec<_>>(),
        [StartKind::Clusters, StartKind::Spread, StartKind::Stretches, StartKind::Clusters]
    );
}

#[test]
fn each_way_to_stop_has_its_reason_and_the_score_of_its_model() {
    let members =
        [(0.0, 1.0), (5.0, 0.2)].map(|(mean, sd)| Normal::new(mean, sd).unwrap().tied("both"));
    let untied = Hmm::new(Chain::ergodic(2, 0.9).unwrap(), members).unwrap();
    let data = [untied.sample(&mut rng(1), 500).unwrap()];
    let start = normals(Chain::ergodic(2, 0.5).unwrap(), &[(1.0, 3.0), (2.0, 3.0)]);
    let given = Trainer::from_model(start);
    let after_three = |progress: hmmkit::Progress| {
        if progress.iteration < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let trainers = [
        (given.clone(), Stop::Converged),
        (given.clone().max_iterations(3), Stop::IterationLimit),
        (given.on_progress(after_three), Stop::Cancelled),
        (Trainer::ergodic(2, Normal::default()).unwrap().on_progress(after_three), Stop::Cancelled),
        // The floor is broader than the given states, which is mended.
        (Trainer::from_model(two_levels(0.0, 1.0)).variance_floor(1.0), Stop::Converged),
        (Trainer::from_model(untied), Stop::ObjectiveFell),
    ];
    for (trainer, stop) in trainers {
        let fit = trainer.fit(&data).unwrap();
        assert_eq!(fit.stop, stop);
        assert!(stop == Stop::Converged || fit.objectives.len() <= 4);
        assert_close(fit.log_likelihood, fit.model.log_likelihood(&data[0]).unwrap(), 1e-9);
        assert_eq!(fit.objectives.last(), Some(&fit.log_likelihood));
    }
}

#[test]
fn many_small_fits_equal_the_same_fits_one_by_one() {
    let mut sequences: Vec<_> = (0..6)
        .map(|seed| two_levels(0.0, 1.0).sample(&mut rng(seed), 60).unwrap().values().to_vec())
        .collect();
    sequences[2][5] = f64::INFINITY;
    let trainer = Trainer::ergodic(2, Normal::default()).unwrap().starts(3);
    for (index, fit) in trainer.fit_each(&sequences).unwrap().into_iter().enumerate() {
        assert_eq!(fit.ok(), trainer.fit(&sequences[index..=index]).ok());
    }
}

#[test]
fn a_sample_does_not_miss_a_rare_regime() {
    let mut frames = two_levels(0.0, 1.0).sample(&mut rng(1), 300_000).unwrap().values().to_vec();
    frames[200_000..200_300].iter_mut().for_each(|x| *x = 50.0 + x.sin());
    for seed in 0..3 {
        let trainer =
            Trainer::ergodic(3, Normal::default()).unwrap().starts(4).seed(seed).max_iterations(15);
        assert_close(trainer.fit(&[&frames]).unwrap().model.emissions()[2].mean(), 50.0, 0.5);
    }
}

#[test]
fn the_unit_of_the_weights_does_not_make_a_state_thin() {
    let (data, trainer) = (
        [two_levels(0.0, 1.0).sample(&mut rng(1), 300).unwrap()],
        Trainer::ergodic(2, Normal::default()).unwrap().starts(4),
    );
    let fit = trainer.fit_with(&data, &hmmkit::Annotations::default().weights(&[1e-3])).unwrap();
    assert!(fit.starts.iter().all(|start| start.collapses == 0));
    assert_close(1e3 * fit.log_likelihood, trainer.fit(&data).unwrap().log_likelihood, 1e-6);
}
