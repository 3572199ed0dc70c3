//! From bounded integers to bits, and from rows to constraints on them.

use std::collections::HashMap;

use squarecert_model::{Decimal, Literal, Predicate, Problem, Sense, Weight};

use super::{Domain, Fault, Interval, Penalty, Program, Row, Slack, Term, Variable};
use crate::arithmetic::{Arithmetic, Exact, ONE, ZERO};
use crate::comparison::between;
use crate::legend::{Code, Group};
use crate::{Comparison, Legend};

/// The most terms that one product of sums may have: a gigabyte of them.
const MAX_PRODUCT_TERMS: usize = 10_000_000;

/// Coefficients with their literals, which are 0 or 1. Equal products are not merged.
#[derive(Clone, Default)]
struct Expansion(Vec<(Decimal, Vec<Literal>)>);

impl Expansion {
    fn constant(value: Decimal) -> Self {
        Self(Vec::from_iter((value.units != 0).then_some((value, vec![]))))
    }

    fn literal(coefficient: Decimal, literal: Literal) -> Self {
        Self(vec![(coefficient, vec![literal])])
    }

    fn plus(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    fn times(&self, other: &Self) -> Exact<Self> {
        let mut product = vec![];
        for ((a, left), (b, right)) in
            self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)))
        {
            if !right.iter().any(|&literal| left.contains(&!literal)) {
                let literals = left.iter().chain(right.iter().filter(|literal| !left.contains(literal)));
                product.push((a.product(*b)?, literals.copied().collect()));
            }
        }
        Ok(Self(product))
    }

    /// The terms with a literal, and the sum of the others.
    fn without_constant(mut self) -> Exact<(Self, Decimal)> {
        let constant =
            self.0.iter().filter(|term| term.1.is_empty()).try_fold(ZERO, |sum, term| sum.plus(term.0))?;
        self.0.retain(|term| !term.1.is_empty());
        Ok((self, constant))
    }

    /// The sum of the negative coefficients, or of the positive ones.
    fn extreme(&self, sign: i128) -> Exact {
        self.0
            .iter()
            .filter(|term| term.0.units.signum() == sign)
            .try_fold(ZERO, |sum, term| sum.plus(term.0))
    }

    /// Every value is a multiple of this.
    fn step(&self) -> Exact {
        let step = self.0.iter().try_fold(ZERO, |step, term| step.gcd(term.0))?;
        Ok(if step.units == 0 { ONE } else { step })
    }

    fn terms(&self) -> Vec<(Decimal, u32)> {
        self.0.iter().map(|(coefficient, literals)| (*coefficient, literals.len() as u32)).collect()
    }

    fn literals(&self) -> Vec<Literal> {
        self.0.iter().flat_map(|term| &term.1).copied().collect()
    }
}

struct Encoder {
    problem: Problem,
    /// Each variable in terms of its bits.
    expansions: Vec<Expansion>,
    indicators: Vec<usize>,
}

/// The first `written` rows are the user's. The others are the prices of moving slacks.
pub(super) fn encode(
    program: Program,
    written: usize,
    mut slacks: HashMap<usize, Slack>,
    premises: &[Vec<usize>],
    stop: &dyn Fn() -> bool,
) -> Result<(Problem, Legend), Fault> {
    let mut encoder =
        Encoder { problem: Problem::new(program.sense), expansions: vec![], indicators: vec![] };
    let mut codes = vec![];
    for (place, variable) in program.variables.iter().enumerate() {
        let code = slacks.remove(&place).map(|slack| Code::Slack(Box::new(slack)));
        let code = code.map_or_else(|| encoder.allocate(variable), Ok)?;
        encoder.expansions.push(expansion(&code));
        codes.push(code);
    }
    for terms in program.objective.chunks(64).take_while(|_| !stop()) {
        encoder.add_to_objective(&encoder.expand(terms)?)?;
    }
    let mut legend = Legend { constraints: Some(written), ..Legend::default() };
    let groups = &mut legend.origins.groups;
    for (place, row) in program.rows.iter().enumerate().take_while(|(place, _)| place % 16 != 0 || !stop()) {
        let (start, squares) =
            (encoder.problem.constraint_count(), row.penalty.is_some_and(|each| each.squared));
        let sum = row.blame(encoder.expand(&row.terms))?;
        if squares && sum.0.len().pow(2) > MAX_PRODUCT_TERMS {
            let cause = format!("the square of a soft constraint has over {MAX_PRODUCT_TERMS} terms");
            return Err(Fault(cause, row.line, Some("give it a linear penalty")));
        }
        row.blame(encoder.add_row(row, sum, place < written))?;
        let premises =
            row.terms.iter().flat_map(Term::variables).flat_map(|each| &premises[each]).copied().collect();
        let constraints = start..encoder.problem.constraint_count();
        groups.push(Group { constraints, line: row.line, name: row.name.clone(), premises });
    }
    for (place, code) in codes.iter().enumerate() {
        if let Code::Integer { lower, upper, bits } = code
            && upper - lower + 1 != 1 << bits.len()
        {
            let start = encoder.problem.constraint_count();
            encoder.require(&expansion(code).without_constant()?.0, None, Some((upper - lower).into()))?;
            let name = Some(format!("the bounds of {}", program.variables[place].name));
            groups.push(Group {
                constraints: start..start + 1,
                line: None,
                name,
                premises: premises[place].clone(),
            });
        }
    }
    let is_bit = |code: &Code| matches!(code, Code::Integer { lower: 0, upper: 1, .. });
    legend.variables.codes = (!codes.iter().all(is_bit)).then_some(codes);
    legend.variables.call(Some(program.variables.into_iter().map(|variable| variable.name).collect()));
    legend.variables.indicators = encoder.indicators;
    Ok((encoder.problem, legend))
}

