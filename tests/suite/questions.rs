//! Forecasts, several paths, pairs of states and constraints, against path enumeration.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use hmmkit::emission::Normal;
use hmmkit::rand::RngExt;
use hmmkit::{Chain, Constrained, Hmm, StartKind, Trainer, score_matrix, viterbi_all};
use proptest::prelude::proptest;

use crate::bad_input::assert_mentions;
use crate::contract::{assert_all_close, assert_close};
use crate::oracle::{self, Table};
use crate::random::{self, cases, normals, rng, small_case};

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn best_paths_are_the_best_of_all(seed: u64, count in 1..40_usize) {
        let (model, table) = small_case(&mut rng(seed));
        let mut paths = oracle::paths(model.chain(), &oracle::ended(model.chain(), &table));
        paths.retain(|path| path.1.is_finite());
        paths.sort_by(|a, b| b.1.total_cmp(&a.1));
        let found = model.best_paths(&table, count);
        assert_eq!(found.is_err(), paths.is_empty());
        let found = found.unwrap_or_default();
        assert_eq!(found.len(), count.min(paths.len()));
        assert_eq!(found.first(), model.viterbi(&table).ok().as_ref());

        let mut unused: BTreeMap<_, _> = paths.iter().cloned().collect();
        for (path, expected) in found.iter().zip(&paths) {
            assert_close(path.log_probability, expected.1, oracle::rounding(&table));
            assert_close(unused.remove(&path.states).unwrap(), expected.1, oracle::rounding(&table));
        }
    }

    #[test]
    fn drawn_paths_follow_the_posterior(seed: u64) {
        let rng = &mut rng(seed);
        let (model, table) = small_case(rng);
        let paths = oracle::paths(model.chain(), &oracle::ended(model.chain(), &table));
        let (total, draws) = (oracle::total(&paths), 1000);
        let drawn = model.sample_paths(rng, &table, draws);
        assert_eq!(drawn.is_ok(), total.is_finite());
        for (states, log_probability) in paths.iter().filter(|_| total.is_finite()) {
            let alike: Vec<_> = drawn.iter().flatten().filter(|path| path.states == *states).collect();
            let expected = draws as f64 * (log_probability - total).exp();
            assert_close(alike.len() as f64, expected, 5.0 * expected.sqrt() + if expected > 1e-6 { 3.0 } else { 0.0 });
            alike.iter().for_each(|path| assert_close(path.log_probability, *log_probability, oracle::rounding(&table)));
        }
    }

    #[test]
    fn pairs_of_states_match(seed: u64) {
        let (model, table) = small_case(&mut rng(seed));
        let paths = oracle::paths(model.chain(), &oracle::ended(model.chain(), &table));
        let (pairs, counts) = (model.smooth_pairs(&table), model.expected_transitions(&table));
        assert_eq!([pairs.is_ok(), counts.is_ok()], [oracle::total(&paths).is_finite(); 2]);
        if let (Ok(pairs), Ok(counts)) = (pairs, counts) {
            assert_eq!(pairs.frame(table.len() - 1), None);
            for (i, j) in (0..counts.len()).map(|k| (k / model.states(), k % model.states())) {
                let shares = (1..table.len()).map(|t| oracle::share(&paths, |path| path[t - 1..=t] == [i, j]));
                shares.clone().enumerate().for_each(|(t, share)| assert_close(pairs.frame(t).unwrap()[(i, j)], share, 1e-9));
                assert_close(counts[(i, j)], shares.sum(), 1e-9);
            }
        }
    }

    #[test]
    fn constraints_leave_only_the_paths_that_obey_them(seed: u64) {
        let rng = &mut rng(seed);
        let (model, table) = small_case(rng);
        let mut paths = oracle::paths(model.chain(), &oracle::ended(model.chain(), &table));
        let mut rule = || {
            let first = rng.random_range(0..table.len());
            let frames = first..rng.random_range(first..=table.len());
            let allowed: Vec<_> = (0..model.states()).filter(|_| rng.random_bool(0.8)).collect();
            paths.retain(|path| path.0[frames.clone()].iter().all(|state| allowed.contains(state)));
            (frames, allowed)
        };
        let [a, b, c] = [rule(), rule(), rule()];
        let inner = Constrained::new(&table).allow(a.0, a.1);
        let ruled = Constrained::new(inner).allow(b.0, b.1).allow(c.0, c.1);

        let (total, tolerance) = (oracle::total(&paths), oracle::rounding(&table));
        assert_close(model.log_likelihood(&ruled).unwrap(), total, tolerance);
        assert_close(score_matrix(std::slice::from_ref(&model), &[&ruled; 9]).unwrap().row(3)[0], total, tolerance);
        if total.is_finite() {
            let best = paths.iter().map(|path| path.1).fold(f64::MIN, f64::max);
            let decoded = viterbi_all(&model, &[&ruled; 8]).unwrap().remove(7).unwrap().states;
            assert_close(paths.iter().find(|path| path.0 == decoded).unwrap().1, best, tolerance);
            for (t, row) in model.smooth(&ruled).unwrap().frames().enumerate() {
                assert_close(row[0], oracle::share(&paths, |path| path[t] == 0), 1e-9);
            }
        }
    }

    #[test]
    fn a_forecast_is_the_posterior_of_frames_that_say_nothing(seed: u64, steps in 0..2_usize) {
        let rng = &mut rng(seed);
        let (model, mut table) = small_case(rng);
        let x = table.pop().unwrap();
        let forecast = model.forecast(&table).and_then(|next| next.ahead(steps));
        table.resize(table.len() + steps + 1, vec![0.0; model.states()]);
        let (paths, last) = (oracle::paths(model.chain(), &table), table.len() - 1);
        assert_eq!(forecast.is_ok(), oracle::total(&paths).is_finite());
        if let Ok(forecast) = forecast {
            let expected: Vec<_> = (0..model.states()).map(|state| oracle::share(&paths, |path| path[last] == state)).collect();
            assert_all_close(forecast.probabilities(), &expected, 1e-9);
            table[last].clone_from(&x);
            let density = oracle::total(&oracle::paths(model.chain(), &table)) - oracle::total(&paths);
            assert_close(forecast.log_density(&x).unwrap(), density, oracle::rounding(&table));
        }
    }
}

