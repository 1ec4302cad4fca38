//! `ln p(x) = Σₖ ln pₖ(part k of x)`. A part whose columns are all missing contributes nothing.

use std::ops::Range;

use rand::Rng;

use crate::emission::{Block, Emission, Observation, Safeguards, Sample, Statistics, Trainable};
use crate::{Error, Float, Result};

/// Independent parts: `p(x) = Πₖ pₖ(part k of x)`.
///
/// Over rows of floats, each part takes the next columns. Over any other type each part sees the
/// whole observation, and [`Fields`](super::Fields) picks from it.
///
/// ```
/// use hmmkit::emission::{Emission, Gamma, Product, Trainable, VonMises};
///
/// let (step, turn) = (Gamma::new(2.0, 0.5)?, VonMises::new(0.0, 3.0)?);
/// let movement = Product::new([step.clone().boxed(), turn.clone().boxed()])?;
/// assert_eq!(movement.log_density(&[1.2, 0.3]), step.log_density(&[1.2]) + turn.log_density(&[0.3]));
/// assert_eq!(movement.log_density(&[1.2, f64::NAN]), step.log_density(&[1.2]));
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Product<E> {
    parts: Vec<E>,
    columns: Vec<Range<usize>>,
}

impl<E: Emission> Product<E> {
    /// From its parts. Box them if they are of different families.
    ///
    /// # Errors
    /// If there are none, or a part over rows does not state its width.
    pub fn new(parts: impl IntoIterator<Item = E>) -> Result<Self> {
        let parts: Vec<_> = parts.into_iter().collect();
        if parts.is_empty() {
            return Err(Error::Empty("parts"));
        }
        let (mut columns, mut end) = (Vec::new(), 0);
        for (index, part) in parts.iter().enumerate() {
            let width = if E::Observation::IS_ROW {
                part.width().ok_or(Error::UnknownWidth(index))?
            } else {
                0
            };
            columns.push(end..end + width);
            end += width;
        }
        Ok(Self { parts, columns })
    }

    /// The parts.
    pub fn parts(&self) -> &[E] {
        &self.parts
    }

    fn with_columns(&self) -> impl Iterator<Item = (&E, Range<usize>)> {
        self.parts.iter().zip(self.columns.iter().cloned())
    }

    /// The number of each part that has a value in `x`, with what it sees.
    fn observed<'x>(
        &self,
        x: &'x E::Observation,
    ) -> impl Iterator<Item = (usize, &'x E::Observation)> {
        self.columns
            .iter()
            .map(|columns| E::Observation::part(x, columns.clone()))
            .enumerate()
            .filter(|(_, x)| !E::Observation::is_missing(x))
    }
}

impl<E: Emission> Emission for Product<E> {
    type Observation = E::Observation;

    fn log_density(&self, x: &E::Observation) -> f64 {
        self.observed(x).map(|(index, x)| self.parts[index].log_density(x)).sum()
    }

    fn width(&self) -> Option<usize> {
        self.columns.last().map(|columns| columns.end).filter(|_| E::Observation::IS_ROW)
    }

    fn log_densities<F: Float>(&self, block: Block<'_, E::Observation>, out: &mut [F]) {
        block.part(self.columns[0].clone()).score(&self.parts[0], out);
        let mut term = vec![F::zero(); out.len()];
        for (part, columns) in self.with_columns().skip(1) {
            block.part(columns).score(part, &mut term);
            out.iter_mut().zip(&term).for_each(|(sum, &term)| *sum = *sum + term);
        }
    }

    fn malformed(&self, x: &E::Observation) -> Option<String> {
        self.observed(x).find_map(|(index, x)| {
            let reason = self.parts[index].malformed(x)?;
            Some(match &self.columns[index] {
                columns if columns.len() == 1 => format!("in column {}, {reason}", columns.start),
                _ => format!("in part {index}, {reason}"),
            })
        })
    }
}

impl<E: Sample> Sample for Product<E> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R, x: &mut E::Observation) -> Result<()> {
        self.with_columns()
            .try_for_each(|(part, columns)| part.sample(rng, E::Observation::part_mut(x, columns)))
    }
}

impl<E: Trainable> Trainable for Product<E> {
    fn statistics(&self) -> Statistics {
        Statistics::means(0).with_parts(self.parts.iter().map(E::statistics))
    }

    fn accumulate(
        &self,
        block: Block<'_, E::Observation>,
        weights: &[f64],
        statistics: &mut Statistics,
    ) {
        for ((part, columns), statistics) in self.with_columns().zip(statistics.parts_mut()) {
            block.part(columns).accumulate(part, weights, statistics);
        }
    }

    fn update(
        &mut self,
        statistics: &Statistics,
        safeguards: &Safeguards<'_, E::Observation>,
    ) -> Result<()> {
        for ((part, columns), statistics) in
            self.parts.iter_mut().zip(&self.columns).zip(statistics.parts())
        {
            statistics
                .apply(part, &safeguards.for_part(safeguards.data().part(columns.clone())))?;
        }
        Ok(())
    }

    fn seed(
        &mut self,
        block: Block<'_, E::Observation>,
        weights: &[f64],
        safeguards: &Safeguards<'_, E::Observation>,
        rng: &mut dyn Rng,
    ) -> Result<()> {
        for (part, columns) in self.parts.iter_mut().zip(&self.columns) {
            let safeguards = safeguards.for_part(safeguards.data().part(columns.clone()));
            block
                .part(columns.clone())
                .with_present(weights, |block, weights| part.seed(block, weights, &safeguards, rng))
                .transpose()?;
        }
        Ok(())
    }

    fn log_prior(&self) -> f64 {
        self.parts.iter().map(E::log_prior).sum()
    }
}
