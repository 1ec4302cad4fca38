//! States whose log-densities come from Python.
//!
//! A callable is fastest on one large array. So Python tabulates it over all the data first, and
//! its column rides along to the right of each frame, where inference, training and streams find it.

use hmm_core::emission::{Block, Boxed, Emission, Product, Trainable};
use hmm_core::engine::check_length;
use hmm_core::{Float, Result};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{Matrix, matrix};

/// A frame must be finite, so these finite values stand in for the others.
const STAND_INS: [(f64, f64); 3] =
    [(f64::MIN, f64::NEG_INFINITY), (f64::MAX, f64::INFINITY), (f64::MAX.next_down(), f64::NAN)];

fn encoded(value: f64) -> f64 {
    let same = |original: f64| original == value || (original.is_nan() && value.is_nan());
    STAND_INS.iter().find(|&&(_, original)| same(original)).map_or(value, |&(stand_in, _)| stand_in)
}

fn decoded(value: f64) -> f64 {
    STAND_INS.iter().fold(value, |out, &(stand_in, original)| match value == stand_in {
        true => original,
        false => out,
    })
}

/// Each of `frames`, followed by its row of `table`.
#[pyfunction]
pub fn widened<'py>(
    frames: PyReadonlyArray2<'py, f64>,
    table: PyReadonlyArray2<'py, f64>,
) -> crate::error::Result<Matrix<'py>> {
    let (py, width) = (table.py(), frames.shape()[1] + table.shape()[1]);
    let (frames, table) = (frames.as_array(), table.as_array());
    check_length("the table", table.nrows(), frames.nrows())?;
    let values = py.detach(|| {
        let mut values = Vec::with_capacity(frames.nrows() * width);
        for (frame, row) in frames.rows().into_iter().zip(table.rows()) {
            values.extend(frame);
            values.extend(row.iter().copied().map(encoded));
        }
        values
    });
    Ok(matrix(py, values, width.max(1)))
}

/// Reads one of `width` columns as its log-density, or ignores them all.
struct Column {
    index: Option<usize>,
    width: usize,
}

impl Emission for Column {
    type Observation = [f64];

    fn log_density(&self, row: &[f64]) -> f64 {
        self.index.map_or(0.0, |index| decoded(row[index]))
    }

    fn width(&self) -> Option<usize> {
        Some(self.width)
    }

    fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
        let Some(index) = self.index else { return out.fill(F::zero()) };
        for (out, &value) in out.iter_mut().zip(block.column::<F>(index)) {
            *out = F::from_f64(decoded(value.into()));
        }
    }
}

/// The emission of a state that reads one of the `columns` that follow frames of this `width`.
pub fn column(index: usize, (width, columns): (usize, usize)) -> Boxed {
    Boxed::fixed(Column { index: Some(width + index), width: width + columns })
}

/// The emission of a state that has a family, beside a table of this many `columns`.
pub fn beside(family: Boxed, columns: usize) -> Result<Boxed> {
    if columns == 0 {
        return Ok(family);
    }
    Ok(Product::new([family, Boxed::fixed(Column { index: None, width: columns })])?.boxed())
}

/// The family of one of those emissions, if it has one.
pub fn family(emission: &Boxed) -> Option<&Boxed> {
    let is_column = |emission: &Boxed| emission.downcast_ref::<Column>().is_some();
    match emission.downcast_ref::<Product<Boxed>>().map(Product::parts) {
        Some([family, ignored]) if is_column(ignored) => Some(family),
        _ => Some(emission).filter(|emission| !is_column(emission)),
    }
}
