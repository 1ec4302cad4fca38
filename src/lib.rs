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
//! | question many, on all cores | [`score_matrix`], [`smooth_all`], [`viterbi_all`] |
//! | train | [`Trainer`], [`select_states`] |
//! | classify | [`Classifier`] |
//! | simulate | [`Hmm::sample`] |
//! | use your own distribution | [`emission::Emission`], [`emission::from_log_density`], [`Hmm::precomputed`] |

pub use hmm_batch::{
    Annotations, Candidate, Classification, Classifier, Corpus, Criterion, CrossValidation,
    Progress, ScoreMatrix, Selection, Trainer, align_states, score_matrix, select_states,
    smooth_all, viterbi_all,
};
pub use hmm_core::{
    Backend, Chain, Error, Expectation, Filtered, Fit, Float, Frames, Hmm, Impossible, IntoMatrix,
    IntoVector, MAX_STATES, MAX_WIDTH, Part, Path, Place, Posterior, Repair, RepairKind, Result,
    Segment, Sequence, Sequences, Simulation, Start, StartKind, Stop, emission,
};
pub use {nalgebra, rand};

/// Runs the code in the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/emissions.md")]
#[doc = include_str!("../docs/training.md")]
struct Manual;
