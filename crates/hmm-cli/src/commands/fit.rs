//! `hmmkit fit`

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use hmm_batch::{Classifier, Trainer};
use hmm_core::emission::Boxed;
use hmm_io::data::{Batch, Reader};
use hmm_io::{Content, Label, ModelFile};
use indicatif::ProgressBar;

use crate::compute::{Compute, at_precision};
use crate::failure::Locate;
use crate::input::Data;
use crate::report::{self, say};
use crate::trained::{self, ending, warnings};
use crate::training::Training;
use crate::{destination, family};

/// Train a model or, if the data has labels, a classifier
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit fit returns.csv --states 2 -o regimes.json
  hmmkit fit climate.txt --columns High,Low --missing -99,M --states 4 -o seasons.json
  hmmkit fit moves.csv --columns step,angle --family gamma,von-mises --states 2 -o moves.json
  hmmkit fit train.csv --states 5 --topology left-right --covariance diag -o words.json")]
pub struct Fit {
    /// The number of hidden states
    #[arg(long, value_name = "N", required_unless_present = "init", value_parser = family::count)]
    states: Option<usize>,

    /// The model file to write
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,

    /// Start from this model, and from no other
    #[arg(long, value_name = "MODEL")]
    init: Option<PathBuf>,

    /// Train one model, even if the data has labels
    #[arg(long, conflicts_with = "label")]
    no_labels: bool,

    #[command(flatten)]
    training: Training,

    #[command(flatten)]
    data: Data,
}

impl Fit {
    pub fn run(self, compute: &Compute) -> Result<()> {
        let destination = destination::check(
            &self.output,
            destination::MODEL,
            self.data.paths().chain(self.init.as_deref()),
        )?;
        let start = self.start(compute)?;
        let reader = match &start {
            Some(file) => Reader::for_model(self.data.options(), file)?,
            None => self.training.reader(&self.data),
        };
        let (batch, summary) =
            self.data.read(&if self.no_labels { reader } else { reader.labelled() })?;
        let trainer = match &start {
            Some(file) => Trainer::from_model(file.models()[0].clone()),
            None => {
                let states = self.states.context("--states is needed")?;
                self.training.trainer(
                    states,
                    self.training.template(states, &summary)?,
                    compute.backend,
                )?
            }
        };

        let bar = report::progress("Training", "iterations");
        let trainer = self.training.steer(trainer, &bar)?;
        let mut file = match labels(&batch)? {
            Some(labels) => classifier(compute, &trainer, &batch, &labels, &bar)?,
            None => model(compute, &trainer, &batch, &bar)?,
        };
        if let Some(start) = &start {
            file = start.columns().into_iter().try_fold(file, ModelFile::with_columns)?;
            if let Some(names) = start.states(0) {
                file = (0..file.models().len())
                    .try_fold(file, |file, model| file.with_states(model, names))?;
            }
        }
        trained::save(file, &summary, &destination)?;
        say(format_args!("Wrote {}", self.output.display()));
        Ok(())
    }

    fn start(&self, compute: &Compute) -> Result<Option<ModelFile>> {
        let Some(path) = &self.init else { return Ok(None) };
        let (file, path) = (compute.load(path)?, path.display());
        let Content::Model(model) = file.content() else {
            bail!("{path} is a classifier, but --init takes a single model");
        };
        let (own, asked) = (model.states(), self.states.unwrap_or(model.states()));
        ensure!(own == asked, "{path} has {own} states, but --states is {asked}");
        self.training.check_fits(model).with_context(|| path.to_string())?;
        Ok(Some(file))
    }
}

fn model(
    compute: &Compute,
    trainer: &Trainer<Boxed>,
    batch: &Batch,
    bar: &ProgressBar,
) -> Result<ModelFile> {
    let fit = at_precision!(compute, batch, |sequences| trainer.fit(sequences)).in_batch(batch)?;
    bar.finish_and_clear();
    say(format_args!(
        "Training {} after {} iterations\n  log-likelihood {:.4}, {} parameters, AIC {:.2}, BIC {:.2}",
        ending(&fit),
        fit.objectives.len() - 1,
        fit.log_likelihood,
        fit.free_parameters,
        fit.aic(),
        fit.bic()
    ));
    warnings(&fit).for_each(|warning| say(format_args!("warning: {warning}")));
    Ok(fit.model.into())
}

fn classifier(
    compute: &Compute,
    trainer: &Trainer<Boxed>,
    batch: &Batch,
    labels: &[Label],
    bar: &ProgressBar,
) -> Result<ModelFile> {
    let fitted = at_precision!(compute, batch, |sequences| Classifier::fit_reported(
        trainer, sequences, labels
    ));
    let (classifier, fits) = fitted.in_batch(batch)?;
    bar.finish_and_clear();
    let classes = || classifier.labels().iter().zip(&fits);
    let row = |(label, fit): (&Label, &hmm_core::Fit<Boxed>)| {
        let (iterations, score) = (fit.objectives.len() - 1, fit.log_likelihood);
        [
            label.to_string(),
            fit.frames.to_string(),
            format!("{score:.4}"),
            iterations.to_string(),
            ending(fit).into(),
        ]
    };
    let header = ["class", "frames", "log-likelihood", "iterations", "training"].map(String::from);
    say(format_args!(
        "Trained a model for each label\n{}",
        report::table([header].into_iter().chain(classes().map(row)))
    ));
    for (label, fit) in classes() {
        let label = report::printable(label);
        warnings(fit).for_each(|warning| say(format_args!("warning: in class {label}, {warning}")));
    }
    Ok(classifier.into())
}

/// The label of each sequence, unless none has one.
fn labels(batch: &Batch) -> Result<Option<Vec<Label>>> {
    if batch.spans().iter().all(|span| span.label.is_none()) {
        return Ok(None);
    }
    let labels = batch.spans().iter().map(|span| {
        span.label.clone().with_context(|| {
            format!(
                "{}: the sequence {:?} has no label, but others have; label it, or use --no-labels",
                span.path.display(),
                span.id
            )
        })
    });
    labels.collect::<Result<_>>().map(Some)
}
