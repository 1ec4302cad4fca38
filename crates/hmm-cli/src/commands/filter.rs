//! `hmmkit filter`

use anyhow::Result;
use clap::Args;
use hmm_batch::filter_all;
use hmm_core::{Sequences, stream};
use hmm_io::data::{Pace, Span};

use crate::compute::Compute;
use crate::failure::Locate;
use crate::input::Data;
use crate::model::Choice;
use crate::output::{MOST_CELLS, Table};

/// The probability of each state at each frame, given the frames so far
///
/// On a pipe, it answers each line as that arrives.
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit filter regimes.json returns.csv --time date
  tail -f sensor.csv | hmmkit filter regimes.json -")]
pub struct Filter {
    #[command(flatten)]
    model: Choice,

    #[command(flatten)]
    data: Data,
}

impl Filter {
    pub fn run(self, compute: &Compute) -> Result<()> {
        let model = self.model.load(compute)?;
        let mut table = Table::of_frames(self.data.time.as_deref(), &model.states);
        let pace = if self.data.is_piped() { Pace::Live } else { Pace::Bounded };
        let mut filter = stream::Filter::new(model.hmm().clone());
        let start = filter.state().clone();
        self.data.stream(model.reader(&self.data)?, pace, |batch| {
            // Whole sequences go at once. Parts of one, and one that fails, go a frame at a time. So
            // does a pipe, or the last digits would depend on when its lines came.
            let is_whole = |span: &Span| span.frames.start == 0 && span.is_finished;
            let cells = batch.values().len() / batch.width() * model.hmm().states();
            let at_once =
                pace != Pace::Live && cells <= MOST_CELLS && batch.spans().iter().all(is_whole);
            let found = at_once.then(|| filter_all(model.hmm(), batch).ok()).flatten();
            for (index, span) in batch.spans().iter().enumerate() {
                if let Some(Ok(filtered)) = found.as_ref().map(|found| &found[index]) {
                    for (frame, row) in filtered.probabilities.frames().enumerate() {
                        table.frame(span, frame)?.floats(row)?.end()?;
                    }
                    continue;
                }
                let frames = batch.sequence(index);
                for (row, frame) in span.frames.clone().enumerate() {
                    filter.push(frames.frame(row)).in_span(batch, index)?;
                    table.frame(span, frame)?.floats(filter.probabilities())?.end()?;
                }
                if span.is_finished {
                    filter.resume(&start)?;
                }
            }
            table.flush()
        })
    }
}
