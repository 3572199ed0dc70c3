//! Unit propagation: if a hard constraint cannot hold with a variable at one value, every feasible assignment has
//! the other. If it cannot hold at all, nothing is feasible. Only integers are involved.

use std::sync::Arc;

use squarecert_model::{Constraint, Literal, Predicate, Relation};

use crate::rejection::require;
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay<'_>, forced: &[(usize, u32, bool)]) -> Result<(), Fault> {
    let mut fixed = replay.fixed.to_vec();
    fixed.resize(replay.problem.variables(), None);
    for &(index, variable, value) in forced {
        replay.limits.deadline.check()?;
        let constraint = replay.hard_constraint(index)?;
        replay.require_variables(&[variable])?;
        require!(fixed[variable as usize].replace(!value).is_none(), "variable {variable} is already fixed");
        require!(
            !can_hold(constraint, |other| fixed[other]),
            "constraint {index} does not force variable {variable}"
        );
        fixed[variable as usize] = Some(value);
    }
    replay.fixed = Arc::new(fixed);
    Ok(())
}

pub fn conflict(replay: &mut Replay<'_>, index: usize) -> Result<(), Fault> {
    let constraint = replay.hard_constraint(index)?;
    require!(!can_hold(constraint, |variable| replay.fixed(variable)), "constraint {index} can still hold");
    replay.infeasible = true;
    Ok(())
}

/// False only if no completion of the fixed values meets the constraint. Each free literal is taken to vary by itself.
pub fn can_hold(constraint: Constraint<'_>, fixed: impl Fn(usize) -> Option<bool>) -> bool {
    let truth = |literal: &Literal| fixed(literal.variable()).map(|value| literal.holds(value));
    let truths = || constraint.literals.iter().map(truth);
    match constraint.predicate {
        Predicate::Table(table) => {
            let mask = |wanted: bool| {
                truths().enumerate().map(|(bit, t)| usize::from(t == Some(wanted)) << bit).sum()
            };
            let (set, clear): (usize, usize) = (mask(true), mask(false));
            table.rows().iter().enumerate().any(|(row, &holds)| holds && row & set == set && row & clear == 0)
        }
        Predicate::Sum(sum) => {
            let (mut least, mut most) = (0, 0);
            for (coefficient, factors) in sum.products(constraint.literals) {
                if factors.iter().all(|factor| truth(factor) != Some(false)) {
                    let otherwise =
                        if factors.iter().all(|factor| truth(factor).is_some()) { coefficient } else { 0 };
                    least += coefficient.min(otherwise);
                    most += coefficient.max(otherwise);
                }
            }
            most >= sum.right() && (least <= sum.right() || sum.relation() == Relation::AtLeast)
        }
        counting => {
            let count = |wanted| truths().filter(|&t| t == wanted).count();
            let (least, arity) = (count(Some(true)), constraint.literals.len());
            (least..=least + count(None)).any(|count| counting.holds_for_count(count, arity) == Some(true))
        }
    }
}
