//! Best paths and state probabilities for every sequence of a corpus.

use hmm_core::emission::{Emission, Observation};
use hmm_core::engine::{Piece, Tile, check_length, decode_tile, filter_tile, smooth_tile};
use hmm_core::{Filtered, Float, Hmm, Impossible, Path, Posterior, Result, Sequences};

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
    let tiles = Tile::plan_decoding(Piece::all(sequences, model.width())?, model.chain());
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
    table: &mut [f64],
) -> Result<Vec<Result<f64, Impossible>>> {
    let pieces = Piece::all(sequences, model.width())?;
    fill(model, pieces, table, |tile, tables| smooth_tile(model, tile, &Pool, tables))
}

/// [`Hmm::filter`] for each sequence. One that is impossible has its own error, and affects no other.
///
/// # Errors
/// As [`Hmm::log_likelihood`].
pub fn filter_all<E: Emission, S: Sequences<E::Observation> + ?Sized>(
    model: &Hmm<E>,
    sequences: &S,
) -> Result<Vec<Result<Filtered, Impossible>>> {
    let (pieces, mut surprises) = (Piece::all(sequences, model.width())?, Vec::new());
    let posteriors = Posterior::several(pieces.iter().map(Piece::len), model.states(), |table| {
        let pieces = pieces.iter().map(|piece| piece.unfinished()).collect();
        let found =
            fill(model, pieces, table, |tile, tables| filter_tile(model, tile, &Pool, tables));
        let scores;
        (scores, surprises) = found?.into_iter().unzip();
        Ok(scores)
    })?;
    let filtered =
        |(posterior, surprises): (Result<_, _>, _)| Ok(Filtered::new(posterior?, surprises));
    Ok(posteriors.into_iter().zip(surprises).map(filtered).collect())
}

/// Has `work` fill the rows of each tile's sequences in `table`.
fn fill<'a, E: Emission, F: Float, T: Send>(
    model: &Hmm<E>,
    pieces: Vec<Piece<'a, E::Observation, F>>,
    mut table: &mut [f64],
    work: impl Fn(&Tile<'a, E::Observation, F>, &mut [&mut [f64]]) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let states = model.states();
    check_length("the table", table.len(), pieces.iter().map(Piece::len).sum::<usize>() * states)?;
    let mut parts: Vec<_> =
        pieces.iter().flat_map(|piece| table.split_off_mut(..piece.len() * states)).collect();
    let tiles = Tile::plan(pieces, F::LANES, [model.chain()]);
    let tables = tiles.iter().map(|tile| {
        tile.pieces().iter().map(|piece| std::mem::take(&mut parts[piece.index()])).collect()
    });
    in_corpus_order(&tiles, tables, |tile, mut tables: Vec<_>| work(tile, &mut tables))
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
    let mut results: Vec<_> = indices.clone().map(|_| None).collect();
    indices.zip(by_tile.into_iter().flatten()).for_each(|(index, one)| results[index] = Some(one));
    Ok(results.into_iter().map(|one| one.expect("each sequence is in a tile")).collect())
}
