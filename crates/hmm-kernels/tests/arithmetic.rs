//! Each slice kernel against scalar arithmetic, on every back end and at every length of tail.
//! The trellis kernels are tested through whole models, in the `hmmkit` crate.

use hmm_kernels::{Backend, Columns, Float, Kernels, QuadraticForm};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

macro_rules! everywhere {
    ($($name:ident),*) => {
        mod everywhere {
            $(#[test]
            fn $name() {
                for backend in super::Backend::available() {
                    super::$name::<f32>(backend.kernels());
                    super::$name::<f64>(backend.kernels());
                }
            })*
        }
    };
}

everywhere!(
    exp_is_within_two_ulps,
    ln_is_within_two_ulps,
    checks_see_every_position,
    rows_become_columns,
    quadratic_forms_match,
    moments_match
);

fn special_values<F: Float>() -> [F; 12] {
    let (tiny, subnormal) = (F::min_positive_value(), F::min_positive_value() * F::epsilon());
    let one = F::one();
    [
        F::neg_infinity(),
        F::min_value(),
        -one,
        -F::zero(),
        F::zero(),
        subnormal,
        tiny - subnormal,
        tiny,
        one,
        F::max_value(),
        F::infinity(),
        F::nan(),
    ]
}

fn assert_within_two_ulps<F: Float>(
    inputs: &[F],
    kernel: impl Fn(&mut [F]),
    exact: fn(f64) -> f64,
) {
    let mut outputs = inputs.to_vec();
    kernel(&mut outputs);
    for (&x, found) in inputs.iter().zip(outputs) {
        let expected = F::from_f64(exact(x.into()));
        let ulp =
            F::from_f64(expected.abs().max(F::min_positive_value()).into().log2().floor().exp2())
                * F::epsilon();
        let same = found == expected || (found.is_nan() && expected.is_nan());
        assert!(
            same || (expected.is_finite() && (found - expected).abs() <= ulp + ulp),
            "at {x:?}: {found:?} for {expected:?}"
        );
    }
}

/// The logarithms of the least subnormal and the greatest float.
fn log_range<F: Float>() -> (f64, f64) {
    ((F::min_positive_value() * F::epsilon()).into().ln(), F::max_value().into().ln())
}

fn draws<F: Float>(low: f64, high: f64, map: fn(f64) -> f64) -> Vec<F> {
    let mut rng = StdRng::seed_from_u64(1);
    (0..100_001).map(|_| F::from_f64(map(rng.random_range(low..high)))).collect()
}

fn exp_is_within_two_ulps<F: Float>(kernels: &dyn Kernels<F>) {
    let (low, high) = log_range::<F>();
    let inputs = [
        special_values().to_vec(),
        draws(low - 5.0, high + 5.0, |x| x),
        draws(-1.0, 1.0, |x| x),
        draws(0.0, high, |x| -x.exp()),
    ];
    assert_within_two_ulps(&inputs.concat(), |values| kernels.exp(values), f64::exp);
}

fn ln_is_within_two_ulps<F: Float>(kernels: &dyn Kernels<F>) {
    let (low, high) = log_range::<F>();
    let inputs = [
        special_values().to_vec(),
        draws(low, high, f64::exp),
        draws(0.5, 2.0, |x| x),
        draws(-1e-6, 1e-6, f64::exp),
    ];
    assert_within_two_ulps(&inputs.concat(), |values| kernels.ln(values), f64::ln);
}

fn checks_see_every_position<F: Float>(kernels: &dyn Kernels<F>) {
    for (len, position) in (1..35).flat_map(|len| (0..len).map(move |position| (len, position))) {
        for value in special_values::<F>() {
            let mut values = vec![F::one(); len];
            values[position] = value;
            assert_eq!(kernels.all_finite(&values), value.is_finite());
            assert_eq!(kernels.all_log_densities(&values), value < F::infinity());
            assert_eq!(kernels.none_infinite(&values), !value.is_infinite());
            let mut found = Vec::new();
            kernels.find_nans(&values.repeat(3), &mut found);
            let places = [position, len + position, 2 * len + position];
            assert_eq!(found, if value.is_nan() { &places[..] } else { &[] });
        }
    }
}

fn rows_become_columns<F: Float>(kernels: &dyn Kernels<F>) {
    let value = |lane, step, column| F::from_f64((10_000 * lane + 100 * step + column) as f64);
    for (steps, width) in (1..20).flat_map(|steps| (1..20).map(move |width| (steps, width))) {
        for lanes in [1, F::LANES / 2, F::LANES] {
            let length = |lane: usize| (steps + 3_usize).saturating_sub(lane).max(1);
            let sequence =
                |lane| (0..length(lane) * width).map(move |k| value(lane, k / width, k % width));
            let sequences: Vec<Vec<_>> = (0..lanes).map(|lane| sequence(lane).collect()).collect();
            let sequences: Vec<_> = sequences.iter().map(Vec::as_slice).collect();
            let mut out = vec![F::zero(); width * Columns::<F>::stride(steps * lanes)];
            kernels.to_columns(&sequences, steps, width, &mut out);
            for column in 0..width {
                let expected =
                    |t: usize| value(t % lanes, (t / lanes).min(length(t % lanes) - 1), column);
                let expected: Vec<_> = (0..steps * lanes).map(expected).collect();
                assert_eq!(Columns::new(&out, steps * lanes).column(column), expected);
            }
        }
    }
}

