//! What an emission can do: score, and optionally sample and learn.

use rand::Rng;

use super::{Block, Boxed, Observation, Safeguards, Statistics};
use crate::{Float, Result};

/// The distribution of what one state emits.
///
/// One method is enough, and it serves `f32` and `f64` data alike:
///
/// ```
/// use hmmkit::emission::Emission;
///
/// struct Laplace { center: f64, scale: f64 }
///
/// impl Emission for Laplace {
///     type Observation = [f64];
///
///     fn log_density(&self, x: &[f64]) -> f64 {
///         -(x[0] - self.center).abs() / self.scale - (2.0 * self.scale).ln()
///     }
/// }
/// ```
pub trait Emission: Send + Sync {
    /// What it observes. A row of floats, `[f64]`, mixes with the built-in families and may have
    /// missing values. Any sized type works too.
    type Observation: Observation + ?Sized;

    /// Whether the frames are themselves log-densities, so that `-inf` is data and NaN is not.
    #[doc(hidden)]
    const OBSERVES_LOG_DENSITIES: bool = false;

    /// The natural logarithm of the density (or probability) of `x`.
    ///
    /// Outside the support it is `-inf`. NaN and `+inf` become errors. A row that is wholly missing
    /// never gets here; in one that is partly missing, marginalise out the NaNs. A value of your
    /// own type always gets here, NaNs and all.
    fn log_density(&self, x: &Self::Observation) -> f64;

    /// The number of columns of a row. If it is given, data of any other width is refused.
    fn width(&self) -> Option<usize> {
        None
    }

    /// [`log_density`](Self::log_density) for each frame of a block. Override it to work on whole
    /// columns; a wrapper must forward it.
    fn log_densities<F: Float>(&self, block: Block<'_, Self::Observation>, out: &mut [F]) {
        for (out, x) in out.iter_mut().zip(block.frames()) {
            *out = F::from_f64(self.log_density(x));
        }
    }

    /// Why `x` is not even the right kind of value, such as a count of 2.5, if it is not.
    ///
    /// Its log-density is `-inf` all the same. If every state rejects it, the caller gets this
    /// reason as an error, rather than a score of `-inf`.
    fn malformed(&self, x: &Self::Observation) -> Option<String> {
        let _ = x;
        None
    }
}

/// An emission that can draw observations.
pub trait Sample: Emission {
    /// Overwrites `x` with a draw. A row has the emission's width. [`Hmm::sample`](crate::Hmm::sample)
    /// draws a sequence of rows, and [`Hmm::sample_into`](crate::Hmm::sample_into) one of any type.
    ///
    /// # Errors
    /// If this emission, or a part of it, cannot be sampled.
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut Self::Observation) -> Result<()>;
}

/// An emission that EM can fit.
///
/// It reduces weighted frames to [`Statistics`], which hmmkit merges across blocks and threads, and
/// then takes its parameters from them.
///
/// ```
/// use hmmkit::emission::{Block, Emission, Safeguards, Statistics, Trainable};
///
/// #[derive(Clone)]
/// struct Rayleigh { power: f64 }
///
/// impl Emission for Rayleigh {
///     type Observation = f64;
///
///     fn log_density(&self, &x: &f64) -> f64 {
///         (2.0 * x.max(0.0) / self.power).ln() - x * x / self.power
///     }
/// }
///
/// impl Trainable for Rayleigh {
///     fn statistics(&self) -> Statistics {
///         Statistics::means(1)
///     }
///
///     fn accumulate(&self, block: Block<f64>, weights: &[f64], statistics: &mut Statistics) {
///         for (x, &weight) in block.frames().zip(weights) {
///             statistics.add(&[x * x], weight);
///         }
///     }
///
///     fn update(&mut self, statistics: &Statistics, _: &Safeguards<f64>) -> hmmkit::Result<()> {
///         self.power = statistics.mean()[0];
///         Ok(())
///     }
/// }
/// ```
pub trait Trainable: Emission + Clone {
    /// Empty statistics of the shape that this emission fills.
    fn statistics(&self) -> Statistics;

    /// Adds frames to `statistics`, each with its weight. A weight may be zero.
    ///
    /// What is added may depend on the current parameters.
    fn accumulate(
        &self,
        block: Block<'_, Self::Observation>,
        weights: &[f64],
        statistics: &mut Statistics,
    );

    /// The M-step: moves to parameters under which the weighted frames are at least as likely.
    /// A state that no frame belongs to is not updated.
    ///
    /// # Errors
    /// If the statistics give no valid parameters.
    fn update(
        &mut self,
        statistics: &Statistics,
        safeguards: &Safeguards<'_, Self::Observation>,
    ) -> Result<()>;

    /// Moves roughly to the weighted frames, ahead of the first M-step of a start from the data.
    /// Only an emission whose statistics depend on its parameters needs this.
    ///
    /// # Errors
    /// If the frames give no valid parameters.
    fn seed(
        &mut self,
        block: Block<'_, Self::Observation>,
        weights: &[f64],
        safeguards: &Safeguards<'_, Self::Observation>,
        rng: &mut dyn Rng,
    ) -> Result<()> {
        let _ = (block, weights, safeguards, rng);
        Ok(())
    }

    /// The log of the prior that [`update`](Self::update) weighs in, if any, up to a constant. EM
    /// adds it to the objective that it watches.
    fn log_prior(&self) -> f64 {
        0.0
    }

    /// Hides the type, so that different families can share a model, a mixture or a product.
    fn boxed(self) -> Boxed<Self::Observation>
    where
        Self: Sample + std::fmt::Debug + 'static,
    {
        Boxed::new(self)
    }
}
