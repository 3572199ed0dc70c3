//! Slacks: variables that occur, linearly, in one hard row and perhaps the objective.
//!
//! Write a slack's share of its row as `t = a·s`. It rests where the objective likes it best, and moves from
//! there only as far as the row needs. So the row becomes a wider one on the other variables, and the price of
//! moving becomes a penalty on them. A row may have one slack that moves up and one that moves down.

use std::collections::{BTreeMap, HashMap, HashSet};

use squarecert_model::{Decimal, Sense};

use super::{Domain, Fault, Interval, Penalty, Program, Row, Term, Variable};
use crate::arithmetic::{Arithmetic, Exact, ZERO};

/// How far a slack that a solver has printed may be off.
const TOLERANCE: f64 = 1e-6;

/// Which unbounded integers may be slacks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Integers {
    /// Those that an equation determines, so that no solution is lost.
    OfEquations,
    /// Any that keeps the optimum.
    Any,
}

/// What is needed to give a slack its value.
#[derive(Clone, Debug)]
pub(crate) struct Slack {
    /// The row's position, and the row as it was written.
    place: usize,
    row: Row,
    /// The row's other terms, and the range that they can have while every slack rests.
    others: Vec<Term>,
    at_rest: Interval,
    coefficient: Decimal,
    bounds: Interval,
    /// Its coefficient in the objective.
    price: Decimal,
    /// Where `t` rests, and whether it can move up and down from there.
    resting: Decimal,
    moves: [bool; 2],
}

impl Slack {
    /// The best value, given those of the variables that are no slacks.
    pub fn value(&self, value_of: &dyn Fn(usize) -> Decimal) -> Decimal {
        let share = || -> Exact {
            let product = |term: &Term| {
                term.variables().try_fold(term.coefficient, |so_far, each| so_far.product(value_of(each)))
            };
            let sum = self.others.iter().try_fold(ZERO, |sum, term| sum.plus(product(term)?))?;
            let lower = self.at_rest.lower.filter(|_| self.moves[0]);
            let upper = self.at_rest.upper.filter(|_| self.moves[1]);
            self.resting.plus(Interval { lower, upper }.minus(Interval::point(sum))?.nearest_to_zero())
        };
        let share = share().unwrap_or(self.resting);
        let nearest = || Decimal::try_from(share.to_f64() / self.coefficient.to_f64()).unwrap_or_default();
        share.quotient(self.coefficient).unwrap_or_else(nearest)
    }

    /// What the objective gains if the slack has the value `given` and not `best`, or `None` if that breaks
    /// its bounds or its row.
    pub fn surplus(&self, given: f64, best: f64, value_of: &dyn Fn(usize) -> f64) -> Option<f64> {
        if (given - best).abs() <= TOLERANCE * best.abs().max(1.0) {
            return Some(0.0);
        }
        let holds = |range: Interval, value: f64| {
            range.lower.is_none_or(|lower| value >= lower.to_f64() - TOLERANCE)
                && range.upper.is_none_or(|upper| value <= upper.to_f64() + TOLERANCE)
        };
        let terms = self.row.terms.iter();
        let sum = terms
            .map(|term| term.variables().map(value_of).product::<f64>() * term.coefficient.to_f64())
            .sum();
        (holds(self.bounds, given) && holds(self.row.range, sum))
            .then(|| (given - best) * self.price.to_f64())
    }
}

/// Takes the slacks out of the program. A variable in no row at all is fixed where the objective likes it.
pub(super) fn remove(
    program: &mut Program,
    integers: Integers,
    slacks: &mut HashMap<usize, Slack>,
) -> Result<(), Fault> {
    let count = program.variables.len();
    let (mut occurrences, mut row_of, mut prices) = (vec![0; count], vec![None; count], vec![ZERO; count]);
    let is_open = |each: &Variable| match each.domain {
        Domain::Continuous => {
            each.bounds.only_value().is_none()
                && (!each.bounds.is_finite() || each.bounds.lower < each.bounds.upper)
        }
        _ => !each.bounds.is_finite(),
    };
    for term in &program.objective {
        match term.sole_variable() {
            Some(variable) if is_open(&program.variables[variable]) => {
                prices[variable] = prices[variable].plus(term.coefficient)?
            }
            _ => term.variables().for_each(|variable| occurrences[variable] = 2),
        }
    }
    for (place, row) in program.rows.iter().enumerate() {
        for (term, variable) in
            row.terms.iter().flat_map(|term| term.variables().map(move |each| (term, each)))
        {
            occurrences[variable] +=
                if term.sole_variable().is_some() && row.penalty.is_none() { 1 } else { 2 };
            row_of[variable] = Some(place);
        }
    }
    let mut candidates = BTreeMap::<_, Vec<_>>::new();
    for variable in (0..count).filter(|&each| occurrences[each] <= 1 && !slacks.contains_key(&each)) {
        if is_open(&program.variables[variable]) {
            candidates.entry(row_of[variable]).or_default().push(variable);
        }
    }
    for variable in candidates.remove(&None).unwrap_or_default() {
        let each = &mut program.variables[variable];
        let resting = cheapest(each.bounds, cost(program.sense, prices[variable]));
        each.bounds = Interval::point(
            resting.ok_or_else(|| each.fault("makes the objective unbounded", "give it a bound"))?,
        );
    }
    // A row is worked on once, as its slack's value would depend on another's.
    let has_slack = HashSet::<_>::from_iter(slacks.values().map(|slack| slack.place));
    let mut removed = vec![false; count];
    for (place, mut chosen) in candidates.into_iter().filter_map(|(place, chosen)| Some((place?, chosen))) {
        let is_continuous = |&variable: &usize| program.variables[variable].domain == Domain::Continuous;
        let row = program.rows[place].clone();
        let is_eligible = if chosen.iter().any(is_continuous) {
            chosen.retain(is_continuous);
            true
        } else {
            let is_determined = chosen.len() == 1 && row.range.only_value().is_some();
            !has_slack.contains(&place)
                && (integers == Integers::Any || is_determined)
                && stay_whole(&row, &chosen, &program.variables)
        };
        if is_eligible && let Some(found) = row.blame(remove_from(program, place, &chosen, &prices))? {
            chosen.iter().for_each(|&variable| removed[variable] = true);
            slacks.extend(found);
        }
    }
    program.objective.retain(|term| !term.variables().any(|variable| removed[variable]));
    Ok(())
}

