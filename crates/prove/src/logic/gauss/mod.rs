//! Gaussian elimination over GF(2): contradictions among parity constraints, or a solution of them.

mod dive;
mod echelon;
mod packing;
mod recovery;
#[cfg(test)]
mod tests;
mod triangular;

use squarecert_model::fourier::Expander;
use squarecert_model::{Constraint, Predicate};
use squarecert_proof::{Replay, Step};

use super::random::RandomFormula;
use crate::engine::{Engine, Need, Prospect, Work};
use crate::relax::expansion;
use crate::residual::Residual;
use crate::schedule::cost::SECONDS;
use crate::task::Task;
use crate::{Goal, Method, primal};
use dive::System;
use packing::{Budget, Elimination, Parity, UNLIMITED, pack};
use triangular::Equation;

const NAME: &str = "Gaussian elimination";

/// Longer constraints other than `Xor` are not examined for being a parity.
const LONGEST_TABLE: usize = 8;
/// Seconds per literal to find the parities and their components, and the bytes that they then take.
const SET_UP_SECONDS: f64 = 1e-7;
const BYTES_PER_LITERAL: f64 = 80.0;
/// The first attempt takes this many times the set-up, and each later one starts afresh with this much more.
const GROWTH: (f64, f64) = (12.0, 4.0);
/// The most seconds for a graph. Elimination then only tells whether every edge can be met.
const GRAPH_SECONDS: f64 = 0.2;
/// The share of the free memory that its dense matrices may take.
const MEMORY_SHARE: f64 = 0.5;

/// The search within the solutions is for systems that one dive solves in this many seconds.
const DIVE_SECONDS: f64 = 0.05;

/// It ends once it is unlikely to have missed a solution.
const DIVES_PER_SOLUTION: f64 = 8.0;

pub struct Gauss;

impl Engine for Gauss {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let need = Need::new(SET_UP_SECONDS * residual.size(), BYTES_PER_LITERAL * residual.size());
        let is_graph = residual.profile.longest <= 2;
        let may_hide_some = || !is_graph && RandomFormula::of(&residual.problem).is_none();
        let suits =
            (residual.profile.parities > 0 || may_hide_some()) && !(is_graph && need.seconds > GRAPH_SECONDS);
        // With few parities for each variable, elimination ends soon and nothing else sees them.
        let is_sparse = residual.profile.parities <= 2 * residual.variables();
        let share = if is_sparse { 8.0 * Prospect::LIKELY } else { Prospect::LIKELY };
        suits.then_some(Prospect::of_bound(need, if is_graph { Prospect::OUTSIDER } else { share }))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async {
            let is_graph = task.residual.profile.longest <= 2;
            let mut seconds = (GROWTH.0 * SET_UP_SECONDS * task.residual.size()).min(0.5 * task.time_left());
            while !prove(task, seconds).await && !is_graph {
                seconds *= GROWTH.1;
                if seconds > task.time_left() {
                    return task.hurry();
                }
            }
            if !is_graph {
                search(task).await;
            }
        })
    }
}

/// Looks among the solutions of the parities for one that meets the clauses, until one is known or none can be.
async fn search(task: &mut Task) {
    let (problem, floor) = (task.problem.clone(), task.problem.least_conceivable_cost());
    let parities = parities(&task.residual.start);
    let seconds = SECONDS.indexed_operation * System::work(&problem, parities.len());
    let has_clauses = problem.constraints().any(|constraint| *constraint.predicate == Predicate::Or);
    if parities.is_empty() || !has_clauses || seconds > DIVE_SECONDS {
        return;
    }
    let system = System::new(problem.variables(), parities.iter().map(|parity| &parity.equation));
    let is_open = |task: &Task| match task.residual.profile.hard {
        0 => task.known().least_cost() == Some(floor) && task.known().best_cost() != Some(floor),
        _ => task.known().best.is_none(),
    };
    for dive in 1..=(DIVES_PER_SOLUTION * system.solutions()) as u32 {
        task.reserve_seconds(seconds).await;
        if !is_open(task) || task.is_over() {
            return;
        }
        let values = system.clone().dive(&problem, &mut task.rng);
        task.offer_assignment(&values);
        task.claim(Prospect::OUTSIDER + Prospect::LIKELY / f64::from(dive).sqrt());
    }
}

/// Offers the bound from contradictions among the parities, and a solution of the others. False if that takes
/// more than `seconds`, and only some contradictions were found.
pub async fn prove(task: &mut Task, seconds: f64) -> bool {
    let (variables, size) = (task.problem.variables(), task.residual.size());
    // Rows take whole words, however few the variables are.
    let dense = (0.25 * size * (variables + 128) as f64).min(MEMORY_SHARE * task.memory());
    if !task.reserve(Need::new(seconds, BYTES_PER_LITERAL * size + dense)).await {
        return true;
    }
    let Some(replay) = expansion::unexpanded(task) else { return true };
    let recovered = recovery::recover(replay.problem());
    let steps = (!recovered.is_empty()).then_some(Step::Xor(recovered));
    let Some(replay) = task.extend(&replay, steps) else { return true };
    let (parities, work) = (parities(&replay), (1e9 * seconds) as u64);
    if parities.is_empty() {
        return true;
    }
    // One contradiction refutes, and on a graph the odd cycles of the SDP prove more.
    let wants_more = task.options.method == Method::Gauss || task.residual.profile.longest > 2;
    let further_work = if wants_more && task.options.goal == Goal::Optimise { work } else { 0 };
    let budget = Budget { work, further_work, bytes: dense as u64, deadline: &task.deadline };
    let Elimination { contradictions, assignment } = pack(parities, variables, budget);
    let refuted = !contradictions.is_empty();
    if let Some(proved) = refuted.then(|| task.extend(&replay, [Step::Parity(contradictions)])).flatten() {
        task.offer(&proved, NAME);
    }
    task.hold(0.0);
    if let Some(assignment) = &assignment {
        task.offer_assignment(assignment);
        // With no work to spend, this is one descent.
        primal::polish(task, 0.0, Some(assignment)).await;
    }
    assignment.is_some() || (refuted && further_work == 0)
}

/// The constraints whose violation is `(1 ± monomial) / 2`, however they are written.
fn parities(replay: &Replay) -> Vec<Parity> {
    let mut expander = Expander::default();
    let parity = |(index, constraint): (usize, Constraint<'_>)| {
        let never = constraint.literals.len() > 1 && *constraint.predicate == Predicate::Or;
        if never || (!constraint.hard && replay.weight(index) == 0.0) {
            return None;
        }
        let mut equation = None;
        expander.expand(
            constraint,
            |variable| replay.fixed(variable),
            LONGEST_TABLE,
            |monomial, top, bits| {
                // By Parseval's identity, a coefficient of ±½ leaves room for no other.
                if !monomial.is_empty() && 2 * top.unsigned_abs() == 1 << bits {
                    let product_is_negative = (top > 0) != (constraint.weight < 0);
                    let odd = product_is_negative != (monomial.len() % 2 == 1);
                    equation = Some(Equation { variables: monomial.to_vec(), odd });
                }
            },
        );
        let capacity = match (constraint.hard, constraint.weight) {
            (true, _) => UNLIMITED,
            // A recovered parity has its weight from the checker alone.
            (false, 0) => replay.weight(index) as u128,
            (false, weight) => weight.unsigned_abs(),
        };
        Some(Parity { constraint: index, equation: equation?, capacity })
    };
    replay.problem().constraints().enumerate().filter_map(parity).collect()
}
