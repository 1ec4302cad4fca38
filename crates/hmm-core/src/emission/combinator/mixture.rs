//! `ln p(x) = ln Σₖ weightₖ pₖ(x)`. In EM, each component takes its share of a frame's weight.

use std::sync::Arc;

use hmm_kernels::{Buffer, Columns};
use rand::Rng;

use crate::emission::{
    Block, Emission, Observation, Safeguards, Sample, Statistics, Trainable, log_sum_exp,
};
use crate::parameters::{check_count, common_width, distribution, draw, proportions};
use crate::training::{partition, refit};
use crate::{Float, IntoVector, MAX_STATES, Result};

/// With more components, keeping their shares for the way back of an E-step takes too much memory.
const MOST_KEPT: usize = 16;

/// Each component's share of each frame of a block. Holding the mixture's log-weights keeps their
/// address, which is the key, from passing to another mixture.
struct Shares<F: Float> {
    table: Buffer<F>,
    _owner: Arc<[f64]>,
}

/// A weighted sum of any emissions: `p(x) = Σₖ weightₖ pₖ(x)`. Of Gaussians, it gives a GMM-HMM.
///
/// ```
/// use hmmkit::Trainer;
/// use hmmkit::emission::{DiagonalGaussian, Mixture};
///
/// let family = Mixture::of(4, DiagonalGaussian::standard(13)?)?;
/// assert_eq!(family.weights(), [0.25; 4]);
/// let trainer = Trainer::left_to_right(5, family)?;
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Mixture<E> {
    weights: Vec<f64>,
    /// Made anew whenever any parameter changes.
    log_weights: Arc<[f64]>,
    components: Vec<E>,
}

impl<E: Emission> Mixture<E> {
    /// From the components and their weights.
    ///
    /// # Errors
    /// Unless they are as many, the weights are probabilities that sum to one, and the components
    /// agree on their width.
    pub fn new(weights: impl IntoVector, components: impl IntoIterator<Item = E>) -> Result<Self> {
        let components: Vec<_> = components.into_iter().collect();
        let count = check_count("components", components.len(), MAX_STATES)?;
        common_width("component", components.iter().map(E::width))?;
        let mut mixture = Self { weights: Vec::new(), log_weights: Arc::default(), components };
        mixture.set_weights(distribution("weights", weights.to_vector(), count)?);
        Ok(mixture)
    }

    /// `count` equal copies of `family`, as a template for training.
    ///
    /// # Errors
    /// If `count` is zero or above [`MAX_STATES`].
    pub fn of(count: usize, family: E) -> Result<Self>
    where
        E: Clone,
    {
        Self::new(
            vec![1.0 / count as f64; check_count("components", count, MAX_STATES)?],
            vec![family; count],
        )
    }

    /// The weight of each component.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The components.
    pub fn components(&self) -> &[E] {
        &self.components
    }

    fn set_weights(&mut self, weights: Vec<f64>) {
        self.log_weights = weights.iter().map(|weight| weight.ln()).collect();
        self.weights = weights;
    }

    fn key(&self) -> usize {
        self.log_weights.as_ptr().addr()
    }
}

impl<E: Emission> Emission for Mixture<E> {
    type Observation = E::Observation;

    fn log_density(&self, x: &E::Observation) -> f64 {
        let terms = self.components.iter().zip(&*self.log_weights);
        log_sum_exp(terms.map(|(component, log)| log + component.log_density(x)))
    }

    fn width(&self) -> Option<usize> {
        self.components.iter().find_map(E::width)
    }

    fn log_densities<F: Float>(&self, block: Block<'_, E::Observation>, out: &mut [F]) {
        let table = block.mix(&self.components, &self.log_weights, out);
        if let Some(rows) = E::Observation::rows(block)
            && block.is_kept
            && self.components.len() <= MOST_KEPT
        {
            rows.remember(self.key(), Shares { table, _owner: Arc::clone(&self.log_weights) });
        }
    }

    fn malformed(&self, x: &E::Observation) -> Option<String> {
        let reason = self.components.iter().find_map(|component| component.malformed(x));
        reason.filter(|_| self.log_density(x) == f64::NEG_INFINITY)
    }
}

impl<E: Sample> Sample for Mixture<E> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut E::Observation) -> Result<()> {
        self.components[draw(rng, &self.weights, 1.0)].sample(rng, x)
    }
}

impl<E: Trainable> Mixture<E> {
    /// Gives each component its `shares` of the weights.
    fn share_out<F: Float>(
        &self,
        block: Block<'_, E::Observation>,
        (shares, weights): (&[F], &[f64]),
        statistics: &mut Statistics,
    ) {
        let mut own = Buffer::scratch(block.len());
        let columns = shares.chunks_exact(Columns::<F>::stride(block.len()));
        for (index, (component, shares)) in self.components.iter().zip(columns).enumerate() {
            for (own, (&share, weight)) in own.iter_mut().zip(shares.iter().zip(weights)) {
                *own = share.into() * weight;
            }
            statistics.counts_mut()[index] += block.total(&own);
            component.accumulate(block, &own, &mut statistics.parts_mut()[index]);
        }
    }
}

impl<E: Trainable> Trainable for Mixture<E> {
    fn statistics(&self) -> Statistics {
        Statistics::histogram(self.components.len())
            .with_parts(self.components.iter().map(E::statistics))
    }

    fn accumulate(
        &self,
        block: Block<'_, E::Observation>,
        weights: &[f64],
        statistics: &mut Statistics,
    ) {
        let rows = E::Observation::rows(block);
        if let Some(kept) = rows.and_then(|rows| rows.recall::<Shares<f64>>(self.key())) {
            self.share_out(block, (&kept.table, weights), statistics);
        } else if let Some(kept) = rows.and_then(|rows| rows.recall::<Shares<f32>>(self.key())) {
            self.share_out(block, (&kept.table, weights), statistics);
        } else {
            let out = &mut Buffer::<f64>::scratch(block.len());
            let shares = block.mix(&self.components, &self.log_weights, out);
            self.share_out(block, (&shares, weights), statistics);
        }
    }

    fn update(
        &mut self,
        statistics: &Statistics,
        safeguards: &Safeguards<'_, E::Observation>,
    ) -> Result<()> {
        self.set_weights(proportions(statistics.counts()).unwrap_or_else(|| self.weights.clone()));
        self.components
            .iter_mut()
            .zip(statistics.parts())
            .try_for_each(|(component, part)| part.apply(component, safeguards))
    }

    fn seed(
        &mut self,
        block: Block<'_, E::Observation>,
        weights: &[f64],
        safeguards: &Safeguards<'_, E::Observation>,
        rng: &mut dyn Rng,
    ) -> Result<()> {
        // The components change, so shares that a block has kept must not be found again.
        self.set_weights(self.weights.clone());
        if !safeguards.split {
            safeguards.signals.unsplit.set(true);
            return self
                .components
                .iter_mut()
                .try_for_each(|component| refit(component, block, weights, safeguards, rng));
        }
        let labels = partition::labels(block, weights, self.components.len(), rng);
        for (label, component) in self.components.iter_mut().enumerate() {
            refit(
                component,
                block,
                &partition::membership(&labels, weights, label),
                safeguards,
                rng,
            )?;
        }
        Ok(())
    }

    fn log_prior(&self) -> f64 {
        self.components.iter().map(E::log_prior).sum()
    }
}
