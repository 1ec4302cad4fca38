//! Many sequences, many models, many threads.

use hmmkit::emission::{Gaussian, Normal, from_density};
use hmmkit::rand::RngExt;
use hmmkit::{
    Chain, Classification, Classifier, Float, Hmm, Trainer, score_matrix, smooth_all,
    smooth_all_into, viterbi_all,
};

use crate::bad_input::assert_mentions;
use crate::contract::{assert_all_close, assert_close, corpus};
use crate::oracle::Table;
use crate::random::{self, rng};

fn uneven_sequences(count: usize) -> Vec<Table> {
    let rng = &mut rng(1);
    let model = random::gaussian_model(rng, 4, 3, 3.0);
    let sequence = |index| {
        let len = if index == 5 { 5000 } else { rng.random_range(0..150) };
        random::frames(rng, &model, len)
    };
    (0..count).map(sequence).collect()
}

#[test]
fn the_score_matrix_holds_each_models_own_score() {
    let models: Vec<_> = (1..=37)
        .map(|states| random::gaussian_model(&mut rng(states as u64), states, 3, 3.0))
        .collect();
    for count in [0, 2, 60] {
        let sequences = uneven_sequences(count);
        let scores = score_matrix(&models, &sequences).unwrap();
        assert_eq!(scores.rows().len(), count);
        for (row, frames) in scores.rows().zip(&sequences) {
            for (&score, model) in row.iter().zip(&models) {
                assert_close(score, model.log_likelihood(frames).unwrap(), 1e-12 * score.abs());
            }
        }
    }
}

fn same_bits_on_any_threads<F: Float>() {
    let corpus = corpus::<F>(&uneven_sequences(200), 3);
    let labels: Vec<_> = (0..corpus.len()).map(|index| index % 3).collect();
    let everything = || {
        let trainer =
            Trainer::ergodic(3, Gaussian::standard(3).unwrap()).unwrap().max_iterations(5);
        let (fit, classifier) =
            (trainer.fit(&corpus).unwrap(), Classifier::fit(&trainer, &corpus, &labels).unwrap());
        let answers = (
            classifier.classify_all(&corpus),
            viterbi_all(&fit.model, &corpus),
            smooth_all(&fit.model, &corpus),
        );
        // `Debug` prints enough digits to tell any two floats apart.
        format!("{fit:?} {classifier:?} {answers:?}")
    };
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(everything)
    });
    assert!(one == two && one == seven);
}

#[test]
fn one_two_and_seven_threads_give_the_same_bits() {
    same_bits_on_any_threads::<f64>();
    same_bits_on_any_threads::<f32>();
}

#[test]
fn work_runs_in_the_callers_pool() {
    let named = from_density(|_: &f64| f64::from(std::thread::current().name() == Some("mine")));
    let model = Hmm::new(Chain::ergodic(1, 1.0).unwrap(), [named]).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().thread_name(|_| "mine".into()).build().unwrap();
    assert_eq!(
        pool.install(|| score_matrix(&[model], &[[0.0]; 100])).unwrap().into_vec(),
        [0.0; 100]
    );
}

#[test]
fn the_classifier_applies_bayes_rule() {
    let uniform = |top: f64| {
        Hmm::new(
            Chain::ergodic(1, 1.0).unwrap(),
            [from_density(move |&x: &f64| f64::from(x < top) / top)],
        )
        .unwrap()
    };
    let classifier = Classifier::new([("narrow", uniform(1.0)), ("broad", uniform(2.0))]).unwrap();
    let sequences = [vec![0.5, 0.5], vec![0.5, 1.5], vec![2.5, 0.5], vec![]];

    let answers = classifier.classify_all(&sequences).unwrap();
    assert_eq!(
        answers.iter().map(Classification::label).collect::<Vec<_>>(),
        [Some(&"narrow"), Some(&"broad"), None, None]
    );
    assert_all_close(&answers[0].probabilities().unwrap(), &[0.8, 0.2], 1e-15);
    assert_all_close(answers[0].log_likelihoods(), &[0.0, 0.25_f64.ln()], 1e-15);
    assert_eq!(
        answers[1..].iter().map(Classification::probabilities).collect::<Vec<_>>(),
        [Some(vec![0.0, 1.0]), None, None]
    );
    for (sequence, answer) in sequences.iter().zip(&answers) {
        assert_eq!(classifier.classify(sequence).unwrap().label(), answer.label());
    }
    assert_eq!(classifier.accuracy(&sequences, &["narrow"; 4]), Ok(0.25));
    assert_mentions(classifier.accuracy(&sequences, &["narrow"]), "labels has 1 entries");
    assert_mentions(classifier.accuracy(&sequences[..0], &[]), "no sequences");

    let classifier = classifier.with_priors([0.1, 0.9]).unwrap();
    let answer = classifier.classify(&sequences[0]).unwrap();
    assert_eq!(answer.label(), Some(&"broad"));
    assert_all_close(&answer.probabilities().unwrap(), &[4.0 / 13.0, 9.0 / 13.0], 1e-15);
}

