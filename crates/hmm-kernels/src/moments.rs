//! Weighted moments of a block of frames: `Σ w`, `mean = Σ w x / Σ w`, and the scatter about that
//! mean, `Σ w (x − mean)(x − mean)ᵀ`.
//!
//! Two passes, since `Σ w x² − (Σ w x)² / Σ w` cancels on data far from zero.

use crate::simd::{Isa, Vector, strips, unroll};
use crate::{Buffer, Columns};

/// Fills `mean` and `scatter`, and returns the total weight. The length of `scatter` says how much
/// of it is wanted: nothing, the diagonal, or the whole matrix.
#[inline(always)]
pub(crate) fn moments<V: Vector>(
    isa: V::Isa,
    frames: Columns<'_, V::Float>,
    weights: &[V::Float],
    mean: &mut [f64],
    scatter: &mut [f64],
) -> f64 {
    let width = mean.len();
    assert_eq!((frames.values.len(), frames.len), (width * frames.stride, weights.len()));
    let mut sum = V::zero(isa);
    for chunk in weights.chunks(V::LEN) {
        sum = sum + V::load_partial(isa, chunk);
    }
    let total: f64 = sum.reduce_sum().into();
    if total == 0.0 {
        mean.fill(0.0);
        scatter.fill(0.0);
        return 0.0;
    }

    let sums = ColumnSums::<V>::new(isa, frames, weights);
    for (first, count) in strips(width, V::Isa::ACCUMULATORS) {
        let mean = &mut mean[first..first + count];
        unroll!(N = count, at most V::Isa::ACCUMULATORS, {
            let zeros = [0.0; N];
            sums.of::<N, false>(first, &zeros, mean);
            mean.iter_mut().for_each(|sum| *sum /= total);
            if scatter.len() == width {
                sums.of::<N, true>(first, mean, &mut scatter[first..first + N]);
            }
        });
    }
    if scatter.len() > width {
        if V::Isa::ACCUMULATORS > 4 {
            full_scatter::<V, 3>(isa, frames, weights, mean, scatter);
        } else {
            full_scatter::<V, 2>(isa, frames, weights, mean, scatter);
        }
    }
    total
}

struct ColumnSums<'a, V: Vector> {
    isa: V::Isa,
    frames: Columns<'a, V::Float>,
    /// The weights that fill whole vectors, and the rest.
    whole: &'a [V::Float],
    tail: V,
    in_tail: V::Mask,
}

impl<'a, V: Vector> ColumnSums<'a, V> {
    #[inline(always)]
    fn new(isa: V::Isa, frames: Columns<'a, V::Float>, weights: &'a [V::Float]) -> Self {
        let (whole, tail) = weights.split_at(weights.len() / V::LEN * V::LEN);
        let tail = V::load_partial(isa, tail);
        Self { isa, frames, whole, tail, in_tail: V::zero(isa).lt(tail) }
    }

    /// `Σ w x`, or `Σ w (x − center)²`, of `N` columns from `first`.
    #[inline(always)]
    fn of<const N: usize, const SQUARED: bool>(
        &self,
        first: usize,
        centers: &[f64],
        out: &mut [f64],
    ) {
        let Self { isa, frames, whole, .. } = *self;
        let columns: [_; N] =
            std::array::from_fn(|k| &frames.values[(first + k) * frames.stride..][..frames.stride]);
        let mut center = [V::zero(isa); N];
        for k in 0..N {
            center[k] = V::constant(isa, centers[k]);
        }
        let mut sums = [V::zero(isa); N];
        for (index, weight) in whole.chunks_exact(V::LEN).enumerate() {
            for k in 0..N {
                sums[k] = add::<V, SQUARED>(
                    sums[k],
                    V::load(isa, weight),
                    V::get(isa, columns[k], index),
                    center[k],
                );
            }
        }
        for k in 0..N {
            if whole.len() < frames.len {
                let x =
                    V::select(self.in_tail, V::load(isa, &columns[k][whole.len()..]), center[k]);
                sums[k] = add::<V, SQUARED>(sums[k], self.tail, x, center[k]);
            }
            out[k] = sums[k].reduce_sum().into();
        }
    }
}

#[inline(always)]
fn add<V: Vector, const SQUARED: bool>(sum: V, weight: V, x: V, center: V) -> V {
    if SQUARED { ((x - center) * weight).mul_add(x - center, sum) } else { weight.mul_add(x, sum) }
}

/// With `y = √w (x − mean)` the scatter is `Σ y yᵀ`, summed here in squares of `T × T` entries.
#[inline(always)]
fn full_scatter<V: Vector, const T: usize>(
    isa: V::Isa,
    frames: Columns<'_, V::Float>,
    weights: &[V::Float],
    mean: &[f64],
    scatter: &mut [f64],
) {
    let width = mean.len();
    let vectors = frames.len.div_ceil(V::LEN);
    // Each group of T columns is stored vector by vector, so that a square reads two plain runs.
    let group_len = vectors * T * V::LEN;
    let mut y = Buffer::<V::Float>::zeros(width.div_ceil(T) * group_len);
    let y = &mut *y;
    for (index, chunk) in weights.chunks(V::LEN).enumerate() {
        let weight = V::load_partial(isa, chunk);
        let (root, counts) = (weight.sqrt(), V::zero(isa).lt(weight));
        for (k, &mean) in mean.iter().enumerate() {
            let x = V::load(isa, &frames.values[k * frames.stride + index * V::LEN..]);
            let scaled = V::select(counts, (x - V::constant(isa, mean)) * root, V::zero(isa));
            scaled.put(y, (k / T * vectors + index) * T + k % T);
        }
    }

    for (row_group, rows) in y.chunks_exact(group_len).enumerate() {
        for (column_group, columns) in y.chunks_exact(group_len).take(row_group + 1).enumerate() {
            let mut sums = [[V::zero(isa); T]; T];
            for (left, right) in rows.chunks_exact(T * V::LEN).zip(columns.chunks_exact(T * V::LEN))
            {
                for (i, sums) in sums.iter_mut().enumerate() {
                    for (j, sum) in sums.iter_mut().enumerate() {
                        *sum = V::get(isa, left, i).mul_add(V::get(isa, right, j), *sum);
                    }
                }
            }
            for (i, sums) in sums.iter().enumerate() {
                for (j, sum) in sums.iter().enumerate() {
                    let (row, column) = (row_group * T + i, column_group * T + j);
                    if column <= row && row < width {
                        let sum = sum.reduce_sum().into();
                        scatter[row * width + column] = sum;
                        scatter[column * width + row] = sum;
                    }
                }
            }
        }
    }
}
