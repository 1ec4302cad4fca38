//! Ways to deal frames out to states or components, for a start.

use rand::{Rng, RngExt};

use super::scales::{Scale, Scales};
use crate::emission::{Block, Observation};
use crate::parameters::draw;

/// Rounds of Lloyd's algorithm. EM does the rest.
const ROUNDS: usize = 5;
/// Standardised values up to this size are left as they are.
const LINEAR: f64 = 10.0;

/// A label under `count` for each frame: by k-means for rows of floats, and for other observations,
/// which have no distance, by random stretches of the block.
pub(crate) fn labels<O: Observation + ?Sized>(
    block: Block<'_, O>,
    weights: &[f64],
    count: usize,
    rng: &mut dyn Rng,
) -> Vec<usize> {
    match O::rows(block) {
        Some(rows) => k_means(rows, weights, count, true, rng),
        None => stretches(block.len(), 4 * count, count, rng),
    }
}

/// The weights of the frames with one label. The others share the weight of an average frame, so
/// that no group is empty, and none starts out unable to emit what the others do.
pub(crate) fn membership(labels: &[usize], weights: &[f64], label: usize) -> Vec<f64> {
    let leak = 1.0 / labels.len() as f64;
    labels
        .iter()
        .zip(weights)
        .map(|(&other, weight)| if other == label { *weight } else { leak * weight })
        .collect()
}

/// Cuts the block into about `stretches` runs, and deals them out in turn.
pub(super) fn stretches(
    len: usize,
    stretches: usize,
    count: usize,
    rng: &mut dyn Rng,
) -> Vec<usize> {
    let progress = (0..len).map(|position| position as f64 / len as f64);
    slices(progress, stretches, Some(rng)).into_iter().map(|stretch| stretch % count).collect()
}

/// The slice of 0 to 1 that each value is in. The slices are equal or, with a generator, uneven.
pub(super) fn slices(
    values: impl Iterator<Item = f64>,
    count: usize,
    mut rng: Option<&mut dyn Rng>,
) -> Vec<usize> {
    let mut ends = Vec::new();
    for _ in 0..count {
        ends.push(
            ends.last().unwrap_or(&0.0)
                + rng.as_mut().map_or(1.0, |rng| rng.random_range(0.2..1.8)),
        );
    }
    values
        .map(|value| ends[..count - 1].partition_point(|&end| end <= value * ends[count - 1]))
        .collect()
}

/// Ranks the frames by the squared distance from the centre of those around them, and slices that.
pub(super) fn spreads(block: Block<'_>, count: usize, rng: &mut dyn Rng) -> Vec<usize> {
    let (columns, reach) = (standardised(block), rng.random_range(0..=12));
    let squares: Vec<f64> = (0..block.len())
        .map(|t| columns.iter().map(|column| column[t] * column[t]).sum())
        .collect();
    let around = |t: usize| {
        let window = &squares[t.saturating_sub(reach)..squares.len().min(t + reach + 1)];
        // Rounded, so that a change of units cannot reorder frames that tie.
        (window.iter().sum::<f64>() / window.len() as f64) as f32
    };
    let spreads: Vec<_> = (0..block.len()).map(around).collect();
    let mut sorted = spreads.clone();
    sorted.sort_unstable_by(f32::total_cmp);
    let rank =
        |spread: &f32| sorted.partition_point(|other| other < spread) as f64 / sorted.len() as f64;
    slices(spreads.iter().map(rank), count, Some(rng))
}

fn standardised(block: Block<'_>) -> Vec<Vec<f64>> {
    let standardise = |(column, &Scale { center, spread, .. }): (usize, &Scale)| {
        let standard = |&x: &f64| if x.is_nan() { 0.0 } else { tamed((x - center) / spread) };
        block.column(column).iter().map(standard).collect()
    };
    Scales::of(block).0.iter().enumerate().map(standardise).collect()
}

/// Logarithmic far out, so that a wild outlier does not outweigh everything, but keeps its place.
fn tamed(z: f64) -> f64 {
    if z.abs() <= LINEAR { z } else { (LINEAR + (z.abs().min(f64::MAX) / LINEAR).ln()).copysign(z) }
}

/// k-means++ on standardised columns and, if `refine`, a few rounds of Lloyd's algorithm.
pub(super) fn k_means(
    block: Block<'_>,
    weights: &[f64],
    count: usize,
    refine: bool,
    rng: &mut dyn Rng,
) -> Vec<usize> {
    let columns = standardised(block);
    let (mut labels, mut nearest) = (vec![0; block.len()], vec![f64::MAX; block.len()]);
    let claim = |label: usize, center: &[f64], labels: &mut [usize], nearest: &mut [f64]| {
        let mut distances = vec![0.0; labels.len()];
        for (column, center) in columns.iter().zip(center) {
            distances
                .iter_mut()
                .zip(column)
                .for_each(|(distance, x)| *distance += (x - center).powi(2));
        }
        for ((owner, nearest), distance) in labels.iter_mut().zip(nearest).zip(distances) {
            (*owner, *nearest) =
                if distance < *nearest { (label, distance) } else { (*owner, *nearest) };
        }
    };

    let (mut centers, mut odds) = (Vec::new(), weights.to_vec());
    for label in 0..count {
        let frame = draw(rng, &odds, odds.iter().sum());
        centers.push(columns.iter().map(|column| column[frame]).collect::<Vec<_>>());
        claim(label, &centers[label], &mut labels, &mut nearest);
        odds = weights.iter().zip(&nearest).map(|(weight, distance)| weight * distance).collect();
    }
    for _ in 0..if refine { ROUNDS } else { 0 } {
        let totals_of = |value: &dyn Fn(usize) -> f64| {
            let mut totals = vec![0.0; count];
            labels
                .iter()
                .enumerate()
                .for_each(|(frame, &label)| totals[label] += weights[frame] * value(frame));
            totals
        };
        let sizes = totals_of(&|_| 1.0);
        for (index, column) in columns.iter().enumerate() {
            for (label, total) in totals_of(&|frame| column[frame])
                .into_iter()
                .enumerate()
                .filter(|&(label, _)| sizes[label] > 0.0)
            {
                centers[label][index] = total / sizes[label];
            }
        }
        nearest.fill(f64::MAX);
        centers
            .iter()
            .enumerate()
            .for_each(|(label, center)| claim(label, center, &mut labels, &mut nearest));
    }
    labels
}
