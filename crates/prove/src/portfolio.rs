//! The order in which the provers run. Each returns at once when the session is done.

use squarecert_model::{Constraint, Predicate};
use squarecert_proof::{Replay, Step};

use crate::cuts::{Effort, Relaxed};
use crate::session::Session;
use crate::spectral::{self, Reach};
use crate::{
    Goal, Method, Refusal, Stop, balance, branch, capping, cuts, enumerate, expansion, gauss, learning,
    majorant, neighbourhood, penalty, propagate, sdp, sos, textbook,
};

/// Seconds of search per literal for a first look, which settles easy problems and gives the provers a goal.
const GLANCE_PER_LITERAL: f64 = 3e-7;
/// Enumeration settles this many variables sooner than anything else could help.
const TINY_VARIABLES: usize = 22;
/// A stage this short goes first, whatever its chances.
const MOMENT_SECONDS: f64 = 0.01;
/// Up to this many variables branching follows the cutting planes, and they go on only if it gives up.
const BRANCHING_VARIABLES: usize = 1_000;
/// Their share of the time where a method of higher degree follows.
const CUTS_SHARE: f64 = 0.3;
/// Up to this many variables, clause learning gets these seconds to exhaust what the hard constraints allow.
const CONFINED: (usize, f64) = (100, 0.3);
/// Where a sum of squares is going to beat them, the methods before it plan for this share of its time.
const PRELUDE_SHARE: f64 = 0.1;
/// The same for higher Kikuchi levels, which can beat it on even degrees.
const HIGHER_SHARE: f64 = 0.3;
/// Clause learning's share of the time and its most seconds: before a spectral refutation, as a share of what that is
/// predicted to take; before the sums of squares; and after them.
const LEARNING_FIRST: (f64, f64) = (0.3, 0.25);
const LEARNING_BEFORE: (f64, f64) = (0.02, 2.0);
const LEARNING_AFTER: (f64, f64) = (0.5, 15.0);

pub fn run(session: &mut Session<'_>) -> Result<Stop, Refusal> {
    session.offer_assignment(vec![false; session.problem.variables()]);
    match session.options.method {
        Method::Auto => auto(session),
        method => named(session, method)?,
    }
    Ok(session.reached().unwrap_or(Stop::Exhausted))
}

fn named(session: &mut Session<'_>, method: Method) -> Result<(), Refusal> {
    if let Method::Sos { degree: Some(degree) } = method
        && (degree == 0 || degree % 2 == 1)
    {
        return Err(Refusal(format!(
            "the degree of a sum of squares is even and positive, but --degree is {degree}"
        )));
    }
    let Some(replay) = objective(session) else { return Ok(()) };
    if method == Method::Gauss {
        gauss::prove(session, &replay);
    } else if let Some(base) = expand_with_penalties(session, &replay) {
        let degree = base.polynomial().degree();
        if degree > 2 {
            // A certificate may take all of the time.
            glance(session);
        }
        match method {
            Method::Textbook => textbook::prove(session, &base),
            Method::Spectral { level: Some(level) } if level != 1 => {
                spectral::prove_at_level(session, &base, level)?
            }
            Method::Spectral { level: None } if degree > 2 => spectral::prove(session, &base, Reach::Lowest),
            Method::Sos { degree: wanted } if wanted.unwrap_or(degree) > 2 => {
                sos::prove_at_degree(session, &base, wanted)?
            }
            _ if session.has_hard => {
                if let Some(base) = expansion::expand(session, replay) {
                    sdp::prove(session, &base);
                    cuts::prove(session, &base, Effort::Constraints);
                }
            }
            // Its own rounding is all the search that is needed.
            _ if sdp::prove(session, &base) => return Ok(()),
            _ => {}
        }
    }
    glance(session);
    Ok(())
}

