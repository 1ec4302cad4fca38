//! Kernels that combine the columns of a matrix into one value for each row.

use crate::Columns;
use crate::float::Sealed;
use crate::math::{ln, shifted_exp};
use crate::simd::{Isa, Vector, strips, unroll};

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
    let vectors = Columns::<V::Float>::stride(out.len()) / V::LEN;
    assert_eq!(table.len(), offsets.len() * vectors * V::LEN);
    let least = V::constant(isa, -f64::from(V::Float::FLUSH) * std::f64::consts::LN_2);
    for (index, out) in out.chunks_mut(V::LEN).enumerate() {
        // A finite start keeps a row of -inf from giving NaN.
        let mut top = V::splat(isa, num_traits::Float::min_value());
        for (k, &offset) in offsets.iter().enumerate() {
            top = top.max(V::get(isa, table, k * vectors + index) + V::constant(isa, offset));
        }
        let mut sum = V::zero(isa);
        for (k, &offset) in offsets.iter().enumerate() {
            let x = V::get(isa, table, k * vectors + index) + V::constant(isa, offset) - top;
            let term = shifted_exp(isa, x.max(least), V::zero(isa));
            let term = V::select(x.lt(least), V::zero(isa), V::select(x.le(x), term, x));
            term.put(table, k * vectors + index);
            sum = sum + term;
        }
        (top + ln(isa, sum)).store_partial(out);
        // The sum is at least one, unless it is zero.
        let scale = V::constant(isa, 1.0) / sum.max(V::constant(isa, 1.0));
        for k in 0..offsets.len() {
            (V::get(isa, table, k * vectors + index) * scale).put(table, k * vectors + index);
        }
    }
}
