//! `ln p(x) = ln n! + Σ (xₖ ln pₖ − ln xₖ!)`, with `n = Σ xₖ`.
//!
//! With fixed trials, the missing columns of a frame merge into one cell that holds the remaining
//! trials. Otherwise their total is unknown, and the observed columns are a multinomial of their own.

use rand::{Rng, RngExt};

use super::count::{self, is_count};
use super::simplex::Simplex;
use crate::emission::special::ln_factorial;
use crate::emission::{Block, Emission, Safeguards, Sample, Statistics, Trainable, in_double};
use crate::parameters::check_width;
use crate::{Error, Float, IntoVector, Result};

/// Stands for `ln 0` in a dot product, where `0 · -inf` would be NaN. No real sum comes near it.
const LOG_ZERO: f64 = -1e200;

/// Counts of several outcomes, one a column: `p(x) = n! Π pₖ^xₖ / xₖ!`.
///
/// The number of trials `n` is each frame's own total, unless [`with_trials`](Self::with_trials)
/// fixes it. Training adds a small pseudocount, as for a [`Categorical`](super::Categorical).
///
/// ```
/// # use hmmkit::emission::{Emission, Multinomial};
/// let coin = Multinomial::new([0.5, 0.5])?;
/// assert!((coin.log_density(&[2.0, 1.0]) - 0.375_f64.ln()).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Multinomial {
    probabilities: Simplex,
    trials: Option<u32>,
}

/// For each frame of a block: its total, and `ln n! − Σ ln xₖ!`. That is `-inf` for a malformed
/// frame, and NaN for one with a gap.
struct Totals(Vec<(f64, f64)>);

impl Multinomial {
    /// From the probability of each outcome.
    ///
    /// # Errors
    /// If one is negative, or their sum is more than 2% from one.
    pub fn new(probabilities: impl IntoVector) -> Result<Self> {
        let probabilities = probabilities.to_vector();
        check_width(probabilities.len())?;
        Ok(Self { probabilities: Simplex::new(probabilities)?, trials: None })
    }

    /// This many equally likely outcomes.
    ///
    /// # Errors
    /// If that is zero or above [`MAX_WIDTH`](crate::MAX_WIDTH).
    pub fn uniform(outcomes: usize) -> Result<Self> {
        Ok(Self { probabilities: Simplex::uniform(check_width(outcomes)?)?, trials: None })
    }

    /// Fixes the total of every frame. Sampling needs this.
    pub fn with_trials(self, trials: u32) -> Self {
        Self { trials: Some(trials), ..self }
    }

    /// As [`Categorical::with_pseudocount`](super::Categorical::with_pseudocount).
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_pseudocount(self, pseudocount: f64) -> Result<Self> {
        Ok(Self { probabilities: self.probabilities.with_pseudocount(pseudocount)?, ..self })
    }

    /// The probability of each outcome.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities.probabilities
    }

    /// The fixed total, if there is one.
    pub fn trials(&self) -> Option<u32> {
        self.trials
    }

    /// What training adds to each outcome's count.
    pub fn pseudocount(&self) -> f64 {
        self.probabilities.pseudocount
    }

    /// The observed total, and the probabilities of the observed and of the missing columns.
    fn split(&self, x: &[f64]) -> (f64, f64, f64) {
        x.iter().zip(self.probabilities()).fold((0.0, 0.0, 0.0), |(total, seen, unseen), (x, p)| {
            if x.is_nan() { (total, seen, unseen + p) } else { (total + x, seen + p, unseen) }
        })
    }

    fn totals(block: Block<'_>) -> std::rc::Rc<Totals> {
        block.shared(|| {
            let mut totals = vec![(0.0, 0.0); block.len()];
            for column in 0..block.width() {
                for ((total, base), &x) in totals.iter_mut().zip(block.column::<f64>(column)) {
                    *total += x;
                    *base -= if is_count(x) { ln_factorial(x) } else { f64::INFINITY };
                }
            }
            let finish = |(total, base): (f64, f64)| {
                (total, if base.is_finite() { base + ln_factorial(total) } else { base + total })
            };
            Totals(totals.into_iter().map(finish).collect())
        })
    }

    fn allows(&self, total: f64) -> bool {
        self.trials.is_none_or(|trials| f64::from(trials) == total)
    }
}

