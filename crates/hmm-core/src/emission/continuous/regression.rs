//! `outputs ~ Gaussian(intercept + coefficients · inputs, covariance)`.
//!
//! The M-step is weighted least squares, from the joint covariance `C` of inputs `x` and outputs `y`:
//! `coefficients = Cᵧₓ Cₓₓ⁺` and `covariance = Cᵧᵧ − coefficients · Cₓᵧ`.

use nalgebra::{DMatrix, DVector};
use rand::Rng;
use smallvec::SmallVec;

use crate::data::{ColumnStore, Gaps};
use crate::emission::gaussian::Ellipsoid;
use crate::emission::{
    Block, Emission, Gaussian, Safeguards, Sample, Statistics, Trainable, in_double,
};
use crate::parameters::{Range, check_each, check_length, check_width};
use crate::{Error, Float, IntoMatrix, IntoVector, Result, Sequence};

/// Directions of the standardised inputs with less variance than this get no coefficient.
const COLLINEAR: f64 = 1e-12;

/// Linear-Gaussian regression: `outputs ~ Gaussian(intercept + coefficients · inputs, covariance)`.
///
/// A frame holds the inputs and then the outputs. With [`lagged`](Self::lagged) frames this gives
/// an autoregressive HMM. Missing outputs are marginalised out. The inputs have no distribution, so
/// a frame with a missing input contributes nothing, and sampling needs them in place: see
/// [`Hmm::sample_into`](crate::Hmm::sample_into) and [`Hmm::sample_lagged`](crate::Hmm::sample_lagged).
///
/// ```
/// # use hmmkit::{Trainer, emission::Regression};
/// let decay: Vec<_> = (0..30).map(|t| 0.8_f64.powi(t)).collect();
/// let frames = Regression::lagged(&decay, 1)?;
/// let fit = Trainer::ergodic(1, Regression::standard(1, 1)?)?.fit(&[frames])?;
/// assert!((fit.model.emissions()[0].coefficients()[(0, 0)] - 0.8).abs() < 1e-9);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Regression {
    /// A column for each output, so that each is contiguous.
    transposed: DMatrix<f64>,
    /// The distribution of `outputs − coefficients · inputs`.
    rest: Gaussian,
}

impl Regression {
    /// From a row of coefficients for each output, the intercepts, and the covariance of the noise.
    ///
    /// # Errors
    /// Unless the sizes agree, all is finite, and the covariance is symmetric and positive definite.
    pub fn new(
        coefficients: impl IntoMatrix,
        intercept: impl IntoVector,
        covariance: impl IntoMatrix,
    ) -> Result<Self> {
        let (rows, intercept) = (coefficients.to_rows(), intercept.to_vector());
        check_each("intercept", &intercept, Range::Finite)?;
        let rest = Gaussian::new(intercept, covariance)?;
        check_length("coefficients", rows.len(), rest.mean().len())?;
        let inputs = check_width(rows[0].len())?;
        for (index, row) in rows.iter().enumerate() {
            check_length(format_args!("coefficients[{index}]"), row.len(), inputs)?;
            check_each(format_args!("coefficients[{index}]"), row, Range::Finite)?;
        }
        Ok(Self { transposed: DMatrix::from_vec(inputs, rows.len(), rows.concat()), rest })
    }

    /// Zero coefficients and standard noise.
    ///
    /// # Errors
    /// If either count is zero or above [`MAX_WIDTH`](crate::MAX_WIDTH).
    pub fn standard(inputs: usize, outputs: usize) -> Result<Self> {
        Ok(Self {
            rest: Gaussian::standard(outputs)?,
            transposed: DMatrix::zeros(check_width(inputs)?, outputs),
        })
    }

    /// Frames for autoregression: each holds the `lags` frames before it, nearest first, and then
    /// itself. The first `lags` have missing inputs, so the frames keep their numbers.
    ///
    /// # Errors
    /// If `lags` is zero, or the frames would be wider than [`MAX_WIDTH`](crate::MAX_WIDTH).
    pub fn lagged<F: Float>(
        sequence: &(impl Sequence<[f64], Float = F> + ?Sized),
        lags: usize,
    ) -> Result<Vec<Vec<F>>> {
        let frames = sequence.view();
        let unknown = vec![F::nan(); if frames.is_empty() { 1 } else { frames.frame(0).len() }];
        check_width(lags.saturating_mul(unknown.len()))?;
        let earlier =
            |t: usize, lag: usize| t.checked_sub(lag).map_or(&unknown[..], |t| frames.frame(t));
        Ok((0..frames.len())
            .map(|t| (1..=lags).chain([0]).flat_map(|lag| earlier(t, lag)).copied().collect())
            .collect())
    }

    /// The coefficients, with a row for each output and a column for each input.
    pub fn coefficients(&self) -> DMatrix<f64> {
        self.transposed.transpose()
    }

    /// The mean of each output when the inputs are zero.
    pub fn intercept(&self) -> &[f64] {
        self.rest.mean()
    }

    /// The covariance of the noise.
    pub fn covariance(&self) -> &DMatrix<f64> {
        self.rest.covariance()
    }

    /// `coefficients · inputs`, for one output.
    fn effect(&self, output: usize, inputs: &[f64]) -> f64 {
        self.transposed
            .column(output)
            .iter()
            .zip(inputs)
            .map(|(coefficient, x)| coefficient * x)
            .sum()
    }

    /// `outputs − coefficients · inputs` for each frame. A missing input makes all of it missing.
    fn remainders(&self, block: Block<'_>) -> ColumnStore {
        let (inputs, outputs) = self.transposed.shape();
        let store =
            ColumnStore::from_columns(block.len(), outputs, |output, values: &mut [f64]| {
                block.kernels().affine(
                    block.select(0..inputs).columns(),
                    self.transposed.column(output).as_slice(),
                    0.0,
                    values,
                );
                values
                    .iter_mut()
                    .zip(block.column::<f64>(inputs + output))
                    .for_each(|(value, y)| *value = y - *value);
            });
        if block.has_missing() { store.with_missing() } else { store }
    }
}

