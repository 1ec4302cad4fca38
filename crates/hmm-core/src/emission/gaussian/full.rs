//! `ln p(x) = −½ ((x − mean)ᵀ Σ⁻¹ (x − mean) + ln det 2πΣ)`.

use std::fmt;

use nalgebra::DMatrix;
use rand::Rng;

use super::ellipsoid::Ellipsoid;
use super::metric::Metric;
use crate::emission::{Block, Emission, Safeguards, Sample, Statistics, Trainable};
use crate::{Float, IntoMatrix, IntoVector, Result};

/// The Gaussian with a full covariance matrix:
/// `p(x) = exp(−½ (x − mean)ᵀ Σ⁻¹ (x − mean)) / √det 2πΣ`.
///
/// A partly missing frame gets the exact marginal of the columns that it has.
///
/// ```
/// # use hmmkit::emission::{Emission, Gaussian, Normal};
/// let winter = Gaussian::new([48.0, 28.0], [[9.0, 1.0], [1.0, 4.0]])?;
/// let low = Normal::new(28.0, 2.0)?;
/// assert!((winter.log_density(&[f64::NAN, 30.0]) - low.log_density(&[30.0])).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Gaussian {
    pub(in crate::emission) ellipsoid: Ellipsoid,
    group: Option<String>,
}

impl Gaussian {
    /// From a mean and a covariance matrix.
    ///
    /// # Errors
    /// Unless their sizes agree, all is finite, and the matrix is symmetric and positive definite.
    pub fn new(mean: impl IntoVector, covariance: impl IntoMatrix) -> Result<Self> {
        Ok(Self {
            ellipsoid: Ellipsoid::new(mean.to_vector(), "covariance", &covariance.to_rows())?,
            group: None,
        })
    }

    /// Mean 0 and the identity matrix, in `width` columns.
    ///
    /// # Errors
    /// If `width` is zero or above [`MAX_WIDTH`](crate::MAX_WIDTH).
    pub fn standard(width: usize) -> Result<Self> {
        Ok(Self { ellipsoid: Ellipsoid::standard(width)?, group: None })
    }

    /// Makes training give the same covariance to every emission that names this `group`.
    pub fn tied(self, group: impl Into<String>) -> Self {
        Self { group: Some(group.into()), ..self }
    }

    /// The group that it is [`tied`](Self::tied) to.
    pub fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// The mean of each column.
    pub fn mean(&self) -> &[f64] {
        self.ellipsoid.mean()
    }

    /// The covariance matrix.
    pub fn covariance(&self) -> &DMatrix<f64> {
        &self.ellipsoid.matrix
    }
}

impl Emission for Gaussian {
    type Observation = [f64];

    fn log_density(&self, x: &[f64]) -> f64 {
        let (margin, squared) = self.ellipsoid.measure(x);
        margin.log_peak - 0.5 * squared
    }

    fn width(&self) -> Option<usize> {
        Some(self.mean().len())
    }

    fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
        if !block.has_missing() {
            let fill = if self.group.is_some() { Metric::fill_tied } else { Metric::fill };
            return fill(&self.ellipsoid.metric, block, self.ellipsoid.whole().log_peak, -0.5, out);
        }
        self.ellipsoid.measure_all(block, |margin, frames, squared| {
            frames.iter().for_each(|&t| out[t] = F::from_f64(margin.log_peak - 0.5 * squared[t]));
        });
    }
}

impl Sample for Gaussian {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) -> Result<()> {
        self.ellipsoid.sample(rng, 1.0, x);
        Ok(())
    }
}

impl Trainable for Gaussian {
    fn statistics(&self) -> Statistics {
        let (width, covariance) = (self.mean().len(), self.covariance().as_slice().to_vec());
        Statistics::covariances(width).anchored(
            self.group(),
            self.mean(),
            covariance,
            width * (width + 1) / 2,
        )
    }

    fn accumulate(&self, block: Block<'_>, weights: &[f64], statistics: &mut Statistics) {
        self.ellipsoid.accumulate(block, weights, weights, statistics);
    }

    fn update(&mut self, statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<()> {
        let mean = statistics.mean_or(self.mean());
        let (covariance, floors) = (statistics.covariance(), safeguards.floors_for(statistics));
        let fit = || Ellipsoid::floored(&mean, covariance, &floors, safeguards);
        self.ellipsoid = match self.group() {
            Some(group) => safeguards.once_for(group, [covariance, &floors], fit)?.moved(mean)?,
            None => fit()?,
        };
        Ok(())
    }

    fn seed(
        &mut self,
        block: Block<'_>,
        weights: &[f64],
        safeguards: &Safeguards<'_>,
        _: &mut dyn Rng,
    ) -> Result<()> {
        if !safeguards.holds_gaussians() {
            self.ellipsoid = Ellipsoid::seeded(block, weights, safeguards)?;
        }
        Ok(())
    }
}

impl PartialEq for Gaussian {
    fn eq(&self, other: &Self) -> bool {
        (self.mean(), self.covariance(), &self.group)
            == (other.mean(), other.covariance(), &other.group)
    }
}

impl fmt::Debug for Gaussian {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gaussian")
            .field("mean", &self.mean())
            .field("covariance", &self.covariance().to_rows())
            .finish()
    }
}
