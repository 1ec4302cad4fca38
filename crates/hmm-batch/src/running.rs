//! Bayes' rule over a filter for each class.

use std::borrow::Cow;

use hmm_core::emission::Emission;
use hmm_core::stream::{Filter, FilterState};
use hmm_core::{Error, Result, Sequence};

use crate::{Classification, Classifier};

/// Classifies one sequence while it arrives. A class that cannot emit a frame drops out.
///
/// Once all have, the answer is "no class" for good, as it is for the whole sequence. To skip such a
/// frame instead, push it to a clone first.
///
/// ```
/// use hmmkit::stream::RunningClassifier;
/// # use hmmkit::{Chain, Classifier, Hmm, emission::Normal};
///
/// let noise = |sd| Hmm::new(Chain::ergodic(1, 1.0)?, [Normal::new(0.0, sd)?]);
/// let mut running = RunningClassifier::new(Classifier::new([("calm", noise(1.0)?), ("wild", noise(5.0)?)])?);
/// running.extend(&[0.3, -0.8])?;
/// assert_eq!(running.label(), Some(&"calm"));
/// running.push(&[7.0])?;
/// assert_eq!(running.label(), Some(&"wild"));
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RunningClassifier<L, E> {
    labels: Vec<L>,
    priors: Vec<f64>,
    log_likelihoods: Vec<f64>,
    filters: Vec<Filter<E>>,
    /// Where each filter stood before the current call, and whether that call rules its class out.
    before: Vec<(FilterState, bool)>,
}

impl<L, E: Emission> RunningClassifier<L, E> {
    /// A classifier that has seen no frame.
    pub fn new(classifier: Classifier<L, E>) -> Self {
        let (labels, models, priors) = classifier.into_parts();
        let filters: Vec<_> = models.into_iter().map(Filter::new).collect();
        Self {
            labels,
            priors,
            log_likelihoods: vec![0.0; filters.len()],
            before: filters.iter().map(|filter| (filter.state().clone(), false)).collect(),
            filters,
        }
    }

    /// Takes one frame.
    ///
    /// # Errors
    /// As [`Classifier::classify`]. The classifier is then as it was.
    pub fn push(&mut self, frame: &E::Observation) -> Result<()> {
        self.advance(|filter| filter.push(frame))
    }

    /// Takes the frames of a chunk.
    ///
    /// # Errors
    /// As [`Classifier::classify`]. The classifier has then taken none of them.
    pub fn extend(&mut self, chunk: &(impl Sequence<E::Observation> + ?Sized)) -> Result<()> {
        self.advance(|filter| filter.extend(chunk))
    }

    fn advance(&mut self, take: impl Fn(&mut Filter<E>) -> Result<()>) -> Result<()> {
        for (class, (before, is_out)) in self.before.iter_mut().enumerate() {
            before.clone_from(self.filters[class].state());
            *is_out = self.log_likelihoods[class] == f64::NEG_INFINITY;
            match if *is_out { Ok(()) } else { take(&mut self.filters[class]) } {
                Ok(()) => {}
                Err(Error::Impossible(_)) => *is_out = true,
                Err(error) => {
                    let mut advanced = self.filters.iter_mut().zip(&self.before).take(class);
                    advanced.try_for_each(|(filter, (before, _))| filter.resume(before))?;
                    return Err(error.in_model(class));
                }
            }
        }
        for (class, score) in self.log_likelihoods.iter_mut().enumerate() {
            *score = if self.before[class].1 {
                f64::NEG_INFINITY
            } else {
                self.filters[class].log_likelihood()
            };
        }
        Ok(())
    }

    /// The label of each class.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The log-likelihood of the frames so far under each class, whether or not more follow.
    pub fn log_likelihoods(&self) -> &[f64] {
        &self.log_likelihoods
    }

    /// The likeliest label so far. There is none before the first frame, or once every class has
    /// dropped out.
    pub fn label(&self) -> Option<&L> {
        self.answer(&self.log_likelihoods).label()
    }

    /// The posterior probability of each class so far, likewise.
    pub fn probabilities(&self) -> Option<Vec<f64>> {
        self.answer(&self.log_likelihoods).probabilities()
    }

    /// What [`Classifier::classify`] answers for the sequence, if it ends here.
    pub fn finish(&self) -> Classification<'_, L> {
        let score = |(filter, &so_far): (&Filter<E>, &f64)| {
            if so_far.is_finite() { filter.finish() } else { so_far }
        };
        self.answer(self.filters.iter().zip(&self.log_likelihoods).map(score).collect::<Vec<_>>())
    }

    fn answer<'a>(&'a self, log_likelihoods: impl Into<Cow<'a, [f64]>>) -> Classification<'a, L> {
        Classification {
            labels: &self.labels,
            priors: &self.priors,
            log_likelihoods: log_likelihoods.into(),
            has_frames: self.filters.iter().any(|filter| filter.frame_count() > 0),
        }
    }
}
