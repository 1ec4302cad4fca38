//! Training. Every entry point stops at Ctrl-C, and at an exception in a callback.

use std::ops::ControlFlow;
use std::sync::Arc;

use hmm_batch::{Annotations, Classifier, Criterion, Progress};
use hmm_core::emission::{Boxed, Normal, Trainable};
use hmm_core::{Expectation, Hmm};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::chain::Chain;
use crate::data::{Data, with_sequences};
use crate::error::{Error, Result};
use crate::family;
use crate::model::Model;
use crate::options::Options;
use crate::report::{Fitted, split};
use crate::threads::{Interruption, Threads};

type Inner = hmm_batch::Trainer<Boxed>;

/// A trainer, and what to call with the fields of each `Progress`. A true result stops training.
#[pyclass(frozen, module = "hmmkit._native")]
#[derive(Debug)]
pub struct Trainer(Inner, Option<Arc<Py<PyAny>>>);

#[pymethods]
impl Trainer {
    #[staticmethod]
    fn of_shape(
        states: usize,
        family: &Bound<'_, PyAny>,
        left_to_right: bool,
        options: Options,
    ) -> Result<Self> {
        let trainer = of_shape(states, family::from_python(family)?, left_to_right)?;
        Ok(Self(options.apply(trainer)?, None))
    }

    #[getter]
    fn backend(&self) -> &'static str {
        self.0.template().backend().name()
    }

    #[staticmethod]
    fn with_chain(model: &Model, options: Options) -> Result<Self> {
        let trainer = Inner::with_chain(model.0.chain().clone(), model.0.emissions().to_vec())?;
        Ok(Self(options.apply(trainer)?, None))
    }

    #[staticmethod]
    fn from_model(model: &Model, options: Options) -> Result<Self> {
        Ok(Self(options.apply(Inner::from_model(model.0.clone()))?, None))
    }

    /// The chain that training starts from unless it is given one.
    #[staticmethod]
    fn usual_chain(states: usize, left_to_right: bool) -> Result<Chain> {
        let trainer = of_shape(states, Normal::default().boxed(), left_to_right)?;
        Ok(Chain(trainer.template().chain().clone()))
    }

    fn on_progress(&self, callback: Option<Py<PyAny>>) -> Self {
        Self(self.0.clone(), callback.map(Arc::new))
    }

    /// In `states`, a negative number is an unknown state.
    fn fit(
        &self,
        py: Python<'_>,
        data: Data<'_>,
        weights: Option<Vec<f64>>,
        states: Option<Vec<PyReadonlyArray1<'_, isize>>>,
        threads: Threads,
    ) -> Result<Fitted> {
        let known = |states: &PyReadonlyArray1<'_, isize>| {
            states.as_array().iter().map(|&state| usize::try_from(state).ok()).collect()
        };
        let states: Option<Vec<Vec<_>>> = states.map(|all| all.iter().map(known).collect());
        let notes =
            weights.as_deref().into_iter().fold(Annotations::default(), Annotations::weights);
        let notes = states.as_deref().into_iter().fold(notes, Annotations::states);
        with_sequences!(data, |all| self
            .run(py, threads, |trainer, _| trainer.fit_with(all, &notes)))
        .map(split)
    }

    /// A fit or an exception for each sequence.
    fn fit_each<'py>(
        &self,
        py: Python<'py>,
        data: Data<'_>,
        threads: Threads,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let fits =
            with_sequences!(data, |all| self.run(py, threads, |trainer, _| trainer.fit_each(all)))?;
        let outcome = |fit| match fit {
            Ok(fit) => Ok(split(fit).into_pyobject(py)?.into_any()),
            Err(error) => {
                Ok(PyErr::from(Error::from(error)).into_value(py).into_bound(py).into_any())
            }
        };
        fits.into_iter().map(outcome).collect()
    }

    /// A fit for each class, in order, and the classes' shares of the sequences.
    fn fit_classes(
        &self,
        py: Python<'_>,
        data: Data<'_>,
        classes: Vec<usize>,
        threads: Threads,
    ) -> Result<(Vec<Fitted>, Vec<f64>)> {
        let (classifier, fits) = with_sequences!(data, |all| {
            self.run(py, threads, |trainer, _| Classifier::fit_reported(trainer, all, &classes))?
        });
        Ok((fits.into_iter().map(split).collect(), classifier.priors().into()))
    }

    /// `next_batch` gives data, and `None` at the end.
    fn fit_stepwise(
        &self,
        py: Python<'_>,
        next_batch: Py<PyAny>,
        threads: Threads,
    ) -> Result<Model> {
        let next = |py: Python<'_>| {
            let batch: Option<Data<'_>> = next_batch.bind(py).call0()?.extract()?;
            Ok(batch.map(|batch| batch.to_corpus()).transpose()?)
        };
        let fitted = self.run(py, threads, |trainer, interruption| {
            trainer.fit_stepwise(std::iter::from_fn(|| interruption.call(next)?))
        });
        fitted.map(Model)
    }

    /// `expect` takes a model, and gives its expectation over all the data.
    fn fit_spread(
        &self,
        py: Python<'_>,
        sample: Data<'_>,
        expect: Py<PyAny>,
        threads: Threads,
    ) -> Result<Fitted> {
        let ask = |interruption: &Interruption, model: &Hmm<Boxed>| {
            let answer = interruption.call(|py| {
                Ok(decoded(&expect.bind(py).call1((Model(model.clone()),))?.extract()?)?)
            });
            answer.ok_or(hmm_core::Error::Cancelled)
        };
        let fit = with_sequences!(sample, |all| self.run(py, threads, |trainer, interruption| {
            trainer.fit_spread(all, |model| ask(interruption, model))
        }));
        fit.map(split)
    }
}

