//! Fitting and using a completion model. Arrays cross as bytes in the machine's own order.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};
use squarecert::Deadline;
use squarecert::completion::{self, Completion, Entries, Error, Options, Progress, Request, Shards};

use crate::errors::{input_error, to_json};
use crate::interruptible;

/// A fit reports after every sweep, which can be thousands of times a second.
const STATUS_INTERVAL: Duration = Duration::from_millis(100);

/// A shape, and the bytes of its `uint32` index tuples and `float64` values.
type Observed<'a> = (Vec<usize>, Bound<'a, PyBytes>, Bound<'a, PyBytes>);

/// The method, rank, degree, symmetry, seed, range, coverage, and whether fills are rounded.
pub type Choices = (String, Option<usize>, Option<usize>, bool, u64, Option<(f64, f64)>, Option<f64>, bool);

pub fn options(
    (method, rank, degree, symmetric, seed, range, coverage, rounded): Choices,
) -> PyResult<Options> {
    let method = method.parse().map_err(input_error)?;
    Ok(Options { method, rank, degree, symmetric, seed, range, coverage, rounded, ..Options::default() })
}

/// Passes a fit's progress to a Python callable, now and then.
pub fn reporter(listener: Option<Py<PyAny>>) -> impl Fn(Progress) + Sync {
    let shown = Mutex::new(Instant::now());
    move |progress: Progress| {
        if let Some(listener) = &listener
            && let Ok(mut shown) = shown.try_lock()
            && shown.elapsed() >= STATUS_INTERVAL
        {
            *shown = Instant::now();
            let text = format!("{progress} {}/{}", progress.done, progress.planned);
            // A status line that cannot be shown is no reason to lose a fit.
            Python::attach(|py| drop(listener.call1(py, (text,))));
        }
    }
}

pub fn decode<T, const N: usize>(bytes: &[u8], element: fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().copied().map(element).collect()
}

pub fn encode<'py, const N: usize>(
    py: Python<'py>,
    elements: impl Iterator<Item = [u8; N]>,
) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, elements.collect::<Vec<_>>().as_flattened())
}

pub fn doubles<'py>(py: Python<'py>, numbers: &[f64]) -> Bound<'py, PyByteArray> {
    encode(py, numbers.iter().map(|number| number.to_ne_bytes()))
}

fn entries((shape, indices, values): Observed) -> PyResult<Entries> {
    let (indices, values) =
        (decode(indices.as_bytes(), u32::from_ne_bytes), decode(values.as_bytes(), f64::from_ne_bytes));
    Entries::new(shape, indices, values).map_err(input_error)
}

#[pyclass(module = "squarecert._native", frozen)]
pub struct Model(completion::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(file: &[u8]) -> PyResult<Self> {
        completion::Model::read(file).map(|(model, ())| Self(model)).map_err(input_error)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        let mut file = vec![];
        self.0.write(&(), &mut file)?;
        Ok((PyBytes::new(py, &file),))
    }

    /// The prediction, lower end and upper end of each tuple.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        indices: &[u8],
        rounded: bool,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let work = || self.0.predict(&decode(indices, u32::from_ne_bytes));
        let predictions = interruptible::run(py, threads, &Deadline::never(), work)?.map_err(input_error)?;
        let possible = |&one| if rounded { self.0.domain().rounded(one) } else { one };
        Ok(encode(
            py,
            predictions
                .iter()
                .map(possible)
                .flat_map(|one| [one.value, one.lower, one.upper])
                .map(f64::to_ne_bytes),
        ))
    }

    /// One draw for each tuple. `choices` are those of the fit.
    fn draw<'py>(
        &self,
        py: Python<'py>,
        indices: &[u8],
        number: usize,
        choices: Choices,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let options = options(choices)?;
        let work = || self.0.draw(&decode(indices, u32::from_ne_bytes), number, &options);
        Ok(doubles(py, &interruptible::run(py, threads, &Deadline::never(), work)?.map_err(input_error)?))
    }

    /// The rank, and each factor row by row.
    fn factors<'py>(&self, py: Python<'py>) -> PyResult<(usize, Vec<Bound<'py, PyByteArray>>)> {
        let cp = self.0.factors().map_err(input_error)?;
        Ok((cp.rank, cp.factors.iter().map(|factor| doubles(py, factor)).collect()))
    }
}

/// Returns the model, its summary as JSON, and its warnings.
#[pyfunction]
pub fn fit(
    observed: Observed,
    choices: Choices,
    time_limit: f64,
    threads: Option<usize>,
    listener: Option<Py<PyAny>>,
    shards: Option<Py<PyAny>>,
    wanted: Option<&[u8]>,
) -> PyResult<(Model, String, Vec<String>)> {
    let (py, wanted) = (observed.1.py(), wanted.map(|tuples| decode(tuples, u32::from_ne_bytes)));
    let options = Options { wanted, ..options(choices)? };
    let (entries, deadline) = (entries(observed)?, Deadline::after(time_limit));
    let shards = shards.map(|object| PythonShards { object, failure: Mutex::new(None) });
    let report = reporter(listener);
    let outcome = interruptible::run(py, threads, &deadline, || match &shards {
        Some(shards) => completion::complete_sharded(entries, shards, &options, &deadline, &report),
        None => completion::complete(entries, &options, &deadline, &report),
    })?;
    let raised =
        shards.and_then(|shards| shards.failure.into_inner().unwrap_or_else(PoisonError::into_inner));
    let Completion { model, summary, .. } =
        outcome.map_err(|error| raised.unwrap_or_else(|| input_error(error)))?;
    Ok((Model(model), to_json(&summary)?, summary.warnings()))
}

/// An object with the methods of [`Shard`], which adds up the answers of all shards.
struct PythonShards {
    object: Py<PyAny>,
    /// The exception that ended the fit, which is raised again in its place.
    failure: Mutex<Option<PyErr>>,
}

impl PythonShards {
    fn ask<T>(&self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> Result<T, Error> {
        Python::attach(|py| call(self.object.bind(py))).map_err(|failure| {
            let error = Error::Shard(failure.to_string());
            *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(failure);
            error
        })
    }
}

impl Shards for PythonShards {
    fn counts(&self, mode: usize) -> Result<Vec<usize>, Error> {
        self.ask(|object| object.call_method1("counts", (mode,))?.extract())
    }

    fn normal_equations(&self, request: &Request) -> Result<Vec<f64>, Error> {
        let request = request.to_bytes();
        self.ask(|object| {
            let sums = object.call_method1("normal_equations", (PyBytes::new(object.py(), &request),))?;
            Ok(decode(sums.extract()?, f64::from_ne_bytes))
        })
    }
}

#[pyclass(module = "squarecert._native", frozen)]
pub struct Shard(completion::Shard);

#[pymethods]
impl Shard {
    #[new]
    fn new(py: Python, observed: Observed) -> PyResult<Self> {
        let entries = entries(observed)?;
        interruptible::run(py, Some(1), &Deadline::never(), || Self(completion::Shard::new(&entries)))
    }

    fn counts(&self, mode: usize) -> PyResult<Vec<usize>> {
        self.0.counts(mode).map_err(input_error)
    }

    /// Runs on one thread, since the cluster runs one task on each of its own.
    fn normal_equations<'py>(&self, py: Python<'py>, request: &[u8]) -> PyResult<Bound<'py, PyByteArray>> {
        let work = || self.0.normal_equations(&Request::from_bytes(request)?);
        Ok(doubles(py, &interruptible::run(py, Some(1), &Deadline::never(), work)?.map_err(input_error)?))
    }
}
