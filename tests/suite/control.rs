//! Frozen parts, priors, weights, labels, and the other ways to steer training.

use hmmkit::emission::{Categorical, Gaussian, Mixture, Normal, Poisson, Trainable};
use hmmkit::{Annotations, Chain, Expectation, Float, Hmm, Part, Trainer};

use crate::bad_input::assert_refused;
use crate::contract::{self, assert_all_close, assert_close, corpus};
use crate::oracle::{self, Table, log_sum_exp};
use crate::random::{self, normals, rng};
use crate::training::{assert_recovers, two_levels};

fn sequences(count: u64, len: usize) -> Vec<Table> {
    (0..count)
        .map(|seed| random::frames(&mut rng(seed), &two_levels(0.0, 1.0), len + seed as usize))
        .collect()
}

fn rough() -> Hmm<Normal> {
    let chain = Chain::new([[0.7, 0.3], [0.4, 0.6]]).unwrap().with_initial([0.3, 0.7]).unwrap();
    normals(chain, &[(0.1, 1.3), (3.3, 1.7)])
}

fn numbers(model: &Hmm<Normal>) -> Vec<f64> {
    let emissions = model.emissions().iter().flat_map(|state| [state.mean(), state.sd()]);
    model
        .chain()
        .initial()
        .iter()
        .chain(model.chain().transitions().flatten())
        .copied()
        .chain(emissions)
        .collect()
}

#[test]
fn a_frozen_part_keeps_its_bits_and_the_rest_moves() {
    let parts = [
        (Part::Initial, vec![0, 1]),
        (Part::Transitions, vec![2, 3, 4, 5]),
        (Part::Means, vec![6, 8]),
        (Part::Covariances, vec![7, 9]),
        (Part::State(1), vec![8, 9]),
    ];
    let from_data = Trainer::with_chain(rough().chain().clone(), rough().emissions().to_vec())
        .unwrap()
        .starts(4);
    for (part, frozen) in parts {
        for trainer in [Trainer::from_model(rough()), from_data.clone()] {
            let fit = trainer.freeze(part).fit(&sequences(5, 40)).unwrap();
            let kept = numbers(&fit.model)
                .into_iter()
                .zip(numbers(&rough()))
                .enumerate()
                .filter(|(_, (new, old))| new == old);
            assert_eq!(kept.map(|(index, _)| index).collect::<Vec<_>>(), frozen, "{part:?}");
            assert_eq!(fit.stop, hmmkit::Stop::Converged);
        }
    }
}

#[test]
fn the_covariance_is_taken_about_a_frozen_mean_wherever_it_is_nested() {
    let family = Mixture::of(1, Gaussian::standard(2).unwrap()).unwrap().boxed();
    let fit = Trainer::ergodic(1, family)
        .unwrap()
        .freeze(Part::Means)
        .fit(&[[[1.0, 2.0], [3.0, 0.0]]])
        .unwrap();
    let fitted =
        &fit.model.emissions()[0].downcast_ref::<Mixture<Gaussian>>().unwrap().components()[0];
    assert_eq!(fitted.mean(), [0.0; 2]);
    assert_all_close(fitted.covariance().as_slice(), &[5.0, 1.0, 1.0, 2.0], 1e-14);

    let message = "means or covariances are frozen, but no state has a Gaussian; use `Frozen` or `Part::State`";
    assert_refused(
        Trainer::ergodic(1, Poisson::default()).unwrap().freeze(Part::Means).fit(&[[1.0]]),
        message,
    );
}

#[test]
fn structural_zeros_survive_starts_and_priors() {
    let chain = Chain::new([[0.5, 0.5, 0.0], [0.0, 0.5, 0.5], [0.5, 0.0, 0.5]])
        .unwrap()
        .with_initial([0.5, 0.5, 0.0])
        .unwrap();
    let trainer = Trainer::with_chain(chain, vec![Normal::default(); 3]).unwrap().starts(4);
    let fit = trainer
        .transition_prior([[1.0; 3]; 3])
        .initial_prior([1.0; 3])
        .fit(&sequences(3, 50))
        .unwrap();
    let zeros = numbers(&fit.model).into_iter().enumerate().filter(|&(_, number)| number == 0.0);
    assert_eq!(zeros.map(|(index, _)| index).collect::<Vec<_>>(), [2, 5, 6, 10]);
}

