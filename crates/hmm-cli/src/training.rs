//! The options that `fit` and `select` share. What is not given is left to the library.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use hmm_batch::Trainer;
use hmm_core::emission::Boxed;
use hmm_core::{Backend, Hmm};
use hmm_io::data::{Reader, Summary};
use indicatif::ProgressBar;

use crate::family::Shape;
use crate::input::Data;

/// Up to this width, a covariance is small enough to try on any data.
const FEW_COLUMNS: usize = 100;

#[derive(Args)]
pub struct Training {
    #[command(flatten)]
    shape: Shape,

    /// Which moves are possible: any, or only to the next state [default: ergodic]
    #[arg(long, ignore_case = true)]
    topology: Option<Topology>,

    /// Stop after this many iterations at the latest
    #[arg(long, value_name = "K")]
    max_iter: Option<usize>,

    /// Stop when less than this is left to gain, for each frame
    #[arg(long, value_name = "GAIN")]
    tolerance: Option<f64>,

    /// Race this many starts
    #[arg(long, value_name = "R")]
    restarts: Option<usize>,

    /// Seed the starts; the same seed gives the same model
    #[arg(long, value_name = "S")]
    seed: Option<u64>,

    /// Start each sequence from the stationary distribution
    #[arg(long)]
    stationary: bool,

    /// Also fit where sequences end; a left-right model must then finish in its last state
    #[arg(long)]
    with_end: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Topology {
    Ergodic,
    LeftRight,
}

impl Training {
    pub fn reader(&self, data: &Data) -> Reader {
        Reader::with_symbols(data.options(), self.shape.symbols())
    }

    /// The template of a state, if the data can fill this many.
    pub fn template(&self, states: usize, data: &Summary) -> Result<Boxed> {
        let (parts, frames) = (states * self.shape.components.unwrap_or(1), data.frames);
        let kind = if parts == states { "states" } else { "components in all" };
        ensure!(
            parts <= frames,
            "{parts} {kind} need at least as many frames, but there are {frames}"
        );
        let width = data.columns.len();
        ensure!(
            width <= frames.max(FEW_COLUMNS) || !self.shape.has_matrix(),
            "a full covariance of {width} columns cannot be learnt from {frames} frames; \
             a row must be a frame, or else use --covariance diag"
        );
        self.shape.template(&data.alphabets)
    }

    /// Checks that the options say nothing that a given model contradicts.
    pub fn check_fits(&self, model: &Hmm<Boxed>) -> Result<()> {
        let wants_order = matches!(self.topology, Some(Topology::LeftRight));
        ensure!(
            !wants_order || model.chain().is_left_to_right(),
            "it has a move backwards, but --topology is left-right"
        );
        model.emissions().iter().try_for_each(|emission| self.shape.check_fits(emission))
    }

    pub fn trainer(
        &self,
        states: usize,
        template: Boxed,
        backend: Backend,
    ) -> hmm_core::Result<Trainer<Boxed>> {
        let trainer = match self.topology {
            None | Some(Topology::Ergodic) => Trainer::ergodic(states, template),
            Some(Topology::LeftRight) => Trainer::left_to_right(states, template),
        }?;
        if trainer.template().backend() == backend {
            return Ok(trainer);
        }
        // A trainer takes its back end only from a given chain.
        let model = trainer.template().clone().with_backend(backend);
        Trainer::with_chain(model.chain().clone(), model.emissions().to_vec())
    }

    /// `trainer` with these settings, and its iterations counted on `bar`.
    pub fn steer(
        &self,
        trainer: Trainer<Boxed>,
        bar: &ProgressBar,
    ) -> hmm_core::Result<Trainer<Boxed>> {
        let trainer = if self.with_end { trainer.with_end()? } else { trainer };
        let trainer = self.max_iter.into_iter().fold(trainer, Trainer::max_iterations);
        let trainer = self.tolerance.into_iter().fold(trainer, Trainer::tolerance);
        let trainer = self.restarts.into_iter().fold(trainer, Trainer::starts);
        let trainer = self.seed.into_iter().fold(trainer, Trainer::seed);
        let trainer = if self.stationary { trainer.stationary() } else { trainer };
        let bar = bar.clone();
        Ok(trainer.on_progress(move |_| {
            bar.inc(1);
            ControlFlow::Continue(())
        }))
    }
}
