//! Turns rows into columns, a square of vectors at a time.
//!
//! Interleaving each vector of a square's first half with its partner in the second, once for each
//! halving of the side, transposes it.

use crate::simd::Vector;
use crate::{Columns, MAX_LANES};

/// The transpose of the square whose vectors `row` gives. Only the first `V::LEN` results count.
#[inline(always)]
pub(crate) fn square<V: Vector>(isa: V::Isa, row: impl Fn(usize) -> V) -> [V; MAX_LANES] {
    let mut rows = [V::zero(isa); MAX_LANES];
    for (index, vector) in rows.iter_mut().enumerate().take(V::LEN) {
        *vector = row(index);
    }
    for _ in 0..V::LEN.ilog2() {
        let before = rows;
        for k in 0..V::LEN / 2 {
            (rows[2 * k], rows[2 * k + 1]) = before[k].interleave(before[k + V::LEN / 2]);
        }
    }
    rows
}

/// Writes `steps` frames of each sequence to `out`, laid out as [`Columns`], step after step.
/// A sequence that runs out repeats its last frame.
#[inline(always)]
pub(crate) fn to_columns<V: Vector>(
    isa: V::Isa,
    sequences: &[&[V::Float]],
    [steps, width]: [usize; 2],
    out: &mut [V::Float],
) {
    match sequences {
        [values] if width == 1 => out[..steps].copy_from_slice(&values[..steps]),
        [values] => of_one::<V>(isa, values, [steps, width], out),
        _ => of_several::<V>(isa, sequences, [steps, width], out),
    }
}

/// A square is some columns of consecutive frames. What it holds beyond them is dropped, or pads.
#[inline(always)]
fn of_one<V: Vector>(
    isa: V::Isa,
    values: &[V::Float],
    [steps, width]: [usize; 2],
    out: &mut [V::Float],
) {
    let stride = Columns::<V::Float>::stride(steps);
    for step in (0..steps).step_by(V::LEN) {
        for first in (0..width).step_by(V::LEN) {
            let columns = square(
                isa,
                #[inline(always)]
                |k| match step + k {
                    frame if frame < steps => {
                        V::load_partial(isa, &values[frame * width + first..])
                    }
                    _ => V::zero(isa),
                },
            );
            for (k, column) in columns.iter().enumerate().take(V::LEN) {
                if first + k < width {
                    column.store(&mut out[(first + k) * stride + step..]);
                }
            }
        }
    }
}

/// A square is the next values of each sequence, whatever their frames. The sequences fill a vector,
/// or half of one.
#[inline(always)]
fn of_several<V: Vector>(
    isa: V::Isa,
    sequences: &[&[V::Float]],
    [steps, width]: [usize; 2],
    out: &mut [V::Float],
) {
    let lanes = sequences.len();
    assert!(lanes == V::LEN || lanes == V::LEN / 2);
    let stride = Columns::<V::Float>::stride(steps * lanes);
    let (mut step, mut column) = (0, 0);
    for first in (0..steps * width).step_by(V::LEN) {
        let lines = square(
            isa,
            #[inline(always)]
            |lane| {
                let values = sequences[lane.min(lanes - 1)];
                match values.get(first..first + V::LEN) {
                    Some(values) => V::load(isa, values),
                    None => V::load(isa, &running_out(values, width, [first, column])),
                }
            },
        );
        for line in lines.iter().take(V::LEN) {
            if step < steps {
                let out = &mut out[column * stride + step * lanes..];
                if lanes == V::LEN {
                    line.store(out);
                } else {
                    out[..V::LEN / 2].copy_from_slice(&line.to_array()[..V::LEN / 2]);
                }
            }
            (step, column) = if column + 1 == width { (step + 1, 0) } else { (step, column + 1) };
        }
    }
}

/// The values from `first` on, which is in this `column`, and then the last frame over and over.
#[inline(never)]
fn running_out<F: crate::Float>(
    values: &[F],
    width: usize,
    [first, mut column]: [usize; 2],
) -> [F; MAX_LANES] {
    let (mut found, last) = ([F::zero(); MAX_LANES], &values[values.len() - width..]);
    for (index, value) in (first..).zip(&mut found[..F::LANES]) {
        *value = *values.get(index).unwrap_or(&last[column]);
        column = if column + 1 == width { 0 } else { column + 1 };
    }
    found
}
