//! `ln p(x) = −½ Σ ((xₖ − meanₖ)² / varianceₖ + ln 2π varianceₖ)`.

use std::fmt;

use super::axes::{Axes, along_axes};
use crate::emission::Safeguards;
use crate::parameters::{Range, check_each, check_length, check_width};
use crate::{IntoVector, Result};

/// A Gaussian whose columns are independent, each with its own variance: a product of [`Normal`](super::Normal)s.
///
/// ```
/// # use hmmkit::emission::{DiagonalGaussian, Emission, Normal};
/// let both = DiagonalGaussian::new([0.0, 1.0], [1.0, 4.0])?;
/// // A missing column drops out.
/// assert_eq!(both.log_density(&[f64::NAN, 3.0]), Normal::new(1.0, 2.0)?.log_density(&[3.0]));
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone)]
pub struct DiagonalGaussian {
    axes: Axes,
    variances: Vec<f64>,
    group: Option<String>,
}

impl DiagonalGaussian {
    /// From the mean and the variance of each column.
    ///
    /// # Errors
    /// Unless they are as many, all finite, and the variances positive.
    pub fn new(mean: impl IntoVector, variances: impl IntoVector) -> Result<Self> {
        let (mean, variances) = (mean.to_vector(), variances.to_vector());
        check_length("variances", variances.len(), mean.len())?;
        check_each("variances", &variances, Range::Positive)?;
        let axes = Axes::new(mean, variances.iter().map(|variance| variance.sqrt()).collect())?;
        Ok(Self { axes, variances, group: None })
    }

    /// Mean 0 and variance 1 in each of `width` columns.
    ///
    /// # Errors
    /// If `width` is zero or above [`MAX_WIDTH`](crate::MAX_WIDTH).
    pub fn standard(width: usize) -> Result<Self> {
        Self::new(vec![0.0; check_width(width)?], vec![1.0; width])
    }

    /// The mean of each column.
    pub fn mean(&self) -> &[f64] {
        self.axes.mean()
    }

    /// The variance of each column.
    pub fn variances(&self) -> &[f64] {
        &self.variances
    }

    fn current_variances(&self) -> (Vec<f64>, usize) {
        (self.variances.clone(), self.variances.len())
    }

    fn refit(
        mean: Vec<f64>,
        columns: &[(f64, f64, f64)],
        safeguards: &Safeguards<'_>,
    ) -> Result<Self> {
        Self::new(
            mean,
            columns
                .iter()
                .map(|&(_, variance, floor)| safeguards.at_least(variance, floor))
                .collect::<Vec<_>>(),
        )
    }
}

along_axes!(DiagonalGaussian);

impl fmt::Debug for DiagonalGaussian {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DiagonalGaussian")
            .field("mean", &self.mean())
            .field("variances", &self.variances)
            .finish()
    }
}