#[test]
fn supervised_training_counts_and_priors_add_to_the_counts() {
    let (frames, states) = ([[1.0, 3.0, 2.0, 10.0, 14.0]], [[0, 0, 0, 1, 1].map(Some).to_vec()]);
    let fit = |trainer: Trainer<Normal>| {
        numbers(&trainer.fit_with(&frames, &Annotations::default().states(&states)).unwrap().model)
    };
    let trainer = Trainer::ergodic(2, Normal::default()).unwrap();
    assert_all_close(
        &fit(trainer.clone()),
        &[1.0, 0.0, 2.0 / 3.0, 1.0 / 3.0, 0.0, 1.0, 2.0, (2.0_f64 / 3.0).sqrt(), 12.0, 2.0],
        1e-12,
    );

    // Five frames' worth of these five frames is each of them once more.
    let map = fit(trainer
        .initial_prior([1.0, 2.0])
        .transition_prior([[4.0, 1.0], [1.0, 2.0]])
        .emission_prior(5.0));
    assert_all_close(
        &map[..8],
        &[0.5, 0.5, 0.75, 0.25, 0.25, 0.75, 4.5, (324.0 / 8.0 - 20.25_f64).sqrt()],
        1e-12,
    );
}

#[test]
fn the_objective_with_priors_never_falls() {
    let trainer = Trainer::from_model(rough())
        .transition_prior([[9.0, 1.0], [1.0, 9.0]])
        .initial_prior([3.0, 0.0])
        .emission_prior(20.0);
    let fit = trainer.tolerance(0.0).max_iterations(40).fit(&sequences(3, 20)).unwrap();
    assert!(
        fit.objectives.len() == 41
            && fit.objectives.windows(2).all(|pair| pair[1] > pair[0] - 1e-10)
    );
}

#[test]
fn partly_labelled_training_sums_over_the_paths_that_agree() {
    let (frames, known) = (
        random::frames(&mut rng(1), &rough(), 7),
        [vec![None, Some(1), None, None, Some(0), None, None]],
    );
    let mut paths = oracle::paths(rough().chain(), &contract::table(&rough(), &frames));
    paths.retain(|(path, _)| path[1] == 1 && path[4] == 0);
    let total = log_sum_exp(paths.iter().map(|path| path.1));
    let first =
        (log_sum_exp(paths.iter().filter(|path| path.0[0] == 0).map(|path| path.1)) - total).exp();

    let fit = Trainer::from_model(rough())
        .plain(1)
        .fit_with(&[frames], &Annotations::default().states(&known))
        .unwrap();
    assert_all_close(&[fit.objectives[0], fit.model.chain().initial()[0]], &[total, first], 1e-12);
}

fn assert_weights_repeat<F: Float>(trainer: &Trainer<Normal>) {
    let (distinct, weights) =
        (sequences(21, 30), (0..21).map(|k| f64::from(k % 4)).collect::<Vec<_>>());
    let repeated: Vec<_> = distinct
        .iter()
        .zip(&weights)
        .flat_map(|(x, &weight)| vec![x.clone(); weight as usize])
        .collect();
    let weighted = trainer
        .fit_with(&corpus::<F>(&distinct, 1), &Annotations::default().weights(&weights))
        .unwrap();
    let expected = trainer.fit(&corpus::<F>(&repeated, 1)).unwrap();
    assert_all_close(
        &numbers(&weighted.model),
        &numbers(&expected.model),
        contract::tolerances::<F>().0,
    );
    assert_close(weighted.bic(), expected.bic(), 1e3 * contract::tolerances::<F>().0);
}

