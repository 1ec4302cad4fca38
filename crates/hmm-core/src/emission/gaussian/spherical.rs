//! `ln p(x) = −½ (‖x − mean‖² / variance + width · ln 2π variance)`.

use std::fmt;

use super::axes::{Axes, along_axes};
use crate::emission::{Safeguards, Statistics};
use crate::parameters::{Range, check, check_width};
use crate::{IntoVector, Result};

/// A Gaussian whose columns are independent and share one variance.
///
/// ```
/// # use hmmkit::emission::{DiagonalGaussian, Emission, SphericalGaussian};
/// let sphere = SphericalGaussian::new([0.0, 1.0], 4.0)?;
/// let same = DiagonalGaussian::new([0.0, 1.0], [4.0, 4.0])?;
/// assert_eq!(sphere.log_density(&[2.0, 3.0]), same.log_density(&[2.0, 3.0]));
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone)]
pub struct SphericalGaussian {
    axes: Axes,
    variance: f64,
    group: Option<String>,
}

impl SphericalGaussian {
    /// From the mean of each column and the variance of all.
    ///
    /// # Errors
    /// Unless all are finite and the variance is positive.
    pub fn new(mean: impl IntoVector, variance: f64) -> Result<Self> {
        let mean = mean.to_vector();
        let sds = vec![check("variance", variance, Range::Positive)?.sqrt(); mean.len()];
        Ok(Self { axes: Axes::new(mean, sds)?, variance, group: None })
    }

    /// Mean 0 and variance 1 in each of `width` columns.
    ///
    /// # Errors
    /// If `width` is zero or above [`MAX_WIDTH`](crate::MAX_WIDTH).
    pub fn standard(width: usize) -> Result<Self> {
        Self::new(vec![0.0; check_width(width)?], 1.0)
    }

    /// The mean of each column.
    pub fn mean(&self) -> &[f64] {
        self.axes.mean()
    }

    /// The variance of every column.
    pub fn variance(&self) -> f64 {
        self.variance
    }

    fn current_variances(&self) -> (Vec<f64>, usize) {
        (vec![self.variance; self.mean().len()], 1)
    }

    fn refit(
        mean: Vec<f64>,
        columns: &[(f64, f64, f64)],
        safeguards: &Safeguards<'_>,
    ) -> Result<Self> {
        // A running mean gives equal variances back bit for bit.
        let mut average = Statistics::means(1);
        columns.iter().for_each(|&(weight, variance, _)| average.add(&[variance], weight));
        let floor = columns.iter().map(|&(.., floor)| floor).fold(f64::INFINITY, f64::min);
        // A frozen variance has no floor.
        let floor = if floor > 0.0 { floor.max(safeguards.most_noise()) } else { 0.0 };
        Self::new(mean, safeguards.at_least(average.mean_or(&[columns[0].1])[0], floor))
    }
}

along_axes!(SphericalGaussian);

impl fmt::Debug for SphericalGaussian {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SphericalGaussian")
            .field("mean", &self.mean())
            .field("variance", &self.variance)
            .finish()
    }
}
