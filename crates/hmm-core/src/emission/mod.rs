//! What a state emits: the built-in families, and the traits for writing your own.

mod boxed;
mod closure;
mod gaussian;
mod precomputed;
mod traits;

pub use boxed::Boxed;
pub use closure::{from_density, from_log_density};
pub use gaussian::{DiagonalGaussian, Gaussian, Normal, SphericalGaussian};
pub use precomputed::Precomputed;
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
