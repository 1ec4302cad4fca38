//! `ln p(x) = concentration · cos(x − mean) − ln 2π I₀(concentration)`.
//!
//! The M-step averages the unit vectors. Their direction is the mean, and their length is
//! `I₁ / I₀` of the concentration.

use std::f64::consts::{PI, TAU};

use hmm_kernels::Kernels;
use rand::{Rng, RngExt};

use crate::Result;
use crate::emission::featured::{self, Featured, featured};
use crate::emission::special::scaled_bessel;
use crate::emission::{Safeguards, Statistics};
use crate::parameters::{Range, check};

/// Angles in radians: `p(x) = exp(concentration · cos(x − mean)) / (2π I₀(concentration))`.
///
/// Any real number is an angle. Fitted means and samples lie from `−π` to `π`.
///
/// ```
/// # use hmmkit::emission::{Emission, VonMises};
/// let anywhere = VonMises::new(0.0, 0.0)?;
/// assert!((anywhere.log_density(&[2.0]) + std::f64::consts::TAU.ln()).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct VonMises {
    mean: f64,
    concentration: f64,
    direction: [f64; 2],
    log_peak: f64,
}

impl VonMises {
    /// From the mean direction and the concentration.
    ///
    /// # Errors
    /// Unless both are finite and the concentration is not negative.
    pub fn new(mean: f64, concentration: f64) -> Result<Self> {
        let mean = check("mean", mean, Range::Finite)?;
        let concentration = check("concentration", concentration, Range::NonNegative)?;
        let log_peak = -(TAU * scaled_bessel(0.0, concentration)).ln();
        Ok(Self { mean, concentration, direction: [mean.cos(), mean.sin()], log_peak })
    }

    /// The mean direction.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The concentration. Zero is uniform.
    pub fn concentration(&self) -> f64 {
        self.concentration
    }
}

impl Featured<2> for VonMises {
    #[inline]
    fn supports(x: f64) -> bool {
        x.is_finite()
    }

    #[inline]
    fn features(x: f64) -> [f64; 2] {
        let (sin, cos) = x.sin_cos();
        [cos, sin]
    }

    fn all_features([cosines, sines]: [&mut [f64]; 2], _: &dyn Kernels<f64>) {
        hmm_kernels::sin_cos(sines, cosines);
    }

    #[inline]
    fn kernel(&self, [cos, sin]: [f64; 2]) -> f64 {
        // 1 − cos(x − mean) is half the squared chord, which does not cancel near the mean.
        let chord = (cos - self.direction[0]).powi(2) + (sin - self.direction[1]).powi(2);
        self.log_peak - 0.5 * self.concentration * chord
    }

    fn fitted(statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<Self> {
        let (cos, sin) = (statistics.mean()[0], statistics.mean()[1]);
        let length = cos.hypot(sin);
        let guess = length * (2.0 - length * length) / (1.0 - length * length);
        let slope = |concentration| {
            length - scaled_bessel(1.0, concentration) / scaled_bessel(0.0, concentration)
        };
        Self::new(sin.atan2(cos), featured::concentration(safeguards, guess, slope))
    }

    /// By rejection from a normal in the angle, since `1 − cos θ ≥ 2θ² / π²`; or, for a broad
    /// density, from the uniform. At least a third of the proposals are accepted.
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<f64> {
        loop {
            let (angle, envelope) = if self.concentration < 1.0 {
                (rng.random_range(-PI..PI), 0.0)
            } else {
                let z: f64 = rng.sample(rand_distr::StandardNormal);
                (z * PI / (2.0 * self.concentration.sqrt()), -0.5 * z * z)
            };
            let density = -2.0 * (self.concentration.sqrt() * (angle / 2.0).sin()).powi(2);
            if angle.abs() <= PI && rng.random::<f64>().ln() < density - envelope {
                return Some((self.mean + angle + PI).rem_euclid(TAU) - PI);
            }
        }
    }
}

featured!(VonMises, default: 0.0, 1.0);
