//! Files for [hmmkit](https://docs.rs/hmmkit): [`ModelFile`] saves and loads models and
//! classifiers, and the module `data`, behind the default feature of that name, reads sequences.

#[cfg(feature = "data")]
pub mod data;
mod destination;
mod encoding;
mod error;
mod label;
mod model;

pub use destination::Destination;
pub use error::{Error, Result};
pub use label::Label;
pub use model::{Content, Describe, ModelFile, emission_from_description};
