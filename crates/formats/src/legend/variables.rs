//! The user's variables, and how the problem's bits encode them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use squarecert_model::{Decimal, Problem};

use crate::Field;
use crate::program::Slack;

/// Solvers that compute in floats print 1 as 0.9999999.
const INTEGRALITY_TOLERANCE: f64 = 1e-5;

/// How a variable of an integer program is held.
#[derive(Clone, Debug)]
pub(crate) enum Code {
    /// `lower + Σ 2^k · bit_k`, which is at most `upper`.
    Integer {
        lower: i128,
        upper: i128,
        bits: Range<u32>,
    },
    /// +1 if the bit is set, and −1 if not.
    Spin(u32),
    Fixed(Decimal),
    /// Worked out from the others.
    Slack(Box<Slack>),
}

/// Why a number is no value of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// It is not even of the right kind, so the input is at fault.
    Kind(String),
    /// It is out of bounds, so the assignment is infeasible.
    Bounds(String),
}

/// An assignment that a user gave.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// The problem's bits.
    pub assignment: Vec<bool>,
    /// What the objective gains from slacks that are not at their best values. Nearly always zero.
    pub surplus: f64,
}

/// The names and the values of the user's variables, which count from 0 here.
#[derive(Clone, Debug)]
pub struct Variables {
    /// The number of the first one, if they have no names.
    pub(crate) first: usize,
    names: Option<Vec<String>>,
    positions: OnceLock<HashMap<String, usize>>,
    /// Whether false is called −1.
    pub(crate) spins: bool,
    /// Without these, each variable is one bit.
    pub(crate) codes: Option<Vec<Code>>,
    /// The last bits of the problem, each true if this constraint is violated.
    pub(crate) indicators: Vec<usize>,
    /// Whether a variable that an assignment leaves out is zero, as in the solutions of integer programs.
    pub(crate) sparse: bool,
}

impl Default for Variables {
    fn default() -> Self {
        let positions = OnceLock::new();
        Self {
            first: 1,
            names: None,
            positions,
            spins: false,
            codes: None,
            indicators: vec![],
            sparse: false,
        }
    }
}

impl Variables {
    /// Bits with these names or, without any, numbered from `first`.
    pub fn new(first: usize, names: Option<Vec<String>>) -> Self {
        Self { first, names, ..Self::default() }
    }

    pub(crate) fn call(&mut self, names: Option<Vec<String>>) {
        self.names = names;
    }

    /// Goes back to numbers if the names are those from 0 or from 1.
    pub(crate) fn drop_consecutive_names(&mut self) {
        let count_from = |first| {
            self.names
                .iter()
                .flatten()
                .zip(first..)
                .all(|(name, number): (_, usize)| name.parse() == Ok(number))
        };
        if let Some(first) = [0, 1].into_iter().find(|&first| count_from(first)) {
            (self.first, self.names) = (first, None);
        }
    }

    /// How many the user has.
    pub fn count(&self, problem: &Problem) -> usize {
        self.codes.as_ref().map_or_else(|| problem.variables() - self.indicators.len(), Vec::len)
    }

    /// The names, unless the variables are numbered from [`first`](Self::first).
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The number of the first variable, if they have no names.
    pub fn first(&self) -> usize {
        self.first
    }

