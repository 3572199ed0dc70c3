//! A weighted constraint problem, with exact integer costs.

use crate::{Constraint, Decimal, Literal, Predicate, TruthTable};

/// The most variables that a problem may have.
pub const MAX_VARIABLES: usize = 50_000_000;

/// The limit on the sum of all absolute weights, once scaled to integers. Sums of a few such fit an `i128`.
pub const MAX_MAGNITUDE: u128 = 1 << 124;

/// The same limit once weights are rounded: 30 digits, which leaves the checker room for fractions of a unit.
const ROUNDED_MAGNITUDE: u128 = 1 << 100;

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
    /// Whether it stands for a product in the objective.
    term: bool,
    /// Whether the true weight is greater, by less than one unit.
    rounded: bool,
}

/// Minimise `offset + Σ weight · violated` over the assignments that meet every hard constraint.
///
/// Costs are integers in units of `10^-places`; adding a finer weight rescales the earlier ones. Weights that
/// span more than 37 digits are rounded down, so a lower bound on the cost holds for the true cost too.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    sense: Sense,
    variables: usize,
    entries: Vec<Entry>,
    literals: Vec<Literal>,
    offset: i128,
    places: u32,
    magnitude: u128,
    /// The most that `places` and `magnitude` may become without rounding.
    most_places: u32,
    most_magnitude: u128,
    /// The true offset is greater by at most this much.
    offset_loss: i128,
}

impl Problem {
    /// A problem without variables or constraints.
    pub fn new(sense: Sense) -> Self {
        Self {
            sense,
            variables: 0,
            entries: vec![],
            literals: vec![],
            offset: 0,
            places: 0,
            magnitude: 0,
            most_places: u32::MAX,
            most_magnitude: MAX_MAGNITUDE,
            offset_loss: 0,
        }
    }

    /// From now on, rounds weights to 30 digits and at most `places` places. For numbers such as 1/3, whose
    /// last digits are not to be taken for exact.
    pub fn limit_precision(&mut self, places: u32) {
        self.most_places = self.most_places.min(places).max(self.places);
        self.most_magnitude = ROUNDED_MAGNITUDE;
    }

    /// Gives each variable a new number, below `count`.
    pub fn renumber(&mut self, count: usize, number_of: impl Fn(usize) -> u32) {
        for literal in &mut self.literals {
            *literal = Literal::new(number_of(literal.variable()), literal.is_positive());
            assert!(literal.variable() < count && count <= MAX_VARIABLES);
        }
        self.variables = count;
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
        let ((weight, rounded), hard) = match weight {
            Weight::Hard => ((0, false), true),
            Weight::Soft(weight) => (self.admit(weight)?, false),
        };
        self.literals.extend_from_slice(literals);
        let literals_end = self.literals.len();
        self.entries.push(Entry { weight, predicate, literals_end, hard, term: false, rounded });
        Ok(())
    }

    /// Adds a constant to the objective, in the problem's own sense.
    pub fn add_constant(&mut self, constant: Decimal) -> Result<(), ModelError> {
        let (units, rounded) = self.admit(constant.times(self.sign())?)?;
        self.offset += units;
        self.offset_loss += i128::from(rounded);
        Ok(())
    }

    /// Like [`add`](Self::add), for a constraint that only stands for a term of the objective.
    pub fn add_term(
        &mut self,
        predicate: Predicate,
        literals: &[Literal],
        weight: Decimal,
    ) -> Result<(), ModelError> {
        self.add(predicate, literals, Weight::Soft(weight))?;
        self.entries.last_mut().expect("one was just added").term = true;
        Ok(())
    }

    /// Adds `coefficient · Π literals` to the objective, with true as 1 and false as 0, as one constraint.
    pub fn add_product(&mut self, coefficient: Decimal, literals: &[Literal]) -> Result<(), ModelError> {
        self.add_term(Predicate::Or, literals, coefficient.times(self.sign())?)?;
        // The product is 1 exactly when the clause of the negated literals is violated.
        let start = self.literals.len() - literals.len();
        self.literals[start..].iter_mut().for_each(|literal| *literal = !*literal);
        Ok(())
    }

    /// Adds `coefficient · Π literals` to the objective, with true as +1 and false as −1, as one constraint.
    pub fn add_spin_product(&mut self, coefficient: Decimal, literals: &[Literal]) -> Result<(), ModelError> {
        // With no true literal the product is (−1)^k, and an odd number of them flips it.
        let when_even = coefficient.times(if literals.len().is_multiple_of(2) { 1 } else { -1 })?;
        self.add_term(Predicate::Xor, literals, when_even.times(2 * self.sign())?)?;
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
        let Entry { weight, predicate, literals_end, hard, .. } = &self.entries[index];
        Constraint { predicate, literals: &self.literals[start..*literals_end], weight: *weight, hard: *hard }
    }

