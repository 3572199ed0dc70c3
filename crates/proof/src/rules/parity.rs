//! If parity constraints sum to `0 = 1` over GF(2), then `Σ violated − 1 ≥ 0`, and `w ≥ 0` times that may be
//! added. It takes `w` from each constraint's weight, so no violation counts twice. A constraint of negative
//! weight enters as `1 − violated`, and a hard one as zero. Only integers are involved.

use std::collections::HashSet;
use std::sync::Arc;

use squarecert_model::fourier::{Expander, MAX_EXPANDED_ARITY};

use crate::rejection::{require, required};
use crate::step::Contradiction;
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay, contradictions: &[Contradiction]) -> Result<(), Fault> {
    let mut ledger = replay.ledger_within(replay.budget_beside_weights()?);
    let mut weights = replay.weights.to_vec();
    let mut expander = Expander::default();
    for Contradiction { constraints, weight } in contradictions {
        let spent = replay.scale.whole_weight(*weight)?;
        // Each constraint holds when its ±monomial is +1, so a product of −1 is a contradiction.
        let (mut product, mut negative, mut all_hard) = (HashSet::new(), false, true);
        for &index in constraints {
            replay.limits.deadline.check()?;
            let constraint = replay.constraint(index)?;
            let (monomial, sign) =
                required(parity_of(replay, &mut expander, index), "a constraint is not a parity")?;
            let negated = !constraint.hard && weights[index] < 0;
            for variable in monomial {
                if !product.remove(&variable) {
                    product.insert(variable);
                }
            }
            negative ^= sign != negated;
            all_hard &= constraint.hard;
            if !constraint.hard {
                ledger.spend(&mut weights[index], spent)?;
            }
        }
        require!(negative && product.is_empty(), "the constraints do not sum to 0 = 1");
        ledger.add(&[], -spent);
        replay.facts.infeasible |= all_hard;
    }
    replay.polynomial = ledger.finish()?;
    replay.weights = Arc::new(weights);
    Ok(())
}

/// The monomial of a constraint that holds exactly when that monomial has one sign, and whether that sign is
/// −1.
fn parity_of(replay: &Replay, expander: &mut Expander, index: usize) -> Option<(Vec<u32>, bool)> {
    // `1 − 2·violated` is ±1 everywhere, so if it has a single term, that term is ± a monomial.
    let mut terms = vec![];
    let mut constant = 1.0;
    let fixed = |variable| replay.fixed(variable);
    let expanded = expander.expand(
        replay.problem.constraint(index),
        fixed,
        MAX_EXPANDED_ARITY,
        |monomial, top, bits| {
            if monomial.is_empty() {
                constant -= 2.0 * f64::from(top) / f64::from(1 << bits);
            } else {
                terms.push((monomial.to_vec(), top > 0));
            }
        },
    );
    if constant != 0.0 {
        terms.push((vec![], constant < 0.0));
    }
    terms.pop().filter(|_| expanded && terms.is_empty())
}
