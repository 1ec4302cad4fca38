//! `hmmkit score`

use std::slice;

use anyhow::Result;
use clap::Args;
use hmm_batch::score_matrix;
use hmm_io::data::Pace;

use crate::failure::Locate;
use crate::input::{Data, at_precision};
use crate::model::Choice;
use crate::output::Table;

/// The log-likelihood of each sequence: id,frames,log_likelihood
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit score model.json day-*.csv
  hmmkit score words.json test.csv.gz --class yes")]
pub struct Score {
    #[command(flatten)]
    model: Choice,

    #[command(flatten)]
    data: Data,
}

impl Score {
    pub fn run(self) -> Result<()> {
        let model = self.model.load()?;
        let mut table = Table::new(["id", "frames", "log_likelihood"]);
        self.data.stream(model.reader(&self.data)?, Pace::Sequences, |batch| {
            let models = slice::from_ref(model.hmm());
            let scores =
                at_precision!(self.data, batch, |sequences| score_matrix(models, sequences))
                    .in_batch(batch)?;
            for (span, score) in batch.spans().iter().zip(scores.rows()) {
                table.row(&span.id)?.count(span.frames.end)?.floats(score)?.end()?;
            }
            table.flush()
        })
    }
}
