//! Choosing the number of states.

use hmm_core::emission::Trainable;
use hmm_core::{Error, Fit, Result, Sequences};
use rayon::prelude::*;

use super::cross_validation::held_out_log_likelihood;
use super::{Annotations, Trainer};

/// What [`select_states`] minimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Criterion {
    /// [`Fit::aic`].
    Aic,
    /// [`Fit::bic`].
    Bic,
    /// −2 times the log-likelihood of each fold under a fit to the others. Sequences are dealt out
    /// in turn. If they are fewer than the folds, each is cut into that many stretches, and a
    /// held-out stretch starts in a state as often as the training frames are in it.
    CrossValidated {
        /// The number of folds: at least 2.
        folds: usize,
    },
}

/// One number of states that was tried.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate<E> {
    /// Its fit to all the data.
    pub fit: Fit<E>,
    /// The criterion. Lower is better.
    pub score: f64,
}

/// The candidates of [`select_states`].
#[derive(Clone, Debug, PartialEq)]
pub struct Selection<E>(Vec<Candidate<E>>);

impl<E> Selection<E> {
    /// All of them, in the order given.
    pub fn candidates(&self) -> &[Candidate<E>] {
        &self.0
    }

    /// The one with the lowest score, and the first of equals. If its fit reports floors, AIC and
    /// BIC flatter it; cross-validation does not.
    pub fn best(&self) -> &Candidate<E> {
        let best = self.0.iter().min_by(|a, b| a.score.total_cmp(&b.score));
        best.expect("at least one, by construction")
    }
}

/// Fits a model with each number of `states`, in parallel, and scores it.
///
/// ```
/// # use hmmkit::{Chain, Criterion, Hmm, Trainer, emission::Poisson, rand::{SeedableRng, rngs::StdRng}, select_states};
/// let truth = Hmm::new(Chain::ergodic(2, 0.9)?, [Poisson::new(2.0)?, Poisson::new(9.0)?])?;
/// let counts = [truth.sample(&mut StdRng::seed_from_u64(1), 300)?];
///
/// let selection = select_states(1..=3, |states| Trainer::ergodic(states, Poisson::default()), &counts, Criterion::Bic)?;
/// assert_eq!(selection.best().fit.model.states(), 2);
/// # Ok::<(), hmmkit::Error>(())
/// ```
///
/// # Errors
/// As [`Trainer::fit`], and if there are no candidates or too little data for the folds.
pub fn select_states<E: Trainable>(
    states: impl IntoIterator<Item = usize>,
    trainer: impl FnMut(usize) -> Result<Trainer<E>>,
    sequences: &(impl Sequences<E::Observation> + ?Sized),
    criterion: Criterion,
) -> Result<Selection<E>> {
    let trainers = states.into_iter().map(trainer).collect::<Result<Vec<_>>>()?;
    if trainers.is_empty() {
        return Err(Error::Empty("numbers of states to choose from"));
    }
    let candidate = |trainer: &Trainer<E>| {
        let pieces = trainer.pieces(sequences, &Annotations::default())?;
        let fit = trainer.fit_pieces(&pieces)?;
        let score = match criterion {
            Criterion::Aic => fit.aic(),
            Criterion::Bic => fit.bic(),
            Criterion::CrossValidated { folds } => {
                -2.0 * held_out_log_likelihood(trainer, &pieces, folds)?
            }
        };
        Ok(Candidate { fit, score })
    };
    let candidates: Vec<_> = trainers.par_iter().with_max_len(1).map(candidate).collect();
    candidates.into_iter().collect::<Result<_>>().map(Selection)
}
