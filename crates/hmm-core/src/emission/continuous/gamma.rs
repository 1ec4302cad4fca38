//! `ln p(x) = (shape − 1) ln x − x / scale − shape ln scale − ln Γ(shape)`.
//!
//! The M-step solves `ln shape − ψ(shape) = ln mean(x) − mean(ln x)`, and keeps the mean.

use hmm_kernels::Kernels;
use rand::{Rng, RngExt};

use crate::Result;
use crate::emission::featured::{Featured, concentration, featured};
use crate::emission::special::{LARGE_SHAPE, digamma, gamma_drop, gamma_peak, ln_gamma};
use crate::emission::{Safeguards, Statistics};
use crate::parameters::{Range, check};

/// Positive, skewed values: `p(x) = x^(shape − 1) exp(−x / scale) / (Γ(shape) scale^shape)`, for `x > 0`.
///
/// For data with exact zeros, wrap it in [`ZeroInflated`](crate::emission::ZeroInflated).
///
/// ```
/// # use hmmkit::emission::{Emission, Gamma};
/// let step = Gamma::new(2.0, 1.0)?;
/// assert!((step.log_density(&[1.0]) + 1.0).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Gamma {
    shape: f64,
    scale: f64,
    constant: f64,
}

impl Gamma {
    /// From the shape and the scale.
    ///
    /// # Errors
    /// Unless both are positive and finite.
    pub fn new(shape: f64, scale: f64) -> Result<Self> {
        let (shape, scale) =
            (check("shape", shape, Range::Shape)?, check("scale", scale, Range::Positive)?);
        Ok(Self { shape, scale, constant: -shape * scale.ln() - ln_gamma(shape) })
    }

    /// The shape.
    pub fn shape(&self) -> f64 {
        self.shape
    }

    /// The scale. The mean is `shape · scale`.
    pub fn scale(&self) -> f64 {
        self.scale
    }
}

impl Featured<2> for Gamma {
    #[inline]
    fn supports(x: f64) -> bool {
        x > 0.0
    }

    #[inline]
    fn features(x: f64) -> [f64; 2] {
        [x, x.ln()]
    }

    fn all_features([_, logs]: [&mut [f64]; 2], kernels: &dyn Kernels<f64>) {
        kernels.ln(logs);
    }

    #[inline]
    fn kernel(&self, [x, log]: [f64; 2]) -> f64 {
        let apart = x * self.scale.recip() - self.shape;
        if self.shape > LARGE_SHAPE && apart.abs() < 0.5 * self.shape {
            return gamma_peak(self.shape) - gamma_drop(self.shape, apart) - log;
        }
        (self.shape - 1.0) * log - x * self.scale.recip() + self.constant
    }

    fn fitted(statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<Self> {
        let (mean, mean_log) = (statistics.mean()[0], statistics.mean()[1]);
        let gap = mean.ln() - mean_log;
        let shape =
            concentration(safeguards, 0.55 / gap, |shape| shape.ln() - digamma(shape) - gap);
        Self::new(shape, mean / shape)
    }

    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<f64> {
        // A small shape can underflow to zero, which is outside the support.
        Some(
            rng.sample(rand_distr::Gamma::new(self.shape, self.scale).ok()?).max(f64::MIN_POSITIVE),
        )
    }
}

featured!(Gamma, default: 1.0, 1.0);
