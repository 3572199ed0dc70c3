//! Reweights the constraints so that each variable is pulled equally both ways.
//!
//! To refute, any non-negative weights will do. Nearly cancelling the linear Fourier level takes `n` conditions on `m`
//! weights, so it costs the other levels little, and it is worth several per cent near the threshold.

use squarecert_linalg::SparseMatrix;
use squarecert_model::fourier::Expander;
use squarecert_proof::{Replay, Step};

use crate::expansion;
use crate::session::Session;
use crate::spectral::{self, Reach};

/// How much of each variable's pull is cancelled. Its cost grows as the square, and so does what the rest costs.
const CANCELLED: f64 = 0.85;

/// Past this many constraints per variable the linear level is too small a part of the bound to matter.
const MAX_DENSITY: usize = 300;

/// The longest constraint whose linear part is looked at.
const MAX_ARITY: usize = 6;

/// Tries the spectral certificate on balanced weights, if no violation has been proved yet.
pub fn refute<'a>(session: &mut Session<'a>, replay: &Replay<'a>) {
    let problem = session.problem;
    let sparse = problem.constraint_count() <= MAX_DENSITY * problem.variables();
    if session.done() || !sparse || session.useful_ceiling(replay) != 0.0 {
        return;
    }
    let Some(factors) = balancing_factors(replay) else { return };
    let weights = factors.iter().enumerate().map(|(index, factor)| factor * replay.weight(index)).collect();
    let balanced = replay.clone().apply(Step::Penalty(weights)).ok();
    if let Some(base) = balanced.and_then(|balanced| expansion::expand(session, balanced)) {
        spectral::prove(session, &base, Reach::Refutation);
    }
}

/// One factor in [0, 1] per constraint, or `None` if there is no linear level to cancel.
fn balancing_factors(replay: &Replay<'_>) -> Option<Vec<f64>> {
    let problem = replay.problem();
    let (mut expander, mut pulls) = (Expander::default(), vec![]);
    for (index, constraint) in
        problem.constraints().enumerate().filter(|&(index, _)| replay.weight(index) > 0.0)
    {
        expander.expand(
            constraint,
            |variable| replay.fixed(variable),
            MAX_ARITY,
            |monomial, top, bits| {
                if let [variable] = *monomial {
                    pulls.push((
                        variable as usize,
                        index as u32,
                        replay.weight(index) * f64::from(top) / f64::from(1 << bits),
                    ));
                }
            },
        );
    }
    let pulls = SparseMatrix::from_entries(
        problem.variables(),
        (!pulls.is_empty()).then_some(pulls.iter().copied())?,
    );
    let mut factors = vec![1.0; problem.constraint_count()];
    // Kaczmarz's method: each variable in turn gets the least change that meets its condition.
    for variable in (0..3).flat_map(|_| 0..problem.variables()) {
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            pulls.row(variable).iter().map(|pull| term(pull.value, factors[pull.column as usize])).sum()
        };
        let step = sum(&|pull, factor| pull * (factor - (1.0 - CANCELLED))) / sum(&|pull, _| pull * pull);
        for pull in pulls.row(variable) {
            let factor = &mut factors[pull.column as usize];
            *factor = (*factor - step * pull.value).clamp(0.0, 2.0);
        }
    }
    let largest = factors.iter().copied().fold(1.0, f64::max);
    Some(factors.into_iter().map(|factor| factor / largest).collect())
}