    /// The name or the number.
    pub fn name(&self, variable: usize) -> Cow<'_, str> {
        self.names
            .as_ref()
            .map_or_else(|| (variable + self.first).to_string().into(), |names| names[variable][..].into())
    }

    /// Whether each variable is one bit of the problem.
    pub fn are_bits(&self) -> bool {
        self.codes.is_none()
    }

    /// Whether each variable is −1 or +1.
    pub fn are_spins(&self) -> bool {
        self.spins
    }

    /// The variable with this name. A numbered one is also found as `x7`.
    pub(crate) fn find(&self, problem: &Problem, name: &[u8]) -> Option<usize> {
        if let Some(names) = &self.names {
            let positions = self.positions.get_or_init(|| names.iter().cloned().zip(0..).collect());
            return positions.get(&*String::from_utf8_lossy(name)).copied();
        }
        let digits = if let [b'x' | b'X', digits @ ..] = name { digits } else { name };
        let number = usize::try_from(Field::new(digits).count()?).ok()?;
        number.checked_sub(self.first).filter(|&variable| variable < self.count(problem))
    }

    /// The value of a variable under an assignment of the problem's bits.
    pub fn value(&self, variable: usize, assignment: &[bool]) -> Decimal {
        let spin = |bit: bool| Decimal::from(2 * i128::from(bit) - 1);
        match self.codes.as_ref().map(|codes| &codes[variable]) {
            None if self.spins => spin(assignment[variable]),
            None => i128::from(assignment[variable]).into(),
            Some(Code::Spin(bit)) => spin(assignment[*bit as usize]),
            Some(Code::Fixed(value)) => *value,
            Some(Code::Integer { lower, bits, .. }) => (lower
                + bits.clone().rev().fold(0, |sum, bit| 2 * sum + i128::from(assignment[bit as usize])))
            .into(),
            Some(Code::Slack(slack)) => slack.value(&|other| self.value(other, assignment)),
        }
    }

    /// Sets the bits of a variable. One that is a bit takes 1 for true, and 0 or −1 for false. The value of a
    /// slack is kept for [`finish`](Self::finish).
    #[inline]
    pub(crate) fn set(
        &self,
        variable: usize,
        value: f64,
        assignment: &mut [bool],
        slacks: &mut Vec<(usize, f64)>,
    ) -> Result<(), Misfit> {
        let whole = value.round();
        let is_whole = (value - whole).abs() <= INTEGRALITY_TOLERANCE;
        let says =
            |what: &str| format!("{} is {value}, and {what}", Field::new(self.name(variable).as_bytes()));
        let mut set_bit = |bit: usize| {
            assignment[bit] = whole == 1.0;
            if is_whole && whole.abs() <= 1.0 { Ok(()) } else { Err(Misfit::Kind(says("not 0, 1 or -1"))) }
        };
        match self.codes.as_ref().map(|codes| &codes[variable]) {
            None => set_bit(variable),
            Some(Code::Spin(bit)) => set_bit(*bit as usize),
            Some(Code::Fixed(fixed)) if (value - fixed.to_f64()).abs() > INTEGRALITY_TOLERANCE => {
                Err(Misfit::Bounds(says(&format!("is fixed at {fixed}"))))
            }
            Some(Code::Fixed(_)) => Ok(()),
            Some(Code::Slack(_)) => {
                slacks.push((variable, value));
                Ok(())
            }
            Some(Code::Integer { .. }) if !is_whole => Err(Misfit::Kind(says("not a whole number"))),
            Some(Code::Integer { lower, upper, bits }) => {
                if !(*lower..=*upper).contains(&(whole as i128)) {
                    return Err(Misfit::Bounds(says(&format!("can only be from {lower} to {upper}"))));
                }
                let excess = whole as i128 - lower;
                bits.clone().for_each(|bit| assignment[bit as usize] = excess >> (bit - bits.start) & 1 == 1);
                Ok(())
            }
        }
    }

    pub(crate) fn is_slack(&self, variable: usize) -> bool {
        self.codes.as_ref().is_some_and(|codes| matches!(codes[variable], Code::Slack(_)))
    }

    /// Sets the bits that stand for no variable of the user's.
    pub fn complete(&self, problem: &Problem, assignment: &mut [bool]) {
        for (bit, &index) in (problem.variables() - self.indicators.len()..).zip(&self.indicators) {
            assignment[bit] = !problem.constraint(index).holds(|variable| assignment[variable]);
        }
    }

    /// Completes the assignment, and judges the values given for `slacks`.
    pub(crate) fn finish(
        &self,
        problem: &Problem,
        mut assignment: Vec<bool>,
        slacks: &[(usize, f64)],
    ) -> Result<Sample, String> {
        self.complete(problem, &mut assignment);
        let (given, mut surplus) = (HashMap::<_, _>::from_iter(slacks.iter().copied()), 0.0);
        let best = |variable: usize| self.value(variable, &assignment).to_f64();
        let value_of = |variable: usize| given.get(&variable).copied().unwrap_or_else(|| best(variable));
        for &(variable, value) in slacks {
            let Some(Code::Slack(slack)) = self.codes.as_ref().map(|codes| &codes[variable]) else {
                continue;
            };
            let breaks = || {
                format!(
                    "{} is {value}, which its bounds or its constraint forbid",
                    Field::new(self.name(variable).as_bytes())
                )
            };
            surplus += slack.surplus(value, best(variable), &value_of).ok_or_else(breaks)?;
        }
        Ok(Sample { assignment, surplus })
    }

    /// The assignment that has one of these values per variable.
    pub fn encode(&self, problem: &Problem, values: &[f64]) -> Result<Sample, Misfit> {
        let count = self.count(problem);
        if values.len() != count {
            return Err(Misfit::Kind(format!("{} values are given for {count} variables", values.len())));
        }
        let (mut assignment, mut slacks) = (vec![false; problem.variables()], vec![]);
        for (variable, &value) in values.iter().enumerate() {
            self.set(variable, value, &mut assignment, &mut slacks)?;
        }
        self.finish(problem, assignment, &slacks).map_err(Misfit::Bounds)
    }
}
