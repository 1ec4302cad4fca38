//! Weighted moments of a block of frames: `Σ w`, `mean = Σ w x / Σ w`, and the scatter about that
//! mean, `Σ w (x − mean)(x − mean)ᵀ`.
//!
//! `Σ w x² − (Σ w x)² / Σ w` cancels on data far from zero, so `x` is taken relative to the heaviest
//! frame. That frame's own term is a part of the scatter, so at most `Σ w / max w` times it cancels.

use num_traits::{Float as _, Zero};

use crate::simd::{Isa, Line, Vector, strips, unroll};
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
    let (total, heaviest) = weigh::<V>(isa, weights);
    if total == 0.0 || width == 0 {
        mean.fill(0.0);
        scatter.fill(0.0);
        return total;
    }
    let heaviest = position(isa, weights, heaviest);
    let origin = |k: usize| frames.values[k * frames.stride + heaviest];

    if scatter.len() <= width {
        each_column::<V, false>(
            isa,
            (frames, width),
            weights,
            origin,
            |k, _, [_, sum, squares]| {
                mean[k] = sum;
                if let Some(scatter) = scatter.get_mut(k) {
                    *scatter = (squares - sum / total * sum).max(0.0);
                }
            },
        );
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

/// For each column, over the frames in which it is not NaN: the weight, the mean and the scatter.
#[inline(always)]
pub(crate) fn present_moments<V: Vector>(
    isa: V::Isa,
    frames: Columns<'_, V::Float>,
    weights: &[V::Float],
    out: &mut [[f64; 3]],
) {
    assert_eq!((frames.values.len(), frames.len), (out.len() * frames.stride, weights.len()));
    let heaviest = position(isa, weights, weigh::<V>(isa, weights).1);
    let origin = |k: usize| {
        let (mut found, mut most) = (frames.column(k)[heaviest], V::Float::zero());
        for (&x, &weight) in frames.column(k).iter().zip(if found.is_nan() { weights } else { &[] })
        {
            if weight > most && !x.is_nan() {
                (found, most) = (x, weight);
            }
        }
        found
    };
    each_column::<V, true>(
        isa,
        (frames, out.len()),
        weights,
        origin,
        |k, origin, [total, sum, squares]| {
            let moments = [total, origin + sum / total, (squares - sum / total * sum).max(0.0)];
            out[k] = if total > 0.0 { moments } else { [0.0; 3] };
        },
    );
}

/// The sum of the weights, and the largest in every lane.
#[inline(always)]
fn weigh<V: Vector>(isa: V::Isa, weights: &[V::Float]) -> (f64, V) {
    let (whole, tail) = split::<V>(isa, weights);
    let (mut sum, mut heaviest) = (tail, tail);
    for weight in whole {
        (sum, heaviest) = (sum + V::read(isa, weight), heaviest.max(V::read(isa, weight)));
    }
    (sum.reduce_sum().into(), V::splat(isa, heaviest.reduce_max()))
}

#[inline(always)]
fn position<V: Vector>(isa: V::Isa, weights: &[V::Float], heaviest: V) -> usize {
    for (index, weight) in weights.chunks(V::LEN).enumerate() {
        let lanes = V::bits(heaviest.le(V::load_partial(isa, weight)));
        if lanes != 0 {
            return index * V::LEN + lanes.trailing_zeros() as usize;
        }
    }
    0
}

/// The weights that fill whole vectors, and the rest.
#[inline(always)]
fn split<V: Vector>(isa: V::Isa, weights: &[V::Float]) -> (&[Line<V>], V) {
    let count = weights.len() / V::LEN;
    (V::lines(weights, count), V::load_partial(isa, &weights[count * V::LEN..]))
}

/// Each column keeps its sums and its origin in registers.
const fn columns_per_strip<I: Isa>() -> usize {
    if I::ACCUMULATORS > 4 { 4 } else { I::ACCUMULATORS / 2 }
}

/// Hands each column's origin, `Σ w`, `Σ w d` and `Σ w d²` to `take`, where `d = x − origin`. `Σ w` is
/// summed only if there may be `GAPS`, which then have no weight.
#[inline(always)]
fn each_column<V: Vector, const GAPS: bool>(
    isa: V::Isa,
    (frames, width): (Columns<'_, V::Float>, usize),
    weights: &[V::Float],
    origin: impl Fn(usize) -> V::Float,
    mut take: impl FnMut(usize, f64, [f64; 3]),
) {
    let ((whole, tail), zero) = (split::<V>(isa, weights), V::zero(isa));
    let column = |k: usize| &frames.values[k * frames.stride..];
    for (first, count) in strips(width, columns_per_strip::<V::Isa>()) {
        unroll!(N = count, at most columns_per_strip::<V::Isa>(), {
            let (mut columns, mut origins, mut sums) = ([whole; N], [zero; N], [[zero; 3]; N]);
            for k in 0..N {
                columns[k] = V::lines(column(first + k), whole.len());
                origins[k] = V::splat(isa, origin(first + k));
            }
            for (index, weight) in whole.iter().enumerate() {
                for k in 0..N {
                    let d = V::read(isa, &columns[k][index]) - origins[k];
                    add::<V, GAPS>(isa, &mut sums[k], V::read(isa, weight), d);
                }
            }
            for k in 0..N {
                if !frames.len.is_multiple_of(V::LEN) {
                    let d = V::get(isa, column(first + k), whole.len()) - origins[k];
                    add::<V, GAPS>(isa, &mut sums[k], tail, V::select(zero.lt(tail), d, zero));
                }
                let [total, sum, squares] = sums[k];
                take(first + k, origins[k].to_array()[0].into(), [total.reduce_sum().into(), sum.reduce_sum().into(), squares.reduce_sum().into()]);
            }
        });
    }
}

#[inline(always)]
fn add<V: Vector, const GAPS: bool>(
    isa: V::Isa,
    [total, sum, squares]: &mut [V; 3],
    weight: V,
    mut d: V,
) {
    if GAPS {
        *total = *total + V::select(d.equals(d), weight, V::zero(isa));
        d = V::select(d.equals(d), d, V::zero(isa));
    }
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
    let (width, groups) = (sums.len(), (sums.len() + 1).div_ceil(T));
    let batch = (BATCH_BYTES / 64 / (groups * T)).max(LEAST_BATCH);
    let count = groups * (groups + 1) / 2 * T * T;
    let mut scratch = Buffer::<V::Float>::scratch((count + (groups * T + 1) * batch) * V::LEN);
    let (squares, rest) = bytemuck::cast_slice_mut::<_, Line<V>>(&mut scratch).split_at_mut(count);
    let (roots, y) = rest.split_at_mut(batch);

    for (turn, weights) in weights.chunks(batch * V::LEN).enumerate() {
        let roots = &mut roots[..weights.len().div_ceil(V::LEN)];
        for (root, weights) in roots.iter_mut().zip(weights.chunks(V::LEN)) {
            V::load_partial(isa, weights).sqrt().write(root);
        }
        // Each group of T columns is stored vector by vector, so that a square reads two plain runs.
        let (y, vectors) = (y.as_chunks_mut::<T>().0, roots.len());
        for k in 0..groups * T {
            let group = &mut y[k / T * vectors..][..vectors];
            if k >= width {
                (0..vectors).for_each(|index| group[index][k % T] = roots[index]);
                continue;
            }
            let x = V::lines(&frames.values[k * frames.stride + turn * batch * V::LEN..], vectors);
            let (origin, zero) = (V::splat(isa, origin(k)), V::zero(isa));
            for index in 0..vectors {
                // A frame of no weight may hold anything.
                let root = V::read(isa, &roots[index]);
                let scaled = (V::read(isa, &x[index]) - origin) * root;
                V::select(zero.lt(root), scaled, zero).write(&mut group[index][k % T]);
            }
        }

        let group = |index: usize| &y[index * vectors..][..vectors];
        let mut squares = squares.chunks_exact_mut(T * T);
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
            let sum = V::read(isa, &squares[(square * T + row % T) * T + column % T]);
            *out = sum.reduce_sum().into();
        }
    }
}

/// Adds the products of two groups of columns to `square`; on the diagonal, only its lower half.
#[inline(always)]
fn add_square<V: Vector, const T: usize, const DIAGONAL: bool>(
    isa: V::Isa,
    [rows, columns]: [&[[Line<V>; T]]; 2],
    square: &mut [Line<V>],
    is_first: bool,
) {
    let mut sums = [[V::zero(isa); T]; T];
    for (left, right) in rows.iter().zip(columns) {
        for (i, sums) in sums.iter_mut().enumerate() {
            for (j, sum) in sums.iter_mut().enumerate().take(if DIAGONAL { i + 1 } else { T }) {
                *sum = V::read(isa, &left[i]).mul_add(V::read(isa, &right[j]), *sum);
            }
        }
    }
    for (&sum, total) in sums.as_flattened().iter().zip(&mut square[..T * T]) {
        (if is_first { sum } else { sum + V::read(isa, total) }).write(total);
    }
}
