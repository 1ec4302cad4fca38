//! Frames one at a time, or in any chunks, against path enumeration and the oracle.

use hmmkit::emission::{
    Emission, Gaussian, Mixture, Poisson, Regression, Trainable, from_log_density,
};
use hmmkit::rand::{RngExt, rngs::StdRng};
use hmmkit::stream::{Filter, FilterState, LagSmoother, OnlineViterbi, RunningClassifier};
use hmmkit::{Backend, Chain, Classifier, Error, Hmm};
use proptest::prelude::proptest;
use proptest::sample::select;

use crate::bad_input::assert_mentions;
use crate::contract::{assert_all_close, assert_close, table};
use crate::oracle::{self, Table};
use crate::random::{self, cases, normals, pick, rng, small_case};

/// Cuts of random lengths, some empty.
fn chunks<'a>(rng: &mut StdRng, mut table: &'a [Vec<f64>]) -> Vec<&'a [Vec<f64>]> {
    let mut chunks = Vec::new();
    while !table.is_empty() {
        let len = pick(rng, &[0, 1, 1, 2, 7, 300]).min(table.len());
        chunks.extend(table.split_off(..len));
    }
    chunks
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_filter_matches_the_oracle_in_any_chunks(seed: u64, states in select(&[1, 2, 3, 8, 9, 33][..])) {
        let rng = &mut rng(seed);
        let model = Hmm::precomputed(random::chain_that_may_end(rng, states)).with_backend(pick(rng, &Backend::available()));
        let len = pick(rng, &[3, 20, 20, 600 / states]);
        let table = random::table(rng, states, len);
        let mut filter = Filter::new(model.clone());
        for chunk in chunks(rng, &table) {
            let (before, seen) = (filter.state().clone(), table[..filter.frame_count() + chunk.len()].to_vec());
            let outcome = match chunk {
                [frame] => filter.push(frame),
                _ if rng.random() => filter.extend(chunk),
                _ => filter.extend(&chunk.iter().map(|row| row.iter().map(|&x| x as f32).collect()).collect::<Vec<Vec<_>>>()),
            };
            let answers = match oracle::recursions(model.chain(), &seen) {
                Ok(answers) => answers,
                Err(frame) => {
                    assert!(matches!(outcome, Err(Error::Impossible(impossible)) if impossible.at.frame == frame));
                    assert_eq!(filter.state(), &before);
                    break;
                }
            };
            outcome.unwrap();
            let tolerance = oracle::rounding(&table) * len as f64;
            assert_all_close(filter.probabilities(), answers.filtered.last().map_or(model.chain().initial(), |row| row), 1e-8);
            assert_close(filter.log_likelihood(), answers.gains.iter().sum(), tolerance);
            assert_close(model.filter(&seen).unwrap().probabilities.log_likelihood(), filter.log_likelihood(), tolerance);
            assert_close(filter.surprise(), -answers.gains.last().unwrap_or(&0.0), tolerance);
            let ended = oracle::recursions(model.chain(), &oracle::ended(model.chain(), &seen));
            assert_close(filter.finish(), ended.map_or(f64::NEG_INFINITY, |ended| ended.gains.iter().sum()), tolerance);

            let saved: FilterState = serde_json::from_str(&serde_json::to_string(filter.state()).unwrap()).unwrap();
            assert_eq!(&saved, filter.state());
            filter = Filter::new(model.clone());
            filter.resume(&saved).unwrap();
        }
    }

    #[test]
    fn a_lag_smoother_sees_exactly_its_lag_ahead(seed: u64, lag in 0..6_usize) {
        let rng = &mut rng(seed);
        let (model, mut table) = small_case(rng);
        table.truncate(oracle::recursions(model.chain(), &table).err().unwrap_or(table.len()));
        let (mut smoother, mut rows) = (LagSmoother::new(model.clone(), lag).unwrap(), Table::new());
        for chunk in chunks(rng, &table) {
            let spoilt = [chunk, &[vec![f64::NEG_INFINITY; model.states()]]].concat();
            assert!(smoother.extend(&spoilt).is_err() && smoother.push(&spoilt[chunk.len()]).is_err());
            match chunk {
                [frame] => rows.extend(smoother.push(frame).unwrap()),
                _ => rows.extend(smoother.extend(chunk).unwrap()),
            }
        }
        assert_eq!(rows.len(), table.len().saturating_sub(lag));
        let whole = oracle::paths(model.chain(), &oracle::ended(model.chain(), &table));
        assert_eq!(smoother.finish().is_ok(), oracle::total(&whole).is_finite());
        if let Ok(rest) = smoother.finish() {
            rows.extend(rest);
            assert_eq!(rows.len(), table.len());
        }
        for (t, row) in rows.iter().enumerate() {
            let paths = table.get(..=t + lag).map_or(whole.clone(), |seen| oracle::paths(model.chain(), &seen.to_vec()));
            let expected: Vec<_> = (0..row.len()).map(|state| oracle::share(&paths, |path| path[t] == state)).collect();
            assert_all_close(row, &expected, 1e-9);
        }
    }

    #[test]
    fn online_viterbi_gives_the_batch_path(seed: u64, states in select(&[1, 2, 3, 9, 30][..]), len in select(&[1, 5, 40, 400][..])) {
        let rng = &mut rng(seed);
        let model = Hmm::precomputed(random::chain_that_may_end(rng, states));
        let mut table = random::table(rng, states, len);
        table.truncate(oracle::recursions(model.chain(), &table).err().unwrap_or(len));
        let (mut decoder, mut path) = (OnlineViterbi::new(model.clone()), Vec::new());
        for chunk in chunks(rng, &table) {
            assert!(decoder.extend(&[chunk, &[vec![f64::NAN; states]]].concat()).is_err());
            path.extend(if let [frame] = chunk { decoder.push(frame) } else { decoder.extend(chunk) }.unwrap());
        }
        let (rest, batch) = (decoder.finish(), model.viterbi(&table));
        assert_eq!(rest.as_ref().err(), batch.as_ref().err());
        if let (Ok(rest), Ok(batch)) = (rest, batch) {
            path.extend(rest.states);
            let (score, tolerance) = (batch.log_probability, oracle::rounding(&table) * len as f64);
            assert_eq!(path.len(), table.len());
            assert_close(rest.log_probability, score, tolerance);
            assert_close(oracle::path_log_probability(model.chain(), &oracle::ended(model.chain(), &table), &path), score, tolerance);
        }
    }

    #[test]
    fn online_viterbi_gives_what_survivors_share_or_the_cap_forces(seed: u64, states in 1..4_usize, cap in 0..4_usize) {
        let rng = &mut rng(seed);
        let model = Hmm::precomputed(random::chain(rng, states));
        // With no ties, the survivors are unique.
        let table: Table = (0..6).map(|_| (0..states).map(|_| rng.random_range(-3.0..0.0)).collect()).collect();
        let mut decoder = if cap == 0 { OnlineViterbi::new(model.clone()) } else { OnlineViterbi::with_max_delay(model.clone(), cap).unwrap() };
        let (mut in_chunks, mut path, mut expected) = (decoder.clone(), Vec::new(), Vec::new());
        for len in 1..=table.len() {
            path.extend(decoder.push(&table[len - 1]).unwrap());
            let mut paths = oracle::paths(model.chain(), &table[..len].to_vec());
            paths.sort_by(|a, b| b.1.total_cmp(&a.1));
            for _ in 0..2 {
                paths.retain(|path| path.1.is_finite() && path.0.starts_with(&expected));
                let survivors: Vec<_> = (0..states).filter_map(|last| paths.iter().find(|path| path.0[len - 1] == last)).collect();
                let shared = (0..len).take_while(|&t| survivors.iter().all(|path| path.0[t] == survivors[0].0[t])).count();
                expected = paths[0].0[..shared.max(if cap > 0 { len.saturating_sub(cap) } else { 0 })].to_vec();
            }
            assert_eq!(path, expected);
            let rest = decoder.finish().unwrap();
            assert_eq!([&path[..], &rest.states].concat(), paths[0].0);
            assert_close(rest.log_probability, paths[0].1, 1e-9);
        }
        assert!(in_chunks.extend(&[&table[..], &[vec![f64::NAN; states]]].concat()).is_err());
        assert_eq!(chunks(rng, &table).into_iter().flat_map(|chunk| in_chunks.extend(chunk).unwrap()).collect::<Vec<_>>(), path);
    }
}

