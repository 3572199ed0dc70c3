//! A problem together with what its user calls things.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use squarecert_formats::{Arithmetic, Input, Legend, Origin, Reading, Sample, read_assignments, write_file};

use crate::{Decimal, FileError, Format, Parsed, Problem, Solution, read_path};

/// A problem, with the names of its variables and constraints. Clones share everything large.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The problem over bits, which proofs are about.
    pub problem: Arc<Problem>,
    /// The format that it was read as, or is closest to.
    pub format: Format,
    /// What was assumed about the file.
    pub notes: Vec<String>,
    /// The user's variables and constraints.
    pub legend: Arc<Legend>,
}

impl From<Parsed> for Instance {
    fn from(Parsed { problem, format, notes, legend }: Parsed) -> Self {
        Self { problem: Arc::new(problem), format, notes, legend: Arc::new(legend) }
    }
}

impl From<Arc<Problem>> for Instance {
    fn from(problem: Arc<Problem>) -> Self {
        Self { problem, format: Format::Cnf, notes: vec![], legend: Arc::default() }
    }
}

impl From<Problem> for Instance {
    fn from(problem: Problem) -> Self {
        Arc::new(problem).into()
    }
}

impl From<&Instance> for Instance {
    fn from(instance: &Instance) -> Self {
        instance.clone()
    }
}

/// An assignment that a user gave, or why it is out of its variables' bounds.
pub type Given = Result<Sample, String>;

impl Instance {
    /// Reads a file, or standard input for `-`. `reading` is a [`Reading`], or just an optional [`Format`].
    pub fn read(path: impl AsRef<Path>, reading: impl Into<Reading>) -> Result<Self, FileError> {
        read_path(path, reading).map(Self::from)
    }

    /// The number of the user's variables.
    pub fn variables(&self) -> usize {
        self.legend.variables.count(&self.problem)
    }

    /// The number of the user's constraints, without the objective's terms.
    pub fn constraints(&self) -> usize {
        self.legend.constraint_count(&self.problem)
    }

    /// Each variable's name and value.
    pub fn values(&self, assignment: &[bool]) -> Vec<(String, Decimal)> {
        let variables = &self.legend.variables;
        (0..self.variables())
            .map(|each| (variables.name(each).into(), variables.value(each, assignment)))
            .collect()
    }

    /// The objective at an assignment, or a hard constraint that it breaks. If weights had to be rounded, the
    /// true value is no worse.
    pub fn value(&self, assignment: &[bool]) -> Result<Decimal, Origin> {
        let broken = || self.legend.broken(&self.problem, assignment).expect("only that leaves no cost");
        let cost = self.problem.cost(assignment).ok_or_else(broken)?;
        Ok(self.problem.value(cost + self.problem.rounding_loss(assignment)))
    }

    /// A solver's assignment with the value that [`value`](Self::value) gives it.
    pub(crate) fn with_true_value(&self, solution: Solution) -> Solution {
        let value = self.problem.value(solution.cost + self.problem.rounding_loss(&solution.assignment));
        Solution { value, ..solution }
    }

    /// The objective at a user's assignment, or why it is infeasible.
    pub fn evaluate(&self, given: &Given) -> Result<Decimal, String> {
        let Sample { assignment, surplus } = given.as_ref().map_err(String::clone)?;
        let value =
            self.value(assignment).map_err(|origin| format!("it violates a hard constraint: {origin}"))?;
        Decimal::try_from(*surplus).and_then(|surplus| value.plus(surplus)).map_err(|error| error.to_string())
    }

    /// Reads every assignment in a file, in any of the forms that solvers and samplers write.
    pub fn read_assignments(&self, path: impl AsRef<Path>) -> Result<Vec<Given>, FileError> {
        read_assignments(Input::open(path)?, &self.problem, &self.legend.variables)
    }

    /// Writes a line of `0` and `1` for each assignment or, if the variables have names, `name value` lines.
    pub fn write_assignments<'a>(
        &self,
        path: impl AsRef<Path>,
        assignments: impl IntoIterator<Item = &'a [bool]>,
    ) -> Result<(), FileError> {
        write_file(path, |out| assignments.into_iter().try_for_each(|each| self.write_assignment(each, out)))
    }

    fn write_assignment(&self, assignment: &[bool], out: &mut dyn Write) -> io::Result<()> {
        if self.legend.variables.names().is_none() {
            return writeln!(out, "{}", crate::files::bits(&assignment[..self.variables()]));
        }
        self.value(assignment).iter().try_for_each(|value| writeln!(out, "# Objective value = {value}"))?;
        self.values(assignment).iter().try_for_each(|(name, value)| match name.starts_with(['#', '%']) {
            true => writeln!(out, "\"{name}\" {value}"),
            false => writeln!(out, "{name} {value}"),
        })
    }
}
