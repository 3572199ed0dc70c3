//! Unit propagation: if a hard constraint cannot hold with a variable at one value, every feasible assignment
//! has the other. If it cannot hold at all, nothing is feasible. Only integers are involved.

use std::sync::Arc;

use crate::rejection::require;
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay, forced: &[(usize, u32, bool)]) -> Result<(), Fault> {
    let mut fixed = replay.facts.fixed.to_vec();
    fixed.resize(replay.problem.variables(), None);
    for &(index, variable, value) in forced {
        replay.limits.deadline.check()?;
        let constraint = replay.hard_constraint(index)?;
        replay.require_variables(&[variable])?;
        require!(fixed[variable as usize].replace(!value).is_none(), "variable {variable} is already fixed");
        require!(
            !constraint.can_be(true, |other| fixed[other]),
            "constraint {index} does not force variable {variable}"
        );
        fixed[variable as usize] = Some(value);
    }
    replay.facts.fixed = Arc::new(fixed);
    Ok(())
}

pub fn conflict(replay: &mut Replay, index: usize) -> Result<(), Fault> {
    let constraint = replay.hard_constraint(index)?;
    require!(
        !constraint.can_be(true, |variable| replay.fixed(variable)),
        "constraint {index} can still hold"
    );
    replay.facts.infeasible = true;
    Ok(())
}
