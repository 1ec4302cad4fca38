//! End probabilities in sampling and training, and the counts of one long sequence.

use hmmkit::emission::Normal;
use hmmkit::{Chain, Hmm, Part, Trainer};
use proptest::prelude::proptest;

use crate::bad_input::assert_mentions;
use crate::contract::{assert_all_close, assert_close, corpus, table};
use crate::oracle::{self, Table};
use crate::random::{self, cases, normals, rng};

fn word() -> Hmm<Normal> {
    let chain = Chain::left_to_right(3, 0.8).unwrap().ending_in([2], 0.1).unwrap();
    normals(chain, &[(0.0, 1.0), (4.0, 1.0), (-3.0, 1.0)])
}

/// One plain step, against the proportions of the oracle's expected counts.
fn assert_step_matches(model: &Hmm<Normal>, sequences: &[Table]) {
    let (n, chain) = (model.states(), model.chain());
    let (mut counts, mut sums, mut starts) =
        (vec![vec![0.0; n + 1]; n], vec![[0.0; 2]; n], vec![0.0; n]);
    for frames in sequences {
        let answers =
            oracle::recursions(chain, &oracle::ended(chain, &table(model, frames))).unwrap();
        for i in 0..n {
            (0..n).for_each(|j| counts[i][j] += answers.moves[i][j]);
            counts[i][n] += chain.end().map_or(0.0, |_| answers.smoothed[frames.len() - 1][i]);
            starts[i] += answers.smoothed[0][i] / sequences.len() as f64;
            for (row, x) in answers.smoothed.iter().zip(frames) {
                sums[i] = [sums[i][0] + row[i], sums[i][1] + row[i] * x[0]];
            }
        }
    }
    let trainer = Trainer::from_model(model.clone()).plain(1);
    for (fit, tolerance) in
        [(trainer.fit(sequences), 1e-8), (trainer.fit(&corpus::<f32>(sequences, 1)), 1e-3)]
    {
        let fitted = fit.unwrap().model;
        assert_all_close(fitted.chain().initial(), &starts, tolerance);
        for i in (0..n).filter(|&i| counts[i].iter().sum::<f64>() > 0.1) {
            let expected = random::normalised(counts[i].clone());
            assert_all_close(fitted.chain().transitions_from(i), &expected[..n], tolerance);
            assert_close(fitted.chain().end().map_or(0.0, |end| end[i]), expected[n], tolerance);
            assert_close(fitted.emissions()[i].mean(), sums[i][1] / sums[i][0], 10.0 * tolerance);
        }
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn a_step_of_em_counts_the_ends(seed: u64, states in 1..6_usize, count in 1..20_usize) {
        let rng = &mut rng(seed);
        let levels: Vec<_> = (0..states).map(|k| (k as f64, 1.0)).collect();
        let model = normals(random::chain_that_may_end(rng, states), &levels);
        let mut sequences: Vec<_> = (0..count).map(|_| random::frames(rng, &model, 30)).collect();
        sequences.retain(|frames| frames.len() > 1 && model.log_likelihood(frames).unwrap().is_finite());
        if !sequences.is_empty() {
            assert_step_matches(&model, &sequences);
        }
    }
}

#[test]
fn the_windows_of_one_long_sequence_count_each_frame_once() {
    let rng = &mut rng(1);
    for (stay, len) in [(0.6, 1536), (0.9, 3073), (0.9, 70_001), (0.9999, 5000)] {
        let open = normals(Chain::ergodic(3, stay).unwrap(), &[(0.0, 1.0), (2.0, 1.0), (4.0, 1.0)]);
        let frames = [random::frames(rng, &open, len)];
        assert_step_matches(&open, &frames);
        let ending = open.chain().clone().ending_in([1], 1e-3).unwrap();
        assert_step_matches(&open.with_chain(ending).unwrap(), &frames);
    }
}

#[test]
fn samples_end_in_the_last_state_and_training_recovers_the_model() {
    let (truth, rng) = (word(), &mut rng(2));
    let words: Vec<_> = (0..2000).map(|_| truth.sample(rng, usize::MAX).unwrap()).collect();
    assert!(words.iter().all(|word| word.states.last() == Some(&2)));
    let frames: usize = words.iter().map(|word| word.states.len()).sum();
    assert_close(frames as f64 / 2000.0, 5.0 + 5.0 + 10.0, 1.0);
    assert_eq!(truth.sample(rng, 2).unwrap().states.len(), 2);

    let trainer = Trainer::left_to_right(3, Normal::default()).unwrap().with_end().unwrap();
    for trainer in [trainer.clone().viterbi(), trainer] {
        let fit = trainer.fit(&words).unwrap();
        assert_all_close(fit.model.chain().end().unwrap(), &[0.0, 0.0, 0.1], 0.01);
        assert_close(fit.model.chain().transitions_from(0)[0], 0.8, 0.02);
        assert_eq!(fit.free_parameters, 3 + 6);
    }
    let frozen =
        Trainer::from_model(truth.clone()).freeze(Part::Transitions).fit(&words[..50]).unwrap();
    assert_eq!(frozen.model.chain(), truth.chain());
}

#[test]
fn an_ergodic_fit_learns_where_sequences_end_and_keeps_that_when_it_sorts_its_states() {
    let truth = normals(
        Chain::ergodic(2, 0.8).unwrap().ending_in([0], 0.2).unwrap(),
        &[(5.0, 1.0), (0.0, 1.0)],
    );
    let rng = &mut rng(3);
    let sequences: Vec<_> = (0..500).map(|_| truth.sample(rng, usize::MAX).unwrap()).collect();
    let fit = Trainer::ergodic(2, Normal::default())
        .unwrap()
        .with_end()
        .unwrap()
        .fit(&sequences)
        .unwrap();
    assert_all_close(fit.model.chain().end().unwrap(), &[0.0, 0.2], 0.03);
}

#[test]
fn bad_ends_are_refused() {
    let rows = [[0.5, 0.5], [0.0, 0.9]];
    assert_mentions(Chain::with_end(rows, [0.0, 0.2]), "transitions[1] with end[1] sums to 1.1");
    assert_mentions(Chain::with_end(rows, [0.0, -0.1]), "end[1] is -0.1");
    assert_mentions(Chain::with_end(rows, [0.1]), "end has 1 entries");
    assert_mentions(Chain::with_end([[1.0]], [0.0]), "no sequence could end");
    assert_mentions(Chain::ergodic(2, 0.5).unwrap().ending_in([2], 0.1), "there is no state 2");
    assert_close(Chain::with_end(rows, [0.0, 0.11]).unwrap().end().unwrap()[1], 0.11 / 1.01, 1e-15);

    assert_eq!(word().log_likelihood(&[0.0, 4.0]), Ok(f64::NEG_INFINITY));
    assert_mentions(
        word().viterbi(&[0.0, 4.0]),
        "frame 1: no state that the model can be in here can emit this frame and then end",
    );
    assert_mentions(
        Trainer::from_model(word()).stationary().fit(&[[0.0; 4]]),
        "cannot be kept stationary",
    );
}

#[test]
fn every_branch_of_a_fork_may_end_and_a_prior_reaches_the_ends() {
    let fork = Chain::new([[0.5, 0.25, 0.25], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]).unwrap();
    let trainer =
        Trainer::with_chain(fork, vec![Normal::default(); 3]).unwrap().with_end().unwrap();
    assert_all_close(trainer.template().chain().end().unwrap(), &[0.0, 0.1, 0.1], 1e-15);

    let one = Trainer::ergodic(1, Normal::default()).unwrap().with_end().unwrap();
    let fit = one.transition_prior([[1.0, 5.0]]).fit(&[[0.0, 1.0, 3.0, 2.0]]).unwrap();
    assert_close(fit.model.chain().end().unwrap()[0], (1.0 + 5.0) / (4.0 + 6.0), 1e-12);
}

#[test]
fn a_filtered_corpus_leaves_the_end_out() {
    let chain = Chain::with_end([[0.5, 0.5], [0.0, 0.9]], [0.0, 0.1]).unwrap();
    let model = Hmm::precomputed(chain.with_initial([1.0, 0.0]).unwrap());
    let corpus = [2, 2, 2, 2, 2, 1, 0].map(|len| vec![[0.0, 0.0]; len]);
    for (filtered, frames) in hmmkit::filter_all(&model, &corpus).unwrap().into_iter().zip(&corpus)
    {
        let (filtered, len) = (filtered.unwrap(), frames.len());
        let rows: Vec<_> =
            (0..len).flat_map(|frame| filtered.probabilities.frame(frame)).copied().collect();
        assert_all_close(&rows, &[1.0, 0.0, 0.5, 0.5][..2 * len], 1e-15);
        assert_all_close(&filtered.surprises, &[0.0; 2][..len], 1e-15);
    }
}
