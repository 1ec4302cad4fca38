//! `ln p(x) = ln probabilities[x]`, by look-up.

use std::collections::HashSet;
use std::sync::Arc;

use rand::Rng;

use super::count::{Indices, is_count};
use super::simplex::Simplex;
use crate::emission::{Block, Emission, Safeguards, Sample, Statistics, Trainable};
use crate::parameters::{check_length, draw};
use crate::{Error, Float, IntoVector, Result};

/// Up to this many, comparing a vector with every symbol beats indexing.
const FEW_SYMBOLS: usize = 8;

/// One symbol of a declared alphabet: `p(x) = probabilities[x]`. In the data, a symbol is its index.
///
/// Training adds a small pseudocount to each symbol, so one that it never saw stays possible. A
/// probability that is given as zero stays zero.
///
/// ```
/// # use hmmkit::emission::{Categorical, Emission};
/// let island = Categorical::new([0.15, 0.35, 0.35, 0.15])?.with_symbols(["A", "C", "G", "T"])?;
/// assert_eq!(island.encode("G"), Some(2.0));
/// assert_eq!(island.log_density(&[2.0]), 0.35_f64.ln());
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Categorical {
    probabilities: Simplex,
    symbols: Option<Arc<[String]>>,
}

impl Categorical {
    /// From the probability of each symbol.
    ///
    /// # Errors
    /// If one is negative, or their sum is more than 2% from one.
    pub fn new(probabilities: impl IntoVector) -> Result<Self> {
        Ok(Self { probabilities: Simplex::new(probabilities.to_vector())?, symbols: None })
    }

    /// An alphabet of this many equally likely symbols.
    ///
    /// # Errors
    /// If that is zero or above 2²⁴.
    pub fn uniform(symbols: usize) -> Result<Self> {
        Ok(Self { probabilities: Simplex::uniform(symbols)?, symbols: None })
    }

    /// Names the symbols.
    ///
    /// # Errors
    /// Unless there is one name for each, and all differ.
    pub fn with_symbols(self, symbols: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let symbols: Arc<[String]> = symbols.into_iter().map(Into::into).collect();
        check_length("symbols", symbols.len(), self.probabilities().len())?;
        let mut seen = HashSet::new();
        match symbols.iter().find(|&symbol| !seen.insert(symbol)) {
            Some(repeated) => Err(Error::RepeatedSymbol(repeated.clone())),
            None => Ok(Self { symbols: Some(Arc::clone(&symbols)), ..self }),
        }
    }

    /// Sets what training adds to each symbol's count. The default is 0.001; zero gives plain
    /// maximum likelihood.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_pseudocount(self, pseudocount: f64) -> Result<Self> {
        Ok(Self { probabilities: self.probabilities.with_pseudocount(pseudocount)?, ..self })
    }

    /// The probability of each symbol.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities.probabilities
    }

    /// What training adds to each symbol's count.
    pub fn pseudocount(&self) -> f64 {
        self.probabilities.pseudocount
    }

    /// The names of the symbols, if they have any.
    pub fn symbols(&self) -> Option<&[String]> {
        self.symbols.as_deref()
    }

    /// The value that stands for a named symbol in the data.
    pub fn encode(&self, symbol: &str) -> Option<f64> {
        self.symbols()?.iter().position(|name| name == symbol).map(|index| index as f64)
    }

    fn log_probability(&self, x: f64) -> Option<f64> {
        self.probabilities.logs.get(x as usize).copied().filter(|_| is_count(x))
    }
}

impl Emission for Categorical {
    type Observation = [f64];

    fn log_density(&self, x: &[f64]) -> f64 {
        self.log_probability(x[0]).unwrap_or(f64::NEG_INFINITY)
    }

    fn width(&self) -> Option<usize> {
        Some(1)
    }

    fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
        let logs = &self.probabilities.logs[..];
        if logs.len() <= FEW_SYMBOLS && block.is_single() == F::IS_SINGLE {
            return block.kernels().look_up(block.columns(), logs, out);
        }
        for (out, &index) in out.iter_mut().zip(&Indices::of(block).0) {
            *out = F::from_f64(logs.get(index).copied().unwrap_or(f64::NEG_INFINITY));
        }
    }

    fn malformed(&self, x: &[f64]) -> Option<String> {
        let last = self.probabilities().len() - 1;
        self.log_probability(x[0])
            .is_none()
            .then(|| format!("{:?} is not a symbol: a whole number from 0 to {last}", x[0]))
    }
}

impl Sample for Categorical {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) -> Result<()> {
        x[0] = draw(rng, self.probabilities(), 1.0) as f64;
        Ok(())
    }
}

impl Trainable for Categorical {
    fn statistics(&self) -> Statistics {
        self.probabilities.statistics()
    }

    fn accumulate(&self, block: Block<'_>, weights: &[f64], statistics: &mut Statistics) {
        let counts = statistics.counts_mut();
        for (&index, weight) in Indices::of(block).0.iter().zip(weights) {
            if let Some(count) = counts.get_mut(index) {
                *count += weight;
            }
        }
    }

    fn update(&mut self, statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<()> {
        self.probabilities.update(statistics.counts(), safeguards);
        Ok(())
    }

    fn log_prior(&self) -> f64 {
        self.probabilities.log_prior()
    }
}
