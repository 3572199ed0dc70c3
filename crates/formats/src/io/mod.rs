//! Files, bytes, lines and fields: the plumbing under every format.

mod compression;
mod error;
mod fields;
mod input;
mod lines;
mod output;

pub use compression::extension;
pub use error::FileError;
pub use fields::{Field, Fields};
pub use input::{Input, MAX_DECOMPRESSED_BYTES};
pub use lines::{Line, Lines, MAX_LINE_BYTES};
pub use output::{ensure_writable, write_file};
