//! The forward step in plain floats, for a row that is level: all of its exponents are zero.
//!
//! It drops what is under `2^-DEPTH`. So it stands only if each sum is above `2^-SAFE`, or is
//! provably zero.

use std::f64::consts::{LN_2, LOG2_E};

use super::densities::Densities;
use super::layout::Arrangement;
use super::plan::SumPlan;
use super::product::{Semiring, SumProduct};
use crate::extended::RowMut;
use crate::float::Sealed;
use crate::math::{frexp, moderate, pow2, shifted_exp, two_to};
use crate::simd::{Lanes, Vector};

/// The least result of a plain product that can be trusted.
#[inline(always)]
pub(super) fn safe_sum<V: Vector>(isa: V::Isa) -> V {
    V::constant(isa, two_to(-V::Float::SAFE))
}

/// The step, and the exponent that it took out of the row. If it may have lost a state, it gives
/// `None` and leaves `predicted` as it was.
#[inline(always)]
pub(super) fn step<V: Vector, L: Arrangement>(
    isa: V::Isa,
    plan: &SumPlan<V::Float>,
    step: usize,
    densities: Densities<'_, V::Float, V::Float>,
    [predicted, alpha, sums]: [&mut [V::Float]; 3],
    scratch: &mut Vec<u32>,
) -> Option<V::Wide> {
    let (mut likeliest, mut largest) = (V::constant(isa, f64::NEG_INFINITY), V::zero(isa));
    let count = predicted.len() / V::LEN;
    let (before, after) = (V::lines(predicted, count), V::lines_mut(alpha, count));
    for line in 0..count {
        let log_density: V = densities.line(isa, line);
        log_density.write(&mut after[line]);
        (likeliest, largest) =
            (likeliest.max(log_density), largest.max(V::read(isa, &before[line])));
    }
    let likeliest = L::max_of_states(isa, likeliest);
    if V::any(moderate::<V>(isa).le(likeliest.abs())) {
        return None;
    }
    let shift = (likeliest * V::constant(isa, LOG2_E)).round();
    let (_, size) = frexp(isa, L::max_of_states(isa, largest));
    let scale = pow2(isa, V::zero(isa) - size);

    // Both factors are under two, so a density at this bound is always dropped.
    let bound = likeliest - V::constant(isa, f64::from(V::Float::DEPTH + 3) * LN_2);
    let least = V::constant(isa, two_to(-V::Float::DEPTH));
    for line in 0..count {
        let density = shifted_exp(isa, V::read(isa, &after[line]).max(bound), shift);
        let joint = (V::read(isa, &before[line]) * scale).mul_add(density, SumProduct::start(isa));
        V::select(least.le(joint), joint, V::zero(isa)).write(&mut after[line]);
    }

    plan.multiply::<V, L>(isa, &plan.matrix, step, alpha, sums, scratch);
    let (mut smallest, sums, safe) = (V::constant(isa, 1.0), V::lines(sums, count), safe_sum(isa));
    for sum in sums {
        smallest = smallest.min(V::read(isa, sum));
    }
    if !V::any(smallest.lt(safe)) {
        for (sum, predicted) in sums.iter().zip(V::lines_mut(predicted, count)) {
            V::read(isa, sum).write(predicted);
        }
    } else if is_whole::<V, L>(isa, plan.least_alpha, densities, [predicted, alpha]) {
        for (sum, predicted) in sums.iter().zip(V::lines_mut(predicted, count)) {
            let sum = V::read(isa, sum);
            V::select(sum.lt(safe), V::zero(isa), sum).write(predicted);
        }
    } else {
        return None;
    }
    Some((shift + size).widen())
}

/// Whether each sequence has a possible state, and each possible state an `α` of at least `least`.
#[inline(always)]
fn is_whole<V: Vector, L: Arrangement>(
    isa: V::Isa,
    least: f64,
    densities: Densities<'_, V::Float, V::Float>,
    [predicted, alpha]: [&[V::Float]; 2],
) -> bool {
    let (zero, least) = (V::zero(isa), V::constant(isa, least));
    let (mut largest, mut lost) = (zero, zero);
    for line in 0..alpha.len() / V::LEN {
        let emits = V::constant(isa, f64::NEG_INFINITY).lt(densities.line(isa, line));
        let (before, alpha) =
            (V::select(emits, V::get(isa, predicted, line), zero), V::get(isa, alpha, line));
        (largest, lost) = (largest.max(alpha), lost.max(V::select(alpha.lt(least), before, zero)));
    }
    !V::any(zero.lt(lost)) && !V::any(L::max_of_states(isa, largest).le(zero))
}

/// Makes a row level, if none of its possible states is far behind.
#[inline(always)]
pub(super) fn enter<V: Vector>(isa: V::Isa, row: &mut RowMut<'_, V::Float>) -> bool {
    let (lines, zero) = (row.mantissas.len() / V::LEN, V::zero(isa));
    // Half of the range is left over, so that the next step seldom fails.
    let bar = V::constant(isa, -f64::from(V::Float::SAFE / 2));
    for line in 0..lines {
        let exponent = V::Wide::get(isa, row.exponents, line);
        // An exponent beyond `f32` would narrow to that of zero. This is NaN only for a true zero.
        let is_possible = V::narrow(V::Wide::constant(isa, f64::NEG_INFINITY) - exponent).le(zero);
        if V::any(V::select(is_possible, V::narrow(exponent), zero).lt(bar)) {
            return false;
        }
    }
    for line in 0..lines {
        row.as_row().get::<V>(isa, line).plain(isa).put(row.mantissas, line);
        zero.widen().put(row.exponents, line);
    }
    true
}

/// Gives the zeros of a level row the exponent that extended numbers need.
#[inline(always)]
pub(super) fn leave<V: Vector>(isa: V::Isa, row: &mut RowMut<'_, V::Float>) {
    let (zero, nothing) = (V::zero(isa), V::constant(isa, f64::NEG_INFINITY));
    for line in 0..row.mantissas.len() / V::LEN {
        let is_possible = zero.lt(V::get(isa, row.mantissas, line));
        V::select(is_possible, zero, nothing).widen().put(row.exponents, line);
    }
}
