//! The recursions over time: sum-product forwards and backwards, and max-plus.
//!
//! A pass follows a group of sequences, given by their lengths, longest first. It takes blocks of
//! steps from a table of log-densities, and carries one row of the trellis between them.

pub(crate) mod backward;
mod dense;
mod densities;
mod exact;
pub(crate) mod forward;
mod graph;
pub(crate) mod history;
mod layout;
mod plain;
mod plan;
mod probabilities;
mod product;
mod progress;
mod pruning;
mod resume;
mod skipping;
mod sparse;
mod terms;
mod traceback;
pub(crate) mod viterbi;

pub use backward::Backward;
pub use forward::Forward;
pub use history::History;
pub use layout::Layout;
pub(crate) use layout::{BySequence, ByState, by_layout};
pub use plan::Transitions;
pub use probabilities::Probabilities;
pub use traceback::{argmax, trace_back};
pub use viterbi::{Scores, Viterbi};
