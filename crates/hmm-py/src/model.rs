//! A model, and the questions that it answers.

use std::slice;

use hmm_batch::{
    Trainer, align_states, filter_all, score_matrix, smooth_all, smooth_all_into, viterbi_all,
};
use hmm_core::emission::{Boxed, Regression};
use hmm_core::{Backend, Hmm, IntoMatrix, MAX_PATHS, Path, Posterior, Simulation};
use numpy::{IntoPyArray, PyArrayMethods, ToPyArray};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyInt;
use rand::{SeedableRng, rngs::StdRng};

use crate::arrays::{self, Matrix, States, Vector, check_room, matrix, stacked};
use crate::chain::Chain;
use crate::data::{Data, with_sequence, with_sequences};
use crate::error::{Error, Result};
use crate::options::Freezing;
use crate::threads::{Interruption, Threads};
use crate::{family, tabulated};

#[pyclass(frozen, module = "hmmkit._native")]
#[derive(Debug)]
pub struct Model(pub Hmm<Boxed>);

#[pymethods]
impl Model {
    /// Each state has the description of its family, or the number of its column in a table.
    /// `layout` is the width of a frame and the width of that table.
    #[new]
    fn new(chain: &Chain, states: Vec<Bound<'_, PyAny>>, layout: (usize, usize)) -> Result<Self> {
        let emission = |state: &Bound<'_, PyAny>| match state.cast::<PyInt>() {
            Ok(index) => Ok(tabulated::column(index.extract()?, layout)),
            Err(_) => Ok(tabulated::beside(family::from_python(state)?, layout.1)?),
        };
        Ok(Self(Hmm::new(
            chain.0.clone(),
            states.iter().map(emission).collect::<Result<Vec<_>>>()?,
        )?))
    }

    #[getter]
    fn chain(&self) -> Chain {
        Chain(self.0.chain().clone())
    }

    #[getter]
    fn backend(&self) -> &'static str {
        self.0.backend().name()
    }

    /// The same on the back end of this name. `None` leaves it as it is.
    fn with_backend<'py>(
        this: Bound<'py, Self>,
        name: Option<&Bound<'_, PyAny>>,
    ) -> Result<Bound<'py, Self>> {
        let model = &this.get().0;
        Ok(match name.map(backend).transpose()?.filter(|&backend| backend != model.backend()) {
            Some(backend) => Bound::new(this.py(), Self(model.clone().with_backend(backend)))?,
            None => this,
        })
    }

    /// The description of each state's family, where it has one.
    fn families<'py>(&self, py: Python<'py>) -> Result<Vec<Option<Bound<'py, PyAny>>>> {
        let describe = |family: Option<_>| family.map(|one| family::to_python(py, one)).transpose();
        self.0.emissions().iter().map(tabulated::family).map(describe).collect()
    }

    fn reordered(&self, order: Vec<usize>) -> Result<Self> {
        Ok(Self(self.0.clone().reordered(&order)?))
    }

    fn free_parameters(&self, freezing: Freezing) -> Result<usize> {
        Ok(freezing.settings()?.free_parameters(&self.0))
    }

    /// The total over the sequences.
    fn log_likelihood(&self, py: Python<'_>, data: Data<'_>, threads: Threads) -> Result<f64> {
        let model = slice::from_ref(&self.0);
        let scores =
            with_sequences!(data, |all| threads.run(py, || score_matrix(model, all)))?.into_vec();
        Ok(total(scores))
    }

    fn viterbi<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        threads: Threads,
    ) -> Result<(f64, States<'py>)> {
        let paths = with_sequences!(data, |all| threads.run(py, || viterbi_all(&self.0, all)))?;
        let paths = paths.into_iter().map(|path| Ok(path.map(|p| (p.log_probability, p.states))?));
        let (scores, states): (Vec<_>, _) = paths.collect::<Result<_>>()?;
        Ok((total(scores), arrays::states(py, stacked(states))))
    }

    fn smooth<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        threads: Threads,
    ) -> Result<(f64, Matrix<'py>)> {
        let matrix = arrays::empty(py, data.frames(), self.0.states())?;
        let mut borrowed = matrix.readwrite();
        let table = borrowed.as_slice_mut().map_err(PyErr::from)?;
        let scores =
            with_sequences!(data, |all| threads.run(py, || smooth_all_into(&self.0, all, table)))?;
        let scores = scores.into_iter().map(|score| Ok(score?));
        Ok((total(scores.collect::<Result<_>>()?), matrix))
    }

    fn likeliest_states<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        threads: Threads,
    ) -> Result<(f64, States<'py>)> {
        let posteriors = with_sequences!(data, |all| threads.run(py, || smooth_all(&self.0, all)))?;
        let decoded = |one: Posterior| (one.log_likelihood(), one.likeliest_states());
        let each = posteriors.into_iter().map(|one| Ok(decoded(one?)));
        let (scores, states): (Vec<_>, _) = py.detach(|| each.collect::<Result<_>>())?;
        Ok((total(scores), arrays::states(py, stacked(states))))
    }

    /// The probabilities, the running log-likelihood and the surprises.
    fn filter<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        threads: Threads,
    ) -> Result<(Matrix<'py>, Vector<'py>, Vector<'py>)> {
        let matrix = arrays::empty(py, data.frames(), self.0.states())?;
        let mut borrowed = matrix.readwrite();
        let mut table = borrowed.as_slice_mut().map_err(PyErr::from)?;
        let (mut scores, mut surprises) = (Vec::new(), Vec::new());
        for one in with_sequences!(data, |all| threads.run(py, || filter_all(&self.0, all)))? {
            let (one, rows) = (one?, std::mem::take(&mut table));
            let own;
            (own, table) = rows.split_at_mut(one.probabilities.values().len());
            own.copy_from_slice(one.probabilities.values());
            scores.push(one.running_log_likelihood);
            surprises.push(one.surprises);
        }
        Ok((matrix, stacked(scores).into_pyarray(py), stacked(surprises).into_pyarray(py)))
    }

    /// `visit` takes each frame's number and probabilities. A true result stops it.
    fn smooth_each(&self, py: Python<'_>, data: Data<'_>, visit: Py<PyAny>) -> Result<f64> {
        let interruption = Interruption::default();
        let visit = |frame: usize, row: &[f64]| {
            interruption.flow(|py| visit.bind(py).call1((frame, row.to_pyarray(py))))
        };
        let score = with_sequence!(py, data, |one| self.0.smooth_each(one, visit));
        interruption.raise(py).and(score)
    }

    fn smooth_pairs(&self, py: Python<'_>, data: Data<'_>) -> Result<Pairs> {
        with_sequence!(py, data, |one| self.0.smooth_pairs(one)).map(Pairs)
    }

    fn expected_transitions<'py>(&self, py: Python<'py>, data: Data<'_>) -> Result<Matrix<'py>> {
        let counts = with_sequence!(py, data, |one| self.0.expected_transitions(one))?;
        Ok(square(py, counts))
    }

    fn best_paths<'py>(&self, py: Python<'py>, data: Data<'_>, count: usize) -> Result<Paths<'py>> {
        check_room(count.min(MAX_PATHS), data.frames())?;
        Ok(paths(py, with_sequence!(py, data, |one| self.0.best_paths(one, count))?))
    }

    fn sample_paths<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        count: usize,
        seed: u64,
    ) -> Result<Paths<'py>> {
        check_room(count.min(MAX_PATHS), data.frames())?;
        let rng = &mut StdRng::seed_from_u64(seed);
        Ok(paths(py, with_sequence!(py, data, |one| self.0.sample_paths(rng, one, count))?))
    }

    fn align_states(
        &self,
        py: Python<'_>,
        reference: &Self,
        data: Data<'_>,
        threads: Threads,
    ) -> Result<Vec<usize>> {
        Ok(with_sequences!(data, |all| threads.run(py, || align_states(
            &self.0,
            &reference.0,
            all
        )))?)
    }

    /// The E-step, serialised.
    fn expect(&self, py: Python<'_>, data: Data<'_>, threads: Threads) -> Result<Vec<u8>> {
        let trainer = Trainer::from_model(self.0.clone());
        let expectation =
            with_sequences!(data, |all| threads.run(py, || trainer.expect(&self.0, all)))?;
        Ok(postcard::to_stdvec(&expectation)?)
    }

    /// With `initial`, the draw starts from that. With `inputs`, it is autoregressive.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        len: usize,
        seed: u64,
        initial: Option<Vec<f64>>,
        inputs: Option<Vec<f64>>,
    ) -> Result<(Matrix<'py>, States<'py>)> {
        let chain =
            initial.into_iter().try_fold(self.0.chain().clone(), hmm_core::Chain::with_initial)?;
        let (model, width) = (self.0.clone().with_chain(chain)?, self.0.width().unwrap_or(1));
        if model.chain().end().is_none() {
            check_room(len, width + 1)?;
        }
        let rng = &mut StdRng::seed_from_u64(seed);
        Ok(match inputs {
            Some(inputs) => {
                let model = regressions(&model)?;
                let drawn = py.detach(|| model.sample_lagged(rng, &inputs, len))?;
                simulation(py, drawn, width - inputs.len())
            }
            None => simulation(py, py.detach(|| model.sample(rng, len))?, width),
        })
    }
}

