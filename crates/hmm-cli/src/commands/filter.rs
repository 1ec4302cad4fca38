//! `hmmkit filter`

use anyhow::Result;
use clap::Args;
use hmm_core::Sequences;
use hmm_io::data::Pace;

use crate::failure::Locate;
use crate::input::{Data, at_precision};
use crate::model::Choice;
use crate::output::Table;

/// The probability of each state at each frame, given the frames so far
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit filter regimes.json returns.csv --time date")]
pub struct Filter {
    #[command(flatten)]
    model: Choice,

    #[command(flatten)]
    data: Data,
}

impl Filter {
    pub fn run(self) -> Result<()> {
        let model = self.model.load()?;
        let mut table = Table::of_frames(self.data.time.as_deref(), &model.states);
        self.data.stream(model.reader(&self.data)?, Pace::Sequences, |batch| {
            at_precision!(self.data, batch, |sequences| {
                for (index, span) in batch.spans().iter().enumerate() {
                    let filtered =
                        model.hmm().filter(&sequences.sequence(index)).in_span(batch, index)?;
                    for (frame, probabilities) in filtered.probabilities.frames().enumerate() {
                        table.frame(span, frame)?.floats(probabilities)?.end()?;
                    }
                }
            });
            table.flush()
        })
    }
}
