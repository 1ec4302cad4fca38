//! The log-densities of a step, as lines of the trellis.
//!
//! A table has a column for each state. With sequences in the lanes, its vectors are lines already.
//! With states in the lanes it is transposed, a vector's worth of steps at a time.

use super::layout::{Arrangement, Layout};
use crate::simd::Vector;
use crate::transpose::square;
use crate::{Buffer, Columns, Float};

/// One step of a table in precision `F`, for a pass in precision `P`.
#[derive(Clone, Copy)]
pub(super) enum Densities<'a, F, P> {
    /// From this step on, and the distance between lines.
    InTable(&'a [F], usize),
    Transposed(&'a [P]),
}

impl<'a, F: Float, P: Float> Densities<'a, F, P> {
    /// Steps must come in order, since `transposed` carries values between them.
    #[inline(always)]
    pub fn at<V: Vector<Float = P>, L: Arrangement>(
        isa: V::Isa,
        table: Columns<'a, F>,
        step: usize,
        transposed: &'a mut [P],
    ) -> Self {
        if L::LAYOUT == Layout::Sequences {
            return Self::InTable(&table.values[step * V::LEN..], table.stride);
        }
        let row_len = transposed.len() / V::LEN;
        if step.is_multiple_of(V::LEN) {
            for line in 0..row_len / V::LEN {
                let steps = square(
                    isa,
                    #[inline(always)]
                    |lane| match table.values.get((line * V::LEN + lane) * table.stride + step..) {
                        Some(values) if !values.is_empty() => convert::<V, F>(isa, values),
                        _ => V::constant(isa, f64::NEG_INFINITY),
                    },
                );
                for (later, values) in steps.iter().enumerate().take(V::LEN) {
                    values.put(&mut transposed[later * row_len..], line);
                }
            }
        }
        Self::Transposed(&transposed[step % V::LEN * row_len..][..row_len])
    }

    /// Lanes past the last state get `-inf`.
    #[inline(always)]
    pub fn line<V: Vector<Float = P>>(self, isa: V::Isa, line: usize) -> V {
        match self {
            Self::InTable(values, stride) => convert(isa, &values[line * stride..]),
            Self::Transposed(row) => V::get(isa, row, line),
        }
    }
}

/// The part of `buffer` that [`Densities::at`] needs for rows of this length.
#[inline(always)]
pub(super) fn room<P: Float>(buffer: &mut Buffer<P>, layout: Layout, row_len: usize) -> &mut [P] {
    buffer.reuse(if layout == Layout::States { P::LANES * row_len } else { 0 })
}

/// The first values, in the precision of `V`.
#[inline(always)]
fn convert<V: Vector, F: Float>(isa: V::Isa, values: &[F]) -> V {
    let values = &values[..V::LEN];
    V::from_fn(
        isa,
        #[inline(always)]
        |lane| V::Float::from_f64(values[lane].into()),
    )
}
