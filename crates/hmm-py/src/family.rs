//! Families, which cross to Python and back as their descriptions in the model file.

use hmm_core::emission::*;
use hmm_io::{Describe, emission_from_description};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use serde_json::Value;

use crate::arrays::{Matrix, matrix};
use crate::data::frames;
use crate::error::{Error, Result};

pub fn from_python(description: &Bound<'_, PyAny>) -> Result<Boxed> {
    Ok(emission_from_description(&depythonize(description)?)?)
}

pub fn to_python<'py>(py: Python<'py>, family: &Boxed) -> Result<Bound<'py, PyAny>> {
    Ok(pythonize(py, &family.describe()?)?)
}

/// The description as the family's constructor leaves it, and the family's width. A family that
/// has a default takes its missing fields from that.
#[pyfunction]
pub fn checked<'py>(description: &Bound<'py, PyAny>) -> Result<(Bound<'py, PyAny>, Option<usize>)> {
    let mut fields: serde_json::Map<_, _> = depythonize(description)?;
    let name = fields.get("family").and_then(Value::as_str).unwrap_or_default();
    if let Some(Value::Object(defaults)) =
        default(name).as_ref().map(Boxed::describe).transpose()?
    {
        fields = defaults.into_iter().chain(fields).collect();
    }
    let family = emission_from_description(&fields.into())?;
    Ok((to_python(description.py(), &family)?, family.width()))
}

fn default(name: &str) -> Option<Boxed> {
    Some(match name {
        "normal" => Normal::default().boxed(),
        "exponential" => Exponential::default().boxed(),
        "gamma" => Gamma::default().boxed(),
        "log-normal" => LogNormal::default().boxed(),
        "beta" => Beta::default().boxed(),
        "von-mises" => VonMises::default().boxed(),
        "bernoulli" => Bernoulli::default().boxed(),
        "poisson" => Poisson::default().boxed(),
        "negative-binomial" => NegativeBinomial::default().boxed(),
        _ => return None,
    })
}

/// The description of a family's template for training, given its sizes.
#[pyfunction]
pub fn template<'py>(py: Python<'py>, name: &str, sizes: Vec<usize>) -> Result<Bound<'py, PyAny>> {
    let family = match (name, &sizes[..]) {
        ("spherical-gaussian", &[width]) => SphericalGaussian::standard(width)?.boxed(),
        ("diagonal-gaussian", &[width]) => DiagonalGaussian::standard(width)?.boxed(),
        ("gaussian", &[width]) => Gaussian::standard(width)?.boxed(),
        ("student-t", &[width]) => StudentT::standard(width)?.boxed(),
        ("regression", &[inputs, outputs]) => Regression::standard(inputs, outputs)?.boxed(),
        ("categorical", &[symbols]) => Categorical::uniform(symbols)?.boxed(),
        ("multinomial", &[outcomes]) => Multinomial::uniform(outcomes)?.boxed(),
        _ => return Err(Error::value(format!("{name} has no template of sizes {sizes:?}"))),
    };
    to_python(py, &family)
}

#[pyfunction]
pub fn lagged<'py>(sequence: PyReadonlyArray2<'py, f64>, lags: usize) -> Result<Matrix<'py>> {
    let rows = Regression::lagged(&frames(&sequence)?, lags)?;
    Ok(matrix(sequence.py(), rows.concat(), (lags + 1) * sequence.as_array().ncols()))
}
