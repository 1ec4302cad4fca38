//! Observations, on their way from the caller's memory to an emission.

mod block;
mod constrained;
mod frames;
mod observation;
mod sequence;
mod store;

pub use block::Block;
pub use constrained::{Constrained, Rules};
pub use frames::Frames;
pub use observation::Observation;
pub use sequence::{Sequence, Sequences};
pub(crate) use store::{ColumnStore, Shape, Subset};
