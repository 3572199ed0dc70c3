//! The order in which the provers run. Each returns at once when the session is done.

use squarecert_proof::{Replay, Step};

use crate::session::Session;
use crate::spectral::{self, Reach};
use crate::{
    Goal, Method, Refusal, Stop, balance, enumerate, expansion, gauss, majorant, propagate, sdp, sos,
    textbook,
};

/// Seconds of search per literal for a first look, which settles easy problems and gives the provers a goal.
const GLANCE_PER_LITERAL: f64 = 3e-7;
/// Seconds of search per variable for the main search, and the most that it takes.
const SEARCH_PER_VARIABLE: f64 = 1e-2;
const LONGEST_SEARCH: f64 = 12.0;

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
    } else if let Some(base) = expansion::expand(session, replay) {
        match method {
            Method::Textbook => textbook::prove(session, &base),
            Method::Spectral { level: Some(level) } if level != 1 => {
                spectral::prove_at_level(session, &base, level)?
            }
            Method::Spectral { level: None } if base.polynomial().degree() > 2 => {
                spectral::prove(session, &base, Reach::Lowest);
            }
            Method::Sos { degree } if degree.unwrap_or_else(|| base.polynomial().degree()) > 2 => {
                sos::prove_at_degree(session, &base, degree)?;
            }
            _ => drop(sdp::prove(session, &base)),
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
    gauss::prove(session, &replay);
    majorant::prove(session, &replay, |session, base| match base.polynomial().degree() {
        ..=2 => drop(sdp::prove(session, base)),
        _ => spectral::prove(session, base, Reach::Lowest),
    });
    // A bound is all that is asked for here, so the long search waits until the provers have failed.
    let bound_first = session.options.target.is_some() || session.options.goal == Goal::Refute;
    if let Some(base) = expansion::expand(session, replay.clone()) {
        let base = enumerate::solve_small_components(session, base);
        if base.polynomial().degree() <= 2 {
            sdp::prove(session, &base);
        } else {
            balance::refute(session, &replay);
            spectral::prove(session, &base, Reach::Lowest);
        }
        if !bound_first {
            main_search(session);
        }
        // On a cubic objective a sum of squares beats higher spectral levels wherever it fits.
        let degree = base.polynomial().degree();
        if degree <= 3 {
            sos::climb(session, &base);
        }
        if degree > 2 {
            spectral::prove(session, &base, Reach::Higher);
        }
        if degree > 3 {
            sos::climb(session, &base);
        }
    }
    if bound_first {
        main_search(session);
    }
}

/// The checker at the point where it bounds what the goal asks about.
fn objective<'a>(session: &Session<'a>) -> Option<Replay<'a>> {
    let start = session.start.clone();
    if !session.deciding_feasibility() {
        return Some(start);
    }
    let weights = session.problem.constraints().map(|constraint| f64::from(constraint.hard)).collect();
    start.apply(Step::Feasibility).and_then(|replay| replay.apply(Step::Penalty(weights))).ok()
}

fn glance(session: &mut Session<'_>) {
    let seconds = GLANCE_PER_LITERAL * session.problem.literal_count() as f64;
    session.search(seconds.clamp(1e-4, 0.3), None);
}

fn main_search(session: &mut Session<'_>) {
    let seconds = (SEARCH_PER_VARIABLE * session.problem.variables() as f64).min(LONGEST_SEARCH);
    session.search(seconds.min(0.3 * session.time_left()), None);
}
