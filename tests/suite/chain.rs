//! Building chains, their stationary distributions, and drawing from models.

use hmmkit::emission::{Gaussian, Sample, Statistics};
use hmmkit::nalgebra::{Matrix2, Vector2};
use hmmkit::{Chain, Error, Hmm};
use proptest::prelude::proptest;

use crate::contract::{assert_all_close, assert_close};
use crate::random::{self, cases, pick, rng};

#[test]
fn a_row_near_one_is_normalised_and_a_row_of_one_keeps_its_bits() {
    let chain = Chain::new([[0.1, 0.2, 0.7], [0.666, 0.333, 0.0], [0.49, 0.49, 0.0]]).unwrap();
    assert_eq!(chain.transitions_from(0), [0.1, 0.2, 0.7]);
    assert_all_close(chain.transitions_from(1), &[2.0 / 3.0, 1.0 / 3.0, 0.0], 1e-15);
    assert_eq!(chain.transitions_from(2), [0.5, 0.5, 0.0]);
}

#[test]
fn constructors_take_arrays_vectors_and_nalgebra_values() {
    let expected = Chain::new([[0.9, 0.1], [0.3, 0.7]]).unwrap().with_initial([0.2, 0.8]).unwrap();
    let from_vectors =
        Chain::new(vec![vec![0.9, 0.1], vec![0.3, 0.7]]).unwrap().with_initial(vec![0.2, 0.8]);
    let from_nalgebra =
        Chain::new(Matrix2::new(0.9, 0.1, 0.3, 0.7)).unwrap().with_initial(Vector2::new(0.2, 0.8));
    assert_eq!([from_vectors.unwrap(), from_nalgebra.unwrap()], [expected.clone(), expected]);
}

#[test]
fn presets_have_their_shapes() {
    let rising = Chain::new([[0.75, 0.25, 0.0], [0.0, 0.75, 0.25], [0.0, 0.0, 1.0]]).unwrap();
    assert_eq!(Chain::left_to_right(3, 0.75), rising.with_initial([1.0, 0.0, 0.0]));
    assert_eq!(
        Chain::ergodic(3, 0.5),
        Chain::new([[0.5, 0.25, 0.25], [0.25, 0.5, 0.25], [0.25, 0.25, 0.5]])
    );
    assert_eq!(Chain::ergodic(1, 0.5), Chain::left_to_right(1, 0.5));
}

#[test]
fn stationary_distributions_survive_tiny_periodic_and_transient_moves() {
    let subnormal = Chain::new([[1.0, 1e-320], [3e-320, 1.0]]).unwrap();
    assert_all_close(&subnormal.stationary().unwrap(), &[0.75, 0.25], 1e-3);
    let stationary = |chain: hmmkit::Result<Chain>| {
        chain.unwrap().with_stationary_initial().map(|chain| chain.initial().to_vec())
    };
    assert_all_close(
        &stationary(Chain::new([[1.0, 3e-300], [1e-300, 1.0]])).unwrap(),
        &[0.25, 0.75],
        1e-15,
    );
    assert_eq!(stationary(Chain::new([[0.0, 1.0], [1.0, 0.0]])).unwrap(), [0.5, 0.5]);
    assert_eq!(stationary(Chain::left_to_right(3, 0.5)).unwrap(), [0.0, 0.0, 1.0]);
    assert_eq!(
        stationary(Chain::ergodic(2, 1.0)),
        Err(Error::NoUniqueStationary { first: 0, second: 1 })
    );
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn a_step_leaves_the_stationary_distribution_unchanged(seed: u64, states in 1..12_usize) {
        match random::chain(&mut rng(seed), states).with_stationary_initial() {
            Ok(chain) => {
                let next = |to: usize| chain.transitions().zip(chain.initial()).map(|(row, p)| p * row[to]).sum();
                assert_all_close(&(0..states).map(next).collect::<Vec<_>>(), chain.initial(), 1e-14);
            }
            Err(error) => assert!(matches!(error, Error::NoUniqueStationary { .. }), "{error}"),
        }
    }
}

