//! Frames with gaps, against families that are built over the columns that are left.

use hmmkit::emission::{Emission, Gaussian, StudentT};
use hmmkit::nalgebra::{DMatrix, DVector};
use hmmkit::rand::RngExt;
use hmmkit::{Trainer, score_matrix};
use proptest::prelude::proptest;

use crate::contract::{assert_all_close, assert_close};
use crate::families::alone;
use crate::oracle::Table;
use crate::random::{self, cases, pick, rng};

fn observed(x: &[f64]) -> Vec<usize> {
    (0..x.len()).filter(|&column| !x[column].is_nan()).collect()
}

/// By the scalar method, and by the block method.
fn assert_marginals<E: Emission<Observation = [f64]>>(
    family: impl Fn(DVector<f64>, DMatrix<f64>) -> E,
    (mean, matrix): (&DVector<f64>, &DMatrix<f64>),
    frames: &Table,
    tolerance: f64,
) {
    let whole = [alone(family(mean.clone(), matrix.clone()))];
    let each: Vec<_> = frames.iter().map(|x| vec![x.clone()]).collect();
    for (x, score) in frames.iter().zip(score_matrix(&whole, &each).unwrap().into_vec()) {
        let seen = observed(x);
        if !seen.is_empty() {
            let part =
                family(mean.select_rows(&seen), matrix.select_rows(&seen).select_columns(&seen));
            let expected = part.log_density(&seen.iter().map(|&k| x[k]).collect::<Vec<_>>());
            let tolerance = tolerance * expected.abs().max(1.0);
            assert_close(whole[0].emissions()[0].log_density(x), expected, tolerance);
            assert_close(score, expected, tolerance);
        }
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn a_frame_with_gaps_has_the_density_of_its_marginal(seed: u64, width in 2..20_usize) {
        let rng = &mut rng(seed);
        let units = DVector::from_fn(width, |_, _| pick(rng, &[1e-9, 1.0, 1.0, 1e12]));
        let matrix = random::covariance(rng, width).component_mul(&(&units * units.transpose()));
        let mean = units.map(|unit| unit * rng.random_range(-1e3..1e3));
        let gaussian = |mean, matrix| Gaussian::new(mean, matrix).unwrap();
        let drawn = alone(gaussian(mean.clone(), matrix.clone())).sample(rng, 40).unwrap();
        let mut frames = [drawn.values().chunks(width).map(<[f64]>::to_vec).collect()];
        let share = pick(rng, &[0.05, 0.5, 0.9]);
        random::spoil(rng, &mut frames, share, f64::NAN);

        assert_marginals(gaussian, (&mean, &matrix), &frames[0], 1e-10);
        let student = |mean, matrix| StudentT::new(mean, matrix, 4.0).unwrap();
        assert_marginals(student, (&mean, &matrix), &frames[0], 1e-10);
    }

    #[test]
    fn an_iteration_takes_the_conditional_moments_of_the_gaps(seed: u64, width in 2..9_usize) {
        let rng = &mut rng(seed);
        let (mean, matrix) = (DVector::from_element(width, 3.0), random::covariance(rng, width));
        let model = alone(Gaussian::new(mean.clone(), matrix.clone()).unwrap());
        let mut frames = [random::frames(rng, &model, 150)];
        random::spoil(rng, &mut frames, 0.3, f64::NAN);
        frames[0].retain(|x| !observed(x).is_empty());

        let (mut first, mut second) = (DVector::zeros(width), DMatrix::zeros(width, width));
        for x in &frames[0] {
            let (seen, share) = (observed(x), 1.0 / frames[0].len() as f64);
            let (rows, offset) = (matrix.select_rows(&seen), DVector::from_column_slice(x) - &mean);
            let gain = rows.transpose() * rows.select_columns(&seen).try_inverse().unwrap();
            let expected = &mean + &gain * offset.select_rows(&seen);
            second += (&expected * expected.transpose() + &matrix - gain * rows) * share;
            first += expected * share;
        }
        let fit = Trainer::from_model(model).max_iterations(1).fit(&frames).unwrap();
        let fitted = &fit.model.emissions()[0];
        assert_all_close(fitted.mean(), first.as_slice(), 1e-10);
        let covariance = second - &first * first.transpose();
        assert_all_close(fitted.covariance().as_slice(), covariance.as_slice(), 1e-10);
    }
}

#[test]
fn nearly_equal_columns_cost_a_marginal_without_them_no_digits() {
    // Columns 0 and 2 differ by a variance of 1e-11, as after a fit to a repeated column.
    let mut matrix = random::covariance(&mut rng(1), 4)
        .select_rows(&[0, 1, 0, 2, 3])
        .select_columns(&[0, 1, 0, 2, 3]);
    matrix[(2, 2)] *= 1.0 + 1e-11;
    let gap = f64::NAN;
    let frames = vec![
        vec![gap, 1.0, gap, -2.0, 0.5],
        vec![gap, 1.0, 0.3, gap, 0.5],
        vec![0.3, 1.0, gap, 2.0, 0.5],
    ];
    let gaussian = |mean, matrix| Gaussian::new(mean, matrix).unwrap();
    assert_marginals(gaussian, (&DVector::zeros(5), &matrix), &frames, 1e-10);
}

#[test]
fn a_missing_column_leaves_no_trace_of_its_mean_or_its_likeness() {
    let gaussian = |mean, matrix| Gaussian::new(mean, matrix).unwrap();
    for (mean, correlation) in [(1.7e12, 0.999), (1e9, 1.0 - 1e-11), (1e15, 0.5)] {
        let matrix = DMatrix::from_vec(2, 2, vec![1.0, correlation, correlation, 1.0]);
        let mean = DVector::from_vec(vec![0.0, mean]);
        assert_marginals(gaussian, (&mean, &matrix), &vec![vec![0.7, f64::NAN]], 1e-10);
    }
    for (seed, noise) in (0..20).zip([1e-9, 1e-10, 1e-11, 1e-13].into_iter().cycle()) {
        let rng = &mut rng(seed);
        let root = DMatrix::<f64>::from_fn(6, 3, |_, _| rng.random_range(-1.0..1.0));
        let matrix = &root * root.transpose() + DMatrix::identity(6, 6) * noise;
        let only = |seen| (0..6).map(|k| if k == seen { 0.7 } else { f64::NAN }).collect();
        assert_marginals(
            gaussian,
            (&DVector::zeros(6), &matrix),
            &(0..6).map(only).collect(),
            1e-10,
        );
    }
}
