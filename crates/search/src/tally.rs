//! Constraints that test one integer: cardinalities, pseudo-Boolean sums, and tables by their row number.

use std::sync::Arc;

use squarecert_model::{Comparison, Constraint, Literal, Predicate, TruthTable};

/// Beyond every total, and far from overflow.
const UNBOUNDED: i128 = 1 << 126;

/// The share of its weight that even the nearest miss costs.
const LEAST_GRADE: f32 = 0.02;

enum Test {
    Within(i128, i128),
    Table(Arc<TruthTable>),
}

/// `Σ coefficient · Π literals`, and the totals at which nothing is paid.
pub(crate) struct Tally {
    /// The distinct variables, in increasing order.
    pub variables: Vec<u32>,
    /// Each coefficient, with the end of its factors.
    terms: Vec<(i128, usize)>,
    /// Literals whose variables are positions in `variables`, distinct within a term.
    factors: Vec<Literal>,
    /// Whether no term has several factors, so that a flip changes no other variable's step.
    pub linear: bool,
    test: Test,
    /// Whether it is passing the test that is paid for.
    inverted: bool,
    /// The most that one flip can change the total.
    reach: i128,
    /// The reciprocal of what a typical flip changes.
    per_unit: f32,
}

impl Tally {
    /// Takes any constraint but a parity.
    pub fn new(constraint: Constraint<'_>, inverted: bool) -> Self {
        let literals = constraint.literals;
        let singles = || literals.chunks(1);
        let (products, test) = match (constraint.comparison(), constraint.predicate) {
            (Some(Comparison { products, right, equation }), _) => {
                (products, Test::Within(right, if equation { right } else { UNBOUNDED }))
            }
            (None, Predicate::NotAllEqual) => {
                (singles().map(|single| (1, single)).collect(), Test::Within(1, literals.len() as i128 - 1))
            }
            (None, Predicate::Table(table)) => {
                ((0..).map(|bit| 1 << bit).zip(singles()).collect(), Test::Table(table.clone()))
            }
            (None, _) => unreachable!("a parity is not a tally"),
        };
        let mut variables: Vec<u32> = literals.iter().map(|literal| literal.variable() as u32).collect();
        variables.sort_unstable();
        variables.dedup();
        let (mut terms, mut factors, mut product) = (vec![], vec![], vec![]);
        let (mut reaches, mut linear) = (vec![0; variables.len()], true);
        for (coefficient, written) in products {
            if !distinct_literals(written.iter().copied(), &mut product) {
                continue;
            }
            for literal in &product {
                let position =
                    variables.partition_point(|&variable| (variable as usize) < literal.variable());
                reaches[position] += coefficient.abs();
                factors.push(Literal::new(position as u32, literal.is_positive()));
            }
            terms.push((coefficient, factors.len()));
            linear &= product.len() <= 1;
        }
        let mass: i128 = terms.iter().map(|term| term.0.abs()).sum();
        let per_unit = terms.len() as f32 / mass.max(1) as f32;
        let reach = reaches.into_iter().max().unwrap_or(0);
        Self { variables, terms, factors, linear, test, inverted, reach, per_unit }
    }

    /// The work of [`evaluate`](Self::evaluate).
    pub fn size(&self) -> u64 {
        4 * self.factors.len() as u64
    }

    /// Returns the total, and writes how much flipping each variable would add to it.
    pub fn evaluate(&self, values: &[bool], steps: &mut [i128]) -> i128 {
        steps.fill(0);
        let (mut total, mut start) = (0, 0);
        for &(coefficient, end) in &self.terms {
            let factors = &self.factors[std::mem::replace(&mut start, end)..end];
            let mut missing =
                factors.iter().filter(|f| !f.holds(values[self.variables[f.variable()] as usize]));
            match (missing.next(), missing.next()) {
                (None, _) => {
                    total += coefficient;
                    factors.iter().for_each(|factor| steps[factor.variable()] -= coefficient);
                }
                (Some(only), None) => steps[only.variable()] += coefficient,
                _ => {}
            }
        }
        total
    }

    /// How far `total` is from the free ones. Zero or less when it is free, and then minus the slack.
    #[inline]
    pub fn distance(&self, total: i128) -> i128 {
        let distance = match &self.test {
            Test::Within(least, most) => (least - total).max(total - most),
            Test::Table(table) => i128::from(!table.rows()[total as usize]),
        };
        if self.inverted { 1 - distance } else { distance }
    }

    /// Whether `total` is free and stays so after any one flip.
    #[inline]
    pub fn is_safe(&self, total: i128) -> bool {
        self.distance(total) <= -self.reach
    }

    /// The energy at `total`. When `graded`, it grows with the number of flips that a repair would take.
    #[inline]
    pub fn energy(&self, total: i128, weight: i64, graded: bool) -> i64 {
        match self.distance(total) {
            ..=0 => 0,
            distance if graded => {
                // Converting from 64 bits is one instruction, and from 128 a library call.
                let distance =
                    i64::try_from(distance).map_or_else(|_| wide_to_float(distance), |small| small as f32);
                (weight as f32 * (distance * self.per_unit).clamp(LEAST_GRADE, self.variables.len() as f32))
                    as i64
            }
            _ => weight,
        }
    }
}

#[cold]
#[inline(never)]
fn wide_to_float(number: i128) -> f32 {
    number as f32
}

/// Writes the literals to `out` without repeats. False if one occurs beside its negation.
pub(crate) fn distinct_literals(literals: impl Iterator<Item = Literal>, out: &mut Vec<Literal>) -> bool {
    out.clear();
    out.extend(literals);
    out.sort_unstable();
    out.dedup();
    out.windows(2).all(|pair| pair[0] != !pair[1])
}