impl Trainer {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        threads: Threads,
        work: impl FnOnce(&Inner, &Interruption) -> hmm_core::Result<T> + Send,
    ) -> Result<T> {
        let interruption = Interruption::default();
        let trainer = self.watching(&interruption);
        threads.run_interruptibly(py, &interruption, || work(&trainer, &interruption))
    }

    fn watching(&self, interruption: &Interruption) -> Inner {
        let (interruption, callback) = (interruption.clone(), self.1.clone());
        self.0.clone().on_progress(
            move |Progress { start, iteration, objective, on_sample, .. }| {
                let fields = (start, iteration, objective, on_sample);
                match &callback {
                    Some(callback) => interruption.flow(|py| callback.bind(py).call1(fields)),
                    None if interruption.has_come() => ControlFlow::Break(()),
                    None => ControlFlow::Continue(()),
                }
            },
        )
    }
}

fn of_shape(states: usize, family: Boxed, left_to_right: bool) -> hmm_core::Result<Inner> {
    if left_to_right {
        Inner::left_to_right(states, family)
    } else {
        Inner::ergodic(states, family)
    }
}

fn decoded(expectation: &PyBackedBytes) -> Result<Expectation> {
    Ok(postcard::from_bytes(expectation)?)
}

/// Joins serialised expectations, in order.
#[pyfunction]
pub fn merge(py: Python<'_>, first: PyBackedBytes, others: Vec<PyBackedBytes>) -> Result<Vec<u8>> {
    py.detach(|| {
        let add = |total: Expectation, other| Ok(total.merge(&decoded(other)?)?) as Result<_>;
        Ok(postcard::to_stdvec(&others.iter().try_fold(decoded(&first)?, add)?)?)
    })
}

type Candidate = (Fitted, f64);

/// A fit and a score for each trainer, and which is best. `folds` is for cross-validation.
#[pyfunction]
pub fn select_states(
    py: Python<'_>,
    trainers: Vec<Bound<'_, Trainer>>,
    data: Data<'_>,
    criterion: &str,
    folds: Option<usize>,
    threads: Threads,
) -> Result<(Vec<Candidate>, Option<usize>)> {
    let criterion = match (criterion, folds) {
        ("aic", None) => Criterion::Aic,
        ("bic", None) => Criterion::Bic,
        ("cross_validated", Some(folds)) => Criterion::CrossValidated { folds },
        _ => {
            return Err(Error::value(format!(
                "criterion is {criterion:?}, but must be \"aic\" or \"bic\" without folds, \
                 or \"cross_validated\" with them"
            )));
        }
    };
    let interruption = Interruption::default();
    let trainers: Vec<_> = trainers.iter().map(|one| one.get().watching(&interruption)).collect();
    let trainer = |index: usize| Ok(trainers[index].clone());
    let selection =
        with_sequences!(data, |all| threads.run_interruptibly(py, &interruption, || {
            hmm_batch::select_states(0..trainers.len(), trainer, all, criterion)
        }))?;
    let candidates = selection.candidates();
    let best = candidates.iter().position(|one| std::ptr::eq(one, selection.best()));
    Ok((candidates.iter().map(|one| (split(one.fit.clone()), one.score)).collect(), best))
}
