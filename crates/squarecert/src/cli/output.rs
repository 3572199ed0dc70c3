//! Printing that cannot panic: a closed pipe or a full disk is an error like any other.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use squarecert_formats::{FileError, ensure_writable, write_file};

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
    remark(format_args!("error: {cause}"));
}

/// Sees, before any work is done, that each output can be created and would overwrite no other file in use.
pub(super) fn prepare<'a>(
    inputs: &[&'a Path],
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), FileError> {
    let identity = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let mut taken: Vec<_> = inputs.iter().filter(|path| path.is_file()).map(|path| identity(path)).collect();
    for output in outputs {
        ensure_writable(output)?;
        let is_device = output.exists() && !output.is_file();
        if !is_device && taken.contains(&identity(output)) {
            let error = FileError::new(output.display(), "this command already reads or writes that file");
            return Err(error.with_hint("choose another name for the output"));
        }
        taken.push(identity(output));
    }
    Ok(())
}
