//! The two ways to fill a vector, and the few operations in which they differ.
//!
//! A row of the trellis is a run of vectors, called its lines. Every recursion is written over
//! lines, once for both layouts.

use super::terms::Source;
use crate::Float;
use crate::simd::{Lanes, Vector};

/// What the lanes of a vector hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One state of several sequences. Full vectors with any number of states.
    Sequences,
    /// Several states of one sequence.
    States,
}

impl Layout {
    /// The layout for a group of this many sequences.
    #[inline]
    pub fn of(sequences: usize) -> Self {
        if sequences == 1 { Self::States } else { Self::Sequences }
    }

    /// How many values a state has at each step, in a table or a row of vectors of `F`.
    #[inline]
    pub fn sequences_per_line<F: Float>(self) -> usize {
        F::LANES / self.states_per_line::<F>()
    }

    #[inline]
    pub(super) fn states_per_line<F: Float>(self) -> usize {
        match self {
            Self::Sequences => 1,
            Self::States => F::LANES,
        }
    }

    /// The number of values in a row of the trellis.
    #[inline]
    pub fn row_len<F: Float>(self, states: usize) -> usize {
        states.div_ceil(self.states_per_line::<F>()) * F::LANES
    }
}

/// Evaluates `$body` with `$name` as the type of a [`Layout`].
macro_rules! by_layout {
    ($layout:expr, $name:ident => $body:expr) => {
        match $layout {
            $crate::trellis::Layout::Sequences => {
                type $name = $crate::trellis::BySequence;
                $body
            }
            $crate::trellis::Layout::States => {
                type $name = $crate::trellis::ByState;
                $body
            }
        }
    };
}
pub(crate) use by_layout;

/// How values in memory become a vector.
pub(crate) trait Operand {
    /// The number of values that make one vector.
    fn len<V: Lanes>() -> usize;
    fn get<V: Lanes>(isa: V::Isa, values: &[V::Float], index: usize) -> V;
}

/// A value for each lane.
pub(crate) struct Whole;

impl Operand for Whole {
    #[inline(always)]
    fn len<V: Lanes>() -> usize {
        V::LEN
    }

    #[inline(always)]
    fn get<V: Lanes>(isa: V::Isa, values: &[V::Float], index: usize) -> V {
        V::get(isa, values, index)
    }
}

/// One value for all lanes.
pub(crate) struct Broadcast;

impl Operand for Broadcast {
    #[inline(always)]
    fn len<V: Lanes>() -> usize {
        1
    }

    #[inline(always)]
    fn get<V: Lanes>(isa: V::Isa, values: &[V::Float], index: usize) -> V {
        V::splat(isa, values[index])
    }
}

/// A [`Layout`] as a type.
pub(crate) trait Arrangement {
    const LAYOUT: Layout;
    /// Reads one state from a row.
    type State: Operand;
    /// Reads the probabilities of moves into one line.
    type Weight: Operand;

    /// Finishes a maximum over lines, so that each lane has the maximum over its sequence's states.
    fn max_of_states<V: Lanes>(isa: V::Isa, lines: V) -> V;
    /// The same for a sum.
    fn sum_of_states<V: Vector>(isa: V::Isa, lines: V) -> V;
    /// The state that each lane of a term comes from.
    fn gather<V: Lanes>(isa: V::Isa, row: &[V::Float], source: Source<'_>) -> V;
    /// The reverse of `gather`: adds each lane to the state that it came from.
    fn scatter<V: Vector>(isa: V::Isa, value: V, row: &mut [V::Float], source: Source<'_>);
    /// Adds the lanes to the totals of the moves that they stand for.
    fn tally<V: Vector>(isa: V::Isa, value: V, totals: &mut [f64], index: usize);
}

pub(crate) struct BySequence;

impl Arrangement for BySequence {
    const LAYOUT: Layout = Layout::Sequences;
    type State = Whole;
    type Weight = Broadcast;

    #[inline(always)]
    fn max_of_states<V: Lanes>(_: V::Isa, lines: V) -> V {
        lines
    }

    #[inline(always)]
    fn sum_of_states<V: Vector>(_: V::Isa, lines: V) -> V {
        lines
    }

    #[inline(always)]
    fn gather<V: Lanes>(isa: V::Isa, row: &[V::Float], source: Source<'_>) -> V {
        V::get(isa, row, source.first())
    }

    #[inline(always)]
    fn scatter<V: Vector>(isa: V::Isa, value: V, row: &mut [V::Float], source: Source<'_>) {
        (V::get(isa, row, source.first()) + value).put(row, source.first());
    }

    #[inline(always)]
    fn tally<V: Vector>(_: V::Isa, value: V, totals: &mut [f64], index: usize) {
        totals[index] += value.reduce_sum().into();
    }
}

pub(crate) struct ByState;

impl Arrangement for ByState {
    const LAYOUT: Layout = Layout::States;
    type State = Broadcast;
    type Weight = Whole;

    #[inline(always)]
    fn max_of_states<V: Lanes>(isa: V::Isa, lines: V) -> V {
        V::splat(isa, lines.reduce_max())
    }

    #[inline(always)]
    fn sum_of_states<V: Vector>(isa: V::Isa, lines: V) -> V {
        V::splat(isa, lines.reduce_sum())
    }

    #[inline(always)]
    fn gather<V: Lanes>(isa: V::Isa, row: &[V::Float], source: Source<'_>) -> V {
        match source {
            Source::One(state) => V::splat(isa, row[state]),
            Source::Run(first) => V::load(isa, &row[first..]),
            Source::Scattered(states) => {
                let states = &states[..V::LEN];
                V::from_fn(
                    isa,
                    #[inline(always)]
                    |lane| row[states[lane] as usize],
                )
            }
        }
    }

    #[inline(always)]
    fn scatter<V: Vector>(isa: V::Isa, value: V, row: &mut [V::Float], source: Source<'_>) {
        match source {
            Source::One(state) => row[state] = row[state] + value.reduce_sum(),
            Source::Run(first) => (V::load(isa, &row[first..]) + value).store(&mut row[first..]),
            Source::Scattered(states) => {
                for (&state, value) in states.iter().zip(value.to_array()) {
                    row[state as usize] = row[state as usize] + value;
                }
            }
        }
    }

    #[inline(always)]
    fn tally<V: Vector>(isa: V::Isa, value: V, totals: &mut [f64], index: usize) {
        (V::Wide::get(isa, totals, index) + value.widen()).put(totals, index);
    }
}