#[test]
fn a_frame_allocates_nothing() {
    let gaussian = Gaussian::new([0.0, 1.0], [[2.0, 1.0], [1.0, 2.0]]).unwrap();
    let emissions = [
        Mixture::of(2, gaussian.clone()).unwrap().boxed(),
        Regression::standard(1, 1).unwrap().boxed(),
        gaussian.boxed(),
    ];
    for chain in [Chain::ergodic(3, 0.9), Chain::left_to_right(3, 0.9).unwrap().ending_in([2], 0.1)]
    {
        let model = Hmm::new(chain.unwrap(), emissions.clone()).unwrap();
        let mut filter = Filter::new(model.clone());
        let mut bank =
            RunningClassifier::new(Classifier::new([(0, model.clone()), (1, model)]).unwrap());
        let mut push_each_kind = || {
            for frame in [[0.5, 0.1], [f64::NAN, 3.0], [f64::NAN; 2], [900.0, -900.0]] {
                filter.push(&frame).and(bank.push(&frame)).unwrap();
            }
        };
        push_each_kind();
        assert_eq!(
            allocation_counter::measure(|| (0..50).for_each(|_| push_each_kind())).count_total,
            0
        );
    }
}

#[test]
fn a_bad_frame_is_named_and_can_be_skipped() {
    let rates = [2.0, 9.0].map(|rate| Poisson::new(rate).unwrap());
    let model = Hmm::new(Chain::ergodic(2, 0.9).unwrap(), rates).unwrap();
    let mut filter = Filter::new(model.clone());
    filter.extend(&[1.0, 3.0]).unwrap();
    assert_mentions(filter.push(&[2.5]), "frame 2: 2.5 is not a count");
    assert_mentions(filter.push(&[]), "frame 2: found 0 columns");
    assert_mentions(filter.push(&[f64::INFINITY]), "frame 2: column 0 is inf");
    assert_mentions(
        filter.extend(&[vec![4.0; 700], vec![-1.0]].concat()),
        "frame 702: -1.0 is not a count",
    );
    filter.push(&[f64::NAN]).and(filter.push(&[8.0])).unwrap();
    assert_close(filter.finish(), model.log_likelihood(&[1.0, 3.0, f64::NAN, 8.0]).unwrap(), 1e-12);

    assert_mentions(LagSmoother::new(model.clone(), usize::MAX), "frames of lag");
    assert_mentions(OnlineViterbi::with_max_delay(model, 0), "frames of delay is 0");
}

