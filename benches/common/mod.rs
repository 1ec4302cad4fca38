//! The workloads, which the criterion benchmarks and the comparison with peers share.

mod draw;
mod families;
mod jobs;
mod table;
mod workload;

pub use families::Family;
pub use jobs::{EM_ITERATIONS, Instance, Job};
pub use table::table;
pub use workload::{Moves, Workload};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
