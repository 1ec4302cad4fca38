//! Families of one column with `ln p(x) = kernel(features(x))`, where only the kernel has parameters.
//!
//! The logarithms, factorials and cosines are all in the features. They are computed once a block
//! for every state of every model, in `f64`, and the first of them are the statistics too.

use std::marker::PhantomData;
use std::rc::Rc;

use hmm_kernels::{Buffer, Kernels};
use rand::Rng;

use super::discrete::count;
use super::special::peak;
use super::{Block, Safeguards, Statistics};
use crate::data::ColumnStore;
use crate::{Float, Result};

/// The least shape that an M-step gives.
pub(super) const LEAST_SHAPE: f64 = 1e-8;

/// The shape or concentration at which the likelihood, which has this `slope`, peaks.
pub(super) fn concentration(
    safeguards: &Safeguards<'_>,
    guess: f64,
    slope: impl Fn(f64) -> f64,
) -> f64 {
    let most = safeguards.most_concentration();
    let unlimited = peak([LEAST_SHAPE, 2.0 * most], guess, slope);
    -safeguards.at_least(-unlimited, -most)
}

pub(super) trait Featured<const N: usize>: Sized + 'static {
    /// Whether the values are counts.
    const COUNTS: bool = false;

    /// A value in the support.
    const TYPICAL: f64 = 1.0;

    fn supports(x: f64) -> bool;

    /// Of a value in the support.
    fn features(x: f64) -> [f64; N];

    /// The same for many. Each of the `columns` holds the values, and gets its feature.
    fn all_features(mut columns: [&mut [f64]; N], _: &dyn Kernels<f64>) {
        for t in 0..columns[0].len() {
            let features = Self::features(columns[0][t]);
            columns.iter_mut().zip(features).for_each(|(column, feature)| column[t] = feature);
        }
    }

    fn kernel(&self, features: [f64; N]) -> f64;

    fn empty_statistics() -> Statistics {
        Statistics::means(N)
    }

    /// The M-step, from the moments of the features.
    fn fitted(statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<Self>;

    /// `None` if the parameters are beyond the sampler.
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<f64>;
}

/// The features of a block.
struct Table<Family> {
    features: ColumnStore,
    /// The frames that have a stand-in's features, and their log-density.
    outside: Vec<(usize, f64)>,
    family: PhantomData<Family>,
}

fn table<const N: usize, Family: Featured<N>>(block: Block<'_>) -> Rc<Table<Family>> {
    block.shared(|| {
        let values = block.column::<f64>(0);
        let is_blurred = |x: f64| Family::COUNTS & count::is_blurred(block, x);
        let is_outside = |x: f64| !Family::supports(x) | is_blurred(x);
        let verdict = |(t, &x)| (t, if is_blurred(x) { f64::NAN } else { f64::NEG_INFINITY });
        // A search that cannot stop early is vectorised.
        let suspects =
            if values.iter().fold(false, |any, &x| any | is_outside(x)) { values } else { &[] };
        let outside = suspects.iter().enumerate().filter(|&(_, &x)| is_outside(x));
        let outside: Vec<_> = outside.map(verdict).collect();

        let mut features = ColumnStore::from_columns(block.len(), N, |_, column| {
            column.copy_from_slice(values);
            outside.iter().for_each(|&(t, _)| column[t] = Family::TYPICAL);
        });
        let mut columns = features.columns_mut();
        let each = std::array::from_fn(move |_| columns.next().expect("N columns"));
        Family::all_features(each, block.kernels());
        Table { features, outside, family: PhantomData }
    })
}

pub(super) fn log_densities<const N: usize, Family: Featured<N>, F: Float>(
    family: &Family,
    block: Block<'_>,
    out: &mut [F],
) {
    let table = table::<N, Family>(block);
    let features = table.features.columns::<f64>();
    let columns: [_; N] = std::array::from_fn(|k| &features.column(k)[..out.len()]);
    for t in 0..out.len() {
        out[t] = F::from_f64(family.kernel(columns.map(|column| column[t])));
    }
    table.outside.iter().for_each(|&(t, log_density)| out[t] = F::from_f64(log_density));
}

pub(super) fn accumulate<const N: usize, Family: Featured<N>>(
    block: Block<'_>,
    weights: &[f64],
    statistics: &mut Statistics,
) {
    let table = table::<N, Family>(block);
    let features = table.features.block(block.backend()).select(0..statistics.mean().len());
    if table.outside.is_empty() {
        return statistics.add_block(features, weights);
    }
    let mut weights = Buffer::from(weights);
    table.outside.iter().for_each(|&(t, _)| weights[t] = 0.0);
    statistics.add_block(features, &weights);
}

/// Implements the public traits, and `Default` from the given arguments of `new`.
macro_rules! featured {
    ($family:ident, default: $($default:expr),*) => {
        const _: () = {
            use $crate::emission::{Block, Emission, Sample, Trainable, discrete::count, featured};

            #[doc = concat!("`new(", stringify!($($default),*), ")`, as a template for training.")]
            impl Default for $family {
                fn default() -> Self {
                    Self::new($($default),*).expect("valid constants")
                }
            }

            impl Emission for $family {
                type Observation = [f64];

                fn log_density(&self, x: &[f64]) -> f64 {
                    if Self::supports(x[0]) { self.kernel(Self::features(x[0])) } else { f64::NEG_INFINITY }
                }

                fn width(&self) -> Option<usize> {
                    Some(1)
                }

                fn log_densities<F: $crate::Float>(&self, block: Block<'_>, out: &mut [F]) {
                    featured::log_densities(self, block, out);
                }

                fn malformed(&self, x: &[f64]) -> Option<String> {
                    count::objection(x).filter(|_| Self::COUNTS)
                }
            }

            impl Sample for $family {
                fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut [f64]) -> Result<()> {
                    let extreme = $crate::Error::CannotSample(concat!("a ", stringify!($family), " with parameters this extreme"));
                    x[0] = self.draw(rng).filter(|x| x.is_finite()).ok_or(extreme)?;
                    Ok(())
                }
            }

            impl Trainable for $family {
                fn statistics(&self) -> Statistics {
                    Self::empty_statistics()
                }

                fn accumulate(&self, block: Block<'_>, weights: &[f64], statistics: &mut Statistics) {
                    featured::accumulate::<_, Self>(block, weights, statistics);
                }

                fn update(&mut self, statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<()> {
                    *self = Self::fitted(statistics, safeguards)?;
                    Ok(())
                }
            }
        };
    };
}
pub(super) use featured;
