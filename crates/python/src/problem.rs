//! A problem under construction. Literals are in DIMACS numbering, and vertices count from 0.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use squarecert::formats::{self, Comparison, Edges, Input};
use squarecert::model::TruthTable;
use squarecert::{Deadline, Format, Parsed, Predicate, Sense};

use crate::errors::{file_error, input_error};
use crate::number::{Number, read_literals, weight};
use crate::{interruptible, pickle};

/// Seconds that reading gets under any time limit, so that zero still gives a small file its trivial bound.
const READING_GRACE: f64 = 0.1;

#[pyclass(module = "squarecert._native")]
#[derive(Clone)]
pub struct Problem {
    pub inner: Arc<squarecert::Problem>,
    /// The file format that it is closest to, which decides what `refute` asks of it.
    pub format: Format,
    pub notes: Vec<String>,
}

impl From<Parsed> for Problem {
    fn from(Parsed { problem, format, notes }: Parsed) -> Self {
        Self { inner: Arc::new(problem), format, notes }
    }
}

impl Problem {
    /// Copies the problem first if a running call still uses it.
    fn edit(&mut self) -> &mut squarecert::Problem {
        Arc::make_mut(&mut self.inner)
    }

    fn add(&mut self, predicate: Predicate, numbers: &Bound<PyAny>, cost: Option<Number>) -> PyResult<()> {
        let (problem, mut literals) = (self.edit(), vec![]);
        read_literals(numbers, &mut literals)?;
        problem.add(predicate, &literals, weight(cost)).map_err(input_error)?;
        // When maximising, a constraint earns its weight unless it is violated.
        let reward = cost.filter(|_| problem.sense() == Sense::Max);
        reward.iter().try_for_each(|reward| problem.add_constant(reward.0)).map_err(input_error)
    }
}

#[pymethods]
impl Problem {
    #[new]
    fn new(sense: &str, format: &str) -> PyResult<Self> {
        let sense = [Sense::Min, Sense::Max].into_iter().find(|candidate| candidate.name() == sense);
        let problem =
            squarecert::Problem::new(sense.ok_or_else(|| input_error("the sense is \"min\" or \"max\""))?);
        Ok(Parsed { problem, format: format.parse().map_err(input_error)?, notes: vec![] }.into())
    }

