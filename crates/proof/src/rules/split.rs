//! A feasible assignment meets the condition or fails it, so it costs at least the lesser of the two cases'
//! bounds. If negating every variable changes nothing and nothing is fixed, a literal's false case mirrors
//! its true one. The bound is rounded down on its way into ticks.

use std::sync::Arc;

use squarecert_model::Polynomial;

use super::inequality::Linear;
use crate::rejection::{require, required};
use crate::step::{Condition, Inequality};
use crate::{Closed, Fault, Replay};

pub fn cases(replay: &Replay, condition: &Condition) -> Result<Vec<Replay>, Fault> {
    if let Condition::Sum(_) = condition {
        replay.budget().reserve(2.0 * (replay.problem_bytes() + size_of_val(&replay.weights[..]) as f64))?;
    }
    let case = |holds: bool| {
        let mut case = replay.clone();
        match condition {
            &Condition::Variable(variable) => {
                replay.require_variables(&[variable])?;
                require!(replay.fixed(variable as usize).is_none(), "variable {variable} is already fixed");
                case.fixed_mut()[variable as usize] = Some(holds);
            }
            Condition::Sum(inequality) => {
                let linear = Linear::read(replay, inequality)?;
                if holds { linear } else { linear.negated() }.impose(&mut case)?;
            }
        }
        Ok(case)
    };
    [true, false].into_iter().map(case).collect()
}

pub fn is_mirrored(replay: &Replay, condition: &Condition) -> bool {
    let is_literal = match condition {
        Condition::Variable(_) => true,
        Condition::Sum(Inequality { terms, least }) => {
            *least == 1 && matches!(&terms[..], [(1, factors)] if factors.len() == 1)
        }
    };
    is_literal && replay.facts.fixed.iter().all(Option::is_none) && replay.problem.is_mirrored()
}

pub fn join(replay: &mut Replay, cases: &[Closed]) -> Result<(), Fault> {
    let Some(least) = cases.iter().filter_map(Closed::least_cost).min() else {
        replay.facts.infeasible = true;
        return Ok(());
    };
    (replay.has_objective, replay.scale) = (true, replay.costs.scale);
    replay.polynomial = Polynomial::default();
    let ticks = replay.scale.weight_of_integer(least - replay.problem.offset());
    replay.polynomial.constant = -required(ticks, "a bound is too weak")?;
    replay.weights = Arc::new(vec![0; replay.weights.len()]);
    Ok(())
}
