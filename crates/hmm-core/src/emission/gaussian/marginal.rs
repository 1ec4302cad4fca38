//! The marginal of the columns that a frame has, at the cost of those that it lacks.
//!
//! In units of each column's standard deviation, let `d = x − mean` with zeros in the gaps `m`, and
//! let the precision be `P = Vᵀ V`. Factorise those columns of `V` as `Q R`, so that `Pₘₘ = Rᵀ R`:
//!
//! ```text
//! the gaps have the mean −(Rᵀ R)⁻¹ (P d)ₘ and the covariance (Rᵀ R)⁻¹
//! det of the marginal's covariance = det Σ · (det R)²
//! ```
//!
//! A frame that is completed by that mean is as far out as it was in the marginal. That is the
//! least distance of any completion, so errors in the mean enter it only squared. Factorising `Pₘₘ`
//! itself would lose twice the digits.

use std::cell::{RefCell, RefMut};
use std::f64::consts::TAU;

use hmm_kernels::QuadraticForm;
use nalgebra::{DMatrix, DVector, DVectorView};

use crate::data::{ColumnStore, Gaps, Pattern};
use crate::emission::Block;

/// Rounding in `P d` moves a distance by up to `(ε P)²`, which is 5e-12 here.
const MOST_PRECISION: f64 = 1e10;

#[derive(Clone, Debug)]
pub(super) struct Precision {
    mean: Vec<f64>,
    sds: DVector<f64>,
    /// `V`, which is lower triangular.
    root: DMatrix<f64>,
    matrix: DMatrix<f64>,
    /// `‖V d‖²`, unless `P` is too large to complete frames by.
    form: Option<QuadraticForm<f64>>,
}

/// `Q` and `R` for some missing columns, highest first. In that order no pivot is under one.
#[derive(Default)]
pub(super) struct Factors {
    count: usize,
    /// Column after column, as `r` is.
    q: Vec<f64>,
    r: Vec<f64>,
    /// The log of the ratio of the marginal's peak to the whole density's.
    pub lift: f64,
}

impl Precision {
    pub fn new(mean: &[f64], cholesky: &DMatrix<f64>) -> Self {
        let sds = DVector::from_iterator(mean.len(), cholesky.row_iter().map(|row| row.norm()));
        let mut root = DMatrix::from_diagonal(&sds);
        cholesky.solve_lower_triangular_unchecked_mut(&mut root);
        let matrix = root.tr_mul(&root);
        let form = (matrix.amax() < MOST_PRECISION)
            .then(|| QuadraticForm::triangular(&vec![0.0; mean.len()], |row, k| root[(row, k)]));
        Self { mean: mean.to_vec(), sds, root, matrix, form }
    }

    /// For one frame: the `lift` of its marginal, and its squared distance there.
    pub fn measure(&self, x: &[f64]) -> (f64, f64) {
        thread_local! {
            /// A stream allocates nothing for a frame.
            static SCRATCH: RefCell<(Vec<usize>, Vec<f64>, Factors)> = RefCell::default();
        }
        SCRATCH.with_borrow_mut(|(missing, z, factors)| {
            missing.clear();
            missing.extend((0..x.len()).rev().filter(|&column| x[column].is_nan()));
            self.factorise(missing, factors);
            z.clear();
            z.resize(x.len(), 0.0);
            for (k, &x) in x.iter().enumerate() {
                subtract(self.offset(k)(x), &self.root.column(k).as_slice()[k..], &mut z[k..]);
            }
            for unit in factors.q.chunks_exact(x.len()) {
                project_out(unit, z);
            }
            // NaN can only be inf − inf, from a frame that is infinitely far as floats go.
            (factors.lift, DVectorView::from(&z[..]).norm_squared().min(f64::INFINITY))
        })
    }

