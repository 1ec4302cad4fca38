//! Rust's errors as Python's exceptions, with the same messages.

use pyo3::PyErr;
use pyo3::exceptions::PyValueError;

pub type Result<T> = std::result::Result<T, Error>;

/// An exception. It exists so that `?` can convert the errors of other crates.
#[derive(Debug)]
pub struct Error(PyErr);

impl Error {
    pub fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<hmm_io::Error> for Error {
    fn from(error: hmm_io::Error) -> Self {
        match &error {
            // PyO3 picks the subclass of `OSError` by the kind.
            hmm_io::Error::Io { cause, .. } => {
                Self(std::io::Error::new(cause.kind(), error.to_string()).into())
            }
            _ => Self::value(error),
        }
    }
}

macro_rules! value_errors {
    ($($error:ty),*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                Self::value(error)
            }
        }
    )*};
}

value_errors!(
    hmm_core::Error,
    hmm_core::Impossible,
    numpy::AsSliceError,
    postcard::Error,
    pythonize::PythonizeError
);
