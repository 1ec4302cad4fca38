//! The log-likelihood of every sequence under every model.

use hmm_core::emission::Emission;
use hmm_core::engine::{Piece, Tile, common_width, score_tile};
use hmm_core::{Error, Float, Hmm, Result, Sequences};

use crate::pool::{Pool, try_each};

/// The most models in one task. They share the cost of reading the tile, and their parameters
/// share the cache.
const MODELS_PER_TASK: usize = 16;
/// Few tiles are shared out among this many tasks at least, so that threads have enough to do.
const LEAST_TASKS: usize = 8;

/// Log-likelihoods, with a row for each sequence and a column for each model.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoreMatrix {
    values: Vec<f64>,
    models: usize,
}

impl ScoreMatrix {
    /// The scores of one sequence.
    ///
    /// # Panics
    /// If there is no such sequence.
    pub fn row(&self, sequence: usize) -> &[f64] {
        &self.values[sequence * self.models..][..self.models]
    }

    /// The same for each sequence in turn.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks_exact(self.models)
    }

    /// All scores, row after row.
    pub fn into_vec(self) -> Vec<f64> {
        self.values
    }
}

/// Scores every sequence under every model. The models may differ in their number of states.
///
/// An impossible sequence scores `-inf`, and affects no other.
///
/// ```
/// # use hmmkit::{Chain, Hmm, emission::Normal, score_matrix};
/// let low = Hmm::new(Chain::ergodic(1, 1.0)?, [Normal::new(0.0, 1.0)?])?;
/// let high = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(5.0, 1.0)?, Normal::new(9.0, 1.0)?])?;
///
/// let scores = score_matrix(&[low, high], &[vec![0.2, -0.3], vec![5.1, 9.0, 8.7]])?;
/// assert!(scores.row(0)[0] > scores.row(0)[1]);
/// assert!(scores.row(1)[0] < scores.row(1)[1]);
/// # Ok::<(), hmmkit::Error>(())
/// ```
///
/// # Errors
/// As [`Hmm::log_likelihood`], and if there are no models or they differ in width.
pub fn score_matrix<E: Emission, S: Sequences<E::Observation> + ?Sized>(
    models: &[Hmm<E>],
    sequences: &S,
) -> Result<ScoreMatrix> {
    if models.is_empty() {
        return Err(Error::Empty("models"));
    }
    let width = common_width("model", models.iter().map(Hmm::width))?;
    let tiles =
        Tile::plan(Piece::all(sequences, width)?, S::Float::LANES, models.iter().map(Hmm::chain));
    let groups =
        models.len().div_ceil(MODELS_PER_TASK).max(LEAST_TASKS.div_ceil(tiles.len().max(1)));
    let group = models.len().div_ceil(groups);

    // Each task has its own stretch of one buffer, and the rows are put in order afterwards.
    let mut by_tile = vec![0.0; sequences.count() * models.len()];
    let (mut tasks, mut rest) = (Vec::new(), &mut by_tile[..]);
    for tile in &tiles {
        let (scores, later) = rest.split_at_mut(tile.pieces().len() * models.len());
        tasks.extend(
            scores
                .chunks_mut(tile.pieces().len() * group)
                .enumerate()
                .map(|(index, scores)| (tile, index * group, scores)),
        );
        rest = later;
    }
    try_each(tasks, |(tile, first, scores)| {
        score_tile(&models[first..models.len().min(first + group)], tile, &Pool, scores)
            .map_err(|(index, error)| error.in_model(first + index))
    })?;

    let (mut values, mut scores) = (vec![0.0; by_tile.len()], by_tile.into_iter());
    for tile in &tiles {
        for model in 0..models.len() {
            for (piece, score) in tile.pieces().iter().zip(&mut scores) {
                values[piece.index() * models.len() + model] = score;
            }
        }
    }
    Ok(ScoreMatrix { values, models: models.len() })
}
