//! The model file. It loads through the validating constructors, and saves only what would load.

mod alphabets;
mod custom;
mod describe;
mod document;
mod family;
mod json;
mod layout;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use hmm_batch::Classifier;
use hmm_core::emission::{Boxed, Emission};
use hmm_core::engine::check_length;
use hmm_core::{Backend, Hmm};

pub use describe::Describe;
use document::Document;
pub use family::emission_from_description;

use crate::encoding::as_utf8;
use crate::{Destination, Error, Label, Result};

/// A model or a classifier, with the names of its columns and states. Floats survive a save and a
/// load bit for bit.
///
/// ```
/// use hmmkit::io::ModelFile;
/// use hmmkit::{Chain, Hmm, emission::Normal};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("model.json");
/// let model = Hmm::new(Chain::ergodic(2, 0.9)?, [Normal::new(0.0, 1.0)?, Normal::new(5.0, 1.0)?])?;
/// ModelFile::from(model).with_columns(["level"])?.with_states(0, ["low", "high"])?.save(&path)?;
///
/// let file = ModelFile::load(&path)?;
/// assert_eq!(file.states(0).unwrap(), ["low", "high"]);
/// assert_eq!(file.into_model()?.viterbi(&[0.2, 5.1])?.states, [0, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ModelFile<E = Boxed> {
    content: Content<E>,
    columns: Option<Vec<String>>,
    /// For each model.
    states: Vec<Option<Vec<String>>>,
}

/// What a [`ModelFile`] holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Content<E = Boxed> {
    /// One model.
    Model(Hmm<E>),
    /// A model for each label.
    Classifier(Classifier<Label, E>),
}

impl<E> From<Hmm<E>> for ModelFile<E> {
    fn from(model: Hmm<E>) -> Self {
        Self { content: Content::Model(model), columns: None, states: vec![None] }
    }
}

impl<L: Into<Label>, E: Emission> From<Classifier<L, E>> for ModelFile<E> {
    fn from(classifier: Classifier<L, E>) -> Self {
        // Should two labels become one, saving refuses the file.
        let classifier = classifier.map(Into::into, |model| model);
        let states = vec![None; classifier.models().len()];
        Self { content: Content::Classifier(classifier), columns: None, states }
    }
}

impl<E: Emission> ModelFile<E> {
    /// Names the columns of a frame, so that data can be matched to them.
    ///
    /// # Errors
    /// Unless there is one name for each, and all differ.
    pub fn with_columns(self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let names: Vec<_> = names.into_iter().map(Into::into).collect();
        let width = self.models().iter().find_map(Hmm::width).unwrap_or(names.len());
        Ok(Self { columns: Some(distinct("columns", names, width)?), ..self })
    }

    /// Names the states of one of the [`models`](Self::models).
    ///
    /// # Errors
    /// Unless there is one name for each, and all differ.
    ///
    /// # Panics
    /// If there is no such model.
    pub fn with_states(
        mut self,
        model: usize,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Result<Self> {
        let names = names.into_iter().map(Into::into);
        self.states[model] = Some(distinct("states", names, self.models()[model].states())?);
        Ok(self)
    }

    /// [`Hmm::with_backend`] for every model. The back end is not saved.
    pub fn with_backend(self, backend: Backend) -> Self {
        if self.models().iter().all(|model| model.backend() == backend) {
            return self;
        }
        let moved = |model: Hmm<E>| model.with_backend(backend);
        let content = match self.content {
            Content::Model(model) => Content::Model(moved(model)),
            Content::Classifier(old) => Content::Classifier(old.map(|label| label, moved)),
        };
        Self { content, ..self }
    }

    /// The model or the classifier.
    pub fn content(&self) -> &Content<E> {
        &self.content
    }

    /// The model, without the names.
    ///
    /// # Errors
    /// If the file holds a classifier.
    pub fn into_model(self) -> Result<Hmm<E>> {
        match self.content {
            Content::Model(model) => Ok(model),
            Content::Classifier(_) => {
                Err(Error::model("the file holds a classifier; take it with `into_classifier`"))
            }
        }
    }

    /// The classifier, without the names.
    ///
    /// # Errors
    /// If the file holds a single model.
    pub fn into_classifier(self) -> Result<Classifier<Label, E>> {
        match self.content {
            Content::Classifier(classifier) => Ok(classifier),
            Content::Model(_) => {
                Err(Error::model("the file holds a single model; take it with `into_model`"))
            }
        }
    }

    /// The one model, or the model of each class.
    pub fn models(&self) -> &[Hmm<E>] {
        match &self.content {
            Content::Model(model) => std::slice::from_ref(model),
            Content::Classifier(classifier) => classifier.models(),
        }
    }

    /// The names of the columns, if they have any.
    pub fn columns(&self) -> Option<&[String]> {
        self.columns.as_deref()
    }

    /// The names of the states of one of the [`models`](Self::models), if they have any.
    pub fn states(&self, model: usize) -> Option<&[String]> {
        self.states.get(model)?.as_deref()
    }
}

impl ModelFile {
    /// Reads a file.
    ///
    /// # Errors
    /// As [`from_json`](Self::from_json), and if it cannot be read.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read(path.as_ref(), Self::from_json)
    }

    /// Reads the text of a file.
    ///
    /// # Errors
    /// If it is of a newer version, or a field is missing, unknown or not valid. The error gives
    /// the way to that field.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::from_document(&parse(text)?)
    }

    fn from_document(document: &Document) -> Result<Self> {
        let file = document.build(emission_from_description)?;
        file.alphabets()?;
        Ok(file)
    }
}

impl<E: Describe> ModelFile<E> {
    /// Writes a file, whole or not at all.
    ///
    /// # Errors
    /// As [`to_json`](Self::to_json), and if it cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Destination::new(path)?.write(self.to_json()?.as_bytes())
    }

    /// The text of a file.
    ///
    /// # Errors
    /// If an emission is not built in, or the file would not load again.
    pub fn to_json(&self) -> Result<String> {
        let document = Document::of(self, E::describe)?;
        ModelFile::from_document(&document)?;
        layout::to_text(&document)
    }
}

fn read<T>(path: &Path, from_json: fn(&str) -> Result<T>) -> Result<T> {
    let mut file = as_utf8(File::open(path).map_err(Error::io(path))?);
    // A look at the start spares reading gigabytes of data that were named by mistake.
    let mut bytes = Vec::new();
    file.by_ref().take(4096).read_to_end(&mut bytes).map_err(Error::io(path))?;
    if bytes.trim_ascii_start().first().is_some_and(|&first| first != b'{') {
        let reason = "this is not a model file, which is JSON and starts with `{`";
        return Err(Error::model(reason).in_file(path));
    }
    file.read_to_end(&mut bytes).map_err(Error::io(path))?;
    str::from_utf8(&bytes)
        .map_err(Error::model)
        .and_then(from_json)
        .map_err(|error| error.in_file(path))
}

fn parse(text: &str) -> Result<Document> {
    json::parse::<json::DistinctKeys>(text)?;
    let document = json::parse(text);
    document
        .as_ref()
        .map_or_else(|_| json::parse(text), |found: &Document| Ok(found.header()))?
        .check()?;
    document
}

/// `count` names that all differ.
fn distinct(
    field: &str,
    names: impl IntoIterator<Item = String>,
    count: usize,
) -> Result<Vec<String>> {
    let names: Vec<_> = names.into_iter().collect();
    check_length(field, names.len(), count)?;
    let mut seen = HashSet::new();
    match names.iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::model(format!("{name:?} comes twice")).within(field)),
        None => Ok(names),
    }
}
