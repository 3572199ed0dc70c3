//! `squarecert._native`: conversions between Python and the Rust library, and nothing else.
//!
//! The public API, its documentation and these functions' types are in `python/squarecert`.

mod completion;
mod errors;
mod interruptible;
mod number;
mod pace;
mod pickle;
mod problem;
mod proof;
mod pseudoexpectation;
mod reading;
mod samples;
mod solve;
mod sweep;
mod table;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::completion::{Model, Shard, fit};
    #[pymodule_export]
    use crate::errors::{InputError, ProofError, SquarecertError};
    #[pymodule_export]
    use crate::problem::Problem;
    #[pymodule_export]
    use crate::proof::{Checked, Proof, check};
    #[pymodule_export]
    use crate::pseudoexpectation::pseudo_moments;
    #[pymodule_export]
    use crate::reading::{Graph, read, read_program};
    #[pymodule_export]
    use crate::samples::Samples;
    #[pymodule_export]
    use crate::solve::{Settings, inspect, solve};
    #[pymodule_export]
    use crate::sweep::{Experiment, Recipe, Table};
    #[pymodule_export]
    use crate::table::{
        RowModel, arrange_labels, check_labels, fill_table, find_labels, fit_rows, is_wide, margins,
        unseen_note,
    };

    #[pymodule_export]
    const MAX_TABLE_ARITY: usize = squarecert::model::TruthTable::MAX_ARITY;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| squarecert::cli::run(arguments))
    }
}
