//! An emission that training leaves as it is.

use rand::Rng;

use crate::emission::{Block, Emission, Safeguards, Sample, Statistics, Trainable};
use crate::{Float, Result};

/// Holds a state, or a part of one, fixed while the rest of the model trains.
///
/// If it is tied to a group, the whole group keeps its covariance.
///
/// ```
/// use hmmkit::emission::{Frozen, Normal, Trainable};
/// use hmmkit::{Chain, Trainer};
///
/// let background = Frozen(Normal::new(0.0, 1.0)?);
/// let families = [background.clone().boxed(), Normal::default().boxed()];
/// let fit = Trainer::with_chain(Chain::ergodic(2, 0.8)?, families)?.fit(&[[0.3, -0.9, 8.0, 9.0, 0.1]])?;
/// assert_eq!(fit.model.emissions()[0].downcast_ref(), Some(&background));
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Frozen<E>(pub E);

crate::emission::forward_scoring!([E: Emission] Frozen<E>, E::Observation, [E: Sample]);

impl<E: Trainable> Trainable for Frozen<E> {
    fn statistics(&self) -> Statistics {
        self.0.statistics().held()
    }

    fn accumulate(&self, _: Block<'_, E::Observation>, _: &[f64], _: &mut Statistics) {}

    fn update(&mut self, _: &Statistics, _: &Safeguards<'_, E::Observation>) -> Result<()> {
        Ok(())
    }
}
