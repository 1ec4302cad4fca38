//! The model file.

use std::path::PathBuf;

use hmm_batch::Classifier;
use hmm_io::{Content, Label, ModelFile};
use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};

use crate::error::Result;
use crate::model::{self, Model};

type Names = Option<Vec<String>>;
/// The labels and the priors of a classifier.
type Classes<'py> = Option<(Bound<'py, PyAny>, Vec<f64>)>;

/// Saves one model or, with `classes`, a classifier. `states` has the names for each model.
#[pyfunction]
pub fn save(
    py: Python<'_>,
    path: PathBuf,
    models: Vec<Bound<'_, Model>>,
    states: Vec<Names>,
    columns: Names,
    classes: Classes<'_>,
) -> Result<()> {
    let models = model::all(&models);
    let mut file = match classes {
        Some((labels, priors)) => {
            let labels: Vec<Label> = depythonize(&labels)?;
            ModelFile::from(Classifier::new(labels.into_iter().zip(models))?.with_priors(priors)?)
        }
        None => models.into_iter().next().ok_or(hmm_core::Error::Empty("models"))?.into(),
    };
    for (model, names) in (0..file.models().len()).zip(states) {
        file = names.into_iter().try_fold(file, |file, names| file.with_states(model, names))?;
    }
    let file = columns.into_iter().try_fold(file, ModelFile::with_columns)?;
    Ok(py.detach(|| file.save(path))?)
}

/// The arguments of [`save`].
#[pyfunction]
pub fn load(py: Python<'_>, path: PathBuf) -> Result<(Vec<Model>, Vec<Names>, Names, Classes<'_>)> {
    let file = py.detach(|| ModelFile::load(path))?;
    let classes = match file.content() {
        Content::Model(_) => None,
        Content::Classifier(all) => Some((pythonize(py, all.labels())?, all.priors().into())),
    };
    let states = (0..file.models().len()).map(|model| file.states(model).map(Into::into));
    let models = file.models().iter().cloned().map(Model);
    Ok((models.collect(), states.collect(), file.columns().map(Into::into), classes))
}
