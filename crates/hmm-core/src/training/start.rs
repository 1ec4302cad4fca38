//! First models from the data: deal the surveyed frames out to the states, and take one M-step.

use std::collections::BTreeSet;

use rand::{Rng, RngExt};

use super::{Maximiser, Part, StartKind, Survey, partition, update_emissions};
use crate::emission::{Block, Observation, Safeguards, Trainable};
use crate::{Chain, Error, Float, Hmm, Result};

/// How likely the states of a fresh chain are to stay. Starts take turns.
const STAYS: [f64; 3] = [0.9, 0.98, 0.5];

/// Start number `index` for the families of `template`, and its kind. Unless `keep_chain`, it also
/// chooses how likely the states are to stay.
///
/// Every other start leaves the components of mixtures equal, for [`split_mixtures`], and says so.
///
/// # Errors
/// If no value is observed, or an emission finds no valid parameters.
pub fn start<E: Trainable, F: Float>(
    template: &Hmm<E>,
    (index, keep_chain): (usize, bool),
    survey: &Survey<'_, E::Observation, F>,
    maximiser: &Maximiser<'_, '_, E::Observation>,
    rng: &mut dyn Rng,
) -> Result<(Hmm<E>, StartKind, bool)> {
    let (states, in_order, block) =
        (template.states(), template.chain().is_left_to_right(), maximiser.safeguards().data);
    let weights: Vec<_> = survey.frames().map(|(piece, _)| piece.weight).collect();
    let mut stay = STAYS[index / 4 % STAYS.len()];
    let length =
        survey.frames().map(|(piece, _)| piece.len() as f64).sum::<f64>() / block.len() as f64;

    let (mut kind, mut labels) = match (E::Observation::rows(block), index % 4) {
        _ if in_order => {
            stay = (1.0 - states as f64 / length).max(0.5);
            let progress =
                survey.frames().map(|(piece, frame)| (frame as f64 + 0.5) / piece.len() as f64);
            (StartKind::Slices, partition::slices(progress, states, (index > 1).then_some(rng)))
        }
        (Some(rows), 0) => {
            (StartKind::Clusters, partition::k_means(rows, &weights, states, true, rng))
        }
        (Some(rows), 3) => {
            (StartKind::Clusters, partition::k_means(rows, &weights, states, false, rng))
        }
        (Some(rows), 1) => (StartKind::Spread, partition::spreads(rows, states, rng)),
        _ => {
            let stretches = states * rng.random_range(1..=4);
            stay = stay.max(1.0 - 10.0 * stretches as f64 / survey.frames as f64);
            (StartKind::Stretches, partition::stretches(block.len(), stretches, states, rng))
        }
    };
    if survey.has_known_states() && index.is_multiple_of(2) {
        // A state with no known frame keeps the frames that it was dealt.
        let mut is_known = vec![false; states];
        survey
            .frames()
            .filter_map(|(piece, frame)| piece.known_state(frame))
            .for_each(|state| is_known[state] = true);
        for (label, (piece, frame)) in labels.iter_mut().zip(survey.frames()) {
            *label =
                piece.known_state(frame).unwrap_or(if is_known[*label] { states } else { *label });
        }
        kind = StartKind::Labels;
    }

    let chain = match (keep_chain, in_order, template.chain().end()) {
        (true, ..) => template.chain().clone(),
        (false, true, None) => Chain::left_to_right(states, stay)?,
        (false, true, Some(_)) => {
            Chain::left_to_right(states, stay)?.ending_in([states - 1], 1.0 - stay)?
        }
        (false, false, None) => Chain::ergodic(states, stay)?,
        (false, false, Some(_)) => {
            Chain::ergodic(states, stay)?.ending_in(0..states, length.max(2.0).recip())?
        }
    };
    let chain = maximiser.settings.constrained(chain.with_backend(template.backend()))?;
    maximiser.signals.unsplit.set(false);
    let memberships = (0..states).map(|state| partition::membership(&labels, &weights, state));
    let emissions = seeded(template.emissions(), memberships, maximiser, index % 2 == 1, rng)?;
    Ok((Hmm::new(chain, emissions)?, kind, maximiser.signals.unsplit.get()))
}

/// Seeds the emissions of a model that has found its states again, so that mixtures split the
/// frames that are really theirs.
///
/// # Errors
/// If an emission finds no valid parameters.
pub fn split_mixtures<E: Trainable>(
    model: &Hmm<E>,
    occupancy: &[f64],
    maximiser: &Maximiser<'_, '_, E::Observation>,
    rng: &mut dyn Rng,
) -> Result<Hmm<E>> {
    let block = maximiser.safeguards().data;
    let leak = (block.len() as f64).powi(-2);
    let memberships = shares(model, occupancy, block)
        .into_iter()
        .map(|shares| shares.iter().map(|share| share.max(leak)).collect());
    Hmm::new(model.chain().clone(), seeded(model.emissions(), memberships, maximiser, true, rng)?)
}

