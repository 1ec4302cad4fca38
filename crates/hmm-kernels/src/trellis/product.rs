//! A row of the trellis times a matrix, in either semiring.

use super::dense::Dense;
use super::layout::{Arrangement, Operand};
use super::sparse::Sparse;
use crate::Float;
use crate::simd::Vector;

pub(super) trait Semiring {
    /// What a sum starts from.
    fn start<V: Vector>(isa: V::Isa) -> V;
    /// `sum ⊕ (a ⊗ b)`.
    fn accumulate<V: Vector>(sum: V, a: V, b: V) -> V;
}

pub(super) struct SumProduct;

impl Semiring for SumProduct {
    /// The least normal number. A fused sum from there is never subnormal, which would be slow.
    #[inline(always)]
    fn start<V: Vector>(isa: V::Isa) -> V {
        V::splat(isa, num_traits::Float::min_positive_value())
    }

    #[inline(always)]
    fn accumulate<V: Vector>(sum: V, a: V, b: V) -> V {
        a.mul_add(b, sum)
    }
}

pub(super) struct MaxPlus;

impl Semiring for MaxPlus {
    #[inline(always)]
    fn start<V: Vector>(isa: V::Isa) -> V {
        V::constant(isa, f64::NEG_INFINITY)
    }

    #[inline(always)]
    fn accumulate<V: Vector>(sum: V, a: V, b: V) -> V {
        sum.max(a + b)
    }
}

#[derive(Debug)]
pub(super) enum Matrix<F: Float> {
    Dense(Dense<F>),
    Sparse(Sparse<F>),
}

impl<F: Float> Matrix<F> {
    /// `out(j) = ⊕ row(i) ⊗ entry(i, j)`. It may skip the states `i` that are not in `only`.
    #[inline(always)]
    pub fn multiply<V: Vector<Float = F>, L: Arrangement, S: Semiring>(
        &self,
        isa: V::Isa,
        step: usize,
        row: &[F],
        only: Option<&[u32]>,
        out: &mut [F],
    ) {
        match self {
            Self::Dense(matrix) => matrix.multiply::<V, L, S>(isa, step, row, only, out),
            Self::Sparse(matrix) => matrix.multiply::<V, L, S>(isa, row, out),
        }
    }
}

/// `N` sums at once: each pair gives one left factor and `N` right ones.
#[inline(always)]
pub(super) fn dot<'a, V: Vector, S: Semiring, Left: Operand, Right: Operand, const N: usize>(
    isa: V::Isa,
    pairs: impl Iterator<Item = (&'a [V::Float], &'a [V::Float])>,
) -> [V; N] {
    let mut sums = [S::start::<V>(isa); N];
    for (left, right) in pairs {
        let left = Left::get(isa, left, 0);
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = S::accumulate(*sum, left, Right::get(isa, right, index));
        }
    }
    sums
}