#[test]
fn a_filter_resumes_only_a_state_of_its_own_chain_and_version() {
    let of = |chain| Filter::new(normals(chain, &[(0.0, 1.0), (3.0, 1.0)]));
    let chain = Chain::ergodic(2, 0.9).unwrap();
    let mut filter = of(chain.clone());
    filter.push(&[0.5]).unwrap();
    let others = [
        of(Chain::ergodic(2, 0.8).unwrap()),
        of(chain.clone().with_initial([0.25, 0.75]).unwrap()),
        of(chain.ending_in([1], 0.5).unwrap()),
        Filter::new(normals(Chain::ergodic(1, 1.0).unwrap(), &[(0.0, 1.0)])),
    ];
    for other in others {
        assert_mentions(filter.resume(other.state()), "is of another model");
    }
    let saved = serde_json::to_string(filter.state()).unwrap();
    let edited = |old, new| serde_json::from_str(&saved.replace(old, new)).unwrap();
    assert_mentions(filter.resume(&edited("\"version\":1", "\"version\":2")), "version is 2");
    assert_mentions(filter.resume(&edited("\"predicted\":[", "\"predicted\":[1,")), "damaged");
    assert_eq!(filter.frame_count(), 1);
}

#[test]
fn a_stream_keeps_the_width_of_its_first_frame() {
    let sum = from_log_density(|x: &[f64]| -x.iter().sum::<f64>().sqrt());
    assert_eq!(sum.width(), None);
    let mut filter = Filter::new(Hmm::new(Chain::ergodic(1, 1.0).unwrap(), [sum]).unwrap());
    filter.push(&[1.0, 3.0]).unwrap();
    assert_mentions(filter.push(&[1.0]), "frame 1: found 1 columns, but expected 2");
    assert_mentions(filter.push(&[1.0, -2.0]), "frame 1: the log-density of state 0 is NaN");
    assert_close(filter.surprise(), 2.0, 1e-15);
}

