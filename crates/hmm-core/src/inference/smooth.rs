//! Smoothing: `P(state at t | all frames)`, by the forward pass and then the backward pass.

use std::ops::Range;

use hmm_kernels::trellis::{Backward, Forward, History, Probabilities};

use super::checkpoints::there_and_back;
use super::reader::Reader;
use super::windows::{Serial, Share, Windows};
use super::{Executor, Seams, Tile};
use crate::emission::Emission;
use crate::{Float, Hmm, Impossible, Result, Sequence};

/// An E-step keeps its blocks for the way back, while they hold at most this many values and densities.
const MOST_KEPT_VALUES: usize = 1 << 20;

/// The probability of each state at each frame of a sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct Posterior {
    pub(super) values: Vec<f64>,
    pub(super) states: usize,
    pub(super) log_likelihood: f64,
}

impl Posterior {
    /// The probabilities of the states at one frame.
    ///
    /// # Panics
    /// If there is no such frame.
    pub fn frame(&self, index: usize) -> &[f64] {
        &self.values[index * self.states..][..self.states]
    }

    /// The same for each frame in turn.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks_exact(self.states)
    }

    /// All probabilities, frame after frame.
    pub fn into_vec(self) -> Vec<f64> {
        self.values
    }

    /// The log-likelihood of the whole sequence.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// Per-frame decoding: the likeliest state of each frame, and the lowest of equals.
    ///
    /// This gets the most frames right, but may string together states that the chain cannot.
    /// [`Hmm::viterbi`] always gives a legal path.
    pub fn likeliest_states(&self) -> Vec<usize> {
        let likeliest = |row: &[f64]| {
            (1..row.len()).fold(0, |best, state| if row[state] > row[best] { state } else { best })
        };
        self.frames().map(likeliest).collect()
    }
}

impl<E: Emission> Hmm<E> {
    /// The state probabilities at each frame, given the whole sequence.
    ///
    /// # Errors
    /// As [`log_likelihood`](Self::log_likelihood), and if the sequence is impossible.
    pub fn smooth(&self, sequence: &(impl Sequence<E::Observation> + ?Sized)) -> Result<Posterior> {
        let tile = Tile::alone(sequence, self.width())?;
        Ok(smooth_tile(self, &tile, &Serial)?.remove(0)?)
    }
}

/// Smooths each sequence of a tile.
///
/// # Errors
/// As [`Hmm::log_likelihood`].
pub fn smooth_tile<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
) -> Result<Vec<Result<Posterior, Impossible>>> {
    let states = model.states();
    let mut tables: Vec<_> =
        tile.lengths().iter().map(|length| vec![0.0; length * states]).collect();
    let joined = Windows::cuts(model.chain(), tile, F::LANES, true).find_map(|cut| {
        cut.run(tile, executor, (&mut tables[0], states), |windows, shares, mut seams| {
            let scores = smooth_straight(model, windows, &mut seams, shares).ok()?;
            let scores = scores.into_iter().collect::<Result<Vec<_>, _>>().ok()?;
            Some((seams.join::<F>(windows.lengths(), scores)?, ()))
        })
    });
    let scores = match joined {
        Some((whole, ())) => vec![Ok(whole.score())],
        None => {
            let mut shares: Vec<_> =
                tables.iter_mut().map(|out| Share { steps: 0..out.len() / states, out }).collect();
            smooth_straight(model, tile, &mut Seams::default(), &mut shares)?
        }
    };
    let posterior = |(score, values): (Result<f64, Impossible>, _)| {
        Ok(Posterior { values, states, log_likelihood: score? })
    };
    Ok(scores.into_iter().zip(tables).map(posterior).collect())
}

fn smooth_straight<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    seams: &mut Seams,
    shares: &mut [Share<'_, f64>],
) -> Result<Vec<Result<f64, Impossible>>> {
    let mut backward = Backward::new(model.chain().prepared(), tile.lengths(), None);
    forward_backward(model, tile, (&mut backward, |_, _| false), seams, |_, steps, block| {
        for (lane, share) in
            shares.iter_mut().enumerate().filter(|(_, share)| share.steps.contains(&steps.start))
        {
            block.copy_sequence(
                lane,
                &mut share.out[(steps.start - share.steps.start) * model.states()..],
            );
        }
        Ok(())
    })
}

/// Hands the smoothed probabilities of each block to `visit`, last block first, and returns the
/// log-likelihood of each sequence. `is_counted(lane, step)` says whose moves count in the block
/// that begins at `step`.
pub(crate) fn forward_backward<'t, 'a, E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &'t Tile<'a, E::Observation, F>,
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
            for steps in reader.blocks(segment.clone()) {
                kernels.forward(pass, reader.table(model, steps.clone())?, &mut history);
                seams.note_frontier(steps.end, tile.lengths(), |lane| pass.take_frontier(lane));
            }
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
    (0..tile.lengths().len()).map(|lane| reader.verdict(model, lane, pass.outcome(lane))).collect()
}
