//! The order in which the provers run. Each returns at once when the session is done.

use squarecert_proof::{Replay, Step};

use crate::cuts::Family;
use crate::session::Session;
use crate::spectral::{self, Reach};
use crate::{
    Method, Refusal, Stop, balance, cuts, enumerate, expansion, gauss, majorant, penalty, propagate, sdp,
    sos, textbook,
};

/// Seconds of search per literal for a first look, which settles easy problems and gives the provers a goal.
const GLANCE_PER_LITERAL: f64 = 3e-7;
/// Seconds of search per variable for the main search, and the most that it takes.
const SEARCH_PER_VARIABLE: f64 = 1e-2;
const LONGEST_SEARCH: f64 = 12.0;
/// Enumeration settles this many variables sooner than anything else could help.
const TINY_VARIABLES: usize = 22;
/// Up to this many variables the main search is quicker than the certificates above degree 2, and so comes before them.
const SEARCH_FIRST_VARIABLES: usize = 200;
/// Up to this many variables degree 4 may follow the cutting planes, which then get only a share of the time.
const SOS_VARIABLES: usize = 100;
const CUTS_SHARE: f64 = 0.25;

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
                    cuts::prove(session, &base, Family::Hard, session.time_left());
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
    if session.problem.variables() > TINY_VARIABLES {
        gauss::prove(session, &replay);
        majorant::prove(session, &replay, cheapest_relaxation);
    }
    let bound_first = session.bound_first();
    if let Some(base) = expansion::expand(session, replay.clone()) {
        let base = enumerate::solve_small_components(session, base);
        let quadratic = base.polynomial().degree() <= 2;
        let search_first = !quadratic && session.problem.variables() <= SEARCH_FIRST_VARIABLES;
        if search_first && !bound_first {
            main_search(session);
        }
        if !quadratic {
            balance::refute(session, &replay);
            for capped in penalty::capped(&replay) {
                expansion::expand(session, capped).iter().for_each(|base| cheapest_relaxation(session, base));
            }
        }
        cheapest_relaxation(session, &base);
        if !search_first && !bound_first {
            main_search(session);
        }
        if session.has_hard && session.best_cost().is_none() && !session.deciding_feasibility() {
            let hard_alone = feasibility(session).and_then(|replay| expansion::expand(session, replay));
            hard_alone.iter().for_each(|base| cheapest_relaxation(session, base));
        }
        strong_relaxations(session, base);
    }
    if bound_first {
        main_search(session);
    }
}

fn cheapest_relaxation<'a>(session: &mut Session<'a>, base: &Replay<'a>) {
    if base.polynomial().degree() <= 2 {
        sdp::prove(session, base);
    } else {
        spectral::prove(session, base, Reach::Lowest);
    }
}

fn strong_relaxations<'a>(session: &mut Session<'a>, mut base: Replay<'a>) {
    if session.done() {
        return;
    }
    let polynomial = base.polynomial();
    if polynomial.degree() <= 2 || session.has_hard {
        let alone = polynomial.support().len() > SOS_VARIABLES;
        cuts::prove(session, &base, Family::All, session.time_left() * if alone { 1.0 } else { CUTS_SHARE });
    }
    if session.has_hard && !session.deciding_feasibility() {
        let Some(penalised) = penalty::penalised(session, &base) else { return };
        base = penalised;
        cheapest_relaxation(session, &base);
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

fn main_search(session: &mut Session<'_>) {
    let seconds = (SEARCH_PER_VARIABLE * session.problem.variables() as f64).min(LONGEST_SEARCH);
    session.search(seconds.min(0.3 * session.time_left()), None);
}
