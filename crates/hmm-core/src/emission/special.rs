//! Special functions, and the root finder of the M-steps that have no closed form.

use std::f64::consts::TAU;
use std::sync::LazyLock;

pub(super) use libm::lgamma as ln_gamma;
pub(super) use statrs::function::gamma::digamma;

use super::discrete::count;

/// `ln n!` for a whole `n`.
#[inline]
pub(super) fn ln_factorial(n: f64) -> f64 {
    static SMALL: LazyLock<Vec<f64>> =
        LazyLock::new(|| (1..=2048).map(|n| ln_gamma(f64::from(n))).collect());
    SMALL.get(count::short_index(n)).copied().unwrap_or_else(|| ln_gamma(n + 1.0))
}

/// `ln n!` in two parts: `n ln n − n`, and the rest.
#[inline]
pub(super) fn stirling(n: f64) -> (f64, f64) {
    static SMALL: LazyLock<Vec<(f64, f64)>> =
        LazyLock::new(|| (0..512).map(f64::from).map(parts).collect());
    fn parts(n: f64) -> (f64, f64) {
        let leading = n * n.max(1.0).ln() - n;
        (
            leading,
            if n < 100.0 {
                ln_gamma(n + 1.0) - leading
            } else {
                0.5 * (TAU * n).ln() + stirling_tail(n)
            },
        )
    }
    SMALL.get(count::short_index(n)).copied().unwrap_or_else(|| parts(n))
}

/// The tail of Stirling's series, exact to rounding from 100 up.
fn stirling_tail(z: f64) -> f64 {
    (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * z * z)) / (z * z)) / z
}

/// Above this shape `k`, the terms of `k ln x − x − ln Γ(k)` would cancel near `x = k` to worse than
/// 1e-12. There it is [`gamma_peak`] less [`gamma_drop`].
pub(super) const LARGE_SHAPE: f64 = 1e3;

/// That sum at `x = k`.
pub(super) fn gamma_peak(shape: f64) -> f64 {
    0.5 * (shape / TAU).ln() - stirling_tail(shape)
}

/// How much less it is at `x = k + apart`.
pub(super) fn gamma_drop(shape: f64, apart: f64) -> f64 {
    apart - shape * (apart / shape).ln_1p()
}

/// `ln Γ(a + n) − ln Γ(a)`. For a large `a` the two would cancel, so Stirling's series is
/// subtracted term by term.
pub(super) fn ln_rising(a: f64, n: f64) -> f64 {
    if a < 100.0 {
        return ln_gamma(a + n) - ln_gamma(a);
    }
    (a + n - 0.5) * (n / a).ln_1p() + n * (a.ln() - 1.0) + stirling_tail(a + n) - stirling_tail(a)
}

/// `exp(−x) Iₙ(x)`, the scaled modified Bessel function of order 0 or 1, for `x ≥ 0`.
pub(super) fn scaled_bessel(order: f64, x: f64) -> f64 {
    let sum = |first: f64, ratio: &dyn Fn(f64) -> f64| {
        let (mut term, mut sum, mut k) = (first, first, 1.0);
        while term.abs() > 1e-18 * sum {
            term *= ratio(k);
            (sum, k) = (sum + term, k + 1.0);
        }
        sum
    };
    if x < 30.0 {
        sum((x / 2.0).powf(order), &|k| x * x / (4.0 * k * (k + order))) * (-x).exp()
    } else {
        // The asymptotic series, whose terms pass the cut-off long before they grow again.
        sum(1.0, &|k| ((2.0 * k - 1.0).powi(2) - 4.0 * order * order) / (8.0 * k * x))
            / (TAU.sqrt() * x.sqrt())
    }
}

/// Where `slope` changes from positive to negative between the positive `ends`, or the end that it
/// leans to: the maximum of a function with that slope.
///
/// It strides away from the `guess` until it has passed the place, bisects the logarithm until the
/// ends are near, and then takes secant steps. Halving the slope at the end that stays (the
/// Illinois rule) makes both ends close in.
pub(super) fn peak(mut ends: [f64; 2], guess: f64, slope: impl Fn(f64) -> f64) -> f64 {
    let (mut slopes, mut last_moved, mut stride) = ([f64::NAN; 2], 0, 1.0);
    while ends[1] > ends[0] * (1.0 + 1e-12) {
        let secant = ends[0] + (ends[1] - ends[0]) * slopes[0] / (slopes[0] - slopes[1]);
        let is_near = ends[1] < 2.0 * ends[0] && ends[0] < secant && secant < ends[1];
        let stridden = if last_moved == 0 { guess * stride } else { guess / stride };
        let next = match () {
            _ if is_near => secant,
            _ if (ends[0]..=ends[1]).contains(&stridden) => stridden,
            _ => ends[0].sqrt() * ends[1].sqrt(),
        };
        // 1, 1.1, 1.3, 1.9, 4.2, 19, 400: short while the guess may be good, and then ever longer.
        stride = 1.1 * stride.powi(2);
        let found = slope(next);
        if is_near && found == 0.0 {
            return next;
        }
        let moved = usize::from(found <= 0.0 || found.is_nan());
        if is_near && moved == last_moved {
            slopes[1 - moved] /= 2.0;
        }
        (ends[moved], slopes[moved], last_moved) = (next, found, moved);
    }
    ends[1]
}

/// `ln Σ exp(term)`, in one pass.
pub(crate) fn log_sum_exp(terms: impl Iterator<Item = f64>) -> f64 {
    let (top, sum) = terms.fold((f64::MIN, 0.0), |(top, sum), term| {
        let ratio = (-(term - top).abs()).exp();
        if term > top { (term, sum * ratio + 1.0) } else { (top, sum + ratio) }
    });
    top + f64::ln(sum)
}
