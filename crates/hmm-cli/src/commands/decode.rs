//! `hmmkit decode`

use anyhow::Result;
use clap::Args;
use clap::builder::RangedU64ValueParser;
use hmm_batch::viterbi_all;
use hmm_core::{MAX_PATHS, Path, Sequences};
use hmm_io::data::{Pace, Span};

use crate::compute::{Compute, at_precision};
use crate::failure::Locate;
use crate::input::Data;
use crate::model::Choice;
use crate::output::Table;

/// The likeliest path through each sequence: id,frame,state
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit decode seasons.json weather.csv --time date
  hmmkit decode islands.json genome.fa --segments
  hmmkit decode model.json data.csv --best-paths 3")]
pub struct Decode {
    #[command(flatten)]
    model: Choice,

    /// A row for each run of one state: id,start,end,state; `end` is the frame after its last
    #[arg(long)]
    segments: bool,

    /// The N likeliest paths, with the columns `rank`, from 1, and `log_probability`
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_PATHS as u64))]
    best_paths: Option<usize>,

    #[command(flatten)]
    data: Data,
}

impl Decode {
    pub fn run(self, compute: &Compute) -> Result<()> {
        let model = self.model.load(compute)?;
        let (hmm, mut table) = (model.hmm(), self.table());
        self.data.stream(model.reader(&self.data)?, Pace::Sequences, |batch| {
            at_precision!(compute, batch, |sequences| match self.best_paths {
                None =>
                    for (span, path) in
                        batch.spans().iter().zip(viterbi_all(hmm, sequences).in_batch(batch)?)
                    {
                        self.write(
                            &mut table,
                            span,
                            (&path.in_batch(batch)?, None),
                            &model.states,
                        )?;
                    },
                Some(count) =>
                    for (index, span) in batch.spans().iter().enumerate() {
                        let paths = hmm
                            .best_paths(&sequences.sequence(index), count)
                            .in_span(batch, index)?;
                        for (path, rank) in paths.iter().zip(1..) {
                            self.write(&mut table, span, (path, Some(rank)), &model.states)?;
                        }
                    },
            });
            table.flush()
        })
    }

    fn table(&self) -> Table {
        let time = self.data.time.as_deref();
        let rest = ["state", "rank", "log_probability"]
            .into_iter()
            .take(if self.best_paths.is_some() { 3 } else { 1 });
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

    fn write(
        &self,
        table: &mut Table,
        span: &Span,
        (path, rank): (&Path, Option<usize>),
        names: &[String],
    ) -> Result<()> {
        let end = |table: &mut Table, state: usize| {
            table.text(&names[state])?;
            if let Some(rank) = rank {
                table.count(rank)?.floats(&[path.log_probability])?;
            }
            table.end()
        };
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
