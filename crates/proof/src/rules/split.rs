//! A feasible assignment has the variable true or false, so it costs at least the lesser of the two cases'
//! bounds. Each case is a whole proof, for the problem with one more hard constraint. If negating every
//! variable changes nothing, the false case mirrors the true one. The bound is rounded down on its way into
//! ticks.

use std::sync::Arc;

use squarecert_model::{Literal, Polynomial};

use crate::ledger::Ledger;
use crate::rejection::{require, required};
use crate::step::Split;
use crate::{Assurance, Fault, Limits, Replay};

/// What a case's copy of the problem and of its weights takes, per constraint and per literal.
const BYTES_PER_COPY: (usize, usize) = (64, 4);

pub fn apply(replay: &mut Replay, Split { variable, cases }: &Split) -> Result<(), Fault> {
    require!(replay.steps.is_empty(), "only the first step may split");
    replay.require_variables(&[*variable])?;
    let problem = replay.problem.clone();
    require!(cases.len() == 2 || (cases.len() == 1 && problem.is_mirrored()), "a case is missing, or extra");
    let bytes = BYTES_PER_COPY.0 * problem.constraint_count() + BYTES_PER_COPY.1 * problem.literal_count();
    replay.limits.reserve(bytes as f64)?;
    let limits = Limits { memory: replay.limits.memory - bytes as u64, ..replay.limits.clone() };

    let mut costs = vec![];
    for (value, steps) in [true, false].into_iter().zip(cases) {
        let case = Arc::new((*problem).clone().assuming(Literal::new(*variable, value)));
        let mut start = Replay::new(&case, limits.clone());
        start.randomized_tests = replay.randomized_tests.clone();
        let verified = start.apply_all(steps).and_then(|end| end.conclude());
        let verified = verified.map_err(|rejection| match rejection.fault {
            Fault::Invalid(_) => Fault::Invalid(format!("with variable {variable} {value}, {rejection}")),
            fault => fault,
        })?;
        if verified.assurance() == Assurance::Randomized {
            replay.assurance = Assurance::Randomized;
        }
        costs.extend(verified.least_cost());
    }
    let Some(least) = costs.into_iter().min() else {
        replay.infeasible = true;
        return Ok(());
    };
    let mut ledger = Ledger::new(&Polynomial::default(), replay.scale);
    ledger.add(
        &[],
        -required(replay.scale.weight_of_integer(least - problem.offset()), "a bound is too weak")?,
    );
    replay.polynomial = ledger.finish()?;
    replay.weights = Arc::new(vec![0; replay.weights.len()]);
    Ok(())
}