/// The joint probabilities of consecutive states.
#[pyclass(frozen, module = "hmmkit._native")]
#[derive(Debug)]
pub struct Pairs(hmm_core::Pairs);

#[pymethods]
impl Pairs {
    fn __len__(&self) -> usize {
        self.0.smoothed().frames().len().saturating_sub(1)
    }

    fn __getitem__<'py>(&self, py: Python<'py>, frame: isize) -> PyResult<Matrix<'py>> {
        let first = if frame < 0 { self.__len__() } else { 0 };
        let pairs = first.checked_add_signed(frame).and_then(|frame| self.0.frame(frame));
        let refusal = || PyIndexError::new_err(format!("no pair of frames starts at {frame}"));
        Ok(square(py, pairs.ok_or_else(refusal)?))
    }
}

fn backend(name: &Bound<'_, PyAny>) -> Result<Backend> {
    let available = Backend::available();
    let found = available.iter().find(|backend| name.eq(backend.name()).unwrap_or(false));
    let refusal =
        || Error::value(format!("backend is {name:?}, but this processor has {available:?}"));
    found.copied().ok_or_else(refusal)
}

fn square(py: Python<'_>, entries: impl IntoMatrix) -> Matrix<'_> {
    let rows = entries.to_rows();
    matrix(py, rows.concat(), rows.len())
}

type Paths<'py> = Vec<(f64, States<'py>)>;

fn paths(py: Python<'_>, paths: Vec<Path>) -> Paths<'_> {
    paths.into_iter().map(|path| (path.log_probability, arrays::states(py, path.states))).collect()
}

/// `Iterator::sum` would make the total of nothing `-0.0`.
fn total(scores: Vec<f64>) -> f64 {
    scores.into_iter().fold(0.0, |total, score| total + score)
}

fn regressions(model: &Hmm<Boxed>) -> Result<Hmm<Regression>> {
    let states = model.emissions().iter().map(|emission| emission.downcast_ref().cloned());
    let refusal = || Error::value("inputs were given, but not every state is a Regression");
    Ok(Hmm::new(model.chain().clone(), states.collect::<Option<Vec<_>>>().ok_or_else(refusal)?)?)
}

fn simulation(py: Python<'_>, drawn: Simulation, width: usize) -> (Matrix<'_>, States<'_>) {
    (matrix(py, drawn.values().to_vec(), width), arrays::states(py, drawn.states))
}

pub fn all(models: &[Bound<'_, Model>]) -> Vec<Hmm<Boxed>> {
    models.iter().map(|model| model.get().0.clone()).collect()
}
