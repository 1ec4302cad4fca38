//! `constant + scale · ‖W (x − mean)‖²` for many frames `x`, with `W` diagonal or lower triangular.
//!
//! The mean is subtracted first. Expanding the square would save that, and cancel catastrophically
//! on data far from zero.

use crate::simd::{Isa, Vector, strips, unroll};
use crate::{Columns, Float};

/// Rows of a triangular `W` that share one pass over the columns.
const ROWS: usize = 4;

/// A mean and a whitening matrix `W`, laid out for [`Kernels::quadratic`](crate::Kernels).
#[derive(Clone, Debug)]
pub struct QuadraticForm<F> {
    /// The mean, rounded to `F`.
    center: Vec<F>,
    /// `W (center − mean)`, which restores what the rounding lost.
    offsets: Vec<F>,
    /// The diagonal; or each strip of rows, column by column.
    factor: Vec<F>,
    triangular: bool,
}

impl<F: Float> QuadraticForm<F> {
    /// The form whose `W` has this diagonal.
    pub fn diagonal(mean: &[f64], diagonal: &[f64]) -> Self {
        let offsets = mean.iter().zip(diagonal).map(|(&m, w)| w * rounding::<F>(m));
        Self {
            center: mean.iter().copied().map(F::from_f64).collect(),
            offsets: offsets.map(F::from_f64).collect(),
            factor: diagonal.iter().copied().map(F::from_f64).collect(),
            triangular: false,
        }
    }

    /// The form whose `W` has `entry(row, column)` on and below its diagonal.
    pub fn triangular(mean: &[f64], entry: impl Fn(usize, usize) -> f64) -> Self {
        let offset = |row| (0..=row).map(|k| entry(row, k) * rounding::<F>(mean[k])).sum();
        let mut factor = Vec::new();
        for (first, rows) in row_strips(mean.len()) {
            for column in 0..first + rows {
                let strip = (first..first + rows)
                    .map(|row| if column <= row { entry(row, column) } else { 0.0 });
                factor.extend(strip.map(F::from_f64));
            }
        }
        Self {
            center: mean.iter().copied().map(F::from_f64).collect(),
            offsets: (0..mean.len()).map(offset).map(F::from_f64).collect(),
            factor,
            triangular: true,
        }
    }
}

fn rounding<F: Float>(value: f64) -> f64 {
    F::from_f64(value).into() - value
}

/// The narrow strip comes first, where rows are shortest.
#[inline(always)]
fn row_strips(width: usize) -> impl Iterator<Item = (usize, usize)> {
    let narrow = width % ROWS;
    let full = (0..width / ROWS).map(move |strip| (narrow + strip * ROWS, ROWS));
    (narrow > 0).then_some((0, narrow)).into_iter().chain(full)
}

#[inline(always)]
pub(crate) fn evaluate<V: Vector>(
    isa: V::Isa,
    form: &QuadraticForm<V::Float>,
    frames: Columns<'_, V::Float>,
    [constant, scale]: [f64; 2],
    out: &mut [V::Float],
) {
    assert_eq!((frames.values.len(), frames.len), (form.center.len() * frames.stride, out.len()));
    let pass = Pass {
        isa,
        form,
        frames,
        constant: V::constant(isa, constant),
        scale: V::constant(isa, scale),
    };
    if !form.triangular {
        for (first, count) in strips(out.len().div_ceil(V::LEN), V::Isa::ACCUMULATORS) {
            unroll!(N = count, at most V::Isa::ACCUMULATORS, pass.diagonal::<N>(first * V::LEN, out));
        }
        return;
    }
    // A strip runs over all frames before the next begins, so that consecutive work is independent.
    let mut factor = &form.factor[..];
    for (first, rows) in row_strips(form.center.len()) {
        let strip;
        (strip, factor) = factor.split_at((first + rows) * rows);
        unroll!(R = rows, at most ROWS, {
            for (start, count) in strips(out.len().div_ceil(V::LEN), vectors_per_strip::<V::Isa>()) {
                unroll!(N = count, at most vectors_per_strip::<V::Isa>(), {
                    pass.triangular::<R, N>(first, strip.as_chunks().0, start * V::LEN, out);
                });
            }
        });
    }
}

