//! The one model that a command works with: a file's own, or that of a class.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use hmm_core::Hmm;
use hmm_core::emission::Boxed;
use hmm_io::data::Reader;
use hmm_io::{Content, ModelFile};

use crate::compute::Compute;
use crate::input::Data;

#[derive(Args)]
pub struct Choice {
    /// A model file
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,

    /// If the file is a classifier, the class whose model to use
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    pub class: Option<String>,
}

impl Choice {
    pub fn load(&self, compute: &Compute) -> Result<Model> {
        self.pick(compute.load(&self.path)?)
    }

    pub fn pick(&self, file: ModelFile) -> Result<Model> {
        let path = self.path.display();
        let index = match (file.content(), &self.class) {
            (Content::Model(_), None) => 0,
            (Content::Model(_), Some(_)) => {
                bail!("{path} is a single model, so --class does not apply")
            }
            (Content::Classifier(classifier), class) => {
                let labels: Vec<_> = classifier.labels().iter().map(ToString::to_string).collect();
                let index = labels.iter().position(|label| Some(label) == class.as_ref());
                index.with_context(|| {
                    format!(
                        "{path} is a classifier; use `hmmkit classify`, or give --class one of {}",
                        labels.join(", ")
                    )
                })?
            }
        };
        Ok(Model { states: state_names(&file, index), file, index })
    }
}

pub struct Model {
    pub file: ModelFile,
    pub states: Vec<String>,
    index: usize,
}

impl Model {
    pub fn hmm(&self) -> &Hmm<Boxed> {
        &self.file.models()[self.index]
    }

    pub fn reader(&self, data: &Data) -> Result<Reader> {
        Ok(Reader::for_model(data.options(), &self.file)?)
    }
}

pub fn state_names(file: &ModelFile, model: usize) -> Vec<String> {
    let numbers = || (0..file.models()[model].states()).map(|state| state.to_string()).collect();
    file.states(model).map_or_else(numbers, Into::into)
}

/// The model's own names, or `x1`, `x2` and so on.
pub fn column_names(file: &ModelFile) -> Vec<String> {
    let numbered =
        || (1..=file.models()[0].width().unwrap_or(0)).map(|column| format!("x{column}")).collect();
    file.columns().map_or_else(numbered, Into::into)
}
