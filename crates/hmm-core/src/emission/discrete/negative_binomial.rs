//! `ln p(x) = ln Γ(x + r) − ln Γ(r) − ln x! − r ln(1 + mean / r) − x ln(1 + r / mean)`.
//!
//! The M-step for `r` needs `Σ w ln Γ(x + r)` as a function of `r`, which no moment gives. So counts
//! go in a histogram, rounded up to `u` with six significant bits. What rounding leaves out,
//! `ln Γ(x + r) − ln Γ(u + r)`, is convex in `r` and so above its tangent at the current `r`.
//! Maximising with that tangent never lowers the likelihood, and is exact for counts up to 64.

use std::fmt;
use std::sync::{Arc, OnceLock};

use rand::{Rng, RngExt};

use super::count::{self, Indices, is_count};
use crate::emission::featured::LEAST_SHAPE;
use crate::emission::special::{digamma, ln_factorial, ln_rising, peak};
use crate::emission::{Block, Emission, Safeguards, Sample, Statistics, Trainable};
use crate::parameters::{Range, check};
use crate::{Error, Float, Result};

/// Small counts have their terms in a table, which is made a page at a time.
const PAGE: usize = 32;
const PAGES: usize = 32;
/// Each doubling of the count has `2^BIN_BITS` bins.
const BIN_BITS: u32 = 5;
/// Counts up to this have a bin each.
const EXACT: usize = 2 << BIN_BITS;
const BINS: usize = ((f64::MANTISSA_DIGITS - BIN_BITS + 1) as usize) << BIN_BITS;

/// Counts that vary more than a Poisson's: `variance = mean + mean² / size`, and
/// `p(x) = Γ(x + size) / (Γ(size) x!) · qˣ (1 − q)^size` with `q = mean / (mean + size)`.
///
/// ```
/// # use hmmkit::emission::{Emission, NegativeBinomial};
/// let geometric = NegativeBinomial::new(1.0, 1.0)?;
/// assert!((geometric.log_density(&[2.0]) - 0.125_f64.ln()).abs() < 1e-14);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone)]
pub struct NegativeBinomial {
    mean: f64,
    size: f64,
    log_zero: f64,
    log_odds: f64,
    log_probabilities: Table,
    tangents: Table,
}

#[derive(Clone, Default)]
struct Table(Arc<[OnceLock<Box<[f64; PAGE]>>; PAGES]>);

impl Table {
    #[inline]
    fn get(&self, count: usize, term: impl Fn(usize) -> f64) -> Option<f64> {
        let page = || Box::new(std::array::from_fn(|k| term(count / PAGE * PAGE + k)));
        Some(self.0.get(count / PAGE)?.get_or_init(page)[count % PAGE])
    }
}

impl NegativeBinomial {
    /// From the mean and the size, also called `r` or the dispersion. A large size gives a Poisson.
    ///
    /// # Errors
    /// Unless both are positive and finite.
    pub fn new(mean: f64, size: f64) -> Result<Self> {
        let (mean, size) = (check("mean", mean, Range::Shape)?, check("size", size, Range::Shape)?);
        // ln(1 + a / b), where the ratio may overflow.
        let ln_1p = |a: f64, b: f64| if a > b { (a + b).ln() - b.ln() } else { (a / b).ln_1p() };
        let (log_zero, log_odds) = (-size * ln_1p(mean, size), -ln_1p(size, mean));
        Ok(Self {
            mean,
            size,
            log_zero,
            log_odds,
            log_probabilities: Table::default(),
            tangents: Table::default(),
        })
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The size.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// The slope in `r` of what rounding `count` up leaves out.
    fn tangent(&self, count: usize) -> f64 {
        let rounded = top(bin(count as u64));
        if rounded == count as f64 {
            0.0
        } else {
            digamma(count as f64 + self.size) - digamma(rounded + self.size)
        }
    }
}

/// The bin of a count. Bin 0 holds zero alone.
fn bin(count: u64) -> usize {
    let Some(below) = count.checked_sub(1) else { return 0 };
    let shift = (below | 1).ilog2().saturating_sub(BIN_BITS);
    1 + ((u64::from(shift) << BIN_BITS) + (below >> shift)) as usize
}

/// The largest count in a bin.
fn top(bin: usize) -> f64 {
    let shift = (bin.saturating_sub(1) >> BIN_BITS).saturating_sub(1);
    (((bin - (shift << BIN_BITS)) as u64) << shift) as f64
}

impl Emission for NegativeBinomial {
    type Observation = [f64];

    fn log_density(&self, x: &[f64]) -> f64 {
        if !is_count(x[0]) {
            return f64::NEG_INFINITY;
        }
        ln_rising(self.size, x[0]) - ln_factorial(x[0]) + x[0] * self.log_odds + self.log_zero
    }

