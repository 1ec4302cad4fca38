//! Kernels that treat every value of a slice alike.

use crate::simd::Vector;

/// Replaces each value by `function` of it.
#[inline(always)]
pub(crate) fn map<V: Vector>(isa: V::Isa, values: &mut [V::Float], function: impl Fn(V) -> V) {
    for chunk in values.chunks_mut(V::LEN) {
        function(V::load_partial(isa, chunk)).store_partial(chunk);
    }
}

/// Whether `measure` of every value is under `+inf`. NaN is not.
#[inline(always)]
pub(crate) fn all_bounded<V: Vector>(
    isa: V::Isa,
    values: &[V::Float],
    measure: impl Fn(V) -> V,
) -> bool {
    let (zero, infinity) = (V::zero(isa), V::constant(isa, f64::INFINITY));
    let chunks = values.chunks_exact(V::LEN);
    let mut passed =
        V::select(measure(V::load_partial(isa, chunks.remainder())).lt(infinity), infinity, zero);
    for chunk in chunks {
        passed = V::select(measure(V::load(isa, chunk)).lt(infinity), passed, zero);
    }
    !V::any(passed.le(zero))
}
