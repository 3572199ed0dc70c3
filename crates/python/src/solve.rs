//! `bound`, `refute` and `inspect`. Each returns its report as JSON.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use squarecert::formats::{guard_outputs, write_file};
use squarecert::{
    Deadline, InspectionReport, Options, Progress, Report, Solution, Solver, choose_focus, choose_method,
    parse_bytes, parse_share,
};

use crate::errors::{file_error, library_error, to_json};
use crate::interruptible;
use crate::number::Number;
use crate::problem::Problem;
use crate::proof::Proof;
use crate::samples::Samples;

#[pyclass(module = "squarecert._native", frozen)]
pub struct Settings(pub Options);

#[pymethods]
impl Settings {
    /// An option that is missing or `None` has its default.
    #[new]
    fn new(choices: &Bound<PyDict>) -> PyResult<Self> {
        let given = |name: &str| choices.get_item(name).map(|value| value.filter(|value| !value.is_none()));
        let text = |name| given(name).map(|value| value.map(|value| value.to_string()));
        let count = |name| given(name)?.map(|value| value.extract::<usize>()).transpose();
        let value =
            |name| given(name)?.map(|value| value.extract::<Number>().map(|number| number.value)).transpose();
        let defaults = Options::default();
        let method = choose_method(text("method")?.as_deref(), count("degree")?, count("level")?);
        let memory_limit =
            text("memory_limit")?.as_deref().map(parse_bytes).transpose().map_err(library_error)?;
        Ok(Self(Options {
            method: method.map_err(library_error)?,
            target: value("target")?,
            stop_at: value("stop_at")?,
            gap: text("gap")?.as_deref().map(parse_share).transpose().map_err(library_error)?,
            focus: text("focus")?.as_deref().map(choose_focus).transpose().map_err(library_error)?,
            solutions: count("solutions")?.unwrap_or(defaults.solutions),
            exact: given("exact")?.map_or(Ok(defaults.exact), |exact| exact.is_truthy())?,
            memory_limit: memory_limit.unwrap_or(defaults.memory_limit),
            seed: given("seed")?.map_or(Ok(defaults.seed), |seed| seed.extract())?,
            ..defaults
        }))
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
    start: Option<Py<Samples>>,
    /// The files that no output may overwrite.
    inputs: Vec<PathBuf>,
    log: Option<PathBuf>,
    plot: Option<PathBuf>,
    /// Gets the stage, the bound, the best value and, if it is new and `wants_bits`, its assignment. It stops the
    /// run by returning true.
    listener: Option<Py<PyAny>>,
    wants_bits: bool,
}

/// An assignment's value and bits.
type Found = (String, String);

fn found(solution: &Solution) -> Found {
    (solution.value.to_string(), solution.assignment.iter().map(|&bit| if bit { '1' } else { '0' }).collect())
}

/// Bounds or refutes. Also returns the solutions, the proof, and why an output was not written.
#[pyfunction]
pub fn solve(
    problem: &Bound<Problem>,
    settings: &Settings,
    call: Call,
) -> PyResult<(String, Vec<Found>, Proof, Vec<String>)> {
    let (py, instance) = (problem.py(), problem.try_borrow()?.instance.clone());
    let Call {
        refuting,
        explain,
        elapsed,
        time_limit,
        threads,
        start,
        inputs,
        log,
        plot,
        listener,
        wants_bits,
    } = call;
    let inputs = Vec::from_iter(inputs.iter().map(PathBuf::as_path));
    guard_outputs(&inputs, log.iter().chain(&plot).map(PathBuf::as_path)).map_err(file_error)?;
    let (clock, deadline) =
        (Instant::now() - Duration::from_secs_f64(elapsed), Deadline::after(time_limit - elapsed));
    let starts = start.map(|samples| samples.get().0.clone()).unwrap_or_default();
    let work = |send: &dyn Fn(_)| {
        let mut last_sent = None;
        let relay = |Progress { stage, bound, best, solution, .. }: &Progress| {
            if listener.is_some() {
                let solution = solution
                    .as_deref()
                    .filter(|solution| wants_bits && last_sent.replace(solution.cost) != Some(solution.cost));
                let [bound, best] = [bound, best].map(|value| value.map(|value| value.to_string()));
                send((stage.clone(), bound, best, solution.map(|solution| found(solution).1)));
            }
        };
        let solver = Solver::new(settings.0.clone()).deadline(deadline.clone()).counting_from(clock);
        let solver = solver.starting_from(starts).explain(explain).on_progress(relay);
        if refuting { solver.refute(instance) } else { solver.bound(instance) }
    };
    let listen = |py: Python, message: (_, _, _, _)| {
        if let Some(listener) = listener.as_ref().filter(|_| !deadline.cancelled())
            && listener.call1(py, message)?.is_truthy(py)?
        {
            deadline.cancel();
        }
        Ok(())
    };
    let answer =
        interruptible::run_with_progress(py, threads, &deadline, work, listen)?.map_err(library_error)?;
    let written = [
        log.iter().try_for_each(|path| write_file(path, |out| answer.history.write_csv(out))),
        plot.iter().try_for_each(|path| write_file(path, |out| out.write_all(answer.plot().as_bytes()))),
    ];
    let failures = written.into_iter().filter_map(Result::err).map(|error| error.to_string()).collect();
    let report = Report { assignment: None, solutions: None, ..Report::new(&answer) };
    Ok((
        to_json(&report)?,
        answer.ranked().iter().map(found).collect(),
        Proof(answer.proof().clone()),
        failures,
    ))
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
