//! Fixed-lag smoothing: `P(state at t | frames up to t + lag)`, by both passes over the last
//! `lag + 1` frames, from the row that the forward pass had before them.

use hmm_kernels::trellis::{Backward, Forward};
use hmm_kernels::{Buffer, Columns};

use super::MOST_PENDING;
use super::feed::{Feed, Outcome, add_end, cannot_end, each_row, from_rows};
use super::state::Scratch;
use crate::emission::Emission;
use crate::parameters::check_count;
use crate::{Hmm, Result, Sequence};

/// Gives each frame's state probabilities once `lag` more frames have come.
///
/// A frame costs as much as smoothing `lag + 1` frames.
///
/// ```
/// use hmmkit::stream::LagSmoother;
/// # use hmmkit::{Chain, Hmm, emission::Normal};
///
/// let model = Hmm::new(Chain::ergodic(2, 0.95)?, [Normal::new(0.0, 1.0)?, Normal::new(3.0, 1.0)?])?;
/// let mut smoother = LagSmoother::new(model, 2)?;
/// assert_eq!(smoother.extend(&[0.0, 0.0, 2.0, 3.0])?.len(), 2);
///
/// // The filter gave frame 2 a probability of 0.19.
/// let frame_2 = smoother.push(&[3.0])?.unwrap();
/// assert!(frame_2[1] > 0.8);
/// assert_eq!(smoother.finish()?.len(), 2);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LagSmoother<E> {
    model: Hmm<E>,
    feed: Feed,
    window: Window,
}

#[derive(Clone, Debug)]
struct Window {
    lag: usize,
    frames: usize,
    /// The log-densities of the frames that are not done with, frame after frame.
    pending: Vec<f64>,
    /// What the forward pass resumes from, at the first of them.
    predicted: Vec<f64>,
    table: Buffer<f64>,
    scratch: Scratch,
}

impl<E: Emission> LagSmoother<E> {
    /// A smoother that has seen no frame. With a lag of zero it filters.
    ///
    /// # Errors
    /// If the lag times the number of states is above 2²⁶.
    pub fn new(model: Hmm<E>, lag: usize) -> Result<Self> {
        check_count("frames of lag", lag.max(1), MOST_PENDING / model.states())?;
        let predicted = Forward::first_row(model.chain().prepared());
        let (table, scratch) = Default::default();
        let window = Window { lag, frames: 0, pending: Vec::new(), predicted, table, scratch };
        Ok(Self { model, feed: Feed::default(), window })
    }

    /// Takes one frame, and gives the probabilities of the one `lag` before it, if there is one.
    ///
    /// # Errors
    /// As [`Hmm::filter`]. The smoother is then as it was.
    pub fn push(&mut self, frame: &E::Observation) -> Result<Option<Vec<f64>>> {
        let (Self { model, feed, window }, mut rows) = (self, Vec::new());
        feed.frame(model, (window.frames, frame), |table| window.take(model, table, &mut rows))?;
        Ok(rows.pop())
    }

    /// The same for each frame of a chunk.
    ///
    /// # Errors
    /// As [`Hmm::filter`]. The smoother has then taken none of them.
    pub fn extend(
        &mut self,
        chunk: &(impl Sequence<E::Observation> + ?Sized),
    ) -> Result<Vec<Vec<f64>>> {
        let (mut window, mut rows, model) = (self.window.clone(), Vec::new(), &self.model);
        self.feed
            .chunk(model, (window.frames, chunk), |table| window.take(model, table, &mut rows))?;
        self.window = window;
        Ok(rows)
    }

    /// The probabilities of the last `lag` frames, if the sequence ends here.
    ///
    /// # Errors
    /// If it cannot.
    pub fn finish(&self) -> Result<Vec<Vec<f64>>> {
        let (mut window, states) = (self.window.clone(), self.model.states());
        let frames = window.pending.len() / states;
        if frames == 0 {
            return Ok(Vec::new());
        }
        add_end(&self.model, &mut window.pending);
        let mut rows = vec![0.0; window.pending.len()];
        window.smooth(&self.model, &mut rows).map_err(|_| cannot_end(window.frames))?;
        Ok(rows
            .chunks(states)
            .skip(frames.saturating_sub(window.lag))
            .map(<[f64]>::to_vec)
            .collect())
    }
}

impl Window {
    fn take<E>(
        &mut self,
        model: &Hmm<E>,
        table: Columns<'_, f64>,
        done: &mut Vec<Vec<f64>>,
    ) -> Outcome {
        let states = model.states();
        each_row(table, |row| {
            self.pending.extend(row);
            let frames = self.pending.len() / states;
            let mut rows = vec![0.0; frames.saturating_sub(self.lag) * states];
            if let Err(step) = self.smooth(model, &mut rows) {
                self.pending.truncate((frames - 1) * states);
                return Err(step);
            }
            // The last frame always stays, so that `finish` can end it.
            if frames > self.lag.max(1) {
                self.forget_first(model)?;
            }
            self.frames += 1;
            done.extend(rows.rchunks(states).next().map(<[f64]>::to_vec));
            Ok(())
        })
    }

    fn forget_first<E>(&mut self, model: &Hmm<E>) -> Outcome {
        let (history, states) = (&mut self.scratch.history, model.states());
        let mut pass = Forward::resume(model.chain().prepared(), &self.predicted, history);
        history.keep(0);
        let table = from_rows(&mut self.table, states, &self.pending[..states]);
        model.backend().kernels().forward(&mut pass, table, history);
        self.pending.drain(..states);
        pass.suspend(&mut self.predicted, history).map(drop)
    }

    /// Fills `rows` with the smoothed probabilities of the first pending frames.
    fn smooth<E>(&mut self, model: &Hmm<E>, rows: &mut [f64]) -> Outcome {
        let (Scratch { history, block, .. }, kernels) =
            (&mut self.scratch, model.backend().kernels());
        let (transitions, lengths) =
            (model.chain().prepared(), [self.pending.len() / model.states()]);
        let mut pass = Forward::resume(transitions, &self.predicted, history);
        history.keep(lengths[0]);
        kernels.forward(
            &mut pass,
            from_rows(&mut self.table, model.states(), &self.pending),
            history,
        );
        pass.outcome(0)?;
        if !rows.is_empty() {
            kernels.backward(
                &mut Backward::new(transitions, &lengths, None),
                history,
                lengths[0],
                block,
            );
            block.copy_sequence(0, rows);
        }
        Ok(())
    }
}
