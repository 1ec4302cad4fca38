//! A user's own emission in the same envelope: `{"family": "custom", "parameters": …}`.

use std::path::Path;

use hmm_core::emission::Emission;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::document::Document;
use super::family::Family;
use super::json::typed;
use super::{ModelFile, layout, parse, read};
use crate::{Destination, Error, Result};

/// Models of an emission of your own. To have loading validate it, derive `Deserialize` with
/// `#[serde(try_from = "…")]`.
///
/// ```
/// use hmmkit::io::ModelFile;
/// use hmmkit::{Chain, Hmm, emission::Emission};
///
/// #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Laplace { center: f64 }
///
/// impl Emission for Laplace {
///     type Observation = f64;
///
///     fn log_density(&self, x: &f64) -> f64 {
///         -(x - self.center).abs() - 2.0_f64.ln()
///     }
/// }
///
/// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Laplace { center: 0.0 }, Laplace { center: 4.0 }])?;
/// let text = ModelFile::from(model.clone()).to_custom_json()?;
/// assert_eq!(ModelFile::from_custom_json(&text)?.models(), [model]);
/// # Ok::<(), hmmkit::io::Error>(())
/// ```
impl<E: Emission + Serialize + DeserializeOwned> ModelFile<E> {
    /// [`load`](ModelFile::load) for your own emission.
    ///
    /// # Errors
    /// Also if an emission is not an `E`.
    pub fn load_custom(path: impl AsRef<Path>) -> Result<Self> {
        read(path.as_ref(), Self::from_custom_json)
    }

    /// [`from_json`](ModelFile::from_json) for your own emission.
    ///
    /// # Errors
    /// Also if an emission is not an `E`.
    pub fn from_custom_json(text: &str) -> Result<Self> {
        parse(text)?.build(build)
    }

    /// [`save`](ModelFile::save) for your own emission.
    ///
    /// # Errors
    /// As [`to_custom_json`](Self::to_custom_json), and if the file cannot be written.
    pub fn save_custom(&self, path: impl AsRef<Path>) -> Result<()> {
        Destination::new(path)?.write(self.to_custom_json()?.as_bytes())
    }

    /// [`to_json`](ModelFile::to_json) for your own emission.
    ///
    /// # Errors
    /// If an emission would not load again, as when a parameter is infinite.
    pub fn to_custom_json(&self) -> Result<String> {
        let document = Document::of(self, describe)?;
        document.build(build::<E>)?;
        layout::to_text(&document)
    }
}

fn describe<E: Serialize>(emission: &E) -> Result<Value> {
    let parameters = serde_json::to_value(emission).map_err(Error::model)?;
    Family::Custom { parameters }.into_description()
}

fn build<E: DeserializeOwned>(description: &Value) -> Result<E> {
    let Family::Custom { parameters } = Family::from_description(description)? else {
        return Err(
            Error::model("it is a built-in family; open the file with `load`").within("family")
        );
    };
    typed(parameters).map_err(|error| error.within("parameters"))
}
