//! A violation is never negative, so lowering a weight only raises `F`. A hard constraint's violation is zero
//! on feasible points, so its weight may be anything. Whichever way a number rounds, both facts still apply.

use std::sync::Arc;

use crate::ledger::Scale;
use crate::rejection::{require, required};
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay, numbers: &[f32]) -> Result<(), Fault> {
    let count = replay.problem.constraint_count();
    require!(numbers.len() == count, "there are {} weights for {count} constraints", numbers.len());
    replay.budget_beside_weights()?;
    let weights = Arc::make_mut(&mut replay.weights);
    for ((weight, &number), constraint) in weights.iter_mut().zip(numbers).zip(replay.problem.constraints()) {
        let given =
            required(replay.scale.weight_of_real(number.into()), "a weight is not finite, or too large")?;
        *weight = if constraint.hard { given } else { given.min(*weight) };
    }
    Ok(())
}

/// With zero as the objective, `F < 0` everywhere leaves no feasible point.
pub fn drop_objective(replay: &mut Replay) -> Result<(), Fault> {
    replay.has_objective = false;
    replay.polynomial = Default::default();
    replay.scale = Scale::for_total(replay.problem.constraint_count() as u128, replay.version);
    replay.weights = Arc::new(vec![0; replay.weights.len()]);
    Ok(())
}
