//! Baum-Welch, in parts that a caller can spread over threads.

mod baum_welch;
mod expectation;
mod maximisation;
pub(crate) mod partition;
mod safeguards;
mod start;
mod statistics;
mod survey;
mod tying;

pub use baum_welch::{Fit, Settings, Stop, baum_welch};
pub use expectation::Expectation;
pub(crate) use maximisation::update_emissions;
pub use safeguards::Safeguards;
pub(crate) use start::refit;
pub use start::start;
pub use statistics::Statistics;
pub use survey::Survey;
