//! `ln p(x) = x ln rate − rate − ln x!`. The M-step is `rate = mean`.

use rand::{Rng, RngExt};

use super::count;
use crate::Result;
use crate::emission::featured::{Featured, featured};
use crate::emission::special::stirling;
use crate::emission::{Safeguards, Statistics};
use crate::parameters::{Range, check};

/// Near a rate above this, the terms would cancel to worse than 1e-10, so they are taken together.
const LARGE: f64 = 2e4;

/// Counts whose variance equals their mean: `p(x) = rate^x exp(−rate) / x!`.
///
/// ```
/// # use hmmkit::emission::{Emission, Poisson};
/// let quakes = Poisson::new(3.0)?;
/// assert!((quakes.log_density(&[0.0]) + 3.0).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Poisson {
    rate: f64,
    log_rate: f64,
}

impl Poisson {
    /// From the rate.
    ///
    /// # Errors
    /// Unless it is positive and finite.
    pub fn new(rate: f64) -> Result<Self> {
        Ok(Self { rate: check("rate", rate, Range::Positive)?, log_rate: rate.ln() })
    }

    /// The rate, which is the mean.
    pub fn rate(&self) -> f64 {
        self.rate
    }
}

impl Featured<3> for Poisson {
    const COUNTS: bool = true;

    #[inline]
    fn supports(x: f64) -> bool {
        count::is_count(x)
    }

    #[inline]
    fn features(x: f64) -> [f64; 3] {
        let (leading, rest) = stirling(x);
        [x, leading, rest]
    }

    #[inline]
    fn kernel(&self, [x, leading, rest]: [f64; 3]) -> f64 {
        if self.rate > LARGE && x > self.rate / 2.0 && x < 2.0 * self.rate {
            return x * ((self.rate - x) / x).ln_1p() - (self.rate - x) - rest;
        }
        x * self.log_rate - self.rate - leading - rest
    }

    fn empty_statistics() -> Statistics {
        Statistics::means(1)
    }

    fn fitted(statistics: &Statistics, _: &Safeguards<'_>) -> Result<Self> {
        Self::new(statistics.mean()[0].max(count::LEAST_MEAN))
    }

    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<f64> {
        Some(rng.sample(rand_distr::Poisson::new(self.rate).ok()?))
    }
}

featured!(Poisson, default: 1.0);
