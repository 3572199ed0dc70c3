//! Searches among the variables that a relaxation holds least firmly, with the others rounded.
//!
//! Under long linear constraints, such as a knapsack's, one flip is slow and nearly all flips are hopeless. A
//! good assignment differs from the relaxation in a few dozen variables, whose reduced costs are small.

use std::sync::Arc;

use squarecert_model::{Comparison, Constraint, Literal, Predicate, Problem, Relation, Sense, Sum, Weight};
use squarecert_search::Search;

use crate::cuts::Leaning;
use crate::session::Session;

/// How many variables stay free in each search, and its seconds. A small one is thorough, and a large one may
/// hold more.
const SEARCHES: [(usize, f64); 3] = [(24, 0.02), (40, 0.1), (80, 0.2)];
/// A hard constraint this long makes the ordinary search slow.
const LONG: usize = 32;

pub fn search(session: &mut Session<'_>, leanings: &[Leaning]) {
    let problem = session.problem;
    if !problem.constraints().any(|constraint| constraint.hard && constraint.literals.len() >= LONG) {
        return;
    }
    let mut values = vec![false; problem.variables()];
    leanings.iter().for_each(|leaning| values[leaning.variable as usize] = leaning.lean > 0.0);
    session.impose_settled(&mut values);
    let mut loosest: Vec<&Leaning> = leanings.iter().collect();
    loosest.sort_by(|a, b| a.pull.total_cmp(&b.pull));
    for (size, seconds) in SEARCHES.into_iter().filter(|&(size, _)| size < leanings.len()) {
        let free: Vec<usize> = loosest[..size].iter().map(|leaning| leaning.variable as usize).collect();
        let Some(part) = session.begin("local search").then(|| restricted(problem, &values, &free)).flatten()
        else {
            return;
        };
        let (work, deadline) = (1e9 * seconds.min(0.1 * session.time_left()), session.deadline.clone());
        Search::new(&part, session.options.seed).run(work as u64, None, i128::MIN, &deadline, &mut |found| {
            let mut assignment = values.clone();
            free.iter().zip(found).for_each(|(&variable, value)| assignment[variable] = value);
            session.offer_assignment(assignment);
        });
    }
}

/// The constraints that touch the `free` variables, renumbered. One more variable is true, and stands for the
/// others.
fn restricted(problem: &Problem, values: &[bool], free: &[usize]) -> Option<Problem> {
    let (mut places, one) = (vec![None; values.len()], Literal::new(free.len() as u32, true));
    (0..).zip(free).for_each(|(place, &variable)| places[variable] = Some(place));
    let renamed = |literal: &Literal| match places[literal.variable()] {
        Some(place) => Literal::new(place, literal.is_positive()),
        None if literal.holds(values[literal.variable()]) => one,
        None => !one,
    };
    let fixed = |variable: usize| places[variable].is_none().then_some(values[variable]);
    let undecided =
        |constraint: &Constraint<'_>| constraint.can_be(true, fixed) && constraint.can_be(false, fixed);
    let mut part = Problem::new(Sense::Min);
    part.add(Predicate::Or, &[one], Weight::Hard).ok()?;
    for constraint in problem.constraints().filter(undecided) {
        let weight = if constraint.hard { Weight::Hard } else { Weight::Soft(constraint.weight.into()) };
        let (predicate, literals) = match (constraint.predicate, constraint.comparison()) {
            (Predicate::Or, _) => {
                (Predicate::Or, constraint.literals.iter().map(renamed).filter(|&l| l != !one).collect())
            }
            (_, Some(comparison)) => folded(comparison, renamed, one)?,
            (predicate, None) => (predicate.clone(), constraint.literals.iter().map(renamed).collect()),
        };
        part.add(predicate, &literals, weight).ok()?;
    }
    Some(part)
}

/// A comparison with its constant products moved to the right-hand side.
fn folded(
    Comparison { products, mut right, equation }: Comparison<'_>,
    renamed: impl Fn(&Literal) -> Literal,
    one: Literal,
) -> Option<(Predicate, Vec<Literal>)> {
    let (mut terms, mut literals) = (vec![], vec![]);
    for (coefficient, factors) in products {
        let factors: Vec<Literal> = factors.iter().map(&renamed).filter(|&factor| factor != one).collect();
        if factors.is_empty() {
            right -= coefficient;
        } else if !factors.contains(&!one) {
            terms.push((coefficient, factors.len() as u32));
            literals.extend(factors);
        }
    }
    let relation = if equation { Relation::Equal } else { Relation::AtLeast };
    Some((Predicate::Sum(Arc::new(Sum::new(terms, relation, right).ok()?)), literals))
}
