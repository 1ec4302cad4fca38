//! Judging a fit by data that it has not seen.

use hmm_core::emission::Trainable;
use hmm_core::engine::{Piece, check_length};
use hmm_core::{Error, Float, Result, Sequences};

use super::expectation::Expecter;
use super::{Annotations, Trainer};
use crate::Classifier;
use crate::classifier::{positions, share_right};

/// The answers of [`Classifier::cross_validate`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CrossValidation<L> {
    /// The label of each sequence, from a classifier that was not trained on it.
    pub predictions: Vec<Option<L>>,
    /// The share of them that is right.
    pub accuracy: f64,
}

impl<L: Ord + Clone, E: Trainable> Classifier<L, E> {
    /// Deals each label's sequences out to `folds` folds in turn, and classifies each fold with a
    /// classifier that was trained on the others.
    ///
    /// # Errors
    /// As [`fit`](Self::fit), and unless there are from 2 folds to as many as sequences.
    pub fn cross_validate(
        trainer: &Trainer<E>,
        sequences: &(impl Sequences<E::Observation> + ?Sized),
        labels: &[L],
        folds: usize,
    ) -> Result<CrossValidation<L>> {
        check_length("labels", labels.len(), sequences.count())?;
        check_folds(folds, labels.len())?;
        let pieces = trainer.pieces(sequences, &Annotations::default())?;
        let mut fold_of = vec![0; labels.len()];
        positions(labels)
            .into_values()
            .flatten()
            .enumerate()
            .for_each(|(turn, sequence)| fold_of[sequence] = turn % folds);

        let mut predictions = vec![None; labels.len()];
        for fold in 0..folds {
            let (held_out, training): (Vec<_>, Vec<_>) =
                pieces.iter().partition(|piece| fold_of[piece.index()] == fold);
            let (classifier, _) = Self::fit_pieces(trainer, &training, labels)?;
            // Scoring all of them costs less than one iteration of training.
            let answers = classifier.classify_all(sequences)?;
            held_out
                .iter()
                .map(Piece::index)
                .for_each(|sequence| predictions[sequence] = answers[sequence].label().cloned());
        }
        let accuracy = share_right(predictions.iter().map(Option::as_ref), labels);
        Ok(CrossValidation { accuracy, predictions })
    }
}

fn check_folds(folds: usize, most: usize) -> Result<()> {
    if (2..=most).contains(&folds) {
        return Ok(());
    }
    Err(Error::InvalidParameter {
        name: "folds".into(),
        value: folds as f64,
        expected: "at least 2, and no more than the data can fill",
    })
}

/// See [`Criterion::CrossValidated`](super::Criterion::CrossValidated).
pub(super) fn held_out_log_likelihood<E: Trainable, F: Float>(
    trainer: &Trainer<E>,
    pieces: &[Piece<'_, E::Observation, F>],
    folds: usize,
) -> Result<f64> {
    let is_cut = pieces.len() < folds;
    let chain = trainer.model.chain();
    let may_cut = chain.end().is_none() && !chain.initial().contains(&0.0);
    if is_cut && !may_cut {
        return Err(Error::Conflict(
            "there are fewer sequences than folds, and they cannot be cut: the chain has end probabilities, or cannot start in every state",
        ));
    }
    let longest = pieces.iter().map(Piece::len).max().unwrap_or(0);
    check_folds(folds, pieces.len().max(longest))?;
    let parts = if is_cut { folds } else { 1 };
    let cut = |piece: &Piece<'_, _, _>, part: usize| piece.len() * part / parts;
    let stretches: Vec<_> = pieces
        .iter()
        .flat_map(|piece| {
            (0..parts).map(move |part| piece.window(cut(piece, part)..cut(piece, part + 1)))
        })
        .collect();

    let mut total = 0.0;
    for fold in 0..folds {
        let side = |held_out: bool| {
            stretches
                .iter()
                .enumerate()
                .filter(|(turn, _)| (turn % folds == fold) == held_out)
                .map(|(_, piece)| *piece)
                .collect::<Vec<_>>()
        };
        let mut model = trainer.finished_fit(&side(false))?.model;
        if is_cut {
            let seen = Expecter::new(side(false), model.chain(), false).expect(&model)?;
            let shares: Vec<_> =
                seen.occupancy().iter().map(|frames| frames / seen.frame_count()).collect();
            let chain = model.chain().clone().with_initial(shares)?;
            model = model.with_chain(chain)?;
        }
        total += match Expecter::new(side(true), model.chain(), false).expect(&model) {
            Err(Error::Impossible(_)) => f64::NEG_INFINITY,
            expectation => expectation?.log_likelihood(),
        };
    }
    Ok(total)
}
