//! Random hard cases against path enumeration and the oracle.

use hmmkit::emission::Gaussian;
use hmmkit::rand::RngExt;
use hmmkit::{Chain, Hmm};
use proptest::prelude::{any, proptest};
use proptest::sample::select;

use crate::contract::{assert_close, assert_exact};
use crate::oracle;
use crate::random::{self, cases, pick, rng};

/// Around every multiple of a vector's width that changes the blocking.
const SIZES: &[usize] = &[1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 23, 24, 25, 31, 32, 33];

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn small_models_match_path_enumeration(seed: u64, states in 1..5_usize, len in 1..6_usize) {
        let rng = &mut rng(seed);
        let model = Hmm::precomputed(random::chain_that_may_end(rng, states));
        let table = random::table(rng, states, len);
        let paths = oracle::paths(model.chain(), &oracle::ended(model.chain(), &table));
        let total = oracle::total(&paths);
        let tolerance = oracle::rounding(&table);
        assert_close(model.log_likelihood(&table).unwrap(), total, tolerance);

        if total.is_finite() {
            let best = paths.iter().map(|path| path.1).fold(f64::MIN, f64::max);
            let decoded = model.viterbi(&table).unwrap().states;
            assert_close(paths.iter().find(|path| path.0 == decoded).unwrap().1, best, tolerance);
            for (t, row) in model.smooth(&table).unwrap().frames().enumerate() {
                for (state, &probability) in row.iter().enumerate() {
                    assert_close(probability, oracle::share(&paths, |path| path[t] == state), 1e-9);
                }
            }
        }
    }

    #[test]
    fn tables_match_the_oracle(seed: u64, states in select(SIZES), count in select(&SIZES[..11])) {
        let rng = &mut rng(seed);
        let model = Hmm::precomputed(random::chain_that_may_end(rng, states));
        let (shortest, longest) = pick(rng, &[(0, 3), (0, 40), (30, 36), (9, 9)]);
        let table = |_| {
            let len = rng.random_range(shortest..=longest);
            random::table(rng, states, len)
        };
        assert_exact(&model, &(0..count).map(table).collect::<Vec<_>>());
    }

    #[test]
    fn gaussians_match_the_oracle(seed: u64, states in select(&SIZES[..8]), width in select(&SIZES[..11]), gaps in any::<bool>()) {
        let rng = &mut rng(seed);
        let separation = pick(rng, &[0.5, 3.0, 100.0]);
        let (model, other) = (random::gaussian_model(rng, states, width, separation), random::gaussian_model(rng, 3, width, separation));
        let (count, len) = (pick(rng, &[1, 9, 17]), pick(rng, SIZES));
        let mut sequences: Vec<_> = (0..count).map(|k| random::frames(rng, [&model, &other][k % 2], len + k % 3)).collect();
        random::spoil(rng, &mut sequences, 0.001, 3e4);
        random::spoil(rng, &mut sequences, if gaps { 0.2 } else { 0.0 }, f64::NAN);
        assert_exact(&model, &sequences);
    }
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn many_states_match_the_oracle(seed: u64, states in select(&[63, 64, 65, 100, 129, 150][..])) {
        let rng = &mut rng(seed);
        let model = Hmm::precomputed(random::chain(rng, states));
        assert_exact(&model, &(0..9).map(|k| random::table(rng, states, 6 + k % 2)).collect::<Vec<_>>());
    }

    #[test]
    fn skipping_states_changes_no_answer(seed: u64, states in select(&[40, 80, 97][..]), count in select(&[1, 5][..])) {
        let rng = &mut rng(seed);
        let (stay, least) = (pick(rng, &[0.01, 1.0, 1e3]), pick(rng, &[0.1, 1e-5, 1e-25]));
        let row = |from| {
            let odds = |to| if to == from { stay } else { f64::powf(least, rng.random()) };
            random::normalised((0..states).map(odds).collect())
        };
        let model = Hmm::precomputed(Chain::new((0..states).map(row).collect::<Vec<_>>()).unwrap());
        assert_exact(&model, &(0..count).map(|k| random::table(rng, states, 32 + k)).collect::<Vec<_>>());
    }

    #[test]
    fn tied_gaussians_match_the_oracle(seed: u64, width in select(&[5, 6, 13][..]), offset in select(&[0.0, 0.0, 1e6][..])) {
        let rng = &mut rng(seed);
        // One name does not make the matrices equal, before training.
        let covariances = [(); 11].map(|()| random::covariance(rng, width));
        let groups = pick(rng, &[1, 2, 11]);
        let emissions: Vec<_> = (0..13).map(|state| {
            let mean: Vec<_> = (0..width).map(|_| offset + rng.random_range(-3.0..3.0)).collect();
            Gaussian::new(mean, covariances[state % groups].clone()).unwrap().tied("all")
        }).collect();
        let model = Hmm::new(random::chain(rng, 13), emissions).unwrap();
        let mut sequences: Vec<_> = (0..6).map(|k| random::frames(rng, &model, 20 + k)).collect();
        assert_exact(&model, &sequences);
        sequences[0][3].fill(f64::MAX);
        assert_eq!(model.log_likelihood(&sequences[0]), Ok(f64::NEG_INFINITY));
    }

    #[test]
    fn sequences_of_several_blocks_match_the_oracle(seed: u64, states in 1..10_usize, len in select(&[255, 256, 257, 513, 1100][..])) {
        let rng = &mut rng(seed);
        let model = random::gaussian_model(rng, states, 2, 5.0);
        assert_exact(&model, &(0..10).map(|k| random::frames(rng, &model, len - 7 * k)).collect::<Vec<_>>());
    }
}
