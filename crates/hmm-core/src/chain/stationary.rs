//! The distribution `π` with `π A = π`, by the state reduction of Grassmann, Taksar and Heyman.
//!
//! It never subtracts, so it stays accurate when transitions are tiny, where solving the linear
//! system loses every digit.

use crate::{Error, Result};

pub(super) fn distribution(states: usize, matrix: &[f64]) -> Result<Vec<f64>> {
    // Removing a state needs a way from it to those that remain, so the state that all others
    // reach takes position 0 and remains to the end.
    let anchor = reached_by_all(states, matrix)?;
    let mut order: Vec<_> = (0..states).collect();
    order.swap(0, anchor);
    let row = |&from: &usize| order.iter().map(|&to| matrix[from * states + to]).collect();
    let mut rows: Vec<Vec<f64>> = order.iter().map(row).collect();

    let mut exits = vec![1.0; states];
    for last in (1..states).rev() {
        let (kept, removed) = rows.split_at_mut(last);
        let onward = &mut removed[0][..last];
        exits[last] = onward.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        onward.iter_mut().for_each(|probability| *probability /= exits[last]);
        for row in kept.iter_mut().filter(|row| row[last] > 0.0) {
            let via = row[last];
            row.iter_mut().zip(&*onward).for_each(|(direct, onward)| *direct += via * onward);
        }
    }

    // What flows into a state flows out of it. Normalising at each step avoids overflow.
    let mut weights = vec![1.0];
    for (state, exit) in exits.into_iter().enumerate().skip(1) {
        let inflow: f64 = weights.iter().zip(&rows).map(|(weight, row)| weight * row[state]).sum();
        weights.iter_mut().for_each(|weight| *weight *= exit / (exit + inflow));
        weights.push(inflow / (exit + inflow));
    }
    weights.swap(0, anchor);
    Ok(weights)
}

/// A state that every state can reach. There is one exactly when `π` is unique.
fn reached_by_all(states: usize, matrix: &[f64]) -> Result<usize> {
    let mark_ancestors = |root: usize, marked: &mut [bool]| {
        marked[root] = true;
        let mut pending = vec![root];
        while let Some(to) = pending.pop() {
            for from in 0..states {
                if !marked[from] && matrix[from * states + to] > 0.0 {
                    marked[from] = true;
                    pending.push(from);
                }
            }
        }
    };
    // Such a state marks everything that is left, so only the last root can be one.
    let (mut marked, mut root) = (vec![false; states], 0);
    while let Some(unmarked) = marked.iter().position(|marked| !marked) {
        root = unmarked;
        mark_ancestors(root, &mut marked);
    }
    marked.fill(false);
    mark_ancestors(root, &mut marked);
    match marked.iter().position(|marked| !marked) {
        None => Ok(root),
        Some(second) => Err(Error::NoUniqueStationary { first: root, second }),
    }
}
