//! `ln p(x) = −½ ((x − mean) / sd)² − ln sd − ½ ln 2π`.

use std::fmt;

use super::axes::{Axes, along_axes};
use crate::Result;
use crate::emission::Safeguards;
use crate::parameters::{Range, check};

/// The Gaussian of one column: `p(x) = exp(−½ ((x − mean) / sd)²) / (sd √2π)`.
///
/// ```
/// # use hmmkit::emission::{Emission, Normal};
/// let normal = Normal::new(1.0, 2.0)?;
/// assert!((normal.log_density(&[3.0]) + 2.112085713764618).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Normal {
    axes: Axes,
    group: Option<String>,
}

impl Normal {
    /// From a mean and a standard deviation.
    ///
    /// # Errors
    /// Unless both are finite and `sd` is positive.
    pub fn new(mean: f64, sd: f64) -> Result<Self> {
        let (mean, sd) = (check("mean", mean, Range::Finite)?, check("sd", sd, Range::Positive)?);
        Ok(Self { axes: Axes::new(vec![mean], vec![sd])?, group: None })
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.axes.mean()[0]
    }

    /// The standard deviation.
    pub fn sd(&self) -> f64 {
        self.axes.sds[0]
    }

    fn current_variances(&self) -> (Vec<f64>, usize) {
        (vec![self.sd() * self.sd()], 1)
    }

    fn refit(
        mean: Vec<f64>,
        columns: &[(f64, f64, f64)],
        safeguards: &Safeguards<'_>,
    ) -> Result<Self> {
        Self::new(mean[0], safeguards.at_least(columns[0].1, columns[0].2).sqrt())
    }
}

along_axes!(Normal);

/// Mean 0 and standard deviation 1.
impl Default for Normal {
    fn default() -> Self {
        Self::new(0.0, 1.0).expect("valid constants")
    }
}

impl fmt::Debug for Normal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Normal").field("mean", &self.mean()).field("sd", &self.sd()).finish()
    }
}
