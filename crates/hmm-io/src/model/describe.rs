//! From an emission to its description in a model file.

use hmm_core::IntoMatrix;
use hmm_core::emission::*;
use serde_json::Value;

use super::family::{Family, Support};
use super::json::each;
use crate::{Error, Label, Result};

/// An emission that [`ModelFile::save`](crate::ModelFile::save) can write: a built-in family, a
/// combinator of them, or a [`Boxed`] one.
pub trait Describe: Emission<Observation = [f64]> {
    /// The emission as a model file has it.
    /// [`emission_from_description`](crate::emission_from_description) is the way back.
    ///
    /// # Errors
    /// If a box holds a closure or a type of your own.
    #[doc(hidden)]
    fn describe(&self) -> Result<Value>;
}

/// Describes each family, and finds it in a box.
macro_rules! families {
    ($($family:ident($this:ident) { $($fields:tt)* })*) => {
        $(impl Describe for $family {
            fn describe(&self) -> Result<Value> {
                let $this = self;
                Family::$family { $($fields)* }.into_description()
            }
        })*

        const FINDERS: &[Finder] = &[twice_wrapped::<Boxed>, $(twice_wrapped::<$family>),*];
    };
}

families! {
    Normal(x) { mean: x.mean(), sd: x.sd(), tied: x.group().map(Into::into) }
    SphericalGaussian(x) {
        mean: x.mean().into(),
        variance: x.variance(),
        tied: x.group().map(Into::into),
    }
    DiagonalGaussian(x) {
        mean: x.mean().into(),
        variances: x.variances().into(),
        tied: x.group().map(Into::into),
    }
    Gaussian(x) {
        mean: x.mean().into(),
        covariance: x.covariance().to_rows(),
        tied: x.group().map(Into::into),
    }
    StudentT(x) {
        location: x.location().into(),
        scale_matrix: x.scale_matrix().to_rows(),
        dof: x.dof(),
    }
    Regression(x) {
        coefficients: x.coefficients().to_rows(),
        intercept: x.intercept().into(),
        covariance: x.covariance().to_rows(),
    }
    Exponential(x) { rate: x.rate() }
    Gamma(x) { shape: x.shape(), scale: x.scale() }
    LogNormal(x) { log_mean: x.log_mean(), log_sd: x.log_sd() }
    Beta(x) { alpha: x.alpha(), beta: x.beta() }
    VonMises(x) { mean: x.mean(), concentration: x.concentration() }
    Bernoulli(x) { probability: x.probability(), pseudocount: Some(x.pseudocount()) }
    Categorical(x) {
        probabilities: x.probabilities().into(),
        symbols: x.symbols().map(|symbols| symbols.iter().cloned().map(Label::Text).collect()),
        pseudocount: Some(x.pseudocount()),
    }
    Multinomial(x) {
        probabilities: x.probabilities().into(),
        trials: x.trials(),
        pseudocount: Some(x.pseudocount()),
    }
    Poisson(x) { rate: x.rate() }
    NegativeBinomial(x) { mean: x.mean(), size: x.size() }
}

impl<E: Describe> Describe for Mixture<E> {
    fn describe(&self) -> Result<Value> {
        let components = each("components", self.components(), E::describe)?;
        Family::Mixture { weights: self.weights().into(), components }.into_description()
    }
}

impl<E: Describe> Describe for Product<E> {
    fn describe(&self) -> Result<Value> {
        Family::Product { parts: each("parts", self.parts(), E::describe)? }.into_description()
    }
}

impl<E: Describe> Describe for ZeroInflated<E> {
    fn describe(&self) -> Result<Value> {
        let zero_probability = self.zero_probability();
        let kind = if self.is_counts() { Support::Counts } else { Support::Continuous };
        let inner = self.inner().describe().map_err(|error| error.within("inner"))?;
        Family::ZeroInflated { zero_probability, kind, inner }.into_description()
    }
}

impl<E: Describe> Describe for Frozen<E> {
    fn describe(&self) -> Result<Value> {
        let inner = self.0.describe().map_err(|error| error.within("inner"))?;
        Family::Frozen { inner }.into_description()
    }
}

impl Describe for Boxed {
    fn describe(&self) -> Result<Value> {
        FINDERS.iter().find_map(|find| find(self)).unwrap_or_else(|| {
            Err(Error::model(
                "this emission is a closure, which cannot be saved; or a type of your own, which \
                 needs `save_custom`; or three combinators in one box, of which the inner ones \
                 need a `.boxed()` of their own",
            ))
        })
    }
}

/// A box gives up its content only to the exact type, so each finder tries some.
type Finder = fn(&Boxed) -> Option<Result<Value>>;

fn bare<E: Describe + 'static>(boxed: &Boxed) -> Option<Result<Value>> {
    boxed.downcast_ref().map(E::describe)
}

/// Defines a finder that tries `$inner` on `E`, and on each combinator of `E`.
macro_rules! wrapped {
    ($name:ident, $inner:ident) => {
        fn $name<E: Describe + 'static>(boxed: &Boxed) -> Option<Result<Value>> {
            $inner::<E>(boxed)
                .or_else(|| $inner::<Mixture<E>>(boxed))
                .or_else(|| $inner::<Product<E>>(boxed))
                .or_else(|| $inner::<ZeroInflated<E>>(boxed))
                .or_else(|| $inner::<Frozen<E>>(boxed))
        }
    };
}

wrapped!(once_wrapped, bare);
wrapped!(twice_wrapped, once_wrapped);
