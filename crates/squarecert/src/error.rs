//! The error of this crate's own entry points.

use crate::random::RecipeError;
use crate::{Fault, FileError, Refusal, Rejection, UnreadableProof};

/// Why a request was not carried out.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// A file was read, but holds no proof.
    #[error(transparent)]
    Proof(#[from] UnreadableProof),
    /// No such random instance exists.
    #[error(transparent)]
    Recipe(#[from] RecipeError),
    /// The method cannot run on this problem.
    #[error(transparent)]
    Refusal(#[from] Refusal),
    /// The options are malformed or contradict each other.
    #[error("{0}")]
    Usage(String),
}

/// Says that a check which ran out of something has judged nothing, and what would let it finish.
pub fn undecided(rejection: &Rejection) -> String {
    let remedy = match rejection.fault {
        Fault::Memory(_) => "; raise memory_limit",
        Fault::Stopped(_) => "; raise time_limit",
        _ => "",
    };
    format!("neither accepted nor rejected, as the check ended at {rejection}{remedy}")
}
