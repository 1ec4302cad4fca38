//! The workloads, which the criterion benchmarks and the comparison with peers share.

mod families;
mod table;

use std::hint::black_box;

use hmmkit::emission::Boxed;
use hmmkit::rand::rngs::StdRng;
use hmmkit::rand::{RngExt, SeedableRng};
use hmmkit::{
    Backend, Chain, Corpus, Float, Hmm, Result, Trainer, score_matrix, smooth_all, viterbi_all,
};
use serde_json::{Value, json};

pub use families::Family;
pub use table::workloads;

/// M-steps in one run of [`Job::Em`].
pub const EM_ITERATIONS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    Score,
    Viterbi,
    Smooth,
    Em,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moves {
    /// Every move is possible, and staying is likeliest.
    Dense,
    LeftToRight,
    /// To the same state or a neighbour.
    Banded,
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: &'static str,
    pub jobs: &'static [Job],
    pub family: Family,
    pub models: usize,
    pub states: usize,
    pub width: usize,
    pub moves: Moves,
    /// The spread of the states' locations, in units of a state's own spread.
    pub separation: f64,
    pub sequences: usize,
    pub lengths: std::ops::RangeInclusive<usize>,
}

/// A workload's models and data. The models take turns to draw the sequences.
pub struct Instance {
    pub models: Vec<Hmm<Boxed>>,
    /// The models' parameters, for the peers.
    pub descriptions: Vec<Value>,
    pub values: Vec<f64>,
    pub lengths: Vec<usize>,
    pub width: usize,
}

impl Workload {
    pub fn instance(&self, backend: Backend) -> Result<Instance> {
        let rng = &mut StdRng::seed_from_u64(1);
        let (mut models, mut descriptions) = (Vec::new(), Vec::new());
        for _ in 0..self.models {
            let chain = self.chain(rng)?;
            let states =
                (0..self.states).map(|_| self.family.draw(rng, self.width, self.separation));
            let (emissions, parameters): (Vec<_>, Vec<_>) = states.collect::<Result<_>>()?;
            let transitions: Vec<_> = chain.transitions().collect();
            descriptions.push(json!({"initial": chain.initial(), "transitions": transitions, "emissions": parameters}));
            models.push(Hmm::new(chain, emissions)?.with_backend(backend));
        }
        let lengths: Vec<_> =
            (0..self.sequences).map(|_| rng.random_range(self.lengths.clone())).collect();
        let mut values = Vec::new();
        for (&length, model) in lengths.iter().zip(models.iter().cycle()) {
            // A regression keeps these as its inputs. Other families overwrite them.
            let mut frames: Vec<_> =
                (0..length * self.width).map(|_| rng.random_range(-2.0..2.0)).collect();
            model.sample_into(rng, frames.chunks_exact_mut(self.width))?;
            values.extend(frames);
        }
        Ok(Instance { models, descriptions, values, lengths, width: self.width })
    }

    fn chain(&self, rng: &mut StdRng) -> Result<Chain> {
        if self.moves == Moves::LeftToRight {
            return Chain::left_to_right(self.states, rng.random_range(0.85..0.95));
        }
        let row = |from: usize| {
            let allowed =
                |to: usize| to != from && (self.moves == Moves::Dense || to.abs_diff(from) == 1);
            let odds: Vec<_> = (0..self.states)
                .map(|to| f64::from(allowed(to)) * rng.random_range(0.05..1.0))
                .collect();
            let (total, stay) = (odds.iter().sum::<f64>(), rng.random_range(0.5..0.9));
            (0..self.states)
                .map(|to| if to == from { stay } else { (1.0 - stay) * odds[to] / total })
                .collect::<Vec<_>>()
        };
        Chain::new((0..self.states).map(row).collect::<Vec<_>>())
    }
}

impl Instance {
    pub fn corpus<F: Float>(&self) -> Result<Corpus<'static, F>> {
        let values: Vec<_> = self.values.iter().copied().map(F::from_f64).collect();
        Corpus::new(values, self.width, &self.lengths)
    }

    /// What times are divided by: frames, times models or EM iterations.
    pub fn units(&self, job: Job) -> usize {
        self.lengths.iter().sum::<usize>()
            * if job == Job::Em { EM_ITERATIONS } else { self.models.len() }
    }

    /// Does the job, and gives the numbers that the peers must agree on.
    pub fn run<F: Float>(&self, job: Job, corpus: &Corpus<'_, F>) -> Result<Vec<f64>> {
        let model = &self.models[0];
        Ok(match job {
            Job::Score => score_matrix(&self.models, corpus)?.into_vec(),
            Job::Viterbi => {
                let paths = black_box(viterbi_all(model, corpus)?);
                paths.into_iter().map(|path| Ok(path?.log_probability)).collect::<Result<_>>()?
            }
            Job::Smooth => black_box(smooth_all(model, corpus)?).remove(0)?.into_vec(),
            Job::Em => {
                let trainer =
                    Trainer::from_model(model.clone()).max_iterations(EM_ITERATIONS).tolerance(0.0);
                trainer.fit(corpus)?.objectives
            }
        })
    }
}
