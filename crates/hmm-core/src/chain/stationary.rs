//! The distribution `π` with `π A = π`, by the state reduction of Grassmann, Taksar and Heyman.
//!
//! It never subtracts, so it stays accurate when transitions are tiny, where solving the linear
//! system loses every digit.

use crate::{Error, Result};

pub(super) fn distribution(matrix: &[Vec<f64>]) -> Result<Vec<f64>> {
    match anchors(matrix)[..] {
        [first, second, ..] => Err(Error::NoUniqueStationary { first, second }),
        _ => Ok(limit(&vec![1.0 / matrix.len() as f64; matrix.len()], matrix)),
    }
}

/// The mean of `initial · Aᵗ` over all `t`.
pub(super) fn limit(initial: &[f64], matrix: &[Vec<f64>]) -> Vec<f64> {
    // Removing a state needs a way from it to those that remain, so one state of each closed class
    // comes first and remains to the end.
    let (states, anchors) = (matrix.len(), anchors(matrix));
    let others = (0..states).filter(|state| anchors.binary_search(state).is_err());
    let order: Vec<_> = anchors.iter().copied().chain(others).collect();
    let reorder = |row: &[f64]| order.iter().map(|&to| row[to]).collect::<Vec<_>>();
    let mut rows: Vec<_> = order.iter().map(|&from| reorder(&matrix[from])).collect();
    let mut arrivals = reorder(initial);

    let mut exits = vec![1.0; states];
    for last in (anchors.len()..states).rev() {
        let (kept, removed) = rows.split_at_mut(last);
        let onward = &mut removed[0][..last];
        exits[last] = onward.iter().sum::<f64>().max(0.0_f64.next_up());
        onward.iter_mut().for_each(|probability| *probability /= exits[last]);
        for row in kept.iter_mut().chain([&mut arrivals]).filter(|row| row[last] > 0.0) {
            let via = row[last];
            row.iter_mut().zip(&*onward).for_each(|(direct, onward)| *direct += via * onward);
        }
    }

    let (mut shares, total) = (vec![0.0; states], arrivals[..anchors.len()].iter().sum::<f64>());
    for (anchor, arrival) in arrivals[..anchors.len()].iter().enumerate() {
        // What flows into a state flows out of it. Normalising at each step avoids overflow.
        let mut class = vec![(anchor, 1.0)];
        for (state, exit) in exits.iter().enumerate().skip(anchors.len()) {
            let inflow: f64 = class.iter().map(|&(from, weight)| weight * rows[from][state]).sum();
            if inflow > 0.0 {
                class.iter_mut().for_each(|(_, weight)| *weight *= exit / (exit + inflow));
                class.push((state, inflow / (exit + inflow)));
            }
        }
        let share = if anchors.len() == 1 { 1.0 } else { arrival / total.max(f64::MIN_POSITIVE) };
        class.into_iter().for_each(|(state, weight)| shares[order[state]] = share * weight);
    }
    shares
}

/// One state of each closed class, in order.
fn anchors(matrix: &[Vec<f64>]) -> Vec<usize> {
    let mark_ancestors = |root: usize, marked: &mut [bool]| {
        let is_new = !std::mem::replace(&mut marked[root], true);
        let mut pending = Vec::from_iter(is_new.then_some(root));
        while let Some(to) = pending.pop() {
            for (from, row) in matrix.iter().enumerate() {
                if !marked[from] && row[to] > 0.0 {
                    marked[from] = true;
                    pending.push(from);
                }
            }
        }
        is_new
    };
    // A root reaches no earlier root. So one that reaches no later root either is in a closed class.
    let mut marked = vec![false; matrix.len()];
    let roots: Vec<_> =
        (0..matrix.len()).filter(|&root| mark_ancestors(root, &mut marked)).collect();
    marked.fill(false);
    let mut anchors: Vec<_> =
        roots.into_iter().rev().filter(|&root| mark_ancestors(root, &mut marked)).collect();
    anchors.reverse();
    anchors
}
