//! The envelope of a model file: everything but the emissions.

use hmm_batch::Classifier;
use hmm_core::emission::Emission;
use hmm_core::{Chain, Hmm};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::family::Matrix;
use super::json::each;
use super::{Content, ModelFile, distinct};
use crate::{Error, Label, Result};

const FORMAT: &str = "hmmkit";
const VERSION: u64 = 1;

/// Checked ahead of the rest, so that a newer file is refused for its version and not for a new field.
#[derive(Deserialize)]
#[serde(expecting = "an object with \"format\": \"hmmkit\"")]
pub(super) struct Header {
    format: Option<String>,
    version: Option<u64>,
}

impl Header {
    pub fn check(self) -> Result<()> {
        if self.format.as_deref() != Some(FORMAT) {
            let found = self.format.map_or("missing".into(), |format| format!("{format:?}"));
            return Err(
                Error::model(format!("it is {found}, but must be {FORMAT:?}")).within("format")
            );
        }
        match required(self.version, "version")? {
            1..=VERSION => Ok(()),
            found => Err(Error::model(format!(
                "it is {found}, but this release of hmmkit reads only version {VERSION}"
            ))
            .within("version")),
        }
    }
}

/// A file, or the model of one class. That may be a whole file, pasted in.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with the fields of a model")]
pub(super) struct Document {
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    columns: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    states: Option<Vec<Label>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    initial: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transitions: Option<Matrix>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    emissions: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    classes: Option<Vec<Class>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `label`, `prior` and `model`")]
struct Class {
    label: Label,
    prior: Option<f64>,
    model: Document,
}

fn required<T>(field: Option<T>, name: &str) -> Result<T> {
    field.ok_or_else(|| Error::model(format!("missing field `{name}`")))
}

type Describer<E> = fn(&E) -> Result<Value>;
type Builder<E> = fn(&Value) -> Result<E>;

impl Document {
    pub fn of<E: Emission>(file: &ModelFile<E>, describe: Describer<E>) -> Result<Self> {
        let model = |index: usize| {
            let model = &file.models()[index];
            let chain = model.chain();
            Ok::<_, Error>(Self {
                states: file
                    .states(index)
                    .map(|names| names.iter().cloned().map(Label::Text).collect()),
                initial: Some(chain.initial().into()),
                transitions: Some(chain.transitions().map(Into::into).collect()),
                end: chain.end().map(Into::into),
                emissions: Some(each("emissions", model.emissions(), describe)?),
                ..Self::default()
            })
        };
        let body = match &file.content {
            Content::Model(_) => model(0)?,
            Content::Classifier(classifier) => {
                let classes = each("classes", 0..classifier.labels().len(), |index| {
                    Ok(Class {
                        label: classifier.labels()[index].clone(),
                        prior: Some(classifier.priors()[index]),
                        model: model(index).map_err(|error| error.within("model"))?,
                    })
                })?;
                Self { classes: Some(classes), ..Self::default() }
            }
        };
        let columns = file.columns.clone();
        Ok(Self { format: Some(FORMAT.into()), version: Some(VERSION), columns, ..body })
    }

    pub fn header(&self) -> Header {
        Header { format: self.format.clone(), version: self.version }
    }

    pub fn build<E: Emission>(&self, build: Builder<E>) -> Result<ModelFile<E>> {
        let mut columns = self.columns.as_ref();
        let file = match &self.classes {
            None => {
                let (model, states) = self.model(build)?;
                ModelFile { states: vec![states], ..model.into() }
            }
            Some(classes) => {
                self.check_has_no_model()?;
                let models = each("classes", classes, |class| {
                    let model = class.model.class_model(&mut columns, build);
                    model.map_err(|error| error.within("model"))
                })?;
                let (models, states): (Vec<_>, _) = models.into_iter().unzip();
                ModelFile { states, ..classifier(classes, models)?.into() }
            }
        };
        columns.into_iter().try_fold(file, ModelFile::with_columns)
    }

    fn check_has_no_model(&self) -> Result<()> {
        let fields = [
            ("states", self.states.is_some()),
            ("initial", self.initial.is_some()),
            ("transitions", self.transitions.is_some()),
            ("end", self.end.is_some()),
            ("emissions", self.emissions.is_some()),
        ];
        match fields.iter().find(|(_, is_there)| *is_there) {
            Some((name, _)) => {
                Err(Error::model("in a classifier it belongs to each class's `model`").within(name))
            }
            None => Ok(()),
        }
    }

    fn class_model<'a, E: Emission>(
        &'a self,
        columns: &mut Option<&'a Vec<String>>,
        build: Builder<E>,
    ) -> Result<(Hmm<E>, Option<Vec<String>>)> {
        if self.format.is_some() || self.version.is_some() {
            self.header().check()?;
        }
        if self.classes.is_some() {
            return Err(Error::model("a class holds one model, not a classifier").within("classes"));
        }
        if let Some(own) = &self.columns {
            let shared = *columns.get_or_insert(own);
            if own != shared {
                let reason = format!("it is {own:?}, but the classifier's columns are {shared:?}");
                return Err(Error::model(reason).within("columns"));
            }
        }
        self.model(build)
    }

    fn model<E: Emission>(&self, build: Builder<E>) -> Result<(Hmm<E>, Option<Vec<String>>)> {
        let transitions = required(self.transitions.as_ref(), "transitions")?;
        let chain = match &self.end {
            None => Chain::new(transitions)?,
            Some(end) => Chain::with_end(transitions, end)?,
        };
        let chain = self.initial.iter().try_fold(chain, Chain::with_initial)?;
        let emissions = each("emissions", required(self.emissions.as_ref(), "emissions")?, build)?;
        let names = |names: &Vec<Label>| {
            distinct("states", names.iter().map(Label::to_string), chain.states())
        };
        let states = self.states.as_ref().map(names).transpose()?;
        Ok((Hmm::new(chain, emissions)?, states))
    }
}

fn classifier<E: Emission>(classes: &[Class], models: Vec<Hmm<E>>) -> Result<Classifier<Label, E>> {
    let labels = classes.iter().map(|class| class.label.clone());
    let classifier = Classifier::new(labels.zip(models))?;
    if classes.iter().all(|class| class.prior.is_none()) {
        return Ok(classifier);
    }
    Ok(classifier.with_priors(each("classes", classes, |class| required(class.prior, "prior"))?)?)
}
