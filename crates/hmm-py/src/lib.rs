//! `hmmkit._native`: the Rust library, in the terms of NumPy arrays.
//!
//! The Python package checks the types and shapes of its arguments, and this module passes them on.
//! Neither holds an algorithm or a default. `python/hmmkit/_native.pyi` gives the signatures.

mod arrays;
mod chain;
mod classifier;
mod data;
mod error;
mod family;
mod file;
mod model;
mod options;
mod report;
mod stream;
mod tabulated;
mod threads;
mod trainer;

/// The compiled part of hmmkit. It is private: import from `hmmkit` instead.
#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::{
        chain::Chain,
        classifier::{checked_priors, classify, score_matrix},
        family::{checked, lagged, template},
        file::{load, save},
        model::{Model, Pairs},
        stream::{Filter, LagSmoother, OnlineViterbi, RunningClassifier},
        tabulated::widened,
        trainer::{Trainer, merge, select_states},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const MAX_STATES: usize = hmm_core::MAX_STATES;

    #[pymodule_init]
    fn init() {
        crate::threads::note_process();
    }
}
