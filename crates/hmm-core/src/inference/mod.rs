//! The questions that a model answers, one algorithm a file.
//!
//! Each runs on a [`Tile`]: one sequence, or several side by side in the lanes of a vector.

mod ahead;
mod best_paths;
mod checkpoints;
mod executor;
mod filter;
mod halves;
mod pairs;
mod piece;
mod posterior;
mod posterior_paths;
mod reader;
mod restriction;
mod sample;
mod score;
mod seams;
mod smooth;
mod smooth_each;
mod tile;
mod viterbi;
mod windows;

pub use executor::Executor;
pub(crate) use executor::Serial;
pub use filter::{Filtered, filter_tile};
pub use pairs::Pairs;
pub use piece::Piece;
pub use posterior::Posterior;
pub(crate) use reader::Reader;
pub use sample::Simulation;
pub use score::score_tile;
pub(crate) use score::{promising_cuts, score_windows};
pub(crate) use seams::Seams;
pub(crate) use smooth::forward_backward;
pub use smooth::smooth_tile;
pub use tile::Tile;
pub(crate) use tile::gather;
pub use viterbi::{Path, Segment, decode_tile};
pub(crate) use windows::{Summand, Windows};