    #[getter]
    fn sense(&self) -> &'static str {
        self.inner.sense().name()
    }

    #[getter]
    fn variables(&self) -> usize {
        self.inner.variables()
    }

    #[getter]
    fn constraints(&self) -> usize {
        self.inner.constraint_count()
    }

    #[getter]
    fn has_hard(&self) -> bool {
        self.inner.constraints().any(|constraint| constraint.hard)
    }

    fn declare(&mut self, variables: usize) -> PyResult<()> {
        self.edit().declare_variables(variables).map_err(input_error)
    }

    fn note(&mut self, assumption: String) {
        self.notes.push(assumption);
    }

    fn add_named(&mut self, name: &str, literals: &Bound<PyAny>, weight: Option<Number>) -> PyResult<()> {
        let predicate = match name {
            "or" => Predicate::Or,
            "xor" => Predicate::Xor,
            "nae" => Predicate::NotAllEqual,
            _ => {
                return Err(input_error(format!(
                    "a predicate is \"or\", \"xor\", \"nae\" or a function, not {name:?}"
                )));
            }
        };
        self.add(predicate, literals, weight)
    }

    fn add_table(
        &mut self,
        rows: Vec<bool>,
        literals: &Bound<PyAny>,
        weight: Option<Number>,
    ) -> PyResult<()> {
        self.add(Predicate::Table(Arc::new(TruthTable::new(rows).map_err(input_error)?)), literals, weight)
    }

    /// Each term is a coefficient, and how many of the literals it multiplies.
    fn add_sum(
        &mut self,
        terms: Vec<(Number, u32)>,
        literals: &Bound<PyAny>,
        relation: &str,
        right: Number,
        weight: Option<Number>,
    ) -> PyResult<()> {
        let comparison = Comparison::parse(relation.as_bytes())
            .ok_or_else(|| input_error("the relation is >=, <= or =="))?;
        let terms: Vec<_> =
            terms.iter().map(|&(Number(coefficient), factors)| (coefficient, factors)).collect();
        self.add(comparison.predicate(&terms, right.0).map_err(input_error)?, literals, weight)
    }

    /// Takes a weight from `weights` for each clause.
    fn add_clauses(&mut self, clauses: &Bound<PyAny>, weights: &Bound<PyAny>) -> PyResult<()> {
        let (problem, mut literals, mut weights) = (self.edit(), vec![], weights.try_iter()?);
        clauses.try_iter()?.try_for_each(|clause| {
            read_literals(&clause?, &mut literals)?;
            let cost = weights
                .next()
                .ok_or_else(|| input_error("there are more clauses than weights"))??
                .extract()?;
            problem.add(Predicate::Or, &literals, weight(cost)).map_err(input_error)
        })
    }

    fn add_products(&mut self, terms: &Bound<PyAny>, spin: bool) -> PyResult<()> {
        let (problem, mut literals) = (self.edit(), vec![]);
        terms.try_iter()?.try_for_each(|term| {
            let (numbers, Number(coefficient)): (Bound<PyAny>, _) = term?.extract()?;
            read_literals(&numbers, &mut literals)?;
            match &literals[..] {
                [] => problem.add_constant(coefficient),
                factors if spin => problem.add_spin_product(coefficient, factors),
                factors => problem.add_product(coefficient, factors),
            }
            .map_err(input_error)
        })
    }

    fn add_edges(&mut self, edges: &Bound<PyAny>) -> PyResult<()> {
        let problem = self.edit();
        edges.try_iter()?.try_for_each(|edge| {
            let (from, to, Number(weight)) = edge?.extract()?;
            problem.add_edge(from, to, weight).map_err(input_error)
        })
    }

    fn value(&self, assignment: Vec<bool>) -> PyResult<Option<String>> {
        if assignment.len() != self.variables() {
            return Err(input_error("an assignment has one value per variable"));
        }
        Ok(self.inner.cost(&assignment).map(|cost| self.inner.value(cost).to_string()))
    }

    fn __getnewargs__(&self) -> (&'static str, &'static str) {
        (self.sense(), self.format.name())
    }

    fn __getstate__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &pickle::dump(&self.inner)?))
    }

    fn __setstate__(&mut self, state: &[u8]) -> PyResult<()> {
        pickle::load(state, self.edit())
    }
}

/// Also returns the number that the format gives its first variable.
#[pyfunction]
pub fn read(py: Python, path: PathBuf, format: Option<&str>, time_limit: f64) -> PyResult<(Problem, usize)> {
    let format = format.map(str::parse).transpose().map_err(input_error)?;
    let deadline = Deadline::after(time_limit.max(READING_GRACE));
    let stop = deadline.clone();
    let work = || formats::read(Input::open(path)?.stop_when(move || stop.expired()), format);
    let parsed = interruptible::run(py, Some(1), &deadline, work)?.map_err(file_error)?;
    let first = parsed.format.first_variable();
    Ok((parsed.into(), first))
}

#[pyfunction]
pub fn read_adjacency(source: &str, vertices: usize, arcs: &Bound<PyAny>) -> PyResult<Problem> {
    let (mut problem, mut edges, mut notes) =
        (squarecert::Problem::new(Sense::Max), Edges::new(source, 0), vec![]);
    problem.declare_variables(vertices).map_err(input_error)?;
    for arc in arcs.try_iter()? {
        let (from, to, Number(weight)) = arc?.extract()?;
        edges.push(from, to, weight, None);
    }
    edges.add_to(&mut problem, &mut notes).map_err(file_error)?;
    Ok(Parsed { problem, format: Format::Mtx, notes }.into())
}