/// Vectors of frames that pass a strip of rows together.
const fn vectors_per_strip<I: Isa>() -> usize {
    if I::ACCUMULATORS > ROWS { 4 } else { 1 }
}

struct Pass<'a, V: Vector> {
    isa: V::Isa,
    form: &'a QuadraticForm<V::Float>,
    frames: Columns<'a, V::Float>,
    constant: V,
    scale: V,
}

impl<V: Vector> Pass<'_, V> {
    /// `N` vectors of frames from `start`.
    #[inline(always)]
    fn diagonal<const N: usize>(&self, start: usize, out: &mut [V::Float]) {
        let Self { isa, form, frames, .. } = *self;
        let mut norms = [V::zero(isa); N];
        let mut columns = &frames.values[start..];
        for ((&center, &factor), &offset) in form.center.iter().zip(&form.factor).zip(&form.offsets)
        {
            let x = next_column(&mut columns, frames.stride, N * V::LEN);
            let (center, factor) = (V::splat(isa, center), V::splat(isa, factor));
            for (index, norm) in norms.iter_mut().enumerate() {
                let z = (V::get(isa, x, index) - center).mul_add(factor, V::splat(isa, offset));
                *norm = z.mul_add(z, *norm);
            }
        }
        for (index, norm) in norms.into_iter().enumerate() {
            norm.mul_add(self.scale, self.constant)
                .store_partial(&mut out[start + index * V::LEN..]);
        }
    }

    /// Adds the squares of rows `first..first + R` of `W (x − mean)` to `N` vectors of `out`.
    #[inline(always)]
    fn triangular<const R: usize, const N: usize>(
        &self,
        first: usize,
        strip: &[[V::Float; R]],
        start: usize,
        out: &mut [V::Float],
    ) {
        let Self { isa, form, frames, .. } = *self;
        let mut z = [[V::zero(isa); N]; R];
        for (row, &offset) in z.iter_mut().zip(&form.offsets[first..][..R]) {
            *row = [V::splat(isa, offset); N];
        }
        let mut columns = &frames.values[start..];
        for (entries, &center) in strip[..first].iter().zip(&form.center[..first]) {
            self.add_column(
                next_column(&mut columns, frames.stride, N * V::LEN),
                center,
                entries,
                &mut z,
            );
        }
        let (triangle, centers) = (&strip[first..][..R], &form.center[first..][..R]);
        for row in 0..R {
            let x = next_column(&mut columns, frames.stride, N * V::LEN);
            self.add_column(x, centers[row], &triangle[row][row..], &mut z[row..]);
        }

        let infinity = V::constant(isa, f64::INFINITY);
        for index in 0..N {
            let out = &mut out[start + index * V::LEN..];
            let mut norm = if first == 0 { V::zero(isa) } else { V::load_partial(isa, out) };
            for row in &z {
                norm = row[index].mul_add(row[index], norm);
            }
            if first + R == form.center.len() {
                // A frame so far out that two terms overflow gives inf − inf.
                norm =
                    V::select(norm.lt(infinity), norm, infinity).mul_add(self.scale, self.constant);
            }
            norm.store_partial(out);
        }
    }

    #[inline(always)]
    fn add_column<const N: usize>(
        &self,
        x: &[V::Float],
        center: V::Float,
        entries: &[V::Float],
        z: &mut [[V; N]],
    ) {
        for index in 0..N {
            let centered = V::get(self.isa, x, index) - V::splat(self.isa, center);
            for (row, &entry) in z.iter_mut().zip(entries) {
                row[index] = centered.mul_add(V::splat(self.isa, entry), row[index]);
            }
        }
    }
}

/// The first `len` values, after which `columns` starts at the same frame of the next column.
#[inline(always)]
fn next_column<'a, F>(columns: &mut &'a [F], stride: usize, len: usize) -> &'a [F] {
    let x = &columns[..len];
    *columns = &columns[stride.min(columns.len())..];
    x
}
