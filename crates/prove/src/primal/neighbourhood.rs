//! Searches among the variables that a relaxation holds least firmly, with the others rounded.
//!
//! Under long linear constraints, such as a knapsack's, one flip is slow and nearly all flips are hopeless. A
//! good assignment differs from the relaxation in a few dozen variables, whose reduced costs are small.

use rand::Rng;
use squarecert_model::{Constraint, Literal, Problem, Sense, Weight};
use squarecert_search::Search;

use crate::task::Task;

/// How many variables stay free in each search, and its seconds. A small one is thorough, and a large one may
/// hold more.
const SEARCHES: [(usize, f64); 3] = [(24, 0.02), (40, 0.1), (80, 0.2)];
/// A hard constraint this long makes the ordinary search slow.
const LONG: usize = 32;

/// What a relaxation says of a variable.
pub struct Fractional {
    pub variable: u32,
    /// From −1 for false to 1 for true.
    pub value: f64,
    /// How firmly it is held there.
    pub reduced_cost: f64,
}

pub async fn search(task: &mut Task, point: &[Fractional], mut values: Vec<bool>) {
    let problem = task.problem.clone();
    if !problem.constraints().any(|constraint| constraint.hard && constraint.literals.len() >= LONG) {
        return;
    }
    point.iter().for_each(|entry| values[entry.variable as usize] = entry.value > 0.0);
    let mut loosest: Vec<&Fractional> = point.iter().collect();
    loosest.sort_by(|a, b| a.reduced_cost.total_cmp(&b.reduced_cost));
    for (size, seconds) in SEARCHES.into_iter().filter(|&(size, _)| size < point.len()) {
        task.reserve_seconds(seconds).await;
        let free: Vec<usize> = loosest[..size].iter().map(|entry| entry.variable as usize).collect();
        let Some(part) = restricted(&problem, &values, &free) else { return };
        let (mut search, deadline) = (Search::new(&part, task.rng.random()), task.deadline.clone());
        search.set_threads(task.threads());
        search.run((1e9 * seconds) as u64, None, i128::MIN, &deadline, &mut |found| {
            let mut assignment = values.clone();
            free.iter().zip(found).for_each(|(&variable, value)| assignment[variable] = value);
            task.offer_assignment(&assignment);
        });
    }
}

/// The constraints that the `free` variables can still decide, on those alone and renumbered.
fn restricted(problem: &Problem, values: &[bool], free: &[usize]) -> Option<Problem> {
    let mut places = vec![None; values.len()];
    (0..).zip(free).for_each(|(place, &variable)| places[variable] = Some(place));
    let fixed = |variable: usize| places[variable].is_none().then_some(values[variable]);
    let undecided =
        |constraint: &Constraint<'_>| constraint.can_be(true, fixed) && constraint.can_be(false, fixed);
    let mut part = Problem::new(Sense::Min);
    part.declare_variables(free.len()).ok()?;
    for constraint in problem.constraints().filter(undecided) {
        let weight = if constraint.hard { Weight::Hard } else { Weight::Soft(constraint.weight.into()) };
        let (predicate, literals) = constraint.restricted(fixed);
        let renamed =
            |literal: Literal| Some(Literal::new(places[literal.variable()]?, literal.is_positive()));
        part.add(predicate, &literals.into_iter().map(renamed).collect::<Option<Vec<_>>>()?, weight).ok()?;
    }
    Some(part)
}