fn auto(session: &mut Session<'_>) {
    let Some(replay) = objective(session).and_then(|replay| propagate::fix_forced(session, replay)) else {
        return;
    };
    glance(session);
    let prelude = (PRELUDE_SHARE * sos::first_seconds(session)).max(MOMENT_SECONDS);
    if session.problem.variables() > TINY_VARIABLES {
        gauss::prove(session, &replay);
        session.briefly(prelude, |session| majorant::prove(session, &replay, cheapest_relaxation));
    }
    if let Some(base) = expansion::expand(session, replay.clone()) {
        let base = enumerate::solve_small_components(session, base, MOMENT_SECONDS);
        let refuting = session.options.goal == Goal::Refute && !session.done();
        let spectral_seconds = if refuting { spectral::seconds_to_refute(session, &base) } else { 0.0 };
        let seconds = (LEARNING_FIRST.0 * spectral_seconds).clamp(MOMENT_SECONDS, LEARNING_FIRST.1);
        learn(session, &replay, &base, seconds);
        let outdone = base.polynomial().degree() > 2 && sos::reaches(&base);
        session.briefly(if outdone { prelude } else { f64::INFINITY }, |session| {
            cheap_relaxations(session, &replay, &base)
        });
        cutting_planes(session, &replay, &base);
        let base = enumerate::solve_small_components(session, base, f64::INFINITY);
        learn(
            session,
            &replay,
            &base,
            (LEARNING_BEFORE.0 * session.time_left()).min(LEARNING_BEFORE.1).min(prelude),
        );
        strong_relaxations(session, &base);
        session.finish_search();
        learn(session, &replay, &base, (LEARNING_AFTER.0 * session.time_left()).min(LEARNING_AFTER.1));
    }
    session.finish_search();
}

/// `replay` has the file's weights, and `base` is its expansion.
fn cheap_relaxations<'a>(session: &mut Session<'a>, replay: &Replay<'a>, base: &Replay<'a>) {
    if base.polynomial().degree() > 2 {
        let capped = capping::capped(session, replay);
        let capped_base = capped.clone().and_then(|capped| expansion::expand(session, capped));
        balance::refute(session, capped.as_ref().unwrap_or(replay), capped_base.as_ref().unwrap_or(base));
        capped_base.iter().for_each(|base| cheapest_relaxation(session, base));
    }
    cheapest_relaxation(session, base);
    if session.has_hard && session.best_cost().is_none() && !session.deciding_feasibility() {
        session.search_before(f64::INFINITY);
        if session.best_cost().is_none() {
            let hard_alone = feasibility(session).and_then(|replay| expansion::expand(session, replay));
            hard_alone.iter().for_each(|base| cheapest_relaxation(session, base));
        }
    }
}

fn cheapest_relaxation<'a>(session: &mut Session<'a>, base: &Replay<'a>) {
    if base.polynomial().degree() <= 2 {
        sdp::prove(session, base);
    } else {
        spectral::prove(session, base, Reach::Lowest);
    }
}

fn strong_relaxations<'a>(session: &mut Session<'a>, base: &Replay<'a>) {
    let mut base = base.clone();
    if session.has_hard && !session.deciding_feasibility() && !session.done() {
        let Some(penalised) = penalty::penalised(session, &base) else { return };
        base = penalised;
        cheapest_relaxation(session, &base);
    }
    // On a cubic objective a sum of squares beats higher spectral levels wherever it fits.
    if base.polynomial().degree() > 3 {
        let seconds =
            if sos::reaches(&base) { HIGHER_SHARE * sos::first_seconds(session) } else { f64::INFINITY };
        session.briefly(seconds, |session| spectral::prove(session, &base, Reach::Higher));
    }
    sos::climb(session, &base);
    if base.polynomial().degree() == 3 {
        spectral::prove(session, &base, Reach::Higher);
    }
}

