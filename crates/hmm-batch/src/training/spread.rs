//! EM whose E-step runs somewhere else, such as on a cluster.

use hmm_core::emission::Trainable;
use hmm_core::engine::{Maximiser, Run, Survey};
use hmm_core::{Error, Expectation, Fit, Hmm, Result, Sequences};

use super::race::REOPENED;
use super::trainer::Given;
use super::{Annotations, Progress, Trainer};

impl<E: Trainable> Trainer<E> {
    /// Trains on data that is elsewhere. `expect` is the E-step over all of it: the
    /// [merge](Expectation::merge) of [`expect`](Self::expect) on each part. `sample` is any fair
    /// part. Starts race on it, and floors take their scale from it.
    ///
    /// # Errors
    /// As [`fit`](Self::fit); if `expect` fails or covers no frames; and for Viterbi training.
    pub fn fit_spread<S: Sequences<E::Observation> + ?Sized>(
        &self,
        sample: &S,
        expect: impl Fn(&Hmm<E>) -> Result<Expectation>,
    ) -> Result<Fit<E>> {
        if self.settings.viterbi {
            return Err(Error::Conflict(
                "a spread fit cannot use Viterbi training, whose E-step gives no likelihood to report",
            ));
        }
        let pieces = self.pieces(sample, &Annotations::default())?;
        let (first, starts, share) = if self.given == Given::Model {
            (self.model.clone(), Vec::new(), 0.0)
        } else {
            let mut on_sample = self.clone();
            on_sample.settings.provisional = true;
            let fit = on_sample.finished_fit(&pieces)?;
            (fit.model, fit.starts, REOPENED)
        };
        let chain = self.settings.reopened(first.chain(), self.model.chain(), share)?;
        let (model, survey) = (first.with_chain(chain)?, Survey::new(&pieces, &self.model)?);
        let maximiser = Maximiser::new(&self.settings, &survey)?;

        let start = starts.iter().position(|start| start.won).unwrap_or(0);
        let go_on = |run: &Run<E>| {
            let (iteration, objective) = (run.iterations(), run.objective());
            self.may_go_on(Progress { start, iteration, objective, on_sample: false })
        };
        let expectation =
            Some(expect(&model)?).filter(|expectation| expectation.frame_count() > 0.0);
        let expectation = expectation.ok_or(Error::Empty("frames to train on"))?;
        let mut run = Run::new(model.clone(), expectation, &maximiser);
        run.advance::<S::Float>(usize::MAX, &maximiser, expect, go_on)?;
        let order: Vec<_> = (0..model.states()).collect();
        run.finish(&order, starts, self.settings.free_parameters(&self.model))
    }
}
