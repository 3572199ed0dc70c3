//! Readers and writers of problem files, and the file handling that every reader and writer shares.
//!
//! Constraints keep the order of the file, because proofs refer to them by position.
//!
//! A message names an option as `format="qs"` or `time_limit`, which the command line respells as its flag.

mod arithmetic;
mod assignments;
mod clauses;
mod cnf;
mod comments;
mod comparison;
mod coo;
mod detect;
mod format;
mod graph;
mod header;
mod ids;
mod io;
mod legend;
pub mod matrix_market;
mod opb;
pub mod program;
mod qubo;
mod rows;
mod symmetric_qubo;
mod triplets;
mod wbo;
mod wcnf;

use std::path::Path;

pub use arithmetic::Arithmetic;
pub use assignments::read_assignments;
pub use cnf::write_cnf;
pub use comparison::Comparison;
pub use format::{Assumption, Format, Objective, Reading};
pub use graph::gset::write_gset;
pub use graph::{Edges, Graph};
pub use io::{
    Field, Fields, FileError, Input, Line, Lines, MAX_DECOMPRESSED_BYTES, MAX_LINE_BYTES, ensure_writable,
    exit_without_drafts, extension, guard_outputs, is_replaced, write_file,
};
pub use legend::{Legend, Misfit, Origin, Origins, Sample, Variables};
use squarecert_model::Problem;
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
    /// The file's own names for the problem's variables and constraints.
    pub legend: Legend,
}

/// What a reader is told, and what it finds out beside the problem.
struct Context {
    reading: Reading,
    format: Format,
    /// Whether nothing but the shape of the data speaks for the format.
    guessed: bool,
    notes: Vec<String>,
    legend: Legend,
}

impl Context {
    fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }
}

/// Reads a problem from a path, or from standard input for `-`.
pub fn read_path(path: impl AsRef<Path>, reading: impl Into<Reading>) -> Result<Parsed, FileError> {
    read(Input::open(path)?, reading)
}

/// Reads a problem. `reading` is a [`Reading`], or just an optional [`Format`]. Without a format, the header
/// or else the extension decides.
pub fn read(input: Input, reading: impl Into<Reading>) -> Result<Parsed, FileError> {
    read_lines(&mut input.lines(), reading.into())
}

fn read_lines(lines: &mut Lines, reading: Reading) -> Result<Parsed, FileError> {
    let mut notes = vec![];
    let (format, guessed) = match reading.format {
        Some(format) => (format, false),
        None => detect::format(lines, &reading, &mut notes)?,
    };
    let misplaced =
        |option| FileError::new(lines.name(), format!("read as {format}, to which {option} does not apply"));
    if let Some(objective) = reading.objective.filter(|_| !format.is_graph()) {
        return Err(misplaced(format!("objective=\"{objective}\"")).with_hint("it is for graphs"));
    }
    if let Some(instance) = reading.instance.filter(|_| !matches!(format, Format::OrLib | Format::BiqMac)) {
        return Err(misplaced(format!("instance={instance}")).with_hint("it is for format=\"orlib\""));
    }
    let mut legend = Legend::default();
    legend.variables.first = format.first_variable();
    let mut context = Context { reading, format, guessed, notes, legend };
    let read = match format {
        Format::Cnf => cnf::read,
        Format::Wcnf => wcnf::read,
        Format::Opb | Format::Wbo => opb::read,
        Format::Lp => program::lp::read,
        Format::Mps => program::mps::read,
        Format::Gset => graph::gset::read,
        Format::EdgeList => graph::edge_list::read,
        Format::DimacsGraph => graph::dimacs_graph::read,
        Format::Mtx => matrix_market::read_graph,
        Format::MtxQubo => matrix_market::read_qubo,
        Format::BiqMac | Format::Qs | Format::OrLib | Format::Qpbo => symmetric_qubo::read,
        Format::Qubo => qubo::read,
        Format::Coo | Format::Ising => coo::read,
    };
    let problem = read(lines, &mut context)?;
    let Context { format, notes, legend, .. } = context;
    Ok(Parsed { problem, format, notes, legend })
}
