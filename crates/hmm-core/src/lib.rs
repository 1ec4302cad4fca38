//! Emissions, models, inference and EM, for [hmmkit](https://docs.rs/hmmkit). Depend on that crate
//! instead. Nothing here starts a thread or opens a file.

mod chain;
mod data;
pub mod emission;
mod error;
mod inference;
mod model;
mod parameters;
pub mod stream;
mod training;

pub use chain::Chain;
pub use data::{Constrained, Frames, Sequence, Sequences};
pub use error::{Error, Impossible, Place, Result};
pub use hmm_kernels::{Backend, Float};
pub use inference::{Filtered, Pairs, Path, Posterior, Segment, Simulation};
pub use model::Hmm;
pub use parameters::{IntoMatrix, IntoVector, MAX_PATHS, MAX_STATES, MAX_STEPS, MAX_WIDTH};
pub use stream::forecast::Forecast;
pub use training::{Expectation, Fit, Part, Repair, RepairKind, Start, StartKind, Stop};

use emission::{Block, Observation, Statistics};

/// The units of work that `hmm-batch` spreads over threads.
pub mod engine {
    pub use crate::data::Rules;
    pub use crate::inference::{
        Executor, Piece, Tile, decode_tile, filter_tile, score_tile, smooth_tile,
    };
    pub use crate::parameters::{Range, check_each, check_length, common_width, distribution};
    pub use crate::training::{
        Maximiser, Run, Settings, Survey, canonical_order, landmarks, split_mixtures, start,
    };
}
