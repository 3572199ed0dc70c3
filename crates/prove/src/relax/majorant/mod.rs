//! Low-degree majorants (Allen, O'Donnell and Witmer).
//!
//! By linear programming duality, a predicate supports no t-wise uniform distribution exactly when some
//! polynomial `q` of degree t has a positive mean and is nowhere above the violation. With `q` in the place
//! of each violation, a certificate needs about `n^(t/2)` random constraints whatever the arity, and a long
//! predicate is never expanded. The program here maximises the mean less what the levels of `q` are predicted
//! to cost in a certificate.

mod program;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use squarecert_linalg::Deadline;
use squarecert_model::Predicate;
use squarecert_model::subsets::binomial;
use squarecert_proof::step::Majorant;
use squarecert_proof::{Replay, Step};

use crate::engine::{Engine, Need, Prospect, Work};
use crate::relax::expansion;
use crate::residual::Residual;
use crate::schedule::cost::SECONDS;
use crate::task::Task;
use program::{DENOMINATOR, Program};

/// Beyond this degree, certificates need more constraints than a file holds.
const MAX_DEGREE: usize = 4;
/// Only this many kinds of constraint, the most frequent, get a program and a step each.
const MOST_KINDS: usize = 32;
/// The most terms of degree 2 or more that one kind of constraint may contribute.
const MOST_TERMS: f64 = 1e7;
/// Only the most promising degrees are followed to a certificate.
const ATTEMPTS: usize = 2;

const NAME: &str = "low-degree majorant";

/// Replaces constraints by majorants, expands the others, and certifies each such polynomial.
pub struct Majorants;

impl Engine for Majorants {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let profile = residual.profile;
        let suits =
            profile.other_predicates > 0 || (profile.is_decision() && profile.sums + profile.parities > 0);
        suits.then(|| {
            Prospect::of_bound(
                Need::new(SECONDS.evaluated_literal * residual.size() + programs_seconds(residual), 0.0),
                Prospect::LIKELY,
            )
        })
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async { _ = prove(task).await })
    }
}

/// A program has a row for each count of true literals.
fn programs_seconds(residual: &Residual) -> f64 {
    SECONDS.majorant_program * (residual.profile.longest.min(64) as f64).powi(2)
}

async fn prove(task: &mut Task) -> Option<()> {
    let replay = expansion::unexpanded(task)?;
    let mut candidates = candidates(&replay, &task.deadline);
    task.spend(programs_seconds(&task.residual)).await;
    candidates.sort_by(|a, b| b.promise.total_cmp(&a.promise));
    for Candidate { steps, promise } in candidates.into_iter().take(ATTEMPTS) {
        if replay.has_objective() {
            task.promise(task.flipped(-promise));
        }
        task.reserve_seconds(SECONDS.added_term * task.residual.size()).await;
        let Some(replaced) = task.extend(&replay, steps) else { continue };
        task.offer(&replaced, NAME);
        if let Some(base) = expansion::expand(task, &replaced).await {
            super::cheapest_relaxation(task, &base).await;
        }
    }
    Some(())
}

/// Steps that replace constraints by polynomials of at most one degree.
struct Candidate {
    /// One `majorant` step for each kind of constraint that gains from it. The others are left as they are.
    steps: Vec<Step>,
    /// The violated weight that these constraints would be proved to have if they were random. An estimate.
    promise: f64,
}

/// The candidates for the constraints that have a positive weight in `replay`, by increasing degree. Clauses
/// and parities have none.
fn candidates(replay: &Replay, deadline: &Deadline) -> Vec<Candidate> {
    let mut kinds: HashMap<(&Predicate, usize), Vec<usize>> = HashMap::new();
    for (index, constraint) in replay.problem().constraints().enumerate() {
        if !matches!(constraint.predicate, Predicate::Or | Predicate::Xor) && replay.weight(index) > 0.0 {
            kinds.entry((constraint.predicate, constraint.literals.len())).or_default().push(index);
        }
    }
    let mut kinds: Vec<_> = kinds.into_iter().collect();
    kinds.sort_by_key(|(_, constraints)| (std::cmp::Reverse(constraints.len()), constraints[0]));
    kinds.truncate(MOST_KINDS);
    let mut found: Vec<Candidate> = vec![];
    for degree in 1..=MAX_DEGREE {
        let mut candidate = Candidate { steps: vec![], promise: 0.0 };
        for ((predicate, arity), constraints) in kinds.iter().take_while(|_| !deadline.expired()) {
            let count = constraints.len() as f64;
            let affordable =
                (1..=degree.min(*arity)).rfind(|&t| t == 1 || count * binomial(*arity, t) <= MOST_TERMS);
            let Some(program) = affordable.and_then(|t| Program::new(predicate, *arity, t)) else { continue };
            let variables = (replay.problem().variables() as f64).min(count * *arity as f64);
            let cost = |level: usize| level_cost(level, variables, count);
            if let Some((numerators, margin)) = program.best(cost) {
                candidate.promise +=
                    margin * constraints.iter().map(|&index| replay.weight(index)).sum::<f64>();
                let constraints = constraints.clone();
                candidate.steps.push(Step::Majorant(Majorant {
                    constraints,
                    numerators,
                    denominator: DENOMINATOR,
                }));
            }
        }
        if !candidate.steps.is_empty() && found.last().is_none_or(|last| last.steps != candidate.steps) {
            found.push(candidate);
        }
    }
    found
}

/// What a certificate loses per constraint on a level of unit norm, for `m` random constraints on `n`
/// variables. The first two constants are those of a half-normal mean and of Wigner's law; the last is
/// measured.
fn level_cost(level: usize, n: f64, m: f64) -> f64 {
    match level {
        1 => 0.8 * (n / m).sqrt(),
        2 => 1.4 * (n / m).sqrt(),
        _ => 0.6 * (n.powf(level as f64 / 2.0) / m).sqrt(),
    }
}
