//! Proofs and assignments on disk.

use std::path::Path;

use squarecert_formats::{Input, write_file};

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

/// One `0` or `1` per variable.
pub(crate) fn bits(assignment: &[bool]) -> String {
    assignment.iter().map(|&value| char::from(b'0' + u8::from(value))).collect()
}
