//! `hmmkit classify`

mod confusion;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use hmm_batch::Classification;
use hmm_io::data::{Reader, Span};
use hmm_io::{Content, Label};

use crate::compute::Compute;
use crate::input::Data;
use crate::output::Table;
use crate::scoring;
use confusion::Confusion;

/// The likeliest class of each sequence: id,predicted,probability,...
///
/// The log-likelihood under each class follows. If the data has labels, they are copied to the
/// output, and the accuracy and a confusion matrix are reported.
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit classify words.json test.csv > answers.csv
  hmmkit classify speakers.json recordings/*.npy --precision f32")]
pub struct Classify {
    /// A classifier's file, as `fit` writes from data with labels
    #[arg(value_name = "MODEL")]
    model: PathBuf,

    #[command(flatten)]
    data: Data,
}

impl Classify {
    pub fn run(self, compute: &Compute) -> Result<()> {
        let file = compute.load(&self.model)?;
        let Content::Classifier(classifier) = file.content() else {
            bail!(
                "{} is a single model; for a classifier, fit data that has labels",
                self.model.display()
            );
        };
        let reader = Reader::for_model(self.data.options(), &file)?.labelled();
        let (mut answers, mut confusion) = (None, Confusion::new(classifier.labels()));
        scoring::stream(&self.data, compute, reader, classifier, |spans, found| {
            for (span, answer) in spans.iter().zip(found) {
                confusion.add(span.label.as_ref(), answer.label());
            }
            answers
                .get_or_insert_with(|| Answers::new(classifier.labels(), spans))
                .write(spans, found)
        })?;
        confusion.report();
        Ok(())
    }
}

struct Answers {
    table: Table,
    has_labels: bool,
}

impl Answers {
    /// The `first` sequences decide whether there is a column of true labels.
    fn new(classes: &[Label], first: &[Span]) -> Self {
        let has_labels = first.iter().any(|span| span.label.is_some());
        let start =
            ["id", "predicted", "probability"].into_iter().chain(has_labels.then_some("label"));
        let scores = classes.iter().map(|label| format!("log_likelihood_{label}"));
        Self { table: Table::new(start.map(String::from).chain(scores)), has_labels }
    }

    /// A sequence that no class can emit has no answer and no probability.
    fn write(&mut self, spans: &[Span], found: &[Classification<'_, Label>]) -> Result<()> {
        let name = |label: Option<&Label>| label.map_or(String::new(), Label::to_string);
        for (span, found) in spans.iter().zip(found) {
            let row = self.table.row(&span.id)?.text(&name(found.label()))?;
            match found.probabilities() {
                Some(all) => row.floats(&[all.into_iter().fold(0.0, f64::max)])?,
                None => row.text("")?,
            };
            if self.has_labels {
                row.text(&name(span.label.as_ref()))?;
            }
            row.floats(found.log_likelihoods())?.end()?;
        }
        self.table.flush()
    }
}
