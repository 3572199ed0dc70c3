//! Proofs, and checking them.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use squarecert::{CheckReport, Deadline, Limits, parse_bytes};

use crate::errors::{ProofError, file_error, library_error, to_json};
use crate::interruptible;
use crate::problem::Problem;

/// A claimed bound and the steps that prove it. `Proof(data)` parses the bytes of a JSON document.
#[pyclass(module = "squarecert", frozen)]
pub struct Proof(pub squarecert::Proof);

impl Proof {
    fn json(&self, py: Python) -> PyResult<Vec<u8>> {
        let mut bytes = vec![];
        py.detach(|| self.0.write_json(&mut bytes))?;
        Ok(bytes)
    }
}

#[pymethods]
impl Proof {
    #[new]
    fn new(py: Python, data: &[u8]) -> PyResult<Self> {
        py.detach(|| squarecert::Proof::from_json(data))
            .map(Self)
            .map_err(|error| library_error(error.into()))
    }

    /// Read a proof file, plain or compressed.
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| squarecert::read_proof(path)).map(Self).map_err(library_error)
    }

    /// Write the file that `squarecert check` reads, compressed if the extension says so.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        interruptible::run(py, None, &Deadline::never(), || squarecert::write_proof(path, &self.0))?
            .map_err(file_error)
    }

    /// The JSON document.
    fn to_json(&self, py: Python) -> PyResult<String> {
        Ok(String::from_utf8(self.json(py)?)?)
    }

    fn __repr__(&self) -> String {
        let claim = self.0.bound.map_or("infeasibility".into(), |bound| format!("the bound {bound}"));
        format!("<Proof of {claim}>")
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &self.json(py)?),)))
    }
}

/// The JSON of an accepted proof's report.
#[pyfunction]
pub fn check(
    problem: &Bound<Problem>,
    proof: &Proof,
    exact: bool,
    memory_limit: Option<&str>,
    threads: Option<usize>,
) -> PyResult<String> {
    let (py, Problem { inner, notes, .. }) = (problem.py(), problem.try_borrow()?.clone());
    let defaults = Limits::default();
    let memory = memory_limit.map_or(Ok(defaults.memory), parse_bytes).map_err(library_error)?;
    let limits = Limits { exact, memory, ..defaults };
    let checked =
        interruptible::run(py, threads, &limits.deadline, || squarecert::check(&inner, &proof.0, &limits))?;
    let verified = checked.map_err(|rejection| ProofError::new_err(rejection.to_string()))?;
    to_json(&CheckReport::new(&inner, &notes, Ok(verified)))
}
