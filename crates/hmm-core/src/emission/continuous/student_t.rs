//! `ln p(x) = ln Γ((ν + d) / 2) − ln Γ(ν / 2) − ½ ln det πνΣ − (ν + d) / 2 · ln(1 + δ² / ν)`, where
//! `δ` is the Mahalanobis distance.
//!
//! It is a Gaussian whose precision is scaled by a hidden gamma variable `u`. EM weights each frame
//! by `E[u] = (ν + d) / (ν + δ²)`, and takes `ν` from `ln(ν / 2) − ψ(ν / 2) + 1 + mean(E[ln u − u]) = 0`.

use std::fmt;

use nalgebra::DMatrix;
use rand::{Rng, RngExt};

use crate::emission::gaussian::{Ellipsoid, Margin};
use crate::emission::special::{digamma, ln_rising, peak};
use crate::emission::{Block, Emission, Safeguards, Sample, Statistics, Trainable, in_double};
use crate::parameters::{Range, check};
use crate::{Error, Float, IntoMatrix, IntoVector, Result};

/// The degrees of freedom that training starts from, and those that it stays between.
const FIRST_DOF: f64 = 10.0;
const FITTED_DOF: [f64; 2] = [0.5, 1e6];

/// Heavy tails, in one column or several:
/// `p(x) ∝ (1 + (x − location)ᵀ Σ⁻¹ (x − location) / dof)^(−(dof + width) / 2)`.
///
/// A partly missing frame gets the exact marginal. Training fits the degrees of freedom too.
///
/// ```
/// # use hmmkit::emission::{Emission, StudentT};
/// let cauchy = StudentT::univariate(0.0, 1.0, 1.0)?;
/// assert!((cauchy.log_density(&[1.0]) + std::f64::consts::TAU.ln()).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone)]
pub struct StudentT {
    ellipsoid: Ellipsoid,
    dof: f64,
    /// For a frame with no gaps.
    excess: f64,
}

impl StudentT {
    /// From the location, the scale matrix `Σ` and the degrees of freedom.
    ///
    /// # Errors
    /// Unless the sizes agree, all is finite, `Σ` is symmetric and positive definite, and `dof` is positive.
    pub fn new(location: impl IntoVector, scale_matrix: impl IntoMatrix, dof: f64) -> Result<Self> {
        let ellipsoid =
            Ellipsoid::new(location.to_vector(), "scale_matrix", &scale_matrix.to_rows())?;
        Ok(Self::from_parts(ellipsoid, check("dof", dof, Range::Shape)?))
    }

    /// For one column, where `Σ` is `scale²`.
    ///
    /// # Errors
    /// Unless all is finite, and `scale` and `dof` are positive.
    pub fn univariate(location: f64, scale: f64, dof: f64) -> Result<Self> {
        Self::new([location], [[check("scale", scale, Range::Positive)?.powi(2)]], dof)
    }

    /// Location 0, the identity matrix and 10 degrees of freedom, in `width` columns.
    ///
    /// # Errors
    /// If `width` is zero or above [`MAX_WIDTH`](crate::MAX_WIDTH).
    pub fn standard(width: usize) -> Result<Self> {
        Ok(Self::from_parts(Ellipsoid::standard(width)?, FIRST_DOF))
    }

    fn from_parts(ellipsoid: Ellipsoid, dof: f64) -> Self {
        Self { excess: excess(dof, ellipsoid.mean().len()), ellipsoid, dof }
    }

    /// The centre.
    pub fn location(&self) -> &[f64] {
        self.ellipsoid.mean()
    }

    /// `Σ`. Above 2 degrees of freedom, the covariance is `Σ · dof / (dof − 2)`.
    pub fn scale_matrix(&self) -> &DMatrix<f64> {
        &self.ellipsoid.matrix
    }

    /// The degrees of freedom.
    pub fn dof(&self) -> f64 {
        self.dof
    }

    /// The peak of a marginal, and the power of its tail.
    fn terms(&self, Margin { width, log_peak }: Margin) -> (f64, f64) {
        let excess =
            if width == self.location().len() { self.excess } else { excess(self.dof, width) };
        (log_peak + excess, -0.5 * (self.dof + width as f64))
    }

    fn at_distance(&self, (log_peak, power): (f64, f64), squared: f64) -> f64 {
        log_peak + power * (squared / self.dof).ln_1p()
    }
}

/// The log of the ratio of the peak to the Gaussian's.
fn excess(dof: f64, width: usize) -> f64 {
    ln_rising(dof / 2.0, width as f64 / 2.0) - width as f64 / 2.0 * (dof / 2.0).ln()
}

impl Emission for StudentT {
    type Observation = [f64];

    fn log_density(&self, x: &[f64]) -> f64 {
        let (margin, squared) = self.ellipsoid.measure(x);
        self.at_distance(self.terms(margin), squared)
    }

