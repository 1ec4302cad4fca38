//! `hmmkit forecast`

use anyhow::Result;
use clap::Args;
use clap::builder::RangedU64ValueParser;
use hmm_core::emission::Boxed;
use hmm_core::stream::Filter;
use hmm_core::{MAX_STEPS, Sequences};
use hmm_io::data::Pace;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::sample::Draws;
use crate::compute::{Compute, at_precision};
use crate::failure::Locate;
use crate::input::Data;
use crate::model::Choice;
use crate::output::Table;

/// The probability of each state at the frames after each sequence's last
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit forecast regimes.json returns.csv --steps 10
  hmmkit forecast regimes.json returns.csv --steps 10 --samples 1000")]
pub struct Forecast {
    #[command(flatten)]
    model: Choice,

    /// How many frames to look ahead
    #[arg(long, value_name = "H", default_value_t = 1)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_STEPS as u64))]
    steps: usize,

    /// Draw this many futures instead: id,frame,sample,state and the model's columns
    #[arg(long, value_name = "K")]
    samples: Option<usize>,

    /// The same seed gives the same draws
    #[arg(long, value_name = "S", default_value_t = 0, requires = "samples")]
    seed: u64,

    #[command(flatten)]
    data: Data,
}

type Next<'a> = hmm_core::Forecast<'a, Boxed>;

impl Forecast {
    pub fn run(self, compute: &Compute) -> Result<()> {
        let model = self.model.load(compute)?;
        let draws = self.samples.map(|_| Draws::new(&model, self.steps)).transpose()?;
        let mut table = match &draws {
            None => Table::of_frames(None, &model.states),
            Some(draws) => {
                Table::of_frames(None, ["sample".into()].into_iter().chain(draws.header()))
            }
        };
        let (mut filter, mut rng) =
            (Filter::new(model.hmm().clone()), StdRng::seed_from_u64(self.seed));
        let start = filter.state().clone();
        self.data.stream(model.reader(&self.data)?, Pace::Bounded, |batch| {
            at_precision!(compute, batch, |sequences| {
                for (index, span) in batch.spans().iter().enumerate() {
                    filter.extend(&sequences.sequence(index)).in_span(batch, index)?;
                    if span.is_finished {
                        match &draws {
                            None => self.probabilities(&mut table, &span.id, filter.forecast()?)?,
                            Some(draws) => self.futures(
                                &mut table,
                                &span.id,
                                filter.forecast()?,
                                draws,
                                &mut rng,
                            )?,
                        }
                        filter.resume(&start)?;
                    }
                }
            });
            table.flush()
        })
    }

    fn probabilities(&self, table: &mut Table, id: &str, mut next: Next<'_>) -> Result<()> {
        for step in 0..self.steps {
            if step > 0 {
                next = next.ahead(1)?;
            }
            table.row(id)?.count(next.frame())?.floats(next.probabilities())?.end()?;
        }
        Ok(())
    }

    fn futures(
        &self,
        table: &mut Table,
        id: &str,
        next: Next<'_>,
        draws: &Draws<'_>,
        rng: &mut StdRng,
    ) -> Result<()> {
        for sample in 0..self.samples.unwrap_or(0) {
            let drawn = next.sample(rng, self.steps)?;
            for step in 0..drawn.states.len() {
                draws.write(
                    table.row(id)?.count(next.frame() + step)?.count(sample)?,
                    &drawn,
                    step,
                )?;
            }
        }
        Ok(())
    }
}
