//! Checks that the author of an emission calls in their own tests. Every built-in family passes them.
//!
//! ```
//! use hmmkit::emission::{Gamma, conformance};
//!
//! conformance::check(&Gamma::new(2.0, 0.5)?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{Block, Emission, Observation, Safeguards, Sample, Statistics, Trainable};
use crate::data::ColumnStore;
use crate::inference::Tile;
use crate::training::{Settings, Signals, update_emissions};
use crate::{Backend, Chain, Error, Float, Frames, Hmm, Sequence};

/// How many frames [`check`] draws.
const FRAMES: usize = 4000;
/// Blocks of every length up to this cover every tail of every unrolled loop.
const LONGEST_TAIL: usize = 130;
const MOST_STEPS: usize = 2000;

/// The first check that an emission failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// [`Emission::log_densities`] differs from [`Emission::log_density`], or either is NaN.
    #[error(
        "in {precision} on {backend}, frame {frame} of a block of {len} has the log-density {found:?}, but alone {expected:?}"
    )]
    BlockDiffers {
        /// `"f32"` or `"f64"`.
        precision: &'static str,
        /// The back end.
        backend: Backend,
        /// The length of the block.
        len: usize,
        /// The frame.
        frame: usize,
        /// Its log-density in the block.
        found: f64,
        /// Its log-density alone.
        expected: f64,
    },

    /// The statistics of two parts of the frames do not merge to those of the whole.
    #[error(
        "split at frame {split}, the statistics merge to {found:?} where the whole has {expected:?}"
    )]
    MergeDiffers {
        /// Where the second part begins.
        split: usize,
        /// A number of the merged statistics.
        found: f64,
        /// The same number of the whole.
        expected: f64,
    },

    /// An M-step lowered the weighted log-likelihood, with its prior.
    #[error("an M-step took the weighted log-likelihood from {before:?} to {after:?}")]
    StepFell {
        /// The objective before the step.
        before: f64,
        /// The objective after it.
        after: f64,
    },

    /// A fit to the emission's own samples should beat it slightly. If it falls short, the M-step
    /// misses the maximum. If it wins by far, the samples do not follow the density.
    #[error(
        "a fit to its own samples gained {gain:?} over the emission, but should gain from 0 to {most:?}"
    )]
    NotRecovered {
        /// The fit's log-likelihood less the emission's.
        gain: f64,
        /// The most that chance explains.
        most: f64,
    },

    /// Sampling or training returned an error, or the frames were refused.
    #[error(transparent)]
    Refused(#[from] Error),
}

/// Draws from an emission over rows, and runs [`check_on`] the draws. For an observation of any other
/// type, draw them yourself.
///
/// # Errors
/// The first check that fails.
pub fn check<E: Trainable<Observation = [f64]> + Sample>(emission: &E) -> Result<(), Failure> {
    let model = Hmm::new(Chain::ergodic(1, 1.0)?, [emission.clone()])?;
    check_on(emission, &model.sample(&mut StdRng::seed_from_u64(0), FRAMES)?)
}

/// Runs every check on `frames`. They must be a few thousand independent draws from `emission` itself,
/// as [`Hmm::sample_into`] gives for a model of one state; other data fails the last check.
///
/// 1. the block method equals the scalar one, at every length of tail, in both precisions, on every
///    back end;
/// 2. split statistics merge to the whole;
/// 3. an M-step never lowers the weighted log-likelihood;
/// 4. a fit from a poor start, run to convergence, recovers the emission.
///
/// # Errors
/// The first check that fails.
pub fn check_on<E: Trainable>(
    emission: &E,
    frames: &(impl Sequence<E::Observation> + ?Sized),
) -> Result<(), Failure> {
    check_scoring(emission, frames)?;
    let tile = Tile::<E::Observation, _>::alone(frames, emission.width())?;
    let (len, backend) = (tile.steps(), Backend::best());
    let store = tile.gather(0, 0..len, backend, true)?;
    let block = E::Observation::block(&store, backend);
    let rng = &mut StdRng::seed_from_u64(1);
    let weights: Vec<_> =
        (0..len).map(|t| if t % 5 == 4 { 0.0 } else { rng.random::<f64>().powi(3) }).collect();

    let whole = statistics(emission, block, &weights);
    for split in [1, 17, len / 2].into_iter().filter(|split| (1..len).contains(split)) {
        let mut merged = emission.statistics();
        for part in [0..split, split..len] {
            let store = tile.gather(0, part.clone(), backend, true)?;
            merged.merge(&statistics(
                emission,
                E::Observation::block(&store, backend),
                &weights[part],
            ));
        }
        let agree = |&((found, _), (expected, size)): &((f64, f64), (f64, f64))| {
            (found - expected).abs() <= 1e-5 * size + 1e-13
        };
        if let Some(((found, _), (expected, _))) =
            merged.numbers().into_iter().zip(whole.numbers()).find(|pair| !agree(pair))
        {
            return Err(Failure::MergeDiffers { split, found, expected });
        }
    }

    let (settings, signals) = (Settings::default(), Signals::default());
    let safeguards = Safeguards::new(E::Observation::block(&store, backend), &settings, &signals);
    // The poor start is a fit to a few of the frames.
    let few: Vec<_> = (0..len).map(|t| if t < len / 40 { 1.0 } else { 1e-4 }).collect();
    let (mut fitted, even) = (emission.clone(), vec![1.0; len]);
    climb(&mut fitted, &safeguards, &few, 3)?;
    climb(&mut fitted, &safeguards, &weights, 3)?;
    let gain =
        climb(&mut fitted, &safeguards, &even, MOST_STEPS)? - objective(emission, block, &even);
    // Twice the gain is χ² in the parameters, which are no more than the statistics that were used.
    let used = whole.numbers().iter().filter(|(number, _)| *number != 0.0).count() as f64;
    let most = used / 2.0 + 4.0 * used.sqrt() + 5.0;
    if (gain > 0.0 && gain < most) || (gain == 0.0 && !whole.is_informative()) {
        Ok(())
    } else {
        Err(Failure::NotRecovered { gain, most })
    }
}

