//! A new variable `y` with the hard constraints `y ⇒ inequality` and `¬y ⇒ its negation`. Every assignment
//! extends in exactly one way, so nothing feasible is lost, and the invariant ranges over those extensions.
//! Where `y` is a constraint's violation, `−w · violated` is `−w · (1 + y)/2`. Weights are even numbers of
//! ticks, so nothing is rounded.

use std::sync::Arc;

use squarecert_model::Literal;

use super::inequality::Linear;
use crate::rejection::required;
use crate::step::Definition;
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay, definitions: &[Definition]) -> Result<(), Fault> {
    let mut ledger = replay.ledger();
    for definition in definitions {
        replay.limits.deadline.check()?;
        let variable = replay.problem.variables() as u32;
        let meaning = match definition {
            Definition::Sum(inequality) => Linear::read(replay, inequality)?,
            &Definition::Violation(index) => {
                let comparison = replay.constraint(index)?.comparison().filter(|found| !found.equation);
                let meaning =
                    Linear::of(required(comparison, "a constraint is not an inequality")?).negated();
                let half = std::mem::take(&mut Arc::make_mut(&mut replay.weights)[index]) / 2;
                ledger.add(&[], -half);
                ledger.add(&[variable], -half);
                meaning
            }
        };
        meaning.clone().or(Literal::new(variable, false)).impose(replay)?;
        meaning.negated().or(Literal::new(variable, true)).impose(replay)?;
    }
    replay.polynomial = ledger.finish()?;
    Ok(())
}
