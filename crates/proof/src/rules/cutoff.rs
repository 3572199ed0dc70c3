//! Reduced-cost fixing. A cutoff sets aside the points that cost at least so much, and the conclusion is then
//! at most the cutoff. At the other points `F` is at least some number. A variable on the wrong side of its
//! linear coefficient `c` leaves `F` at most the ceiling less `2|c|`, so if that is too little it is on the
//! right side. Only integers are involved.

use std::collections::HashMap;

use squarecert_model::MAX_MAGNITUDE;

use crate::rejection::{require, required};
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay, cost: i128) -> Result<(), Fault> {
    require!(cost.unsigned_abs() <= MAX_MAGNITUDE, "the cutoff is too large");
    replay.facts.cutoff = Some(replay.facts.cutoff.map_or(cost, |earlier| earlier.min(cost)));
    Ok(())
}

pub fn harden(replay: &mut Replay, variables: &[u32]) -> Result<(), Fault> {
    let cutoff = required(replay.facts.cutoff.filter(|_| replay.has_objective), "there is no cutoff")?;
    let (cutoff, ceiling) = (replay.costs.round_up(cutoff), replay.ceiling()?);
    let linear = replay.polynomial.select_degrees(|degree| degree == 1);
    let linear: HashMap<u32, i128> = linear.terms().map(|(monomial, ticks)| (monomial[0], ticks)).collect();
    for &variable in variables {
        let ticks = *required(linear.get(&variable), "a variable has no linear term")?;
        let otherwise = replay.cost_under(ceiling - ticks.abs() - ticks.abs())?;
        require!(otherwise >= cutoff, "variable {variable} may have either value below the cutoff");
        let free = replay.fixed_mut()[variable as usize].replace(ticks > 0).is_none();
        require!(free, "variable {variable} is already fixed");
    }
    Ok(())
}
