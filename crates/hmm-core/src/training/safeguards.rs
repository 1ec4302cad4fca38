//! What keeps an M-step away from degenerate parameters.

use std::fmt;

use crate::emission::{Block, Observation, Statistics};

/// A standard deviation under this many units in the last place of the values is rounding noise.
const LEAST_ULPS: f64 = 64.0;
/// The median absolute deviation of a standard normal.
const NORMAL_MAD: f64 = 0.6744897501960817;

/// What [`Trainable::update`](crate::emission::Trainable::update) may know about the data as a
/// whole, so that its limits do not depend on the data's units.
pub struct Safeguards<'a, O: Observation + ?Sized + 'a = [f64]> {
    /// A sample of the training frames, the same throughout a fit.
    pub(crate) data: Block<'a, O>,
    pub(crate) variance_floor: f64,
}

impl<'a, O: Observation + ?Sized> Safeguards<'a, O> {
    /// A sample of the training frames. It is the same throughout a fit.
    pub fn data(&self) -> Block<'a, O> {
        self.data
    }

    /// The most that a shape or a concentration may be. Its reciprocal is a relative variance.
    pub(crate) fn most_concentration(&self) -> f64 {
        self.variance_floor.recip().clamp(1.0, 1e12)
    }

    /// The safeguards for a part that sees those frames as `data`.
    pub fn for_part<'b, P: Observation + ?Sized>(&self, data: Block<'b, P>) -> Safeguards<'b, P> {
        Safeguards { data, variance_floor: self.variance_floor }
    }
}

impl Safeguards<'_> {
    /// The least variance to give each column: a small fraction of its variance over all the data,
    /// estimated so that outliers do not inflate it.
    pub fn variance_floors(&self) -> Vec<f64> {
        let floor = |&(center, spread): &(f64, f64)| {
            let noise = LEAST_ULPS * f64::EPSILON * center;
            (self.variance_floor * spread * spread)
                .max(noise * noise)
                .max(f64::MIN_POSITIVE / f64::EPSILON)
        };
        Scales::of(self.data).0.iter().map(floor).collect()
    }

    /// The floors for a covariance from `statistics`. One that a frozen emission holds has none.
    pub(crate) fn floors_for(&self, statistics: &Statistics) -> Vec<f64> {
        if statistics.tie.as_ref().is_some_and(|tie| tie.held) {
            vec![0.0; self.data.width()]
        } else {
            self.variance_floors()
        }
    }
}

/// The median of each column, and a robust standard deviation that is never zero.
pub(super) struct Scales(pub Vec<(f64, f64)>);

impl Scales {
    pub fn of(block: Block<'_>) -> std::rc::Rc<Self> {
        let scale = |column: usize| {
            let values =
                block.column::<f64>(column).iter().copied().filter(|value| !value.is_nan());
            let center = median(values.clone()).unwrap_or(0.0);
            // Leaving out the ties keeps the scale of a column that is mostly one value.
            let deviation = median(
                values.map(|value| (value - center).abs()).filter(|&deviation| deviation > 0.0),
            );
            (
                center,
                deviation.map_or(if center == 0.0 { 1.0 } else { center.abs() }, |deviation| {
                    deviation / NORMAL_MAD
                }),
            )
        };
        block.shared(|| Self((0..block.width()).map(scale).collect()))
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

impl<O: Observation + ?Sized> fmt::Debug for Safeguards<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Safeguards")
            .field("data", &self.data)
            .field("variance_floor", &self.variance_floor)
            .finish()
    }
}