impl Emission for Regression {
    type Observation = [f64];

    fn log_density(&self, x: &[f64]) -> f64 {
        let (inputs, outputs) = x.split_at(self.transposed.nrows());
        let remainder: SmallVec<[_; 32]> =
            outputs.iter().enumerate().map(|(output, y)| y - self.effect(output, inputs)).collect();
        if remainder.iter().all(|value| value.is_nan()) {
            0.0
        } else {
            self.rest.log_density(&remainder)
        }
    }

    fn width(&self) -> Option<usize> {
        Some(self.transposed.nrows() + self.transposed.ncols())
    }

    fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
        in_double(out, |out| self.remainders(block).block(block.backend()).score(&self.rest, out));
    }
}

impl Sample for Regression {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) -> Result<()> {
        let (inputs, outputs) = x.split_at_mut(self.transposed.nrows());
        if !inputs.iter().all(|input| input.is_finite()) {
            return Err(Error::CannotSample(
                "a regression without its inputs; use `Hmm::sample_into` or `Hmm::sample_lagged`",
            ));
        }
        self.rest.sample(rng, outputs)?;
        outputs.iter_mut().enumerate().for_each(|(output, y)| *y += self.effect(output, inputs));
        Ok(())
    }
}

impl Trainable for Regression {
    fn statistics(&self) -> Statistics {
        let (inputs, outputs) = self.transposed.shape();
        Statistics::covariances(inputs + outputs)
            .with_parameters(outputs * (inputs + 1) + outputs * (outputs + 1) / 2)
    }

    fn accumulate(&self, block: Block<'_>, weights: &[f64], statistics: &mut Statistics) {
        if !block.has_missing() {
            return statistics.add_block(block, weights);
        }
        let (inputs, width, remainders) =
            (self.transposed.nrows(), block.width(), self.remainders(block));
        let remainders = remainders.block(block.backend());
        let usable = |(remainder, &weight): (&[f64], _)| {
            if remainder.iter().all(|value| value.is_nan()) { 0.0 } else { weight }
        };
        let weights: Vec<_> = remainders.frames().zip(weights).map(usable).collect();
        let gaps = Gaps::of(remainders);
        let (expected, unseen) = self.rest.ellipsoid.complete(remainders, &gaps, &weights);

        let completed = ColumnStore::from_columns(block.len(), width, |column, values| {
            for (t, (value, x)) in values.iter_mut().zip(block.frames()).enumerate() {
                *value = match column.checked_sub(inputs) {
                    _ if weights[t] == 0.0 => 0.0,
                    Some(output) if x[column].is_nan() => {
                        expected.columns::<f64>().column(output)[t] + self.effect(output, x)
                    }
                    _ => x[column],
                };
            }
        });
        statistics.add_block(completed.block(block.backend()), &weights);
        statistics.add_scatter(
            unseen.insert_rows(0, inputs, 0.0).insert_columns(0, inputs, 0.0).as_slice(),
        );
    }

    fn update(&mut self, statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<()> {
        let (inputs, mean) =
            (self.transposed.nrows(), DVector::from_column_slice(statistics.mean()));
        check_each("the fitted covariance", statistics.covariance(), Range::Finite)?;
        let joint = DMatrix::from_column_slice(mean.len(), mean.len(), statistics.covariance());

        // Standardising makes the test for collinearity independent of the inputs' units.
        let varies = |k: usize| {
            joint[(k, k)].sqrt() > 64.0 * f64::EPSILON * mean[k].abs() && joint[(k, k)].is_normal()
        };
        let units = DMatrix::from_diagonal(&DVector::from_fn(inputs, |k, _| {
            if varies(k) { joint[(k, k)].sqrt().recip() } else { 0.0 }
        }));
        let eigen = (&units * joint.view_range(..inputs, ..inputs) * &units).symmetric_eigen();
        let roots = eigen.eigenvalues.map(|value| {
            if safeguards.at_least(value, COLLINEAR) > COLLINEAR {
                value.sqrt().recip()
            } else {
                0.0
            }
        });
        let whitening = units * eigen.eigenvectors * DMatrix::from_diagonal(&roots);
        let explained = whitening.tr_mul(&joint.view_range(..inputs, inputs..));

        let transposed = whitening * &explained;
        let intercept = mean.rows_range(inputs..) - transposed.tr_mul(&mean.rows_range(..inputs));
        let covariance = joint.view_range(inputs.., inputs..) - explained.tr_mul(&explained);
        // What is left of an output's variance is known only to the rounding of the whole.
        let floors = safeguards.variance_floors();
        let floors: Vec<_> =
            (inputs..mean.len()).map(|k| floors[k].max(COLLINEAR * joint[(k, k)])).collect();
        self.rest.ellipsoid =
            Ellipsoid::floored(intercept.as_slice(), covariance.as_slice(), &floors, safeguards)?;
        self.transposed = transposed;
        Ok(())
    }

    fn seed(
        &mut self,
        block: Block<'_>,
        weights: &[f64],
        safeguards: &Safeguards<'_>,
        _: &mut dyn Rng,
    ) -> Result<()> {
        let outputs = self.transposed.nrows()..block.width();
        self.transposed.fill(0.0);
        let safeguards = safeguards.for_part(safeguards.data().select(outputs.clone()));
        self.rest.ellipsoid = Ellipsoid::seeded(block.select(outputs), weights, &safeguards)?;
        Ok(())
    }
}
