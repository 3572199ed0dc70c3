//! Gathers values, in any order, into one assignment after another.

use squarecert_model::Problem;

use crate::{Field, FileError, Line, Misfit, Sample, Variables};

pub(super) struct Collector<'a> {
    problem: &'a Problem,
    variables: &'a Variables,
    bits: Vec<bool>,
    seen: Vec<bool>,
    /// How many variables of the assignment in hand have a value.
    pub given: usize,
    /// Whether the values come in the variables' order, so that none may be left out.
    pub in_order: bool,
    /// Whether a bit was given as 0, and whether one was given as −1.
    falses: [bool; 2],
    slacks: Vec<(usize, f64)>,
    out_of_bounds: Option<String>,
    pub samples: Vec<Result<Sample, String>>,
}

impl<'a> Collector<'a> {
    pub fn new(problem: &'a Problem, variables: &'a Variables) -> Self {
        Self {
            problem,
            variables,
            bits: vec![false; problem.variables()],
            seen: vec![false; variables.count(problem)],
            given: 0,
            in_order: false,
            falses: [false; 2],
            slacks: vec![],
            out_of_bounds: None,
            samples: vec![],
        }
    }

    /// Gives the next variable its value.
    #[inline]
    pub fn push(&mut self, line: &Line, value: f64) -> Result<(), FileError> {
        if self.given == self.seen.len() {
            return Err(
                line.error(format!("an assignment has more values than the {} variables", self.given))
            );
        }
        self.in_order = true;
        self.set(line, self.given, value)
    }

    /// A variable that already has a value begins the next assignment.
    #[inline]
    pub fn set(&mut self, line: &Line, variable: usize, value: f64) -> Result<(), FileError> {
        if self.seen[variable] {
            self.finish(line)?;
        }
        (self.seen[variable], self.given) = (true, self.given + 1);
        if self.variables.are_bits() && value < 0.5 {
            self.falses[usize::from(value < -0.5)] = true;
        }
        match self.variables.set(variable, value, &mut self.bits, &mut self.slacks) {
            Err(Misfit::Kind(cause)) => Err(line.error(cause)),
            _ if self.falses == [true; 2] => {
                Err(line.error("both 0 and -1 occur, so the values are neither bits nor spins"))
            }
            Ok(()) => Ok(()),
            Err(Misfit::Bounds(cause)) => {
                self.out_of_bounds.get_or_insert(cause);
                Ok(())
            }
        }
    }

    /// Ends the assignment in hand, if there is one.
    pub fn finish(&mut self, line: &Line) -> Result<(), FileError> {
        if self.given == 0 { Ok(()) } else { self.end(line) }
    }

    /// Ends an assignment, even one without values.
    pub fn end(&mut self, line: &Line) -> Result<(), FileError> {
        if self.given < self.seen.len() {
            self.fill_gaps(line)?;
        }
        let done = std::mem::replace(self, Self::new(self.problem, self.variables));
        self.samples = done.samples;
        self.samples.push(
            done.out_of_bounds
                .map_or_else(|| self.variables.finish(self.problem, done.bits, &done.slacks), Err),
        );
        Ok(())
    }

    fn fill_gaps(&mut self, line: &Line) -> Result<(), FileError> {
        let count = self.seen.len();
        if self.variables.sparse && !self.in_order {
            let left_out =
                Vec::from_iter((0..count).filter(|&each| !self.seen[each] && !self.variables.is_slack(each)));
            self.falses = [false; 2];
            return left_out.into_iter().try_for_each(|variable| self.set(line, variable, 0.0));
        }
        // Solvers leave out the variables that occur nowhere.
        let mut occurring =
            self.problem.constraints().flat_map(|each| each.literals).map(|literal| literal.variable());
        let missing = if self.in_order {
            Some(self.given)
        } else {
            occurring.find(|&each| self.seen.get(each) == Some(&false))
        };
        missing.map_or(Ok(()), |variable| {
            let name = self.variables.name(variable);
            Err(line.error(format!(
                "only {} of {count} variables have a value, and {} has none",
                self.given,
                Field::new(name.as_bytes())
            )))
        })
    }
}
