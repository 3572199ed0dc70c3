//! `bound`, `refute` and `inspect`. Each returns its report as JSON.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use squarecert::formats::{guard_outputs, write_file};
use squarecert::{Deadline, InspectionReport, Options, Progress, Report, Solver, choose_method, parse_bytes};

use crate::errors::{file_error, library_error, to_json};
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
            Options { method, target: target.map(|target| target.value), exact, seed, ..Options::default() };
        if let Some(size) = memory_limit {
            options.memory_limit = parse_bytes(&size.to_string()).map_err(library_error)?;
        }
        Ok(Self(options))
    }
}

/// What a call asks beside its [`Settings`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Call {
    refuting: bool,
    explain: bool,
    /// The seconds that have passed, and that may pass in all.
    elapsed: f64,
    time_limit: f64,
    threads: Option<usize>,
    /// The problem's file, which no output may overwrite.
    source: Option<PathBuf>,
    log: Option<PathBuf>,
    plot: Option<PathBuf>,
    /// Gets the stage, the bound and the best value.
    listener: Option<Py<PyAny>>,
}

/// Bounds or refutes. Also returns the best assignment's bits, the proof, and why an output was not written.
#[pyfunction]
pub fn solve(
    problem: &Bound<Problem>,
    settings: &Settings,
    call: Call,
) -> PyResult<(String, Option<String>, Proof, Vec<String>)> {
    let (py, instance) = (problem.py(), problem.try_borrow()?.instance.clone());
    let Call { refuting, explain, elapsed, time_limit, threads, source, log, plot, listener } = call;
    guard_outputs(source.as_deref().as_slice(), log.iter().chain(&plot).map(PathBuf::as_path))
        .map_err(file_error)?;
    let (start, deadline) =
        (Instant::now() - Duration::from_secs_f64(elapsed), Deadline::after(time_limit - elapsed));
    let work = |send: &dyn Fn(_)| {
        let solver =
            Solver::new(settings.0.clone()).deadline(deadline.clone()).counting_from(start).explain(explain);
        let solver = solver.on_progress(|Progress { stage, bound, best, .. }: &Progress| {
            if listener.is_some() {
                let [bound, best] = [bound, best].map(|value| value.map(|value| value.to_string()));
                send((stage.clone(), bound, best));
            }
        });
        if refuting { solver.refute(instance) } else { solver.bound(instance) }
    };
    let listen = |py: Python, message: (_, _, _)| {
        listener.as_ref().map_or(Ok(()), |call| call.call1(py, message).map(drop))
    };
    let answer =
        interruptible::run_with_progress(py, threads, &deadline, work, listen)?.map_err(library_error)?;
    let written = [
        log.iter().try_for_each(|path| write_file(path, |out| answer.history.write_csv(out))),
        plot.iter().try_for_each(|path| write_file(path, |out| out.write_all(answer.plot().as_bytes()))),
    ];
    let failures = written.into_iter().filter_map(Result::err).map(|error| error.to_string()).collect();
    let report = Report { assignment: None, ..Report::new(&answer) };
    let bits = answer
        .assignment()
        .map(|assignment| assignment.iter().map(|&bit| if bit { '1' } else { '0' }).collect());
    Ok((to_json(&report)?, bits, Proof(answer.proof().clone()), failures))
}

/// Also returns the tables that the command prints.
#[pyfunction]
pub fn inspect(
    problem: &Bound<Problem>,
    settings: &Settings,
    time_limit: f64,
    threads: Option<usize>,
) -> PyResult<(String, String)> {
    let (py, instance) = (problem.py(), problem.try_borrow()?.instance.clone());
    let deadline = Deadline::after(time_limit);
    let work = || InspectionReport::new(&instance, &settings.0, &deadline);
    let report = interruptible::run(py, threads, &deadline, work)?.map_err(library_error)?;
    Ok((to_json(&report)?, report.to_string()))
}
