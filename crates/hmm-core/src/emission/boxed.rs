//! An emission whose type is hidden. It costs one virtual call a block.

use std::any::{Any, type_name};
use std::fmt;
use std::sync::Arc;

use rand::Rng;

use super::{Block, Emission, Observation, Safeguards, Sample, Statistics, Trainable};
use crate::{Error, Float, Result};

const NO_SAMPLE: Error =
    Error::CannotSample("a closure, or an emission that was boxed without `Sample`");

/// Any emission that observes an `O`. With it, each state can be of a different family.
///
/// ```
/// use hmmkit::emission::{Normal, Trainable, from_density};
/// use hmmkit::{Chain, Hmm};
///
/// let signal = Normal::new(0.0, 1.0)?.boxed();
/// let noise = from_density(|x: &[f64]| if x[0].abs() < 50.0 { 0.01 } else { 0.0 });
/// let model = Hmm::new(Chain::ergodic(2, 0.8)?, [signal, noise])?;
///
/// assert_eq!(model.viterbi(&[0.3, 41.0, -0.2])?.states, [0, 1, 0]);
/// assert_eq!(model.emissions()[0].downcast_ref().map(Normal::sd), Some(1.0));
/// # Ok::<(), hmmkit::Error>(())
/// ```
pub struct Boxed<O: Observation + ?Sized + 'static = [f64]> {
    inner: Arc<dyn Erased<O>>,
    width: Option<usize>,
}

impl Boxed {
    /// States how many columns a closure observes. Data of another width is then refused, and the
    /// closure can be a part of a [`Product`](super::Product). An emission that states its own width keeps it.
    pub fn with_width(self, width: usize) -> Self {
        Self { width: self.width.or(Some(width)), ..self }
    }
}

impl<O: Observation + ?Sized> Boxed<O> {
    /// Boxes an emission that can score, learn and sample. [`Trainable::boxed`] is short for this.
    pub fn new<E: Trainable<Observation = O> + Sample + fmt::Debug + 'static>(emission: E) -> Self {
        let sampler: Sampler<E> = |emission, rng, x| emission.sample(rng, x);
        Self::learning(emission, |emission| emission, sampler)
    }

    /// Boxes an emission that can score and learn. Sampling from it is an error.
    pub fn trainable<E: Trainable<Observation = O> + fmt::Debug + 'static>(emission: E) -> Self {
        Self::learning(emission, |emission| emission, |_, _, _| Err(NO_SAMPLE))
    }

    /// `content` is what [`downcast_ref`](Self::downcast_ref) finds.
    pub(super) fn learning<E: Trainable<Observation = O> + fmt::Debug + 'static>(
        emission: E,
        content: fn(&E) -> &dyn Any,
        sampler: Sampler<E>,
    ) -> Self {
        Self { width: emission.width(), inner: Arc::new(Learning { emission, content, sampler }) }
    }

    /// Boxes an emission that can only score. Training leaves it as it is, and sampling from it is
    /// an error.
    pub fn fixed<E: Emission<Observation = O> + 'static>(emission: E) -> Self {
        Self { width: emission.width(), inner: Arc::new(Fixed(emission)) }
    }

    /// The emission inside, if it is an `E`. For [`Fields`](super::Fields), that is its family.
    pub fn downcast_ref<E: Any>(&self) -> Option<&E> {
        self.inner.as_any().downcast_ref()
    }
}

/// [`Emission`] without its generic method.
trait Scoring<O: Observation + ?Sized>: Send + Sync {
    fn scalar(&self, x: &O) -> f64;
    fn single(&self, block: Block<'_, O>, out: &mut [f32]);
    fn double(&self, block: Block<'_, O>, out: &mut [f64]);
    fn objection(&self, x: &O) -> Option<String>;
}

impl<E: Emission> Scoring<E::Observation> for E {
    fn scalar(&self, x: &E::Observation) -> f64 {
        self.log_density(x)
    }

    fn single(&self, block: Block<'_, E::Observation>, out: &mut [f32]) {
        self.log_densities(block, out);
    }

    fn double(&self, block: Block<'_, E::Observation>, out: &mut [f64]) {
        self.log_densities(block, out);
    }

    fn objection(&self, x: &E::Observation) -> Option<String> {
        self.malformed(x)
    }
}

/// The other abilities. The defaults are those of an emission that has none. A box is shared, so a
/// change gives a new one.
trait Erased<O: Observation + ?Sized + 'static>: Send + Sync {
    fn scoring(&self) -> &dyn Scoring<O>;
    fn as_any(&self) -> &dyn Any;
    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    fn sample(&self, _: &mut dyn Rng, _: &mut O) -> Result<()> {
        Err(NO_SAMPLE)
    }

    fn statistics(&self) -> Statistics {
        Statistics::means(0)
    }

    fn accumulate(&self, _: Block<'_, O>, _: &[f64], _: &mut Statistics) {}

    fn updated(&self, _: &Statistics, _: &Safeguards<'_, O>) -> Changed<O> {
        Ok(None)
    }

    fn seeded(
        &self,
        _: Block<'_, O>,
        _: &[f64],
        _: &Safeguards<'_, O>,
        _: &mut dyn Rng,
    ) -> Changed<O> {
        Ok(None)
    }

    fn log_prior(&self) -> f64 {
        0.0
    }
}

type Changed<O> = Result<Option<Arc<dyn Erased<O>>>>;

struct Fixed<E>(E);

impl<E: Emission + 'static> Erased<E::Observation> for Fixed<E> {
    fn scoring(&self) -> &dyn Scoring<E::Observation> {
        &self.0
    }

    fn as_any(&self) -> &dyn Any {
        &self.0
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(type_name::<E>())
    }
}

type Sampler<E> = fn(&E, &mut dyn Rng, &mut <E as Emission>::Observation) -> Result<()>;

struct Learning<E: Emission> {
    emission: E,
    content: fn(&E) -> &dyn Any,
    sampler: Sampler<E>,
}

impl<E: Trainable + fmt::Debug + 'static> Learning<E> {
    fn changed(&self, change: impl FnOnce(&mut E) -> Result<()>) -> Changed<E::Observation> {
        let mut emission = self.emission.clone();
        change(&mut emission)?;
        Ok(Some(Arc::new(Self { emission, ..*self })))
    }
}

