//! What keeps an M-step away from degenerate parameters.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use super::scales::{Scale, Scales};
use super::{Part, Settings};
use crate::Result;
use crate::emission::{Block, Ellipsoid, Observation, Statistics};

/// A standard deviation under this many units in the last place of the values is rounding noise.
const LEAST_ULPS: f64 = 64.0;

/// What [`Trainable::update`](crate::emission::Trainable::update) may know about the data as a
/// whole, so that its limits do not depend on the data's units.
pub struct Safeguards<'a, O: Observation + ?Sized + 'a = [f64]> {
    /// A sample of the training frames, the same throughout a fit.
    pub(crate) data: Block<'a, O>,
    pub(crate) settings: &'a Settings,
    pub(crate) signals: &'a Signals,
    /// See [`Settings::provisional`]. A start always is.
    pub(crate) provisional: bool,
    /// Whether a mixture that is seeded should make its components differ.
    pub(crate) split: bool,
}

/// What emissions tell the trainer in passing.
#[derive(Debug, Default)]
pub(crate) struct Signals {
    /// The variances that were raised to a floor.
    pub floors: Cell<usize>,
    /// Whether a mixture was left with equal components.
    pub unsplit: Cell<bool>,
    /// By the group and its width.
    group_floors: RefCell<HashMap<(String, usize), Vec<f64>>>,
    group_fits: RefCell<HashMap<String, GroupFit>>,
}

/// The latest covariance of a tied group: what it was fitted to, and the variances that it raised.
#[derive(Debug)]
struct GroupFit {
    inputs: [Vec<f64>; 2],
    ellipsoid: Rc<Ellipsoid>,
    floors: usize,
}

impl<'a, O: Observation + ?Sized> Safeguards<'a, O> {
    pub(crate) fn new(data: Block<'a, O>, settings: &'a Settings, signals: &'a Signals) -> Self {
        Self { data, settings, signals, provisional: settings.provisional, split: true }
    }

    /// A sample of the training frames. It is the same throughout a fit.
    pub fn data(&self) -> Block<'a, O> {
        self.data
    }

    /// The safeguards for a part that sees those frames as `data`.
    pub fn for_part<'b, P: Observation + ?Sized>(&self, data: Block<'b, P>) -> Safeguards<'b, P>
    where
        'a: 'b,
    {
        let Self { settings, signals, provisional, split, .. } = *self;
        Safeguards { data, settings, signals, provisional, split }
    }

    /// The larger of a spread and its floor. If that is the floor, the fit reports a repair, and
    /// prefers starts that need none.
    pub fn at_least(&self, value: f64, floor: f64) -> f64 {
        self.signals.floors.update(|floors| floors + usize::from(value < floor));
        if value < floor { floor } else { value }
    }

    fn floor(&self, scale: &Scale) -> f64 {
        (self.settings.variance_floor * scale.local_spread.powi(2)).max(noise(scale))
    }

    /// The most that a shape or a concentration may be. Its reciprocal is a relative variance.
    pub(crate) fn most_concentration(&self) -> f64 {
        self.settings.variance_floor.recip().min(1e12)
    }

    /// Whether any parameter of the Gaussians is frozen, so that a start must not move them freely.
    pub(crate) fn holds_gaussians(&self) -> bool {
        self.settings.freezes(Part::Means) || self.settings.freezes(Part::Covariances)
    }

    pub(super) fn freeze(&self, statistics: &mut Statistics) {
        statistics
            .freeze(self.settings.freezes(Part::Means), self.settings.freezes(Part::Covariances));
    }
}

impl<T: Sync> Safeguards<'_, T> {
    /// What [`variance_floors`](Safeguards::variance_floors) gives a column, for a number that
    /// `pick` takes from an observation of your own type. Those that are not finite are left out.
    pub fn variance_floor(&self, pick: fn(&T) -> f64) -> f64 {
        self.floor(&self.data.shared_by(pick as usize, || {
            let values = self.data.frames().map(pick).filter(|value| value.is_finite());
            Scale::of(&values.collect::<Vec<_>>())
        }))
    }
}

impl Safeguards<'_> {
    /// The least variance to give each column: a small fraction of its variance over all the data,
    /// estimated so that neither outliers nor the gaps between clusters inflate it.
    pub fn variance_floors(&self) -> Vec<f64> {
        Scales::of(self.data).0.iter().map(|scale| self.floor(scale)).collect()
    }

    /// The variance that rounding alone gives the column with the largest values.
    pub(crate) fn most_noise(&self) -> f64 {
        Scales::of(self.data).0.iter().map(noise).fold(0.0, f64::max)
    }

    /// The floors for a covariance from `statistics`. One that is frozen has none. A tied group
    /// takes those of its first member, since its members may see different columns.
    pub(crate) fn floors_for(&self, statistics: &Statistics) -> Vec<f64> {
        match statistics.anchor.as_ref().map(|anchor| (anchor.held, &anchor.group)) {
            Some((true, _)) => vec![0.0; self.data.width()],
            Some((_, Some(group))) => {
                let (mut floors, key) =
                    (self.signals.group_floors.borrow_mut(), (group.clone(), self.data.width()));
                floors.entry(key).or_insert_with(|| self.variance_floors()).clone()
            }
            _ => self.variance_floors(),
        }
    }

    /// The members of a tied `group` have the same `inputs`, so only the first needs to `fit` them.
    pub(crate) fn once_for(
        &self,
        group: &str,
        inputs: [&[f64]; 2],
        fit: impl FnOnce() -> Result<Ellipsoid>,
    ) -> Result<Rc<Ellipsoid>> {
        let (mut fits, raised) = (self.signals.group_fits.borrow_mut(), &self.signals.floors);
        if let Some(known) = fits.get(group).filter(|known| known.inputs == inputs) {
            raised.update(|floors| floors + known.floors);
            return Ok(Rc::clone(&known.ellipsoid));
        }
        let (before, ellipsoid) = (raised.get(), Rc::new(fit()?));
        let (inputs, floors) = (inputs.map(<[f64]>::to_vec), raised.get() - before);
        fits.insert(group.into(), GroupFit { inputs, ellipsoid: Rc::clone(&ellipsoid), floors });
        Ok(ellipsoid)
    }
}

fn noise(scale: &Scale) -> f64 {
    (LEAST_ULPS * f64::EPSILON * scale.center).powi(2).max(f64::MIN_POSITIVE / f64::EPSILON)
}

impl<O: Observation + ?Sized> fmt::Debug for Safeguards<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Safeguards").field("data", &self.data).finish_non_exhaustive()
    }
}
