//! A mean and a positive definite matrix `Σ = L Lᵀ`: what the Gaussian and its relatives share.

use std::cell::RefMut;
use std::sync::OnceLock;

use nalgebra::{Cholesky, DMatrix, DVector};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::marginal::Precision;
use super::metric::Metric;
use crate::data::{ColumnStore, Gaps};
use crate::emission::{Block, Safeguards, Statistics};
use crate::parameters::{Range, check_each, check_length, check_width};
use crate::{Error, Result};

/// Asymmetry up to this, relative to the two standard deviations, is taken for rounding.
const SYMMETRY_TOLERANCE: f64 = 1e-9;
/// No eigenvalue of a fitted correlation matrix goes under this, so that it can be factorised.
const LEAST_EIGENVALUE: f64 = 1e-11;

#[derive(Clone, Debug)]
pub(crate) struct Ellipsoid {
    pub metric: Metric,
    pub matrix: DMatrix<f64>,
    cholesky: DMatrix<f64>,
    /// For frames with gaps.
    precision: OnceLock<Precision>,
}

/// The Gaussian of the columns that a frame has.
#[derive(Clone, Copy)]
pub(crate) struct Margin {
    pub width: usize,
    pub log_peak: f64,
}

impl Ellipsoid {
    /// `name` is what errors call the matrix.
    pub fn new(mean: Vec<f64>, name: &'static str, rows: &[Vec<f64>]) -> Result<Self> {
        let width = check_width(mean.len())?;
        check_length(name, rows.len(), width)?;
        for (index, row) in rows.iter().enumerate() {
            check_length(format_args!("{name}[{index}]"), row.len(), width)?;
            check_each(format_args!("{name}[{index}]"), row, Range::Finite)?;
        }
        for (row, column) in (0..width).flat_map(|row| (0..row).map(move |column| (row, column))) {
            let (value, mirrored) = (rows[row][column], rows[column][row]);
            let size = rows[row][row].abs().sqrt() * rows[column][column].abs().sqrt();
            if (value - mirrored).abs() > SYMMETRY_TOLERANCE * size {
                return Err(Error::NotSymmetric { name, row, column, value, mirrored });
            }
        }
        Self::factorised(
            mean,
            name,
            DMatrix::from_fn(width, width, |i, j| rows[i.max(j)][i.min(j)]),
        )
    }

    pub fn standard(width: usize) -> Result<Self> {
        Self::factorised(
            vec![0.0; check_width(width)?],
            "covariance",
            DMatrix::identity(width, width),
        )
    }

    /// Each column's own mean and variance, from the values that it has.
    pub fn seeded(block: Block<'_>, weights: &[f64], safeguards: &Safeguards<'_>) -> Result<Self> {
        let mut moments = Statistics::columns(block.width());
        moments.add_columns(block, weights);
        let variances = DMatrix::from_diagonal(&DVector::from_column_slice(moments.covariance()));
        Self::floored(
            moments.mean(),
            variances.as_slice(),
            &safeguards.variance_floors(),
            safeguards,
        )
    }

    /// The likeliest matrix, given the sample `covariance`, of those that exceed `diag(floors)` in
    /// every direction: in units of the floors, eigenvalues under one are raised to one.
    pub fn floored(
        mean: &[f64],
        covariance: &[f64],
        floors: &[f64],
        safeguards: &Safeguards<'_>,
    ) -> Result<Self> {
        let width = mean.len();
        check_each("the fitted covariance", covariance, Range::Finite)?;
        let mut matrix = DMatrix::from_column_slice(width, width, covariance);
        if floors.iter().any(|&floor| floor > 0.0) {
            let floors =
                DVector::from_fn(width, |k, _| floors[k].max(LEAST_EIGENVALUE * matrix[(k, k)]));
            if (&matrix - DMatrix::from_diagonal(&floors)).cholesky().is_none() {
                let units = floors.map(f64::sqrt);
                let units = &units * units.transpose();
                // Entries this far under the floor are nothing, and their squares would underflow.
                let flush = |entry: f64| if entry.abs() < f64::EPSILON { 0.0 } else { entry };
                let eigen = matrix.component_div(&units).map(flush).symmetric_eigen();
                let lifts = eigen.eigenvalues.map(|value| safeguards.at_least(value, 1.0) - value);
                let raised = eigen.eigenvectors * DMatrix::from_diagonal(&lifts.map(f64::sqrt));
                matrix += (&raised * raised.transpose()).component_mul(&units);
                matrix.fill_upper_triangle_with_lower_triangle();
            }
        }
        Self::factorised(mean.to_vec(), "the fitted covariance", matrix)
    }

