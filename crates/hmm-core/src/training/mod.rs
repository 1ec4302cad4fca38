//! EM, in parts that a caller can spread over threads or machines.

mod anchor;
mod expectation;
mod maximisation;
mod moves;
pub(crate) mod partition;
mod report;
mod run;
mod safeguards;
mod scales;
mod settings;
mod start;
mod stationary;
mod statistics;
mod survey;

pub use expectation::Expectation;
pub use maximisation::Maximiser;
pub(crate) use maximisation::update_emissions;
pub use report::{Fit, Repair, RepairKind, Start, StartKind, Stop};
pub use run::Run;
pub use safeguards::Safeguards;
pub(crate) use safeguards::Signals;
pub use settings::{Part, Settings};
pub(crate) use start::refit;
pub use start::{canonical_order, landmarks, split_mixtures, start};
pub use statistics::Statistics;
pub use survey::Survey;
