//! The E-step in parallel, merged along a tree that does not depend on the number of threads.

use hmm_core::emission::{Observation, Trainable};
use hmm_core::engine::{Piece, Tile};
use hmm_core::{Chain, Expectation, Float, Hmm, Result};

use crate::pool::Pool;

/// Less work than this is not worth splitting in two.
const LEAST_WORK: usize = 1 << 18;
/// Whatever the work, fewer frames do not pay for their merge, and from the second number any do.
const LEAST_FRAMES: usize = 64;
const ENOUGH_FRAMES: usize = 4096;

/// Sequences that are ready for E-steps, over all paths or over the best alone.
pub(super) struct Expecter<'a, O: Observation + ?Sized, F: Float> {
    tiles: Vec<Tile<'a, O, F>>,
    viterbi: bool,
}

impl<'a, O: Observation + ?Sized, F: Float> Expecter<'a, O, F> {
    /// For models whose chains have the moves of `chain`.
    pub fn new(pieces: Vec<Piece<'a, O, F>>, chain: &Chain, viterbi: bool) -> Self {
        let tiles = match viterbi {
            true => Tile::plan_decoding(pieces, chain),
            false => Tile::plan(pieces, F::LANES, [chain]),
        };
        Self { tiles, viterbi }
    }

    pub fn expect<E: Trainable<Observation = O>>(&self, model: &Hmm<E>) -> Result<Expectation> {
        self.over(model, &self.tiles)
    }

    fn over<E: Trainable<Observation = O>>(
        &self,
        model: &Hmm<E>,
        tiles: &[Tile<'a, O, F>],
    ) -> Result<Expectation> {
        let mut totals = tiles.iter().flat_map(Tile::lengths).scan(0, |total, length| {
            *total += length;
            Some(*total)
        });
        let work = tiles.first().map_or(0, |tile| tile.work_per_frame(model.states()))
            + model.states().pow(2);
        let least = (LEAST_WORK / work).clamp(LEAST_FRAMES, ENOUGH_FRAMES);
        if tiles.len() == 1 || totals.all(|total| total < least) {
            return Expectation::of_tiles(model, tiles, self.viterbi, &Pool);
        }
        let (first, second) = tiles.split_at(tiles.len() / 2);
        let (first, second) = rayon::join(|| self.over(model, first), || self.over(model, second));
        first?.merge(&second?)
    }
}
