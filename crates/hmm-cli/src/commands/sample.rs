//! `hmmkit sample`

use anyhow::{Result, ensure};
use clap::Args;
use hmm_core::Simulation;
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::compute::Compute;
use crate::model::{Choice, Model, column_names};
use crate::output::Table;

/// The most values in one sequence that is drawn, for it is held in memory.
const MOST_VALUES: usize = 100_000_000;

/// Draw sequences from a model: id,frame,state and the model's columns
#[derive(Args)]
#[command(after_help = "\
Example:
  hmmkit sample model.json --frames 100 --sequences 20 --seed 7")]
pub struct Sample {
    #[command(flatten)]
    model: Choice,

    /// The length of each sequence, unless the model has end probabilities and ends sooner
    #[arg(long, value_name = "T")]
    frames: usize,

    /// The number of sequences
    #[arg(long, value_name = "N", default_value_t = 1)]
    sequences: usize,

    /// The same seed gives the same draws
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
}

impl Sample {
    pub fn run(self, compute: &Compute) -> Result<()> {
        let model = self.model.load(compute)?;
        let (draws, mut rng) = (Draws::new(&model, self.frames)?, StdRng::seed_from_u64(self.seed));
        let mut table = Table::of_frames(None, draws.header());
        for id in (0..self.sequences).map(|id| id.to_string()) {
            let drawn = model.hmm().sample(&mut rng, self.frames)?;
            for frame in 0..drawn.states.len() {
                draws.write(table.row(&id)?.count(frame)?, &drawn, frame)?;
            }
        }
        table.flush()
    }
}

/// Writes drawn frames as the readers take them: symbols by name, and counts as whole numbers.
pub struct Draws<'a> {
    model: &'a Model,
    alphabets: Vec<Option<&'a [String]>>,
}

impl<'a> Draws<'a> {
    pub fn new(model: &'a Model, frames: usize) -> Result<Self> {
        let alphabets = model.file.alphabets()?;
        let most = MOST_VALUES / alphabets.len();
        ensure!(
            (1..=most).contains(&frames),
            "the number of frames to draw is {frames}, but must be from 1 to {most}"
        );
        Ok(Self { model, alphabets })
    }

    pub fn header(&self) -> impl Iterator<Item = String> {
        ["state".into()].into_iter().chain(column_names(&self.model.file))
    }

    /// Ends a row with a frame's state and values.
    pub fn write(&self, table: &mut Table, drawn: &Simulation, frame: usize) -> Result<()> {
        table.text(&self.model.states[drawn.states[frame]])?;
        for (&value, alphabet) in drawn.frames().frame(frame).iter().zip(&self.alphabets) {
            let count =
                (value.fract() == 0.0 && (0.0..1e15).contains(&value)).then_some(value as usize);
            match (count, alphabet.zip(count).and_then(|(symbols, index)| symbols.get(index))) {
                (_, Some(symbol)) => table.text(symbol)?,
                (Some(count), None) => table.count(count)?,
                (None, None) => table.floats(&[value])?,
            };
        }
        table.end()
    }
}
