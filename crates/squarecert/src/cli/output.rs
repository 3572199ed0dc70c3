//! Printing that cannot panic: a closed pipe or a full disk is an error like any other.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;
pub(super) use squarecert_formats::guard_outputs as prepare;
use squarecert_formats::{FileError, write_file};

/// Prints a result.
pub(super) fn print(text: impl Display) -> Result<(), FileError> {
    write_file("-", |out| write!(out, "{text}"))
}

/// Prints one JSON object on one line.
pub(super) fn print_json(object: &impl Serialize) -> Result<(), FileError> {
    write_file("-", |out| {
        serde_json::to_writer(&mut *out, object)?;
        writeln!(out)
    })
}

/// Prints a line to standard error. If that fails there is nowhere left to say so.
pub(super) fn remark(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Prints why the command failed.
pub(super) fn error(cause: impl Display) {
    remark(format_args!("error: {}", super::spelling::as_flags(&cause.to_string())));
}
