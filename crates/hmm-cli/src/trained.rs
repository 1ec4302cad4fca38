//! What `fit` and `select` do with a trained model: save it, and say how its training went.

use anyhow::Result;
use hmm_core::emission::Boxed;
use hmm_core::{Fit, RepairKind, Stop};
use hmm_io::data::Summary;
use hmm_io::{Destination, ModelFile};

/// Saves a model under the names of the data's columns, unless it has its own.
pub fn save(mut file: ModelFile, data: &Summary, destination: &Destination) -> Result<()> {
    if file.columns().is_none() && data.has_names {
        file = file.with_columns(&data.columns)?;
    }
    Ok(destination.write(file.to_json()?.as_bytes())?)
}

pub fn ending(fit: &Fit<Boxed>) -> &'static str {
    match fit.stop {
        Stop::Converged => "converged",
        Stop::IterationLimit => "reached the iteration limit",
        Stop::ObjectiveFell => "stopped as the objective fell",
        _ => "stopped early",
    }
}

/// What training still had to mend in its last iteration.
pub fn warnings(fit: &Fit<Boxed>) -> impl Iterator<Item = String> {
    let last =
        fit.repairs.iter().filter(|repair| repair.iterations.end + 1 >= fit.objectives.len());
    last.map(|repair| match repair.kind {
        RepairKind::Starved => format!("state {} has no frames; try fewer states", repair.state),
        _ => format!(
            "state {} has a variance at its floor; \
             look for a constant or repeated column, or try fewer states",
            repair.state
        ),
    })
}
