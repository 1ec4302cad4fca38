//! Smoothed rows in order, in bounded memory. The way back finds them last first, so it saves where
//! both passes stood at each segment, and a third walk does each segment again.

use std::ops::{ControlFlow, Range};

use hmm_kernels::trellis::{Backward, Forward, History, Probabilities};

use super::checkpoints::there_and_back;
use super::{Reader, Tile};
use crate::emission::Emission;
use crate::{Hmm, Result, Sequence};

impl<E: Emission> Hmm<E> {
    /// As [`smooth`](Self::smooth), but hands each frame's number and probabilities to `visit`, in
    /// order, until it breaks. It keeps no table of them. Returns the log-likelihood.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm, emission::Normal};
    /// use std::ops::ControlFlow;
    ///
    /// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(5.0, 1.0)?])?;
    /// let mut doubtful = Vec::new();
    /// model.smooth_each(&[0.0, 0.1, 2.5, 5.0], |frame, probabilities| {
    ///     doubtful.extend(probabilities.iter().all(|&p| p < 0.9).then_some(frame));
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!(doubtful, [2]);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`smooth`](Self::smooth), before any row is handed over.
    pub fn smooth_each(
        &self,
        sequence: &(impl Sequence<E::Observation> + ?Sized),
        mut visit: impl FnMut(usize, &[f64]) -> ControlFlow<()>,
    ) -> Result<f64> {
        let tile = Tile::alone(sequence, self.width())?;
        let (states, transitions, kernels) =
            (self.states(), self.chain().prepared(), self.backend().kernels());
        let mut reader = Reader::new(&tile, self.backend(), states);
        let (mut history, mut block, block_steps) =
            (History::default(), Probabilities::default(), reader.block_steps);
        let mut walk =
            |forward: &mut Forward<'_, _>,
             segment: Range<usize>,
             back: Option<(&mut Backward<'_, _>, &mut Vec<f64>)>| {
                history.keep(if back.is_some() { segment.len() } else { 0 });
                for steps in reader.blocks(segment.clone()) {
                    kernels.forward(forward, reader.table(self, steps)?, &mut history);
                }
                if let Some((backward, rows)) = back {
                    rows.resize(segment.len() * states, 0.0);
                    for steps in reader.blocks(0..segment.len()).rev() {
                        kernels.backward(backward, &mut history, steps.len(), &mut block);
                        block.copy_sequence(0, &mut rows[steps.start * states..]);
                    }
                }
                Result::<_>::Ok(reader.verdict(self, 0, forward.outcome(0))??)
            };

        let (forward, mut backward) = (
            Forward::new(transitions, tile.lengths()),
            Backward::new(transitions, tile.lengths(), None),
        );
        let (mut saved, mut rows, mut log_likelihood) = (Vec::new(), Vec::new(), None);
        let bytes = forward.bytes_per_step();
        there_and_back(forward, tile.steps(), block_steps, bytes, |forward, segment, turn| {
            saved.extend(turn.then(|| (segment.clone(), forward.clone(), backward.clone())));
            let score = walk(forward, segment, turn.then_some((&mut backward, &mut rows)))?;
            log_likelihood = log_likelihood.or(turn.then_some(score));
            Ok(())
        })?;

        for (segment, mut forward, mut backward) in saved.into_iter().rev() {
            // The way back has just finished the first segment.
            if segment.start > 0 {
                walk(&mut forward, segment.clone(), Some((&mut backward, &mut rows)))?;
            }
            if segment
                .zip(rows.chunks_exact(states))
                .try_for_each(|(frame, row)| visit(frame, row))
                .is_break()
            {
                break;
            }
        }
        Ok(log_likelihood.unwrap_or(0.0))
    }
}
