//! Continuous families other than the Gaussians.

mod beta;
mod exponential;
mod gamma;
mod log_normal;
mod regression;
mod student_t;
mod von_mises;

pub use beta::Beta;
pub use exponential::Exponential;
pub use gamma::Gamma;
pub use log_normal::LogNormal;
pub use regression::Regression;
pub use student_t::StudentT;
pub use von_mises::VonMises;
