//! A small set of constraints that cannot all hold.
//!
//! Runs of constraints are left out, from halves down to single ones. A run stays out only if what is left is
//! proved infeasible, so the set conflicts whenever the search is stopped.

use std::collections::HashMap;
use std::sync::Arc;

use squarecert_formats::Origin;

use crate::{Deadline, Goal, Instance, Literal, Options, Problem, Sense, Weight, solve};

/// One trial gets this share of the time that is left, so that a hard one does not end the search.
const TRIAL_SHARE: f64 = 0.25;

/// Constraints that are proved to conflict.
#[derive(Clone, Debug)]
pub struct Conflict {
    /// The constraints, in order.
    pub constraints: Vec<Origin>,
    /// Whether the search ended before its time, having found each one needed.
    pub settled: bool,
}

/// Narrows down the hard constraints of an infeasible instance or, `with_soft`, all those of a refuted formula.
pub(crate) fn find(instance: &Instance, with_soft: bool, options: &Options, deadline: &Deadline) -> Conflict {
    let problem = &instance.problem;
    let Options { exact, memory_limit, seed, .. } = *options;
    let options = Options { goal: Goal::Refute, exact, memory_limit, seed, ..Options::default() };
    let mut kept = Vec::from_iter(
        (0..problem.constraint_count()).filter(|&index| with_soft || problem.constraint(index).hard),
    );
    let (mut length, mut settled) = (kept.len(), kept.len() <= 1);
    while length > 1 && !deadline.expired() {
        length = length.min(kept.len()).div_ceil(2);
        settled = length <= 1;
        let mut start = 0;
        while start < kept.len() && !deadline.expired() {
            let rest = [&kept[..start], &kept[kept.len().min(start + length)..]].concat();
            let trial = deadline.within(TRIAL_SHARE * deadline.remaining());
            match solve(Arc::new(part(problem, &rest)), &options, &trial, &mut |_| {}) {
                Ok(outcome) if outcome.verified.bound().is_none() => kept = rest,
                outcome => {
                    settled &= outcome.is_ok_and(|outcome| outcome.best.is_some());
                    start += length;
                }
            }
        }
        settled &= start >= kept.len();
    }
    Conflict { constraints: instance.legend.origins.implying(&kept), settled }
}

/// These constraints, all hard, over only their own variables.
fn part(problem: &Problem, indices: &[usize]) -> Problem {
    let (mut part, mut numbers, mut literals) = (Problem::new(Sense::Min), HashMap::new(), vec![]);
    for constraint in indices.iter().map(|&index| problem.constraint(index)) {
        literals.clear();
        literals.extend(constraint.literals.iter().map(|literal| {
            let next = numbers.len() as u32;
            Literal::new(*numbers.entry(literal.variable()).or_insert(next), literal.is_positive())
        }));
        part.add(constraint.predicate.clone(), &literals, Weight::Hard).expect("the whole was valid");
    }
    part
}