    /// All constraints, in the order of addition.
    pub fn constraints(&self) -> impl ExactSizeIterator<Item = Constraint<'_>> + Clone {
        (0..self.entries.len()).map(|index| self.constraint(index))
    }

    /// Whether the constraint at `index` stands for a term of the objective.
    pub fn is_term(&self, index: usize) -> bool {
        self.entries[index].term
    }

    /// Whether the weight of the constraint at `index` was rounded down.
    pub fn is_rounded(&self, index: usize) -> bool {
        self.entries[index].rounded
    }

    /// The most by which the true offset exceeds [`offset`](Self::offset).
    pub fn offset_loss(&self) -> i128 {
        self.offset_loss
    }

    /// The most by which an assignment's true cost exceeds its [`cost`](Self::cost). Zero unless weights
    /// were rounded.
    pub fn rounding_loss(&self, assignment: &[bool]) -> i128 {
        if self.most_magnitude == MAX_MAGNITUDE {
            return 0;
        }
        let is_lost =
            |&index: &usize| self.is_rounded(index) && !self.constraint(index).holds(|v| assignment[v]);
        self.offset_loss + (0..self.entries.len()).filter(is_lost).count() as i128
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

    /// Converts a number to cost units, changing them if it needs that, and says whether it was rounded.
    /// A failure changes nothing.
    #[inline]
    fn admit(&mut self, number: Decimal) -> Result<(i128, bool), ModelError> {
        let total = self.magnitude.saturating_add(number.units.unsigned_abs());
        if number.places == self.places && total <= self.most_magnitude {
            self.magnitude = total;
            return Ok((number.units, false));
        }
        self.admit_at_another_scale(number)
    }

    fn admit_at_another_scale(&mut self, number: Decimal) -> Result<(i128, bool), ModelError> {
        let places = self.places.max(number.places).min(self.most_places);
        match self.magnitude_with(number, places).filter(|&total| total <= self.most_magnitude) {
            Some(_) if places == self.places => {}
            Some(_) => self.rescale(places),
            None => self.make_room(number, places)?,
        }
        let (units, rounded) = number.floor_at(self.places).expect("there is room for it");
        self.magnitude += units.unsigned_abs();
        Ok((units, rounded))
    }

    #[inline]
    fn magnitude_with(&self, number: Decimal, places: u32) -> Option<u128> {
        let before = Decimal { units: -(self.magnitude as i128), places: self.places };
        before.floor_at(places)?.0.unsigned_abs().checked_add(number.floor_at(places)?.0.unsigned_abs())
    }

    /// Moves to the finest unit at which the number fits. Whole numbers are never rounded.
    #[cold]
    fn make_room(&mut self, number: Decimal, finest: u32) -> Result<(), ModelError> {
        let room = |places| if places == 0 { MAX_MAGNITUDE } else { ROUNDED_MAGNITUDE };
        let fits =
            |&places: &u32| self.magnitude_with(number, places).is_some_and(|total| total <= room(places));
        let places = (0..=finest).rev().find(fits).ok_or(ModelError::TooLarge)?;
        self.rescale(places);
        self.limit_precision(places);
        Ok(())
    }

    fn rescale(&mut self, places: u32) {
        let before = std::mem::replace(&mut self.places, places);
        if before == places || self.magnitude == 0 {
            return;
        }
        let rescaled =
            |units| Decimal { units, places: before }.floor_at(places).expect("there is room for it");
        let (offset, rounded) = rescaled(self.offset);
        (self.offset, self.offset_loss) = (offset, self.offset_loss + i128::from(rounded));
        self.magnitude = rescaled(-(self.magnitude as i128)).0.unsigned_abs();
        for entry in &mut self.entries {
            let (weight, rounded) = rescaled(entry.weight);
            (entry.weight, entry.rounded) = (weight, entry.rounded || rounded);
            self.magnitude += u128::from(rounded);
        }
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
        problem.add_constant("0.5".parse().unwrap()).unwrap();
        let before = problem.clone();
        assert_eq!(problem.add_constant("1e38".parse().unwrap()), Err(ModelError::TooLarge));
        assert_eq!(problem, before);
    }

    #[test]
    fn dust_is_rounded_so_that_the_true_value_lies_between_the_cost_and_its_loss() {
        for (sense, dust, order) in [Sense::Min, Sense::Max]
            .into_iter()
            .flat_map(|sense| ["1.5e-300", "-1.5e-300"].map(|dust| (sense, dust)))
            .flat_map(|(sense, dust)| [[0, 1], [1, 0]].map(|order| (sense, dust, order)))
        {
            let weights: [Decimal; 2] = ["1000000", dust].map(|text| text.parse().unwrap());
            let mut problem = Problem::new(sense);
            for variable in order {
                problem.add_product(weights[variable], &[Literal::new(variable as u32, true)]).unwrap();
            }
            for (assignment, truth) in [([true, false], weights[0]), ([false, true], weights[1])] {
                let (cost, loss) = (problem.cost(&assignment).unwrap(), problem.rounding_loss(&assignment));
                assert_eq!(loss, i128::from(assignment[1]));
                assert!(sense.at_least_as_tight(truth, problem.value(cost)));
                assert!(sense.at_least_as_tight(problem.value(cost + loss), truth));
                assert!(problem.value(1).to_f64().abs() < 1e-23);
            }
        }
    }
}
