//! Ways to deal frames out to states or components, for a start.

use rand::{Rng, RngExt};

use super::safeguards::Scales;
use crate::emission::{Block, Observation};
use crate::parameters::draw;

/// Rounds of Lloyd's algorithm. EM does the rest.
const ROUNDS: usize = 5;
/// Standardised values are clipped to this, so that a wild outlier does not claim a cluster.
const CLIP: f64 = 10.0;

/// A label under `count` for each frame: by k-means for rows of floats, and for other observations,
/// which have no distance, by random stretches of the block.
pub(crate) fn labels<O: Observation + ?Sized>(
    block: Block<'_, O>,
    weights: &[f64],
    count: usize,
    rng: &mut dyn Rng,
) -> Vec<usize> {
    match O::rows(block) {
        Some(rows) => k_means(rows, weights, count, rng),
        None => stretches(block.len(), count, rng),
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

fn stretches(len: usize, count: usize, rng: &mut dyn Rng) -> Vec<usize> {
    let (stretch, offset) = (len.div_ceil(4 * count), rng.random_range(0..len));
    (0..len).map(|position| (position + offset) / stretch % count).collect()
}

/// k-means++ and a few rounds of Lloyd's algorithm, on standardised columns.
fn k_means(block: Block<'_>, weights: &[f64], count: usize, rng: &mut dyn Rng) -> Vec<usize> {
    let standardise = |(column, &(center, spread)): (usize, &(f64, f64))| {
        let standard =
            |&x: &f64| if x.is_nan() { 0.0 } else { ((x - center) / spread).clamp(-CLIP, CLIP) };
        block.column(column).iter().map(standard).collect()
    };
    let columns: Vec<Vec<f64>> = Scales::of(block).0.iter().enumerate().map(standardise).collect();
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
    for _ in 0..ROUNDS {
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