#[test]
fn a_running_classifier_agrees_with_the_batch_one_at_each_frame() {
    let class = |limit: f64, chain: Chain| {
        let density = move |&x: &f64| if x < limit { -x.sqrt() / limit } else { f64::NEG_INFINITY };
        Hmm::new(
            chain,
            [from_log_density(density), from_log_density(move |&x: &f64| density(&x.abs()) - 1.0)],
        )
        .unwrap()
    };
    let (open, word) = (Chain::ergodic(2, 0.8).unwrap(), Chain::left_to_right(2, 0.5).unwrap());
    let lenient = Hmm::new(
        Chain::ergodic(1, 1.0).unwrap(),
        [from_log_density(|&x: &f64| if x < 7.0 { -9.0 } else { f64::NEG_INFINITY })],
    );
    let classes = [
        ("any", lenient.unwrap()),
        ("low", class(2.0, open)),
        ("word", class(5.0, word.ending_in([1], 0.5).unwrap())),
    ];
    let classifier = Classifier::new(classes).unwrap().with_priors([0.1, 0.6, 0.3]).unwrap();
    let mut running = RunningClassifier::new(classifier.clone());
    assert_eq!((running.label(), running.finish().label()), (None, None));

    let frames = [1.0, 0.5, 3.0, 1.0, 6.0, 8.0];
    for (len, label) in
        (1..).zip([Some("low"), Some("word"), Some("word"), Some("word"), Some("any"), None])
    {
        assert_eq!(
            running.push(&-1.0).is_err(),
            len <= 5,
            "only a class that is still in can object"
        );
        if len > 5 {
            running.push(&frames[len - 1]).unwrap();
            assert_eq!((running.label(), running.probabilities()), (None, None));
            break;
        }
        running.extend(&frames[len - 1..len]).unwrap();
        assert_eq!(running.label().copied(), label);
        let batch = classifier.classify(&frames[..len]).unwrap();
        assert_all_close(running.finish().log_likelihoods(), batch.log_likelihoods(), 1e-12);
        assert_all_close(
            &running.finish().probabilities().unwrap(),
            &batch.probabilities().unwrap(),
            1e-12,
        );
    }
}

#[test]
fn a_filter_leaps_over_long_chunks_only_where_the_chain_forgets() {
    let rng = &mut rng(1);
    for (stay, spacing) in [(0.5, 2.0), (0.98, 0.5), (0.999, 0.05), (1.0 - 1e-12, 0.0)] {
        let chain = Chain::ergodic(3, stay).unwrap().with_initial([0.9, 0.1, 0.0]).unwrap();
        let model = normals(chain, &[0.0, 1.0, 2.0].map(|k| (spacing * k, 1.0)));
        let mut frames = random::frames(rng, &model, 45_000);
        // A chunk that begins with a gap cannot forget the row that it is given.
        frames[5000..5100].fill(vec![f64::NAN]);
        let answers = oracle::recursions(model.chain(), &table(&model, &frames)).unwrap();
        let (mut double, mut single) = (Filter::new(model.clone()), Filter::new(model));
        for end in [1536, 3105, 5000, 25_000, 45_000] {
            let chunk = frames[double.frame_count()..end].concat();
            double.extend(&chunk).unwrap();
            single.extend(&chunk.iter().map(|&x| x as f32).collect::<Vec<_>>()).unwrap();
            for (filter, (relative, absolute)) in
                [(&double, (1e-10, 1e-8)), (&single, (1e-5, 1e-3))]
            {
                assert_eq!(filter.frame_count(), end);
                assert_close(
                    filter.log_likelihood(),
                    answers.gains[..end].iter().sum(),
                    relative * end as f64,
                );
                assert_close(filter.surprise(), -answers.gains[end - 1], absolute);
                assert_all_close(filter.probabilities(), &answers.filtered[end - 1], absolute);
            }
        }
    }
}