fn three_levels(chain: Chain) -> Hmm<Normal> {
    normals(chain, &[(0.0, 1.0), (1.0, 1.0), (2.0, 0.5)])
}

#[test]
fn a_continuation_starts_from_the_forecast() {
    let model = three_levels(Chain::left_to_right(3, 0.7).unwrap());
    let prefix = Constrained::new([0.0, 1.0]).force(1, 1);
    let (next, rng) = (model.forecast(&prefix).unwrap(), &mut rng(1));
    let stays = (0..2000).filter(|_| next.sample(rng, 2).unwrap().states == [1, 1]).count();
    assert_close(stays as f64, 2000.0 * 0.49, 90.0);
    assert_eq!(next.ahead(1000).unwrap().frame(), 1002);
    assert_all_close(next.ahead(1000).unwrap().probabilities(), &[0.0, 0.0, 1.0], 1e-12);
    assert_mentions(next.ahead(usize::MAX), "steps");
    assert_mentions(next.log_density(&[1.0, 2.0]), "frame 2: found 2 columns");
}

#[test]
fn sequences_too_long_to_keep_whole_get_the_same_answers() {
    let (model, rng) = (three_levels(Chain::ergodic(3, 0.99).unwrap()), &mut rng(2));
    let frames = random::frames(rng, &model, 550_001);
    let table = crate::contract::table(&model, &frames);
    let answers = oracle::recursions(model.chain(), &table).unwrap();
    let score_of = |states: &[usize]| oracle::path_log_probability(model.chain(), &table, states);

    let mut rows = Table::new();
    let score = model.smooth_each(&frames, |frame, row| {
        assert_eq!(frame, rows.len());
        rows.push(row.to_vec());
        ControlFlow::Continue(())
    });
    assert_close(score.unwrap(), answers.gains.iter().sum(), 1e-5);
    assert_all_close(&rows.concat(), &answers.smoothed.concat(), 1e-8);
    let counts = model.expected_transitions(&frames).unwrap().transpose();
    assert_all_close(counts.as_slice(), &answers.moves.concat(), 1e-5);

    let best = model.best_paths(&frames, 3).unwrap();
    assert_close(best[0].log_probability, answers.best, 1e-5);
    assert!(best[0].states != best[1].states && best[1].states != best[2].states);
    for path in best.iter().chain(&model.sample_paths(rng, &frames, 2).unwrap()) {
        assert_close(path.log_probability, score_of(&path.states), 1e-5);
    }
}

