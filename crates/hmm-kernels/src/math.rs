//! `exp` and `ln` of a vector, and the pieces that they are made of.

use std::f64::consts::{LOG2_E, SQRT_2};

use num_traits::Float as _;

use crate::float::Sealed;
use crate::simd::Vector;

/// `2^n` as a constant, for a normal result.
pub(crate) const fn two_to(n: i32) -> f64 {
    f64::from_bits(((1023 + n) as u64) << 52)
}

/// From this number up, floats are whole: adding it puts a small integer in the low bits.
#[inline(always)]
fn whole<V: Vector>() -> f64 {
    two_to(V::Float::FRACTION_BITS as i32)
}

/// `2^n` for a whole `n` whose result is normal.
#[inline(always)]
pub(crate) fn pow2<V: Vector>(isa: V::Isa, n: V) -> V {
    (n + V::constant(isa, whole::<V>() + f64::from(V::Float::BIAS))).shift_to_exponent()
}

/// `(m, e)` with `x = m 2^e` and `1 ≤ m < 2`, for a positive normal `x`. Zero gives `m = 1`.
#[inline(always)]
pub(crate) fn frexp<V: Vector>(isa: V::Isa, x: V) -> (V, V) {
    let smallest = V::Float::min_positive_value();
    let fraction_mask = V::splat(isa, smallest - smallest * V::Float::epsilon());
    let mantissa = x.bit_and(fraction_mask).bit_or(V::constant(isa, 1.0));
    let biased = x.shift_from_exponent().bit_or(V::constant(isa, whole::<V>()));
    (mantissa, biased - V::constant(isa, whole::<V>() + f64::from(V::Float::BIAS)))
}

/// Estrin's scheme, for the lengths of our series. Horner's rule would leave the processor waiting
/// on one long chain.
#[inline(always)]
fn polynomial<V: Vector>(isa: V::Isa, coefficients: &[f64], x: V) -> V {
    let mut pairs = [V::zero(isa); 5];
    for (index, pair) in pairs.iter_mut().enumerate() {
        match coefficients.get(2 * index..) {
            Some(&[low, high, ..]) => {
                *pair = x.mul_add(V::constant(isa, high), V::constant(isa, low))
            }
            Some(&[low]) => *pair = V::constant(isa, low),
            _ => {}
        }
    }
    let square = x * x;
    let (low, middle) = (pairs[1].mul_add(square, pairs[0]), pairs[3].mul_add(square, pairs[2]));
    let fourth = square * square;
    match coefficients.len() {
        ..=4 => low,
        5..=6 => pairs[2].mul_add(fourth, low),
        7..=8 => middle.mul_add(fourth, low),
        _ => pairs[4].mul_add(fourth, middle).mul_add(fourth, low),
    }
}

/// `(m, e)` with `exp(x) = m 2^e`, `m` near one and `e` whole. It neither overflows nor
/// underflows, and `-inf` gives `e = -inf`.
#[inline(always)]
pub(crate) fn split_exp<V: Vector>(isa: V::Isa, x: V) -> (V, V) {
    let exponent = (x * V::constant(isa, LOG2_E)).round();
    // Once x has no fractional digits, the remainder is rounding noise.
    let meaningful = x.abs().lt(V::constant(isa, whole::<V>()));
    let rest = V::select(meaningful, remainder(isa, x, exponent), V::zero(isa));
    (exp_near_zero(isa, rest), exponent)
}

/// `exp(x) / 2^shift`, for a whole `shift` and an `x` that is [`moderate`]. The result must be normal.
#[inline(always)]
pub(crate) fn shifted_exp<V: Vector>(isa: V::Isa, x: V, shift: V) -> V {
    // This sum rounds to a whole number, whose low bits are the biased exponent of the result.
    let rounder = V::constant(isa, whole::<V>() + f64::from(V::Float::BIAS)) - shift;
    let rounded = x.mul_add(V::constant(isa, LOG2_E), rounder);
    exp_near_zero(isa, remainder(isa, x, rounded - rounder)) * rounded.shift_to_exponent()
}

/// The size up to which a value has digits to spare after its point.
#[inline(always)]
pub(crate) fn moderate<V: Vector>(isa: V::Isa) -> V {
    V::constant(isa, whole::<V>() / 64.0)
}

/// `x − exponent · ln 2`.
#[inline(always)]
fn remainder<V: Vector>(isa: V::Isa, x: V, exponent: V) -> V {
    let [high, low] = V::Float::LN_2;
    exponent.mul_add(V::constant(isa, -low), exponent.mul_add(V::constant(isa, -high), x))
}

#[inline(always)]
fn exp_near_zero<V: Vector>(isa: V::Isa, x: V) -> V {
    polynomial(isa, V::Float::EXP_SERIES, x).mul_add(x * x, x) + V::constant(isa, 1.0)
}

#[inline(always)]
pub(crate) fn exp<V: Vector>(isa: V::Isa, x: V) -> V {
    let (mantissa, exponent) = split_exp(isa, x);
    // Two normal factors reach the subnormals, zero and infinity.
    let most = f64::from(2 * V::Float::BIAS - 2);
    let exponent = exponent.max(V::constant(isa, -most)).min(V::constant(isa, most));
    let half = (exponent * V::constant(isa, 0.5)).round();
    let result = mantissa * pow2(isa, half) * pow2(isa, exponent - half);
    V::select(x.le(x), result, x)
}

/// `ln(1 + f) = 2 atanh(s)` with `s = f / (2 + f)`, after moving powers of two out of `x`.
#[inline(always)]
pub(crate) fn ln<V: Vector>(isa: V::Isa, x: V) -> V {
    let (zero, one) = (V::zero(isa), V::constant(isa, 1.0));
    let subnormal = x.lt(V::splat(isa, V::Float::min_positive_value()));
    let (mantissa, exponent) =
        frexp(isa, x * V::select(subnormal, V::constant(isa, whole::<V>()), one));
    let lift = V::constant(isa, f64::from(V::Float::FRACTION_BITS));
    let large = V::constant(isa, SQRT_2).lt(mantissa);
    let exponent = exponent - V::select(subnormal, lift, zero) + V::select(large, one, zero);
    let f = V::select(large, mantissa * V::constant(isa, 0.5), mantissa) - one;

    let s = f / (f + V::constant(isa, 2.0));
    let square = s * s;
    let series = square * polynomial(isa, V::Float::LN_SERIES, square);
    let [high, low] = V::Float::LN_2;
    // 2s = f - s f, so the leading term is exact.
    let small = s.mul_add(series - f, exponent * V::constant(isa, low));
    let result = exponent.mul_add(V::constant(isa, high), f + small);

    let result = V::select(x.lt(V::constant(isa, f64::INFINITY)), result, x);
    let result = V::select(x.le(zero), V::constant(isa, f64::NEG_INFINITY), result);
    V::select(x.lt(zero), V::constant(isa, f64::NAN), result)
}

/// `ln(1 + x)` for `x > −1`. The second term puts back what the sum rounded away.
#[inline(always)]
pub(crate) fn ln_1p<V: Vector>(isa: V::Isa, x: V) -> V {
    let one = V::constant(isa, 1.0);
    let sum = one + x;
    ln(isa, sum) + V::select(x.lt(one), (x - (sum - one)) / sum, V::zero(isa))
}
