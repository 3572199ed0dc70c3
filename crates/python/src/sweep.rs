//! Random instances and sweeps. Rows cross to Python, and between machines, as JSON.

use std::path::PathBuf;

use pyo3::prelude::*;
use squarecert::formats::{guard_outputs, write_file};
use squarecert::sweep::{self, Cell, Summary};
use squarecert::{Deadline, Instance, random};

use crate::errors::{file_error, input_error, library_error, to_json};
use crate::interruptible;
use crate::problem::Problem;
use crate::solve::Settings;

/// A random model without its sizes and seed.
#[pyclass(module = "squarecert._native", frozen)]
pub struct Recipe(random::Recipe);

#[pymethods]
impl Recipe {
    #[new]
    fn new(
        predicate: &str,
        arity: Option<usize>,
        model: &str,
        repeats: bool,
        planted: Option<f64>,
    ) -> PyResult<Self> {
        let family: random::Family = predicate.parse().map_err(input_error)?;
        let arity =
            arity.or(family.required_arity()).ok_or_else(|| input_error("this predicate needs an arity"))?;
        let model = model.parse().map_err(input_error)?;
        Ok(Self(random::Recipe { model, repeats, planted, ..random::Recipe::new(family, arity, 0, 0) }))
    }

    fn generate(&self, py: Python, variables: usize, constraints: usize, seed: u64) -> PyResult<Problem> {
        let recipe = random::Recipe { variables, constraints, seed, ..self.0.clone() };
        let deadline = Deadline::never();
        let drawn =
            interruptible::run(py, Some(1), &deadline, || recipe.generate_until(&|| deadline.expired()))?;
        Ok(Instance::from(drawn.map_err(input_error)?.expect("only an exception stops it").problem).into())
    }
}

#[pyclass(module = "squarecert._native", frozen)]
pub struct Experiment(sweep::Experiment);

#[pymethods]
impl Experiment {
    #[new]
    fn new(recipe: &Recipe, settings: &Settings, time_limit: f64) -> Self {
        Self(sweep::Experiment { recipe: recipe.0.clone(), options: settings.0.clone(), time_limit })
    }

    fn run(&self, py: Python, cell: (usize, usize, u64), threads: Option<usize>) -> PyResult<String> {
        let ((n, m, seed), deadline) = (cell, Deadline::never());
        let row = interruptible::run(py, threads, &deadline, || self.0.run(Cell { n, m, seed }, &deadline))?;
        to_json(&row.map_err(library_error)?)
    }
}

#[pyclass(module = "squarecert._native")]
pub struct Table {
    experiment: sweep::Experiment,
    cells: Vec<Cell>,
    table: sweep::Table,
    plot: Option<PathBuf>,
}

#[pymethods]
impl Table {
    #[new]
    fn new(
        experiment: &Experiment,
        n: &str,
        m: &str,
        seeds: u64,
        output: Option<PathBuf>,
        plot: Option<PathBuf>,
    ) -> PyResult<Self> {
        let experiment = experiment.0.clone();
        let grid = || sweep::grid(&n.parse()?, &m.parse()?, seeds);
        let cells =
            grid().and_then(|cells| experiment.validate(&cells).map(|()| cells)).map_err(library_error)?;
        guard_outputs(&[], output.iter().chain(&plot).map(PathBuf::as_path)).map_err(file_error)?;
        let table =
            output.map(|path| sweep::Table::open(path, &experiment)).transpose().map_err(file_error)?;
        Ok(Self { experiment, cells, table: table.unwrap_or_default(), plot })
    }

    fn pending(&self) -> Vec<(usize, usize, u64)> {
        self.table.pending(&self.cells).into_iter().map(|Cell { n, m, seed }| (n, m, seed)).collect()
    }

    fn record(&mut self, row: &str) -> PyResult<()> {
        self.table.record(serde_json::from_str(row).map_err(input_error)?).map_err(file_error)
    }

    fn save(&mut self) -> PyResult<()> {
        self.table.save().map_err(file_error)
    }

    /// The rows and the summary as JSON, and the plot, which is also written if it has a path.
    fn summarise(&self, fraction: f64) -> PyResult<(String, String, String)> {
        let rows = self.table.rows();
        let summary = Summary::new(&rows, fraction);
        let svg = summary.plot(&self.experiment);
        let write = |path| write_file(path, |out| out.write_all(svg.as_bytes()));
        self.plot.iter().try_for_each(write).map_err(file_error)?;
        Ok((to_json(&rows)?, to_json(&summary)?, svg))
    }
}
