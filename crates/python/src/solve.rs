//! `bound` and `refute`. Each returns its report as JSON, and the proof.

use pyo3::prelude::*;
use squarecert::{Deadline, Error, Options, Outcome, Progress, Report, Verdict, choose_method, parse_bytes};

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

#[pyfunction]
pub fn bound(
    problem: &Bound<Problem>,
    settings: &Settings,
    time_limit: f64,
    threads: Option<usize>,
    listener: Option<Py<PyAny>>,
) -> PyResult<(String, Proof)> {
    run(problem, time_limit, threads, listener, |problem, deadline, progress| {
        Ok((None, squarecert::solve(problem.inner.clone(), &settings.0, deadline, progress)?))
    })
}

#[pyfunction]
pub fn refute(
    problem: &Bound<Problem>,
    settings: &Settings,
    time_limit: f64,
    threads: Option<usize>,
    listener: Option<Py<PyAny>>,
) -> PyResult<(String, Proof)> {
    run(problem, time_limit, threads, listener, |problem, deadline, progress| {
        let (verdict, outcome) =
            squarecert::refute(problem.inner.clone(), problem.format, &settings.0, deadline, progress)?;
        Ok((Some(verdict), outcome))
    })
}

fn run(
    problem: &Bound<Problem>,
    time_limit: f64,
    threads: Option<usize>,
    listener: Option<Py<PyAny>>,
    call: impl FnOnce(&Problem, &Deadline, &mut dyn FnMut(&Progress)) -> Result<(Option<Verdict>, Outcome), Error>
    + Send,
) -> PyResult<(String, Proof)> {
    let (py, problem, deadline) = (problem.py(), problem.try_borrow()?.clone(), Deadline::after(time_limit));
    let work = |send: &dyn Fn(_)| {
        call(&problem, &deadline, &mut |progress| {
            if listener.is_some() {
                let [bound, best] =
                    [progress.bound, progress.best].map(|value| value.map(|value| value.to_string()));
                send((progress.stage.clone(), bound, best));
            }
        })
    };
    let listen = |py: Python, message: (_, _, _)| {
        listener.as_ref().map_or(Ok(()), |call| call.call1(py, message).map(drop))
    };
    let (verdict, outcome) =
        interruptible::run_with_progress(py, threads, &deadline, work, listen)?.map_err(library_error)?;
    // Python measures the time, with its own conversions.
    let report = Report::new(&problem.inner, problem.format, &problem.notes, &outcome, 0.0);
    let report = Report { verdict: verdict.map(Verdict::name), ..report };
    Ok((to_json(&report)?, Proof(outcome.verified.proof().clone())))
}
