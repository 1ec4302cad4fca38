//! `ln p(value) = ln p(fields(value))`, which lets a family of rows observe any type.

use std::fmt;
use std::rc::Rc;

use rand::Rng;

use crate::data::ColumnStore;
use crate::emission::{Block, Boxed, Emission, Observation, Safeguards, Statistics, Trainable};
use crate::parameters::check_length;
use crate::{Error, Float, Frames, Result};

/// Applies a family to `N` numbers of your own type. NaN is a missing value, as in a row.
///
/// The numbers are picked once a block, for every state that uses the same function.
///
/// ```
/// use hmmkit::emission::{Fields, Normal, Poisson, Product};
/// use hmmkit::Trainer;
///
/// struct Minute { change: f64, trades: u32 }
///
/// let family = Product::new([
///     Fields::new(|minute: &Minute| [minute.change], Normal::default())?.boxed(),
///     Fields::new(|minute: &Minute| [minute.trades.into()], Poisson::default())?.boxed(),
/// ])?;
/// let day = [(0.1, 3), (-0.1, 5)].map(|(change, trades)| Minute { change, trades });
/// let fit = Trainer::ergodic(1, family)?.fit(&[day])?;
///
/// let trades: &Poisson = fit.model.emissions()[0].parts()[1].downcast_ref().unwrap();
/// assert!((trades.rate() - 4.0).abs() < 1e-12);
/// # Ok::<(), hmmkit::Error>(())
/// ```
pub struct Fields<T, E, const N: usize> {
    pick: fn(&T) -> [f64; N],
    emission: E,
}

/// The fields of a block, and the frames that have an infinite one. Those are stored as missing.
struct Picked<const N: usize> {
    store: ColumnStore,
    infinite: Vec<usize>,
}

impl<T: Sync, E: Emission<Observation = [f64]>, const N: usize> Fields<T, E, N> {
    /// `pick` is a function, or a closure that captures nothing.
    ///
    /// # Errors
    /// If `emission` does not observe `N` columns.
    pub fn new(pick: fn(&T) -> [f64; N], emission: E) -> Result<Self> {
        check_length("the array of fields", N, emission.width().unwrap_or(N.max(1)))?;
        Ok(Self { pick, emission })
    }

    /// The family that observes the fields.
    pub fn emission(&self) -> &E {
        &self.emission
    }

    /// Hides the type, for a [`Product`](super::Product). [`Boxed::downcast_ref`] gives the family
    /// back. Fields do not make a whole `T`, so the box cannot be sampled.
    pub fn boxed(self) -> Boxed<T>
    where
        E: Trainable + fmt::Debug + 'static,
    {
        const REFUSAL: Error = Error::CannotSample(
            "`Fields`, which cannot build a value of your type; sample its family instead",
        );
        Boxed::learning(self, |fields| &fields.emission, |_, _, _| Err(REFUSAL))
    }

    fn picked(&self, block: Block<'_, T>) -> Rc<Picked<N>> {
        // Functions at one address behave alike. At worst, one function has two and is run twice.
        block.shared_by(self.pick as usize, || {
            let mut rows: Vec<_> = block.frames().map(self.pick).collect();
            let infinite: Vec<_> = (0..rows.len())
                .filter(|&t| rows[t].iter().any(|value| value.is_infinite()))
                .collect();
            infinite.iter().for_each(|&t| rows[t] = [f64::NAN; N]);
            let store =
                ColumnStore::from_rows(Frames::flat(rows.as_flattened(), N), block.backend());
            Picked { store: store.with_missing(), infinite }
        })
    }
}

impl<T: Sync, E: Emission<Observation = [f64]>, const N: usize> Emission for Fields<T, E, N> {
    type Observation = T;

    fn log_density(&self, x: &T) -> f64 {
        match &(self.pick)(x)[..] {
            row if row.iter().any(|value| value.is_infinite()) => f64::NEG_INFINITY,
            row if <[f64]>::is_missing(row) => 0.0,
            row => self.emission.log_density(row),
        }
    }

    fn log_densities<F: Float>(&self, block: Block<'_, T>, out: &mut [F]) {
        let picked = self.picked(block);
        picked.store.block(block.backend()).score(&self.emission, out);
        picked.infinite.iter().for_each(|&t| out[t] = F::neg_infinity());
    }

    fn malformed(&self, x: &T) -> Option<String> {
        let row = &(self.pick)(x)[..];
        match row.iter().find(|value| value.is_infinite()) {
            Some(value) => Some(format!("a field is {value}; write a missing value as NaN")),
            None if <[f64]>::is_missing(row) => None,
            None => self.emission.malformed(row),
        }
    }
}

impl<T: Sync, E: Trainable<Observation = [f64]>, const N: usize> Trainable for Fields<T, E, N> {
    fn statistics(&self) -> Statistics {
        self.emission.statistics()
    }

    fn accumulate(&self, block: Block<'_, T>, weights: &[f64], statistics: &mut Statistics) {
        self.picked(block).store.block(block.backend()).accumulate(
            &self.emission,
            weights,
            statistics,
        );
    }

    fn update(&mut self, statistics: &Statistics, safeguards: &Safeguards<'_, T>) -> Result<()> {
        let data = self.picked(safeguards.data());
        self.emission
            .update(statistics, &safeguards.for_part(data.store.block(safeguards.data().backend())))
    }

    fn seed(
        &mut self,
        block: Block<'_, T>,
        weights: &[f64],
        safeguards: &Safeguards<'_, T>,
        rng: &mut dyn Rng,
    ) -> Result<()> {
        let (picked, data) = (self.picked(block), self.picked(safeguards.data()));
        let safeguards = safeguards.for_part(data.store.block(block.backend()));
        let seed = |block: Block<'_>, weights: &[f64]| {
            self.emission.seed(block, weights, &safeguards, rng)
        };
        picked.store.block(block.backend()).with_present(weights, seed).unwrap_or(Ok(()))
    }

    fn log_prior(&self) -> f64 {
        self.emission.log_prior()
    }
}

impl<T, E: Clone, const N: usize> Clone for Fields<T, E, N> {
    fn clone(&self) -> Self {
        Self { pick: self.pick, emission: self.emission.clone() }
    }
}

impl<T, E: fmt::Debug, const N: usize> fmt::Debug for Fields<T, E, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Fields").field(&self.emission).finish()
    }
}