#[test]
fn rows_of_one_column_are_classified_as_one_sequence() {
    let noise = Hmm::new(Chain::ergodic(1, 1.0).unwrap(), [Normal::default()]).unwrap();
    let classifier = Classifier::new([("noise", noise)]).unwrap();
    let answer = classifier.classify(&[[1.0], [3.0]]).unwrap();
    assert_all_close(answer.log_likelihoods(), &[-5.0 - std::f64::consts::TAU.ln()], 1e-14);
    assert_mentions(classifier.classify(&[[1.0, 3.0]]), "if these are several sequences");
}

#[test]
fn a_trained_classifier_takes_its_priors_from_the_labels() {
    let trainer = Trainer::ergodic(1, Normal::default()).unwrap();
    let classifier = Classifier::fit(
        &trainer,
        &[[5.0, 7.0], [0.0, 2.0], [5.0, 7.0], [5.0, 7.0]],
        &['z', 'a', 'z', 'z'],
    )
    .unwrap();
    assert_eq!((classifier.labels(), classifier.priors()), (&['a', 'z'][..], &[0.25, 0.75][..]));
    assert_close(classifier.models()[1].emissions()[0].mean(), 6.0, 1e-14);
}

#[test]
fn exact_ties_go_to_the_lowest_state() {
    for states in [2, 9, 40] {
        let model =
            Hmm::precomputed(Chain::new(vec![vec![1.0 / states as f64; states]; states]).unwrap());
        let mut frame = vec![0.0; states];
        frame[0] = -1.0;
        let sequences = vec![vec![frame; 4]; 9];
        assert!(
            viterbi_all(&model, &sequences)
                .unwrap()
                .into_iter()
                .all(|path| path.unwrap().states == [1; 4])
        );
    }
}

#[test]
fn a_table_of_ones_own_gets_each_sequences_rows() {
    let model = random::normals(Chain::ergodic(3, 0.8).unwrap(), &[(0., 1.), (2., 1.), (4., 2.)]);
    // Together these are large enough for huge pages, and alone they are not.
    let sequence = |len: usize| (0..len).map(|t| (t * len % 7) as f64).collect::<Vec<_>>();
    let sequences = [5, 0, 100_003, 9, 6, 8, 8, 7, 9, 90_001].map(sequence);
    let mut table = vec![f64::NAN; 3 * sequences.iter().map(Vec::len).sum::<usize>()];
    let scores = smooth_all_into(&model, &sequences, &mut table).unwrap();
    let (posteriors, mut rest) = (smooth_all(&model, &sequences).unwrap(), &table[..]);
    for ((sequence, score), posterior) in sequences.iter().zip(scores).zip(posteriors) {
        let (alone, rows) = (model.smooth(sequence).unwrap(), rest.split_off(..3 * sequence.len()));
        assert_all_close(rows.unwrap(), alone.values(), 1e-10);
        assert_eq!(rows.unwrap(), posterior.unwrap().values());
        assert_close(score.unwrap(), alone.log_likelihood(), 1e-7);
    }
    let error = smooth_all_into(&model, &[[0.0, 1.0]], &mut [0.0; 5]).unwrap_err().to_string();
    assert!(["the table", "5", "6"].iter().all(|word| error.contains(word)), "{error}");
}
