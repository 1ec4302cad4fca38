//! Work on many sequences at once, for [hmmkit](https://docs.rs/hmmkit). Depend on that crate instead.
//!
//! Everything runs in the caller's rayon pool. Work is split by the data and merged in a fixed
//! order, so results, and the choice among several errors, do not depend on the number of threads.

mod alignment;
mod classification;
mod classifier;
mod corpus;
mod decode;
mod pool;
mod running;
mod scores;
mod training;

pub use alignment::align_states;
pub use classification::Classification;
pub use classifier::Classifier;
pub use corpus::Corpus;
pub use decode::{filter_all, smooth_all, smooth_all_into, viterbi_all};
pub use running::RunningClassifier;
pub use scores::{ScoreMatrix, score_matrix};
pub use training::{
    Annotations, Candidate, Criterion, CrossValidation, Progress, Selection, Trainer, select_states,
};