fn expansion(code: &Code) -> Expansion {
    match code {
        Code::Integer { lower, bits, .. } => {
            let digits =
                bits.clone().map(|bit| ((1i128 << (bit - bits.start)).into(), vec![Literal::new(bit, true)]));
            Expansion::constant((*lower).into()).plus(Expansion(digits.collect()))
        }
        // A spin is its literal minus its negation.
        Code::Spin(bit) => Expansion(Vec::from(
            [(1, true), (-1, false)].map(|(sign, value)| (sign.into(), vec![Literal::new(*bit, value)])),
        )),
        Code::Fixed(value) => Expansion::constant(*value),
        Code::Slack(_) => Expansion::default(),
    }
}

impl Encoder {
    fn new_bits(&mut self, count: u32) -> Exact<std::ops::Range<u32>> {
        let first = self.problem.variables();
        self.problem.declare_variables(first + count as usize)?;
        Ok(first as u32..first as u32 + count)
    }

    fn allocate(&mut self, variable: &Variable) -> Result<Code, Fault> {
        let unbounded = |side| {
            variable.fault(&format!("has no {side} bound, and the constraints imply none"), "give it one")
        };
        let lower = variable.bounds.lower.ok_or_else(|| unbounded("lower"))?;
        let upper = variable.bounds.upper.ok_or_else(|| unbounded("upper"))?;
        Ok(match variable.domain {
            Domain::Continuous => Code::Fixed(lower),
            Domain::Spin => Code::Spin(self.new_bits(1)?.start),
            Domain::Integer if lower.units.unsigned_abs().max(upper.units.unsigned_abs()) >= 1 << 53 => {
                return Err(variable.fault("can pass 2^53", "give it tighter bounds"));
            }
            Domain::Integer => {
                let width = (upper.units - lower.units).max(0);
                Code::Integer {
                    lower: lower.units,
                    upper: upper.units,
                    bits: self.new_bits(128 - width.leading_zeros())?,
                }
            }
        })
    }

    fn expand(&self, terms: &[Term]) -> Exact<Expansion> {
        terms.iter().try_fold(Expansion::default(), |sum, term| {
            let coefficient = Expansion::constant(term.coefficient);
            Ok(sum.plus(
                term.variables()
                    .try_fold(coefficient, |product, each| product.times(&self.expansions[each]))?,
            ))
        })
    }

    fn add_to_objective(&mut self, sum: &Expansion) -> Exact<()> {
        sum.0.iter().try_for_each(|(coefficient, literals)| match literals[..] {
            [] => self.problem.add_constant(*coefficient),
            _ => self.problem.add_product(*coefficient, literals),
        })
    }

    fn require(&mut self, sum: &Expansion, lower: Option<Decimal>, upper: Option<Decimal>) -> Exact<()> {
        let literals = sum.literals();
        between(&sum.terms(), lower, upper)?
            .into_iter()
            .try_for_each(|each| self.problem.add(each, &literals, Weight::Hard))
    }