#[test]
fn samples_follow_the_chain_and_the_emissions() {
    let chain = Chain::new([[0.7, 0.3, 0.0], [0.0, 0.6, 0.4], [0.5, 0.0, 0.5]]).unwrap();
    let emissions = [0.0, 5.0, -5.0]
        .map(|mean| Gaussian::new([mean, 1.0], [[2.0, -1.0], [-1.0, 1.0]]).unwrap());
    let model = Hmm::new(chain.with_initial([0.0, 1.0, 0.0]).unwrap(), emissions).unwrap();
    let drawn = model.sample(&mut rng(1), 150_000).unwrap();
    assert_eq!(drawn, model.sample(&mut rng(1), 150_000).unwrap());
    assert_eq!(drawn.states[0], 1);

    for state in 0..3 {
        let (mut frames, mut moves) = (Statistics::covariances(2), Statistics::means(3));
        for (t, pair) in drawn.states.windows(2).enumerate().filter(|(_, pair)| pair[0] == state) {
            frames.add(drawn.frames().frame(t), 1.0);
            moves.add(&[0, 1, 2].map(|to| f64::from(to == pair[1])), 1.0);
        }
        assert_all_close(moves.mean(), model.chain().transitions_from(state), 0.01);
        assert_eq!(moves.mean()[(state + 2) % 3], 0.0);
        assert_all_close(frames.mean(), model.emissions()[state].mean(), 0.03);
        assert_all_close(frames.covariance(), &[2.0, -1.0, -1.0, 1.0], 0.06);
    }
}

#[test]
fn observations_of_any_type_can_be_drawn() {
    struct Always(char);
    impl hmmkit::emission::Emission for Always {
        type Observation = char;
        fn log_density(&self, x: &char) -> f64 {
            f64::from(*x == self.0).ln()
        }
    }
    impl Sample for Always {
        fn sample<R: hmmkit::rand::Rng + ?Sized>(
            &self,
            _: &mut R,
            x: &mut char,
        ) -> hmmkit::Result<()> {
            *x = self.0;
            Ok(())
        }
    }
    let model =
        Hmm::new(Chain::left_to_right(2, 0.0).unwrap(), [Always('a'), Always('b')]).unwrap();
    let mut letters = [' '; 3];
    assert_eq!(model.sample_into(&mut rng(1), &mut letters).unwrap(), [0, 1, 1]);
    assert_eq!(letters, ['a', 'b', 'b']);
    assert_close(model.log_likelihood(&letters).unwrap(), 0.0, 1e-15);
}

#[test]
fn the_long_run_is_the_mean_of_many_steps() {
    for seed in 0..60 {
        let rng = &mut rng(seed);
        let states = 1 + seed as usize % 7;
        // Few moves, so that many are reducible or periodic.
        let row = |_| {
            let mut row = vec![0.0; states];
            (0..2).for_each(|_| row[pick(rng, &Vec::from_iter(0..states))] += 0.5);
            row
        };
        let mut rows: Vec<_> = (0..states).map(row).collect();
        for state in (0..states).step_by(3).skip(seed as usize % 3) {
            rows[state] = (0..states).map(|to| f64::from(to == state)).collect();
        }
        let chain = Chain::new(rows).unwrap();
        let mean: Vec<_> =
            chain.occupancy(20_000).unwrap().iter().map(|frames| frames / 20_000.0).collect();
        assert_all_close(&chain.long_run(), &mean, 3e-3);
    }
}

#[test]
fn a_word_spends_its_dwell_time_in_each_state() {
    let word = Chain::with_end([[0.5, 0.5], [0.0, 0.875]], [0.0, 0.125])
        .unwrap()
        .with_initial([1.0, 0.0])
        .unwrap();
    assert_eq!(word.dwell_times(), [2.0, 8.0]);
    assert_eq!(word.occupancy(2).unwrap(), [1.5, 0.5]);
    assert_all_close(&word.occupancy(1000).unwrap(), &[2.0, 8.0], 1e-12);
    assert_all_close(&word.stationary().unwrap(), &[0.2, 0.8], 1e-15);
    assert_eq!(
        Chain::new([[1.0, 1e-30], [0.0, 1.0]]).unwrap().dwell_times(),
        [1.0 / 1e-30, f64::INFINITY]
    );
}