#[test]
fn a_weight_is_a_number_of_copies() {
    let rising = rough().with_chain(Chain::left_to_right(2, 0.8).unwrap()).unwrap();
    for trainer in [
        Trainer::from_model(rough()),
        Trainer::from_model(rising),
        Trainer::from_model(rough()).viterbi(),
    ] {
        assert_weights_repeat::<f64>(&trainer.clone().plain(3));
        assert_weights_repeat::<f32>(&trainer.plain(3));
    }
}

#[test]
fn a_step_of_viterbi_training_is_supervised_by_the_best_paths() {
    let data = sequences(11, 40);
    let paths: Vec<_> = data.iter().map(|frames| rough().viterbi(frames).unwrap()).collect();
    let known: Vec<_> =
        paths.iter().map(|path| path.states.iter().copied().map(Some).collect()).collect();
    let trainer = Trainer::from_model(rough()).plain(1);
    let (supervised, hard) = (
        trainer.fit_with(&data, &Annotations::default().states(&known)).unwrap(),
        trainer.viterbi().fit(&data).unwrap(),
    );
    assert_all_close(&numbers(&hard.model), &numbers(&supervised.model), 1e-12);
    assert_close(hard.objectives[0], paths.iter().map(|path| path.log_probability).sum(), 1e-9);
    assert_close(
        hard.log_likelihood,
        data.iter().map(|frames| hard.model.log_likelihood(frames).unwrap()).sum(),
        1e-9,
    );
}

#[test]
fn a_stationary_fit_is_a_maximum_of_the_true_likelihood() {
    // Many short sequences, so that their first frames weigh on the transitions.
    let source = two_levels(0.0, 1.0)
        .with_chain(Chain::ergodic(2, 0.8).unwrap().with_initial([0.1, 0.9]).unwrap())
        .unwrap();
    let data: Vec<_> = (0..60).map(|seed| random::frames(&mut rng(seed), &source, 3)).collect();
    let fit = Trainer::ergodic(2, Normal::default())
        .unwrap()
        .starts(4)
        .stationary()
        .tolerance(1e-12)
        .fit(&data)
        .unwrap();
    let nudged = |first: f64, second: f64| {
        let (a, b) = (
            fit.model.chain().transitions_from(0)[1] + first,
            fit.model.chain().transitions_from(1)[0] + second,
        );
        let chain = Chain::new([[1.0 - a, a], [b, 1.0 - b]])
            .unwrap()
            .with_initial([b / (a + b), a / (a + b)])
            .unwrap();
        let model = fit.model.clone().with_chain(chain).unwrap();
        data.iter().map(|frames| model.log_likelihood(frames).unwrap()).sum::<f64>()
    };
    assert_close(nudged(0.0, 0.0), fit.log_likelihood, 1e-9);
    assert!(
        [(1e-3, 0.0), (-1e-3, 0.0), (0.0, 1e-3), (0.0, -1e-3)]
            .iter()
            .all(|&(first, second)| nudged(first, second) < fit.log_likelihood)
    );
    assert_eq!(fit.free_parameters, 6);
}

#[test]
fn expectations_that_travel_as_json_merge_to_the_same_step() {
    let (data, trainer) = (sequences(20, 30), Trainer::from_model(rough()).plain(1));
    let sent = data
        .chunks(7)
        .map(|part| serde_json::to_string(&trainer.expect(&rough(), part).unwrap()).unwrap());
    let received: Vec<Expectation> =
        sent.map(|text| serde_json::from_str(&text).unwrap()).collect();
    let merged = received[1..].iter().try_fold(received[0].clone(), Expectation::merge).unwrap();
    let stepped = trainer.maximise(&rough(), &merged, &data[..2]).unwrap();
    assert_all_close(&numbers(&stepped), &numbers(&trainer.fit(&data).unwrap().model), 1e-12);

    let misfit = "the expectation is of a model with other states or families";
    let other = normals(Chain::ergodic(3, 0.5).unwrap(), &[(0.0, 1.0); 3]);
    assert_refused(trainer.maximise(&other, &merged, &data), misfit);
    let stray = serde_json::to_string(&merged).unwrap().replace("[1,1]]", "[7,1]]");
    assert_refused(merged.merge(&serde_json::from_str(&stray).unwrap()), misfit);
}

