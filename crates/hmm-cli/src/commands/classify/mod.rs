//! `hmmkit classify`

mod confusion;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use hmm_io::data::{Pace, Reader, Span};
use hmm_io::{Content, Label, ModelFile};

use crate::failure::Locate;
use crate::input::{Data, at_precision};
use crate::output::Table;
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
    pub fn run(self) -> Result<()> {
        let file = ModelFile::load(&self.model)?;
        let Content::Classifier(classifier) = file.content() else {
            bail!(
                "{} is a single model; for a classifier, fit data that has labels",
                self.model.display()
            );
        };
        let mut answers = Answers {
            labels: classifier.labels(),
            table: None,
            confusion: Confusion::new(classifier.labels()),
        };
        let reader = Reader::for_model(self.data.options(), &file)?.labelled();
        self.data.stream(reader, Pace::Sequences, |batch| {
            let (table, _) = answers.table(batch.spans());
            let found = at_precision!(self.data, batch, |sequences| classifier.classify(sequences))
                .in_batch(batch)?;
            table.flush()?;
            for (index, span) in batch.spans().iter().enumerate() {
                answers.add(
                    span,
                    found.label(index),
                    found.probabilities(index),
                    found.scores().row(index),
                )?;
            }
            answers.table(&[]).0.flush()
        })?;
        answers.confusion.report();
        Ok(())
    }
}

struct Answers<'a> {
    labels: &'a [Label],
    /// With whether it has a column of true labels, which the first sequences decide.
    table: Option<(Table, bool)>,
    confusion: Confusion,
}

impl Answers<'_> {
    fn table(&mut self, first: &[Span]) -> &mut (Table, bool) {
        self.table.get_or_insert_with(|| {
            let has_labels = first.iter().any(|span| span.label.is_some());
            let start =
                ["id", "predicted", "probability"].into_iter().chain(has_labels.then_some("label"));
            let scores = self.labels.iter().map(|label| format!("log_likelihood_{label}"));
            (Table::new(start.map(String::from).chain(scores)), has_labels)
        })
    }

    /// A sequence that no class can emit has no answer and no probability.
    fn add(
        &mut self,
        span: &Span,
        answer: Option<&Label>,
        probabilities: Option<Vec<f64>>,
        scores: &[f64],
    ) -> Result<()> {
        let [answer, truth] =
            [answer, span.label.as_ref()].map(|label| label.map(Label::to_string));
        self.confusion.add(truth.as_deref(), answer.as_deref());
        let (table, has_labels) = self.table(&[]);
        table.row(&span.id)?.text(&answer.unwrap_or_default())?;
        match probabilities {
            Some(probabilities) => {
                table.floats(&[probabilities.into_iter().fold(0.0, f64::max)])?
            }
            None => table.text("")?,
        };
        if *has_labels {
            table.text(&truth.unwrap_or_default())?;
        }
        table.floats(scores)?.end()
    }
}
