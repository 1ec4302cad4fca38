//! Probabilities of unlimited range: `mantissa · 2^exponent`, the exponent a whole `f64`.
//!
//! This has the range of log space, where nothing underflows, at nearly the cost of plain floats.
//! Adding two numbers takes a shift where log space takes an `exp` and a `ln`. And the exponent
//! gathers no rounding error, however far a state falls behind, in either precision.

use num_traits::Float as _;

use crate::float::Sealed;
use crate::math::{frexp, pow2, split_exp, two_to};
use crate::simd::{Lanes, Vector};
use crate::{Buffer, Float};

/// A vector of such numbers. Zero has the exponent `-inf` and any finite mantissa.
#[derive(Clone, Copy)]
pub(crate) struct Extended<V: Vector> {
    pub mantissa: V,
    pub exponent: V::Wide,
}

impl<V: Vector> Extended<V> {
    #[inline(always)]
    pub fn exp(isa: V::Isa, x: V) -> Self {
        let (mantissa, exponent) = split_exp(isa, x);
        Self { mantissa, exponent: exponent.widen() }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }

    /// The sum of these `terms`, aligned to the largest.
    #[inline(always)]
    pub fn sum(
        isa: V::Isa,
        terms: impl Iterator<Item = usize> + Clone,
        term: impl Fn(usize) -> Self,
    ) -> Self {
        let mut top = V::Wide::constant(isa, f64::NEG_INFINITY);
        for index in terms.clone() {
            top = top.max(term(index).exponent);
        }
        let mut sum = V::zero(isa);
        for index in terms {
            sum = sum + term(index).aligned(isa, top);
        }
        Self { mantissa: sum, exponent: top }
    }

    /// The same numbers with mantissas in `[1, 2)`, so that exponents can be compared.
    #[inline(always)]
    pub fn normalised(self, isa: V::Isa) -> Self {
        let (mantissa, shift) = frexp(isa, self.mantissa);
        Self { mantissa, exponent: self.exponent + shift.widen() }
    }

    /// `self / 2^top` as plain floats, or zero where that is under `2^-FLUSH`. No exponent may
    /// exceed `top`.
    #[inline(always)]
    pub fn aligned(self, isa: V::Isa, top: V::Wide) -> V {
        // If both are -inf the difference is NaN, which fails the comparison.
        self.shifted(isa, self.exponent - top, V::Float::FLUSH)
    }

    /// The numbers as plain floats, or zero under `2^-DEPTH`. No exponent may be positive.
    #[inline(always)]
    pub fn plain(self, isa: V::Isa) -> V {
        self.shifted(isa, self.exponent, V::Float::DEPTH)
    }

    #[inline(always)]
    fn shifted(self, isa: V::Isa, shift: V::Wide, most: i32) -> V {
        let shift = V::narrow(shift);
        let kept = V::constant(isa, -f64::from(most)).le(shift);
        self.mantissa * V::select(kept, pow2(isa, shift), V::zero(isa))
    }
}

/// Storage for extended numbers.
#[derive(Debug, Default)]
pub(crate) struct ExtendedBuffer<F: Float> {
    pub mantissas: Buffer<F>,
    pub exponents: Buffer<f64>,
}

impl<F: Float> ExtendedBuffer<F> {
    /// Splits each probability, so that 1e-300 survives in `f32`.
    pub fn new(probabilities: &[f64]) -> Self {
        let mut buffer = Self::default();
        buffer.reuse(probabilities.len());
        let numbers = buffer.mantissas.iter_mut().zip(&mut *buffer.exponents);
        for ((mantissa, exponent), &probability) in numbers.zip(probabilities) {
            // The factor makes subnormals normal, so that the leading digit is always the same.
            let (digits, power, _) = (probability * two_to(64)).integer_decode();
            let is_possible = probability > 0.0;
            *mantissa =
                F::from_f64(if is_possible { digits as i64 as f64 * two_to(-52) } else { 0.0 });
            *exponent = if is_possible { f64::from(power + 52 - 64) } else { f64::NEG_INFINITY };
        }
        buffer
    }

    /// With every exponent zero, even those of zeros.
    pub fn level(probabilities: &[f64]) -> Self {
        let mantissas = probabilities.iter().copied().map(F::from_f64).collect();
        Self { mantissas, exponents: Buffer::zeros(probabilities.len()) }
    }

    pub fn reuse(&mut self, len: usize) {
        self.mantissas.reuse(len);
        self.exponents.reuse(len);
    }

    /// Row `index`, where rows are `len` long.
    #[inline(always)]
    pub fn row(&self, index: usize, len: usize) -> Row<'_, F> {
        Row {
            mantissas: &self.mantissas[index * len..][..len],
            exponents: &self.exponents[index * len..][..len],
        }
    }

    #[inline(always)]
    pub fn row_mut(&mut self, index: usize, len: usize) -> RowMut<'_, F> {
        RowMut {
            mantissas: &mut self.mantissas[index * len..][..len],
            exponents: &mut self.exponents[index * len..][..len],
        }
    }
}

impl<F: Float> Clone for ExtendedBuffer<F> {
    fn clone(&self) -> Self {
        Self { mantissas: self.mantissas.clone(), exponents: self.exponents.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.mantissas.clone_from(&source.mantissas);
        self.exponents.clone_from(&source.exponents);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a, F> {
    pub mantissas: &'a [F],
    pub exponents: &'a [f64],
}

impl<F: Float> Row<'_, F> {
    #[inline(always)]
    pub fn get<V: Vector<Float = F>>(self, isa: V::Isa, index: usize) -> Extended<V> {
        Extended {
            mantissa: V::get(isa, self.mantissas, index),
            exponent: V::Wide::get(isa, self.exponents, index),
        }
    }

    /// The logarithm of one number. Without exponents, the mantissas are the numbers.
    pub fn ln(self, index: usize) -> f64 {
        let exponent = self.exponents.get(index).unwrap_or(&0.0);
        self.mantissas[index].into().ln() + exponent * std::f64::consts::LN_2
    }
}

pub(crate) struct RowMut<'a, F> {
    pub mantissas: &'a mut [F],
    pub exponents: &'a mut [f64],
}

impl<F: Float> RowMut<'_, F> {
    #[inline(always)]
    pub fn as_row(&self) -> Row<'_, F> {
        Row { mantissas: self.mantissas, exponents: self.exponents }
    }

    #[inline(always)]
    pub fn slice(&mut self, values: std::ops::Range<usize>) -> RowMut<'_, F> {
        RowMut {
            mantissas: &mut self.mantissas[values.clone()],
            exponents: &mut self.exponents[values],
        }
    }

    #[inline(always)]
    pub fn put<V: Vector<Float = F>>(&mut self, index: usize, value: Extended<V>) {
        value.mantissa.put(self.mantissas, index);
        value.exponent.put(self.exponents, index);
    }
}
