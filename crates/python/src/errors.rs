//! Exceptions that carry the library's messages.

use std::fmt::Display;
use std::io::{self, ErrorKind};

use pyo3::create_exception;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use squarecert::{Error, FileError};

create_exception!(squarecert, SquarecertError, PyValueError, "The base of this package's exceptions.");
create_exception!(squarecert, InputError, SquarecertError, "A file, a problem or an option is malformed.");
create_exception!(squarecert, ProofError, SquarecertError, "A proof is malformed, or does not hold.");

pub fn input_error(cause: impl Display) -> PyErr {
    InputError::new_err(cause.to_string())
}

/// A failure of the operating system becomes the matching `OSError`.
pub fn file_error(error: FileError) -> PyErr {
    match error.io_kind() {
        None | Some(ErrorKind::InvalidData) => input_error(error),
        Some(kind) => io::Error::new(kind, error.to_string()).into(),
    }
}

pub fn library_error(error: Error) -> PyErr {
    match error {
        Error::File(error) => file_error(error),
        Error::Proof(error) => ProofError::new_err(error.to_string()),
        other => input_error(other),
    }
}

/// For results that the Python side parses, so that their fields are listed once.
pub fn to_json(value: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(input_error)
}