    fn width(&self) -> Option<usize> {
        Some(self.location().len())
    }

    fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
        if block.has_missing() {
            return self.ellipsoid.measure_all(block, |margin, frames, squared| {
                let terms = self.terms(margin);
                frames
                    .iter()
                    .for_each(|&t| out[t] = F::from_f64(self.at_distance(terms, squared[t])));
            });
        }
        self.ellipsoid.metric.fill(block, 0.0, self.dof.recip(), out);
        if F::IS_SINGLE && !block.kernels().all_finite(out) {
            // The distance is beyond f32, but the log-density is not.
            return in_double(out, |out| self.log_densities(block, out));
        }
        let (log_peak, power) = self.terms(self.ellipsoid.whole());
        block.kernels().scaled_ln_1p(out, log_peak, power);
    }
}

impl Sample for StudentT {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) -> Result<()> {
        let precision = rand_distr::Gamma::new(self.dof / 2.0, 2.0 / self.dof);
        let precision = rng.sample(
            precision
                .map_err(|_| Error::CannotSample("a StudentT with parameters this extreme"))?,
        );
        self.ellipsoid.sample(rng, precision.max(f64::MIN_POSITIVE).sqrt().recip(), x);
        Ok(())
    }
}

impl Trainable for StudentT {
    /// The moments under the weights `w E[u]`, and then the mean of `E[ln u − u]` under `w`.
    fn statistics(&self) -> Statistics {
        Statistics::covariances(self.location().len()).with_parts([Statistics::means(1)])
    }

    fn accumulate(&self, block: Block<'_>, weights: &[f64], statistics: &mut Statistics) {
        // E[ln u] = ln E[u] + ψ((ν + d) / 2) − ln((ν + d) / 2), and `sum` begins with the latter terms.
        let (mut precisions, total, mut sum) = (vec![0.0; block.len()], block.total(weights), 0.0);
        let bias = |shape: f64| digamma(shape / 2.0) - (shape / 2.0).ln();
        if block.has_missing() {
            self.ellipsoid.measure_all(block, |margin, frames, squared| {
                let shape = self.dof + margin.width as f64;
                frames.iter().for_each(|&t| precisions[t] = (self.dof + squared[t]) / shape);
                sum += bias(shape) * frames.iter().map(|&t| weights[t]).sum::<f64>();
            });
        } else {
            let shape = self.dof + block.width() as f64;
            self.ellipsoid.metric.fill(block, self.dof / shape, shape.recip(), &mut precisions);
            sum += bias(shape) * total;
        }
        precisions.iter_mut().for_each(|value| *value = value.recip().max(f64::MIN_POSITIVE));
        let mut terms = precisions.clone();
        block.kernels().ln(&mut terms);
        for (term, (precision, weight)) in terms.iter_mut().zip(precisions.iter().zip(weights)) {
            *term = weight * (precision - *term);
        }
        sum -= block.total(&terms);
        statistics.parts_mut()[0].add(&[sum / total], total);

        precisions.iter_mut().zip(weights).for_each(|(precision, weight)| *precision *= weight);
        self.ellipsoid.accumulate(block, &precisions, weights, statistics);
    }

    fn update(&mut self, statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<()> {
        let tail = &statistics.parts()[0];
        let ratio = statistics.weight() / tail.weight();
        let scale_matrix: Vec<_> =
            statistics.covariance().iter().map(|entry| entry * ratio).collect();
        let ellipsoid = Ellipsoid::floored(
            &statistics.mean_or(self.location()),
            &scale_matrix,
            &safeguards.variance_floors(),
            safeguards,
        )?;
        let slope = |dof: f64| (dof / 2.0).ln() - digamma(dof / 2.0) + 1.0 + tail.mean()[0];
        *self = Self::from_parts(
            ellipsoid,
            peak([FITTED_DOF[0].min(self.dof), FITTED_DOF[1].max(self.dof)], self.dof, slope),
        );
        Ok(())
    }

    fn seed(
        &mut self,
        block: Block<'_>,
        weights: &[f64],
        safeguards: &Safeguards<'_>,
        _: &mut dyn Rng,
    ) -> Result<()> {
        *self = Self::from_parts(Ellipsoid::seeded(block, weights, safeguards)?, FIRST_DOF);
        Ok(())
    }
}

impl PartialEq for StudentT {
    fn eq(&self, other: &Self) -> bool {
        (self.location(), self.scale_matrix(), self.dof)
            == (other.location(), other.scale_matrix(), other.dof)
    }
}

impl fmt::Debug for StudentT {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("StudentT");
        fields
            .field("location", &self.location())
            .field("scale_matrix", &self.scale_matrix().to_rows())
            .field("dof", &self.dof)
            .finish()
    }
}
