//! A mean and a positive definite matrix `Σ = L Lᵀ`, with the marginals that missing data needs.
//!
//! Given the observed columns `o`, the missing ones `m` have the mean
//! `μₘ + Σₘₒ Σₒₒ⁻¹ (xₒ − μₒ)` and the covariance `Σₘₘ − Σₘₒ Σₒₒ⁻¹ Σₒₘ`. Both, and the marginal of
//! `o`, come from one Cholesky factorisation with `o` ordered first.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, PoisonError, RwLock};

use nalgebra::{Cholesky, DMatrix, DVector};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use smallvec::SmallVec;

use super::metric::Metric;
use crate::data::{ColumnStore, Subset};
use crate::emission::{Block, Safeguards, Statistics};
use crate::parameters::{Range, check_each, check_length, check_width};
use crate::{Error, Float, Result};

/// Asymmetry up to this, relative to the two standard deviations, is taken for rounding.
const SYMMETRY_TOLERANCE: f64 = 1e-9;
/// Marginals are cached until they hold about this many matrix entries.
const CACHED_ENTRIES: usize = 1 << 19;
/// No eigenvalue of a fitted correlation matrix goes under this, so that it can be factorised.
const LEAST_EIGENVALUE: f64 = 1e-11;

#[derive(Clone, Debug)]
pub(crate) struct Ellipsoid {
    pub metric: Metric,
    pub matrix: DMatrix<f64>,
    cholesky: DMatrix<f64>,
    /// By their observed columns.
    marginals: Arc<RwLock<HashMap<Vec<usize>, Arc<Marginal>>>>,
}

#[derive(Debug)]
struct Marginal {
    metric: Metric,
    missing: Vec<usize>,
    gain: DMatrix<f64>,
    residual: DMatrix<f64>,
}

/// The frames of a block, grouped by their observed columns.
struct Patterns(Vec<(Vec<usize>, Subset)>);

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
                for (value, vector) in
                    eigen.eigenvalues.iter().zip(eigen.eigenvectors.column_iter())
                {
                    matrix += (vector * vector.transpose()).component_mul(&units)
                        * (safeguards.at_least(*value, 1.0) - value);
                }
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
            marginals: Arc::default(),
        })
    }

    pub fn mean(&self) -> &[f64] {
        self.metric.mean()
    }

    /// Overwrites `x` with `mean + scale · L z`, for a standard normal `z`.
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R, scale: f64, x: &mut [f64]) {
        x.copy_from_slice(self.mean());
        for column in self.cholesky.column_iter() {
            let z = scale * rng.sample::<f64, _>(StandardNormal);
            x.iter_mut().zip(column).for_each(|(x, entry)| *x += entry * z);
        }
    }

    /// `density(metric, squared distance)` in the marginal of the columns that `x` has.
    pub fn measure<T>(&self, x: &[f64], density: impl FnOnce(&Metric, f64) -> T) -> T {
        if !x.iter().any(|value| value.is_nan()) {
            return density(&self.metric, self.metric.squared_distance(x));
        }
        let (observed, values): (SmallVec<[_; 64]>, SmallVec<[_; 64]>) =
            x.iter().copied().enumerate().filter(|(_, value)| !value.is_nan()).unzip();
        let metric = &self.marginal(&observed).metric;
        density(metric, metric.squared_distance(&values))
    }

    /// Has `fill` score each group of frames that have the same columns, in their marginal.
    pub fn by_pattern<F: Float>(
        &self,
        block: Block<'_>,
        out: &mut [F],
        fill: impl Fn(&Metric, Block<'_>, &mut [F]),
    ) {
        if !block.has_missing() {
            return fill(&self.metric, block, out);
        }
        for (observed, subset) in &block.shared(|| Patterns::new(block)).0 {
            let marginal = self.marginal(observed);
            subset.scatter(out, |out| {
                fill(&marginal.metric, subset.store.block(block.backend()), out)
            });
        }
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
        let (completed, unseen) = self.complete(block, gap_weights);
        statistics.add_block(completed.block(block.backend()), weights);
        statistics.add_scatter(unseen.as_slice());
    }

    /// The block with each gap filled by its conditional mean, and the weighted sum of the
    /// conditional covariances, which that leaves out of the scatter.
    pub fn complete(&self, block: Block<'_>, weights: &[f64]) -> (ColumnStore, DMatrix<f64>) {
        let mut values = DMatrix::from_fn(block.len(), block.width(), |frame, column| {
            block.column(column)[frame]
        });
        let mut unseen = DMatrix::zeros(block.width(), block.width());
        for (observed, subset) in &block.shared(|| Patterns::new(block)).0 {
            let marginal = self.marginal(observed);
            let weight: f64 = subset.positions.iter().map(|&frame| weights[frame]).sum();
            for (row, &missing) in marginal.missing.iter().enumerate() {
                for &frame in &subset.positions {
                    let shift = |(k, &column): (usize, &usize)| {
                        marginal.gain[(row, k)] * (values[(frame, column)] - self.mean()[column])
                    };
                    values[(frame, missing)] =
                        self.mean()[missing] + observed.iter().enumerate().map(shift).sum::<f64>();
                }
                for (k, &other) in marginal.missing.iter().enumerate() {
                    unseen[(missing, other)] += weight * marginal.residual[(row, k)];
                }
            }
        }
        let copy =
            |column: usize, out: &mut [f64]| out.copy_from_slice(values.column(column).as_slice());
        (ColumnStore::from_columns(block.len(), block.width(), copy), unseen)
    }

    fn marginal(&self, observed: &[usize]) -> Arc<Marginal> {
        if let Some(cached) =
            self.marginals.read().unwrap_or_else(PoisonError::into_inner).get(observed)
        {
            return Arc::clone(cached);
        }
        let (width, seen) = (self.mean().len(), observed.len());
        let missing: Vec<_> =
            (0..width).filter(|column| observed.binary_search(column).is_err()).collect();
        let order = [observed, &missing].concat();
        let cholesky = factor(self.matrix.select_rows(&order).select_columns(&order));
        let leading = cholesky.view_range(..seen, ..seen).into_owned();
        let trailing = cholesky.view_range(seen.., seen..);
        let marginal = Arc::new(Marginal {
            metric: Metric::triangular(
                observed.iter().map(|&column| self.mean()[column]).collect(),
                &leading,
            ),
            gain: leading
                .tr_solve_lower_triangular_unchecked(
                    &cholesky.view_range(seen.., ..seen).transpose(),
                )
                .transpose(),
            residual: trailing * trailing.transpose(),
            missing,
        });
        let mut cache = self.marginals.write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() * width * width < CACHED_ENTRIES {
            cache.insert(observed.to_vec(), Arc::clone(&marginal));
        }
        marginal
    }
}

/// The lower Cholesky factor, in which a pivot that is not positive becomes a tiny one.
fn factor(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let substitute = (f64::EPSILON * matrix.diagonal().amin()).max(f64::MIN_POSITIVE);
    Cholesky::new_with_substitute(matrix, substitute).expect("the substitute is positive").unpack()
}

impl Patterns {
    fn new(block: Block<'_>) -> Self {
        let mut groups = BTreeMap::<Vec<usize>, Vec<usize>>::new();
        for (position, x) in block.frames().enumerate() {
            groups
                .entry((0..x.len()).filter(|&column| !x[column].is_nan()).collect())
                .or_default()
                .push(position);
        }
        let group = |(observed, positions): (Vec<_>, _)| {
            let subset = Subset::new(block, positions, &observed);
            (observed, subset)
        };
        Self(groups.into_iter().map(group).collect())
    }
}
