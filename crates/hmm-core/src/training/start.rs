//! A first model from the data: deal the frames out to the states, and take one M-step.

use rand::Rng;

use super::maximisation::update_emissions;
use super::{Settings, Survey, partition};
use crate::emission::{Block, Safeguards, Trainable};
use crate::{Error, Hmm, Result};

/// The chain of `template`, with its emissions fitted to the survey. A left-to-right chain gets
/// equal slices of each sequence, and any other gets clusters.
///
/// # Errors
/// If an emission finds no valid parameters.
pub fn start<E: Trainable>(
    template: &Hmm<E>,
    survey: &Survey<'_, E::Observation>,
    settings: &Settings,
    rng: &mut dyn Rng,
) -> Result<Hmm<E>> {
    let (block, safeguards, states) =
        (survey.block(), settings.safeguards(survey), template.states());
    let even = vec![1.0; block.len()];
    let labels = if template.chain().is_left_to_right() {
        survey.progress.iter().map(|progress| (progress * states as f64) as usize).collect()
    } else {
        partition::labels(block, &even, states, rng)
    };

    let (mut emissions, mut statistics) = (template.emissions().to_vec(), Vec::new());
    for (state, emission) in emissions.iter_mut().enumerate() {
        let weights = partition::membership(&labels, &even, state);
        let seeded = block.with_present(&weights, |block, weights| {
            emission.seed(block, weights, &safeguards, rng)
        });
        seeded
            .ok_or(Error::Empty("observed values to train on"))?
            .map_err(|cause| Error::Update { state, cause: cause.into() })?;
        statistics.push(emission.statistics());
        block.accumulate(emission, &weights, &mut statistics[state]);
    }
    update_emissions(&mut emissions, statistics, &safeguards)?;
    Hmm::new(template.chain().clone(), emissions)
}

/// Seeds a part of a combinator and takes one M-step, so that it sits on the weighted frames.
pub(crate) fn refit<E: Trainable>(
    emission: &mut E,
    block: Block<'_, E::Observation>,
    weights: &[f64],
    safeguards: &Safeguards<'_, E::Observation>,
    rng: &mut dyn Rng,
) -> Result<()> {
    emission.seed(block, weights, safeguards, rng)?;
    let mut statistics = emission.statistics();
    emission.accumulate(block, weights, &mut statistics);
    statistics.apply(emission, safeguards)
}
