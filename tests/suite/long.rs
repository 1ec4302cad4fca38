//! What only long sequences and extreme values show.

use hmmkit::emission::{DiagonalGaussian, Gaussian};
use hmmkit::rand::RngExt;
use hmmkit::{Chain, Hmm, score_matrix, smooth_all, viterbi_all};

use crate::bad_input::assert_mentions;
use crate::contract::{assert_close, assert_exact, corpus};
use crate::oracle::{self, Table};
use crate::random::{self, normals, rng};

#[test]
fn a_state_that_lags_for_20_000_frames_comes_back_exactly() {
    // Each state is a million nats behind at some time, and they end level.
    let model = normals(Chain::new([[1.0, 0.0], [0.0, 1.0]]).unwrap(), &[(0.0, 1.0), (10.0, 1.0)]);
    let frames: Table = (0..40_000).map(|t| vec![if t < 20_000 { 10.0 } else { 0.0 }]).collect();
    assert_exact(&model, std::slice::from_ref(&frames));
    assert_close(model.smooth(&frames).unwrap().frame(0)[0], 0.5, 1e-8);
}

#[test]
fn sequences_too_long_to_keep_whole_match_the_oracle() {
    let rng = &mut rng(3);
    for chain in [Chain::ergodic(3, 0.99).unwrap(), Chain::left_to_right(3, 0.99999).unwrap()] {
        let model = normals(chain, &[(0.0, 1.0), (1.0, 1.0), (2.0, 0.5)]);
        assert_exact(&model, &[random::frames(rng, &model, 550_001)]);
    }
}

#[test]
fn a_tile_too_long_to_keep_whole_matches_the_oracle() {
    let rng = &mut rng(4);
    let model = normals(
        Chain::ergodic(9, 0.9).unwrap(),
        &(0..9).map(|k| (f64::from(k), 1.0)).collect::<Vec<_>>(),
    );
    assert_exact(
        &model,
        &[60_000, 59_000, 50_000, 45_000, 40_001].map(|len| random::frames(rng, &model, len)),
    );
}

#[test]
fn a_few_long_sequences_among_short_ones_match_the_oracle() {
    let (rng, model) =
        (&mut rng(5), normals(Chain::ergodic(2, 0.9).unwrap(), &[(0.0, 1.0), (2.0, 1.0)]));
    let lengths = [9, 70_000, 10, 11, 66_000, 12, 13];
    assert_exact(&model, &lengths.map(|len| random::frames(rng, &model, len)));
}

#[test]
fn a_long_sequence_under_a_sparse_chain_matches_the_oracle() {
    let row = |from: usize| {
        let mut row = [0.0; 13];
        for (to, probability) in [(from, 0.6), (from + 1, 0.3), (3 * from + 2, 0.1)] {
            row[to % 13] += probability;
        }
        row
    };
    let levels: Vec<_> = (0..13).map(|k| (f64::from(k), 1.0)).collect();
    let model = normals(Chain::new(std::array::from_fn::<_, 13, _>(row)).unwrap(), &levels);
    assert_exact(&model, &[random::frames(&mut rng(6), &model, 66_000)]);
}

#[test]
fn a_long_f32_total_does_not_drift() {
    let model = normals(Chain::ergodic(2, 0.5).unwrap(), &[(0.0, 1.0), (0.0, 1.0)]);
    let frames = 30_000_000;
    let expected = frames as f64 * -(0.125 + 0.5 * std::f64::consts::TAU.ln());
    assert_close(model.log_likelihood(&vec![0.5_f32; frames]).unwrap(), expected, 1e-6 * -expected);
}

#[test]
fn f32_keeps_a_narrow_state_far_from_zero() {
    let model = normals(Chain::ergodic(2, 0.9).unwrap(), &[(10_000.000_4, 0.1), (10_000.123, 0.1)]);
    assert_exact(&model, &[random::frames(&mut rng(5), &model, 300)]);
}

#[test]
fn f32_keeps_nearly_collinear_columns_and_extreme_units() {
    for unit in [1.0, 1e-25, 1e25] {
        let near = 1.0 - 1e-8;
        let covariance = [[1.0, near], [near, 1.0]].map(|row| row.map(|entry| entry * unit * unit));
        let emissions = [0.0, unit].map(|mean| Gaussian::new([mean, mean], covariance).unwrap());
        let model = Hmm::new(Chain::ergodic(2, 0.9).unwrap(), emissions).unwrap();
        assert_exact(&model, &[random::frames(&mut rng(6), &model, 100)]);
    }
}

