//! `p(x) = (1 − π) inner(x)` away from zero. At zero it is `π + (1 − π) inner(0)` for counts, and
//! `π` for a density, which gives no mass to a point.

use rand::{Rng, RngExt};

use crate::emission::{Block, Emission, Safeguards, Sample, Statistics, Trainable};
use crate::parameters::{Range, check, check_length, proportions};
use crate::training::refit;
use crate::{Float, Result};

/// Training leaves both zeros and other values at least this likely.
const LEAST_SHARE: f64 = 1e-10;

/// Extra zeros in one column: with some probability the value is exactly zero, and otherwise it
/// comes from the inner emission.
///
/// ```
/// # use hmmkit::emission::{Emission, Gamma, ZeroInflated};
/// let rain = ZeroInflated::continuous(0.6, Gamma::new(0.8, 5.0)?)?;
/// assert_eq!(rain.log_density(&[0.0]), 0.6_f64.ln());
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ZeroInflated<E> {
    zero_probability: f64,
    inner: E,
    is_counts: bool,
}

impl<E: Emission<Observation = [f64]>> ZeroInflated<E> {
    /// Around a family of counts, whose own zeros add to the extra ones.
    ///
    /// # Errors
    /// Unless `zero_probability` is from 0 to 1 and `inner` observes one column.
    pub fn counts(zero_probability: f64, inner: E) -> Result<Self> {
        Ok(Self { is_counts: true, ..Self::continuous(zero_probability, inner)? })
    }

    /// Around a density, which never gives exactly zero.
    ///
    /// # Errors
    /// Unless `zero_probability` is from 0 to 1 and `inner` observes one column.
    pub fn continuous(zero_probability: f64, inner: E) -> Result<Self> {
        check_length("a frame of the inner emission", inner.width().unwrap_or(1), 1)?;
        Ok(Self {
            zero_probability: check("zero_probability", zero_probability, Range::Probability)?,
            inner,
            is_counts: false,
        })
    }

    /// The probability of an extra zero.
    pub fn zero_probability(&self) -> f64 {
        self.zero_probability
    }

    /// The emission of the other values.
    pub fn inner(&self) -> &E {
        &self.inner
    }

    /// Whether this was made by [`counts`](Self::counts).
    pub fn is_counts(&self) -> bool {
        self.is_counts
    }

    fn log_rest(&self) -> f64 {
        (-self.zero_probability).ln_1p()
    }

    /// The log-probability of a zero, and the share of it that is the inner emission's.
    fn at_zero(&self) -> (f64, f64) {
        let extra = self.zero_probability.ln();
        let own = if self.is_counts {
            self.log_rest() + self.inner.log_density(&[0.0])
        } else {
            f64::NEG_INFINITY
        };
        if own == f64::NEG_INFINITY {
            return (extra, 0.0);
        }
        let total = extra.max(own) + (-(extra - own).abs()).exp().ln_1p();
        (total, (own - total).exp())
    }
}

/// The weights, with those of the zeros multiplied by `share`.
fn thinned(block: Block<'_>, weights: &[f64], share: f64) -> Vec<f64> {
    block
        .column::<f64>(0)
        .iter()
        .zip(weights)
        .map(|(&x, weight)| weight * if x == 0.0 { share } else { 1.0 })
        .collect()
}

impl<E: Emission<Observation = [f64]>> Emission for ZeroInflated<E> {
    type Observation = [f64];

    fn log_density(&self, x: &[f64]) -> f64 {
        if x[0] == 0.0 { self.at_zero().0 } else { self.log_rest() + self.inner.log_density(x) }
    }

    fn width(&self) -> Option<usize> {
        Some(1)
    }

    fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
        self.inner.log_densities(block, out);
        let (zero, rest) = (F::from_f64(self.at_zero().0), F::from_f64(self.log_rest()));
        for (out, &x) in out.iter_mut().zip(block.column::<F>(0)) {
            *out = if x == F::zero() { zero } else { *out + rest };
        }
    }

    fn malformed(&self, x: &[f64]) -> Option<String> {
        self.inner.malformed(x).filter(|_| x[0] != 0.0)
    }
}

impl<E: Sample<Observation = [f64]>> Sample for ZeroInflated<E> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) -> Result<()> {
        x[0] = 0.0;
        if rng.random_bool(self.zero_probability) { Ok(()) } else { self.inner.sample(rng, x) }
    }
}

impl<E: Trainable<Observation = [f64]>> Trainable for ZeroInflated<E> {
    /// The weights of the extra zeros and of the rest, and then the inner emission's statistics.
    fn statistics(&self) -> Statistics {
        Statistics::histogram(2).with_parts([self.inner.statistics()])
    }

    fn accumulate(&self, block: Block<'_>, weights: &[f64], statistics: &mut Statistics) {
        let own = thinned(block, weights, self.at_zero().1);
        let extra: Vec<_> = weights.iter().zip(&own).map(|(weight, own)| weight - own).collect();
        statistics.counts_mut()[0] += block.total(&extra);
        statistics.counts_mut()[1] += block.total(&own);
        self.inner.accumulate(block, &own, &mut statistics.parts_mut()[0]);
    }

    fn update(&mut self, statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<()> {
        // An exact zero or one was given, and stays.
        let is_free = self.zero_probability > 0.0 && self.zero_probability < 1.0;
        if let Some(shares) = proportions(statistics.counts()).filter(|_| is_free) {
            self.zero_probability = shares[0].clamp(LEAST_SHARE, 1.0 - LEAST_SHARE);
        }
        statistics.parts()[0].apply(&mut self.inner, safeguards)
    }

    fn seed(
        &mut self,
        block: Block<'_>,
        weights: &[f64],
        safeguards: &Safeguards<'_>,
        rng: &mut dyn Rng,
    ) -> Result<()> {
        self.zero_probability = 0.5;
        refit(&mut self.inner, block, &thinned(block, weights, 0.0), safeguards, rng)
    }

    fn log_prior(&self) -> f64 {
        self.inner.log_prior()
    }
}
