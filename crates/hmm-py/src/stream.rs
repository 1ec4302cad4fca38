//! Sequences that arrive a frame or a chunk at a time.

use hmm_core::emission::Boxed;
use hmm_core::{Forecast, stream};
use numpy::{IntoPyArray, ToPyArray};
use pyo3::prelude::*;

use crate::arrays::{self, Matrix, States, Vector, matrix};
use crate::classifier::numbered;
use crate::data::{Data, with_sequence};
use crate::error::Result;
use crate::model::Model;

#[pyclass(module = "hmmkit._native")]
#[derive(Debug)]
pub struct Filter(stream::Filter<Boxed>);

#[pymethods]
impl Filter {
    #[new]
    fn new(model: &Model) -> Self {
        Self(stream::Filter::new(model.0.clone()))
    }

    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    fn push(&mut self, frame: Vec<f64>) -> Result<()> {
        Ok(self.0.push(&frame)?)
    }

    fn extend(&mut self, py: Python<'_>, chunk: Data<'_>) -> Result<()> {
        with_sequence!(py, chunk, |one| self.0.extend(one))
    }

    fn frame_count(&self) -> usize {
        self.0.frame_count()
    }

    fn probabilities<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.probabilities().to_pyarray(py)
    }

    fn log_likelihood(&self) -> f64 {
        self.0.log_likelihood()
    }

    fn surprise(&self) -> f64 {
        self.0.surprise()
    }

    fn finish(&self) -> f64 {
        self.0.finish()
    }

    fn state(&self) -> Result<Vec<u8>> {
        Ok(postcard::to_stdvec(self.0.state())?)
    }

    fn resume(&mut self, state: &[u8]) -> Result<()> {
        Ok(self.0.resume(&postcard::from_bytes(state)?)?)
    }

    /// The number and the state probabilities of the frame that is `steps` after the next.
    fn forecast<'py>(&self, py: Python<'py>, steps: usize) -> Result<(usize, Vector<'py>)> {
        let forecast = py.detach(|| self.ahead(steps))?;
        Ok((forecast.frame(), forecast.probabilities().to_pyarray(py)))
    }

    /// The predictive log-density of a candidate for that frame.
    fn log_density(&self, py: Python<'_>, frame: Vec<f64>, steps: usize) -> Result<f64> {
        Ok(py.detach(|| self.ahead(steps)?.log_density(&frame))?)
    }
}

impl Filter {
    fn ahead(&self, steps: usize) -> hmm_core::Result<Forecast<'_, Boxed>> {
        self.0.forecast()?.ahead(steps)
    }
}

/// A smoother, and its number of states.
#[pyclass(module = "hmmkit._native")]
#[derive(Debug)]
pub struct LagSmoother(stream::LagSmoother<Boxed>, usize);

#[pymethods]
impl LagSmoother {
    #[new]
    fn new(model: &Model, lag: usize) -> Result<Self> {
        Ok(Self(stream::LagSmoother::new(model.0.clone(), lag)?, model.0.states()))
    }

    fn push<'py>(&mut self, py: Python<'py>, frame: Vec<f64>) -> Result<Option<Vector<'py>>> {
        Ok(self.0.push(&frame)?.map(|row| row.into_pyarray(py)))
    }

    fn extend<'py>(&mut self, py: Python<'py>, chunk: Data<'_>) -> Result<Matrix<'py>> {
        let rows = with_sequence!(py, chunk, |one| self.0.extend(one))?;
        Ok(matrix(py, rows.concat(), self.1))
    }

    fn finish<'py>(&self, py: Python<'py>) -> Result<Matrix<'py>> {
        Ok(matrix(py, self.0.finish()?.concat(), self.1))
    }
}

#[pyclass(module = "hmmkit._native")]
#[derive(Debug)]
pub struct OnlineViterbi(stream::OnlineViterbi<Boxed>);

#[pymethods]
impl OnlineViterbi {
    #[new]
    fn new(model: &Model, max_delay: Option<usize>) -> Result<Self> {
        Ok(Self(match max_delay {
            Some(delay) => stream::OnlineViterbi::with_max_delay(model.0.clone(), delay)?,
            None => stream::OnlineViterbi::new(model.0.clone()),
        }))
    }

    fn push<'py>(&mut self, py: Python<'py>, frame: Vec<f64>) -> Result<States<'py>> {
        Ok(arrays::states(py, self.0.push(&frame)?))
    }

    fn extend<'py>(&mut self, py: Python<'py>, chunk: Data<'_>) -> Result<States<'py>> {
        Ok(arrays::states(py, with_sequence!(py, chunk, |one| self.0.extend(one))?))
    }

    fn finish<'py>(&self, py: Python<'py>) -> Result<(f64, States<'py>)> {
        let path = self.0.finish()?;
        Ok((path.log_probability, arrays::states(py, path.states)))
    }
}

#[pyclass(module = "hmmkit._native")]
#[derive(Debug)]
pub struct RunningClassifier(hmm_batch::RunningClassifier<usize, Boxed>);

#[pymethods]
impl RunningClassifier {
    #[new]
    fn new(models: Vec<Bound<'_, Model>>, priors: &Bound<'_, PyAny>) -> Result<Self> {
        Ok(Self(hmm_batch::RunningClassifier::new(numbered(&models, Some(priors))?)))
    }

    fn push(&mut self, frame: Vec<f64>) -> Result<()> {
        Ok(self.0.push(&frame)?)
    }

    fn extend(&mut self, py: Python<'_>, chunk: Data<'_>) -> Result<()> {
        with_sequence!(py, chunk, |one| self.0.extend(one))
    }

    fn log_likelihoods<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.log_likelihoods().to_pyarray(py)
    }

    fn label(&self) -> Option<usize> {
        self.0.label().copied()
    }

    fn probabilities<'py>(&self, py: Python<'py>) -> Option<Vector<'py>> {
        self.0.probabilities().map(|row| row.into_pyarray(py))
    }

    fn finish(&self) -> Option<usize> {
        self.0.finish().label().copied()
    }
}
