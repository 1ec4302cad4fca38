//! The shape of a workload, and random models and data of that shape.

use hmmkit::rand::rngs::StdRng;
use hmmkit::rand::{RngExt, SeedableRng};
use hmmkit::{Chain, Hmm};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Family, Instance, Job, Result, table};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Moves {
    /// Every move is possible, and staying is likeliest.
    Dense,
    LeftToRight,
    /// To the same state or a neighbour.
    Banded,
    /// To the same state, the next, and about four others.
    Sparse,
    /// As sparse, and all other moves have the tiny probabilities that EM leaves.
    Trained,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    pub name: String,
    pub jobs: Vec<Job>,
    pub family: Family,
    pub models: usize,
    pub states: usize,
    pub width: usize,
    pub moves: Moves,
    /// The spread of the states' locations, in units of a state's own spread.
    pub separation: f64,
    /// The share of the values that are NaN.
    pub missing: f64,
    pub sequences: usize,
    pub shortest: usize,
    pub longest: usize,
}

impl Workload {
    /// A row of the table or `draw-N`, and then any changes: `wide,states=100,jobs=score+em`.
    pub fn parse(text: &str) -> Result<Self> {
        let (name, changes) = text.split_once(',').unwrap_or((text, ""));
        let base = match name.strip_prefix("draw-") {
            Some(seed) => Some(Self::draw(seed.parse()?)),
            None => table().into_iter().find(|workload| workload.name == name),
        };
        let mut fields = serde_json::to_value(base.ok_or(format!("no workload is named {name}"))?)?;
        for change in changes.split_terminator(',') {
            let (field, text) = change.split_once('=').ok_or(format!("{change} has no ="))?;
            let value = text.parse().unwrap_or_else(|_| Value::from(text));
            match field {
                "jobs" => fields[field] = text.split('+').collect(),
                "frames" => (fields["shortest"], fields["longest"]) = (value.clone(), value),
                _ => fields[field] = value,
            }
        }
        let workload: Self = serde_json::from_value(fields)?;
        Ok(Self { width: workload.family.width(workload.width), ..workload })
    }

    /// The models take turns to draw the sequences.
    pub fn instance(&self) -> Result<Instance> {
        let rng = &mut StdRng::seed_from_u64(1);
        let mut models = Vec::new();
        for _ in 0..self.models {
            let chain = self.chain(rng)?;
            let states =
                (0..self.states).map(|_| self.family.draw(rng, self.width, self.separation));
            models.push(Hmm::new(chain, states.collect::<hmmkit::Result<Vec<_>>>()?)?);
        }
        let lengths: Vec<_> = (0..self.sequences).map(|_| self.length(rng)).collect();
        let mut values = Vec::new();
        for (&length, model) in lengths.iter().zip(models.iter().cycle()) {
            // A regression keeps these as its inputs. Other families overwrite them.
            let mut frames: Vec<_> =
                (0..length * self.width).map(|_| rng.random_range(-2.0..2.0)).collect();
            model.sample_into(rng, frames.chunks_exact_mut(self.width))?;
            values.extend(frames);
        }
        values.iter_mut().filter(|_| rng.random_bool(self.missing)).for_each(|x| *x = f64::NAN);
        Ok(Instance { models, values, lengths, width: self.width })
    }

    /// Over a wide range most sequences are short, as in real corpora.
    fn length(&self, rng: &mut StdRng) -> usize {
        if self.longest > 4 * self.shortest {
            super::draw::log_uniform(rng, self.shortest..=self.longest)
        } else {
            rng.random_range(self.shortest..=self.longest)
        }
    }

    fn chain(&self, rng: &mut StdRng) -> hmmkit::Result<Chain> {
        let states = self.states;
        if self.moves == Moves::LeftToRight || states == 1 {
            return Chain::left_to_right(states, rng.random_range(0.85..0.95));
        }
        let row = |from: usize| {
            let odds = |to: usize| match self.moves {
                _ if to == from => 0.0,
                Moves::Banded if to.abs_diff(from) > 1 => 0.0,
                Moves::Sparse | Moves::Trained
                    if to != (from + 1) % states && rng.random_range(0..states) >= 4 =>
                {
                    f64::from(self.moves == Moves::Trained) * 1e-300_f64.powf(rng.random())
                }
                _ => rng.random_range(0.05..1.0),
            };
            let odds: Vec<_> = (0..states).map(odds).collect();
            let (total, stay) = (odds.iter().sum::<f64>(), rng.random_range(0.5..0.9));
            (0..states)
                .map(|to| if to == from { stay } else { (1.0 - stay) * odds[to] / total })
                .collect::<Vec<_>>()
        };
        Chain::new((0..states).map(row).collect::<Vec<_>>())
    }
}
