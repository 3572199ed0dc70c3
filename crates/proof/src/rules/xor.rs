//! If at each point where an xor fails some of a few constraints does, then `violated_xor ≤ Σ violated_j`. So
//! the xor is hard if they all are, and otherwise it may take a weight that each soft one gives up. Only
//! integers are involved.

use std::sync::Arc;

use squarecert_model::Predicate;
use squarecert_model::fourier::MAX_EXPANDED_ARITY;

use crate::ledger::MAX_TICKS;
use crate::rejection::require;
use crate::step::ImpliedXor;
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay, xors: &[ImpliedXor]) -> Result<(), Fault> {
    let mut values = replay.facts.fixed.to_vec();
    values.resize(replay.problem.variables(), None);
    for ImpliedXor { constraints, literals, weight } in xors {
        let (literals, weight) = (replay.literals(literals)?, replay.scale.whole_weight(*weight)?);
        let distinct =
            |at: usize| literals[..at].iter().all(|other| other.variable() != literals[at].variable());
        require!(literals.len() <= MAX_EXPANDED_ARITY, "an xor has over {MAX_EXPANDED_ARITY} literals");
        require!((0..literals.len()).all(distinct), "an xor repeats a variable");
        let reasons =
            constraints.iter().map(|&index| replay.constraint(index)).collect::<Result<Vec<_>, _>>()?;
        for point in (0..1u32 << literals.len()).filter(|point| point.count_ones() % 2 == 0) {
            replay.limits.deadline.check()?;
            for (bit, literal) in literals.iter().enumerate() {
                values[literal.variable()] = Some((point >> bit & 1 == 1) == literal.is_positive());
            }
            let excluded = reasons.iter().any(|reason| !reason.can_be(true, |variable| values[variable]));
            require!(excluded, "the constraints allow an even number of the literals to be true");
        }
        literals.iter().for_each(|literal| values[literal.variable()] = replay.fixed(literal.variable()));
        let soft: Vec<usize> = constraints.iter().zip(reasons).filter(|r| !r.1.hard).map(|r| *r.0).collect();
        for &index in &soft {
            let left = &mut Arc::make_mut(&mut replay.weights)[index];
            *left -= weight;
            require!(left.unsigned_abs() <= MAX_TICKS, "a weight is too large");
        }
        replay.append(Predicate::Xor, &literals, (!soft.is_empty()).then_some(weight))?;
    }
    Ok(())
}
