//! The squared Mahalanobis distance `‖W (x − mean)‖²`, where `W` inverts a Cholesky factor.

use std::f64::consts::TAU;
use std::sync::OnceLock;

use hmm_kernels::{PerFloat, QuadraticForm};
use nalgebra::{DMatrix, DVector};
use smallvec::SmallVec;

use super::whitened::Whitener;
use crate::Float;
use crate::emission::{Block, in_double};

/// If `W` magnifies rounding errors more than this, `f32` would break the accuracy contract.
const MOST_MAGNIFICATION: f64 = 64.0;
/// Above this, the distance may cancel the peak and leave too much of its rounding in `f32`.
const MOST_LOG_PEAK: f64 = 32.0;
/// Means and entries of `W` up to this size leave room in `f32` for their products.
const MOST_SIZE: f64 = 1e15;

type Lazy<F> = OnceLock<QuadraticForm<F>>;

#[derive(Clone, Debug)]
pub(crate) struct Metric {
    mean: Vec<f64>,
    whitening: Whitening,
    log_peak: f64,
    magnification: f64,
    suits_single: bool,
    forms: PerFloat<Lazy<f32>, Lazy<f64>>,
    whitener: Whitener,
    /// For whitened frames: the plain distance from `W mean`.
    whitened: OnceLock<Box<Self>>,
}

#[derive(Clone, Debug)]
enum Whitening {
    Diagonal(Vec<f64>),
    /// `Wᵀ`, so that each row of `W` is contiguous.
    Triangular(DMatrix<f64>),
}

impl Metric {
    pub fn diagonal(mean: Vec<f64>, sds: &[f64]) -> Self {
        Self::new(mean, Whitening::Diagonal(sds.iter().map(|sd| sd.recip()).collect()), sds, 1.0)
    }

    /// From a lower triangular factor with a positive diagonal.
    pub fn triangular(mean: Vec<f64>, cholesky: &DMatrix<f64>) -> Self {
        let mut inverse = DMatrix::identity(mean.len(), mean.len());
        // A column of the inverse is zero above the diagonal, which saves two thirds of the work.
        for k in 0..mean.len() {
            let rest = cholesky.view_range(k.., k..);
            rest.solve_lower_triangular_unchecked_mut(&mut inverse.view_range_mut(k.., k));
        }
        let sds: Vec<_> = cholesky.row_iter().map(|row| row.norm()).collect();
        let magnification = |row: usize| {
            (0..=row).map(|k| (inverse[(row, k)] * sds[k]).powi(2)).sum::<f64>().sqrt()
        };
        let magnification = (0..mean.len()).map(magnification).fold(0.0, f64::max);
        Self::new(
            mean,
            Whitening::Triangular(inverse.transpose()),
            cholesky.diagonal().as_slice(),
            magnification,
        )
    }

    /// The same about another mean, given the diagonal of the factor.
    pub fn moved(&self, mean: Vec<f64>, pivots: &[f64]) -> Self {
        Self::new(mean, self.whitening.clone(), pivots, self.magnification)
    }

    fn new(mean: Vec<f64>, whitening: Whitening, pivots: &[f64], magnification: f64) -> Self {
        // The mean is held in two parts, which cancel unless the spread is above their spacing.
        let fits = |(mean, &pivot): (&f64, &f64)| {
            (MOST_SIZE.recip()..MOST_SIZE).contains(&pivot)
                && mean.abs() * f64::from(f32::EPSILON) < pivot
        };
        let log_peak = -pivots.iter().map(|pivot| pivot.ln()).sum::<f64>()
            - 0.5 * mean.len() as f64 * TAU.ln();
        Self {
            log_peak,
            suits_single: magnification < MOST_MAGNIFICATION
                && log_peak < MOST_LOG_PEAK
                && mean.iter().zip(pivots).all(fits),
            mean,
            whitening,
            magnification,
            forms: PerFloat::default(),
            whitener: Whitener::default(),
            whitened: OnceLock::new(),
        }
    }

    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The log-density of the Gaussian at its mean.
    #[inline]
    pub fn log_peak(&self) -> f64 {
        self.log_peak
    }

    pub fn squared_distance(&self, x: &[f64]) -> f64 {
        let offsets = x.iter().zip(&self.mean).map(|(x, mean)| x - mean);
        let squared = match &self.whitening {
            Whitening::Diagonal(factors) => {
                offsets.zip(factors).map(|(d, f)| (d * f).powi(2)).sum()
            }
            Whitening::Triangular(transposed) => {
                let offsets: SmallVec<[_; 64]> = offsets.collect();
                let rows = transposed.as_slice().chunks_exact(offsets.len()).enumerate();
                let whitened = |(row, entries): (usize, &[f64])| {
                    entries[..=row].iter().zip(&offsets).map(|(w, d)| w * d).sum::<f64>().powi(2)
                };
                rows.map(whitened).sum::<f64>()
            }
        };
        // NaN can only be inf − inf, from a frame that is infinitely far as floats go.
        squared.min(f64::INFINITY)
    }

    /// `constant + scale · squared_distance` for each frame of a block with no gaps.
    pub fn fill<F: Float>(&self, block: Block<'_>, constant: f64, scale: f64, out: &mut [F]) {
        if F::IS_SINGLE && !self.suits_single {
            return in_double(out, |out| self.fill(block, constant, scale, out));
        }
        block.kernels().quadratic(self.form(), block.columns(), constant, scale, out);
    }

    /// As [`fill`](Self::fill), where other metrics have the same `W`, so that `W x` is shared.
    pub fn fill_tied<F: Float>(&self, block: Block<'_>, constant: f64, scale: f64, out: &mut [F]) {
        if let Whitening::Triangular(transposed) = &self.whitening
            && !self.form::<f64>().is_centered()
            && let Some(frames) = self.whitener.apply(block, transposed)
        {
            let metric = self.whitened.get_or_init(|| {
                let mean = transposed.tr_mul(&DVector::from_column_slice(&self.mean));
                Box::new(Self::diagonal(mean.data.into(), &vec![1.0; self.mean.len()]))
            });
            let frames = frames.block(block.backend());
            return in_double(out, |out| metric.fill(frames, constant, scale, out));
        }
        self.fill(block, constant, scale, out);
    }

    /// For a diagonal metric: `scale` times the sum, over the columns that a frame has, of their
    /// squared distances and their `constants`.
    pub fn fill_present<F: Float>(
        &self,
        block: Block<'_>,
        constants: &[f64],
        scale: f64,
        out: &mut [F],
    ) {
        // Constants of both signs would cancel in `f32`.
        in_double(out, |out| {
            block.kernels().present_quadratic(self.form(), block.columns(), constants, scale, out);
        });
    }

    fn form<F: Float>(&self) -> &QuadraticForm<F> {
        self.forms.get::<Lazy<F>>().get_or_init(|| match &self.whitening {
            Whitening::Diagonal(factors) => QuadraticForm::diagonal(&self.mean, factors),
            Whitening::Triangular(transposed) => {
                QuadraticForm::triangular(&self.mean, |row, column| transposed[(column, row)])
            }
        })
    }
}