#[test]
fn f32_keeps_log_densities_whose_terms_cancel() {
    // One standard deviation out, the log-densities of the columns sum to about zero.
    for sds in [[vec![25.0, 25.0], vec![0.0025; 2]], [vec![0.24; 3], vec![0.24; 4]]] {
        let sds: Vec<f64> = sds.concat().iter().flat_map(|&sd| [sd; 32]).collect();
        let variances: Vec<_> = sds.iter().map(|sd| sd * sd).collect();
        let emission = DiagonalGaussian::new(vec![0.0; sds.len()], variances).unwrap();
        let model = Hmm::new(Chain::ergodic(1, 1.0).unwrap(), [emission]).unwrap();
        let mut frames: Table = vec![sds.iter().map(|&sd| f64::from(sd as f32)).collect(); 100];
        assert_exact(&model, std::slice::from_ref(&frames));
        frames[0][0] = f64::NAN;
        assert_exact(&model, &[frames]);
    }
}

#[test]
fn many_dropped_terms_do_not_add_up() {
    // State 0 is reached by one move that plain `f32` keeps, and a thousand that it drops.
    for kept in [-83.4_f64, -93.4] {
        let mut rows = vec![vec![0.0; 1000]; 1000];
        for (state, row) in rows.iter_mut().enumerate() {
            row[0] = if state == 999 { kept } else { -120.01 }.exp2();
            row[state] = 1.0;
        }
        let reached = rows[1..].iter().map(|row| row[0] / 1000.0).sum::<f64>().ln();
        let mut table = vec![vec![0.34375; 1000], vec![f64::NEG_INFINITY; 1000]];
        (table[0][0], table[1][0]) = (f64::NEG_INFINITY, 0.0);
        let models = [Hmm::precomputed(Chain::new(rows).unwrap())];
        let score = score_matrix(&models, &corpus::<f32>(&[table], 1000)).unwrap().row(0)[0];
        assert_close(score, 0.34375 + reached, 2e-6);
    }
}

#[test]
fn an_enormous_outlier_does_not_blur_the_frames_after_it() {
    let model = normals(Chain::ergodic(2, 0.9).unwrap(), &[(0.0, 1.0), (5.0, 2.0)]);
    let frames = [0.0, 1e120, 0.0, 0.1, -0.2, 6.0, 5.0];
    assert_eq!(model.viterbi(&frames).unwrap().states[1..], [1, 0, 0, 0, 1, 1]);
    assert_eq!(model.smooth(&frames).unwrap().likeliest_states()[1..], [1, 0, 0, 0, 1, 1]);
    assert_close(model.log_likelihood(&frames).unwrap(), -1.25e239, 1e226);
}

#[test]
fn windows_give_the_straight_answer_whether_or_not_the_chain_forgets() {
    let rng = &mut rng(7);
    // From chains that forget in a few frames to one that never does.
    for (stay, spacing) in [(0.5, 2.0), (0.98, 0.5), (0.999, 0.05), (1.0 - 1e-12, 0.0)] {
        for (states, len) in [(2, 1536), (3, 3073), (3, 30_011), (26, 4000)] {
            let chain = Chain::ergodic(states, stay).unwrap();
            let start = random::normalised((1..=states).map(|k| k as f64).collect());
            let levels: Vec<_> = (0..states).map(|k| (spacing * k as f64, 1.0)).collect();
            let model = normals(chain.with_initial(start).unwrap(), &levels);
            let mut frames = random::frames(rng, &model, len);
            assert_exact(&model, std::slice::from_ref(&frames));
            // Nothing is forgotten across a gap.
            frames[len / 3..len / 2].fill(vec![f64::NAN]);
            assert_exact(&model, &[frames]);
        }
    }
}

#[test]
fn a_fault_deep_in_a_long_sequence_is_reported_at_its_own_frame() {
    let model = Hmm::precomputed(Chain::ergodic(2, 0.6).unwrap());
    let mut table = vec![vec![-1.0, -2.0]; 9000];
    table[7001] = vec![f64::NEG_INFINITY; 2];
    assert_exact(&model, std::slice::from_ref(&table));
    table[5003][1] = f64::NAN;
    crate::bad_input::assert_refused(
        model.smooth(&table),
        "frame 5003: the log-density of state 1 is NaN",
    );
}