fn cost(sense: Sense, price: Decimal) -> Decimal {
    if sense == Sense::Min { price } else { price.negated() }
}

/// The best value at this cost per unit, unless that is infinite.
fn cheapest(range: Interval, cost: Decimal) -> Option<Decimal> {
    match cost.units.signum() {
        1 => range.lower,
        -1 => range.upper,
        _ => Some(range.nearest_to_zero()),
    }
}

/// Whether each of these integers makes up the row's difference in whole steps.
fn stay_whole(row: &Row, chosen: &[usize], variables: &[Variable]) -> bool {
    let numbers =
        || row.terms.iter().map(|term| term.coefficient).chain(row.range.lower).chain(row.range.upper);
    let mut steps =
        row.terms.iter().filter(|term| term.sole_variable().is_some_and(|each| chosen.contains(&each)));
    chosen.len() <= 2
        && row.terms.iter().flat_map(Term::variables).all(|each| variables[each].domain != Domain::Continuous)
        && steps.all(|step| {
            numbers().all(|number| number.quotient(step.coefficient).is_some_and(|ratio| ratio.places == 0))
        })
}

/// Rewrites one row without these slacks. Changes nothing and returns `None` if they cannot be worked out.
fn remove_from(
    program: &mut Program,
    place: usize,
    chosen: &[usize],
    prices: &[Decimal],
) -> Exact<Option<Vec<(usize, Slack)>>> {
    if chosen.len() > 2 {
        return Ok(None);
    }
    let row = program.rows[place].clone();
    let (own, others): (Vec<Term>, Vec<Term>) =
        row.terms.iter().partition(|term| term.sole_variable().is_some_and(|each| chosen.contains(&each)));
    let (mut range, mut reach, mut rest) = (row.range, Interval::point(ZERO), ZERO);
    let (mut objective, mut found, mut move_costs) = (vec![], vec![], [None; 2]);
    for term in own {
        let variable = term.sole_variable().expect("a slack is linear");
        let (bounds, price) = (program.variables[variable].bounds, prices[variable]);
        let (shares, Some(rate)) = (bounds.times(term.coefficient)?, price.quotient(term.coefficient)) else {
            return Ok(None);
        };
        let mut cost = cost(program.sense, rate);
        let resting = match cheapest(shares, cost) {
            Some(resting) if chosen.len() > 1 || range.only_value().is_none() => {
                objective.push(Term::constant(rate.product(resting)?));
                resting
            }
            // The row is tight, so `t` is its right-hand side less its other terms.
            _ => {
                let Some(right) = cheapest(range, cost).filter(|_| chosen.len() == 1) else {
                    return Ok(None);
                };
                objective.push(Term::constant(rate.product(right)?));
                for other in &others {
                    objective
                        .push(Term { coefficient: other.coefficient.product(rate)?.negated(), ..*other });
                }
                (range, cost) = (Interval::point(right), ZERO);
                shares.nearest_to_zero()
            }
        };
        let moves = [shares.upper != Some(resting), shares.lower != Some(resting)];
        for (move_cost, _) in move_costs.iter_mut().zip(moves).filter(|(_, can)| *can) {
            if move_cost.replace(cost.max(cost.negated())).is_some() {
                return Ok(None);
            }
        }
        (reach, rest) = (reach.plus(shares)?, rest.plus(resting)?);
        let (row, others, coefficient) = (row.clone(), others.clone(), term.coefficient);
        found.push((
            variable,
            Slack { place, row, others, at_rest: range, coefficient, bounds, price, resting, moves },
        ));
    }
    let at_rest = range.minus(Interval::point(rest))?;
    found.iter_mut().for_each(|(_, slack)| slack.at_rest = at_rest);
    let sides = [Interval { upper: None, ..at_rest }, Interval { lower: None, ..at_rest }];
    for (range, weight) in sides.into_iter().zip(move_costs) {
        if let Some(weight) = weight.filter(|weight| weight.units != 0 && range != Interval::default()) {
            let penalty = Some(Penalty { weight, squared: false });
            program.rows.push(Row { terms: others.clone(), range, tolerance: ZERO, penalty, ..row.clone() });
        }
    }
    program.objective.extend(objective.into_iter().filter(|term| term.coefficient.units != 0));
    program.rows[place] = Row { terms: others, range: range.minus(reach)?, ..row };
    Ok(Some(found))
}
