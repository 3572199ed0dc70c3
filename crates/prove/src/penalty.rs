//! Fixed choices of weights, for the provers that cannot optimise them: weights for the hard constraints, and caps on
//! soft ones that are far heavier than the rest.

use squarecert_proof::{Replay, Step};

use crate::expansion;
use crate::session::Session;

/// The share of the weight around its variables that a hard constraint gets. Less lets the relaxation buy violations,
/// and more drowns the objective.
const SHARE: f64 = 0.5;

/// The quantiles of the soft weights that are tried as caps, and how many times the heaviest must exceed one.
const CAPS: [f64; 3] = [0.5, 0.75, 0.9];
const HEAVY: f64 = 4.0;

/// The replay with its soft weights capped at a few levels. A few heavy constraints make a formula look sparse to a
/// spectral certificate, which can then prove more from less weight.
pub fn capped<'a>(replay: &Replay<'a>) -> impl Iterator<Item = Replay<'a>> {
    let count = replay.problem().constraint_count();
    let mut weights: Vec<f64> =
        (0..count).map(|index| replay.weight(index)).filter(|&weight| weight > 0.0).collect();
    weights.sort_by(f64::total_cmp);
    let quantile = |share: f64| weights.get((share * weights.len() as f64) as usize).copied();
    let mut caps: Vec<f64> =
        CAPS.into_iter().filter_map(quantile).filter(|cap| weights.last() > Some(&(HEAVY * cap))).collect();
    caps.dedup();
    caps.into_iter().filter_map(move |cap| {
        let caps = replay.problem().constraints().map(|constraint| if constraint.hard { 0.0 } else { cap });
        replay.clone().apply(Step::Penalty(caps.collect())).ok()
    })
}

/// The expansion of `replay` in which the hard constraints have weights too.
pub fn penalised<'a>(session: &mut Session<'a>, replay: &Replay<'a>) -> Option<Replay<'a>> {
    let problem = session.problem;
    let mut around = vec![0.0; problem.variables()];
    for (index, constraint) in problem.constraints().enumerate() {
        constraint
            .literals
            .iter()
            .for_each(|literal| around[literal.variable()] += replay.weight(index).abs());
    }
    let typical = around.iter().sum::<f64>() / around.len().max(1) as f64;
    let weights = problem.constraints().enumerate().map(|(index, constraint)| {
        let heaviest =
            constraint.literals.iter().map(|literal| around[literal.variable()]).fold(typical, f64::max);
        if constraint.hard { (SHARE * heaviest).max(1.0) } else { 2.0 * replay.weight(index).abs() }
    });
    let weighted = replay.clone().apply(Step::Penalty(weights.collect())).ok()?;
    expansion::expand(session, weighted)
}
