//! Emissions from closures.

use std::marker::PhantomData;

use super::{Boxed, Emission, Observation};

/// An emission from a function that gives the log-density of one observation.
///
/// The result hides the closure's type, so each state may have its own. Name the type of the
/// argument: `&[f64]` for rows that mix with the built-in families, or a reference to anything else.
///
/// ```
/// use hmmkit::emission::from_log_density;
/// use hmmkit::{Chain, Hmm};
///
/// let fair = from_log_density(|_: &char| 0.5_f64.ln());
/// let loaded = from_log_density(|&side: &char| f64::ln(if side == 'H' { 0.9 } else { 0.1 }));
/// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [fair, loaded])?;
/// assert_eq!(model.viterbi(&['H'; 4])?.states, [1; 4]);
/// # Ok::<(), hmmkit::Error>(())
/// ```
pub fn from_log_density<O: Observation + ?Sized + 'static>(
    log_density: impl Fn(&O) -> f64 + Send + Sync + 'static,
) -> Boxed<O> {
    Boxed::fixed(Closure(log_density, PhantomData))
}

/// As [`from_log_density`], from the density itself. That underflows to zero far out in the tails,
/// so prefer the logarithm where you have it.
pub fn from_density<O: Observation + ?Sized + 'static>(
    density: impl Fn(&O) -> f64 + Send + Sync + 'static,
) -> Boxed<O> {
    from_log_density(move |x| density(x).ln())
}

struct Closure<C, O: ?Sized>(C, PhantomData<fn(&O)>);

impl<O: Observation + ?Sized, C: Fn(&O) -> f64 + Send + Sync> Emission for Closure<C, O> {
    type Observation = O;

    fn log_density(&self, x: &O) -> f64 {
        self.0(x)
    }
}
