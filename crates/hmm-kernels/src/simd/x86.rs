//! AVX2 and AVX-512, through `fearless_simd`.

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512, f32x16, f64x8, mask32x16, mask64x8};

use super::pair::Pair;
use super::{Isa, Lanes, Vector, inlined};
use crate::float::Sealed;

macro_rules! isa {
    ($token:ty, $accumulators:literal) => {
        impl Isa for $token {
            const ACCUMULATORS: usize = $accumulators;
            type Single = f32x16<Self>;
            type Double = f64x8<Self>;

            #[inline(always)]
            fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
                self.vectorize(kernel)
            }
        }
    };
}

isa!(Avx2, 4);
isa!(Avx512, 8);

macro_rules! vector {
    ($vector:ident, $mask:ident, $float:ty, $($precision:tt)*) => {
        impl<S: Simd + Isa> Lanes for $vector<S> {
            type Float = $float;
            type Isa = S;
            const LEN: usize = <Self as SimdBase<S>>::LEN;

            inlined! {
                fn splat(isa: S, value: $float) -> Self { SimdBase::splat(isa, value) }
                fn load(isa: S, values: &[$float]) -> Self { Self::from_slice(isa, &values[..<Self as Lanes>::LEN]) }
                fn store(self, values: &mut [$float]) { self.store_slice(&mut values[..<Self as Lanes>::LEN]) }
                fn max(self, other: Self) -> Self { SimdBase::max(self, other) }
                fn reduce_max(self) -> $float { SimdBase::reduce_max(self) }
            }
        }

        impl<S: Simd + Isa> Vector for $vector<S> {
            type Mask = $mask<S>;
            $($precision)*

            inlined! {
                fn mul_add(self, factor: Self, addend: Self) -> Self { SimdFloat::mul_add(self, factor, addend) }
                fn min(self, other: Self) -> Self { SimdBase::min(self, other) }
                fn abs(self) -> Self { SimdBase::abs(self) }
                fn sqrt(self) -> Self { SimdFloat::sqrt(self) }
                fn round(self) -> Self { self.round_ties_even() }
                fn reduce_sum(self) -> $float { SimdBase::reduce_sum(self) }
                fn interleave(self, other: Self) -> (Self, Self) { SimdBase::interleave(self, other) }
                fn lt(self, other: Self) -> $mask<S> { self.simd_lt(other) }
                fn le(self, other: Self) -> $mask<S> { self.simd_le(other) }
                fn equals(self, other: Self) -> $mask<S> { self.simd_eq(other) }
                fn select(mask: $mask<S>, yes: Self, no: Self) -> Self { mask.select(yes, no) }
                fn bits(mask: $mask<S>) -> u32 { mask.to_bitmask() as u32 }
                fn any(mask: $mask<S>) -> bool { mask.any_true() }
                fn bit_and(self, other: Self) -> Self { Self::from_bits(self.to_bits() & other.to_bits()) }
                fn bit_or(self, other: Self) -> Self { Self::from_bits(self.to_bits() | other.to_bits()) }
                fn shift_to_exponent(self) -> Self { Self::from_bits(self.to_bits() << <$float>::FRACTION_BITS) }
                fn shift_from_exponent(self) -> Self { Self::from_bits(self.to_bits() >> <$float>::FRACTION_BITS) }
            }
        }
    };
}

vector! {
    f64x8, mask64x8, f64,
    type Wide = Self;
    inlined! {
        fn widen(self) -> Self { self }
        fn narrow(wide: Self) -> Self { wide }
    }
}

vector! {
    f32x16, mask32x16, f32,
    type Wide = Pair<f64x8<S>>;
    inlined! {
        fn widen(self) -> Self::Wide { let (low, high) = SimdWiden::widen(self); Pair(low, high) }
        fn narrow(wide: Self::Wide) -> Self { SimdNarrow::narrow(wide.0, wide.1) }
    }
}
