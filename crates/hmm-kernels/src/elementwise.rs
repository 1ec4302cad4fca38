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

#[inline(always)]
pub(crate) fn find_nans<V: Vector>(isa: V::Isa, values: &[V::Float], found: &mut Vec<usize>) {
    // A word of values at a time, since each loop over bits ends in a mispredicted branch.
    for (word, values) in values.chunks(64).enumerate() {
        let mut places = 0_u64;
        for (index, chunk) in values.chunks(V::LEN).enumerate() {
            let x = V::load_partial(isa, chunk);
            places |= u64::from(V::bits(x.equals(x)) ^ ((1 << V::LEN) - 1)) << (index * V::LEN);
        }
        while places != 0 {
            found.push(word * 64 + places.trailing_zeros() as usize);
            places &= places - 1;
        }
    }
}
