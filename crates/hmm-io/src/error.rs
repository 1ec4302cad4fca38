//! What can go wrong with a file. Each error names the cause, the place and the value.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },

    /// A model file is not valid, or a model cannot be written as one.
    #[error("{}{}{reason}", prefix(path.as_deref().map(Path::display)), prefix(field.as_ref()))]
    Model {
        /// The file, if the model came from one.
        path: Option<PathBuf>,
        /// The way to the bad field, such as `emissions[1].sd`.
        field: Option<String>,
        /// What is wrong, with the value.
        reason: String,
    },

    /// A data file is not valid, or can be read in several ways.
    #[cfg(feature = "data")]
    #[error(transparent)]
    Data(#[from] crate::data::BadData),
}

fn prefix(place: Option<impl Display>) -> String {
    place.map_or(String::new(), |place| format!("{place}: "))
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }

    pub(crate) fn model(reason: impl Display) -> Self {
        Self::Model { path: None, field: None, reason: reason.to_string() }
    }

    /// Puts `outer` at the front of the way to the bad field.
    pub(crate) fn within(mut self, outer: impl Display) -> Self {
        if let Self::Model { field, .. } = &mut self {
            *field = Some(match field {
                None => outer.to_string(),
                Some(inner) if inner.starts_with('[') => format!("{outer}{inner}"),
                Some(inner) => format!("{outer}.{inner}"),
            });
        }
        self
    }

    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        if let Self::Model { path, .. } = &mut self {
            *path = Some(file.into());
        }
        self
    }
}

/// A constructor's refusal. Constructors name their parameters as the file names its fields.
impl From<hmm_core::Error> for Error {
    fn from(error: hmm_core::Error) -> Self {
        use hmm_core::Error::*;
        let name: &str = match &error {
            InvalidParameter { name, .. } | BadSum { name, .. } | WrongLength { name, .. } => name,
            NotSymmetric { name, .. } | NotPositiveDefinite { name, .. } => name,
            _ => return Self::model(error),
        };
        if name.contains(' ') {
            return Self::model(error);
        }
        Self::model(error.to_string().replacen(name, "it", 1)).within(name)
    }
}
