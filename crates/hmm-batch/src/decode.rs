//! Best paths and state probabilities for every sequence of a corpus.

use hmm_core::emission::{Emission, Observation};
use hmm_core::engine::{Piece, Tile, check_length, decode_tile, smooth_tile};
use hmm_core::{Float, Hmm, Impossible, Path, Posterior, Result, Sequences};

use crate::pool::{Pool, try_each};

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
    let tiles = Tile::plan(Piece::all(sequences, model.width())?, f64::LANES, [model.chain()]);
    in_corpus_order(&tiles, std::iter::repeat(()), |tile, ()| decode_tile(model, tile, &Pool))
}

/// [`Hmm::smooth`] for each sequence. One that is impossible has its own error, and affects no other.
///
/// # Errors
/// As [`Hmm::log_likelihood`].
pub fn smooth_all<E: Emission, S: Sequences<E::Observation> + ?Sized>(
    model: &Hmm<E>,
    sequences: &S,
) -> Result<Vec<Result<Posterior, Impossible>>> {
    let lengths =
        (0..sequences.count()).map(|index| E::Observation::len(sequences.sequence(index)));
    Posterior::several(lengths, model.states(), |table| smooth_all_into(model, sequences, table))
}

/// As [`smooth_all`], into a `table` of your own with a row of states for each frame, one sequence
/// after another. Returns each sequence's log-likelihood. The rows of an impossible one mean nothing.
///
/// ```
/// # use hmmkit::{Chain, Hmm, emission::Normal, smooth_all_into};
/// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(5.0, 1.0)?])?;
/// let mut table = [[0.0; 2]; 3];
/// smooth_all_into(&model, &[vec![0.2, 5.3], vec![4.9]], table.as_flattened_mut())?;
/// assert_eq!(table.map(|row| row[1] > 0.5), [false, true, true]);
/// # Ok::<(), hmmkit::Error>(())
/// ```
///
/// # Errors
/// As [`Hmm::log_likelihood`], and if the table has another size.
pub fn smooth_all_into<E: Emission, S: Sequences<E::Observation> + ?Sized>(
    model: &Hmm<E>,
    sequences: &S,
    mut table: &mut [f64],
) -> Result<Vec<Result<f64, Impossible>>> {
    let (pieces, states) = (Piece::all(sequences, model.width())?, model.states());
    check_length("the table", table.len(), pieces.iter().map(Piece::len).sum::<usize>() * states)?;
    let mut parts: Vec<_> =
        pieces.iter().flat_map(|piece| table.split_off_mut(..piece.len() * states)).collect();
    let tiles = Tile::plan(pieces, S::Float::LANES, [model.chain()]);
    let tables = tiles.iter().map(|tile| {
        tile.pieces().iter().map(|piece| std::mem::take(&mut parts[piece.index()])).collect()
    });
    in_corpus_order(&tiles, tables, |tile, mut tables: Vec<_>| {
        smooth_tile(model, tile, &Pool, &mut tables)
    })
}

/// `work` gets each tile with its own of the `inputs`.
fn in_corpus_order<'a, O: Observation + ?Sized, F: Float, I: Send, T: Send>(
    tiles: &[Tile<'a, O, F>],
    inputs: impl Iterator<Item = I>,
    work: impl Fn(&Tile<'a, O, F>, I) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let mut by_tile: Vec<_> = tiles.iter().map(|_| Vec::new()).collect();
    let tasks = tiles.iter().zip(inputs).zip(&mut by_tile).collect();
    try_each(tasks, |((tile, input), outcomes)| work(tile, input).map(|found| *outcomes = found))?;
    let indices = tiles.iter().flat_map(Tile::pieces).map(Piece::index);
    let mut results: Vec<_> = indices.zip(by_tile.into_iter().flatten()).collect();
    results.sort_unstable_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
