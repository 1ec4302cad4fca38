//! The E-step: expected counts of starts, moves and ends, and each state's weighted statistics.

use std::ops::Range;

use hmm_kernels::trellis::Backward;

use super::Statistics;
use super::moves::MoveCounts;
use crate::emission::{Block, Trainable};
use crate::inference::{
    Executor, Reader, Seams, Serial, Summand, Tile, decode_tile, forward_backward, promising_cuts,
};
use crate::{Error, Float, Hmm, Result};

const MISFIT: Error =
    Error::Conflict("the expectation is of a model with other states or families");

/// All that an M-step needs to know about some sequences. Its size does not grow with them.
///
/// With the `serde` feature it can be sent between machines.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Expectation {
    log_likelihood: f64,
    frames: f64,
    pub(super) starts: Vec<f64>,
    pub(super) ends: Vec<f64>,
    moves: MoveCounts,
    occupancy: Vec<f64>,
    emissions: Vec<Statistics>,
}

impl Expectation {
    /// The expectation of `model` over the sequences of `tiles`, or over their best paths alone.
    #[doc(hidden)]
    pub fn of_tiles<E: Trainable, F: Float>(
        model: &Hmm<E>,
        tiles: &[Tile<'_, E::Observation, F>],
        viterbi: bool,
        executor: &impl Executor,
    ) -> Result<Self> {
        let mut expectation = Self::empty(model);
        for tile in tiles {
            let scores = if viterbi {
                expectation.add_best_paths(model, tile, executor)?
            } else if let Some((score, found)) = Self::by_windows(model, tile, executor) {
                expectation = expectation.merge(&found)?;
                vec![score]
            } else {
                let whole: Vec<_> = tile.lengths().iter().map(|&length| 0..length).collect();
                expectation.add_all_paths(model, tile, &whole, &mut Seams::default())?
            };
            for (piece, score) in tile.pieces().iter().zip(scores) {
                expectation.log_likelihood += piece.weight * score;
                expectation.frames += piece.weight * piece.len() as f64;
            }
        }
        Ok(expectation)
    }

    pub(super) fn empty<E: Trainable>(model: &Hmm<E>) -> Self {
        Self {
            log_likelihood: 0.0,
            frames: 0.0,
            starts: vec![0.0; model.states()],
            ends: vec![0.0; model.states()],
            moves: MoveCounts::zeros(model.chain()),
            occupancy: vec![0.0; model.states()],
            emissions: model.emissions().iter().map(E::statistics).collect(),
        }
    }

    /// The score and the counts of one long sequence, if its windows' seams hold.
    fn by_windows<E: Trainable, F: Float>(
        model: &Hmm<E>,
        tile: &Tile<'_, E::Observation, F>,
        executor: &impl Executor,
    ) -> Option<(f64, Self)> {
        let (whole, found) = promising_cuts(model, tile, executor, true).find_map(|cut| {
            cut.run(tile, executor, (&mut [(); 0], 0), |windows, shares, mut seams| {
                let own: Vec<_> = shares.iter().map(|share| share.steps.clone()).collect();
                let mut found = Self::empty(model);
                let scores = found.add_all_paths(model, windows, &own, &mut seams).ok()?;
                Some((seams.join::<F>(windows.lengths(), scores)?, found))
            })
        })?;
        Some((whole.score(), found))
    }

    /// Adds each sequence's `own` steps, which begin and end with a block or with the sequence.
    fn add_all_paths<E: Trainable, F: Float>(
        &mut self,
        model: &Hmm<E>,
        tile: &Tile<'_, E::Observation, F>,
        own: &[Range<usize>],
        seams: &mut Seams,
    ) -> Result<Vec<f64>> {
        // The kernel takes weights of at most one, which f32 can hold.
        let heaviest = tile.pieces().iter().map(|piece| piece.weight).fold(0.0, f64::max);
        let relative: Vec<_> = tile.pieces().iter().map(|piece| piece.weight / heaviest).collect();
        let mut backward = Backward::new(model.chain().prepared(), tile.lengths(), Some(&relative));
        let mut weights = Vec::new();
        let scores = forward_backward(
            model,
            tile,
            &Serial,
            (&mut backward, |lane: usize, step| own[lane].contains(&step)),
            seams,
            |reader, steps, smoothed| {
                if !own.iter().any(|own| own.contains(&steps.start)) {
                    return Ok(());
                }
                // Past its end a sequence has no weight anyway.
                let is_halo = |(own, &length): (&Range<usize>, _)| {
                    steps.start < length && !own.contains(&steps.start)
                };
                let counts: Vec<_> =
                    (own.iter().zip(tile.lengths()).map(is_halo).zip(tile.pieces()))
                        .map(|(is_halo, piece)| if is_halo { 0.0 } else { piece.weight })
                        .collect();
                let block = reader.frames::<E>(steps.clone())?;
                self.add_block(
                    model,
                    tile,
                    (block, steps, &counts),
                    &mut weights,
                    |state, weights| smoothed.copy_state(state, weights),
                );
                Ok(())
            },
        )?;
        backward.add_counts(heaviest, &mut self.moves.counts);
        scores.into_iter().map(|score| Ok(score?)).collect()
    }

    fn add_best_paths<E: Trainable, F: Float>(
        &mut self,
        model: &Hmm<E>,
        tile: &Tile<'_, E::Observation, F>,
        executor: &impl Executor,
    ) -> Result<Vec<f64>> {
        let counts: Vec<_> = tile.pieces().iter().map(|piece| piece.weight).collect();
        let paths =
            decode_tile(model, tile, executor)?.into_iter().collect::<Result<Vec<_>, _>>()?;
        for (piece, path) in tile.pieces().iter().zip(&paths) {
            for pair in path.states.windows(2) {
                self.moves.add(pair[0], pair[1], piece.weight);
            }
        }
        let (mut reader, mut weights) =
            (Reader::for_training(tile, model.backend(), model.states()), Vec::new());
        for steps in reader.blocks(0..tile.steps()) {
            let block = reader.frames::<E>(steps.clone())?;
            self.add_block(
                model,
                tile,
                (block, steps.clone(), &counts),
                &mut weights,
                |state, weights| {
                    for (step, weights) in steps.clone().zip(weights.chunks_exact_mut(tile.lanes)) {
                        let is_there = |lane: usize| {
                            paths.get(lane).and_then(|path| path.states.get(step)) == Some(&state)
                        };
                        weights
                            .iter_mut()
                            .enumerate()
                            .for_each(|(lane, weight)| *weight = f64::from(is_there(lane)));
                    }
                },
            );
        }
        Ok(paths.iter().map(|path| path.log_probability).collect())
    }

    /// Adds a block, in which each sequence `counts` so many times. `probabilities` gives one state's
    /// for each of its frames.
    fn add_block<E: Trainable, F: Float>(
        &mut self,
        model: &Hmm<E>,
        tile: &Tile<'_, E::Observation, F>,
        (block, steps, counts): (Block<'_, E::Observation>, Range<usize>, &[f64]),
        weights: &mut Vec<f64>,
        probabilities: impl Fn(usize, &mut [f64]),
    ) {
        weights.resize(block.len(), 0.0);
        let is_weighted = counts.iter().any(|&count| count != 1.0);
        for (state, emission) in model.emissions().iter().enumerate() {
            probabilities(state, weights);
            if is_weighted {
                for weights in weights.chunks_exact_mut(tile.lanes) {
                    weights.iter_mut().zip(counts).for_each(|(weight, count)| *weight *= count);
                }
            }
            if steps.start == 0 {
                self.starts[state] += weights[..tile.lanes].iter().sum::<f64>();
            }
            for (lane, piece) in tile.pieces().iter().enumerate() {
                if piece.is_last && steps.contains(&(piece.len() - 1)) {
                    self.ends[state] +=
                        weights[(piece.len() - 1 - steps.start) * tile.lanes + lane];
                }
            }
            let total = block.total(weights);
            if total > 0.0 {
                self.occupancy[state] += total;
                block.accumulate(emission, weights, &mut self.emissions[state]);
            }
        }
    }

    /// The log-likelihood of the sequences, each times its weight.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// The number of their frames, likewise.
    pub fn frame_count(&self) -> f64 {
        self.frames
    }

    /// The expected number of those in each state.
    pub fn occupancy(&self) -> &[f64] {
        &self.occupancy
    }

    /// Adds the expectation over other sequences.
    ///
    /// # Errors
    /// If it is of a model with other states or families.
    pub fn merge(mut self, other: &Self) -> Result<Self> {
        if !(self.is_sound() && other.fits(&self.emissions)) {
            return Err(MISFIT);
        }
        self.log_likelihood += other.log_likelihood;
        self.frames += other.frames;
        for (totals, counts) in [
            (&mut self.starts, &other.starts),
            (&mut self.ends, &other.ends),
            (&mut self.occupancy, &other.occupancy),
        ] {
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
        self.moves.merge(&other.moves);
        self.emissions
            .iter_mut()
            .zip(&other.emissions)
            .for_each(|(ours, theirs)| ours.merge(theirs));
        Ok(self)
    }

    /// For an M-step: a count for each move of `model`, and statistics with its current anchors.
    pub(super) fn for_model<E: Trainable>(
        &self,
        model: &Hmm<E>,
    ) -> Result<(Vec<f64>, Vec<Statistics>)> {
        let mut statistics: Vec<_> = model.emissions().iter().map(E::statistics).collect();
        if !self.fits(&statistics) {
            return Err(MISFIT);
        }
        statistics.iter_mut().zip(&self.emissions).for_each(|(empty, seen)| empty.merge(seen));
        Ok((self.moves.of_chain(model.chain()), statistics))
    }

    fn fits(&self, emissions: &[Statistics]) -> bool {
        self.is_sound()
            && self.emissions.len() == emissions.len()
            && self.emissions.iter().zip(emissions).all(|(ours, theirs)| ours.fits(theirs))
    }

    /// One that was sent from elsewhere may not be.
    fn is_sound(&self) -> bool {
        let are_counts = |counts: &Vec<f64>| {
            counts.iter().fold(true, |all, count| all & (0.0..f64::INFINITY).contains(count))
        };
        [self.starts.len(), self.ends.len(), self.occupancy.len()] == [self.emissions.len(); 3]
            && self.moves.fits(self.emissions.len())
            && [&self.moves.counts, &self.starts, &self.ends].into_iter().all(are_counts)
    }

    /// Makes every sequence count `factor` times as much.
    pub fn scaled(mut self, factor: f64) -> Self {
        let totals = [&mut self.log_likelihood, &mut self.frames]
            .into_iter()
            .chain(&mut self.starts)
            .chain(&mut self.ends)
            .chain(&mut self.occupancy);
        totals.chain(&mut self.moves.counts).for_each(|total| *total *= factor);
        self.emissions.iter_mut().for_each(|statistics| statistics.scale(factor));
        self
    }
}

impl Summand for Expectation {
    fn plus(self, later: Self) -> Option<Self> {
        self.merge(&later).ok()
    }
}
