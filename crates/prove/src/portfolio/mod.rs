//! Which provers run, and in what order. Each returns at once when the session is done.

mod auto;
mod named;

use squarecert_model::{Constraint, Predicate};
use squarecert_proof::{Replay, Step};

use crate::session::Session;
use crate::{Method, Refusal, Stop, expansion, penalty};

/// Seconds of search per literal for a first look, which settles easy problems and gives the provers a goal.
const GLANCE_PER_LITERAL: f64 = 3e-7;

pub fn run(session: &mut Session<'_>) -> Result<Stop, Refusal> {
    session.offer_assignment(vec![false; session.problem.variables()]);
    match session.options.method {
        Method::Auto => auto::run(session),
        method => named::run(session, method)?,
    }
    Ok(session.reached().unwrap_or(if session.hurried { Stop::TimeLimit } else { Stop::Exhausted }))
}

/// The polynomial for provers that cannot choose multipliers: hard constraints are in it with fixed weights.
pub fn expand_with_penalties(session: &mut Session<'_>, replay: &Replay) -> Option<Replay> {
    if session.has_hard && !session.deciding_feasibility() {
        penalty::penalised(session, replay)
    } else {
        expansion::expand(session, replay.clone())
    }
}

/// Whether multipliers on slacks can prove anything. On soft clauses alone they cannot, as one half for every
/// variable meets them all.
fn has_useful_slacks(session: &Session<'_>) -> bool {
    session.has_hard || session.problem.constraints().any(is_count_or_sum)
}

fn is_count_or_sum(constraint: Constraint<'_>) -> bool {
    matches!(constraint.predicate, Predicate::AtLeast(_) | Predicate::AtMost(_) | Predicate::Sum(_))
}

/// `base`, the expansion of `replay`, if it is quadratic. Otherwise the longer constraints stay out, to enter
/// by their slacks.
fn quadratic_part(session: &mut Session<'_>, replay: &Replay, base: &Replay) -> Option<Replay> {
    if base.polynomial().degree() <= 2 {
        Some(base.clone())
    } else {
        expansion::expand_up_to(session, replay.clone(), 2)
    }
}

/// The checker at the point where it bounds what the goal asks about.
fn objective(session: &Session<'_>) -> Option<Replay> {
    if session.deciding_feasibility() { feasibility(session) } else { Some(session.start.clone()) }
}

/// The checker with the hard constraints as its objective, each of weight 1.
fn feasibility(session: &Session<'_>) -> Option<Replay> {
    let weights = session.problem.constraints().map(|constraint| f64::from(constraint.hard)).collect();
    session.start.clone().apply_all(&[Step::Feasibility.into(), Step::Penalty(weights).into()]).ok()
}

fn glance(session: &mut Session<'_>) {
    let seconds = GLANCE_PER_LITERAL * session.problem.literal_count() as f64;
    session.search(seconds.clamp(1e-4, 0.3), None);
}
