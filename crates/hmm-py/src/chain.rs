//! `hmmkit.Chain`. It is the one class of this module that users see, so its docs are for them.

use numpy::{IntoPyArray, ToPyArray};
use pyo3::prelude::*;
use rand::{SeedableRng, rngs::StdRng};

use crate::arrays::{self, Matrix, States, Vector, check_room, to_count, to_rows, to_vector};
use crate::error::Result;

/// The most states whose probabilities a repr lists.
const MOST_SHOWN: usize = 8;

/// The hidden part of a model: where it starts, how it moves and, optionally, where it ends.
///
/// Row i of `transitions` holds the moves out of state i. With `end`, a row and its end probability
/// sum to one. Without `initial`, each state is as likely as any other to come first.
///
/// >>> Chain([[0.9, 0.1], [0.3, 0.7]]).stationary().round(2)
/// array([0.75, 0.25])
#[pyclass(frozen, eq, module = "hmmkit")]
#[derive(Debug, PartialEq)]
pub struct Chain(pub hmm_core::Chain);

#[pymethods]
impl Chain {
    #[new]
    #[pyo3(signature = (transitions, initial=None, end=None))]
    fn new(
        transitions: &Bound<'_, PyAny>,
        initial: Option<&Bound<'_, PyAny>>,
        end: Option<&Bound<'_, PyAny>>,
    ) -> Result<Self> {
        let rows = to_rows("transitions", transitions)?;
        let chain = match end {
            Some(end) => hmm_core::Chain::with_end(rows, to_vector("end", end)?)?,
            None => hmm_core::Chain::new(rows)?,
        };
        Ok(Self(match initial {
            Some(initial) => chain.with_initial(to_vector("initial", initial)?)?,
            None => chain,
        }))
    }

    /// A chain that stays with probability `stay`, and otherwise moves to any other state.
    #[staticmethod]
    fn ergodic(states: &Bound<'_, PyAny>, stay: f64) -> Result<Self> {
        Ok(Self(hmm_core::Chain::ergodic(to_count("states", states)?, stay)?))
    }

    /// A chain that starts in state 0, stays with probability `stay`, and otherwise moves to the next.
    #[staticmethod]
    fn left_to_right(states: &Bound<'_, PyAny>, stay: f64) -> Result<Self> {
        Ok(Self(hmm_core::Chain::left_to_right(to_count("states", states)?, stay)?))
    }

    /// The same chain, which can stop in these `states` alone, each time with this `probability`.
    fn ending_in(&self, states: Vec<Bound<'_, PyAny>>, probability: f64) -> Result<Self> {
        let states = states.iter().map(|state| to_count("a state", state));
        Ok(Self(self.0.clone().ending_in(states.collect::<Result<Vec<_>>>()?, probability)?))
    }

    /// The number of states.
    #[getter]
    fn states(&self) -> usize {
        self.0.states()
    }

    /// The probability of starting in each state.
    #[getter]
    fn initial<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.initial().to_pyarray(py)
    }

    /// The probability of each move, with a row for each state that is left.
    #[getter]
    fn transitions<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        arrays::matrix(py, self.0.transitions().collect::<Vec<_>>().concat(), self.0.states())
    }

    /// The probability of stopping after each state, or None.
    #[getter]
    fn end<'py>(&self, py: Python<'py>) -> Option<Vector<'py>> {
        self.0.end().map(|end| end.to_pyarray(py))
    }

    /// The distribution that the transitions leave unchanged. It is an error if there are several.
    fn stationary<'py>(&self, py: Python<'py>) -> Result<Vector<'py>> {
        Ok(py.detach(|| self.0.stationary())?.into_pyarray(py))
    }

    /// The expected share of frames in each state in the long run, from the initial distribution.
    fn long_run<'py>(&self, py: Python<'py>) -> Vector<'py> {
        py.detach(|| self.0.long_run()).into_pyarray(py)
    }

    /// The expected length of a stay in each state.
    fn dwell_times<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.0.dwell_times().into_pyarray(py)
    }

    /// The expected number of the first `frames` frames that are in each state.
    fn occupancy<'py>(&self, frames: &Bound<'py, PyAny>) -> Result<Vector<'py>> {
        let (py, frames) = (frames.py(), to_count("frames", frames)?);
        Ok(py.detach(|| self.0.occupancy(frames))?.into_pyarray(py))
    }

    fn _sample<'py>(&self, py: Python<'py>, len: usize, seed: u64) -> Result<States<'py>> {
        if self.0.end().is_none() {
            check_room(len, 1)?;
        }
        Ok(arrays::states(py, py.detach(|| self.0.sample(&mut StdRng::seed_from_u64(seed), len))))
    }

    fn __getnewargs__<'py>(
        &self,
        py: Python<'py>,
    ) -> (Matrix<'py>, Vector<'py>, Option<Vector<'py>>) {
        (self.transitions(py), self.initial(py), self.end(py))
    }

    fn __repr__(&self) -> String {
        let (rows, initial) = (self.0.transitions().collect::<Vec<_>>(), self.0.initial());
        let end = self.0.end().map_or(String::new(), |end| format!(", end={end:?}"));
        match self.0.states() {
            ..=MOST_SHOWN => format!("Chain({rows:?}, initial={initial:?}{end})"),
            states => format!("<Chain of {states} states>"),
        }
    }
}
