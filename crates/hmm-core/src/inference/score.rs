//! The log-likelihood, `ln Σ over paths P(path, frames)`, by the forward pass alone.

use std::borrow::Borrow;

use hmm_kernels::trellis::{Forward, History};

use super::reader::Reader;
use super::seams::Stretch;
use super::windows::Windows;
use super::{Executor, Seams, Serial, Tile, halves};
use crate::emission::Emission;
use crate::{Error, Float, Hmm, Result, Sequence};

/// With less work a frame, the probe's lone steps take too long beside those of full tiles.
const LEAST_WORK_TO_PROBE: usize = 256;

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
    let has_cuts = |model: &&Hmm<E>| cuts(model).next().is_some();
    // Several models are better off sharing their frames than halving them.
    let has_halves = matches!(models, [model] if halves::suit(model, tile, executor));
    // Halves beat windows that go alone: they have no halos, and no seams that may fail.
    let prefers_halves =
        has_halves && Windows::lanes(models[0].chain(), tile, executor, F::LANES) == 1;
    let forgetful = models.iter().find(has_cuts).filter(|_| !prefers_halves);
    if forgetful.is_none() && !has_halves {
        return score_straight(models, tile, &mut [], scores);
    }

    // The tile is one sequence, and no score is NaN.
    scores.fill(f64::NAN);
    let open = |scores: &[f64]| -> Vec<_> {
        models.iter().enumerate().filter(|&(index, _)| scores[index].is_nan()).collect()
    };
    for cut in forgetful.into_iter().flat_map(cuts) {
        let suits =
            |(_, model): &(usize, &Hmm<E>)| has_cuts(model) && may_hold(model, tile, cut, executor);
        let (indices, models): (Vec<_>, Vec<_>) = open(scores).into_iter().filter(suits).unzip();
        if models.is_empty() {
            continue;
        }
        for (index, whole) in indices.into_iter().zip(score_windows(&models, tile, cut, executor)) {
            scores[index] = whole.map_or(f64::NAN, Stretch::score);
        }
    }
    if has_halves && scores[0].is_nan() {
        scores[0] = halves::score(&models[0], tile, executor).unwrap_or(f64::NAN);
    }
    let (indices, models): (Vec<_>, Vec<_>) = open(scores).into_iter().unzip();
    let mut rest = vec![0.0; models.len()];
    score_straight(&models, tile, &mut [], &mut rest).map_err(|(k, error)| (indices[k], error))?;
    indices.into_iter().zip(rest).for_each(|(index, score)| scores[index] = score);
    Ok(())
}

/// The [cuts](Windows::cuts) to try for a pass that begins with the forward recursion.
pub(crate) fn promising_cuts<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
    both_ways: bool,
) -> impl Iterator<Item = Windows> {
    let lanes = Windows::lanes(model.chain(), tile, executor, F::LANES);
    let cuts = Windows::cuts(model.chain(), tile, lanes, both_ways);
    cuts.filter(move |&cut| may_hold(model, tile, cut, executor))
}

/// Whether a cut is worth trying. One that fails costs a whole pass, so where frames take long, one
/// seam is tried first.
fn may_hold<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    cut: Windows,
    executor: &impl Executor,
) -> bool {
    tile.work_per_frame(model.states()) < LEAST_WORK_TO_PROBE
        || !score_windows(&[model], tile, cut.probe(), executor).is_empty()
}

/// Each model's forward pass over the windows of one cut, if its seams hold. If none do, nothing.
pub(crate) fn score_windows<E: Emission, F: Float>(
    models: &[&Hmm<E>],
    tile: &Tile<'_, E::Observation, F>,
    cut: Windows,
    executor: &impl Executor,
) -> Vec<Option<Stretch>> {
    let found = cut.run(tile, executor, (&mut [(); 0], 0), |windows, shares, seams| {
        let (mut seams, mut scores) =
            (vec![seams; models.len()], vec![0.0; models.len() * shares.len()]);
        score_straight(models, windows, &mut seams, &mut scores).ok()?;
        let join = |(seams, scores): (Seams, &[f64])| {
            seams.join::<F>(windows.lengths(), scores.iter().copied())
        };
        let joined: Vec<_> = seams.into_iter().zip(scores.chunks(shares.len())).map(join).collect();
        joined.iter().any(Option::is_some).then_some(joined)
    });
    found.unwrap_or_default()
}

/// There are `seams` for each model, or none.
fn score_straight<E: Emission, F: Float>(
    models: &[impl Borrow<Hmm<E>>],
    tile: &Tile<'_, E::Observation, F>,
    seams: &mut [Seams],
    scores: &mut [f64],
) -> Result<(), (usize, Error)> {
    let models = || models.iter().map(Borrow::borrow);
    let Some(largest) = models().max_by_key(|model: &&Hmm<E>| model.states()) else {
        return Ok(());
    };
    let mut reader = Reader::new(tile, largest.backend(), largest.states());
    let mut history = History::default();
    let mut passes: Vec<_> = models()
        .map(|model| (model, Forward::new(model.chain().prepared(), tile.lengths())))
        .collect();

    for steps in reader.blocks(0..tile.steps()) {
        for (index, (model, pass)) in passes.iter_mut().enumerate() {
            let table = reader.table(model, steps.clone()).map_err(|error| (index, error))?;
            model.backend().kernels().forward(pass, table, &mut history);
            if let Some(seams) = seams.get_mut(index) {
                seams.note_frontier(steps.end, tile.lengths(), |lane| pass.take_frontier(lane));
            }
        }
    }

    let rows = scores.chunks_exact_mut(tile.lengths().len());
    for (index, (row, (model, pass))) in rows.zip(&passes).enumerate() {
        for (lane, score) in row.iter_mut().enumerate() {
            let verdict = reader.verdict(model, lane, pass.outcome(lane));
            *score = verdict.map_err(|error| (index, error))?.unwrap_or(f64::NEG_INFINITY);
        }
    }
    Ok(())
}
