//! `predicted(j) = Σᵢ α(i) A(i, j)`, edge by edge in extended numbers.
//!
//! A dense chain comes here when tiny transitions meet states that are far behind. Most of those are
//! then too far behind to count, even by their likeliest move. So it first sums over the others
//! alone, and keeps that sum if it is large enough to show as much.

use std::ops::Range;

use super::graph::Graph;
use super::layout::{Arrangement, Layout, Operand};
use super::terms::Terms;
use crate::Float;
use crate::extended::{Extended, ExtendedBuffer, Row};
use crate::simd::{Lanes, Vector, unroll};

/// Terms this many powers of two under a sum cannot change it, even all together.
const NEGLIGIBLE: f64 = 72.0;

#[derive(Debug)]
pub(super) struct Edges<F: Float> {
    terms: Terms,
    weights: ExtendedBuffer<F>,
    least_exponent: f64,
}

impl<F: Float> Edges<F> {
    pub fn new(graph: &Graph, layout: Layout, is_dense: bool) -> Self {
        let (terms, weights) = Terms::new(graph, layout.states_per_line::<F>(), is_dense);
        let least_exponent = graph.least_probability.log2().floor() - 1.0;
        Self { terms, weights: ExtendedBuffer::new(&weights), least_exponent }
    }

    #[inline]
    pub fn exact(&self) -> Exact<'_, F> {
        let weights = self.weights.row(0, self.weights.mantissas.len());
        Exact { terms: &self.terms, weights, least_exponent: self.least_exponent }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Exact<'a, F> {
    pub terms: &'a Terms,
    weights: Row<'a, F>,
    /// Under that of any transition.
    least_exponent: f64,
}

impl<F: Float> Exact<'_, F> {
    /// `α(i) A(i, j)` for the edges of one term.
    #[inline(always)]
    pub(super) fn term<V: Vector<Float = F>, L: Arrangement>(
        self,
        isa: V::Isa,
        alpha: Row<'_, F>,
        term: usize,
    ) -> Extended<V> {
        let source = self.terms.source(term, L::Weight::len::<V>());
        let from = Extended::<V> {
            mantissa: L::gather(isa, alpha.mantissas, source),
            exponent: L::gather(isa, alpha.exponents, source),
        };
        from.times(Extended {
            mantissa: L::Weight::get(isa, self.weights.mantissas, term),
            exponent: L::Weight::get(isa, self.weights.exponents, term),
        })
    }

    /// The sum for the states of one line, aligned to its own largest term.
    #[inline(always)]
    pub(super) fn predict<V: Vector<Float = F>, L: Arrangement>(
        self,
        isa: V::Isa,
        alpha: Row<'_, F>,
        line: usize,
    ) -> Extended<V> {
        let terms = self.terms.of_line(line);
        if !(1..=3).contains(&terms.len()) {
            return self.sum::<V, L>(isa, alpha, terms);
        }
        // So few stay in registers, where more are formed twice: for their top, and for their sum.
        unroll!(N = terms.len(), at most 3, {
            let mut held = [self.term::<V, L>(isa, alpha, terms.start); N];
            for (index, held) in held.iter_mut().enumerate().skip(1) {
                *held = self.term::<V, L>(isa, alpha, terms.start + index);
            }
            Extended::sum(isa, 0..N, #[inline(always)] |index| held[index])
        })
    }

    /// Lists the states of a re-centred row that are `near` enough to count.
    #[inline(always)]
    pub(super) fn find_near<V: Vector<Float = F>, L: Arrangement>(
        self,
        isa: V::Isa,
        alpha: Row<'_, F>,
        near: &mut Vec<u32>,
    ) {
        let (bar, slots) =
            (V::constant(isa, self.least_exponent - NEGLIGIBLE), L::Weight::len::<V>());
        near.clear();
        for line in 0..alpha.mantissas.len() / V::LEN {
            let lanes = V::bits(bar.le(V::narrow(V::Wide::get(isa, alpha.exponents, line))));
            let mut states = if slots == 1 { lanes.min(1) } else { lanes };
            while states != 0 {
                near.push((line * slots) as u32 + states.trailing_zeros());
                states &= states - 1;
            }
        }
    }

    /// As [`predict`](Self::predict) for a dense chain, with the terms that it took.
    #[inline(always)]
    pub(super) fn predict_from<'n, V: Vector<Float = F>, L: Arrangement>(
        self,
        isa: V::Isa,
        alpha: Row<'_, F>,
        line: usize,
        near: &'n [u32],
    ) -> (Extended<V>, Taken<'n>) {
        let terms = self.terms.of_line(line);
        if self.terms.is_full[line] {
            let taken = Taken { places: 0..near.len(), near: Some((terms.start, near)) };
            let sum = self.sum::<V, L>(isa, alpha, taken.clone());
            let short = V::bits(V::narrow(sum.exponent).lt(V::constant(isa, self.least_exponent)));
            // Lanes past the last state hold nothing.
            let states = terms.len() - line * L::Weight::len::<V>();
            if short == 0
                || (L::LAYOUT == Layout::States && short.trailing_zeros() as usize >= states)
            {
                return (sum, taken);
            }
        }
        (self.sum::<V, L>(isa, alpha, terms.clone()), Taken { places: terms, near: None })
    }

    #[inline(always)]
    fn sum<V: Vector<Float = F>, L: Arrangement>(
        self,
        isa: V::Isa,
        alpha: Row<'_, F>,
        terms: impl Iterator<Item = usize> + Clone,
    ) -> Extended<V> {
        Extended::sum(
            isa,
            terms,
            #[inline(always)]
            |term| self.term::<V, L>(isa, alpha, term),
        )
    }
}

/// Some terms of a line: all of them, or those of the near states.
#[derive(Clone)]
pub(super) struct Taken<'n> {
    places: Range<usize>,
    /// With the first term of the line.
    near: Option<(usize, &'n [u32])>,
}

impl Iterator for Taken<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = self.places.next()?;
        Some(self.near.map_or(place, |(first, near)| first + near[place] as usize))
    }
}
