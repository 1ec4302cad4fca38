//! Baum-Welch, in parts that a caller can spread over threads.

mod baum_welch;
mod expectation;
mod maximisation;
mod partition;
mod safeguards;
mod start;
mod statistics;
mod survey;
mod tying;

pub use baum_welch::{Fit, Settings, Stop, baum_welch};
pub use expectation::Expectation;
pub use safeguards::Safeguards;
pub use start::start;
pub use statistics::Statistics;
pub use survey::Survey;
