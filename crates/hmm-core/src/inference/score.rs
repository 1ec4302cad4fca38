//! The log-likelihood, `ln Σ over paths P(path, frames)`, by the forward pass alone.

use hmm_kernels::trellis::{Forward, History};

use super::reader::Reader;
use super::seams::Stretch;
use super::windows::{Serial, Windows};
use super::{Executor, Seams, Tile, halves};
use crate::emission::Emission;
use crate::{Error, Float, Hmm, Result, Sequence};

impl<E: Emission> Hmm<E> {
    /// The natural logarithm of the probability (or density) of `sequence`.
    ///
    /// It is `-inf` for an impossible sequence, and 0 for an empty one, even if the chain has end
    /// probabilities. Memory does not grow with
    /// the length.
    ///
    /// # Errors
    /// If a frame has the wrong width, is infinite or is malformed, or an emission returns NaN.
    pub fn log_likelihood(
        &self,
        sequence: &(impl Sequence<E::Observation> + ?Sized),
    ) -> Result<f64> {
        let tile = Tile::alone(sequence, self.width())?;
        let mut score = [0.0];
        score_tile(std::slice::from_ref(self), &tile, &Serial, &mut score)
            .map_err(|(_, error)| error)?;
        Ok(score[0])
    }
}

/// Writes a row of log-likelihoods for each model, with one for each sequence of the tile. All
/// models read a block while it is in cache.
///
/// # Errors
/// As [`Hmm::log_likelihood`], with the index of the model.
pub fn score_tile<E: Emission, F: Float>(
    models: &[Hmm<E>],
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
    scores: &mut [f64],
) -> Result<(), (usize, Error)> {
    let cuts = |model: &Hmm<E>| Windows::cuts(model.chain(), tile, F::LANES, false);
    let has_halves = |model| halves::suit(model, tile, executor);
    if models.iter().all(|model| cuts(model).next().is_none() && !has_halves(model)) {
        return score_straight(models, tile, &mut Seams::default(), scores);
    }
    for (index, (model, score)) in models.chunks(1).zip(scores.chunks_mut(1)).enumerate() {
        let joined = cuts(&model[0]).find_map(|cut| score_windows(&model[0], tile, cut, executor));
        let from_halves =
            || has_halves(&model[0]).then(|| halves::score(&model[0], tile, executor))?;
        match joined.map(Stretch::score).or_else(from_halves) {
            Some(joined) => score[0] = joined,
            None => score_straight(model, tile, &mut Seams::default(), score)
                .map_err(|(_, error)| (index, error))?,
        }
    }
    Ok(())
}

/// The forward pass over the windows of one cut, if their seams hold.
pub(crate) fn score_windows<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    cut: Windows,
    executor: &impl Executor,
) -> Option<Stretch> {
    let (whole, ()) =
        cut.run(tile, executor, (&mut [(); 0], 0), |windows, shares, mut seams| {
            let mut scores = vec![0.0; shares.len()];
            score_straight(std::slice::from_ref(model), windows, &mut seams, &mut scores).ok()?;
            Some((seams.join::<F>(windows.lengths(), scores)?, ()))
        })?;
    Some(whole)
}

fn score_straight<E: Emission, F: Float>(
    models: &[Hmm<E>],
    tile: &Tile<'_, E::Observation, F>,
    seams: &mut Seams,
    scores: &mut [f64],
) -> Result<(), (usize, Error)> {
    let Some(most_states) = models.iter().map(Hmm::states).max() else {
        return Ok(());
    };
    let mut reader = Reader::new(tile, models[0].backend(), most_states);
    let mut history = History::default();
    let mut passes: Vec<_> =
        models.iter().map(|model| Forward::new(model.chain().prepared(), tile.lengths())).collect();

    for steps in reader.blocks(0..tile.steps()) {
        for (index, (model, pass)) in models.iter().zip(&mut passes).enumerate() {
            let table = reader.table(model, steps.clone()).map_err(|error| (index, error))?;
            model.backend().kernels().forward(pass, table, &mut history);
            seams.note_frontier(steps.end, tile.lengths(), |lane| pass.take_frontier(lane));
        }
    }

    for (index, row) in scores.chunks_exact_mut(tile.lengths().len()).enumerate() {
        for (lane, score) in row.iter_mut().enumerate() {
            let verdict = reader.verdict(&models[index], lane, passes[index].outcome(lane));
            *score = verdict.map_err(|error| (index, error))?.unwrap_or(f64::NEG_INFINITY);
        }
    }
    Ok(())
}
