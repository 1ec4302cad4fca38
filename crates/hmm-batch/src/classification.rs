//! Bayes' rule: `P(class | sequence) ∝ prior · P(sequence | class)`.

use std::borrow::Cow;

/// A classifier's answer for one sequence. Classes are in the order of
/// [`Classifier::labels`](crate::Classifier::labels).
#[derive(Clone, Debug, PartialEq)]
pub struct Classification<'a, L> {
    pub(crate) labels: &'a [L],
    pub(crate) priors: &'a [f64],
    pub(crate) log_likelihoods: Cow<'a, [f64]>,
    pub(crate) has_frames: bool,
}

impl<'a, L> Classification<'a, L> {
    /// The likeliest label, and the first of equals. There is none if the sequence is empty, or no
    /// class can emit it.
    pub fn label(&self) -> Option<&'a L> {
        self.winner().map(|(class, _)| &self.labels[class])
    }

    /// The posterior probability of each class, if there is a [`label`](Self::label).
    pub fn probabilities(&self) -> Option<Vec<f64>> {
        let (_, best) = self.winner()?;
        let odds: Vec<_> = self.log_joints().map(|joint| (joint - best).exp()).collect();
        let total: f64 = odds.iter().sum();
        Some(odds.into_iter().map(|odds| odds / total).collect())
    }

    /// The log-likelihood of the sequence under each class, without the priors.
    pub fn log_likelihoods(&self) -> &[f64] {
        &self.log_likelihoods
    }

    fn log_joints(&self) -> impl Iterator<Item = f64> {
        self.log_likelihoods.iter().zip(self.priors).map(|(score, prior)| score + prior.ln())
    }

    /// The first class with the highest `ln prior + log-likelihood`, and that.
    fn winner(&self) -> Option<(usize, f64)> {
        let possible = self.log_joints().enumerate().filter(|&(_, log)| log > f64::NEG_INFINITY);
        let best = possible.reduce(|best, next| if next.1 > best.1 { next } else { best });
        best.filter(|_| self.has_frames)
    }
}
