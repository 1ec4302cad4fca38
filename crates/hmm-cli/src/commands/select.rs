//! `hmmkit select`

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use hmm_batch::{Criterion, select_states};

use crate::compute::{Compute, at_precision};
use crate::destination;
use crate::failure::Locate;
use crate::family::count;
use crate::input::Data;
use crate::output::Table;
use crate::report::{self, say};
use crate::trained::{self, ending, warnings};
use crate::training::Training;

/// Compare numbers of states: states,log_likelihood,free_parameters,aic,bic,best
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit select quakes.csv --family poisson --states 1-5
  hmmkit select returns.csv --states 2,3,5 --folds 5 -o best.json")]
pub struct Select {
    /// The numbers to try, such as 1-6 or 2,4,8
    #[arg(long, required = true, value_name = "LIST", value_delimiter = ',', value_parser = range)]
    states: Vec<RangeInclusive<usize>>,

    /// What the best is best by
    #[arg(long, default_value = "bic", ignore_case = true)]
    criterion: Information,

    /// Judge by cross-validation on this many folds instead
    #[arg(long, value_name = "K", conflicts_with = "criterion")]
    folds: Option<usize>,

    /// Write the best model to this file
    #[arg(long, short, value_name = "MODEL")]
    output: Option<PathBuf>,

    #[command(flatten)]
    training: Training,

    #[command(flatten)]
    data: Data,
}

#[derive(Clone, Copy, ValueEnum)]
enum Information {
    Aic,
    Bic,
}

fn range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(count(first)?..=count(last)?)
        .filter(|range| !range.is_empty())
        .ok_or("it must not fall".into())
}

impl Select {
    pub fn run(self, compute: &Compute) -> Result<()> {
        let check =
            |path: &PathBuf| destination::check(path, destination::MODEL, self.data.paths());
        let destination = self.output.as_ref().map(check).transpose()?;
        let (batch, summary) = self.data.read(&self.training.reader(&self.data))?;
        let counts: BTreeSet<_> = self.states.iter().cloned().flatten().collect();
        let template =
            self.training.template(*counts.last().context("--states is empty")?, &summary)?;
        let criterion = match (self.folds, self.criterion) {
            (Some(folds), _) => Criterion::CrossValidated { folds },
            (None, Information::Aic) => Criterion::Aic,
            (None, Information::Bic) => Criterion::Bic,
        };

        let bar = report::progress("Training", "iterations");
        let trainer = |states| {
            self.training
                .steer(self.training.trainer(states, template.clone(), compute.backend)?, &bar)
        };
        let selection = at_precision!(compute, &batch, |sequences| select_states(
            counts, trainer, sequences, criterion
        ));
        bar.finish_and_clear();
        let selection = selection.in_batch(&batch)?;
        let best = &selection.best().fit.model;
        if let Some(destination) = destination {
            trained::save(best.clone().into(), &summary, &destination)?;
        }

        let header = ["states", "log_likelihood", "free_parameters", "aic", "bic"];
        let mut table = Table::new(
            header.into_iter().chain(self.folds.and(Some("cross_validated"))).chain(["best"]),
        );
        for candidate in selection.candidates() {
            let (fit, states) = (&candidate.fit, candidate.fit.model.states());
            table
                .row(&states.to_string())?
                .floats(&[fit.log_likelihood])?
                .count(fit.free_parameters)?;
            table
                .floats(&[fit.aic(), fit.bic()])?
                .floats(self.folds.and(Some(candidate.score)).as_slice())?;
            table.text(if states == best.states() { "true" } else { "false" })?.end()?;
            let unfinished = (fit.stop != hmm_core::Stop::Converged)
                .then(|| format!("training {}", ending(fit)));
            for warning in unfinished.into_iter().chain(warnings(fit)) {
                say(format_args!("warning: with {states} states, {warning}"));
            }
        }
        table.flush()
    }
}
