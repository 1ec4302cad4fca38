//! Each mistake gets a typed error that names the place and the value.

use hmmkit::emission::{DiagonalGaussian, Gaussian, Normal, from_density, from_log_density};
use hmmkit::{
    Annotations, Chain, Classifier, Corpus, Error, Frames, Hmm, Part, Result, Trainer,
    score_matrix, smooth_all, viterbi_all,
};

use crate::random::rng;

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T>, message: &str) {
    assert_eq!(result.unwrap_err().to_string(), message);
}

#[track_caller]
pub fn assert_mentions<T: std::fmt::Debug>(result: Result<T>, part: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(part), "{message:?} does not say {part:?}");
}

fn plane() -> Hmm<Gaussian> {
    Hmm::new(Chain::ergodic(2, 0.5).unwrap(), vec![Gaussian::standard(2).unwrap(); 2]).unwrap()
}

#[test]
fn bad_chains() {
    assert_refused(
        Chain::new([[0.5, 0.5], [1.1, -0.1]]),
        "transitions[1][1] is -0.1, but must be finite and not negative",
    );
    assert_refused(
        Chain::new([[f64::NAN]]),
        "transitions[0][0] is NaN, but must be finite and not negative",
    );
    assert_eq!(
        Chain::new([[0.5, 0.5], [0.5, 0.25]]),
        Err(Error::BadSum { name: "transitions[1]".into(), sum: 0.75 })
    );
    assert_refused(Chain::new([[0.5, 0.5]]), "transitions[0] has 2 entries, but needs 1");
    assert_refused(
        Chain::ergodic(2, 0.5).unwrap().with_initial([1.0, 1.0]),
        "initial sums to 2.0, but must sum to 1",
    );
    assert_refused(Chain::ergodic(2, 1.5), "stay is 1.5, but must be from 0 to 1");
    assert_refused(
        Chain::left_to_right(0, 0.5),
        "the number of states is 0, but must be from 1 to 10000",
    );
    assert_refused(
        Trainer::ergodic(1_000_000_000, Normal::default()),
        "the number of states is 1000000000, but must be from 1 to 10000",
    );
}

#[test]
fn bad_gaussians() {
    assert_refused(Normal::new(0.0, 0.0), "sd is 0.0, but must be positive and finite");
    assert_refused(
        DiagonalGaussian::new([0.0, f64::INFINITY], [1.0, 1.0]),
        "mean[1] is inf, but must be finite",
    );
    assert_refused(
        DiagonalGaussian::new([0.0, 0.0], [1.0]),
        "variances has 1 entries, but needs 2",
    );
    assert_refused(
        Gaussian::standard(usize::MAX),
        &format!("the number of columns is {}, but must be from 1 to 10000", usize::MAX),
    );
    assert_refused(
        Gaussian::new([0.0, 0.0], [[1.0, 0.5], [0.25, 1.0]]),
        "covariance is not symmetric: [1][0] is 0.25, but [0][1] is 0.5",
    );
    let indefinite = Gaussian::new([0.0, 0.0], [[1.0, 2.0], [2.0, 1.0]]);
    assert_eq!(
        indefinite,
        Err(Error::NotPositiveDefinite { name: "covariance", column: 1, variance: -3.0 })
    );
    for singular in [[[0.1, 0.3], [0.3, 0.9]], [[1.0, 1.0], [1.0, 1.0]], [[1.0, 0.0], [0.0, 0.0]]] {
        assert!(matches!(
            Gaussian::new([0.0, 0.0], singular),
            Err(Error::NotPositiveDefinite { column: 1, .. })
        ));
    }
}

#[test]
fn bad_models() {
    let chain = Chain::ergodic(2, 0.5).unwrap();
    assert_refused(
        Hmm::new(chain.clone(), [Normal::default()]),
        "emissions has 1 entries, but needs 2",
    );
    let mixed = [2, 3].map(|width| Gaussian::standard(width).unwrap());
    assert_refused(
        Hmm::new(chain.clone(), mixed),
        "state 1 observes 3 columns, but an earlier one observes 2",
    );
    assert_refused(score_matrix::<Normal, _>(&[], &[[1.0]]), "there are no models");
    assert_refused(
        Classifier::new([("a", plane()), ("b", plane()), ("a", plane())]),
        "classes 0 and 2 have the same label",
    );
    let closures = Hmm::new(chain, vec![from_density(|_: &[f64]| 1.0); 2]).unwrap();
    assert_refused(
        closures.sample(&mut rng(1), 3),
        "cannot sample from emissions that do not state their width",
    );
}

#[test]
fn wrong_widths() {
    assert_refused(plane().log_likelihood(&[[0.0; 3]]), "frame 0: found 3 columns, but expected 2");
    assert_refused(plane().viterbi(&[0.0, 0.0]), "frame 0: found 1 columns, but expected 2");
    assert_mentions(
        smooth_all(&plane(), &[[0.0; 2]; 3]),
        "rows of one sequence, wrap it in a list",
    );
    let ragged = [vec![vec![0.0; 2]; 3], vec![vec![0.0; 2], vec![0.0]]];
    assert_refused(
        smooth_all(&plane(), &ragged),
        "sequence 1, frame 1: found 1 columns, but expected 2",
    );
    assert_refused(Frames::new(&[0.0; 5], 2), "5 values do not make whole frames of 2 columns");
    assert_refused(
        Corpus::new(&[0.0; 6], 2, &[2, 2]),
        "the stack of frames has 3 entries, but needs 4",
    );
}

