//! `ln p(x) = −½ ((ln x − log_mean) / log_sd)² − ln(x · log_sd √2π)`: a normal in `ln x`.

use std::f64::consts::TAU;

use hmm_kernels::Kernels;
use rand::{Rng, RngExt};

use crate::Result;
use crate::emission::featured::{Featured, featured};
use crate::emission::{Safeguards, Statistics};
use crate::parameters::{Range, check};

/// Positive values whose logarithm is normal:
/// `p(x) = exp(−½ ((ln x − log_mean) / log_sd)²) / (x · log_sd √2π)`, for `x > 0`.
///
/// ```
/// # use hmmkit::emission::{Emission, LogNormal};
/// let size = LogNormal::new(0.0, 1.0)?;
/// assert!((size.log_density(&[1.0]) + 0.9189385332046727).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LogNormal {
    log_mean: f64,
    log_sd: f64,
    constant: f64,
}

impl LogNormal {
    /// From the mean and the standard deviation of `ln x`.
    ///
    /// # Errors
    /// Unless both are finite and `log_sd` is positive.
    pub fn new(log_mean: f64, log_sd: f64) -> Result<Self> {
        let (log_mean, log_sd) = (
            check("log_mean", log_mean, Range::Finite)?,
            check("log_sd", log_sd, Range::Positive)?,
        );
        Ok(Self { log_mean, log_sd, constant: -log_sd.ln() - 0.5 * TAU.ln() })
    }

    /// The mean of `ln x`.
    pub fn log_mean(&self) -> f64 {
        self.log_mean
    }

    /// The standard deviation of `ln x`.
    pub fn log_sd(&self) -> f64 {
        self.log_sd
    }
}

impl Featured<1> for LogNormal {
    #[inline]
    fn supports(x: f64) -> bool {
        x > 0.0
    }

    #[inline]
    fn features(x: f64) -> [f64; 1] {
        [x.ln()]
    }

    fn all_features([logs]: [&mut [f64]; 1], kernels: &dyn Kernels<f64>) {
        kernels.ln(logs);
    }

    #[inline]
    fn kernel(&self, [log]: [f64; 1]) -> f64 {
        self.constant - log - 0.5 * ((log - self.log_mean) * self.log_sd.recip()).powi(2)
    }

    fn empty_statistics() -> Statistics {
        Statistics::variances(1)
    }

    fn fitted(statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<Self> {
        // The variance of a logarithm is already a relative one.
        let floor = safeguards.most_concentration().recip();
        Self::new(
            statistics.mean()[0],
            safeguards.at_least(statistics.covariance()[0], floor).sqrt(),
        )
    }

    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<f64> {
        Some(
            rng.sample(rand_distr::LogNormal::new(self.log_mean, self.log_sd).ok()?)
                .max(f64::MIN_POSITIVE),
        )
    }
}

featured!(LogNormal, default: 0.0, 1.0);
