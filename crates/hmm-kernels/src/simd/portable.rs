//! Whatever the compilation target guarantees (SSE2, NEON, WebAssembly SIMD), through `wide`.

use wide::{f32x16, f64x8};

use super::pair::Pair;
use super::{Isa, Lanes, Vector, inlined};
use crate::float::Sealed;

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Isa for Portable {
    // NEON has 32 registers of 16 bytes, and SSE2 has 16.
    const ACCUMULATORS: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };
    type Single = f32x16;
    type Double = f64x8;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }
}

macro_rules! vector {
    ($vector:ident, $float:ty, $len:literal, $($precision:tt)*) => {
        impl Lanes for $vector {
            type Float = $float;
            type Isa = Portable;
            const LEN: usize = $len;

            inlined! {
                fn splat(_: Portable, value: $float) -> Self { $vector::splat(value) }
                fn load(_: Portable, values: &[$float]) -> Self { Self::from_array(*values.first_chunk().expect("a whole vector")) }
                fn store(self, values: &mut [$float]) { values[..$len].copy_from_slice(self.as_array()) }
                fn max(self, other: Self) -> Self { self.fast_max(other) }
                fn reduce_max(self) -> $float { self.fast_reduce_max() }
            }
        }

        impl Vector for $vector {
            type Mask = Self;
            $($precision)*

            inlined! {
                fn mul_add(self, factor: Self, addend: Self) -> Self { $vector::mul_add(self, factor, addend) }
                fn min(self, other: Self) -> Self { self.fast_min(other) }
                fn abs(self) -> Self { $vector::abs(self) }
                fn sqrt(self) -> Self { $vector::sqrt(self) }
                fn round(self) -> Self { self.round_ties_even() }
                fn reduce_sum(self) -> $float { self.reduce_add() }
                fn interleave(self, other: Self) -> (Self, Self) { (self.interleave_low(other), self.interleave_high(other)) }
                fn lt(self, other: Self) -> Self { self.simd_lt(other) }
                fn le(self, other: Self) -> Self { self.simd_le(other) }
                fn equals(self, other: Self) -> Self { self.simd_eq(other) }
                fn select(mask: Self, yes: Self, no: Self) -> Self { $vector::select(mask, yes, no) }
                fn bits(mask: Self) -> u32 { mask.to_bitmask() }
                fn any(mask: Self) -> bool { $vector::any(mask) }
                fn bit_and(self, other: Self) -> Self { self & other }
                fn bit_or(self, other: Self) -> Self { self | other }
                fn shift_to_exponent(self) -> Self { Self::from_bits(self.to_bits() << <$float>::FRACTION_BITS) }
                fn shift_from_exponent(self) -> Self { Self::from_bits(self.to_bits() >> <$float>::FRACTION_BITS) }
            }
        }
    };
}

vector! {
    f64x8, f64, 8,
    type Wide = Self;
    inlined! {
        fn widen(self) -> Self { self }
        fn narrow(wide: Self) -> Self { wide }
    }
}

vector! {
    f32x16, f32, 16,
    type Wide = Pair<f64x8>;
    inlined! {
        fn widen(self) -> Self::Wide { Lanes::load(Portable, &self.to_array().map(f64::from)) }
        fn narrow(wide: Self::Wide) -> Self { Self::from_array(wide.to_array().map(|x| x as f32)) }
    }
}
