//! Proofs and assignments on disk.

use std::path::Path;

use squarecert_formats::{Input, write_file};

use crate::report::bits;
use crate::{Error, FileError, Proof, UnreadableProof};

/// Reads a proof from a path, or from standard input for `-`. It is not yet checked.
pub fn read_proof(path: impl AsRef<Path>) -> Result<Proof, Error> {
    let mut input = Input::open(path)?;
    Proof::read(&mut input).map_err(|error| match error {
        UnreadableProof::Io(error) => FileError::io(input.name(), &error).into(),
        unreadable => unreadable.into(),
    })
}

/// Writes a proof whole or not at all, compressed if the extension says so.
pub fn write_proof(path: impl AsRef<Path>, proof: &Proof) -> Result<(), FileError> {
    write_file(path, |out| proof.write_json(out))
}

/// Writes one line, with a `0` or `1` per variable.
pub fn write_assignment(path: impl AsRef<Path>, assignment: &[bool]) -> Result<(), FileError> {
    write_file(path, |out| writeln!(out, "{}", bits(assignment)))
}

/// Reads a `0` or `1` for each of the `variables`. White space and commas may separate them.
pub fn read_assignment(path: impl AsRef<Path>, variables: usize) -> Result<Vec<bool>, FileError> {
    let (mut lines, mut assignment) = (Input::open(path)?.lines(), vec![]);
    while let Some(line) = lines.next_line()? {
        for digit in line.cells().flat_map(|cell| cell.text) {
            if !matches!(digit, b'0' | b'1') || assignment.len() == variables {
                return Err(line.expected(format_args!("a 0 or 1 for each of {variables} variables")));
            }
            assignment.push(*digit == b'1');
        }
    }
    match assignment.len() {
        found if found < variables => {
            Err(lines.error(format!("only {found} of {variables} variables have a value")))
        }
        _ => Ok(assignment),
    }
}
