//! Kernels that combine the columns of a matrix into one value for each row.

use crate::float::Sealed;
use crate::math::{ln, shifted_exp};
use crate::simd::{Isa, Vector, strips, unroll};
use crate::{Buffer, Columns};

/// `out = constant + Σₖ coefficientₖ · columnₖ`.
#[inline(always)]
pub(crate) fn affine<V: Vector>(
    isa: V::Isa,
    columns: Columns<'_, V::Float>,
    coefficients: &[f64],
    constant: f64,
    out: &mut [V::Float],
) {
    assert_eq!(
        (columns.values.len(), columns.len),
        (coefficients.len() * columns.stride, out.len())
    );
    for (first, count) in strips(out.len().div_ceil(V::LEN), V::Isa::ACCUMULATORS) {
        unroll!(N = count, at most V::Isa::ACCUMULATORS, {
            let mut sums = [V::constant(isa, constant); N];
            for (k, &coefficient) in coefficients.iter().enumerate() {
                let x = &columns.values[k * columns.stride + first * V::LEN..][..N * V::LEN];
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = V::get(isa, x, index).mul_add(V::constant(isa, coefficient), *sum);
                }
            }
            V::store_strip(sums, &mut out[first * V::LEN..]);
        });
    }
}

/// `out = table[x]` for a single column `x`, or `-inf` where that is no index. It compares with each.
#[inline(always)]
pub(crate) fn look_up<V: Vector>(
    isa: V::Isa,
    column: Columns<'_, V::Float>,
    table: &[f64],
    out: &mut [V::Float],
) {
    assert_eq!((column.values.len(), column.len), (column.stride, out.len()));
    for (first, count) in strips(out.len().div_ceil(V::LEN), V::Isa::ACCUMULATORS) {
        unroll!(N = count, at most V::Isa::ACCUMULATORS, {
            let x = &column.values[first * V::LEN..][..N * V::LEN];
            let (mut found, mut key) = ([V::constant(isa, f64::NEG_INFINITY); N], V::zero(isa));
            for &entry in table {
                for (index, found) in found.iter_mut().enumerate() {
                    let is_it = V::get(isa, x, index).equals(key);
                    *found = V::select(is_it, V::constant(isa, entry), *found);
                }
                key = key + V::constant(isa, 1.0);
            }
            V::store_strip(found, &mut out[first * V::LEN..]);
        });
    }
}

/// `out = ln Σₖ exp(offsetₖ + columnₖ)`. Each column becomes its share of the sum.
#[inline(always)]
pub(crate) fn log_sum_exp<V: Vector>(
    isa: V::Isa,
    table: &mut [V::Float],
    offsets: &[f64],
    out: &mut [V::Float],
) {
    let (stride, zero) = (Columns::<V::Float>::stride(out.len()), V::zero(isa));
    assert_eq!(table.len(), offsets.len() * stride);
    let least = V::constant(isa, -f64::from(V::Float::FLUSH) * std::f64::consts::LN_2);
    // Each loop is short and its turns are independent, so the processor overlaps them.
    let (vectors, mut scratch) = (stride / V::LEN, Buffer::scratch(2 * stride));
    let (tops, sums) = V::lines_mut(&mut scratch, 2 * vectors).split_at_mut(vectors);
    for index in 0..vectors {
        // A finite start keeps a row of -inf from giving NaN.
        let mut top = V::splat(isa, num_traits::Float::min_value());
        for (k, &offset) in offsets.iter().enumerate() {
            top = top.max(V::get(isa, table, k * vectors + index) + V::constant(isa, offset));
        }
        top.write(&mut tops[index]);
        zero.write(&mut sums[index]);
    }
    for (k, &offset) in offsets.iter().enumerate() {
        let column = V::lines_mut(&mut table[k * stride..], vectors);
        for index in 0..vectors {
            let x = V::read(isa, &column[index]) + V::constant(isa, offset)
                - V::read(isa, &tops[index]);
            // What lies under the bound is dropped, whatever `exp` made of it. NaN stays.
            let term = V::select(x.lt(least), zero, shifted_exp(isa, x, zero));
            term.write(&mut column[index]);
            (V::read(isa, &sums[index]) + term).write(&mut sums[index]);
        }
    }
    for (index, out) in out.chunks_mut(V::LEN).enumerate() {
        (V::read(isa, &tops[index]) + ln(isa, V::read(isa, &sums[index]))).store_partial(out);
    }
    for (index, sum) in sums.iter().enumerate() {
        // The sum is at least one, unless it is zero.
        let scale = V::constant(isa, 1.0) / V::read(isa, sum).max(V::constant(isa, 1.0));
        for k in 0..offsets.len() {
            (V::get(isa, table, k * vectors + index) * scale).put(table, k * vectors + index);
        }
    }
}
