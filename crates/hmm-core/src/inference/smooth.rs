//! Smoothing: `P(state at t | all frames)`, by the forward pass and then the backward pass.

use std::ops::Range;

use hmm_kernels::trellis::{Backward, Forward, History, Probabilities};

use super::checkpoints::there_and_back;
use super::reader::Reader;
use super::windows::Share;
use super::{Executor, Posterior, Seams, Serial, Tile, promising_cuts};
use crate::emission::Emission;
use crate::{Float, Hmm, Impossible, Result, Sequence};

/// An E-step keeps its blocks for the way back, while they hold at most this many values and densities.
const MOST_KEPT_VALUES: usize = 1 << 20;

impl<E: Emission> Hmm<E> {
    /// The state probabilities at each frame, given the whole sequence.
    ///
    /// # Errors
    /// As [`log_likelihood`](Self::log_likelihood), and if the sequence is impossible.
    pub fn smooth(&self, sequence: &(impl Sequence<E::Observation> + ?Sized)) -> Result<Posterior> {
        let tile = Tile::alone(sequence, self.width())?;
        Posterior::one(tile.steps(), self.states(), |table| {
            Ok(smooth_tile(self, &tile, &Serial, &mut [table])?.remove(0))
        })
    }
}

/// Smooths each sequence of a tile into its table, and gives its log-likelihood.
///
/// # Errors
/// As [`Hmm::log_likelihood`].
pub fn smooth_tile<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
    tables: &mut [&mut [f64]],
) -> Result<Vec<Result<f64, Impossible>>> {
    let states = model.states();
    let joined = promising_cuts(model, tile, executor, true).find_map(|cut| {
        cut.run(tile, executor, (&mut *tables[0], states), |windows, shares, mut seams| {
            let scores = smooth_straight(model, windows, &Serial, &mut seams, shares).ok()?;
            let scores = scores.into_iter().collect::<Result<Vec<_>, _>>().ok()?;
            seams.join::<F>(windows.lengths(), scores)
        })
    });
    if let Some(whole) = joined {
        return Ok(vec![Ok(whole.score())]);
    }
    smooth_straight(
        model,
        tile,
        executor,
        &mut Seams::default(),
        &mut Share::wholes(tables, states),
    )
}

fn smooth_straight<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
    seams: &mut Seams,
    shares: &mut [Share<'_, f64>],
) -> Result<Vec<Result<f64, Impossible>>> {
    let mut backward = Backward::new(model.chain().prepared(), tile.lengths(), None);
    forward_backward(
        model,
        tile,
        executor,
        (&mut backward, |_, _| false),
        seams,
        |_, steps, block| {
            shares
                .iter_mut()
                .enumerate()
                .for_each(|(lane, share)| share.take(lane, steps.start, block));
            Ok(())
        },
    )
}

/// Hands the smoothed probabilities of each block to `visit`, last block first, and returns the
/// log-likelihood of each sequence. `is_counted(lane, step)` says whose moves count in the block
/// that begins at `step`.
pub(crate) fn forward_backward<'t, 'a, E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &'t Tile<'a, E::Observation, F>,
    executor: &impl Executor,
    (backward, is_counted): (&mut Backward<'_, F>, impl Fn(usize, usize) -> bool),
    seams: &mut Seams,
    mut visit: impl FnMut(
        &mut Reader<'t, 'a, E::Observation, F>,
        Range<usize>,
        &Probabilities<F>,
    ) -> Result<()>,
) -> Result<Vec<Result<f64, Impossible>>> {
    let kernels = model.backend().kernels();
    let reader = if backward.is_counting() { Reader::for_training } else { Reader::new };
    let mut reader = reader(tile, model.backend(), model.states());
    let (mut history, mut block) = (History::default(), Probabilities::default());
    let pass = Forward::new(model.chain().prepared(), tile.lengths());
    let bytes_per_step = pass.bytes_per_step();

    let pass = there_and_back(
        pass,
        tile.steps(),
        reader.block_steps,
        bytes_per_step,
        |pass, segment, turn| {
            history.keep(if turn { segment.len() } else { 0 });
            let values = segment.len() * tile.lanes * (tile.width().unwrap_or(1) + model.states());
            reader.keep_blocks = turn && backward.is_counting() && values <= MOST_KEPT_VALUES;
            reader.each_table(model, segment.clone(), executor, |steps, table| {
                kernels.forward(pass, table, &mut history);
                seams.note_frontier(steps.end, tile.lengths(), |lane| pass.take_frontier(lane));
            })?;
            if turn {
                for steps in reader.blocks(segment).rev() {
                    backward.count_only(|lane| is_counted(lane, steps.start));
                    kernels.backward(backward, &mut history, steps.len(), &mut block);
                    seams.note_hindsight(steps.start, tile.lengths().len(), |lane| {
                        let mut row = vec![0.0; model.states()];
                        block.copy_sequence(lane, &mut row);
                        row
                    });
                    visit(&mut reader, steps, &block)?;
                }
            }
            Ok(())
        },
    )?;
    reader.verdicts(model, |lane| pass.outcome(lane))
}
