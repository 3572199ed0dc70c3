//! The certificate as it is taught: each Fourier level apart, every row with the same weight, and one
//! multiplier for all of Cauchy–Schwarz. The bounds of the levels add up. The linear level is worth its
//! absolute values.

use squarecert_model::Polynomial;
use squarecert_proof::Replay;

use crate::ceilings::pending_gain;
use crate::relax::certify::Weighted;
use crate::relax::spectral::plan::Levels;
use crate::relax::spectral::{Precision, estimate};
use crate::task::Task;

const NAME: &str = "textbook";

pub async fn prove(task: &mut Task, base: &Replay) {
    let polynomial = base.polynomial();
    let (mut replay, mut ceiling) = (base.clone(), polynomial.constant + pending_gain(base));
    for level in polynomial.levels() {
        let alone = polynomial.select_degrees(|degree| degree == level.degree());
        let norm = alone.norm();
        let bounded = if level.degree() > 1 { bound_level(task, &replay, &alone).await } else { None };
        ceiling += bounded.as_ref().map_or(norm, |bounded| bounded.1);
        if let Some((extended, _)) = bounded {
            replay = extended;
            task.offer(&replay, NAME);
        }
    }
    task.note_ceiling(polynomial.constant, ceiling);
}

/// The replay with the level replaced, and what replaces it.
async fn bound_level(task: &mut Task, replay: &Replay, level: &Polynomial<f64>) -> Option<(Replay, f64)> {
    let (plan, norm) = (Levels::of(level)?.textbook_plan(task)?, level.norm());
    let draft = plan.draft(task, replay).await?;
    let weighted = Weighted::new(&draft, std::iter::repeat_n(1.0, draft.matrix().rows()));
    let precision = Precision { useless: norm, sufficient: f64::NEG_INFINITY, time_share: 0.4 };
    let (spectrum, lambda) =
        estimate(task, &weighted, precision).await.filter(|found| weighted.value(found.1) < norm)?;
    Some((weighted.certify(task, spectrum, lambda, true).await?, weighted.value(lambda)))
}
