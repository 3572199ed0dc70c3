//! Fixed weights for the hard constraints, for the provers that cannot optimise them.

use squarecert_proof::{Replay, Step};

use crate::relax::expansion;
use crate::task::Task;

/// The share of the weight around its variables that a hard constraint gets. Less lets the relaxation buy
/// violations, and more drowns the objective.
const SHARE: f64 = 0.5;

/// The expansion of `replay` in which the hard constraints have weights too.
pub async fn penalised(task: &mut Task, replay: &Replay) -> Option<Replay> {
    let problem = task.problem.clone();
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
    let weighted = task.extend(replay, [Step::Penalty(weights.collect())])?;
    expansion::expand(task, &weighted).await
}