/// The first check of [`check_on`] alone, for an emission that does not train. Any frames will do.
///
/// # Errors
/// If the block method differs from the scalar one.
pub fn check_scoring<E: Emission>(
    emission: &E,
    frames: &(impl Sequence<E::Observation> + ?Sized),
) -> Result<(), Failure> {
    let tile = Tile::<E::Observation, _>::alone(frames, emission.width())?;
    if tile.steps() == 0 {
        return Err(Error::Empty("frames to check").into());
    }
    for backend in Backend::available() {
        for len in (1..tile.steps().min(LONGEST_TAIL)).chain([tile.steps()]) {
            let store = tile.gather(0, 0..len, backend, true)?;
            let block = E::Observation::block(&store, backend);
            compare::<E, f64>(emission, block, 1e-11)?;

            let mut rounded = ColumnStore::default();
            if let Some(rows) = E::Observation::rows(block) {
                let values: Vec<_> = rows.frames().flatten().map(|&x| x as f32).collect();
                rounded = ColumnStore::from_rows(Frames::flat(&values, rows.width()), backend);
            }
            let rounded = rounded.with_missing();
            compare::<E, f32>(
                emission,
                E::Observation::from_rows(rounded.block(backend)).unwrap_or(block),
                2e-5,
            )?;
        }
    }
    Ok(())
}

fn compare<E: Emission, F: Float>(
    emission: &E,
    block: Block<'_, E::Observation>,
    tolerance: f64,
) -> Result<(), Failure> {
    let mut out = vec![F::nan(); block.len()];
    block.score(emission, &mut out);
    for (frame, (found, x)) in out.into_iter().map(Into::into).zip(block.frames()).enumerate() {
        let expected = scalar(emission, x);
        let close =
            expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        if !(close || (found == f64::NEG_INFINITY && F::from_f64(expected) == F::neg_infinity())) {
            let precision = std::any::type_name::<F>();
            return Err(Failure::BlockDiffers {
                precision,
                backend: block.backend(),
                len: block.len(),
                frame,
                found,
                expected,
            });
        }
    }
    Ok(())
}

fn scalar<E: Emission>(emission: &E, x: &E::Observation) -> f64 {
    if E::Observation::is_missing(x) { 0.0 } else { emission.log_density(x) }
}

fn statistics<E: Trainable>(
    emission: &E,
    block: Block<'_, E::Observation>,
    weights: &[f64],
) -> Statistics {
    let mut statistics = emission.statistics();
    block.accumulate(emission, weights, &mut statistics);
    statistics
}

fn objective<E: Trainable>(emission: &E, block: Block<'_, E::Observation>, weights: &[f64]) -> f64 {
    let mut logs = vec![0.0; block.len()];
    block.score(emission, &mut logs);
    let terms = logs.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
    terms.map(|(log, weight)| log * weight).sum::<f64>() + emission.log_prior()
}

/// Takes up to `steps` M-steps, none of which may fall, and returns the objective.
fn climb<E: Trainable>(
    emission: &mut E,
    safeguards: &Safeguards<'_, E::Observation>,
    weights: &[f64],
    steps: usize,
) -> Result<f64, Failure> {
    let block = safeguards.data();
    let mut before = objective(emission, block, weights);
    for _ in 0..steps {
        let statistics = statistics(emission, block, weights);
        update_emissions(std::slice::from_mut(emission), vec![statistics], safeguards)?;
        let after = objective(emission, block, weights);
        let rounding = 1e-10 * before.abs().max(block.len() as f64);
        if after.is_nan() || after < before - rounding {
            return Err(Failure::StepFell { before, after });
        }
        if after - std::mem::replace(&mut before, after) < rounding {
            break;
        }
    }
    Ok(before)
}
