//! `hmmkit score`

use anyhow::Result;
use clap::Args;
use hmm_batch::Classifier;

use crate::compute::Compute;
use crate::input::Data;
use crate::model::Choice;
use crate::output::Table;
use crate::scoring;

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
    pub fn run(self, compute: &Compute) -> Result<()> {
        let model = self.model.load(compute)?;
        let mut table = Table::new(["id", "frames", "log_likelihood"]);
        let alone = Classifier::new([((), model.hmm().clone())])?;
        scoring::stream(&self.data, compute, model.reader(&self.data)?, &alone, |spans, found| {
            for (span, found) in spans.iter().zip(found) {
                let score = found.log_likelihoods();
                table.row(&span.id)?.count(span.frames.end)?.floats(score)?.end()?;
            }
            table.flush()
        })
    }
}