/// Frames that a sample of the corpus must not miss, as `(sequence, frame)`: some of each known
/// state, and those that k-means++ picks, which finds rare regimes.
pub fn landmarks<O: Observation + ?Sized, F: Float>(
    survey: &Survey<'_, O, F>,
    maximiser: &Maximiser<'_, '_, O>,
    states: usize,
    rng: &mut dyn Rng,
) -> BTreeSet<(usize, usize)> {
    const PER_STATE: usize = 3;
    let block = maximiser.safeguards().data;
    let clusters = O::rows(block).map(|rows| {
        partition::k_means(rows, &vec![1.0; rows.len()], PER_STATE * states, false, rng)
    });
    let (mut seen, mut labelled, mut landmarks) =
        (BTreeSet::new(), vec![0; states], BTreeSet::new());
    for (position, (piece, frame)) in survey.frames().enumerate() {
        let is_new_cluster =
            clusters.as_ref().is_some_and(|clusters| seen.insert(clusters[position]));
        let is_needed_label = piece.known_state(frame).is_some_and(|state| {
            labelled[state] += 1;
            labelled[state] <= PER_STATE
        });
        if is_new_cluster || is_needed_label {
            landmarks.insert((piece.index(), piece.place(frame).frame));
        }
    }
    landmarks
}

/// The states in order of their means in the first column that varies. Without one,
/// they go by falling `occupancy`.
pub fn canonical_order<E: Trainable>(
    model: &Hmm<E>,
    occupancy: &[f64],
    maximiser: &Maximiser<'_, '_, E::Observation>,
) -> Vec<usize> {
    let block = maximiser.safeguards().data;
    let varies = |column: &&[f64]| {
        let mut values = column.iter().filter(|value| !value.is_nan());
        values.next().is_some_and(|first| values.any(|value| value != first))
    };
    let column = E::Observation::rows(block)
        .and_then(|rows| (0..rows.width()).map(|column| rows.column(column)).find(varies));
    let keys: Vec<_> = match column {
        Some(column) => {
            let mean = |shares: &Vec<f64>| {
                let seen = || shares.iter().zip(column).filter(|(_, x)| !x.is_nan());
                let total: f64 = seen().map(|(share, _)| share).sum();
                if total > 0.0 {
                    seen().map(|(share, x)| share / total * x).sum()
                } else {
                    f64::INFINITY
                }
            };
            shares(model, occupancy, block).iter().map(mean).collect()
        }
        None => occupancy.iter().map(|frames| -frames).collect(),
    };
    let mut order: Vec<_> = (0..model.states()).collect();
    order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    order
}

/// For each state, its share of each frame, if frames were independent.
fn shares<E: Trainable>(
    model: &Hmm<E>,
    occupancy: &[f64],
    block: Block<'_, E::Observation>,
) -> Vec<Vec<f64>> {
    let offsets: Vec<_> = occupancy.iter().map(|frames| frames.ln()).collect();
    let table = block.mix(model.emissions(), &offsets, &mut vec![0.0; block.len()]);
    table
        .chunks_exact(table.len() / model.states())
        .map(|column| column[..block.len()].to_vec())
        .collect()
}

fn seeded<E: Trainable>(
    families: &[E],
    memberships: impl Iterator<Item = Vec<f64>>,
    maximiser: &Maximiser<'_, '_, E::Observation>,
    split: bool,
    rng: &mut dyn Rng,
) -> Result<Vec<E>> {
    let safeguards = Safeguards { split, provisional: true, ..maximiser.safeguards() };
    let (block, mut emissions) = (safeguards.data, families.to_vec());
    let mut statistics = maximiser.settings.empty_statistics(families);
    for (state, weights) in memberships
        .enumerate()
        .filter(|(state, _)| !maximiser.settings.freezes(Part::State(*state)))
    {
        let emission = &mut emissions[state];
        let seeded = block.with_present(&weights, |block, weights| {
            emission.seed(block, weights, &safeguards, rng)
        });
        seeded
            .ok_or(Error::Empty("observed values to train on"))?
            .map_err(|cause| Error::Update { state, cause: cause.into() })?;
        block.accumulate(emission, &weights, &mut statistics[state]);
    }
    update_emissions(&mut emissions, statistics, &safeguards)?;
    Ok(emissions)
}

/// Seeds a part of a combinator and takes one M-step, so that it sits on the weighted frames.
pub(crate) fn refit<E: Trainable>(
    emission: &mut E,
    block: Block<'_, E::Observation>,
    weights: &[f64],
    safeguards: &Safeguards<'_, E::Observation>,
    rng: &mut dyn Rng,
) -> Result<()> {
    let mut statistics = emission.statistics();
    emission.seed(block, weights, safeguards, rng)?;
    emission.accumulate(block, weights, &mut statistics);
    safeguards.freeze(&mut statistics);
    statistics.apply(emission, safeguards)
}
