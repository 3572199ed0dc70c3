//! `bound`, `refute` and `inspect`. Each returns its report as JSON.

use pyo3::prelude::*;
use squarecert::{Deadline, InspectionReport, Options, Progress, Report, choose_method, parse_bytes};

use crate::errors::{library_error, to_json};
use crate::interruptible;
use crate::number::Number;
use crate::problem::Problem;
use crate::proof::Proof;

#[pyclass(module = "squarecert._native", frozen)]
pub struct Settings(pub Options);

#[pymethods]
impl Settings {
    #[new]
    #[pyo3(signature = (*, method=None, degree=None, level=None, target=None, exact=false, memory_limit=None,
        seed=0))]
    fn new(
        method: Option<&str>,
        degree: Option<usize>,
        level: Option<usize>,
        target: Option<Number>,
        exact: bool,
        memory_limit: Option<&Bound<PyAny>>,
        seed: u64,
    ) -> PyResult<Self> {
        let method = choose_method(method, degree, level).map_err(library_error)?;
        let mut options =
            Options { method, target: target.map(|target| target.0), exact, seed, ..Options::default() };
        if let Some(size) = memory_limit {
            options.memory_limit = parse_bytes(&size.to_string()).map_err(library_error)?;
        }
        Ok(Self(options))
    }
}

/// Bounds or refutes, and also returns the proof. `listener` gets the stage, the bound and the best value.
#[pyfunction]
pub fn solve(
    problem: &Bound<Problem>,
    settings: &Settings,
    refuting: bool,
    time_limit: f64,
    threads: Option<usize>,
    listener: Option<Py<PyAny>>,
) -> PyResult<(String, Proof)> {
    let (py, Problem { inner, format, notes }) = (problem.py(), problem.try_borrow()?.clone());
    let deadline = Deadline::after(time_limit);
    let work = |send: &dyn Fn(_)| {
        let progress = &mut |Progress { stage, bound, best }: &Progress| {
            if listener.is_some() {
                let [bound, best] = [bound, best].map(|value| value.map(|value| value.to_string()));
                send((stage.clone(), bound, best));
            }
        };
        if refuting {
            let (verdict, outcome) =
                squarecert::refute(inner.clone(), format, &settings.0, &deadline, progress)?;
            Ok((Some(verdict.name()), outcome))
        } else {
            Ok((None, squarecert::solve(inner.clone(), &settings.0, &deadline, progress)?))
        }
    };
    let listen = |py: Python, message: (_, _, _)| {
        listener.as_ref().map_or(Ok(()), |call| call.call1(py, message).map(drop))
    };
    let (verdict, outcome) =
        interruptible::run_with_progress(py, threads, &deadline, work, listen)?.map_err(library_error)?;
    // Python measures the time, with its own conversions.
    let report = Report { verdict, ..Report::new(&inner, format, &notes, &outcome, 0.0) };
    Ok((to_json(&report)?, Proof(outcome.verified.proof().clone())))
}

/// Also returns the tables that the command prints.
#[pyfunction]
pub fn inspect(
    problem: &Bound<Problem>,
    settings: &Settings,
    time_limit: f64,
    threads: Option<usize>,
) -> PyResult<(String, String)> {
    let (py, Problem { inner, format, notes }) = (problem.py(), problem.try_borrow()?.clone());
    let deadline = Deadline::after(time_limit);
    let work = || InspectionReport::new(&inner, format, &notes, &settings.0, &deadline);
    let report = interruptible::run(py, threads, &deadline, work)?.map_err(library_error)?;
    Ok((to_json(&report)?, report.to_string()))
}
