//! Decides which constraints join the polynomial. The others stay as they are, and count as never violated.

use squarecert_model::Predicate;
use squarecert_model::fourier::MAX_EXPANDED_ARITY;
use squarecert_proof::{Replay, Step};

use crate::session::Session;

/// What the checker spends on one term of an expansion.
const SECONDS_PER_TERM: f64 = 7e-8;
const BYTES_PER_TERM: f64 = 50.0;

/// A clause of `k` literals brings `2^k` terms that are worth only one clause, so past this length it is expanded only
/// if the total stays tiny.
const USEFUL_ARITY: usize = 6;
const FEW_TERMS: f64 = 1e5;

/// Expands the constraints up to the greatest length that the time and memory allow.
pub fn expand<'a>(session: &mut Session<'a>, replay: Replay<'a>) -> Option<Replay<'a>> {
    if !session.begin("Fourier expansion") {
        return None;
    }
    let mut counts = [0.0; MAX_EXPANDED_ARITY + 1];
    for (index, constraint) in session.problem.constraints().enumerate() {
        if *constraint.predicate != Predicate::Xor && replay.weight(index) != 0.0 {
            let free = constraint
                .literals
                .iter()
                .filter(|literal| replay.fixed(literal.variable()).is_none())
                .count();
            counts.get_mut(free).into_iter().for_each(|count| *count += 1.0);
        }
    }
    let affordable = (0.4 * session.time_left() / SECONDS_PER_TERM).min(session.memory / BYTES_PER_TERM);
    let fits = |arity: usize| {
        let terms: f64 = (3..=arity).map(|length| counts[length] * f64::from(1 << length)).sum();
        terms <= affordable && (arity <= USEFUL_ARITY || terms <= FEW_TERMS)
    };
    let longest = (2..=MAX_EXPANDED_ARITY).rfind(|&arity| fits(arity)).unwrap_or(2);
    // The checker has the last word on memory, and a lower arity is always an option.
    let expanded = (2..=longest).rev().find_map(|arity| replay.clone().apply(Step::Expand(arity)).ok())?;
    session.offer(&expanded, "absolute values");
    Some(expanded)
}
