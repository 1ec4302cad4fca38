//! One sequence scored from both ends at once, for a chain that does not forget or a sequence too
//! short for [windows](super::windows). With `m` the middle frame:
//!
//! ```text
//! likelihood = Σⱼ predictedₘ(j) · exp(log_densityₘ(j)) · βₘ(j)
//! ```
//!
//! `β` is what a forward pass predicts on the reversed frames and moves, from a row of ones.

use std::ops::Range;

use hmm_kernels::trellis::{Forward, History};

use super::{Executor, Reader, Tile};
use crate::emission::{Emission, log_sum_exp};
use crate::{Float, Hmm};

/// Fewer frames do not pay for laying the reversed moves out, nor fewer frames times moves for a thread.
const LEAST_FRAMES: usize = 512;
const LEAST_WORK: usize = 1 << 17;

pub(super) fn suit<E: Emission, F: Float, X: Executor>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    _: &X,
) -> bool {
    let work = tile.steps().saturating_mul(model.chain().prepared().edge_count());
    X::IS_PARALLEL && tile.lanes == 1 && tile.steps() >= LEAST_FRAMES && work >= LEAST_WORK
}

/// The log-likelihood, unless the sequence is impossible or has a fault, which a straight pass can name.
pub(super) fn score<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
) -> Option<f64> {
    let new_reader = || Reader::new(tile, model.backend(), model.states());
    let walk = |steps: Range<usize>, backwards: bool| {
        let transitions = model.chain().prepared();
        let transitions = if backwards { transitions.reversed() } else { transitions };
        let (mut reader, mut history) = (new_reader(), History::default());
        let (mut pass, mut blocks) =
            (Forward::new(transitions, tile.lengths()), reader.blocks(steps));
        while let Some(steps) = if backwards { blocks.next_back() } else { blocks.next() } {
            let table = if backwards {
                reader.reversed_table(model, steps)
            } else {
                reader.table(model, steps)
            };
            model.backend().kernels().forward(&mut pass, table.ok()?, &mut history);
        }
        Some(pass.take_frontier(0))
    };
    let middle = tile.steps() / 2;
    let (before, after) =
        executor.join(|| walk(0..middle, false), || walk(middle + 1..tile.steps(), true));
    let ((predicted, first_offset), (beta, second_offset)) = before.zip(after)?;

    let mut reader = new_reader();
    let table = reader.table(model, middle..middle + 1).ok()?;
    let terms = (0..model.states()).map(|j| predicted[j] + table.column(j)[0].into() + beta[j]);
    Some(first_offset + second_offset + log_sum_exp(terms)).filter(|score| score.is_finite())
}
