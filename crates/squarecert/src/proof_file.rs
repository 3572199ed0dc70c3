//! Proofs on disk.

use std::path::Path;

use squarecert_formats::{Input, write_file};

use crate::{Error, FileError, Proof};

/// The largest proof that is read, after decompression.
pub const MAX_PROOF_BYTES: u64 = 2 << 30;

/// Reads a proof from a path, or from standard input for `-`. It is not yet checked.
pub fn read_proof(path: impl AsRef<Path>) -> Result<Proof, Error> {
    Ok(Proof::from_json(&Input::open(path)?.bytes(MAX_PROOF_BYTES)?)?)
}

/// Writes a proof whole or not at all, compressed if the extension says so.
pub fn write_proof(path: impl AsRef<Path>, proof: &Proof) -> Result<(), FileError> {
    write_file(path, |out| proof.write_json(out))
}
