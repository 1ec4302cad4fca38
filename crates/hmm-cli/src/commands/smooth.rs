//! `hmmkit smooth`

use std::ops::ControlFlow;

use anyhow::Result;
use clap::Args;
use hmm_core::Sequences;
use hmm_io::data::Pace;

use crate::compute::{Compute, at_precision};
use crate::failure::Locate;
use crate::input::Data;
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
    pub fn run(self, compute: &Compute) -> Result<()> {
        let model = self.model.load(compute)?;
        let mut table = Table::of_frames(self.data.time.as_deref(), &model.states);
        self.data.stream(model.reader(&self.data)?, Pace::Sequences, |batch| {
            at_precision!(compute, batch, |sequences| {
                for (index, span) in batch.spans().iter().enumerate() {
                    let mut written = Ok(());
                    let smoothed =
                        model.hmm().smooth_each(&sequences.sequence(index), |frame, row| {
                            written =
                                table.frame(span, frame).and_then(|table| table.floats(row)?.end());
                            if written.is_ok() {
                                ControlFlow::Continue(())
                            } else {
                                ControlFlow::Break(())
                            }
                        });
                    smoothed.in_span(batch, index).and(written)?;
                }
            });
            table.flush()
        })
    }
}
