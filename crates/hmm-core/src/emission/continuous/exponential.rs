//! `ln p(x) = ln rate − rate · x`. The M-step is `rate = 1 / mean`.

use rand::{Rng, RngExt};

use crate::Result;
use crate::emission::featured::{Featured, featured};
use crate::emission::{Safeguards, Statistics};
use crate::parameters::{Range, check};

/// Waiting times: `p(x) = rate · exp(−rate · x)`, for `x ≥ 0`.
///
/// ```
/// # use hmmkit::emission::{Emission, Exponential};
/// let wait = Exponential::new(1.0)?;
/// assert!((wait.log_density(&[2.5]) + 2.5).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Exponential {
    rate: f64,
    log_rate: f64,
}

impl Exponential {
    /// From the rate.
    ///
    /// # Errors
    /// Unless it is positive and finite.
    pub fn new(rate: f64) -> Result<Self> {
        Ok(Self { rate: check("rate", rate, Range::Positive)?, log_rate: rate.ln() })
    }

    /// The rate: the reciprocal of the mean.
    pub fn rate(&self) -> f64 {
        self.rate
    }
}

impl Featured<1> for Exponential {
    #[inline]
    fn supports(x: f64) -> bool {
        x >= 0.0
    }

    #[inline]
    fn features(x: f64) -> [f64; 1] {
        [x]
    }

    #[inline]
    fn kernel(&self, [x]: [f64; 1]) -> f64 {
        self.log_rate - self.rate * x
    }

    fn fitted(statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<Self> {
        // The mean is also the standard deviation.
        Self::new(
            safeguards
                .at_least(statistics.mean()[0], safeguards.variance_floors()[0].sqrt())
                .recip(),
        )
    }

    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<f64> {
        Some(rng.sample::<f64, _>(rand_distr::Exp1) / self.rate)
    }
}

featured!(Exponential, default: 1.0);