    fn factorised(mean: Vec<f64>, name: &'static str, matrix: DMatrix<f64>) -> Result<Self> {
        check_each("mean", &mean, Range::Finite)?;
        // With a stand-in for a bad pivot, the factor is right up to the first one and shows it.
        let cholesky = factor(matrix.clone());
        for column in 0..mean.len() {
            let variance =
                matrix[(column, column)] - cholesky.view((column, 0), (1, column)).norm_squared();
            let rounding = 2.0 * mean.len() as f64 * f64::EPSILON * matrix[(column, column)].abs();
            if variance <= rounding.max(f64::MIN_POSITIVE) || variance.is_nan() {
                return Err(Error::NotPositiveDefinite { name, column, variance });
            }
        }
        Ok(Self {
            metric: Metric::triangular(mean, &cholesky),
            matrix,
            cholesky,
            precision: OnceLock::new(),
        })
    }

    /// The same matrix about another mean.
    pub fn moved(&self, mean: Vec<f64>) -> Result<Self> {
        check_each("mean", &mean, Range::Finite)?;
        Ok(Self {
            metric: self.metric.moved(mean, self.cholesky.diagonal().as_slice()),
            matrix: self.matrix.clone(),
            cholesky: self.cholesky.clone(),
            precision: OnceLock::new(),
        })
    }

    pub fn mean(&self) -> &[f64] {
        self.metric.mean()
    }

    /// Overwrites `x` with `mean + scale · L z`, for a standard normal `z`.
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R, scale: f64, x: &mut [f64]) {
        x.copy_from_slice(self.mean());
        for (k, column) in self.cholesky.as_slice().chunks_exact(x.len()).enumerate() {
            let z = scale * rng.sample::<f64, _>(StandardNormal);
            x[k..].iter_mut().zip(&column[k..]).for_each(|(x, entry)| *x += entry * z);
        }
    }

    /// The marginal of the columns that `x` has, and its squared distance there.
    pub fn measure(&self, x: &[f64]) -> (Margin, f64) {
        let missing = x.iter().filter(|value| value.is_nan()).count();
        let (lift, squared) = match missing {
            0 => (0.0, self.metric.squared_distance(x)),
            _ => self.precision().measure(x),
        };
        (self.margin(missing, lift), squared)
    }

    /// The same for a block with gaps. `visit` gets each marginal with its frames, and the squared
    /// distances of all frames.
    pub fn measure_all(&self, block: Block<'_>, mut visit: impl FnMut(Margin, &[usize], &[f64])) {
        let (gaps, mut margins) = (Gaps::of(block), Vec::new());
        let squared = self.precision().measure_all((block, &gaps), |pattern, factors| {
            margins.push(self.margin(pattern.missing.len(), factors.lift));
        });
        for (margin, pattern) in margins.into_iter().zip(gaps.patterns()) {
            visit(margin, &pattern.frames, &squared);
        }
    }

    /// The marginal that lacks no column.
    pub fn whole(&self) -> Margin {
        self.margin(0, 0.0)
    }

    /// Adds the frames with the weights `weights`. What a gap hides is added with `gap_weights`.
    pub fn accumulate(
        &self,
        block: Block<'_>,
        weights: &[f64],
        gap_weights: &[f64],
        statistics: &mut Statistics,
    ) {
        if !block.has_missing() {
            return statistics.add_block(block, weights);
        }
        let gaps = Gaps::of(block);
        let (completed, unseen) = self.complete(block, &gaps, gap_weights);
        statistics.add_block(completed.block(block.backend()), weights);
        statistics.add_scatter(unseen.as_slice());
    }

    /// The block with each gap filled by its conditional mean, and the weighted sum of the
    /// conditional covariances, which that leaves out of the scatter.
    pub fn complete<'g>(
        &self,
        block: Block<'_>,
        gaps: &'g Gaps,
        weights: &[f64],
    ) -> (RefMut<'g, ColumnStore>, DMatrix<f64>) {
        let (precision, mut unseen) =
            (self.precision(), DMatrix::zeros(block.width(), block.width()));
        let completed = precision.fill_gaps((block, gaps), |pattern, factors| {
            let weight = pattern.frames.iter().map(|&frame| weights[frame]).sum();
            precision.add_unseen((&pattern.missing, factors), weight, &mut unseen);
        });
        (completed, unseen)
    }

    fn margin(&self, missing: usize, lift: f64) -> Margin {
        Margin { width: self.mean().len() - missing, log_peak: self.metric.log_peak() + lift }
    }

    fn precision(&self) -> &Precision {
        self.precision.get_or_init(|| Precision::new(self.mean(), &self.cholesky))
    }
}

/// The lower Cholesky factor, in which a pivot that is not positive becomes a tiny one.
fn factor(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let substitute = (f64::EPSILON * matrix.diagonal().amin()).max(f64::MIN_POSITIVE);
    Cholesky::new_with_substitute(matrix, substitute).expect("the substitute is positive").unpack()
}
