//! Weighted moments of a block of frames: `Σ w`, `mean = Σ w x / Σ w`, and the scatter about that
//! mean, `Σ w (x − mean)(x − mean)ᵀ`.
//!
//! `Σ w x² − (Σ w x)² / Σ w` cancels on data far from zero, so `x` is taken relative to the heaviest
//! frame. That frame's own term is a part of the scatter, so at most `Σ w / max w` times it cancels.

use crate::simd::{Isa, Vector, strips, unroll};
use crate::{Buffer, Columns};

/// A batch of centred frames stays in the first-level cache, unless that leaves too few vectors.
const BATCH_BYTES: usize = 24 << 10;
const LEAST_BATCH: usize = 16;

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
    let (whole, tail) = weights.split_at(weights.len() / V::LEN * V::LEN);
    let tail = V::load_partial(isa, tail);
    let (mut sum, mut heaviest) = (tail, tail);
    for weight in whole.chunks_exact(V::LEN) {
        (sum, heaviest) = (sum + V::load(isa, weight), heaviest.max(V::load(isa, weight)));
    }
    let total: f64 = sum.reduce_sum().into();
    if total == 0.0 || width == 0 {
        mean.fill(0.0);
        scatter.fill(0.0);
        return total;
    }

    let (heaviest, mut origin) = (V::splat(isa, heaviest.reduce_max()), 0);
    for (index, weight) in weights.chunks(V::LEN).enumerate() {
        let lanes = V::bits(heaviest.le(V::load_partial(isa, weight)));
        if lanes != 0 {
            origin = index * V::LEN + lanes.trailing_zeros() as usize;
            break;
        }
    }
    let origin = |k: usize| frames.values[k * frames.stride + origin];

    if scatter.len() <= width {
        for (first, count) in strips(width, columns_per_strip::<V::Isa>()) {
            unroll!(N = count, at most columns_per_strip::<V::Isa>(), {
                let columns = frames.slice(first..first + N);
                let origins = std::array::from_fn(|k| origin(first + k));
                let sums = column_sums::<V, N>(isa, columns, origins, whole, tail);
                for (k, [sum, squares]) in (first..).zip(sums) {
                    mean[k] = sum.reduce_sum().into();
                    if let Some(scatter) = scatter.get_mut(k) {
                        *scatter = squares.reduce_sum().into();
                    }
                }
            });
        }
        for (scatter, sum) in scatter.iter_mut().zip(&*mean) {
            *scatter = (*scatter - sum / total * sum).max(0.0);
        }
    } else {
        if V::Isa::ACCUMULATORS > 4 {
            products::<V, 3>(isa, frames, weights, origin, mean, scatter);
        } else {
            products::<V, 2>(isa, frames, weights, origin, mean, scatter);
        }
        for row in 0..width {
            let shift = mean[row] / total;
            for column in 0..=row {
                scatter[row * width + column] -= shift * mean[column];
                scatter[column * width + row] = scatter[row * width + column];
            }
        }
    }
    for (k, mean) in mean.iter_mut().enumerate() {
        *mean = origin(k).into() + *mean / total;
    }
    total
}

/// Each column keeps two sums and its origin in registers.
const fn columns_per_strip<I: Isa>() -> usize {
    if I::ACCUMULATORS > 4 { 4 } else { I::ACCUMULATORS / 2 }
}

/// `Σ w d` and `Σ w d²` for `N` columns, where `d = x − origin`. The weights that fill `whole`
/// vectors come apart from the rest.
#[inline(always)]
fn column_sums<V: Vector, const N: usize>(
    isa: V::Isa,
    frames: Columns<'_, V::Float>,
    origins: [V::Float; N],
    whole: &[V::Float],
    tail: V,
) -> [[V; 2]; N] {
    let zero = V::zero(isa);
    let columns: [_; N] =
        std::array::from_fn(|k| &frames.values[k * frames.stride..][..frames.stride]);
    let mut sums = [[zero; 2]; N];
    for (index, weight) in whole.chunks_exact(V::LEN).enumerate() {
        for k in 0..N {
            let d = V::get(isa, columns[k], index) - V::splat(isa, origins[k]);
            add(&mut sums[k], V::load(isa, weight), d);
        }
    }
    for k in 0..if whole.len() < frames.len { N } else { 0 } {
        let d = V::load(isa, &columns[k][whole.len()..]) - V::splat(isa, origins[k]);
        add(&mut sums[k], tail, V::select(zero.lt(tail), d, zero));
    }
    sums
}