#[test]
fn densities_that_are_read_ahead_report_the_first_fault() {
    let model = Hmm::precomputed(Chain::left_to_right(4, 0.9999).unwrap());
    let rng = &mut rng(8);
    let mut row = |_| (0..4).map(|_| -f64::from(rng.random::<f32>())).collect();
    let mut table: Table = (0..20_001).map(&mut row).collect();
    assert_exact(&model, std::slice::from_ref(&table));
    (table[12_345][2], table[12_900][0]) = (f64::NAN, f64::NAN);
    let message = "frame 12345: the log-density of state 2 is NaN";
    assert_mentions(viterbi_all(&model, &[&table]), message);
    assert_mentions(smooth_all(&model, &[&table]), message);
}

#[test]
fn an_empty_sequence_has_no_densities_to_read_ahead() {
    let emissions = vec![DiagonalGaussian::standard(3000).unwrap(); 100];
    let model = Hmm::new(Chain::ergodic(100, 0.5).unwrap(), emissions).unwrap();
    let paths = viterbi_all(&model, &corpus::<f64>(&[Table::new()], 3000)).unwrap();
    assert_eq!(paths[0].as_ref().map(|path| path.states.len()), Ok(0));
}

#[test]
fn what_a_window_scores_in_its_halo_does_not_leak() {
    // Each window starts in state 0, which can hardly emit its first frame.
    let chain = Chain::ergodic(2, 0.9).unwrap().with_initial([1.0, 0.0]).unwrap();
    let mut table = vec![vec![f64::from(-1e30_f32), -1.0]; 10_000];
    table[0][0] = -1.0;
    assert_exact(&Hmm::precomputed(chain), &[table]);
}

#[test]
fn surprises_after_an_outlier_keep_their_digits() {
    let model = normals(Chain::ergodic(2, 0.9).unwrap(), &[(0.0, 1.0), (3.0, 1.0)]);
    let surprises = model.filter(&[0.0, 1e10, 3.0]).unwrap().surprises;
    assert_close(
        -surprises[2],
        (0.9 + 0.1 * (-4.5_f64).exp()).ln() - 0.5 * std::f64::consts::TAU.ln(),
        1e-13,
    );
}

#[test]
fn a_sequence_scored_from_both_ends_matches_the_oracle() {
    for seed in 0..24 {
        let (rng, states) = (&mut rng(seed), [17, 40, 70][seed as usize % 3]);
        let model = Hmm::precomputed(random::chain_that_may_end(rng, states));
        let len =
            513 + (1 << 17) / model.chain().transitions().flatten().filter(|p| **p > 0.0).count();
        let table = random::table(rng, states, len);
        let answers = oracle::recursions(model.chain(), &oracle::ended(model.chain(), &table));
        let expected = answers.map_or(f64::NEG_INFINITY, |answers| answers.gains.iter().sum());
        let (models, size) = ([model], expected.abs().clamp(len as f64, 1e300));
        assert_close(score_matrix(&models, &[&table]).unwrap().row(0)[0], expected, 1e-10 * size);
        let single = corpus::<f32>(&[table], states);
        assert_close(score_matrix(&models, &single).unwrap().row(0)[0], expected, 1e-5 * size);
    }
}

#[test]
fn models_that_share_a_long_sequence_each_get_their_own_score() {
    // These forget at once, after the first halo, and never; the last finds the sequence impossible.
    let chains = [
        Chain::ergodic(2, 0.5),
        Chain::ergodic(2, 0.9),
        Chain::left_to_right(2, 0.9),
        Chain::ergodic(2, 1.0 - 1e-9),
    ];
    let mut models: Vec<_> = chains.map(|chain| Hmm::precomputed(chain.unwrap())).into();
    let stuck = Chain::new([[1.0, 0.0], [0.5, 0.5]]).unwrap().with_initial([1.0, 0.0]).unwrap();
    models.push(Hmm::precomputed(stuck));
    let rng = &mut rng(1);
    let mut table: Table = (0..9000).map(|_| vec![-rng.random::<f64>(), -0.5]).collect();
    table[8999][0] = f64::NEG_INFINITY;

    let many: Vec<_> = models.iter().cycle().take(45).cloned().collect();
    let scores = score_matrix(&many, std::slice::from_ref(&table)).unwrap().into_vec();
    for (index, model) in models.iter().enumerate() {
        let answers = oracle::recursions(model.chain(), &table);
        let expected = answers.map_or(f64::NEG_INFINITY, |answers| answers.gains.iter().sum());
        scores[index..].iter().step_by(5).for_each(|&score| assert_close(score, expected, 1e-7));
    }
}
