//! Fitting models: the settings, the race of starts, and choosing among fits.

mod annotations;
mod cross_validation;
mod expectation;
mod race;
mod selection;
mod spread;
mod stepwise;
mod trainer;

pub use annotations::Annotations;
pub use cross_validation::CrossValidation;
pub use race::Progress;
pub use selection::{Candidate, Criterion, Selection, select_states};
pub use trainer::Trainer;
