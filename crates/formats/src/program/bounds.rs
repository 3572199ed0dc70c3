//! Bounds that the constraints imply. `premises` keeps, for each variable, the rows that gave it one.

use std::collections::VecDeque;

use squarecert_model::Decimal;

use super::{Domain, Fault, Interval, Program, Row, Term, Variable};
use crate::arithmetic::{Arithmetic, Exact, ZERO};

/// Turns a row that only bounds a continuous variable into that bound. Pyomo fixes its constant 1 so.
pub(super) fn absorb_single_terms(program: &mut Program, premises: &mut [Vec<usize>]) -> Result<(), Fault> {
    for (place, row) in program.rows.iter_mut().enumerate().filter(|(_, row)| row.penalty.is_none()) {
        let [term] = row.terms[..] else { continue };
        let Some(variable) = term.sole_variable() else { continue };
        let Some(inverse) = Decimal::from(1).quotient(term.coefficient) else { continue };
        let Variable { domain: Domain::Continuous, bounds, .. } = &mut program.variables[variable] else {
            continue;
        };
        let narrowed = bounds.intersection(row.blame(row.range.times(inverse))?);
        if !narrowed.is_finite() || narrowed.lower <= narrowed.upper {
            (*bounds, row.terms, row.range) = (narrowed, vec![], Interval::default());
            premises[variable].push(place);
        }
    }
    Ok(())
}

/// Replaces each infinite bound of an integer by the first that a hard row implies. Rows are taken in order,
/// and again, at the back of the queue, when one of their variables has gained a bound.
pub(super) fn derive(
    program: &mut Program,
    premises: &mut [Vec<usize>],
    stop: &dyn Fn() -> bool,
) -> Result<(), Fault> {
    let Program { variables, rows, .. } = program;
    let mut rows_of = vec![vec![]; variables.len()];
    let (mut queue, mut queued) = (VecDeque::new(), vec![false; rows.len()]);
    for (place, row) in rows.iter().enumerate().filter(|(_, row)| row.penalty.is_none()) {
        for variable in
            row.terms.iter().flat_map(Term::variables).filter(|&each| !variables[each].bounds.is_finite())
        {
            rows_of[variable].push(place);
            queue.extend((!std::mem::replace(&mut queued[place], true)).then_some(place));
        }
    }
    while let Some(place) = queue.pop_front().filter(|_| !stop()) {
        queued[place] = false;
        for (variable, implied) in rows[place].blame(implied_by(&rows[place], variables))? {
            let before = variables[variable].bounds;
            let after =
                Interval { lower: before.lower.or(implied.lower), upper: before.upper.or(implied.upper) };
            if after != before {
                variables[variable].bounds = after;
                premises[variable].push(place);
                queue.extend(
                    rows_of[variable].iter().filter(|&&other| !std::mem::replace(&mut queued[other], true)),
                );
            }
        }
    }
    Ok(())
}

/// What the row allows each variable that lacks a bound, if every other term varies by itself.
fn implied_by(row: &Row, variables: &[Variable]) -> Exact<Vec<(usize, Interval)>> {
    let ranges = row.terms.iter().map(|term| range_of(term, variables)).collect::<Exact<Vec<_>>>()?;
    let mut after = vec![Interval::point(ZERO); ranges.len() + 1];
    for place in (0..ranges.len()).rev() {
        after[place] = after[place + 1].plus(ranges[place])?;
    }
    let (mut room, mut implied) = (row.tolerated()?, vec![]);
    for (place, term) in row.terms.iter().enumerate() {
        if let Some(variable) = term.sole_variable().filter(|&each| !variables[each].bounds.is_finite()) {
            let Interval { lower, upper } = room.minus(after[place + 1])?;
            let (lower, upper) = if term.coefficient.units < 0 { (upper, lower) } else { (lower, upper) };
            let whole = |end: Option<Decimal>, up| {
                end.map(|end| end.whole_quotient(term.coefficient, up).map(Decimal::from)).transpose()
            };
            implied.push((variable, Interval { lower: whole(lower, true)?, upper: whole(upper, false)? }));
        }
        room = room.minus(ranges[place])?;
    }
    Ok(implied)
}

fn range_of(term: &Term, variables: &[Variable]) -> Exact<Interval> {
    let [first, second] =
        term.factors.map(|factor| factor.map(|variable| variables[variable as usize].bounds));
    let (first, second) =
        (first.unwrap_or(Interval::point(1.into())), second.unwrap_or(Interval::point(1.into())));
    let product = match (second.lower, second.upper) {
        (Some(lower), Some(upper)) => {
            let [a, b] = [first.times(lower)?, first.times(upper)?];
            Interval { lower: a.lower.min(b.lower), upper: a.upper.zip(b.upper).map(|(a, b)| a.max(b)) }
        }
        _ => {
            let is_positive =
                term.factors[0] == term.factors[1] || first.lower.min(second.lower) >= Some(ZERO);
            Interval { lower: is_positive.then_some(ZERO), upper: None }
        }
    };
    product.times(term.coefficient)
}
