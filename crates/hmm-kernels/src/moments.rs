//! Weighted moments of a block of frames: `Σ w`, `mean = Σ w x / Σ w`, and the scatter about that
//! mean, `Σ w (x − mean)(x − mean)ᵀ`.
//!
//! `Σ w x² − (Σ w x)² / Σ w` cancels on data far from zero, so `x` is taken relative to the heaviest
//! frame. That frame's own term is a part of the scatter, so at most `Σ w / max w` times it cancels.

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
    let whole = V::lines(whole, whole.len() / V::LEN);
    let column = |k: usize| &frames.values[k * frames.stride..];
    let mut columns = [whole; N];
    for (k, lines) in columns.iter_mut().enumerate() {
        *lines = V::lines(column(k), whole.len());
    }
    let mut sums = [[zero; 2]; N];
    for (index, weight) in whole.iter().enumerate() {
        for k in 0..N {
            let d = V::read(isa, &columns[k][index]) - V::splat(isa, origins[k]);
            add(&mut sums[k], V::read(isa, weight), d);
        }
    }
    for k in 0..if frames.len.is_multiple_of(V::LEN) { 0 } else { N } {
        let d = V::get(isa, column(k), whole.len()) - V::splat(isa, origins[k]);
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
