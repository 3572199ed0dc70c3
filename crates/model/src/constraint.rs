//! Predicates, and their meaning on a list of literals.

use std::sync::Arc;

use crate::{Literal, MAX_MAGNITUDE, ModelError};

/// What a constraint asks of its literals.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    /// At least one literal is true: a clause.
    Or,
    /// An odd number of literals is true.
    Xor,
    /// Some literal is true and some is false.
    NotAllEqual,
    /// At least this many literals are true.
    AtLeast(u32),
    /// At most this many literals are true.
    AtMost(u32),
    /// Any predicate, by its truth table.
    Table(Arc<TruthTable>),
    /// A pseudo-Boolean inequality or equation.
    Sum(Arc<Sum>),
}

impl Predicate {
    /// The verdict when `count` of `arity` literals are true, for predicates that depend on nothing else.
    #[inline]
    pub fn holds_for_count(&self, count: usize, arity: usize) -> Option<bool> {
        Some(match self {
            Self::Or => count > 0,
            Self::Xor => count % 2 == 1,
            Self::NotAllEqual => count > 0 && count < arity,
            Self::AtLeast(least) => count >= *least as usize,
            Self::AtMost(most) => count <= *most as usize,
            Self::Table(_) | Self::Sum(_) => return None,
        })
    }

    /// The verdict on the truth values of the literals, in order.
    #[inline]
    pub fn holds(&self, truths: impl ExactSizeIterator<Item = bool>) -> bool {
        match self {
            Self::Table(table) => {
                table.0[truths.enumerate().map(|(bit, truth)| usize::from(truth) << bit).sum::<usize>()]
            }
            Self::Sum(sum) => sum.accepts(sum.total(truths)),
            _ => {
                let arity = truths.len();
                self.holds_for_count(truths.filter(|&truth| truth).count(), arity) == Some(true)
            }
        }
    }

    /// The number of literals, for predicates that fix it.
    pub fn required_arity(&self) -> Option<usize> {
        match self {
            Self::Table(table) => Some(table.arity()),
            Self::Sum(sum) => Some(sum.terms.iter().map(|&(_, factors)| factors as usize).sum()),
            _ => None,
        }
    }
}

/// The verdict at each position, the first literal being the position's lowest bit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TruthTable(Vec<bool>);

impl TruthTable {
    /// The most literals that a table may have.
    pub const MAX_ARITY: usize = 20;

    /// Takes `2^arity` verdicts.
    pub fn new(rows: Vec<bool>) -> Result<Self, ModelError> {
        if !rows.len().is_power_of_two() || rows.len() > 1 << Self::MAX_ARITY {
            return Err(ModelError::TableLength(rows.len()));
        }
        Ok(Self(rows))
    }

    /// The verdicts.
    pub fn rows(&self) -> &[bool] {
        &self.0
    }

    /// The number of literals.
    pub fn arity(&self) -> usize {
        self.0.len().trailing_zeros() as usize
    }
}

/// How a [`Sum`] compares with its right-hand side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `≥`
    AtLeast,
    /// `=`
    Equal,
}

/// `Σ coefficient · (product of literals)`, with true as 1 and false as 0, compared with an integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    terms: Vec<(i128, u32)>,
    relation: Relation,
    right: i128,
}

impl Sum {
    /// Each term is a coefficient and how many of the constraint's literals, taken in order, it multiplies.
    pub fn new(terms: Vec<(i128, u32)>, relation: Relation, right: i128) -> Result<Self, ModelError> {
        let magnitude =
            terms.iter().fold(right.unsigned_abs(), |sum, term| sum.saturating_add(term.0.unsigned_abs()));
        if magnitude > MAX_MAGNITUDE {
            return Err(ModelError::TooLarge);
        }
        Ok(Self { terms, relation, right })
    }

    /// Each coefficient with its factors, given the constraint's literals.
    pub fn products<'a>(
        &'a self,
        mut literals: &'a [Literal],
    ) -> impl Iterator<Item = (i128, &'a [Literal])> {
        self.terms.iter().map(move |&(coefficient, count)| {
            let factors;
            (factors, literals) = literals.split_at(count as usize);
            (coefficient, factors)
        })
    }

    /// The comparison.
    pub fn relation(&self) -> Relation {
        self.relation
    }

    /// The right-hand side.
    pub fn right(&self) -> i128 {
        self.right
    }

    /// Whether a left-hand side of `total` meets the constraint.
    pub fn accepts(&self, total: i128) -> bool {
        total == self.right || (total > self.right && self.relation == Relation::AtLeast)
    }

    fn total(&self, mut truths: impl Iterator<Item = bool>) -> i128 {
        // Counting consumes every factor, where `all` would stop at the first false one.
        let mut product =
            |factors: u32| truths.by_ref().take(factors as usize).filter(|&truth| !truth).count() == 0;
        self.terms.iter().map(|&(coefficient, factors)| if product(factors) { coefficient } else { 0 }).sum()
    }
}

