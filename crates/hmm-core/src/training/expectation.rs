//! The E-step: expected counts of starts and moves, and each state's weighted statistics.

use hmm_kernels::trellis::Backward;

use super::Statistics;
use crate::emission::Trainable;
use crate::inference::{Seams, Tile, forward_backward};
use crate::{Float, Hmm, Result};

/// All that an M-step needs to know about some sequences.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    pub(super) log_likelihood: f64,
    pub(super) starts: Vec<f64>,
    /// For each non-zero transition of the model.
    pub(super) moves: Vec<f64>,
    pub(super) emissions: Vec<Statistics>,
}

impl Expectation {
    /// The expectation of `model` over the sequences of `tiles`.
    ///
    /// # Errors
    /// As [`Hmm::smooth`].
    pub fn new<E: Trainable, F: Float>(
        model: &Hmm<E>,
        tiles: &[Tile<'_, E::Observation, F>],
    ) -> Result<Self> {
        let mut expectation = Self {
            log_likelihood: 0.0,
            starts: vec![0.0; model.states()],
            moves: vec![0.0; model.chain().prepared().edge_count()],
            emissions: model.emissions().iter().map(E::statistics).collect(),
        };
        tiles.iter().try_for_each(|tile| expectation.add(model, tile))?;
        Ok(expectation)
    }

    fn add<E: Trainable, F: Float>(
        &mut self,
        model: &Hmm<E>,
        tile: &Tile<'_, E::Observation, F>,
    ) -> Result<()> {
        let mut backward = Backward::new(model.chain().prepared(), tile.lengths(), true);
        let mut weights = Vec::new();
        let scores = forward_backward(
            model,
            tile,
            &mut backward,
            &mut Seams::default(),
            |reader, steps, smoothed| {
                let block = reader.frames::<E>(steps.clone())?;
                weights.resize(block.len(), 0.0);
                for (state, (emission, statistics)) in
                    model.emissions().iter().zip(&mut self.emissions).enumerate()
                {
                    smoothed.copy_state(state, &mut weights);
                    if steps.start == 0 {
                        self.starts[state] += weights[..tile.lanes].iter().sum::<f64>();
                    }
                    block.accumulate(emission, &weights, statistics);
                }
                Ok(())
            },
        )?;
        for score in scores {
            self.log_likelihood += score?;
        }
        add_each(&mut self.moves, &backward.counts());
        Ok(())
    }

    /// Adds the expectation of the same model over other sequences.
    pub fn merge(mut self, other: &Self) -> Self {
        self.log_likelihood += other.log_likelihood;
        add_each(&mut self.starts, &other.starts);
        add_each(&mut self.moves, &other.moves);
        self.emissions
            .iter_mut()
            .zip(&other.emissions)
            .for_each(|(ours, theirs)| ours.merge(theirs));
        self
    }
}

fn add_each(totals: &mut [f64], counts: &[f64]) {
    totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
}
