//! Independent Gaussian columns: what the univariate, diagonal and spherical families share.
//!
//! A missing value drops out, of the density and of its column's statistics.

use std::f64::consts::TAU;

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::metric::Metric;
use crate::emission::Block;
use crate::parameters::{Range, check_each, check_width};
use crate::{Float, Result};

#[derive(Clone, Debug)]
pub(super) struct Axes {
    metric: Metric,
    pub sds: Vec<f64>,
    /// `ln(2π σ²)` of each column.
    log_scales: Vec<f64>,
}

impl Axes {
    /// `sds` must be valid, and as many as the means.
    pub fn new(mean: Vec<f64>, sds: Vec<f64>) -> Result<Self> {
        check_width(mean.len())?;
        check_each("mean", &mean, Range::Finite)?;
        let log_scales = sds.iter().map(|sd| 2.0 * sd.ln() + TAU.ln()).collect();
        Ok(Self { metric: Metric::diagonal(mean, &sds), sds, log_scales })
    }

    pub fn mean(&self) -> &[f64] {
        self.metric.mean()
    }

    pub fn log_density(&self, x: &[f64]) -> f64 {
        if !x.iter().any(|value| value.is_nan()) {
            return self.metric.log_peak() - 0.5 * self.metric.squared_distance(x);
        }
        let term = |k: usize| {
            -0.5 * (self.log_scales[k] + ((x[k] - self.mean()[k]) / self.sds[k]).powi(2))
        };
        (0..x.len()).filter(|&k| !x[k].is_nan()).map(term).sum()
    }

    pub fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
        if !block.has_missing() {
            return self.metric.fill(block, self.metric.log_peak(), -0.5, out);
        }
        self.metric.fill_present(block, &self.log_scales, -0.5, out);
    }

    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) {
        for ((x, mean), sd) in x.iter_mut().zip(self.mean()).zip(&self.sds) {
            *x = mean + sd * rng.sample::<f64, _>(StandardNormal);
        }
    }
}

/// Implements the traits for a family with the fields `axes` and `group`, and the methods
/// `current_variances()`, which also counts them, and `refit(mean, columns, safeguards)`, where each
/// column is its weight, its variance and its floor.
macro_rules! along_axes {
    ($family:ident) => {
        const _: () = {
            use rand::Rng;
            use $crate::emission::{Block, Emission, Safeguards, Sample, Statistics, Trainable};
            use $crate::{Float, Result};

            impl $family {
                /// Makes training give the same spread to every emission that names this `group`.
                pub fn tied(self, group: impl Into<String>) -> Self {
                    Self { group: Some(group.into()), ..self }
                }

                /// The group that it is [`tied`](Self::tied) to.
                pub fn group(&self) -> Option<&str> {
                    self.group.as_deref()
                }
            }

            impl PartialEq for $family {
                fn eq(&self, other: &Self) -> bool {
                    (self.axes.mean(), &self.axes.sds, &self.group)
                        == (other.axes.mean(), &other.axes.sds, &other.group)
                }
            }

            impl Emission for $family {
                type Observation = [f64];

                fn log_density(&self, x: &[f64]) -> f64 {
                    self.axes.log_density(x)
                }

                fn width(&self) -> Option<usize> {
                    Some(self.axes.sds.len())
                }

                fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
                    self.axes.log_densities(block, out);
                }
            }

            impl Sample for $family {
                fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) -> Result<()> {
                    self.axes.sample(rng, x);
                    Ok(())
                }
            }

            impl Trainable for $family {
                fn statistics(&self) -> Statistics {
                    let (width, (variances, parameters)) =
                        (self.axes.sds.len(), self.current_variances());
                    Statistics::columns(width).anchored(
                        self.group(),
                        self.axes.mean(),
                        variances,
                        parameters,
                    )
                }

                fn accumulate(
                    &self,
                    block: Block<'_>,
                    weights: &[f64],
                    statistics: &mut Statistics,
                ) {
                    statistics.add_columns(block, weights);
                }

                fn update(
                    &mut self,
                    statistics: &Statistics,
                    safeguards: &Safeguards<'_>,
                ) -> Result<()> {
                    let (current, weights) =
                        (self.current_variances().0, statistics.variance_weights());
                    let floors = safeguards.floors_for(statistics);
                    let column = |k: usize| match weights[k] {
                        0.0 => (0.0, current[k], floors[k].min(current[k])),
                        weight => (weight, statistics.covariance()[k], floors[k]),
                    };
                    let columns: Vec<_> = (0..current.len()).map(column).collect();
                    let fitted =
                        Self::refit(statistics.mean_or(self.axes.mean()), &columns, safeguards)?;
                    *self = Self { group: self.group.take(), ..fitted };
                    Ok(())
                }
            }
        };
    };
}
pub(super) use along_axes;
