//! Bayes' rule over one model for each class: `P(class | sequence) ∝ prior · P(sequence | class)`.

use std::collections::BTreeMap;

use hmm_core::emission::{Emission, Trainable};
use hmm_core::engine::{Piece, check_length, common_width, distribution};
use hmm_core::{Error, Fit, Float, Hmm, IntoVector, Result, Sequences};
use rayon::prelude::*;

use crate::{Annotations, ScoreMatrix, Trainer, score_matrix};

/// One model for each label, with a prior probability.
///
/// ```
/// use hmmkit::{Classifier, Trainer, emission::Normal};
///
/// let sequences = [[0.0, 0.2, 4.9, 5.1], [0.1, 5.2, 5.0, 4.8], [5.0, 5.1, 0.2, -0.1], [4.9, 0.0, 0.1, 0.3]];
/// let trainer = Trainer::left_to_right(2, Normal::default())?;
/// let classifier = Classifier::fit(&trainer, &sequences, &["rise", "rise", "fall", "fall"])?;
///
/// let answers = classifier.classify(&[[0.1, 0.1, 5.0]])?;
/// assert_eq!(answers.label(0), Some(&"rise"));
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Classifier<L, E> {
    labels: Vec<L>,
    models: Vec<Hmm<E>>,
    priors: Vec<f64>,
}

impl<L, E: Emission> Classifier<L, E> {
    /// From a model for each label. All are equally likely beforehand.
    ///
    /// # Errors
    /// If there are none, a label comes twice, or the models differ in width.
    pub fn new(classes: impl IntoIterator<Item = (L, Hmm<E>)>) -> Result<Self>
    where
        L: Ord,
    {
        let (labels, models): (Vec<_>, Vec<_>) = classes.into_iter().unzip();
        if models.is_empty() {
            return Err(Error::Empty("classes"));
        }
        if let Some(places) = positions(&labels).into_values().find(|places| places.len() > 1) {
            return Err(Error::RepeatedLabel { first: places[0], second: places[1] });
        }
        common_width("model", models.iter().map(Hmm::width))?;
        Ok(Self { priors: vec![1.0 / models.len() as f64; models.len()], labels, models })
    }

    /// Trains a model on the sequences of each label. The classes are in the order of the labels,
    /// and their priors are their shares of the sequences.
    ///
    /// # Errors
    /// As [`Trainer::fit`], and unless there is one label for each sequence.
    pub fn fit<S: Sequences<E::Observation> + ?Sized>(
        trainer: &Trainer<E>,
        sequences: &S,
        labels: &[L],
    ) -> Result<Self>
    where
        L: Ord + Clone,
        E: Trainable,
    {
        Ok(Self::fit_reported(trainer, sequences, labels)?.0)
    }

    /// As [`fit`](Self::fit), and also gives the report of each class.
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    pub fn fit_reported<S: Sequences<E::Observation> + ?Sized>(
        trainer: &Trainer<E>,
        sequences: &S,
        labels: &[L],
    ) -> Result<(Self, Vec<Fit<E>>)>
    where
        L: Ord + Clone,
        E: Trainable,
    {
        check_length("labels", labels.len(), sequences.count())?;
        Self::fit_pieces(trainer, &trainer.pieces(sequences, &Annotations::default())?, labels)
    }