impl<O: Observation + ?Sized + 'static, E: Trainable<Observation = O> + fmt::Debug + 'static>
    Erased<O> for Learning<E>
{
    fn scoring(&self) -> &dyn Scoring<O> {
        &self.emission
    }

    fn as_any(&self) -> &dyn Any {
        (self.content)(&self.emission)
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.emission.fmt(f)
    }

    fn sample(&self, rng: &mut dyn Rng, x: &mut O) -> Result<()> {
        (self.sampler)(&self.emission, rng, x)
    }

    fn statistics(&self) -> Statistics {
        self.emission.statistics()
    }

    fn accumulate(&self, block: Block<'_, O>, weights: &[f64], statistics: &mut Statistics) {
        self.emission.accumulate(block, weights, statistics);
    }

    fn updated(&self, statistics: &Statistics, safeguards: &Safeguards<'_, O>) -> Changed<O> {
        self.changed(|emission| emission.update(statistics, safeguards))
    }

    fn seeded(
        &self,
        block: Block<'_, O>,
        weights: &[f64],
        safeguards: &Safeguards<'_, O>,
        rng: &mut dyn Rng,
    ) -> Changed<O> {
        self.changed(|emission| emission.seed(block, weights, safeguards, rng))
    }

    fn log_prior(&self) -> f64 {
        self.emission.log_prior()
    }
}

impl<O: Observation + ?Sized> Emission for Boxed<O> {
    type Observation = O;

    fn log_density(&self, x: &O) -> f64 {
        self.inner.scoring().scalar(x)
    }

    fn width(&self) -> Option<usize> {
        self.width
    }

    fn log_densities<F: Float>(&self, block: Block<'_, O>, out: &mut [F]) {
        if F::IS_SINGLE {
            self.inner.scoring().single(block, bytemuck::cast_slice_mut(out));
        } else {
            self.inner.scoring().double(block, bytemuck::cast_slice_mut(out));
        }
    }

    fn malformed(&self, x: &O) -> Option<String> {
        self.inner.scoring().objection(x)
    }
}

impl<O: Observation + ?Sized> Sample for Boxed<O> {
    fn sample<R: Rng + ?Sized>(&self, mut rng: &mut R, x: &mut O) -> Result<()> {
        self.inner.sample(&mut rng, x)
    }
}

impl<O: Observation + ?Sized> Trainable for Boxed<O> {
    fn statistics(&self) -> Statistics {
        self.inner.statistics()
    }

    fn accumulate(&self, block: Block<'_, O>, weights: &[f64], statistics: &mut Statistics) {
        self.inner.accumulate(block, weights, statistics);
    }

    fn update(&mut self, statistics: &Statistics, safeguards: &Safeguards<'_, O>) -> Result<()> {
        if let Some(updated) = self.inner.updated(statistics, safeguards)? {
            self.inner = updated;
        }
        Ok(())
    }

    fn seed(
        &mut self,
        block: Block<'_, O>,
        weights: &[f64],
        safeguards: &Safeguards<'_, O>,
        rng: &mut dyn Rng,
    ) -> Result<()> {
        if let Some(seeded) = self.inner.seeded(block, weights, safeguards, rng)? {
            self.inner = seeded;
        }
        Ok(())
    }

    fn log_prior(&self) -> f64 {
        self.inner.log_prior()
    }
}

impl<O: Observation + ?Sized> Clone for Boxed<O> {
    fn clone(&self) -> Self {
        Self { inner: Arc::clone(&self.inner), width: self.width }
    }
}

impl<O: Observation + ?Sized> fmt::Debug for Boxed<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.describe(f)
    }
}