/// `ln(pˣ / x!)`.
fn cell(x: f64, log: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x * log - ln_factorial(x) }
}

impl Emission for Multinomial {
    type Observation = [f64];

    fn log_density(&self, x: &[f64]) -> f64 {
        if self.malformed(x).is_some() {
            return f64::NEG_INFINITY;
        }
        let cells: f64 = x
            .iter()
            .zip(&self.probabilities.logs)
            .filter(|(x, _)| !x.is_nan())
            .map(|(&x, &log)| cell(x, log))
            .sum();
        let (total, seen, unseen) = self.split(x);
        match self.trials.map(f64::from) {
            Some(trials) => ln_factorial(trials) + cells + cell(trials - total, unseen.ln()),
            None if unseen == 0.0 || seen == 0.0 => ln_factorial(total) + cells,
            None => cells - cell(total, seen.ln()),
        }
    }

    fn width(&self) -> Option<usize> {
        Some(self.probabilities().len())
    }

    fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
        let logs: Vec<_> = self.probabilities.logs.iter().map(|log| log.max(LOG_ZERO)).collect();
        in_double(out, |out| {
            block.kernels().affine(block.columns(), &logs, 0.0, out);
            let totals = Self::totals(block);
            for (out, &(total, base)) in out.iter_mut().zip(&totals.0) {
                *out = if count::is_blurred(block, total) {
                    f64::NAN
                } else if base.is_finite() && *out > LOG_ZERO && self.allows(total) {
                    *out + base
                } else {
                    f64::NEG_INFINITY
                };
            }
            if block.has_missing() {
                let frames = out.iter_mut().zip(block.frames()).zip(&totals.0);
                let partial = frames.filter(|(_, (total, _))| total.is_nan());
                partial.for_each(|((out, x), _)| *out = self.log_density(x));
            }
        });
    }

    fn malformed(&self, x: &[f64]) -> Option<String> {
        count::objection(x).or_else(|| {
            let (trials, total) = (f64::from(self.trials?), self.split(x).0);
            let fits = total == trials || (total < trials && x.iter().any(|x| x.is_nan()));
            (!fits).then(|| format!("the counts sum to {total}, but there are {trials} trials"))
        })
    }
}

impl Sample for Multinomial {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) -> Result<()> {
        let mut left = u64::from(
            self.trials.ok_or(Error::CannotSample("a Multinomial with no number of trials"))?,
        );
        // Each count is binomial given the later ones. `x` first holds the cumulative probabilities.
        let mut cumulative = 0.0;
        for (x, probability) in x.iter_mut().zip(self.probabilities()) {
            cumulative += probability;
            *x = cumulative;
        }
        for (x, probability) in x.iter_mut().zip(self.probabilities()).rev() {
            let count = rand_distr::Binomial::new(left, probability / *x)
                .map_or(0, |binomial| rng.sample(binomial));
            (*x, left) = (count as f64, left - count);
        }
        Ok(())
    }
}

impl Trainable for Multinomial {
    fn statistics(&self) -> Statistics {
        self.probabilities.statistics()
    }

    fn accumulate(&self, block: Block<'_>, weights: &[f64], statistics: &mut Statistics) {
        let counts = statistics.counts_mut();
        if Self::totals(block).0.iter().all(|&(total, base)| base.is_finite() && self.allows(total))
        {
            let mut means = vec![0.0; counts.len()];
            let weight = block.kernels().moments(block.columns(), weights, &mut means, &mut []);
            return counts.iter_mut().zip(means).for_each(|(count, mean)| *count += weight * mean);
        }
        for (x, weight) in block.frames().zip(weights).filter(|(x, _)| self.malformed(x).is_none())
        {
            // A missing count is expected to be this many times its probability.
            let (total, seen, unseen) = self.split(x);
            let multiple =
                self.trials.map_or(total / seen, |trials| (f64::from(trials) - total) / unseen);
            let multiple = if multiple.is_finite() { multiple } else { 0.0 };
            for ((count, x), probability) in counts.iter_mut().zip(x).zip(self.probabilities()) {
                *count += weight * if x.is_nan() { multiple * probability } else { *x };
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
