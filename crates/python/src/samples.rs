//! Users' assignments, and their scores.

use std::path::PathBuf;

use pyo3::prelude::*;
use squarecert::formats::{Misfit, guard_outputs, write_file};
use squarecert::{Deadline, Given, Scores};

use crate::errors::{file_error, input_error, to_json};
use crate::pace;
use crate::problem::Problem;
use crate::proof::Checked;

#[pyclass(module = "squarecert._native", frozen)]
pub struct Samples(pub Vec<Given>);

#[pymethods]
impl Samples {
    /// Each row has one value per variable.
    #[new]
    fn new(problem: &Problem, rows: &Bound<PyAny>) -> PyResult<Self> {
        let (instance, mut samples) = (&problem.instance, vec![]);
        pace::for_each(rows, &Deadline::never(), |row| {
            samples.push(
                match instance.legend.variables.encode(&instance.problem, &row.extract::<Vec<f64>>()?) {
                    Err(Misfit::Kind(cause)) => {
                        return Err(input_error(format!("assignment {}: {cause}", samples.len())));
                    }
                    Err(Misfit::Bounds(cause)) => Err(cause),
                    Ok(sample) => Ok(sample),
                },
            );
            Ok(())
        })?;
        Ok(Self(samples))
    }

    #[staticmethod]
    fn load(py: Python, problem: &Problem, path: PathBuf) -> PyResult<Self> {
        let instance = &problem.instance;
        py.detach(|| instance.read_assignments(path)).map(Self).map_err(file_error)
    }

    /// The scores as JSON, and their picture, which is also written if it has a path.
    fn score(
        &self,
        py: Python,
        problem: &Problem,
        checked: Option<&Checked>,
        plot: Option<PathBuf>,
        inputs: Vec<PathBuf>,
    ) -> PyResult<(String, String)> {
        guard_outputs(&Vec::from_iter(inputs.iter().map(PathBuf::as_path)), plot.as_deref())
            .map_err(file_error)?;
        let (instance, verified) = (&problem.instance, checked.map(|checked| &checked.0));
        let scores = py.detach(|| Scores::new(instance, &self.0, verified));
        let svg = scores.plot();
        plot.iter()
            .try_for_each(|path| write_file(path, |out| out.write_all(svg.as_bytes())))
            .map_err(file_error)?;
        Ok((to_json(&scores)?, svg))
    }
}
