//! One method that the user named, run to convergence and followed by a brief search.

use squarecert_proof::Replay;

use super::{expand_with_penalties, glance, has_useful_slacks, objective, quadratic_part};
use crate::cuts::Effort;
use crate::session::Session;
use crate::spectral::{self, Reach};
use crate::{Method, Refusal, cuts, expansion, gauss, sdp, sos, textbook};

pub fn run(session: &mut Session<'_>, method: Method) -> Result<(), Refusal> {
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
            _ if has_useful_slacks(session) => _ = with_multipliers(session, &replay),
            // Its own rounding is all the search that is needed.
            _ if sdp::prove(session, &base) => return Ok(()),
            _ => {}
        }
    }
    glance(session);
    Ok(())
}

/// Degree 2, with the best multipliers for the constraints that are not in the polynomial.
fn with_multipliers(session: &mut Session<'_>, replay: &Replay) -> Option<()> {
    let base = expansion::expand(session, replay.clone())?;
    sdp::prove(session, &base);
    let quadratic = quadratic_part(session, replay, &base)?;
    cuts::prove(session, &quadratic, Effort::Constraints);
    Some(())
}
