//! `hmmkit smooth`

use anyhow::Result;
use clap::Args;
use hmm_batch::smooth_all;
use hmm_io::data::Pace;

use crate::failure::Locate;
use crate::input::{Data, at_precision};
use crate::model::Choice;
use crate::output::Table;

/// The probability of each state at each frame, given the whole sequence
#[derive(Args)]
#[command(after_help = "\
Example:
  hmmkit smooth regimes.json returns.csv --time date")]
pub struct Smooth {
    #[command(flatten)]
    model: Choice,

    #[command(flatten)]
    data: Data,
}

impl Smooth {
    pub fn run(self) -> Result<()> {
        let model = self.model.load()?;
        let mut table = Table::of_frames(self.data.time.as_deref(), &model.states);
        self.data.stream(model.reader(&self.data)?, Pace::Sequences, |batch| {
            let posteriors =
                at_precision!(self.data, batch, |sequences| smooth_all(model.hmm(), sequences))
                    .in_batch(batch)?;
            for (span, posterior) in batch.spans().iter().zip(posteriors) {
                for (frame, probabilities) in posterior.in_batch(batch)?.frames().enumerate() {
                    table.frame(span, frame)?.floats(probabilities)?.end()?;
                }
            }
            table.flush()
        })
    }
}
