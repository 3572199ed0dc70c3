//! A weighted constraint problem, with exact integer costs.

use crate::{Constraint, Decimal, Literal, Predicate, TruthTable};

/// The most variables that a problem may have.
pub const MAX_VARIABLES: usize = 50_000_000;

/// The limit on the sum of all absolute weights, once scaled to integers. Sums of a few such fit an `i128`.
pub const MAX_MAGNITUDE: u128 = 1 << 124;

/// Why a problem cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// Text that should be a number.
    #[error("`{0}` is not a number")]
    NotANumber(String),
    /// Past [`MAX_MAGNITUDE`].
    #[error(
        "the numbers need more than 37 digits, from their total down to the finest decimal place; round them"
    )]
    TooLarge,
    /// Past [`MAX_VARIABLES`].
    #[error("{0} variables are more than the limit of {MAX_VARIABLES}")]
    TooManyVariables(usize),
    /// A truth table of an impossible length.
    #[error("a truth table has 2^k entries, with k at most {max}, but this one has {0}", max = TruthTable::MAX_ARITY)]
    TableLength(usize),
    /// A predicate with the wrong number of literals.
    #[error("the predicate takes {expected} literals, but {found} are given")]
    Arity {
        /// What the predicate takes.
        expected: usize,
        /// What it was given.
        found: usize,
    },
}

/// Whether the user's objective is minimised or maximised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    /// The value is the cost.
    Min,
    /// The value is minus the cost.
    Max,
}

impl Sense {
    /// `"min"` or `"max"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Min => "min",
            Self::Max => "max",
        }
    }

    /// Whether `bound` leaves no more room for good assignments than `other` does.
    pub fn at_least_as_tight(self, bound: Decimal, other: Decimal) -> bool {
        match self {
            Self::Min => bound >= other,
            Self::Max => bound <= other,
        }
    }
}

/// What violating a constraint means.
#[derive(Clone, Copy, Debug)]
pub enum Weight {
    /// The assignment is infeasible.
    Hard,
    /// The cost rises by this much, which may be negative.
    Soft(Decimal),
}

impl Weight {
    /// The weight of a constraint in an unweighted formula.
    pub const ONE: Self = Self::Soft(Decimal { units: 1, places: 0 });
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    weight: i128,
    predicate: Predicate,
    literals_end: usize,
    hard: bool,
}

/// Minimise `offset + Σ weight · violated` over the assignments that meet every hard constraint.
///
/// Costs are integers in units of `10^-places`; adding a finer weight rescales the earlier ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    sense: Sense,
    variables: usize,
    entries: Vec<Entry>,
    literals: Vec<Literal>,
    offset: i128,
    places: u32,
    magnitude: u128,
}

impl Problem {
    /// A problem without variables or constraints.
    pub fn new(sense: Sense) -> Self {
        Self { sense, variables: 0, entries: vec![], literals: vec![], offset: 0, places: 0, magnitude: 0 }
    }

    /// Raises the number of variables to at least `count`.
    #[inline]
    pub fn declare_variables(&mut self, count: usize) -> Result<(), ModelError> {
        if count > MAX_VARIABLES {
            return Err(ModelError::TooManyVariables(count));
        }
        self.variables = self.variables.max(count);
        Ok(())
    }

    /// Appends a constraint, declaring its variables.
    #[inline]
    pub fn add(
        &mut self,
        predicate: Predicate,
        literals: &[Literal],
        weight: Weight,
    ) -> Result<(), ModelError> {
        if let Some(expected) = predicate.required_arity().filter(|&arity| arity != literals.len()) {
            return Err(ModelError::Arity { expected, found: literals.len() });
        }
        self.declare_variables(literals.iter().map(|literal| literal.variable() + 1).max().unwrap_or(0))?;
        let (weight, hard) = match weight {
            Weight::Hard => (0, true),
            Weight::Soft(weight) => (self.admit(weight)?, false),
        };
        self.literals.extend_from_slice(literals);
        self.entries.push(Entry { weight, predicate, literals_end: self.literals.len(), hard });
        Ok(())
    }

    /// Adds a constant to the objective, in the problem's own sense.
    pub fn add_constant(&mut self, constant: Decimal) -> Result<(), ModelError> {
        let units = self.admit(constant.times(self.sign())?)?;
        self.offset += units;
        Ok(())
    }

    /// Adds `coefficient · Π literals` to the objective, with true as 1 and false as 0, as one constraint.
    pub fn add_product(&mut self, coefficient: Decimal, literals: &[Literal]) -> Result<(), ModelError> {
        self.add(Predicate::Or, literals, Weight::Soft(coefficient.times(self.sign())?))?;
        // The product is 1 exactly when the clause of the negated literals is violated.
        let start = self.literals.len() - literals.len();
        self.literals[start..].iter_mut().for_each(|literal| *literal = !*literal);
        Ok(())
    }

    /// Adds `coefficient · Π literals` to the objective, with true as +1 and false as −1, as one constraint.
    pub fn add_spin_product(&mut self, coefficient: Decimal, literals: &[Literal]) -> Result<(), ModelError> {
        // With no true literal the product is (−1)^k, and an odd number of them flips it.
        let when_even = coefficient.times(if literals.len().is_multiple_of(2) { 1 } else { -1 })?;
        self.add(Predicate::Xor, literals, Weight::Soft(when_even.times(2 * self.sign())?))?;
        self.add_constant(when_even.times(-1)?)
    }

