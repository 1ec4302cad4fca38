//! What a fit says about itself, as the fields of the classes in `hmmkit._results`.

use hmm_core::Fit;
use hmm_core::emission::Boxed;
use pyo3::prelude::*;

use crate::model::Model;

#[derive(IntoPyObject)]
pub struct Report {
    log_likelihood: f64,
    objectives: Vec<f64>,
    stop: String,
    starts: Vec<(String, usize, f64, usize, bool)>,
    repairs: Vec<(usize, String, usize, usize)>,
    free_parameters: usize,
    frames: f64,
    aic: f64,
    bic: f64,
}

pub type Fitted = (Model, Report);

pub fn split(fit: Fit<Boxed>) -> Fitted {
    let starts = fit.starts.iter().map(|start| {
        (name(start.kind), start.iterations, start.objective, start.collapses, start.won)
    });
    let repairs = fit.repairs.iter().map(|repair| {
        (repair.state, name(repair.kind), repair.iterations.start, repair.iterations.end)
    });
    let report = Report {
        log_likelihood: fit.log_likelihood,
        stop: name(fit.stop),
        starts: starts.collect(),
        repairs: repairs.collect(),
        free_parameters: fit.free_parameters,
        frames: fit.frames,
        aic: fit.aic(),
        bic: fit.bic(),
        objectives: fit.objectives,
    };
    (Model(fit.model), report)
}

fn name(variant: impl std::fmt::Debug) -> String {
    heck::AsSnakeCase(format!("{variant:?}")).to_string()
}
