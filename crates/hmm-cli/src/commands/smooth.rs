//! `hmmkit smooth`

use std::ops::ControlFlow;

use anyhow::Result;
use clap::Args;
use hmm_batch::smooth_all;
use hmm_core::Sequences;
use hmm_io::data::Pace;

use crate::compute::{Compute, at_precision};
use crate::failure::Locate;
use crate::input::Data;
use crate::model::Choice;
use crate::output::{MOST_CELLS, Table};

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
            let mut write = |span, frame, row: &[f64]| table.frame(span, frame)?.floats(row)?.end();
            let cells = batch.values().len() / batch.width() * model.hmm().states();
            at_precision!(compute, batch, |sequences| if cells <= MOST_CELLS {
                let posteriors = smooth_all(model.hmm(), sequences).in_batch(batch)?;
                for (span, posterior) in batch.spans().iter().zip(posteriors) {
                    let posterior = posterior.in_batch(batch)?;
                    posterior.frames().enumerate().try_for_each(|(t, row)| write(span, t, row))?;
                }
            } else {
                for (index, span) in batch.spans().iter().enumerate() {
                    let mut written = Ok(());
                    let smoothed = model.hmm().smooth_each(&sequences.sequence(index), |t, row| {
                        written = write(span, t, row);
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
