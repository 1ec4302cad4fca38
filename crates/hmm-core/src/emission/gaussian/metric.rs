//! The squared Mahalanobis distance `‖W (x − mean)‖²`, where `W` inverts a Cholesky factor.

use std::f64::consts::TAU;
use std::sync::OnceLock;

use hmm_kernels::{PerFloat, QuadraticForm};
use nalgebra::DMatrix;

use crate::Float;
use crate::emission::{Block, in_double};

/// If `W` magnifies rounding errors more than this, `f32` would break the accuracy contract.
const MOST_MAGNIFICATION: f64 = 64.0;
/// Means and entries of `W` up to this size leave room in `f32` for their products.
const MOST_SIZE: f64 = 1e15;

type Lazy<F> = OnceLock<QuadraticForm<F>>;

#[derive(Clone, Debug)]
pub(crate) struct Metric {
    mean: Vec<f64>,
    whitening: Whitening,
    /// `ln det W`, which is `−½ ln det Σ`.
    log_det: f64,
    suits_single: bool,
    forms: PerFloat<Lazy<f32>, Lazy<f64>>,
}

#[derive(Clone, Debug)]
enum Whitening {
    Diagonal(Vec<f64>),
    Triangular(DMatrix<f64>),
}

impl Metric {
    pub fn diagonal(mean: Vec<f64>, sds: &[f64]) -> Self {
        Self::new(mean, Whitening::Diagonal(sds.iter().map(|sd| sd.recip()).collect()), sds, 1.0)
    }

    /// From a lower triangular factor with a positive diagonal.
    pub fn triangular(mean: Vec<f64>, cholesky: &DMatrix<f64>) -> Self {
        let mut inverse = DMatrix::identity(mean.len(), mean.len());
        cholesky.solve_lower_triangular_unchecked_mut(&mut inverse);
        let sds: Vec<_> = cholesky.row_iter().map(|row| row.norm()).collect();
        let magnification = |row: usize| {
            (0..=row).map(|k| (inverse[(row, k)] * sds[k]).powi(2)).sum::<f64>().sqrt()
        };
        let magnification = (0..mean.len()).map(magnification).fold(0.0, f64::max);
        Self::new(
            mean,
            Whitening::Triangular(inverse),
            cholesky.diagonal().as_slice(),
            magnification,
        )
    }

    fn new(mean: Vec<f64>, whitening: Whitening, pivots: &[f64], magnification: f64) -> Self {
        // The mean is held in two parts, which cancel unless the spread is above their spacing.
        let fits = |(mean, &pivot): (&f64, &f64)| {
            (MOST_SIZE.recip()..MOST_SIZE).contains(&pivot)
                && mean.abs() * f64::from(f32::EPSILON) < pivot
        };
        Self {
            log_det: -pivots.iter().map(|pivot| pivot.ln()).sum::<f64>(),
            suits_single: magnification < MOST_MAGNIFICATION && mean.iter().zip(pivots).all(fits),
            mean,
            whitening,
            forms: PerFloat::default(),
        }
    }

    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The log-density of the Gaussian at its mean.
    #[inline]
    pub fn log_peak(&self) -> f64 {
        self.log_det - 0.5 * self.mean.len() as f64 * TAU.ln()
    }

    pub fn squared_distance(&self, x: &[f64]) -> f64 {
        let whitened = |row: usize| match &self.whitening {
            Whitening::Diagonal(factors) => factors[row] * (x[row] - self.mean[row]),
            Whitening::Triangular(matrix) => {
                (0..=row).map(|k| matrix[(row, k)] * (x[k] - self.mean[k])).sum()
            }
        };
        // NaN can only be inf − inf, from a frame that is infinitely far as floats go.
        (0..self.mean.len()).map(|row| whitened(row).powi(2)).sum::<f64>().min(f64::INFINITY)
    }

    /// `constant + scale · squared_distance` for each frame of a block with no gaps.
    pub fn fill<F: Float>(&self, block: Block<'_>, constant: f64, scale: f64, out: &mut [F]) {
        if F::IS_SINGLE && !self.suits_single {
            return in_double(out, |out| self.fill(block, constant, scale, out));
        }
        let form = self.forms.get::<Lazy<F>>().get_or_init(|| match &self.whitening {
            Whitening::Diagonal(factors) => QuadraticForm::diagonal(&self.mean, factors),
            Whitening::Triangular(matrix) => {
                QuadraticForm::triangular(&self.mean, |row, column| matrix[(row, column)])
            }
        });
        block.kernels().quadratic(form, block.columns(), constant, scale, out);
    }
}
