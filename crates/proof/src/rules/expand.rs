//! Replaces `−weight · violated` by its Fourier expansion, which is the same function. Weights are multiples
//! of 2¹² ticks and denominators divide 2¹², so nothing is rounded.

use std::sync::Arc;

use squarecert_model::fourier::Expander;

use crate::{Fault, Replay};

/// Constraints between looks at the clock and the memory limit.
const BATCH: usize = 256;

pub fn apply(replay: &mut Replay, max_arity: usize) -> Result<(), Fault> {
    let mut ledger = replay.ledger_within(replay.budget_beside_weights()?);
    let mut kept = vec![0; replay.weights.len()];
    let mut expander = Expander::default();
    for (index, &weight) in replay.weights.iter().enumerate() {
        if index % BATCH == 0 {
            replay.limits.deadline.check()?;
            ledger.check()?;
        }
        let fixed = |variable| replay.fixed(variable);
        let emit = |monomial: &[u32], top: i32, bits: u32| {
            ledger.add(monomial, -(weight >> bits) * i128::from(top));
        };
        if weight != 0 && !expander.expand(replay.problem.constraint(index), fixed, max_arity, emit) {
            kept[index] = weight;
        }
    }
    replay.polynomial = ledger.finish()?;
    replay.weights = Arc::new(kept);
    Ok(())
}
