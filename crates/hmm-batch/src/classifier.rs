//! A model for each class: training them, and scoring sequences under them.

use std::collections::BTreeMap;

use hmm_core::emission::{Emission, Observation, Trainable};
use hmm_core::engine::{Piece, check_length, common_width, distribution};
use hmm_core::{Error, Fit, Float, Hmm, IntoVector, Result, Sequence, Sequences};
use rayon::prelude::*;

use crate::{Annotations, Classification, Trainer, score_matrix};

/// One model for each label, with a prior probability.
///
/// ```
/// use hmmkit::{Classifier, Trainer, emission::Normal};
///
/// let sequences = [[0.0, 0.2, 4.9, 5.1], [0.1, 5.2, 5.0, 4.8], [5.0, 5.1, 0.2, -0.1], [4.9, 0.0, 0.1, 0.3]];
/// let labels = ["rise", "rise", "fall", "fall"];
/// let trainer = Trainer::left_to_right(2, Normal::default())?;
/// let classifier = Classifier::fit(&trainer, &sequences, &labels)?;
///
/// assert_eq!(classifier.classify(&[0.1, 0.1, 5.0])?.label(), Some(&"rise"));
/// assert_eq!(classifier.accuracy(&sequences, &labels)?, 1.0);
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

    /// The same classifier with each label and each model converted. The labels must stay distinct,
    /// and the models of one width.
    #[doc(hidden)]
    pub fn map<M>(
        self,
        label: impl FnMut(L) -> M,
        model: impl FnMut(Hmm<E>) -> Hmm<E>,
    ) -> Classifier<M, E> {
        Classifier {
            labels: self.labels.into_iter().map(label).collect(),
            models: self.models.into_iter().map(model).collect(),
            priors: self.priors,
        }
    }

    /// Scores one sequence under each class.
    ///
    /// # Errors
    /// As [`Hmm::log_likelihood`].
    pub fn classify(
        &self,
        sequence: &(impl Sequence<E::Observation> + ?Sized),
    ) -> Result<Classification<'_, L>> {
        let score = |(class, model): (usize, &Hmm<E>)| {
            model.log_likelihood(sequence).map_err(|error| error.in_model(class))
        };
        let scores = self.models.iter().enumerate().map(score).collect::<Result<_>>()?;
        Ok(self.answer(scores, E::Observation::len(sequence.view())))
    }

    /// [`classify`](Self::classify) for each sequence, on all cores.
    ///
    /// # Errors
    /// As [`Hmm::log_likelihood`].
    pub fn classify_all(
        &self,
        sequences: &(impl Sequences<E::Observation> + ?Sized),
    ) -> Result<Vec<Classification<'_, L>>> {
        let answer = |(index, scores): (usize, &[f64])| {
            self.answer(scores.to_vec(), E::Observation::len(sequences.sequence(index)))
        };
        Ok(score_matrix(&self.models, sequences)?.rows().enumerate().map(answer).collect())
    }

    /// The share of `sequences` that get their own label, from 0 to 1.
    ///
    /// # Errors
    /// As [`classify_all`](Self::classify_all), if there are no sequences, and unless there is one
    /// label for each.
    pub fn accuracy(
        &self,
        sequences: &(impl Sequences<E::Observation> + ?Sized),
        labels: &[L],
    ) -> Result<f64>
    where
        L: PartialEq,
    {
        check_length("labels", labels.len(), sequences.count())?;
        if labels.is_empty() {
            return Err(Error::Empty("sequences to classify"));
        }
        Ok(share_right(self.classify_all(sequences)?.iter().map(Classification::label), labels))
    }

    fn answer(&self, log_likelihoods: Vec<f64>, frames: usize) -> Classification<'_, L> {
        Classification {
            labels: &self.labels,
            priors: &self.priors,
            log_likelihoods: log_likelihoods.into(),
            has_frames: frames > 0,
        }
    }
}

/// The share of `labels` that equal their prediction.
pub(crate) fn share_right<'a, L: PartialEq>(
    predictions: impl Iterator<Item = Option<&'a L>>,
    labels: &'a [L],
) -> f64 {
    let right = predictions.zip(labels).filter(|&(prediction, label)| prediction == Some(label));
    right.count() as f64 / labels.len() as f64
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
