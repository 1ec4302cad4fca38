//! Hidden Markov models that are fast and exact at once.
//!
//! ```
//! use hmmkit::emission::Normal;
//! use hmmkit::{Chain, Hmm, Trainer};
//!
//! let chain = Chain::new([[0.9, 0.1], [0.2, 0.8]])?;
//! let model = Hmm::new(chain, [Normal::new(0.0, 1.0)?, Normal::new(5.0, 1.0)?])?;
//!
//! let data = [0.3, -0.5, 4.6, 5.2, 5.5, 0.1];
//! assert_eq!(model.viterbi(&data)?.states, [0, 0, 1, 1, 1, 0]);
//!
//! let fit = Trainer::ergodic(2, Normal::default())?.fit(&[data])?;
//! assert!(fit.log_likelihood > model.log_likelihood(&data)?);
//! # Ok::<(), hmmkit::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | build a model | [`Chain`], [`emission`], [`Hmm`] |
//! | pass data, in `f64` or `f32` | [`Sequence`], [`Sequences`], [`Frames`], [`Corpus`] |
//! | question one sequence | [`Hmm::log_likelihood`], [`Hmm::filter`], [`Hmm::smooth`], [`Hmm::viterbi`] |
//! | question many, on all cores | [`score_matrix`], [`smooth_all`], [`filter_all`], [`viterbi_all`] |
//! | follow a live sequence | [`stream`] |
//! | look ahead | [`Hmm::forecast`], [`Chain::long_run`] |
//! | ask about paths | [`Hmm::best_paths`], [`Hmm::sample_paths`], [`Hmm::smooth_pairs`], [`Constrained`] |
//! | train | [`Trainer`], [`select_states`] |
//! | classify | [`Classifier`] |
//! | save a model, or read a data file | `io`, behind the feature of that name |
//! | simulate | [`Hmm::sample`] |
//! | use your own distribution | [`emission::Emission`], [`emission::from_log_density`], [`Hmm::precomputed`] |

#[doc(inline)]
pub use hmm_batch::{
    Annotations, Candidate, Classification, Classifier, Corpus, Criterion, CrossValidation,
    Progress, ScoreMatrix, Selection, Trainer, align_states, filter_all, score_matrix,
    select_states, smooth_all, smooth_all_into, viterbi_all,
};
#[doc(inline)]
pub use hmm_core::{
    Backend, Chain, Constrained, Error, Expectation, Filtered, Fit, Float, Forecast, Frames, Hmm,
    Impossible, IntoMatrix, IntoVector, MAX_PATHS, MAX_STATES, MAX_STEPS, MAX_WIDTH, Pairs, Part,
    Path, Place, Posterior, Repair, RepairKind, Result, Segment, Sequence, Sequences, Simulation,
    Start, StartKind, Stop, emission,
};
pub use {nalgebra, rand};

/// Files: [`ModelFile`](io::ModelFile) saves and loads models and classifiers, and
/// [`Reader`](io::Reader) reads sequences. It needs the feature `io`.
#[cfg(feature = "io")]
pub mod io {
    #[doc(inline)]
    pub use hmm_io::data::{BadData, Batch, Decimal, Options, Reader, Span, Summary, Symbols};
    #[doc(inline)]
    pub use hmm_io::{Content, Describe, Error, Label, ModelFile, Result};
}

/// Inference on frames as they arrive, in constant memory.
///
/// | To know | Use | It answers |
/// |---|---|---|
/// | the state now, the score so far, or how surprising a frame was | [`Filter`](stream::Filter) | at once |
/// | the state with some hindsight | [`LagSmoother`](stream::LagSmoother) | a fixed number of frames late |
/// | the best path | [`OnlineViterbi`](stream::OnlineViterbi) | as soon as it is certain |
/// | the class | [`RunningClassifier`](stream::RunningClassifier) | at once |
///
/// Each owns its model, and takes one frame or a chunk at a time. Any chunking gives the answer of
/// the whole sequence. A call that fails changes nothing, so a bad frame can be skipped; its error
/// counts frames from the start of the stream. End probabilities apply only in `finish`.
pub mod stream {
    #[doc(inline)]
    pub use hmm_batch::RunningClassifier;
    #[doc(inline)]
    pub use hmm_core::stream::{Filter, FilterState, LagSmoother, OnlineViterbi};
}

/// Runs the code in the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/emissions.md")]
#[doc = include_str!("../docs/inference.md")]
#[doc = include_str!("../docs/training.md")]
#[cfg_attr(feature = "io", doc = include_str!("../docs/model-format.md"))]
struct Manual;
