//! Files, bytes, lines and fields: the plumbing under every format.

mod compression;
mod error;
mod fields;
mod identity;
mod input;
mod lines;
mod output;

pub use compression::extension;
pub use error::FileError;
pub use fields::{Field, Fields};
pub use identity::guard_outputs;
pub(crate) use input::Stop;
pub use input::{Input, MAX_DECOMPRESSED_BYTES};
pub use lines::{Line, Lines, MAX_LINE_BYTES};
pub use output::{ensure_writable, exit_without_drafts, is_replaced, write_file};
