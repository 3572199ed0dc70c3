//! Gaussian elimination over GF(2): contradictions among parity constraints, or a solution of them.

mod echelon;
mod packing;
#[cfg(test)]
mod tests;
mod triangular;

use squarecert_model::fourier::Expander;
use squarecert_model::{Constraint, Predicate};
use squarecert_proof::{Replay, Step};

use crate::session::Session;
use crate::{Goal, Method};
use packing::{Budget, Elimination, Parity, UNLIMITED, pack};
use triangular::Equation;

const NAME: &str = "Gaussian elimination";

/// Longer constraints other than `Xor` are not examined for being a parity.
const LONGEST_TABLE: usize = 8;
/// The share of the time that elimination may take beside other methods, and when it is the one that was
/// named.
const TIME_SHARES: (f64, f64) = (0.2, 0.6);
/// Nanoseconds per parity for more contradictions than the first, beside other methods.
const PACKING_WORK: u64 = 20_000;
/// Parities beyond this many per variable earn no more of that: spectral certificates take over there.
const DENSE: usize = 20;
/// Nanoseconds per literal to find the parities and their components.
const SET_UP_WORK: u64 = 100;
/// The most nanoseconds for a graph beside the SDP. Elimination then only tells whether every edge can be
/// met.
const GRAPH_WORK: u64 = 200_000_000;

/// Offers the bound from contradictions among the parities in `replay`, and a solution of the others.
pub fn prove(session: &mut Session<'_>, replay: &Replay) {
    let (problem, named) = (session.problem, session.options.method == Method::Gauss);
    let (variables, graph) = (problem.variables(), problem.constraints().all(|c| c.literals.len() <= 2));
    let mut work = (1e9 * session.time_left() * if named { TIME_SHARES.1 } else { TIME_SHARES.0 }) as u64;
    if graph && !named && session.options.goal == Goal::Optimise {
        work = work.min(GRAPH_WORK);
    }
    let affordable =
        work.checked_sub(SET_UP_WORK * problem.literal_count() as u64).filter(|_| !session.done());
    let Some(work) = affordable else { return };
    let parities = parities(replay);
    if parities.is_empty() || !session.begin(NAME) {
        return;
    }
    let further_work = match session.options.goal {
        Goal::Optimise if named => work,
        Goal::Optimise if parities.iter().any(|parity| parity.equation.variables.len() > 2) => {
            PACKING_WORK * parities.len().min(DENSE * variables) as u64
        }
        // One contradiction refutes, and on a graph the odd cycles of the SDP prove more.
        _ => 0,
    };
    let budget = Budget { work, further_work, bytes: session.memory as u64, deadline: &session.deadline };
    let Elimination { contradictions, assignment } = pack(parities, variables, budget);
    if !contradictions.is_empty()
        && let Ok(proved) = replay.clone().apply(Step::Parity(contradictions))
    {
        session.offer(&proved, NAME);
    }
    if let Some(assignment) = assignment {
        session.offer_assignment(assignment.clone());
        // With no work to spend, this is one descent.
        session.search(0.0, Some(&assignment));
    }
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
        let capacity = if constraint.hard { UNLIMITED } else { constraint.weight.unsigned_abs() };
        Some(Parity { constraint: index, equation: equation?, capacity })
    };
    replay.problem().constraints().enumerate().filter_map(parity).collect()
}