/// Cutting planes and, on a problem small enough for that, branching.
fn cutting_planes<'a>(session: &mut Session<'a>, replay: &Replay<'a>, base: &Replay<'a>) {
    let Some(quadratic) = quadratic_part(session, replay, base) else { return };
    let exact = base.polynomial().degree() <= 2;
    if exact && session.problem.variables() <= BRANCHING_VARIABLES && !session.deciding_feasibility() {
        let root = cuts::prove(session, &quadratic, Effort::Brief);
        neighbourhood::search(session, &root.leanings);
        if session.has_hard && session.problem.variables() <= CONFINED.0 {
            learning::prove(session, replay, CONFINED.1.min(0.1 * session.time_left()));
        }
        branch::prove(session, &root, bound_case);
    }
    let rivalled = !exact || sos::first_seconds(session).is_finite();
    session.briefly(session.time_left() * if rivalled { CUTS_SHARE } else { 1.0 }, |session| {
        let leanings = cuts::prove(session, &quadratic, Effort::Thorough).leanings;
        neighbourhood::search(session, &leanings);
    });
}

/// On a polynomial of higher degree, the longer constraints enter by their slacks instead. Clauses alone gain nothing
/// from that, as one half for every variable meets them all.
fn quadratic_part<'a>(
    session: &mut Session<'a>,
    replay: &Replay<'a>,
    base: &Replay<'a>,
) -> Option<Replay<'a>> {
    if base.polynomial().degree() <= 2 {
        return Some(base.clone());
    }
    let counts = |c: Constraint<'_>| {
        matches!(c.predicate, Predicate::AtLeast(_) | Predicate::AtMost(_) | Predicate::Sum(_))
    };
    let pulled = session.has_hard || session.problem.constraints().any(counts);
    pulled.then(|| expansion::expand_up_to(session, replay.clone(), 2)).flatten()
}

fn bound_case(session: &mut Session<'_>) -> Relaxed {
    let fixed = propagate::fix_forced(session, session.start.clone());
    let Some(base) = fixed.and_then(|fixed| expansion::expand(session, fixed)) else {
        return Relaxed::default();
    };
    let base = enumerate::solve_small_components(session, base, MOMENT_SECONDS);
    cuts::prove(session, &base, Effort::Brief)
}

/// Clause learning proves few violations, so it is left out once the bound is halfway to the best assignment. A
/// quadratic without hard constraints is better served by the SDP.
fn learn<'a>(session: &mut Session<'a>, replay: &Replay<'a>, base: &Replay<'a>, seconds: f64) {
    let unconstrained =
        base.polynomial().degree() <= 2 && !session.has_hard && session.options.goal == Goal::Optimise;
    if !session.done() && !unconstrained && session.closed_share() < 0.5 {
        learning::prove(session, replay, seconds);
    }
}

/// The polynomial that the provers of a single method work on.
pub fn expand_with_penalties<'a>(session: &mut Session<'a>, replay: &Replay<'a>) -> Option<Replay<'a>> {
    if session.has_hard && !session.deciding_feasibility() {
        penalty::penalised(session, replay)
    } else {
        expansion::expand(session, replay.clone())
    }
}

/// The checker at the point where it bounds what the goal asks about.
fn objective<'a>(session: &Session<'a>) -> Option<Replay<'a>> {
    if session.deciding_feasibility() { feasibility(session) } else { Some(session.start.clone()) }
}

/// The checker with the hard constraints as its objective, each of weight 1.
fn feasibility<'a>(session: &Session<'a>) -> Option<Replay<'a>> {
    let weights = session.problem.constraints().map(|constraint| f64::from(constraint.hard)).collect();
    [Step::Feasibility, Step::Penalty(weights)]
        .into_iter()
        .try_fold(session.start.clone(), Replay::apply)
        .ok()
}

fn glance(session: &mut Session<'_>) {
    let seconds = GLANCE_PER_LITERAL * session.problem.literal_count() as f64;
    session.search(seconds.clamp(1e-4, 0.3), None);
}
