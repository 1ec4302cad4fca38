//! `hmmkit decode`

use anyhow::Result;
use clap::Args;
use hmm_batch::viterbi_all;
use hmm_core::Path;
use hmm_io::data::{Pace, Span};

use crate::failure::Locate;
use crate::input::{Data, at_precision};
use crate::model::Choice;
use crate::output::Table;

/// The likeliest path through each sequence: id,frame,state
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit decode seasons.json weather.csv --time date
  hmmkit decode islands.json genome.fa --segments
  hmmkit decode model.json data.csv --n-best 3")]
pub struct Decode {
    #[command(flatten)]
    model: Choice,

    /// A row for each run of one state: id,start,end,state; `end` is the frame after its last
    #[arg(long)]
    segments: bool,

    #[command(flatten)]
    data: Data,
}

impl Decode {
    pub fn run(self) -> Result<()> {
        let model = self.model.load()?;
        let mut table = self.table();
        self.data.stream(model.reader(&self.data)?, Pace::Sequences, |batch| {
            let paths =
                at_precision!(self.data, batch, |sequences| viterbi_all(model.hmm(), sequences))
                    .in_batch(batch)?;
            for (span, path) in batch.spans().iter().zip(paths) {
                self.write(&mut table, span, &path.in_batch(batch)?, &model.states)?;
            }
            table.flush()
        })
    }

    fn table(&self) -> Table {
        let (time, rest) = (self.data.time.as_deref(), ["state"]);
        if !self.segments {
            return Table::of_frames(time, rest);
        }
        let times =
            time.into_iter().flat_map(|time| [format!("first_{time}"), format!("last_{time}")]);
        Table::new(
            ["id", "start", "end"]
                .map(String::from)
                .into_iter()
                .chain(times)
                .chain(rest.map(String::from)),
        )
    }

    fn write(&self, table: &mut Table, span: &Span, path: &Path, names: &[String]) -> Result<()> {
        let end = |table: &mut Table, state: usize| table.text(&names[state])?.end();
        if !self.segments {
            let mut frames = path.states.iter().enumerate();
            return frames.try_for_each(|(frame, &state)| end(table.frame(span, frame)?, state));
        }
        path.segments().try_for_each(|run| {
            table.row(&span.id)?.count(run.frames.start)?.count(run.frames.end)?;
            end(table.time(span, run.frames.start)?.time(span, run.frames.end - 1)?, run.state)
        })
    }
}