    /// A `listed` soft row is reported when it is violated.
    fn add_row(&mut self, row: &Row, sum: Expansion, listed: bool) -> Exact<()> {
        let (mut sum, constant) = sum.without_constant()?;
        let (range, tolerated) =
            (row.range.minus(Interval::point(constant))?, row.tolerated()?.minus(Interval::point(constant))?);
        let Some(penalty) = row.penalty else {
            if row.tolerance.units == 0 {
                return self.require(&sum, range.lower, range.upper);
            }
            // In whole steps, thirds that nearly add up to 1 become a count again.
            let step = sum.step()?;
            sum.0
                .iter_mut()
                .try_for_each(|term| term.0.whole_quotient(step, true).map(|steps| term.0 = steps.into()))?;
            let steps = |end: Option<Decimal>, up| {
                end.map(|end| end.whole_quotient(step, up).map(Decimal::from)).transpose()
            };
            return self.require(&sum, steps(tolerated.lower, true)?, steps(tolerated.upper, false)?);
        };
        let step = sum.step()?;
        let on_grid = |end: Decimal, up| step.product(end.whole_quotient(step, up)?.into());
        let lower = tolerated.lower.map(|end| on_grid(end, true)).transpose()?;
        let upper = tolerated.upper.map(|end| on_grid(end, false)).transpose()?;
        if penalty.squared && range.only_value().is_some() && range == (Interval { lower, upper }) {
            let equation = between(&sum.terms(), lower, upper)?.remove(0);
            self.add_soft(equation, &sum, ZERO, listed)?;
            let miss = sum.plus(Expansion::constant(lower.unwrap_or_default().negated()));
            return self.add_cost(penalty, &miss, Expansion::constant(ONE));
        }
        if let Some((threshold, right)) = lower.zip(range.lower) {
            self.add_soft_side(&sum, threshold, right, penalty, listed)?;
        }
        if let Some((threshold, right)) = upper.zip(range.upper) {
            let negated = sum.times(&Expansion::constant(ONE.negated()))?;
            self.add_soft_side(&negated, threshold.negated(), right.negated(), penalty, listed)?;
        }
        Ok(())
    }

    fn add_soft(
        &mut self,
        predicate: Predicate,
        sum: &Expansion,
        weight: Decimal,
        listed: bool,
    ) -> Exact<()> {
        match listed {
            true => self.problem.add(predicate, &sum.literals(), Weight::Soft(weight)),
            false => self.problem.add_term(predicate, &sum.literals(), weight),
        }
    }

    /// Charges for `right − sum` whenever the sum is below the `threshold`, which is one of its steps.
    fn add_soft_side(
        &mut self,
        sum: &Expansion,
        threshold: Decimal,
        right: Decimal,
        penalty: Penalty,
        listed: bool,
    ) -> Exact<()> {
        let (least, below) = (sum.extreme(-1)?, threshold.minus(sum.step()?)?);
        let predicate = Comparison::AT_LEAST.predicate(&sum.terms(), threshold)?;
        // With one way to fail, the price is a plain weight.
        if below <= least {
            let miss = right.minus(least)?.max(ZERO);
            let weight = penalty.weight.product(miss)?.product(if penalty.squared { miss } else { ONE })?;
            return self.add_soft(predicate, sum, weight, listed);
        }
        self.indicators.push(self.problem.constraint_count());
        self.add_soft(predicate, sum, ZERO, listed)?;
        let fails = Literal::new(self.new_bits(1)?.start, true);
        self.require(
            &sum.clone().plus(Expansion::literal(threshold.minus(least)?, fails)),
            Some(threshold),
            None,
        )?;
        let excess = sum.extreme(1)?.minus(below)?.max(ZERO);
        self.require(&sum.clone().plus(Expansion::literal(excess.negated(), !fails)), None, Some(below))?;
        let miss = sum.times(&Expansion::constant(ONE.negated()))?.plus(Expansion::constant(right));
        self.add_cost(penalty, &miss, Expansion::literal(ONE, fails))
    }

    fn add_cost(&mut self, penalty: Penalty, miss: &Expansion, condition: Expansion) -> Exact<()> {
        let weight =
            if self.problem.sense() == Sense::Min { penalty.weight } else { penalty.weight.negated() };
        let cost = condition.times(&Expansion::constant(weight))?.times(miss)?;
        self.add_to_objective(&if penalty.squared { cost.times(miss)? } else { cost })
    }
}