#[inline(always)]
fn add<V: Vector>([sum, squares]: &mut [V; 2], weight: V, d: V) {
    (*sum, *squares) = (*sum + d * weight, (d * weight).mul_add(d, *squares));
}

/// `Σ w d` and the lower half of `Σ w d dᵀ`. With `y = √w (d, 1)` both are in `Σ y yᵀ`, summed here
/// in squares of `T × T` entries. The sums stay vectors while batches of `y` pass through the cache.
#[inline(always)]
fn products<V: Vector, const T: usize>(
    isa: V::Isa,
    frames: Columns<'_, V::Float>,
    weights: &[V::Float],
    origin: impl Fn(usize) -> V::Float,
    sums: &mut [f64],
    scatter: &mut [f64],
) {
    let (width, zero) = (sums.len(), V::zero(isa));
    let groups = (width + 1).div_ceil(T);
    let batch = (BATCH_BYTES / 64 / (groups * T)).max(LEAST_BATCH);
    let mut y = Buffer::<V::Float>::scratch(groups * T * batch * V::LEN);
    let mut squares = Buffer::<V::Float>::scratch(groups * (groups + 1) / 2 * T * T * V::LEN);
    let (y, squares) = (&mut *y, &mut *squares);

    for (turn, weights) in weights.chunks(batch * V::LEN).enumerate() {
        // Each group of T columns is stored vector by vector, so that a square reads two plain runs.
        let vectors = weights.len().div_ceil(V::LEN);
        let group_len = T * vectors * V::LEN;
        let (y, last) = y[..groups * group_len].split_at_mut((groups - 1) * group_len);
        for index in 0..vectors {
            let root = V::load_partial(isa, &weights[index * V::LEN..]).sqrt();
            for place in width % T..T {
                root.put(last, index * T + place);
            }
            let (counts, first) = (zero.lt(root), (turn * batch + index) * V::LEN);
            let column = |k: usize| (&frames.values[k * frames.stride + first..], origin(k));
            for group in 0..groups - 1 {
                let y = &mut y[group * group_len + index * T * V::LEN..][..T * V::LEN];
                for place in 0..T {
                    scaled(isa, column(group * T + place), root, counts).put(y, place);
                }
            }
            for place in 0..width % T {
                scaled(isa, column((groups - 1) * T + place), root, counts)
                    .put(last, index * T + place);
            }
        }

        let group =
            |index: usize| y.get(index * group_len..(index + 1) * group_len).unwrap_or(last);
        let mut squares = squares.chunks_exact_mut(T * T * V::LEN);
        for row in 0..groups {
            for (column, square) in (0..=row).zip(&mut squares) {
                if column < row {
                    add_square::<V, T, false>(isa, [group(row), group(column)], square, turn == 0);
                } else {
                    add_square::<V, T, true>(isa, [group(row); 2], square, turn == 0);
                }
            }
        }
    }

    for row in 0..=width {
        let out = if row < width { &mut scatter[row * width..][..=row] } else { &mut *sums };
        for (column, out) in out.iter_mut().enumerate() {
            let square = row / T * (row / T + 1) / 2 + column / T;
            let sum = V::get(isa, squares, (square * T + row % T) * T + column % T);
            *out = sum.reduce_sum().into();
        }
    }
}

/// `√w (x − origin)`, in the lanes that count.
#[inline(always)]
fn scaled<V: Vector>(
    isa: V::Isa,
    (x, origin): (&[V::Float], V::Float),
    root: V,
    counts: V::Mask,
) -> V {
    V::select(counts, (V::load(isa, x) - V::splat(isa, origin)) * root, V::zero(isa))
}

/// Adds the products of two groups of columns to `square`; on the diagonal, only its lower half.
#[inline(always)]
fn add_square<V: Vector, const T: usize, const DIAGONAL: bool>(
    isa: V::Isa,
    [rows, columns]: [&[V::Float]; 2],
    square: &mut [V::Float],
    is_first: bool,
) {
    let mut sums = [[V::zero(isa); T]; T];
    for (index, left) in rows.chunks_exact(T * V::LEN).enumerate() {
        let right = &columns[index * T * V::LEN..][..T * V::LEN];
        for (i, sums) in sums.iter_mut().enumerate() {
            for (j, sum) in sums.iter_mut().enumerate().take(if DIAGONAL { i + 1 } else { T }) {
                *sum = V::get(isa, left, i).mul_add(V::get(isa, right, j), *sum);
            }
        }
    }
    for (index, &sum) in sums.as_flattened().iter().enumerate() {
        (if is_first { sum } else { sum + V::get(isa, square, index) }).put(square, index);
    }
}