    /// The same on some of the sequences that `labels` belong to.
    pub(crate) fn fit_pieces<F: Float>(
        trainer: &Trainer<E>,
        pieces: &[Piece<'_, E::Observation, F>],
        labels: &[L],
    ) -> Result<(Self, Vec<Fit<E>>)>
    where
        L: Ord + Clone,
        E: Trainable,
    {
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        pieces
            .iter()
            .for_each(|piece| classes.entry(&labels[piece.index()]).or_default().push(*piece));
        let (names, members): (Vec<_>, Vec<_>) = classes.into_iter().unzip();
        let fits: Vec<_> = members
            .par_iter()
            .with_max_len(1)
            .map(|members| trainer.finished_fit(members))
            .collect();
        let fits = fits
            .into_iter()
            .enumerate()
            .map(|(class, fit)| fit.map_err(|error| error.in_model(class)))
            .collect::<Result<Vec<_>>>()?;
        let shares: Vec<_> =
            members.iter().map(|members| members.len() as f64 / pieces.len() as f64).collect();
        let models = fits.iter().map(|fit| fit.model.clone());
        Ok((Self::new(names.into_iter().cloned().zip(models))?.with_priors(shares)?, fits))
    }

    /// The same classifier with a prior probability for each class, in the order of [`labels`](Self::labels).
    ///
    /// # Errors
    /// If they are not as many as the classes, or not probabilities that sum to one.
    pub fn with_priors(self, priors: impl IntoVector) -> Result<Self> {
        Ok(Self { priors: distribution("priors", priors.to_vector(), self.models.len())?, ..self })
    }

    /// The label of each class.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The model of each class.
    pub fn models(&self) -> &[Hmm<E>] {
        &self.models
    }

    /// The prior probability of each class.
    pub fn priors(&self) -> &[f64] {
        &self.priors
    }

    pub(crate) fn into_parts(self) -> (Vec<L>, Vec<Hmm<E>>, Vec<f64>) {
        (self.labels, self.models, self.priors)
    }

    /// Scores each sequence under each class.
    ///
    /// # Errors
    /// As [`Hmm::log_likelihood`].
    pub fn classify(
        &self,
        sequences: &(impl Sequences<E::Observation> + ?Sized),
    ) -> Result<Classification<'_, L>> {
        let log_priors = self.priors.iter().map(|prior| prior.ln()).collect();
        Ok(Classification {
            labels: &self.labels,
            log_priors,
            scores: score_matrix(&self.models, sequences)?,
        })
    }
}

/// Where each distinct label occurs.
pub(crate) fn positions<L: Ord>(labels: &[L]) -> BTreeMap<&L, Vec<usize>> {
    let mut positions = BTreeMap::<_, Vec<_>>::new();
    labels
        .iter()
        .enumerate()
        .for_each(|(index, label)| positions.entry(label).or_default().push(index));
    positions
}

/// A classifier's answers for some sequences. One that no class can emit has no answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Classification<'a, L> {
    pub(crate) labels: &'a [L],
    pub(crate) log_priors: Vec<f64>,
    pub(crate) scores: ScoreMatrix,
}

impl<'a, L> Classification<'a, L> {
    /// The likeliest label of one sequence, and the first of equals.
    ///
    /// # Panics
    /// If there is no such sequence.
    pub fn label(&self, sequence: usize) -> Option<&'a L> {
        winner(self.log_joints(sequence)).map(|(class, _)| &self.labels[class])
    }

    /// The same for each sequence in turn.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = Option<&'a L>> {
        (0..self.scores.rows().len()).map(|sequence| self.label(sequence))
    }

    /// The posterior probability of each class for one sequence.
    ///
    /// # Panics
    /// If there is no such sequence.
    pub fn probabilities(&self, sequence: usize) -> Option<Vec<f64>> {
        posterior(self.log_joints(sequence))
    }

    /// The log-likelihoods behind the answers, without the priors.
    pub fn scores(&self) -> &ScoreMatrix {
        &self.scores
    }

    fn log_joints(&self, sequence: usize) -> impl Iterator<Item = f64> + Clone {
        self.scores.row(sequence).iter().zip(&self.log_priors).map(|(score, prior)| score + prior)
    }
}

/// The first class with the highest `ln prior + log-likelihood`, and that; unless all are impossible.
pub(crate) fn winner(log_joints: impl Iterator<Item = f64>) -> Option<(usize, f64)> {
    let possible = log_joints.enumerate().filter(|&(_, joint)| joint > f64::NEG_INFINITY);
    possible.reduce(|best, next| if next.1 > best.1 { next } else { best })
}

pub(crate) fn posterior(log_joints: impl Iterator<Item = f64> + Clone) -> Option<Vec<f64>> {
    let (_, best) = winner(log_joints.clone())?;
    let odds: Vec<_> = log_joints.map(|joint| (joint - best).exp()).collect();
    let total: f64 = odds.iter().sum();
    Some(odds.into_iter().map(|odds| odds / total).collect())
}
