//! The one error of reading and writing.

use std::{fmt, io};

/// Why a file could not be read or written. Displays as `file:line: cause; hint`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError(Box<Details>);

/// Boxed, so that the results of the parsers' inner loops stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    file: String,
    line: Option<u64>,
    cause: String,
    hint: Option<String>,
    io_kind: Option<io::ErrorKind>,
}

impl FileError {
    /// A fault in the contents of `file`.
    #[cold]
    pub fn new(file: impl fmt::Display, cause: impl fmt::Display) -> Self {
        let (file, cause) = (file.to_string(), cause.to_string());
        Self(Box::new(Details { file, line: None, cause, hint: None, io_kind: None }))
    }

    /// A failure of the operating system or of a decompressor.
    pub fn io(file: impl fmt::Display, error: &io::Error) -> Self {
        let mut failure = Self::new(file, error);
        failure.0.io_kind = Some(error.kind());
        failure
    }

    /// Names the line, counted from 1.
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Names the line, if there is one.
    pub fn at(mut self, line: Option<u64>) -> Self {
        self.0.line = line;
        self
    }

    /// Adds what the user can do about it.
    pub fn with_hint(mut self, hint: impl fmt::Display) -> Self {
        self.0.hint = Some(hint.to_string());
        self
    }

    /// Adds a hint, unless there is a more specific one.
    pub(crate) fn or_hint(self, hint: impl fmt::Display) -> Self {
        if self.0.hint.is_some() { self } else { self.with_hint(hint) }
    }

    /// The line, if one is at fault.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The kind of the underlying input or output error, if there is one.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { file, line, cause, hint, .. } = &*self.0;
        write!(out, "{file}")?;
        line.iter().try_for_each(|line| write!(out, ":{line}"))?;
        write!(out, ": {cause}")?;
        hint.iter().try_for_each(|hint| write!(out, "; {hint}"))
    }
}

impl std::error::Error for FileError {}
