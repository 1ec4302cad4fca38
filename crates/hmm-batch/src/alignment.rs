//! Matching one model's states to another's: maximise `Σₖ Σₜ P(reference in k) P(model in order[k])`
//! by the Hungarian method.

use hmm_core::emission::Emission;
use hmm_core::engine::check_length;
use hmm_core::{Hmm, Result, Sequences};

use crate::smooth_all;

/// The order in which the states of `model` best match those of `reference`, by the frames of
/// `sequences` that they claim. Pass it to [`Hmm::reordered`]. The families may differ.
///
/// ```
/// # use hmmkit::{Chain, Hmm, align_states, emission::Normal};
/// let model = |means: [f64; 2]| Hmm::new(Chain::ergodic(2, 0.9)?, means.map(|mean| Normal::new(mean, 1.0).unwrap()));
/// let (reference, refit) = (model([0.0, 5.0])?, model([5.2, -0.1])?);
/// let order = align_states(&refit, &reference, &[[0.1, 0.3, 4.9, 5.0]])?;
/// assert_eq!(refit.reordered(&order)?.emissions()[0].mean(), -0.1);
/// # Ok::<(), hmmkit::Error>(())
/// ```
///
/// # Errors
/// As [`Hmm::smooth`], and if the numbers of states differ.
pub fn align_states<E: Emission, R: Emission<Observation = E::Observation>>(
    model: &Hmm<E>,
    reference: &Hmm<R>,
    sequences: &(impl Sequences<E::Observation> + ?Sized),
) -> Result<Vec<usize>> {
    let states = reference.states();
    check_length("the model's list of states", model.states(), states)?;
    let mut costs = vec![vec![0.0; states]; states];
    for (ours, theirs) in
        smooth_all(model, sequences)?.into_iter().zip(smooth_all(reference, sequences)?)
    {
        for (ours, theirs) in ours?.frames().zip(theirs?.frames()) {
            for (costs, theirs) in costs.iter_mut().zip(theirs) {
                costs.iter_mut().zip(ours).for_each(|(cost, ours)| *cost -= ours * theirs);
            }
        }
    }
    Ok(cheapest_assignment(&costs))
}

/// A column for each row. Rows join one at a time, along a shortest path of reduced costs.
fn cheapest_assignment(costs: &[Vec<f64>]) -> Vec<usize> {
    let n = costs.len();
    // Column `n` holds the row that is joining.
    let (mut row_prices, mut column_prices, mut owners) =
        (vec![0.0; n], vec![0.0; n + 1], vec![None; n + 1]);
    for joining in 0..n {
        let (mut distances, mut before, mut reached) =
            (vec![f64::INFINITY; n], vec![n; n], vec![false; n + 1]);
        let mut column = n;
        owners[n] = Some(joining);
        while let Some(row) = owners[column] {
            reached[column] = true;
            let (from, mut step) = (column, f64::INFINITY);
            for other in (0..n).filter(|&other| !reached[other]) {
                let reduced = costs[row][other] - row_prices[row] - column_prices[other];
                if reduced < distances[other] {
                    (distances[other], before[other]) = (reduced, from);
                }
                if distances[other] < step {
                    (step, column) = (distances[other], other);
                }
            }
            for (other, owner) in owners.iter().enumerate() {
                match owner.filter(|_| reached[other]) {
                    Some(owner) => {
                        (row_prices[owner], column_prices[other]) =
                            (row_prices[owner] + step, column_prices[other] - step)
                    }
                    None => distances[other] -= step,
                }
            }
        }
        while column != n {
            owners[column] = owners[before[column]];
            column = before[column];
        }
    }
    let mut columns: Vec<_> = (0..n).collect();
    columns.sort_by_key(|&column| owners[column]);
    columns
}

#[test]
fn no_permutation_is_cheaper() {
    use rand::{RngExt, SeedableRng};
    let mut rng = rand::rngs::StdRng::seed_from_u64(1);
    for _ in 0..50 {
        let costs: Vec<Vec<f64>> =
            (0..5).map(|_| (0..5).map(|_| f64::from(rng.random_range(-9..9))).collect()).collect();
        let cost = |columns: &[usize]| {
            columns.iter().zip(&costs).map(|(&column, row)| row[column]).sum::<f64>()
        };
        let orders = (0..5_usize.pow(5))
            .map(|code| (0..5).map(|k| code / 5_usize.pow(k) % 5).collect::<Vec<_>>());
        let least = orders
            .filter(|order| (0..5).all(|k| order.contains(&k)))
            .map(|order| cost(&order))
            .fold(f64::MAX, f64::min);
        assert_eq!(cost(&cheapest_assignment(&costs)), least);
    }
}