    /// The squared distance of each frame in its marginal. `visit` sees each pattern on the way.
    pub fn measure_all(
        &self,
        (block, gaps): (Block<'_>, &Gaps),
        visit: impl FnMut(&Pattern, &Factors),
    ) -> Vec<f64> {
        let (offsets, mut squared) = (self.complete((block, gaps), visit), vec![0.0; block.len()]);
        match &self.form {
            Some(form) => {
                block.kernels().quadratic(form, offsets.columns(), 0.0, 1.0, &mut squared)
            }
            None => {
                squared.iter_mut().zip(block.frames()).for_each(|(out, x)| *out = self.measure(x).1)
            }
        }
        squared
    }

    /// The block with each gap at its conditional mean, likewise.
    pub fn fill_gaps<'g>(
        &self,
        (block, gaps): (Block<'_>, &'g Gaps),
        visit: impl FnMut(&Pattern, &Factors),
    ) -> RefMut<'g, ColumnStore> {
        let offsets = self.complete((block, gaps), visit);
        let offsets = offsets.columns::<f64>();
        gaps.filled(|k, frame| self.mean[k] + self.sds[k] * offsets.column(k)[frame])
    }

    /// `d` for each frame, with the conditional means in its gaps.
    fn complete(
        &self,
        (block, gaps): (Block<'_>, &Gaps),
        mut visit: impl FnMut(&Pattern, &Factors),
    ) -> ColumnStore {
        let mut offsets = ColumnStore::from_columns(block.len(), block.width(), |column, out| {
            let offset = self.offset(column);
            out.iter_mut().zip(block.column(column)).for_each(|(out, &x)| *out = offset(x));
        });
        let pulls = ColumnStore::from_columns(block.len(), block.width(), |column, out| {
            if gaps.are_in(column) {
                let row = self.matrix.column(column);
                block.kernels::<f64>().affine(offsets.columns(), row.as_slice(), 0.0, out);
            }
        });
        let (pulls, mut columns) =
            (pulls.columns::<f64>(), offsets.columns_mut().collect::<Vec<_>>());
        let (mut factors, mut shifts) = (Factors::default(), Vec::new());
        for pattern @ Pattern { missing, frames } in gaps.patterns() {
            self.factorise(missing, &mut factors);
            shifts.clear();
            for &column in missing {
                shifts.extend(frames.iter().map(|&frame| pulls.column(column)[frame]));
            }
            factors.solve(&mut shifts, frames.len());
            for (&column, shifts) in missing.iter().zip(shifts.chunks_exact(frames.len())) {
                for (&frame, shift) in frames.iter().zip(shifts) {
                    columns[column][frame] = -shift;
                }
            }
            visit(pattern, &factors);
        }
        offsets
    }

    /// Adds `weight` times the conditional covariance of the `missing` columns to `sum`.
    pub fn add_unseen(
        &self,
        (missing, factors): (&[usize], &Factors),
        weight: f64,
        sum: &mut DMatrix<f64>,
    ) {
        let mut inverse = DMatrix::identity(missing.len(), missing.len());
        factors.solve(inverse.as_mut_slice(), missing.len());
        for (i, &row) in missing.iter().enumerate() {
            for (j, &column) in missing.iter().enumerate() {
                let entry = inverse[(i.max(j), i.min(j))] * (self.sds[row] * self.sds[column]);
                sum[(row, column)] += weight * entry;
            }
        }
    }

    fn offset(&self, column: usize) -> impl Fn(f64) -> f64 + use<> {
        let (mean, factor) = (self.mean[column], self.sds[column].recip());
        move |x| if x.is_nan() { 0.0 } else { (x - mean) * factor }
    }

    /// By the modified Gram–Schmidt process, in storage that the patterns of a block share.
    fn factorise(&self, missing: &[usize], Factors { count, q, r, lift }: &mut Factors) {
        let width = self.mean.len();
        (*count, *lift) = (missing.len(), 0.0);
        q.clear();
        r.resize(missing.len().pow(2), 0.0);
        for (j, &column) in missing.iter().enumerate() {
            q.extend_from_slice(self.root.column(column).as_slice());
            let (before, new) = q.split_at_mut(j * width);
            for (i, unit) in before.chunks_exact(width).enumerate() {
                r[j * *count + i] = project_out(&unit[missing[i]..], &mut new[missing[i]..]);
            }
            let pivot = DVectorView::from(&new[column..]).norm();
            new[column..].iter_mut().for_each(|entry| *entry *= pivot.recip());
            r[j * *count + j] = pivot;
            *lift += (TAU.sqrt() * self.sds[column] / pivot).ln();
        }
    }
}

impl Factors {
    /// Multiplies `rows`, each `len` long, by `(Rᵀ R)⁻¹`.
    fn solve(&self, rows: &mut [f64], len: usize) {
        let entry = |row: usize, column: usize| self.r[column * self.count + row];
        let divide = |row: &mut [f64], pivot: f64| row.iter_mut().for_each(|x| *x *= pivot.recip());
        for j in 0..self.count {
            let (before, row) = rows[..(j + 1) * len].split_at_mut(j * len);
            (0..j).for_each(|i| subtract(entry(i, j), &before[i * len..], row));
            divide(row, entry(j, j));
        }
        for j in (0..self.count).rev() {
            let (before, row) = rows[..(j + 1) * len].split_at_mut(j * len);
            divide(row, entry(j, j));
            (0..j).for_each(|i| subtract(entry(i, j), row, &mut before[i * len..]));
        }
    }
}

/// Takes its part along a `unit` vector out of `vector`, and returns the length of that part.
fn project_out(unit: &[f64], vector: &mut [f64]) -> f64 {
    let length = DVectorView::from(unit).dot(&DVectorView::from(&*vector));
    subtract(length, unit, vector);
    length
}

#[inline]
fn subtract(multiple: f64, of: &[f64], from: &mut [f64]) {
    from.iter_mut().zip(of).for_each(|(from, of)| *from -= multiple * of);
}
