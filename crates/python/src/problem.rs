//! A problem under construction. Literals are in DIMACS numbering, and vertices count from 0.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use squarecert::formats::Comparison;
use squarecert::model::TruthTable;
use squarecert::{Deadline, Instance, Parsed, Predicate, Sense, Weight};

use crate::errors::input_error;
use crate::number::{Number, read_literals, weight};
use crate::{pace, pickle};

#[pyclass(module = "squarecert._native")]
#[derive(Clone)]
pub struct Problem {
    pub instance: Instance,
    /// When filling it in bulk gives up.
    deadline: Deadline,
}

impl From<Instance> for Problem {
    fn from(instance: Instance) -> Self {
        Self { instance, deadline: Deadline::never() }
    }
}

impl From<Parsed> for Problem {
    fn from(parsed: Parsed) -> Self {
        Instance::from(parsed).into()
    }
}

impl Problem {
    /// Copies the problem first if a running call still uses it.
    fn edit(&mut self) -> &mut squarecert::Problem {
        Arc::make_mut(&mut self.instance.problem)
    }

    fn add(&mut self, predicate: Predicate, numbers: &Bound<PyAny>, cost: Option<Number>) -> PyResult<()> {
        let (problem, mut literals) = (self.edit(), vec![]);
        read_literals(numbers, &mut literals)?;
        let weight = weight(cost, problem);
        problem.add(predicate, &literals, weight).map_err(input_error)?;
        match weight {
            // When maximising, a constraint earns its weight unless it is violated.
            Weight::Soft(reward) if problem.sense() == Sense::Max => {
                problem.add_constant(reward).map_err(input_error)
            }
            _ => Ok(()),
        }
    }
}

#[pymethods]
impl Problem {
    /// `format` is the one that it is closest to, which decides what `refute` asks of it.
    #[new]
    #[pyo3(signature = (sense, format, time_limit=f64::INFINITY))]
    fn new(sense: &str, format: &str, time_limit: f64) -> PyResult<Self> {
        let sense = [Sense::Min, Sense::Max].into_iter().find(|candidate| candidate.name() == sense);
        let problem =
            squarecert::Problem::new(sense.ok_or_else(|| input_error("the sense is \"min\" or \"max\""))?);
        let instance = Instance { format: format.parse().map_err(input_error)?, ..problem.into() };
        Ok(Self { instance, deadline: pace::reading_deadline(time_limit) })
    }

    #[getter]
    fn sense(&self) -> &'static str {
        self.instance.problem.sense().name()
    }

    #[getter]
    fn format(&self) -> &'static str {
        self.instance.format.name()
    }

    #[getter]
    fn variables(&self) -> usize {
        self.instance.variables()
    }

    #[getter]
    fn constraints(&self) -> usize {
        self.instance.constraints()
    }

    /// The position that the next constraint or term will have.
    #[getter]
    fn size(&self) -> usize {
        self.instance.problem.constraint_count()
    }

    #[getter]
    fn has_hard(&self) -> bool {
        self.instance.problem.constraints().any(|constraint| constraint.hard)
    }

    /// The variables' names, or else the number of the first, and whether they are spins.
    fn naming(&self) -> (Option<&[String]>, usize, bool) {
        let variables = &self.instance.legend.variables;
        (variables.names(), variables.first(), variables.are_spins())
    }

    /// The variables' values under one `0` or `1` per bit, unless they are those bits.
    fn decode(&self, bits: &str) -> Option<Vec<String>> {
        let (variables, assignment) =
            (&self.instance.legend.variables, Vec::from_iter(bits.bytes().map(|bit| bit == b'1')));
        (!variables.are_bits()).then(|| {
            (0..self.variables()).map(|each| variables.value(each, &assignment).to_string()).collect()
        })
    }

    fn declare(&mut self, variables: usize) -> PyResult<()> {
        self.edit().declare_variables(variables).map_err(input_error)
    }

    fn note(&mut self, assumption: String) {
        self.instance.notes.push(assumption);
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
        let terms = terms.iter().map(|&(coefficient, factors)| Ok((coefficient.exact()?, factors)));
        let predicate = comparison.predicate(&terms.collect::<PyResult<Vec<_>>>()?, right.exact()?);
        self.add(predicate.map_err(input_error)?, literals, weight)
    }

    /// Takes a weight from `weights` for each clause.
    fn add_clauses(&mut self, clauses: &Bound<PyAny>, weights: &Bound<PyAny>) -> PyResult<()> {
        let deadline = self.deadline.clone();
        let (problem, mut literals, mut weights) = (self.edit(), vec![], weights.try_iter()?);
        pace::for_each(clauses, &deadline, |clause| {
            read_literals(&clause, &mut literals)?;
            let cost = weights.next().ok_or_else(|| input_error("there are more clauses than weights"))??;
            let weight = weight(cost.extract()?, problem);
            problem.add(Predicate::Or, &literals, weight).map_err(input_error)
        })
    }

    fn add_products(&mut self, terms: &Bound<PyAny>, spin: bool) -> PyResult<()> {
        let deadline = self.deadline.clone();
        let (problem, mut literals) = (self.edit(), vec![]);
        pace::for_each(terms, &deadline, |term| {
            let (numbers, coefficient): (Bound<PyAny>, Number) = term.extract()?;
            let coefficient = coefficient.weight_in(problem);
            read_literals(&numbers, &mut literals)?;
            match &literals[..] {
                [] => problem.add_constant(coefficient),
                factors if spin => problem.add_spin_product(coefficient, factors),
                factors => problem.add_product(coefficient, factors),
            }
            .map_err(input_error)
        })
    }

    fn value(&self, assignment: Vec<bool>) -> PyResult<Option<String>> {
        if assignment.len() != self.instance.problem.variables() {
            return Err(input_error("an assignment has one value per variable"));
        }
        Ok(self.instance.value(&assignment).ok().map(|value| value.to_string()))
    }

    fn __getnewargs__(&self) -> (&'static str, &'static str) {
        (self.sense(), self.format())
    }

    fn __getstate__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &pickle::dump(&self.instance.problem)?))
    }

    fn __setstate__(&mut self, state: &[u8]) -> PyResult<()> {
        pickle::load(state, self.edit())
    }
}
