//! The certificate as it is taught: each Fourier level apart, every row with the same weight, and one
//! multiplier for all of Cauchy–Schwarz. The bounds of the levels add up. The linear level is worth its
//! absolute values.

use squarecert_proof::Replay;

use crate::ceilings::pending_gain;
use crate::certify::Weighted;
use crate::session::Session;
use crate::spectral::plan::Levels;
use crate::spectral::{Precision, estimate};

const NAME: &str = "textbook";

pub fn prove(session: &mut Session<'_>, base: &Replay) {
    let polynomial = base.polynomial();
    let (mut replay, mut ceiling) = (base.clone(), polynomial.constant + pending_gain(base));
    for level in polynomial.levels() {
        let alone = polynomial.select_degrees(|degree| degree == level.degree());
        let norm = alone.norm();
        let running = level.degree() > 1 && session.begin(&format!("{NAME}, degree {}", level.degree()));
        let plan =
            running.then(|| Levels::of(&alone)).flatten().and_then(|levels| levels.textbook_plan(session));
        let bounded = plan.and_then(|plan| replay.draft(plan.layout).ok()).and_then(|draft| {
            let weighted = Weighted::new(&draft, std::iter::repeat_n(1.0, draft.matrix().rows()));
            let precision = Precision { useless: norm, sufficient: f64::NEG_INFINITY, time_share: 0.4 };
            let (spectrum, lambda) =
                estimate(session, &weighted, precision).filter(|found| weighted.value(found.1) < norm)?;
            Some((weighted.certify(session, spectrum, lambda, true)?, weighted.value(lambda)))
        });
        ceiling += bounded.as_ref().map_or(norm, |bounded| bounded.1);
        if let Some((extended, _)) = bounded {
            replay = extended;
            session.offer(&replay, NAME);
        }
    }
    session.note_ceiling(polynomial.constant, ceiling);
}
