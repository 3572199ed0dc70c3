//! The error of this crate's own entry points.

use crate::random::RecipeError;
use crate::{FileError, Refusal, UnreadableProof};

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
