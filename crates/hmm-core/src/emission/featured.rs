//! Families of one column with `ln p(x) = base(x) + kernel(features(x))`, where only the kernel has
//! parameters.
//!
//! The logarithms, factorials and cosines are all in `base` and `features`. They are computed once
//! a block for every state of every model, in `f64`, and the features are the statistics too.

use std::marker::PhantomData;
use std::rc::Rc;

use rand::Rng;

use super::discrete::count;
use super::special::peak;
use super::{Block, Safeguards, Statistics};
use crate::data::ColumnStore;
use crate::{Float, Result};

/// The least shape that an M-step gives.
pub(super) const LEAST_SHAPE: f64 = 1e-8;

/// The shape or concentration at which the likelihood, which has this `slope`, peaks.
pub(super) fn concentration(safeguards: &Safeguards<'_>, slope: impl Fn(f64) -> f64) -> f64 {
    let most = safeguards.most_concentration();
    let unlimited = peak(LEAST_SHAPE, 2.0 * most, slope);
    -safeguards.at_least(-unlimited, -most)
}

pub(super) trait Featured<const N: usize>: Sized + 'static {
    /// Whether the values are counts.
    const COUNTS: bool = false;

    /// `base(x)` and `features(x)`, or `None` outside the support.
    fn features(x: f64) -> Option<(f64, [f64; N])>;

    fn kernel(&self, features: [f64; N]) -> f64;

    fn empty_statistics() -> Statistics {
        Statistics::means(N)
    }

    /// The M-step, from the moments of the features. The safeguards' columns are the features.
    fn fitted(statistics: &Statistics, safeguards: &Safeguards<'_>) -> Result<Self>;

    /// `None` if the parameters are beyond the sampler.
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<f64>;
}

/// The features of a block. Outside the support they are zero, and the base is `-inf`.
struct Table<Family> {
    features: ColumnStore,
    bases: Vec<f64>,
    all_supported: bool,
    family: PhantomData<Family>,
}

fn table<const N: usize, Family: Featured<N>>(block: Block<'_>) -> Rc<Table<Family>> {
    block.shared(|| {
        let row = |&x: &f64| match Family::features(x) {
            _ if Family::COUNTS && count::is_blurred(block, x) => (f64::NAN, [0.0; N]),
            features => features.unwrap_or((f64::NEG_INFINITY, [0.0; N])),
        };
        let (bases, rows): (Vec<_>, Vec<_>) = block.column(0).iter().map(row).unzip();
        let column = |k: usize, values: &mut [f64]| {
            values.iter_mut().zip(&rows).for_each(|(value, row)| *value = row[k])
        };
        Table {
            features: ColumnStore::from_columns(block.len(), N, column),
            all_supported: block.kernels().all_finite(&bases),
            bases,
            family: PhantomData,
        }
    })
}

pub(super) fn log_densities<const N: usize, Family: Featured<N>, F: Float>(
    family: &Family,
    block: Block<'_>,
    out: &mut [F],
) {
    let table = table::<N, Family>(block);
    let (bases, features) = (&table.bases[..out.len()], table.features.columns::<f64>());
    let columns: [_; N] = std::array::from_fn(|k| &features.column(k)[..bases.len()]);
    for (t, (out, base)) in out.iter_mut().zip(bases).enumerate() {
        *out = F::from_f64(base + family.kernel(columns.map(|column| column[t])));
    }
}

pub(super) fn accumulate<const N: usize, Family: Featured<N>>(
    block: Block<'_>,
    weights: &[f64],
    statistics: &mut Statistics,
) {
    let table = table::<N, Family>(block);
    let features = table.features.block(block.backend());
    if table.all_supported {
        return statistics.add_block(features, weights);
    }
    let supported = |(weight, base): (&f64, &f64)| if base.is_finite() { *weight } else { 0.0 };
    statistics
        .add_block(features, &weights.iter().zip(&table.bases).map(supported).collect::<Vec<_>>());
}

pub(super) fn fitted<const N: usize, Family: Featured<N>>(
    statistics: &Statistics,
    safeguards: &Safeguards<'_>,
) -> Result<Family> {
    let table = table::<N, Family>(safeguards.data());
    Family::fitted(
        statistics,
        &safeguards.for_part(table.features.block(safeguards.data().backend())),
    )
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
                    Self::features(x[0]).map_or(f64::NEG_INFINITY, |(base, features)| base + self.kernel(features))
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
                    *self = featured::fitted(statistics, safeguards)?;
                    Ok(())
                }
            }
        };
    };
}
pub(super) use featured;