#[test]
fn an_infinite_observation_is_found_wherever_it_is() {
    for (sequence, frame) in [(0, 0), (11, 299), (19, 77)] {
        let mut sequences: Vec<_> = (0..20).map(|k| vec![[0.0_f32; 2]; 300 + k]).collect();
        sequences[sequence][frame] = [f32::NAN, f32::NEG_INFINITY];
        let message = format!("frame {frame}: column 1 is -inf; write a missing value as NaN");
        assert_refused(plane().filter(&sequences[sequence]), &message);
        let message = format!("sequence {sequence}, {message}");
        assert_refused(score_matrix(&[plane()], &sequences), &message);
        assert_refused(viterbi_all(&plane(), &sequences), &message);
        assert_refused(
            Trainer::ergodic(2, Gaussian::standard(2).unwrap()).unwrap().fit(&sequences),
            &message,
        );
    }
}

#[test]
fn an_emission_that_returns_nan_is_named() {
    let model = |bad: f64| {
        let broken = from_log_density(move |&x: &i32| if x == 7 { bad } else { 0.0 });
        Hmm::new(Chain::ergodic(2, 0.5).unwrap(), [from_log_density(|_: &i32| 0.0), broken])
            .unwrap()
    };
    assert_refused(
        model(f64::INFINITY).smooth(&[1, 7]),
        "frame 1: the log-density of state 1 is inf",
    );
    let mut sequences = vec![vec![0; 5]; 9];
    sequences[6] = vec![1, 2, 7];
    let scores = score_matrix(&[model(-1.0), model(f64::NAN)], &sequences);
    assert_refused(scores, "model 1, sequence 6, frame 2: the log-density of state 1 is NaN");

    let tables = Hmm::precomputed(Chain::ergodic(2, 0.5).unwrap());
    assert_refused(
        tables.viterbi(&[[0.0, 0.0], [f64::NAN; 2]]),
        "frame 1: the log-density of state 0 is NaN",
    );
}

#[test]
fn a_frame_that_overflows_f32_is_not_called_impossible() {
    let result = plane().log_likelihood(&[[0.0, 0.0], [1e30_f32, 0.0]]);
    assert!(
        matches!(result, Err(Error::BeyondSinglePrecision { at, .. }) if at.frame == 1),
        "{result:?}"
    );
}

#[test]
fn bad_training_data_and_settings() {
    let trainer = Trainer::ergodic(2, Normal::default()).unwrap();
    assert_refused(trainer.fit(&[[0.0; 0]]), "there are no frames to train on");
    let message = "every sequence has one frame, so no move can be learnt; is this one sequence, taken for a list of them?";
    assert_refused(trainer.fit(&[[0.0], [1.0]]), message);
    assert_refused(
        trainer.clone().starts(0).fit(&[[0.0]]),
        "the number of starts is 0, but must be from 1 to 99999",
    );
    assert_refused(
        trainer.clone().freeze(Part::State(2)).fit(&[[0.0]]),
        "there is no state 2: the model has 2",
    );
    assert_refused(
        trainer.clone().transition_prior([[1.0, 1.0], [1.0, -1.0]]).fit(&[[0.0]]),
        "transition_prior[1][1] is -1.0, but must be finite and not negative",
    );
    let rising = Trainer::left_to_right(2, Normal::default()).unwrap().stationary();
    assert_refused(
        rising.fit(&[[0.0]]),
        "a stationary chain never visits the states that it cannot return to",
    );
    let cancelled = trainer.clone().on_progress(|_| std::ops::ControlFlow::Break(()));
    assert_refused(Classifier::fit(&cancelled, &[[0.0, 1.0]], &['a']), "training was cancelled");
    let annotated = |annotations: Annotations| trainer.fit_with(&[[0.0, 1.0]], &annotations);
    assert_refused(
        annotated(Annotations::default().weights(&[f64::NAN])),
        "weights[0] is NaN, but must be finite and not negative",
    );
    assert_refused(
        annotated(Annotations::default().states(&[vec![None]])),
        "states[0] has 1 entries, but needs 2",
    );
    assert_refused(
        annotated(Annotations::default().states(&[vec![None, Some(5)]])),
        "sequence 0, frame 1: there is no state 5: the model has 2",
    );
    assert_refused(trainer.fit(&[[f64::NAN; 3]]), "there are no observed values to train on");
    assert_refused(
        Classifier::fit(&trainer, &[[0.0], [1.0]], &["a"]),
        "labels has 1 entries, but needs 2",
    );
    assert_refused(
        trainer.tolerance(-1.0).fit(&[[0.0]]),
        "tolerance is -1.0, but must be finite and not negative",
    );
}
