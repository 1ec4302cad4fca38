//! Kernels that treat every value of a slice alike.

use crate::simd::Vector;

/// Replaces each value by `function` of it.
#[inline(always)]
pub(crate) fn map<V: Vector>(isa: V::Isa, values: &mut [V::Float], function: impl Fn(V) -> V) {
    for chunk in values.chunks_mut(V::LEN) {
        function(V::load_partial(isa, chunk)).store_partial(chunk);
    }
}

/// Whether every value is above or at `lowest`, and under `+inf`. NaN is not.
#[inline(always)]
pub(crate) fn all_from<V: Vector>(isa: V::Isa, values: &[V::Float], lowest: V::Float) -> bool {
    let (lowest, infinity) = (V::splat(isa, lowest), V::constant(isa, f64::INFINITY));
    let (zero, one) = (V::zero(isa), V::constant(isa, 1.0));
    let mut failed = zero;
    for chunk in values.chunks(V::LEN) {
        let x = V::load_partial(isa, chunk);
        let x = V::select(lowest.le(x), x, infinity);
        failed = failed.bit_or(V::select(x.lt(infinity), zero, one));
    }
    !V::any(zero.lt(failed))
}