#[test]
fn an_expectation_from_before_a_move_died_counts_for_the_moves_that_remain() {
    let (data, trainer) = (sequences(20, 30), Trainer::from_model(rough()).plain(1));
    let later = rough().with_chain(Chain::new([[0.5, 0.5], [0.0, 1.0]]).unwrap()).unwrap();
    let parts = [rough(), later.clone()].map(|model| trainer.expect(&model, &data).unwrap());
    let merged = parts[0].clone().merge(&parts[1]).unwrap();

    let moves = |model: &Hmm<_>, to: usize| -> f64 {
        data.iter().map(|one| model.expected_transitions(one).unwrap()[(0, to)]).sum()
    };
    let [stay, leave] = [0, 1].map(|to| moves(&rough(), to) + moves(&later, to));
    let stepped = trainer.maximise(&later, &merged, &data).unwrap();
    let rows: Vec<_> = stepped.chain().transitions().flatten().copied().collect();
    assert_all_close(&rows, &[stay / (stay + leave), leave / (stay + leave), 0.0, 1.0], 1e-12);
}

#[test]
fn stepwise_em_reaches_the_truth_from_data_or_from_a_poor_model() {
    let truth = two_levels(1e6, 1.0);
    let batches = || (0..150).map(|seed| [truth.sample(&mut rng(seed), 200).unwrap()]);
    let poor = normals(Chain::ergodic(2, 0.5).unwrap(), &[(1e6 + 1.0, 3.0), (1e6 + 3.0, 3.0)]);
    for trainer in [Trainer::ergodic(2, Normal::default()).unwrap(), Trainer::from_model(poor)] {
        assert_recovers(&trainer.fit_stepwise(batches()).unwrap(), &truth);
    }
}

#[test]
fn a_later_batch_may_hold_what_the_first_did_not() {
    let trainer =
        Trainer::ergodic(2, Categorical::uniform(3).unwrap().with_pseudocount(0.0).unwrap())
            .unwrap();
    let model = trainer.fit_stepwise([[[0.0, 0.0, 1.0, 1.0]], [[1.0, 0.0, 2.0, 2.0]]]).unwrap();
    assert!(model.log_likelihood(&[1.0, 0.0, 2.0, 2.0]).unwrap() > -10.0);
}

#[test]
fn a_given_zero_inflation_of_zero_stays_zero() {
    let model = crate::families::alone(
        hmmkit::emission::ZeroInflated::counts(0.0, Poisson::default()).unwrap(),
    );
    let fit = Trainer::from_model(model).fit(&[[0.0, 0.0, 0.0, 9.0]]).unwrap();
    assert_eq!(fit.model.emissions()[0].zero_probability(), 0.0);
}

#[test]
fn an_e_step_that_runs_elsewhere_gives_the_same_fit() {
    let truth = random::normals(Chain::ergodic(2, 0.9).unwrap(), &[(0.0, 1.0), (3.0, 1.0)]);
    let rng = &mut random::rng(9);
    let sequences: Vec<_> = (0..6).map(|_| random::frames(rng, &truth, 200)).collect();
    let (here, there) = sequences.split_at(2);
    for trainer in [Trainer::from_model(truth), Trainer::ergodic(2, Normal::default()).unwrap()] {
        let expect = |model: &Hmm<Normal>| {
            trainer.expect(model, here)?.merge(&trainer.expect(model, there)?)
        };
        let (spread, local) =
            (trainer.fit_spread(here, expect).unwrap(), trainer.fit(&sequences).unwrap());
        assert_close(spread.log_likelihood, local.log_likelihood, 1e-3);
        assert_eq!((spread.stop, spread.frames), (local.stop, 1200.0));
        let nothing = |model: &Hmm<Normal>| trainer.expect(model, &here[..0]);
        assert_refused(trainer.fit_spread(here, nothing), "there are no frames to train on");
    }
}
