//! Kernels that combine the columns of a matrix into one value for each row.

use crate::Columns;
use crate::extended::Extended;
use crate::math::ln;
use crate::simd::{Isa, Lanes, Vector, strips, unroll};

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
            for (index, sum) in sums.into_iter().enumerate() {
                sum.store_partial(&mut out[(first + index) * V::LEN..]);
            }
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
    let level = V::Wide::constant(isa, 0.0);
    for (index, out) in out.chunks_mut(V::LEN).enumerate() {
        // A finite start keeps a row of -inf from giving NaN.
        let mut top = V::splat(isa, num_traits::Float::min_value());
        for (k, &offset) in offsets.iter().enumerate() {
            top = top.max(V::get(isa, table, k * vectors + index) + V::constant(isa, offset));
        }
        let mut sum = V::zero(isa);
        for (k, &offset) in offsets.iter().enumerate() {
            let x = V::get(isa, table, k * vectors + index) + V::constant(isa, offset) - top;
            let term = V::select(x.le(x), Extended::exp(isa, x).aligned(isa, level), x);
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
