//! Feasible points agree with the fixed variables, so putting their values in changes `F` at none of them.
//! Only integers are involved.

use std::sync::Arc;

use squarecert_model::Polynomial;

use crate::ledger::Ledger;
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay) -> Result<(), Fault> {
    let budget = replay.budget_beside_weights()?;
    let (mut ledger, mut free) = (Ledger::new(&Polynomial::default(), replay.scale, budget), vec![]);
    ledger.add(&[], replay.polynomial.constant);
    for (monomial, mut ticks) in replay.polynomial.terms() {
        free.clear();
        for &variable in monomial {
            match replay.fixed(variable as usize) {
                Some(value) => ticks = if value { ticks } else { -ticks },
                None => free.push(variable),
            }
        }
        ledger.add(&free, ticks);
    }
    for index in 0..replay.weights.len() {
        let (weight, constraint) = (replay.weights[index], || replay.problem.constraint(index));
        let can_be = |verdict| constraint().can_be(verdict, |variable| replay.fixed(variable));
        if weight != 0 && !(can_be(true) && can_be(false)) {
            ledger.add(&[], if can_be(true) { 0 } else { -weight });
            Arc::make_mut(&mut replay.weights)[index] = 0;
        }
    }
    replay.polynomial = ledger.finish()?;
    Ok(())
}
