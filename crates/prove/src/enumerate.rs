//! Exhaustive search on the small connected components. The checker does the search; this file picks the
//! components.

use squarecert_proof::{MAX_ENUMERATED, Replay, Step};

use crate::forest::Forest;
use crate::session::Session;

/// What the checker spends on one point: of a polynomial alone, and with constraints to evaluate as well.
const SECONDS_PER_POINT: (f64, f64) = (2e-9, 3e-8);

/// The share of the time that enumeration may take.
const TIME_SHARE: f64 = 0.5;

/// The replay with as many components solved as `seconds` and the time allow, smallest first.
pub fn solve_small_components(session: &mut Session<'_>, base: Replay, seconds: f64) -> Replay {
    if session.done() {
        return base;
    }
    let mut budget = seconds.min(TIME_SHARE * session.time_left());
    let affordable = |(variables, constrained): &(Vec<u32>, bool)| {
        let per_point = if *constrained { SECONDS_PER_POINT.1 } else { SECONDS_PER_POINT.0 };
        budget -= per_point * (variables.len() as f64).exp2();
        budget >= 0.0
    };
    let groups: Vec<Vec<u32>> =
        small_components(&base).into_iter().take_while(affordable).map(|group| group.0).collect();
    if groups.is_empty() {
        return base;
    }
    session.begin("enumeration");
    let Ok(solved) = base.clone().apply(Step::Enumerate(groups)) else { return base };
    session.offer(&solved, "enumeration");
    session.settle(solved.maximisers().iter().copied());
    session.offer_assignment(vec![false; session.problem.variables()]);
    solved
}

/// Each small component by increasing size, and whether it has constraints outside the polynomial.
fn small_components(base: &Replay) -> Vec<(Vec<u32>, bool)> {
    let problem = base.problem();
    let mut forest = Forest::new(problem.variables());
    for (monomial, _) in base.polynomial().terms() {
        forest.join(monomial.iter().copied());
    }
    let mut constrained = vec![];
    for (index, constraint) in problem.constraints().enumerate() {
        if constraint.hard || base.weight(index) != 0.0 {
            let variables = constraint.literals.iter().map(|literal| literal.variable());
            constrained.extend(forest.join(variables.filter(|&v| base.fixed(v).is_none()).map(|v| v as u32)));
        }
    }
    let mut members: Vec<(u32, u32, u32)> = (0..problem.variables() as u32)
        .map(|variable| {
            let root = forest.root(variable);
            (forest.size(root), root, variable)
        })
        .filter(|&(size, ..)| (1..=MAX_ENUMERATED as u32).contains(&size))
        .collect();
    members.sort_unstable();
    let mut has_constraint = vec![false; problem.variables()];
    constrained.into_iter().for_each(|variable| has_constraint[forest.root(variable) as usize] = true);
    let component = |run: &[(u32, u32, u32)]| {
        (run.iter().map(|member| member.2).collect(), has_constraint[run[0].1 as usize])
    };
    members.chunk_by(|a, b| a.1 == b.1).map(component).collect()
}
