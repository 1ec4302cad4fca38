//! Filtering: `P(state at t | frames up to t)`, which is the forward pass, normalised.

use hmm_kernels::trellis::{Forward, History, Probabilities};

use super::reader::Reader;
use super::{Posterior, Tile};
use crate::emission::Emission;
use crate::{Hmm, Result, Sequence};

/// What is known at each frame from that frame and the earlier ones.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Filtered {
    /// The probability of each state at each frame: the scaled `α`.
    pub probabilities: Posterior,
    /// The log-likelihood of the frames up to and including each one: the sum of `ln G`.
    pub running_log_likelihood: Vec<f64>,
    /// Minus the log-density of each frame given the earlier ones, in nats: `−ln G`, where `G` is the
    /// gain by which `α` is scaled.
    pub surprises: Vec<f64>,
}

impl<E: Emission> Hmm<E> {
    /// The state probabilities and the log-likelihood at each frame, without looking ahead. That
    /// leaves out any end probabilities.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm, emission::Normal};
    /// let model = Hmm::new(Chain::ergodic(2, 0.95)?, [Normal::new(0.0, 1.0)?, Normal::new(3.0, 1.0)?])?;
    /// let data = [0.0, 0.0, 2.0, 3.0, 3.0];
    /// // At frame 2 the change is in doubt. Only hindsight settles it.
    /// assert!(model.filter(&data)?.probabilities.frame(2)[1] < 0.2);
    /// assert!(model.smooth(&data)?.frame(2)[1] > 0.8);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`log_likelihood`](Self::log_likelihood), and if the sequence is impossible.
    pub fn filter(&self, sequence: &(impl Sequence<E::Observation> + ?Sized)) -> Result<Filtered> {
        let tile = Tile::unfinished((sequence.view(), sequence.rules()), self.width())?;
        let (states, kernels) = (self.states(), self.backend().kernels());
        let mut reader = Reader::new(&tile, self.backend(), states);
        let mut pass = Forward::new(self.chain().prepared(), tile.lengths());
        let (mut history, mut block) = (History::default(), Probabilities::default());
        let (mut running_log_likelihood, mut surprises) =
            (Vec::with_capacity(tile.steps()), Vec::with_capacity(tile.steps()));
        let (mut scales, mut taken_out, mut last_total) = (Vec::new(), 0.0, 0.0);

        let probabilities = Posterior::one(tile.steps(), states, |values| {
            for steps in reader.blocks(0..tile.steps()) {
                history.keep(steps.len());
                kernels.forward(&mut pass, reader.table(self, steps.clone())?, &mut history);
                kernels.filtered(&pass, &history, &mut block, &mut scales);
                // Differences of the running totals would lose every gain after a far outlier.
                for [top, total] in scales.drain(..) {
                    taken_out += top;
                    running_log_likelihood.push(taken_out + total);
                    surprises.push((std::mem::replace(&mut last_total, total) - total) - top);
                }
                block.copy_sequence(0, &mut values[steps.start * states..]);
            }
            reader.verdict(self, 0, pass.outcome(0))
        })?;
        Ok(Filtered { probabilities, running_log_likelihood, surprises })
    }
}
