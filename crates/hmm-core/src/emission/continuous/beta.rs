//! `ln p(x) = (alpha − 1) ln x + (beta − 1) ln(1 − x) − ln B(alpha, beta)`.
//!
//! The M-step solves `ψ(alpha) − mean(ln x) = ψ(beta) − mean(ln(1 − x)) = ψ(alpha + beta)`: for a
//! given sum the first equation fixes the split, and the second then fixes the sum.

use std::cell::Cell;

use hmm_kernels::Kernels;
use rand::{Rng, RngExt};

use crate::Result;
use crate::emission::featured::{Featured, concentration, featured};
use crate::emission::special::{
    LARGE_SHAPE, digamma, gamma_drop, gamma_peak, ln_gamma, ln_rising, peak,
};
use crate::emission::{Safeguards, Statistics};
use crate::parameters::{Range, check};

/// Proportions: `p(x) = x^(alpha − 1) (1 − x)^(beta − 1) / B(alpha, beta)`, for `0 < x < 1`.
///
/// ```
/// # use hmmkit::emission::{Emission, Beta};
/// let share = Beta::new(2.0, 1.0)?;
/// assert!((share.log_density(&[0.5])).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Beta {
    alpha: f64,
    beta: f64,
    constant: f64,
}

impl Beta {
    /// From the two shapes.
    ///
    /// # Errors
    /// Unless both are positive and finite.
    pub fn new(alpha: f64, beta: f64) -> Result<Self> {
        let (alpha, beta) =
            (check("alpha", alpha, Range::Shape)?, check("beta", beta, Range::Shape)?);
        let (small, large) = (alpha.min(beta), alpha.max(beta));
        Ok(Self { alpha, beta, constant: ln_rising(large, small) - ln_gamma(small) })
    }

    /// The shape that pulls towards one.
    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    /// The shape that pulls towards zero.
    pub fn beta(&self) -> f64 {
        self.beta
    }

    /// `ln (x (1 − x) p(x))` for large shapes. Out of line, it leaves the usual loop vectorised.
    #[inline(never)]
    fn near_peak(&self, x: f64) -> Option<f64> {
        let Self { alpha, beta, .. } = *self;
        // That is (alpha + beta) (x − mean).
        let apart = x * beta - (1.0 - x) * alpha;
        (apart.abs() < 0.5 * alpha.min(beta)).then(|| {
            let peak = gamma_peak(alpha) + gamma_peak(beta) - gamma_peak(alpha + beta);
            peak - gamma_drop(alpha, apart) - gamma_drop(beta, -apart)
        })
    }
}

impl Featured<3> for Beta {
    const TYPICAL: f64 = 0.5;

    #[inline]
    fn supports(x: f64) -> bool {
        x > 0.0 && x < 1.0
    }

    #[inline]
    fn features(x: f64) -> [f64; 3] {
        [x.ln(), (-x).ln_1p(), x]
    }

    fn all_features([logs, rests, _]: [&mut [f64]; 3], kernels: &dyn Kernels<f64>) {
        kernels.ln(logs);
        rests.iter_mut().for_each(|x| *x = -*x);
        kernels.scaled_ln_1p(rests, 0.0, 1.0);
    }

    #[inline]
    fn kernel(&self, [log, log_rest, x]: [f64; 3]) -> f64 {
        let Self { alpha, beta, constant } = *self;
        if alpha.min(beta) > LARGE_SHAPE
            && let Some(hump) = self.near_peak(x)
        {
            return hump - log - log_rest;
        }
        (alpha - 1.0) * log + (beta - 1.0) * log_rest + constant
    }

    fn empty_statistics() -> Statistics {
        Statistics::means(2)
    }

    fn fitted(statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<Self> {
        let (log, log_rest) = (statistics.mean()[0], statistics.mean()[1]);
        let shapes = |sum: f64, odds: f64| (sum * odds / (1.0 + odds), sum / (1.0 + odds));
        // Both guesses take ψ(x) for ln(x − ½).
        let (odds, guess) =
            (Cell::new((log - log_rest).exp()), 0.5 + 0.5 / (1.0 - log.exp() - log_rest.exp()));
        let split = |sum: f64| {
            let slope = |(alpha, beta)| log - digamma(alpha) - log_rest + digamma(beta);
            odds.set(peak([1e-30, 1e30], odds.get(), |odds| slope(shapes(sum, odds))));
            shapes(sum, odds.get())
        };
        let slope = |sum: f64| {
            let (alpha, beta) = split(sum);
            alpha * (log + digamma(sum) - digamma(alpha))
                + beta * (log_rest + digamma(sum) - digamma(beta))
        };
        let (alpha, beta) = split(concentration(safeguards, guess, slope));
        Self::new(alpha, beta)
    }

    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<f64> {
        // Small shapes can round to the ends, which are outside the support.
        Some(
            rng.sample(rand_distr::Beta::new(self.alpha, self.beta).ok()?)
                .clamp(f64::MIN_POSITIVE, 1.0_f64.next_down()),
        )
    }
}

featured!(Beta, default: 1.0, 1.0);
