//! Parameters on their way in, and results on their way out. NumPy takes over a result's memory.

use numpy::ndarray::Array2;
use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::error::{Error, Result};

pub type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;
pub type Matrix<'py, T = f64> = Bound<'py, PyArray2<T>>;
/// States, as the signed integers that NumPy indexes with.
pub type States<'py> = Vector<'py, isize>;

/// `values`, row after row.
pub fn matrix<T: Element>(py: Python<'_>, values: Vec<T>, columns: usize) -> Matrix<'_, T> {
    let rows = Array2::from_shape_vec((values.len() / columns, columns), values);
    rows.expect("whole rows, by construction").into_pyarray(py)
}

/// For a result to be written in place. NumPy gives a large one huge pages.
pub fn empty(py: Python<'_>, rows: usize, columns: usize) -> PyResult<Matrix<'_>> {
    Ok(py.import("numpy")?.call_method1("empty", ((rows, columns),))?.cast_into()?)
}

pub fn states(py: Python<'_>, states: Vec<usize>) -> States<'_> {
    states.into_iter().map(usize::cast_signed).collect::<Vec<_>>().into_pyarray(py)
}

/// One after another. A single part is not copied.
pub fn stacked<T>(parts: Vec<Vec<T>>) -> Vec<T> {
    let total: usize = parts.iter().map(Vec::len).sum();
    let mut parts = parts.into_iter();
    let mut all = parts.next().unwrap_or_default();
    all.reserve_exact(total - all.len());
    parts.for_each(|part| all.extend(part));
    all
}

/// Raises `MemoryError` unless there is room for a result of this size. Rust would abort instead.
pub fn check_room(rows: usize, columns: usize) -> Result<()> {
    let room = Vec::<f64>::new().try_reserve_exact(rows.saturating_mul(columns));
    let refusal = |_| PyMemoryError::new_err(format!("no room for {rows} by {columns} values"));
    Ok(room.map_err(refusal)?)
}

pub fn to_vector(name: &str, value: &Bound<'_, PyAny>) -> Result<Vec<f64>> {
    Ok(numbers(name, value, 1)?.as_array().iter().copied().collect())
}

pub fn to_rows(name: &str, value: &Bound<'_, PyAny>) -> Result<Vec<Vec<f64>>> {
    Ok(numbers(name, value, 2)?.as_array().rows().into_iter().map(|row| row.to_vec()).collect())
}

/// A count or an index.
pub fn to_count(name: &str, value: &Bound<'_, PyAny>) -> Result<usize> {
    Ok(checked("whole", name, value)?.extract()?)
}

/// `value`, through one of the package's own checks of arguments.
fn checked<'py>(check: &str, name: &str, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    value.py().import("hmmkit._arguments")?.call_method1(check, (name, value))
}

fn numbers<'py>(
    name: &str,
    value: &Bound<'py, PyAny>,
    dimensions: usize,
) -> Result<PyReadonlyArrayDyn<'py, f64>> {
    let array = checked("floats", name, value)?;
    let array: PyReadonlyArrayDyn<'py, f64> = array.extract()?;
    match array.ndim() {
        found if found == dimensions => Ok(array),
        found => Err(Error::value(format!("{name} is {found}-D, but must be {dimensions}-D"))),
    }
}
