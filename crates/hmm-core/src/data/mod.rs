//! Observations, on their way from the caller's memory to an emission.

mod block;
mod constrained;
mod frames;
mod missing;
mod observation;
mod rules;
mod sequence;
mod store;

pub use block::Block;
pub use constrained::Constrained;
pub use frames::Frames;
pub(crate) use missing::{Gaps, Pattern};
pub use observation::Observation;
pub use rules::Rules;
pub use sequence::{Sequence, Sequences};
pub(crate) use store::{ColumnStore, Shape};
