//! Readers and writers of problem files, and the file handling that every reader and writer shares.
//!
//! Constraints keep the order of the file, because proofs refer to them by position.

mod clauses;
mod cnf;
mod comparison;
mod coo;
mod detect;
mod dimacs_graph;
mod edge_list;
mod edges;
mod format;
mod gset;
mod header;
mod io;
pub mod matrix_market;
mod opb;
mod qubo;
mod symmetric_qubo;
mod triplets;
mod wcnf;

use std::path::Path;

pub use cnf::write_cnf;
pub use comparison::Comparison;
pub use edges::Edges;
pub use format::Format;
pub use gset::write_gset;
pub use io::{
    Field, Fields, FileError, Input, Line, Lines, MAX_DECOMPRESSED_BYTES, MAX_LINE_BYTES, ensure_writable,
    extension, write_file,
};
use squarecert_model::{Problem, Sense};
pub use wcnf::write_wcnf;

/// A problem as it was read.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// The problem.
    pub problem: Problem,
    /// The format that it was read as.
    pub format: Format,
    /// What was assumed where two conventions fit the file and would give different answers.
    pub notes: Vec<String>,
}

/// Reads a problem from a path, or from standard input for `-`.
pub fn read_path(path: impl AsRef<Path>, format: Option<Format>) -> Result<Parsed, FileError> {
    read(Input::open(path)?, format)
}

/// Reads a problem. Without a `format`, the header or else the extension decides.
pub fn read(input: Input, format: Option<Format>) -> Result<Parsed, FileError> {
    let mut notes = vec![];
    let lines = &mut input.lines();
    let format = format.map_or_else(|| detect::format(lines, &mut notes), Ok)?;
    let problem = match format {
        Format::Cnf => cnf::read(lines),
        Format::Wcnf => wcnf::read(lines, &mut notes),
        Format::Opb => opb::read(lines),
        Format::Gset => gset::read(lines, &mut notes),
        Format::EdgeList => edge_list::read(lines, &mut notes),
        Format::DimacsGraph => dimacs_graph::read(lines, &mut notes),
        Format::Mtx => matrix_market::read_graph(lines, &mut notes),
        Format::BiqMac => symmetric_qubo::read(lines, Sense::Min, &mut notes),
        Format::OrLib => symmetric_qubo::read(lines, Sense::Max, &mut notes),
        Format::Qubo => qubo::read(lines, &mut notes),
        Format::Coo => coo::read(lines, &mut notes),
    }?;
    Ok(Parsed { problem, format, notes })
}