    fn width(&self) -> Option<usize> {
        Some(1)
    }

    fn log_densities<F: Float>(&self, block: Block<'_>, out: &mut [F]) {
        let tabled = |index| self.log_probabilities.get(index, |x| self.log_density(&[x as f64]));
        let untabled =
            |x: f64| if count::is_blurred(block, x) { f64::NAN } else { self.log_density(&[x]) };
        for ((out, &index), &x) in out.iter_mut().zip(&Indices::of(block).0).zip(block.column(0)) {
            *out = F::from_f64(tabled(index).unwrap_or_else(|| untabled(x)));
        }
    }

    fn malformed(&self, x: &[f64]) -> Option<String> {
        count::objection(x)
    }
}

impl Sample for NegativeBinomial {
    /// A Poisson whose rate is gamma-distributed.
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) -> Result<()> {
        let rate = rand_distr::Gamma::new(self.size, self.mean / self.size)
            .ok()
            .map(|gamma| rng.sample(gamma));
        let poisson =
            rate.and_then(|rate| rand_distr::Poisson::new(rate.max(f64::MIN_POSITIVE)).ok());
        x[0] = rng.sample(
            poisson
                .ok_or(Error::CannotSample("a NegativeBinomial with parameters this extreme"))?,
        );
        Ok(())
    }
}

impl Trainable for NegativeBinomial {
    /// The histogram, and then the means of the count and of the tangent.
    fn statistics(&self) -> Statistics {
        Statistics::histogram(BINS + 1).with_parts([Statistics::means(2)]).with_parameters(2)
    }

    fn accumulate(&self, block: Block<'_>, weights: &[f64], statistics: &mut Statistics) {
        let tangent = |count| self.tangent(count);
        let (bins, mut total, mut sums) = (statistics.counts_mut(), 0.0, [0.0; 2]);
        for (&count, weight) in
            Indices::of(block).0.iter().zip(weights).filter(|(count, _)| **count != usize::MAX)
        {
            bins[bin(count as u64)] += weight;
            total += weight;
            sums[0] += weight * count as f64;
            if count > EXACT {
                sums[1] +=
                    weight * self.tangents.get(count, tangent).unwrap_or_else(|| tangent(count));
            }
        }
        statistics.parts_mut()[0].add(&sums.map(|sum| sum / total), total);
    }

    fn update(&mut self, statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<()> {
        let moments = &statistics.parts()[0];
        let (mean, tangent) = (moments.mean()[0].max(count::LEAST_MEAN), moments.mean()[1]);
        let (exact, rounded) = statistics.counts().split_at(EXACT + 1);
        // ψ(x + r) − ψ(r) is the sum of 1 / (j + r) over j < x, so small counts need only their tails.
        let mut tails: Vec<_> = exact[1..].iter().map(|weight| weight / moments.weight()).collect();
        (1..EXACT).rev().for_each(|count| tails[count - 1] += tails[count]);
        let filled = (EXACT + 1..).zip(rounded).filter(|(_, weight)| **weight > 0.0);
        let bins: Vec<_> =
            filled.map(|(bin, weight)| (top(bin), weight / moments.weight())).collect();
        let slope = |size: f64| {
            let small = (0..).zip(&tails).map(|(j, tail)| tail / (f64::from(j) + size));
            let base = digamma(size);
            let large = bins.iter().map(|(count, share)| share * (digamma(count + size) - base));
            small.chain(large).sum::<f64>() + tangent - (mean / size).ln_1p()
        };
        // The search goes uphill from here, so rounding noise near the Poisson limit cannot mislead.
        let ends = [LEAST_SHAPE.min(self.size), safeguards.most_concentration().max(self.size)];
        *self = Self::new(mean, peak(ends, self.size, slope))?;
        Ok(())
    }
}

/// `new(1.0, 1.0)`, as a template for training.
impl Default for NegativeBinomial {
    fn default() -> Self {
        Self::new(1.0, 1.0).expect("valid constants")
    }
}

impl PartialEq for NegativeBinomial {
    fn eq(&self, other: &Self) -> bool {
        (self.mean, self.size) == (other.mean, other.size)
    }
}

impl fmt::Debug for NegativeBinomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NegativeBinomial")
            .field("mean", &self.mean)
            .field("size", &self.size)
            .finish()
    }
}

#[test]
fn a_count_rounds_up_to_the_top_of_its_bin() {
    for count in (0..5000).chain([(1 << 40) + 1, 1 << 53]) {
        let bin = bin(count);
        assert!(
            bin <= BINS && top(bin) >= count as f64 && (bin == 0 || top(bin - 1) < count as f64)
        );
        assert!(top(bin) <= if count <= 64 { count as f64 } else { 1.032 * count as f64 });
    }
}
