//! Stored proofs of version 1 claim their bound to the last digit, and that digit came from the rounding
//! errors of the processor and the program that made them. Such a claim may be missed by a hair. What is
//! reported is still only the bound that was verified.

use squarecert_model::{Decimal, Problem};

use crate::step::Test;
use crate::{Proof, Step};

/// The hair, as a share of the sum of the absolute weights.
const LEEWAY: f64 = 1e-12;

/// Whether a claim beyond the verified bound is near enough to it.
pub fn excuses(problem: &Problem, proof: &Proof, bound: Decimal, claim: Decimal) -> bool {
    let total: f64 = problem.constraints().map(|constraint| constraint.weight.unsigned_abs() as f64).sum();
    let places = bound.places.max(claim.places);
    let miss = (bound.units_at(places).zip(claim.units_at(places)))
        .and_then(|(bound, claim)| bound.checked_sub(claim))
        .map(|units| Decimal { units, places }.to_f64().abs());
    let near = miss.is_some_and(|miss| miss < LEEWAY * total * problem.value(1).to_f64().abs());
    near && proof.version == 1
        && proof.steps().is_ok_and(|steps| steps.iter().any(|step| rounding_varies(step)))
}

fn rounding_varies(step: &Step) -> bool {
    match step {
        Step::Gram(_) | Step::Slack(_) => true,
        Step::Spectral(spectral) => !matches!(spectral.test, Test::Chebyshev { .. }),
        _ => false,
    }
}
