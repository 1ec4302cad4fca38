//! Best paths and state probabilities for every sequence of a corpus.

use hmm_core::emission::{Emission, Observation};
use hmm_core::engine::{Piece, Tile, decode_tile, smooth_tile};
use hmm_core::{Float, Hmm, Impossible, Path, Posterior, Result, Sequences};
use rayon::prelude::*;

use crate::pool::Pool;

/// [`Hmm::viterbi`] for each sequence. One that is impossible has its own error, and affects no other.
///
/// ```
/// # use hmmkit::{Chain, Hmm, emission::Normal, viterbi_all};
/// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(5.0, 1.0)?])?;
/// let mut paths = viterbi_all(&model, &[vec![0.2, 5.3], vec![4.9]])?;
/// assert_eq!(paths.remove(0)?.states, [0, 1]);
/// # Ok::<(), hmmkit::Error>(())
/// ```
///
/// # Errors
/// As [`Hmm::log_likelihood`].
pub fn viterbi_all<E: Emission, S: Sequences<E::Observation> + ?Sized>(
    model: &Hmm<E>,
    sequences: &S,
) -> Result<Vec<Result<Path, Impossible>>> {
    let tiles = Tile::plan(Piece::all(sequences, model.width())?, f64::LANES);
    in_corpus_order(&tiles, |tile| decode_tile(model, tile, &Pool))
}

/// [`Hmm::smooth`] for each sequence. One that is impossible has its own error, and affects no other.
///
/// # Errors
/// As [`Hmm::log_likelihood`].
pub fn smooth_all<E: Emission, S: Sequences<E::Observation> + ?Sized>(
    model: &Hmm<E>,
    sequences: &S,
) -> Result<Vec<Result<Posterior, Impossible>>> {
    let tiles = Tile::plan(Piece::all(sequences, model.width())?, S::Float::LANES);
    in_corpus_order(&tiles, |tile| smooth_tile(model, tile, &Pool))
}

fn in_corpus_order<'a, O: Observation + ?Sized, F: Float, T: Send>(
    tiles: &[Tile<'a, O, F>],
    work: impl Fn(&Tile<'a, O, F>) -> Result<Vec<T>> + Send + Sync,
) -> Result<Vec<T>> {
    let by_tile: Vec<_> = tiles.par_iter().with_max_len(1).map(work).collect();
    let mut results = Vec::new();
    for (tile, outcomes) in tiles.iter().zip(by_tile) {
        results.extend(tile.pieces().iter().map(Piece::index).zip(outcomes?));
    }
    results.sort_unstable_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
