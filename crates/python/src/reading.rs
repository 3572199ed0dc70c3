//! Problems from files, graphs and integer programs.

use std::path::PathBuf;

use pyo3::prelude::*;
use squarecert::formats::program::{Domain, Interval, Penalty, Program, Row, Term, Variable};
use squarecert::formats::{self, Edges, Input, Legend, Variables};
use squarecert::{Deadline, Format, MemoryWatch, Parsed, Reading, Sense, parse_bytes};

use crate::errors::{file_error, input_error, library_error};
use crate::number::Number;
use crate::problem::Problem;
use crate::{interruptible, pace};

/// The format, the objective, the assumptions and the instance.
type Choices = (Option<String>, Option<String>, Vec<String>, Option<u64>);

#[pyfunction]
pub fn read(
    py: Python,
    path: PathBuf,
    choices: Choices,
    time_limit: f64,
    memory_limit: Option<&str>,
) -> PyResult<Problem> {
    let (format, objective, assume, instance) = choices;
    let reading = Reading {
        format: format.as_deref().map(str::parse).transpose().map_err(input_error)?,
        objective: objective.as_deref().map(str::parse).transpose().map_err(input_error)?,
        assume: assume.iter().map(|name| name.parse()).collect::<Result<_, _>>().map_err(input_error)?,
        instance,
    };
    let memory_limit = memory_limit.map(parse_bytes).transpose().map_err(library_error)?;
    let (deadline, memory) = (pace::reading_deadline(time_limit), MemoryWatch::start());
    let stop = deadline.clone();
    let stop = move || stop.expired() || memory_limit.is_some_and(|limit| memory.is_past(limit));
    let work = || formats::read(Input::open(&path)?.stop_when(stop), reading);
    match interruptible::run(py, Some(1), &deadline, work)? {
        Err(error)
            if error.io_kind() == Some(std::io::ErrorKind::TimedOut)
                && memory_limit.is_some()
                && !deadline.expired() =>
        {
            Err(input_error(format!(
                "{}: too large to read within the memory limit; raise memory_limit",
                path.display()
            )))
        }
        parsed => Ok(parsed.map_err(file_error)?.into()),
    }
}

/// A graph under construction. Vertices count from 0.
#[pyclass(module = "squarecert._native")]
pub struct Graph {
    graph: Option<formats::Graph>,
    legend: Legend,
    notes: Vec<String>,
    deadline: Deadline,
}

fn unfinished(graph: &mut Option<formats::Graph>) -> PyResult<&mut formats::Graph> {
    graph.as_mut().ok_or_else(|| input_error("the graph is finished"))
}

#[pymethods]
impl Graph {
    #[new]
    fn new(objective: &str, vertices: usize, names: Option<Vec<String>>, time_limit: f64) -> PyResult<Self> {
        let graph =
            formats::Graph::new(objective.parse().map_err(input_error)?, vertices).map_err(input_error)?;
        let mut legend = Legend::default();
        legend.variables = Variables::new(0, names);
        Ok(Self { graph: Some(graph), legend, notes: vec![], deadline: pace::reading_deadline(time_limit) })
    }

    fn weigh_vertex(&mut self, vertex: u32, weight: Number) -> PyResult<()> {
        let graph = unfinished(&mut self.graph)?;
        let weight = weight.rounded(|| graph.limit_precision());
        graph.weigh_vertex(vertex, weight);
        Ok(())
    }

    fn add_edges(&mut self, edges: &Bound<PyAny>) -> PyResult<()> {
        let graph = unfinished(&mut self.graph)?;
        pace::for_each(edges, &self.deadline, |edge| {
            let (from, to, weight): (_, _, Number) = edge.extract()?;
            let weight = weight.rounded(|| graph.limit_precision());
            graph.add_edge(from, to, weight, None).map_err(input_error)
        })
    }

    /// Adds edges that may be given in both directions, both in one call.
    fn add_arcs(&mut self, source: &str, arcs: &Bound<PyAny>) -> PyResult<()> {
        let (graph, mut edges, mut notes) = (unfinished(&mut self.graph)?, Edges::new(source), vec![]);
        pace::for_each(arcs, &self.deadline, |arc| {
            let (from, to, weight): (_, _, Number) = arc.extract()?;
            edges.push(from, to, weight.rounded(|| graph.limit_precision()), None);
            Ok(())
        })?;
        edges.add_to(graph, &self.legend.variables, &mut notes).map_err(file_error)?;
        // Each block of a matrix would give its own example of the same thing.
        if self.notes.is_empty() {
            self.notes = notes;
        }
        pace::look(arcs.py(), &self.deadline)
    }

    fn finish(&mut self, py: Python) -> PyResult<Problem> {
        unfinished(&mut self.graph)?;
        let graph = self.graph.take().expect("it is unfinished");
        let (mut legend, mut notes) = (std::mem::take(&mut self.legend), std::mem::take(&mut self.notes));
        let problem = py.detach(|| graph.finish(&mut legend, &mut notes)).map_err(input_error)?;
        Ok(Parsed { problem, format: Format::Gset, notes, legend }.into())
    }
}

fn terms(items: &Bound<PyAny>, deadline: &Deadline) -> PyResult<Vec<Term>> {
    let mut terms = vec![];
    pace::for_each(items, deadline, |item| {
        let (coefficient, first, second): (Number, _, _) = item.extract()?;
        terms.push(Term { coefficient: coefficient.exact()?, factors: [first, second] });
        Ok(())
    })?;
    Ok(terms)
}

/// Minimises an integer program. A variable is a name, dimod's name for its type, and two bounds. A term is a
/// coefficient and two optional positions. A row is a name, terms, two sides, a tolerance and any penalty.
#[pyfunction]
pub fn read_program(
    format: &str,
    variables: Vec<(String, String, f64, f64)>,
    objective: &Bound<PyAny>,
    rows: &Bound<PyAny>,
    time_limit: f64,
) -> PyResult<Problem> {
    let (py, deadline, mut program) =
        (rows.py(), pace::reading_deadline(time_limit), Program::new(Sense::Min));
    for (name, kind, lower, upper) in variables {
        let domain = match kind.as_str() {
            "SPIN" => Domain::Spin,
            "REAL" => Domain::Continuous,
            _ => Domain::Integer,
        };
        let bounds = Interval { lower: lower.try_into().ok(), upper: upper.try_into().ok() };
        program.variables.push(Variable { name, domain, bounds, line: None });
    }
    program.objective = terms(objective, &deadline)?;
    pace::for_each(rows, &deadline, |row| {
        let (name, items, lower, upper, tolerance, penalty): (
            _,
            Bound<PyAny>,
            _,
            _,
            Number,
            Option<(Number, bool)>,
        ) = row.extract()?;
        let side = |side: Option<Number>| side.map(Number::exact).transpose();
        program.rows.push(Row {
            name,
            line: None,
            terms: terms(&items, &deadline)?,
            range: Interval { lower: side(lower)?, upper: side(upper)? },
            tolerance: tolerance.exact()?,
            penalty: penalty
                .map(|(weight, squared)| weight.exact().map(|weight| Penalty { weight, squared }))
                .transpose()?,
        });
        Ok(())
    })?;
    let work = || program.encode("the model", &|| deadline.expired());
    let (problem, legend) = interruptible::run(py, Some(1), &deadline, work)?.map_err(file_error)?;
    Ok(Parsed { problem, format: format.parse().map_err(input_error)?, notes: vec![], legend }.into())
}
