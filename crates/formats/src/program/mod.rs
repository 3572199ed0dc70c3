//! Integer programs with quadratic terms, as `lp` and `mps` files and dimod's models state them.
//!
//! A [`Program`] becomes a problem over bits in three passes: slacks are worked out of it, missing bounds are
//! derived from the constraints, and what is left is encoded in binary. `docs/formats.md` defines the result.

mod bounds;
mod encoding;
pub(crate) mod lp;
mod lp_tokens;
pub(crate) mod mps;
mod slack;

use std::collections::HashMap;

pub(crate) use slack::Slack;
use squarecert_model::{Decimal, MAX_VARIABLES, ModelError, Problem, Sense};

use crate::arithmetic::{Arithmetic, Exact, ZERO};
use crate::{Context, Field, FileError, Legend, Lines};

/// dimod writes this for an integer without a bound, and other tools write 1e20 or more.
const NO_BOUND: f64 = 9_007_199_254_740_991.0;

/// A fraction with this many digits in a file is a float that was rounded, as in 0.333333333333.
const ROUNDED_DIGITS: u32 = 10;

/// How far a row with such a number may be missed: no further than other solvers allow.
const FILE_TOLERANCE: Decimal = Decimal { units: 1, places: 7 };

/// The places that are kept of a coefficient in a row with a tolerance.
const TOLERATED_PLACES: u32 = 20;

/// What values a variable takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Whole numbers.
    Integer,
    /// −1 and +1.
    Spin,
    /// Any number. It must be fixed, or a slack.
    Continuous,
}

/// From `lower` to `upper`. `None` is infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    /// The least value.
    pub lower: Option<Decimal>,
    /// The greatest value.
    pub upper: Option<Decimal>,
}

/// A variable of a [`Program`].
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// What values it takes.
    pub domain: Domain,
    /// Between which.
    pub bounds: Interval,
    /// Where it first occurs.
    pub line: Option<u64>,
}

/// A coefficient times up to two variables.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// The coefficient.
    pub coefficient: Decimal,
    /// The positions of the variables. The second is given only with the first.
    pub factors: [Option<u32>; 2],
}

/// The cost of missing a soft row by `v`: `weight · v`, or `weight · v²`.
#[derive(Clone, Copy, Debug)]
pub struct Penalty {
    /// The weight.
    pub weight: Decimal,
    /// Whether the miss is squared.
    pub squared: bool,
}

/// A constraint: the sum of the terms lies in the range.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Its name.
    pub name: Option<String>,
    /// Where it begins.
    pub line: Option<u64>,
    /// The terms.
    pub terms: Vec<Term>,
    /// The range.
    pub range: Interval,
    /// How far the range may be missed.
    pub tolerance: Decimal,
    /// Makes the row soft.
    pub penalty: Option<Penalty>,
}

/// An objective and constraints over named variables.
#[derive(Clone, Debug)]
pub struct Program {
    /// What to do with the objective.
    pub sense: Sense,
    /// The variables.
    pub variables: Vec<Variable>,
    /// The terms of the objective.
    pub objective: Vec<Term>,
    /// The constraints.
    pub rows: Vec<Row>,
}