#[test]
fn sines_and_cosines_are_right_to_rounding_at_any_size() {
    let rng = &mut StdRng::seed_from_u64(1);
    for size in [1e-9, 4.0, 1e3, 1e6, 1e7, 1e300] {
        let angles: Vec<f64> = (0..1003).map(|_| rng.random_range(-size..size)).collect();
        let (mut sines, mut cosines) = (angles.clone(), angles.clone());
        hmm_kernels::sin_cos(&mut sines, &mut cosines);
        for (x, (sin, cos)) in angles.iter().zip(sines.iter().zip(cosines)) {
            assert!((sin - x.sin()).abs().max((cos - x.cos()).abs()) <= f64::EPSILON, "{x}");
        }
    }
}

/// Values near `level`, with NaN as padding, and their rows.
fn frames<F: Float>(
    rng: &mut StdRng,
    len: usize,
    width: usize,
    level: f64,
) -> (Vec<F>, Vec<Vec<f64>>) {
    let stride = Columns::<F>::stride(len);
    let value = |index| {
        if index % stride < len {
            F::from_f64(level + rng.random_range(-1.0..1.0))
        } else {
            F::nan()
        }
    };
    let values: Vec<_> = (0..width * stride).map(value).collect();
    let rows =
        (0..len).map(|t| (0..width).map(|k| values[k * stride + t].into()).collect()).collect();
    (values, rows)
}

fn shapes() -> impl Iterator<Item = (usize, usize)> {
    (1..35)
        .chain([63, 64, 65, 127, 128, 129, 200, 256])
        .flat_map(|len| (1..19).map(move |width| (len, width)))
}

fn quadratic_forms_match<F: Float>(kernels: &dyn Kernels<F>) {
    let rng = &mut StdRng::seed_from_u64(2);
    for (len, width) in shapes() {
        let level = if len % 2 == 0 { 0.0 } else { 1e5 };
        let (values, rows) = frames::<F>(rng, len, width, level);
        let mean: Vec<_> = (0..width).map(|_| level + rng.random_range(-1.0..1.0)).collect();
        let entry = |i: usize, j: usize| ((3 * i + 7 * j + 1) as f64).sin();
        let diagonal: Vec<_> = (0..width).map(|k| entry(k, k)).collect();
        for (form, band) in [
            (QuadraticForm::diagonal(&mean, &diagonal), 0),
            (QuadraticForm::triangular(&mean, entry), width),
        ] {
            let mut out = vec![F::nan(); len];
            kernels.quadratic(&form, Columns::new(&values, len), -3.0, -0.5, &mut out);
            for (found, x) in out.into_iter().zip(&rows) {
                let z = |i: usize| {
                    (i.saturating_sub(band)..=i)
                        .map(|j| entry(i, j) * (x[j] - mean[j]))
                        .sum::<f64>()
                };
                let expected = -3.0 - 0.5 * (0..width).map(|i| z(i).powi(2)).sum::<f64>();
                assert!(
                    (found.into() / expected - 1.0).abs() < 16.0 * F::epsilon().into(),
                    "{found} for {expected}"
                );
            }
        }
    }
}

fn moments_match<F: Float>(kernels: &dyn Kernels<F>) {
    let rng = &mut StdRng::seed_from_u64(3);
    for (len, width) in shapes() {
        let (values, rows) = frames::<F>(rng, len, width, 1000.0);
        let weights: Vec<_> =
            (0..len).map(|t| F::from_f64(if t % 3 == 1 { 0.0 } else { rng.random() })).collect();
        let sum = |term: &dyn Fn(&[f64]) -> f64| {
            rows.iter().zip(&weights).map(|(x, &weight)| weight.into() * term(x)).sum::<f64>()
        };
        let total = sum(&|_| 1.0);
        let assert_close = |found: f64, expected: f64, size: f64| {
            assert!(
                (found - expected).abs() <= 16.0 * F::epsilon().into() * size,
                "{found} for {expected}"
            );
        };
        // Each column lacks other frames, and some lack the heaviest.
        let (mut holed, mut found) = (values.clone(), vec![[f64::NAN; 3]; width]);
        let lacks = |t: usize, k: usize| (t + k).is_multiple_of(4);
        for (k, column) in holed.chunks_mut(Columns::<F>::stride(len)).enumerate() {
            (0..len).filter(|&t| lacks(t, k)).for_each(|t| column[t] = F::nan());
        }
        kernels.present_moments(Columns::new(&holed, len), &weights, &mut found);
        for (k, [weight, mean, scatter]) in found.into_iter().enumerate() {
            let present =
                (0..len).filter(|&t| !lacks(t, k)).map(|t| (weights[t].into(), rows[t][k]));
            let sum = |term: &dyn Fn(f64) -> f64| {
                present.clone().map(|(w, x): (f64, _)| w * term(x)).sum()
            };
            assert_close(weight, sum(&|_| 1.0), total);
            assert_close(mean * weight, sum(&|x| x), 1000.0 * total);
            assert_close(scatter, sum(&|x| (x - mean).powi(2)), 1000.0 * total);
        }
        for entries in [0, width, width * width] {
            let (mut mean, mut scatter) = (vec![f64::NAN; width], vec![f64::NAN; entries]);
            assert_close(
                kernels.moments(Columns::new(&values, len), &weights, &mut mean, &mut scatter),
                total,
                total,
            );
            (0..width).for_each(|k| assert_close(mean[k], sum(&|x| x[k]) / total, 1000.0));
            for (index, &found) in scatter.iter().enumerate() {
                let (i, j) =
                    if entries == width { (index, index) } else { (index / width, index % width) };
                assert_close(
                    found,
                    sum(&|x| (x[i] - mean[i]) * (x[j] - mean[j])),
                    total * if F::IS_SINGLE { 1000.0 } else { 1.0 },
                );
            }
        }
    }
}
