//! Why a completion cannot be computed, or a model cannot be read.

use crate::{MAX_ENTRIES, MAX_ORDER, MAX_VALUE};

/// Why a completion cannot be computed, or a model cannot be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// Nothing was observed.
    #[error("there are no observed entries")]
    Empty,
    /// Too few or too many modes.
    #[error("an entry has from 2 to {MAX_ORDER} indices, but these have {0}")]
    Order(usize),
    /// Past [`MAX_ENTRIES`].
    #[error("{0} entries are more than the limit of {MAX_ENTRIES}")]
    TooManyEntries(usize),
    /// The indices do not come in tuples of the right length.
    #[error("expected {expected} indices, {order} for each entry, but found {found}")]
    IndexCount {
        /// The number of modes.
        order: usize,
        /// The number of modes times the number of entries.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// An observed index lies outside the shape.
    #[error("entry {entry} has index {index} in mode {mode}, whose size is {size}")]
    OutOfShape {
        /// The entry, from 0.
        entry: usize,
        /// The mode, from 0.
        mode: usize,
        /// The index.
        index: u32,
        /// The size of the mode.
        size: usize,
    },
    /// An observed value is not a number, or past [`MAX_VALUE`].
    #[error(
        "entry {0} has the value {1:e}, but values must be numbers between -{MAX_VALUE:e} and {MAX_VALUE:e}"
    )]
    Value(usize, f64),
    /// A table's cell is past [`MAX_VALUE`].
    #[error(
        "column `{column}` has the value {value:e}, but values must lie between -{MAX_VALUE:e} and {MAX_VALUE:e}"
    )]
    Cell {
        /// The column's name.
        column: String,
        /// The value.
        value: f64,
    },
    /// The options do not suit each other or the data.
    #[error("{0}")]
    Options(String),
    /// No pseudoexpectation could be computed.
    #[error(transparent)]
    Sos(#[from] squarecert_sos::SosError),
    /// The entries held elsewhere could not be consulted.
    #[error("a shard failed: {0}")]
    Shard(String),
    /// A model file is damaged, or of another kind or version.
    #[error("{0}")]
    ModelFile(String),
}
