//! The settings of training, from the dictionary that `hmmkit._training` makes.

use hmm_batch::Trainer;
use hmm_core::Part;
use hmm_core::emission::Boxed;
use hmm_core::engine::Settings;
use pyo3::prelude::*;

use crate::error::{Error, Result};

/// Each is named for the trainer's method that takes it. `None` leaves the default.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    seed: Option<u64>,
    starts: Option<usize>,
    max_iterations: Option<usize>,
    tolerance: Option<f64>,
    plain: Option<usize>,
    variance_floor: Option<f64>,
    initial_prior: Option<Vec<f64>>,
    transition_prior: Option<Vec<Vec<f64>>>,
    emission_prior: Option<f64>,
    viterbi: bool,
    with_end: bool,
    freezing: Freezing,
}

/// What takes parameters out of training's hands.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Freezing {
    parts: Vec<String>,
    states: Vec<usize>,
    stationary: bool,
}

impl Freezing {
    pub fn settings(&self) -> Result<Settings> {
        let part = |name: &String| match name.as_str() {
            "initial" => Ok(Part::Initial),
            "transitions" => Ok(Part::Transitions),
            "means" => Ok(Part::Means),
            "covariances" => Ok(Part::Covariances),
            _ => Err(Error::value(format!(
                "freeze has {name:?}, but takes states, \
                 \"initial\", \"transitions\", \"means\" and \"covariances\""
            ))),
        };
        let states = self.states.iter().map(|&state| Ok(Part::State(state)));
        let frozen = self.parts.iter().map(part).chain(states).collect::<Result<_>>()?;
        Ok(Settings { frozen, stationary: self.stationary, ..Settings::default() })
    }
}

impl Options {
    pub fn apply(self, mut trainer: Trainer<Boxed>) -> Result<Trainer<Boxed>> {
        macro_rules! set {
            ($($name:ident)*) => {$(trainer = self.$name.into_iter().fold(trainer, Trainer::$name);)*};
        }
        set!(seed starts max_iterations tolerance plain variance_floor);
        set!(initial_prior transition_prior emission_prior);
        let Settings { frozen, stationary, .. } = self.freezing.settings()?;
        trainer = frozen.into_iter().fold(trainer, Trainer::freeze);
        trainer = if stationary { trainer.stationary() } else { trainer };
        trainer = if self.viterbi { trainer.viterbi() } else { trainer };
        Ok(if self.with_end { trainer.with_end()? } else { trainer })
    }
}
