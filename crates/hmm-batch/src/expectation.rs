//! The E-step in parallel, merged along a tree that depends on the data alone.

use hmm_core::emission::Trainable;
use hmm_core::engine::{Expectation, Tile};
use hmm_core::{Float, Hmm, Result};

/// Fewer frames than this are not worth a task and a merge.
const LEAST_FRAMES: usize = 2048;

pub(crate) fn expect<E: Trainable, F: Float>(
    model: &Hmm<E>,
    tiles: &[Tile<'_, E::Observation, F>],
) -> Result<Expectation> {
    let mut frames = tiles.iter().scan(0, |total, tile| {
        *total += tile.lengths().iter().sum::<usize>();
        Some(*total)
    });
    if tiles.len() == 1 || frames.all(|total| total < 2 * LEAST_FRAMES) {
        return Expectation::new(model, tiles);
    }
    let (first, second) = tiles.split_at(tiles.len() / 2);
    let (first, second) = rayon::join(|| expect(model, first), || expect(model, second));
    Ok(first?.merge(&second?))
}
