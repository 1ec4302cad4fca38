//! Stepwise EM (Cappé and Moulines; Liang and Klein). After each minibatch, the statistics for
//! each frame move towards that batch's, and an M-step follows:
//!
//! ```text
//! statistics ← (1 − η) statistics + η batch        η = (batch's frames / frames so far)^0.7
//! ```

use hmm_core::emission::Trainable;
use hmm_core::engine::{Maximiser, Survey};
use hmm_core::{Error, Hmm, Result, Sequences, Stop};

use super::trainer::Given;
use super::{Annotations, Progress, Trainer};

/// At 1 all batches would count alike, even those seen by poor early models. At 0.5 the noise would
/// never die down.
const DECAY: f64 = 0.7;

impl<E: Trainable> Trainer<E> {
    /// Trains on minibatches, for a corpus that does not fit in memory. Only the first batch and the
    /// current one are held. For several passes, repeat the batches.
    ///
    /// The first batch must be a fair sample: starts race on it, and floors take their scale from it.
    ///
    /// ```
    /// # use hmmkit::{Chain, Hmm, Trainer, emission::Normal, rand::{SeedableRng, rngs::StdRng}};
    /// let truth = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(4.0, 1.0)?])?;
    /// let batches = (0..50).map(|seed| [truth.sample(&mut StdRng::seed_from_u64(seed), 500).unwrap()]);
    /// let model = Trainer::ergodic(2, Normal::default())?.fit_stepwise(batches)?;
    /// assert!((model.emissions()[1].mean() - 4.0).abs() < 0.05);
    /// # Ok::<(), hmmkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`fit`](Self::fit). Sequences are numbered within their batch.
    pub fn fit_stepwise<S: Sequences<E::Observation>>(
        &self,
        batches: impl IntoIterator<Item = S>,
    ) -> Result<Hmm<E>> {
        let mut batches = batches.into_iter();
        let first = batches.next().ok_or(Error::Empty("batches to train on"))?;
        let mut trainer = self.clone();
        trainer.settings.provisional = true;
        if self.given == Given::Model {
            trainer.settings.max_iterations = 1;
        }
        let pieces = trainer.pieces(&first, &Annotations::default())?;
        let fit = trainer.fit_pieces(&pieces)?;
        if fit.stop == Stop::Cancelled {
            return Ok(fit.model);
        }

        let survey = Survey::new(&pieces, &self.model)?;
        let maximiser = Maximiser::new(&trainer.settings, &survey)?;
        let mut model = fit.model;
        let mut running = self.expect(&model, &first)?;
        for (iteration, batch) in batches.enumerate() {
            // What no batch has shown so far may be in this one.
            let chain = self.settings.reopened(
                model.chain(),
                self.model.chain(),
                running.frame_count().recip(),
            )?;
            let open = model.clone().with_chain(chain)?;
            let new = self.expect(&open, &batch)?;
            let progress =
                Progress { start: 0, iteration, objective: new.log_likelihood(), on_sample: true };
            if !self.may_go_on(progress) {
                break;
            }
            let (earlier, frames) = (running.frame_count(), new.frame_count());
            if frames > 0.0 {
                // Scaled to all frames so far, so that priors fade as they would in one batch.
                let (total, step) = (earlier + frames, (frames / (earlier + frames)).powf(DECAY));
                running = running
                    .scaled((1.0 - step) * total / earlier)
                    .merge(&new.scaled(step * total / frames))?;
                model = maximiser.step(&open, &running)?.0;
            }
        }
        // No batch is still to come, so the families' own pseudocounts apply.
        Ok(Maximiser::new(&self.settings, &survey)?.step(&model, &running)?.0)
    }
}
