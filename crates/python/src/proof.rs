//! Proofs, and checking them.

use std::path::PathBuf;

use pyo3::exceptions::{PyMemoryError, PyOSError, PyTimeoutError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use squarecert::{CheckReport, Deadline, Fault, Limits, Verified, parse_bytes, undecided};

use crate::errors::{ProofError, file_error, library_error, to_json};
use crate::interruptible;
use crate::problem::Problem;
use crate::samples::Samples;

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

/// A bound that the checker has verified.
#[pyclass(module = "squarecert._native", frozen)]
pub struct Checked(pub Verified);

#[pymethods]
impl Checked {
    /// The report as JSON, with the best value among the `solution`'s assignments.
    fn report(&self, problem: &Problem, solution: Option<&Samples>) -> PyResult<String> {
        let best = solution.map(|samples| CheckReport::best_of(&problem.instance, &samples.0));
        let best = best.transpose().map_err(ProofError::new_err)?.flatten();
        to_json(&CheckReport { best, ..CheckReport::new(&problem.instance, Ok(self.0.clone())) })
    }
}

#[pyfunction]
pub fn check(
    problem: &Bound<Problem>,
    proof: &Proof,
    exact: bool,
    time_limit: f64,
    memory_limit: Option<&str>,
    threads: Option<usize>,
) -> PyResult<Checked> {
    let (py, problem) = (problem.py(), problem.try_borrow()?.instance.problem.clone());
    let memory = memory_limit.map_or(Ok(Limits::default().memory), parse_bytes).map_err(library_error)?;
    let limits = Limits { exact, memory, deadline: Deadline::after(time_limit) };
    let checked =
        interruptible::run(py, threads, &limits.deadline, || squarecert::check(&problem, &proof.0, &limits))?;
    checked.map(Checked).map_err(|rejection| match rejection.fault {
        Fault::Invalid(_) => ProofError::new_err(rejection.to_string()),
        Fault::Memory(_) => PyMemoryError::new_err(undecided(&rejection)),
        Fault::Stopped(_) => PyTimeoutError::new_err(undecided(&rejection)),
        _ => PyOSError::new_err(undecided(&rejection)),
    })
}
