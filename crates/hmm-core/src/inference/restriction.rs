//! Known states, constraints and end probabilities, as terms in the table of log-densities. So every
//! recursion obeys them, and none knows of them.

use std::ops::Range;

use super::Piece;
use crate::{Chain, Float, Observation, Result};

/// Calls `add(step, state, log)` for each term that these `steps` of `piece` have.
#[inline]
pub(super) fn restrict<O: Observation + ?Sized, F: Float>(
    piece: &Piece<'_, O, F>,
    chain: &Chain,
    steps: Range<usize>,
    mut add: impl FnMut(usize, usize, f64),
) -> Result<()> {
    let states = chain.states();
    let mut allow = |steps: Range<usize>, allowed: &[usize]| {
        for state in (0..states).filter(|state| allowed.binary_search(state).is_err()) {
            steps.clone().for_each(|step| add(step, state, f64::NEG_INFINITY));
        }
    };
    for step in steps.start..steps.end.min(piece.known.len()) {
        piece.known[step].into_iter().for_each(|known| allow(step..step + 1, &[known]));
    }
    if piece.rules.is_some() {
        piece.check_rules(states)?;
        piece.allowed(steps.clone()).for_each(|(steps, allowed)| allow(steps, allowed));
    }
    if let Some(end) = chain.end()
        && piece.is_last
        && steps.contains(&(piece.len() - 1))
    {
        end.iter().enumerate().for_each(|(state, end)| add(piece.len() - 1, state, end.ln()));
    }
    Ok(())
}