/// Why a program was not encoded: the cause, the line, and what to do.
struct Fault(String, Option<u64>, Option<&'static str>);

impl From<ModelError> for Fault {
    fn from(error: ModelError) -> Self {
        Self(error.to_string(), None, None)
    }
}

impl Interval {
    pub(crate) fn point(value: Decimal) -> Self {
        Self { lower: Some(value), upper: Some(value) }
    }

    fn only_value(self) -> Option<Decimal> {
        self.lower.filter(|_| self.lower == self.upper)
    }

    fn is_finite(self) -> bool {
        self.lower.is_some() && self.upper.is_some()
    }

    fn nearest_to_zero(self) -> Decimal {
        let raised = self.lower.map_or(ZERO, |lower| lower.max(ZERO));
        self.upper.map_or(raised, |upper| upper.min(raised))
    }

    fn times(self, factor: Decimal) -> Exact<Self> {
        let [lower, upper] =
            [self.lower, self.upper].map(|end| end.map(|end| end.product(factor)).transpose());
        let (lower, upper) = if factor.units < 0 { (upper?, lower?) } else { (lower?, upper?) };
        Ok(Self { lower, upper })
    }

    fn plus(self, other: Self) -> Exact<Self> {
        let sum = |a: Option<Decimal>, b| a.zip(b).map(|(a, b)| a.plus(b)).transpose();
        Ok(Self { lower: sum(self.lower, other.lower)?, upper: sum(self.upper, other.upper)? })
    }

    fn minus(self, other: Self) -> Exact<Self> {
        self.plus(other.times((-1).into())?)
    }

    fn intersection(self, other: Self) -> Self {
        let upper = self.upper.into_iter().chain(other.upper).min();
        Self { lower: self.lower.max(other.lower), upper }
    }
}

impl Term {
    /// `coefficient · variable`
    pub fn linear(coefficient: Decimal, variable: u32) -> Self {
        Self { coefficient, factors: [Some(variable), None] }
    }

    fn constant(coefficient: Decimal) -> Self {
        Self { coefficient, factors: [None; 2] }
    }

    fn variables(&self) -> impl Iterator<Item = usize> + use<> {
        self.factors.into_iter().flatten().map(|variable| variable as usize)
    }

    /// The variable, if there is exactly one.
    fn sole_variable(&self) -> Option<usize> {
        self.variables().next().filter(|_| self.factors[1].is_none())
    }
}

impl Row {
    /// The range with its tolerance.
    fn tolerated(&self) -> Exact<Interval> {
        self.range.plus(Interval { lower: Some(self.tolerance.negated()), upper: Some(self.tolerance) })
    }

    /// Moves the constants to the range, and drops zeros and the digits that the tolerance swamps.
    fn simplify(&mut self) -> Exact<()> {
        let is_swamped = self.tolerance.units != 0 && self.penalty.is_none();
        let shorten = |number: &mut Decimal| {
            if is_swamped && number.places > TOLERATED_PLACES {
                let (units, _) = number.floor_at(TOLERATED_PLACES).expect("fewer places fit");
                *number = Decimal { units, places: TOLERATED_PLACES }.trimmed();
            }
        };
        self.range.lower.iter_mut().chain(&mut self.range.upper).for_each(shorten);
        for term in &mut self.terms {
            shorten(&mut term.coefficient);
            if term.factors[0].is_none() {
                self.range = self.range.minus(Interval::point(term.coefficient))?;
            }
        }
        self.terms.retain(|term| term.coefficient.units != 0 && term.factors[0].is_some());
        Ok(())
    }

    fn blame<T>(&self, result: Exact<T>) -> Result<T, Fault> {
        let name = || self.name.as_ref().map(|name| format!("in {}, ", Field::new(name.as_bytes())));
        result.map_err(|error| Fault(format!("{}{error}", name().unwrap_or_default()), self.line, None))
    }
}

impl Variable {
    fn fault(&self, what: &str, hint: &'static str) -> Fault {
        Fault(format!("the variable {} {what}", Field::new(self.name.as_bytes())), self.line, Some(hint))
    }

    fn simplify(&mut self) -> Exact<()> {
        let is_real =
            |bound: &Decimal| bound.units.unsigned_abs() < 1 << 52 || bound.to_f64().abs() < NO_BOUND;
        let Interval { lower, upper } = self.bounds;
        self.bounds = Interval { lower: lower.filter(is_real), upper: upper.filter(is_real) };
        let whole = |end: Option<Decimal>, up| {
            end.map(|end| end.whole_quotient(1.into(), up).map(Decimal::from)).transpose()
        };
        self.bounds = match self.domain {
            Domain::Integer => {
                Interval { lower: whole(self.bounds.lower, true)?, upper: whole(self.bounds.upper, false)? }
            }
            Domain::Spin => Interval { lower: Some((-1).into()), upper: Some(1.into()) },
            Domain::Continuous => self.bounds,
        };
        Ok(())
    }
}

impl Program {
    /// A program without variables or constraints.
    pub fn new(sense: Sense) -> Self {
        Self { sense, variables: vec![], objective: vec![], rows: vec![] }
    }

    /// The problem over bits. Errors name the `source`. Gives up once `stop` returns true.
    pub fn encode(self, source: &str, stop: &dyn Fn() -> bool) -> Result<(Problem, Legend), FileError> {
        let result = self.try_encode(stop);
        if stop() {
            let stopped = std::io::Error::new(std::io::ErrorKind::TimedOut, "stopped before it was encoded");
            return Err(FileError::io(source, &stopped));
        }
        result.map_err(|Fault(cause, line, hint)| {
            hint.into_iter().fold(FileError::new(source, cause).at(line), FileError::with_hint)
        })
    }

    fn try_encode(mut self, stop: &dyn Fn() -> bool) -> Result<(Problem, Legend), Fault> {
        let written = self.rows.len();
        self.objective.retain(|term| term.coefficient.units != 0);
        self.variables.iter_mut().try_for_each(Variable::simplify)?;
        for row in &mut self.rows {
            let result = row.simplify();
            row.blame(result)?;
        }
        let mut premises = vec![vec![]; self.variables.len()];
        bounds::absorb_single_terms(&mut self, &mut premises)?;
        let mut slacks = HashMap::new();
        slack::remove(&mut self, slack::Integers::OfEquations, &mut slacks)?;
        let is_left = |&(variable, each): &(usize, &Variable)| {
            each.domain == Domain::Continuous
                && each.bounds.only_value().is_none()
                && !slacks.contains_key(&variable)
        };
        if let Some((_, variable)) = self.variables.iter().enumerate().find(is_left) {
            return Err(variable.fault(
                "is continuous, and is neither fixed nor the slack of one constraint",
                "declare it integer or binary, scaling it if need be",
            ));
        }
        bounds::derive(&mut self, &mut premises, stop)?;
        slack::remove(&mut self, slack::Integers::Any, &mut slacks)?;
        bounds::derive(&mut self, &mut premises, stop)?;
        encoding::encode(self, written, slacks, &premises, stop)
    }
}

/// A program that is being read from a file.
struct Draft {
    program: Program,
    positions: HashMap<Box<[u8]>, u32>,
}

impl Draft {
    fn new() -> Self {
        Self { program: Program::new(Sense::Min), positions: HashMap::new() }
    }

    /// The position of a variable. A new one is continuous and not negative.
    fn variable(&mut self, name: &[u8], line: u64) -> Result<u32, ModelError> {
        if let Some(&position) = self.positions.get(name) {
            return Ok(position);
        }
        let position = self.positions.len();
        if position >= MAX_VARIABLES {
            return Err(ModelError::TooManyVariables(position + 1));
        }
        self.positions.insert(name.into(), position as u32);
        self.program.variables.push(Variable {
            name: String::from_utf8_lossy(name).into_owned(),
            domain: Domain::Continuous,
            bounds: Interval { lower: Some(ZERO), upper: None },
            line: Some(line),
        });
        Ok(position as u32)
    }

    fn finish(mut self, lines: &Lines, context: &mut Context) -> Result<Problem, FileError> {
        let is_rounded = |number: Decimal| {
            number.places > 0 && number.units.unsigned_abs() >= 10u128.pow(ROUNDED_DIGITS - 1)
        };
        let mut any_rounded = false;
        for row in &mut self.program.rows {
            let sides = row.range.lower.into_iter().chain(row.range.upper);
            if row.terms.iter().map(|term| term.coefficient).chain(sides).any(is_rounded) {
                (row.tolerance, any_rounded) = (FILE_TOLERANCE, true);
            }
        }
        if any_rounded {
            context.note(format!("constraints with rounded fractions hold to within {FILE_TOLERANCE}"));
        }
        let last_line = lines.error("").line();
        let encoded = self.program.encode(lines.name(), &*lines.stop);
        let (problem, legend) = encoded.map_err(|error| error.clone().at(error.line().or(last_line)))?;
        context.legend = legend;
        context.legend.variables.sparse = true;
        Ok(problem)
    }
}

/// A bound or a right-hand side as files spell it. `Err` with its sign if it is infinite.
fn finite(field: Field) -> Result<Result<Decimal, f64>, String> {
    match field.float() {
        Some(number) if number.abs() >= 1e20 => Ok(Err(number.signum())),
        _ => field.decimal().map(Ok),
    }
}