    /// Adds `weight` to the objective when the two variables differ, as one constraint.
    pub fn add_edge(&mut self, from: u32, to: u32, weight: Decimal) -> Result<(), ModelError> {
        self.declare_variables(from.max(to) as usize + 1)?;
        let ends = [Literal::new(from, true), Literal::new(to, true)];
        self.add(Predicate::Xor, &ends, Weight::Soft(weight.times(-self.sign())?))?;
        self.add_constant(weight)
    }

    /// The case in which one of the problem's literals is true, by a last, hard constraint.
    pub fn assuming(mut self, literal: Literal) -> Self {
        self.add(Predicate::Or, &[literal], Weight::Hard).expect("the variable exists");
        self
    }

    /// Whether each constraint is of a kind that is blind to negating every variable, as a cut's edges are.
    pub fn is_mirrored(&self) -> bool {
        self.constraints().all(|constraint| match constraint.predicate {
            Predicate::Xor => constraint.literals.len().is_multiple_of(2),
            predicate => *predicate == Predicate::NotAllEqual,
        })
    }

    /// Whether the user's objective is minimised or maximised.
    pub fn sense(&self) -> Sense {
        self.sense
    }

    /// The number of variables, including those that occur nowhere.
    pub fn variables(&self) -> usize {
        self.variables
    }

    /// The number of constraints, hard and soft.
    pub fn constraint_count(&self) -> usize {
        self.entries.len()
    }

    /// The total length of all constraints.
    pub fn literal_count(&self) -> usize {
        self.literals.len()
    }

    /// The constraint at `index`, counted from 0 in the order of addition.
    #[inline]
    pub fn constraint(&self, index: usize) -> Constraint<'_> {
        let start = index.checked_sub(1).map_or(0, |previous| self.entries[previous].literals_end);
        let Entry { weight, predicate, literals_end, hard } = &self.entries[index];
        Constraint { predicate, literals: &self.literals[start..*literals_end], weight: *weight, hard: *hard }
    }

    /// All constraints, in the order of addition.
    pub fn constraints(&self) -> impl ExactSizeIterator<Item = Constraint<'_>> + Clone {
        (0..self.entries.len()).map(|index| self.constraint(index))
    }

    /// The cost when nothing is violated.
    pub fn offset(&self) -> i128 {
        self.offset
    }

    /// The cost if exactly the constraints of negative weight were violated.
    pub fn least_conceivable_cost(&self) -> i128 {
        self.offset + self.entries.iter().map(|entry| entry.weight.min(0)).sum::<i128>()
    }

    /// The cost of an assignment with one value per variable, or `None` if it violates a hard constraint.
    pub fn cost(&self, assignment: &[bool]) -> Option<i128> {
        (self.constraints().filter(|constraint| !constraint.holds(|variable| assignment[variable])))
            .try_fold(self.offset, |cost, violated| (!violated.hard).then_some(cost + violated.weight))
    }

    /// A cost in the units and sense of the user's objective.
    pub fn value(&self, cost: i128) -> Decimal {
        Decimal { units: cost * self.sign(), places: self.places }
    }

    fn sign(&self) -> i128 {
        if self.sense == Sense::Min { 1 } else { -1 }
    }

    /// Converts a number to cost units, refining them if it needs that. A failure changes nothing.
    #[inline]
    fn admit(&mut self, number: Decimal) -> Result<i128, ModelError> {
        let places = self.places.max(number.places);
        let rescaled = |units: i128| Decimal { units, places: self.places }.units_at(places);
        let (Some(units), Some(before)) = (number.units_at(places), rescaled(self.magnitude as i128)) else {
            return Err(ModelError::TooLarge);
        };
        let magnitude = before.unsigned_abs().saturating_add(units.unsigned_abs());
        if magnitude > MAX_MAGNITUDE {
            return Err(ModelError::TooLarge);
        }
        if places > self.places && self.magnitude > 0 {
            let factor = 10i128.pow(places - self.places);
            self.offset *= factor;
            self.entries.iter_mut().for_each(|entry| entry.weight *= factor);
        }
        (self.places, self.magnitude) = (places, magnitude);
        Ok(units)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objective_terms_have_their_stated_value_in_both_senses() {
        let number = |text: &str| text.parse::<Decimal>().unwrap();
        let literals = [Literal::new(0, true), Literal::new(1, false), Literal::new(2, true)];
        for sense in [Sense::Min, Sense::Max] {
            let mut problem = Problem::new(sense);
            problem.add_constant(number("1000")).unwrap();
            problem.add_product(number("-100"), &literals[..2]).unwrap();
            problem.add_spin_product(number("10"), &literals).unwrap();
            problem.add_edge(0, 2, number("1e-3")).unwrap();
            let value = |assignment: [bool; 3]| problem.value(problem.cost(&assignment).unwrap());
            assert_eq!(value([true, false, true]), number("910"));
            assert_eq!(value([true, false, false]), number("890.001"));
            assert_eq!(value([false, true, true]), number("1010.001"));
        }
    }

    #[test]
    fn a_refused_weight_changes_nothing() {
        let mut problem = Problem::new(Sense::Min);
        problem.add_constant("1e30".parse().unwrap()).unwrap();
        let before = problem.clone();
        assert_eq!(problem.add_constant("1e-30".parse().unwrap()), Err(ModelError::TooLarge));
        assert_eq!(problem, before);
    }
}
