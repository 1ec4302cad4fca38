//! `p(1) = probability` and `p(0) = 1 − probability`: a categorical of two symbols.

use rand::Rng;

use super::Categorical;
use crate::emission::{Block, Emission, Safeguards, Sample, Statistics, Trainable};
use crate::parameters::{Range, check};
use crate::{Float, Result};

/// A yes or no, written as 1 or 0: `p(1) = probability`. It trains as a [`Categorical`] does.
///
/// ```
/// # use hmmkit::emission::{Bernoulli, Emission};
/// assert_eq!(Bernoulli::new(0.25)?.log_density(&[0.0]), 0.75_f64.ln());
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Bernoulli(Categorical);

impl Bernoulli {
    /// From the probability of a 1.
    ///
    /// # Errors
    /// Unless it is from 0 to 1.
    pub fn new(probability: f64) -> Result<Self> {
        Categorical::new([
            1.0 - check("probability", probability, Range::Probability)?,
            probability,
        ])
        .map(Self)
    }

    /// As [`Categorical::with_pseudocount`].
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_pseudocount(self, pseudocount: f64) -> Result<Self> {
        self.0.with_pseudocount(pseudocount).map(Self)
    }

    /// The probability of a 1.
    pub fn probability(&self) -> f64 {
        self.0.probabilities()[1]
    }

    /// What training adds to the count of each outcome.
    pub fn pseudocount(&self) -> f64 {
        self.0.pseudocount()
    }
}

/// A fair coin.
impl Default for Bernoulli {
    fn default() -> Self {
        Self::new(0.5).expect("a valid constant")
    }
}

impl Trainable for Bernoulli {
    fn statistics(&self) -> Statistics {
        self.0.statistics()
    }

    fn accumulate(&self, block: Block<'_>, weights: &[f64], statistics: &mut Statistics) {
        self.0.accumulate(block, weights, statistics);
    }

    fn update(&mut self, statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<()> {
        self.0.update(statistics, safeguards)
    }

    fn log_prior(&self) -> f64 {
        self.0.log_prior()
    }
}

crate::emission::forward_scoring!([] Bernoulli, [f64], []);
