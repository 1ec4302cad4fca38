//! Several models at once. Classes are numbered here, and Python keeps their labels.

use hmm_batch::{Classification, Classifier};
use hmm_core::emission::Boxed;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{Matrix, States, Vector, matrix, to_vector};
use crate::data::{Data, with_sequences};
use crate::error::Result;
use crate::model::{self, Model};
use crate::threads::Threads;

#[pyfunction]
pub fn score_matrix<'py>(
    py: Python<'py>,
    models: Vec<Bound<'_, Model>>,
    data: Data<'_>,
    threads: Threads,
) -> Result<Matrix<'py>> {
    let models = model::all(&models);
    let scores =
        with_sequences!(data, |all| threads.run(py, || hmm_batch::score_matrix(&models, all)))?;
    Ok(matrix(py, scores.into_vec(), models.len()))
}

/// With no `priors`, all classes are equally likely.
pub fn numbered(
    models: &[Bound<'_, Model>],
    priors: Option<&Bound<'_, PyAny>>,
) -> Result<Classifier<usize, Boxed>> {
    let classifier = Classifier::new(model::all(models).into_iter().enumerate())?;
    Ok(match priors {
        Some(priors) => classifier.with_priors(to_vector("priors", priors)?)?,
        None => classifier,
    })
}

/// The priors of a classifier of these models, if they make one.
#[pyfunction]
pub fn checked_priors<'py>(
    py: Python<'py>,
    models: Vec<Bound<'_, Model>>,
    priors: Option<&Bound<'_, PyAny>>,
) -> Result<Vector<'py>> {
    Ok(numbered(&models, priors)?.priors().to_vec().into_pyarray(py))
}

/// The likeliest class of each sequence, and the probability of each. A sequence that is empty, or
/// that no class can emit, gets -1 and zeros.
#[pyfunction]
pub fn classify<'py>(
    py: Python<'py>,
    models: Vec<Bound<'_, Model>>,
    priors: Option<&Bound<'_, PyAny>>,
    data: Data<'_>,
    threads: Threads,
) -> Result<(States<'py>, Matrix<'py>)> {
    let (classifier, classes) = (numbered(&models, priors)?, models.len());
    let answers = with_sequences!(data, |all| threads.run(py, || classifier.classify_all(all)))?;
    let (winners, probabilities) = py.detach(|| {
        let class = |answer: &Classification<'_, usize>| answer.label().copied();
        let winners: Vec<_> =
            answers.iter().map(|answer| class(answer).map_or(-1, usize::cast_signed)).collect();
        let rows = answers.iter().map(Classification::probabilities);
        let probabilities =
            rows.flat_map(|row| row.unwrap_or_else(|| vec![0.0; classes])).collect();
        (winners, probabilities)
    });
    Ok((winners.into_pyarray(py), matrix(py, probabilities, classes)))
}
