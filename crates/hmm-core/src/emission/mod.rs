//! What a state emits: the built-in families, the combinators, and the traits for writing your own.
//!
//! | Data | Families |
//! |---|---|
//! | real numbers | [`Normal`], [`SphericalGaussian`], [`DiagonalGaussian`], [`Gaussian`], [`StudentT`] |
//! | outputs given inputs | [`Regression`] |
//! | positive numbers | [`Exponential`], [`Gamma`], [`LogNormal`] |
//! | proportions, angles | [`Beta`], [`VonMises`] |
//! | symbols | [`Categorical`], [`Bernoulli`] |
//! | counts | [`Poisson`], [`NegativeBinomial`], [`Multinomial`] |
//!
//! [`Mixture`], [`Product`], [`Fields`], [`ZeroInflated`], [`Frozen`] and [`Boxed`] combine them.
//! For your own, implement [`Emission`] or call [`from_log_density`], and test with [`conformance`].

mod boxed;
mod closure;
mod combinator;
pub mod conformance;
mod continuous;
mod discrete;
mod featured;
mod gaussian;
mod precomputed;
mod special;
mod traits;

pub use boxed::Boxed;
pub use closure::{from_density, from_log_density};
pub use combinator::{Fields, Frozen, Mixture, Product, ZeroInflated};
pub use continuous::{Beta, Exponential, Gamma, LogNormal, Regression, StudentT, VonMises};
pub use discrete::{Bernoulli, Categorical, Multinomial, NegativeBinomial, Poisson};
pub(crate) use gaussian::Ellipsoid;
pub use gaussian::{DiagonalGaussian, Gaussian, Normal, SphericalGaussian};
pub use precomputed::Precomputed;
pub(crate) use special::log_sum_exp;
pub use traits::{Emission, Sample, Trainable};

pub use crate::data::{Block, Observation};
pub use crate::training::{Safeguards, Statistics};

use crate::Float;

/// Has `fill` compute in `f64`, whatever the precision of `out`.
fn in_double<F: Float>(out: &mut [F], fill: impl FnOnce(&mut [f64])) {
    if F::IS_SINGLE {
        let mut exact = vec![0.0; out.len()];
        fill(&mut exact);
        out.iter_mut().zip(exact).for_each(|(out, value)| *out = F::from_f64(value));
    } else {
        fill(bytemuck::cast_slice_mut(out));
    }
}

/// Implements `Emission` and `Sample` for a wrapper by calling those of its field `0`. It takes the
/// generics for `Emission`, the type, its observation, and the generics for `Sample`.
macro_rules! forward_scoring {
    ([$($scoring:tt)*] $wrapper:ty, $observation:ty, [$($sampling:tt)*]) => {
        impl<$($scoring)*> Emission for $wrapper {
            type Observation = $observation;

            fn log_density(&self, x: &$observation) -> f64 {
                self.0.log_density(x)
            }

            fn width(&self) -> Option<usize> {
                self.0.width()
            }

            fn log_densities<F: Float>(&self, block: Block<'_, $observation>, out: &mut [F]) {
                self.0.log_densities(block, out);
            }

            fn malformed(&self, x: &$observation) -> Option<String> {
                self.0.malformed(x)
            }
        }

        impl<$($sampling)*> Sample for $wrapper {
            fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut $observation) -> Result<()> {
                self.0.sample(rng, x)
            }
        }
    };
}
use forward_scoring;