#[test]
fn rules_hold_across_the_windows_of_a_long_sequence() {
    let model = Hmm::precomputed(Chain::ergodic(3, 0.8).unwrap());
    let rng = &mut rng(3);
    let mut table: Table =
        (0..9000).map(|_| (0..3).map(|_| rng.random_range(-4.0..0.0)).collect()).collect();
    let ruled = (0..90)
        .fold(Constrained::new(table.clone()).allow(700..5000, [0, 2]), |ruled, k| {
            ruled.force(100 * k, 2)
        });
    table[700..5000].iter_mut().for_each(|row| row[1] = f64::NEG_INFINITY);
    table.iter_mut().step_by(100).for_each(|row| row[..2].fill(f64::NEG_INFINITY));
    assert_eq!(model.viterbi(&ruled), model.viterbi(&table));
    assert_eq!(model.smooth(&ruled), model.smooth(&table));
}

#[test]
fn rules_name_the_states_of_a_fit_and_guide_its_starts() {
    let frames = [9.1, 8.8, 9.2, 0.2, -0.1, 0.3, 9.0];
    let trainer = Trainer::ergodic(2, Normal::default()).unwrap();
    let ruled = [Constrained::new(frames).force(0, 0)];
    let fit = trainer.fit(&ruled).unwrap();
    assert!(fit.model.emissions()[0].mean() > 8.0);
    assert_close(fit.model.log_likelihood(&ruled[0]).unwrap(), fit.log_likelihood, 1e-9);
    assert_eq!(fit.starts[0].kind, StartKind::Labels);

    let loosely = [Constrained::new(frames).allow(..3, [0, 1]).allow(3..=5, [0, 2])];
    for seed in 0..5 {
        let fit = Trainer::ergodic(3, Normal::default()).unwrap().seed(seed).fit(&loosely).unwrap();
        assert_close(fit.model.log_likelihood(&loosely[0]).unwrap(), fit.log_likelihood, 1e-6);
    }
    assert_mentions(
        trainer.fit(&[Constrained::new(frames).force(4, 2)]),
        "frame 4: there is no state 2",
    );
}

#[test]
fn bad_questions_are_refused() {
    let (model, frames) = (three_levels(Chain::ergodic(3, 0.9).unwrap()), [0.0, 1.0]);
    let ruled = || Constrained::new(frames);
    assert_mentions(
        model.viterbi(&ruled().force(2, 0)),
        "frame 2: there is no such frame, since the sequence has 2",
    );
    assert_mentions(model.viterbi(&ruled().force(usize::MAX, 0)), "there is no such frame");
    assert_mentions(model.viterbi(&ruled().force(1, 3)), "frame 1: there is no state 3");
    assert_mentions(model.viterbi(&ruled().force(1, 0).force(1, 2)), "frame 1: no state");
    assert_mentions(model.best_paths(&vec![0.0; 1 << 20], 2000), "must be from 1 to 1024");
    assert_mentions(model.best_paths(&frames, 0), "the number of paths is 0");
    assert_mentions(model.sample_paths(&mut rng(1), &frames, usize::MAX), "the number of paths");
}

#[test]
fn an_empty_sequence_has_one_empty_path() {
    let (model, nothing) = (three_levels(Chain::ergodic(3, 0.9).unwrap()), [0.0; 0]);
    assert_eq!(model.best_paths(&nothing, 5).unwrap(), [model.viterbi(&nothing).unwrap()]);
    assert!(model.sample_paths(&mut rng(1), &nothing, 1).unwrap()[0].states.is_empty());
    assert_eq!(model.smooth_each(&nothing, |_, _| panic!("no frame")), Ok(0.0));
    assert_all_close(
        model.forecast(&nothing).unwrap().probabilities(),
        model.chain().initial(),
        1e-15,
    );
}

#[test]
fn a_hundred_thousand_overlapping_rules_all_hold() {
    const LEN: usize = 100_000;
    let model = Hmm::precomputed(Chain::new([[1.0 / 3.0; 3]; 3]).unwrap());
    let free = Constrained::new(vec![[0.0; 3]; LEN]);
    let ruled = (1..LEN).rev().fold(free, |ruled, frame| ruled.allow(frame.., [2, 0, 2]));
    let expected = (LEN - 1) as f64 * (2.0_f64 / 3.0).ln();
    assert_close(model.log_likelihood(&ruled).unwrap(), expected, 1e-6);
}