/// One constraint of a [`Problem`](crate::Problem).
#[derive(Clone, Copy, Debug)]
pub struct Constraint<'a> {
    /// What is asked of the literals.
    pub predicate: &'a Predicate,
    /// The literals. A variable may occur more than once.
    pub literals: &'a [Literal],
    /// The cost of violating it, which may be negative. Zero when hard.
    pub weight: i128,
    /// Whether every feasible assignment meets it.
    pub hard: bool,
}

/// A constraint as `Σ coefficient · Π literals ≥ right`, or `= right`, with true as 1 and false as 0.
#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    /// Each coefficient with its factors.
    pub products: Vec<(i128, &'a [Literal])>,
    /// The right-hand side.
    pub right: i128,
    /// Whether the two sides must be equal.
    pub equation: bool,
}

impl Comparison<'_> {
    /// How far the extremes of the left-hand side may move before the comparison can no longer hold, as
    /// [`Constraint::can_be`] judges it.
    pub fn room(&self, fixed: impl Fn(usize) -> Option<bool>) -> i128 {
        let (least, most) = extremes(self.products.iter().copied(), fixed);
        (most - self.right).min(if self.equation { self.right - least } else { i128::MAX })
    }
}

/// The least and the greatest total, if each product varies by itself.
fn extremes<'a>(
    products: impl Iterator<Item = (i128, &'a [Literal])>,
    fixed: impl Fn(usize) -> Option<bool>,
) -> (i128, i128) {
    let truth = |literal: &Literal| fixed(literal.variable()).map(|value| literal.holds(value));
    let (mut least, mut most) = (0, 0);
    for (coefficient, factors) in products {
        if factors.iter().all(|factor| truth(factor) != Some(false)) {
            let settled = factors.iter().all(|factor| truth(factor).is_some());
            let otherwise = if settled { coefficient } else { 0 };
            least += coefficient.min(otherwise);
            most += coefficient.max(otherwise);
        }
    }
    (least, most)
}

impl<'a> Constraint<'a> {
    /// Whether the constraint holds when each variable has the given value.
    #[inline]
    pub fn holds(&self, value_of: impl Fn(usize) -> bool) -> bool {
        self.predicate.holds(self.literals.iter().map(|literal| literal.holds(value_of(literal.variable()))))
    }

    /// False only if no completion of the fixed values gives this verdict. Each free literal, and each
    /// product of a sum, is taken to vary by itself.
    pub fn can_be(&self, verdict: bool, fixed: impl Fn(usize) -> Option<bool>) -> bool {
        let truth = |literal: &Literal| fixed(literal.variable()).map(|value| literal.holds(value));
        let truths = || self.literals.iter().map(truth);
        match self.predicate {
            Predicate::Table(table) => {
                let mask = |wanted: bool| {
                    truths().enumerate().map(|(bit, t)| usize::from(t == Some(wanted)) << bit).sum()
                };
                let (set, clear): (usize, usize) = (mask(true), mask(false));
                let mut rows = table.rows().iter().enumerate();
                rows.any(|(row, &holds)| holds == verdict && row & set == set && row & clear == 0)
            }
            Predicate::Sum(sum) => {
                let (least, most) = extremes(sum.products(self.literals), &fixed);
                [least, sum.right.clamp(least, most), most].iter().any(|&total| sum.accepts(total) == verdict)
            }
            counting => {
                let count = |wanted| truths().filter(|&t| t == wanted).count();
                let (least, arity) = (count(Some(true)), self.literals.len());
                (least..=least + count(None))
                    .any(|count| counting.holds_for_count(count, arity) == Some(verdict))
            }
        }
    }

    /// A clause, a cardinality constraint or a sum as a comparison. `None` for other predicates.
    pub fn comparison(&self) -> Option<Comparison<'a>> {
        let singles = |sign: i128| self.literals.chunks(1).map(|literal| (sign, literal)).collect();
        let (products, right, equation) = match self.predicate {
            Predicate::Or => (singles(1), 1, false),
            Predicate::AtLeast(least) => (singles(1), i128::from(*least), false),
            Predicate::AtMost(most) => (singles(-1), -i128::from(*most), false),
            Predicate::Sum(sum) => {
                (sum.products(self.literals).collect(), sum.right, sum.relation == Relation::Equal)
            }
            Predicate::Xor | Predicate::NotAllEqual | Predicate::Table(_) => return None,
        };
        Some(Comparison { products, right, equation })
    }
}
