//! Inference on frames as they arrive, in constant memory.

mod feed;
mod filter;
pub(crate) mod forecast;
mod lag;
mod state;
mod viterbi;

pub use filter::Filter;
pub use lag::LagSmoother;
pub use state::FilterState;
pub use viterbi::OnlineViterbi;

/// The most log-densities that a lag or a delay may hold: frames times states.
const MOST_PENDING: usize = 1 << 26;
