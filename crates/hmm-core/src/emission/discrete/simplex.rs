//! Probabilities that sum to one, fitted as `(count + pseudocount) / total`.
//!
//! That is the mode under a Dirichlet prior, whose logarithm is `pseudocount · Σ ln p`. Zeros stay zeros.

use crate::Result;
use crate::emission::{Safeguards, Statistics};
use crate::parameters::{Range, check, check_count, distribution, proportions};

/// Small enough to leave seen symbols alone, and it keeps the others possible.
const PSEUDOCOUNT: f64 = 1e-3;
/// The most outcomes. `f32` can still tell them apart.
const MOST_OUTCOMES: usize = 1 << 24;

#[derive(Clone, PartialEq)]
pub(super) struct Simplex {
    pub probabilities: Vec<f64>,
    pub logs: Vec<f64>,
    pub pseudocount: f64,
}

impl Simplex {
    pub fn new(probabilities: Vec<f64>) -> Result<Self> {
        let len = check_count("symbols", probabilities.len(), MOST_OUTCOMES)?;
        Ok(Self::from_valid(distribution("probabilities", probabilities, len)?, PSEUDOCOUNT))
    }

    pub fn uniform(len: usize) -> Result<Self> {
        Self::new(vec![1.0 / len as f64; check_count("symbols", len, MOST_OUTCOMES)?])
    }

    fn from_valid(probabilities: Vec<f64>, pseudocount: f64) -> Self {
        Self {
            logs: probabilities.iter().map(|probability| probability.ln()).collect(),
            probabilities,
            pseudocount,
        }
    }

    pub fn with_pseudocount(self, pseudocount: f64) -> Result<Self> {
        Ok(Self { pseudocount: check("pseudocount", pseudocount, Range::NonNegative)?, ..self })
    }

    pub fn statistics(&self) -> Statistics {
        let possible = self.probabilities.iter().filter(|&&probability| probability > 0.0).count();
        Statistics::histogram(self.probabilities.len()).with_parameters(possible - 1)
    }

    pub fn update(&mut self, counts: &[f64], safeguards: &Safeguards<'_>) {
        let own = if safeguards.settings.plain { 0.0 } else { self.pseudocount };
        let pseudocount = if safeguards.provisional { own.max(PSEUDOCOUNT) } else { own };
        let padded =
            |(count, &old): (&f64, &f64)| if old > 0.0 { count + pseudocount } else { 0.0 };
        if let Some(fitted) =
            proportions(&counts.iter().zip(&self.probabilities).map(padded).collect::<Vec<_>>())
        {
            *self = Self::from_valid(fitted, self.pseudocount);
        }
    }

    pub fn log_prior(&self) -> f64 {
        self.pseudocount * self.logs.iter().filter(|log| log.is_finite()).sum::<f64>()
    }
}

impl std::fmt::Debug for Simplex {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} with a pseudocount of {:?}", self.probabilities, self.pseudocount)
    }
}
