//! The proof format and its checker. `docs/proof-format.md` is the specification.
//!
//! The checker bounds `f = offset − cost` from above. It keeps a function
//!
//! ```text
//! F(x) = polynomial(x) − Σ weight_j · violated_j(x)
//! ```
//!
//! with the invariant `f(x) ≤ F(x)` for every feasible `x`. At the start the polynomial is zero and the
//! weights are the file's. Each [`Step`] changes `F` and keeps the invariant. At the end every monomial is
//! worth at most its coefficient's absolute value, which gives a number, and only that number makes a
//! [`Verified`].

mod block;
mod chains;
mod conclusion;
mod document;
mod floats;
mod ledger;
mod leeway;
mod lrat;
mod memory;
mod migration;
mod psd;
pub mod recipe;
mod rejection;
mod replay;
mod rules;
pub mod step;
mod stream;
mod transcript;

pub use block::Block;
pub use chains::Chains;
pub use conclusion::{Assurance, Closed, Verified};
pub use document::{MAX_STEP_BYTES, Proof, UnreadableProof};
pub use floats::Floats;
pub use psd::{chebyshev_advance, chebyshev_steps};
pub use rejection::{Fault, Rejection};
pub use replay::{Limits, Replay, Shared};
pub use rules::eliminate::{Eliminated, MAX_WIDTH};
pub use rules::enumerate::MAX_ENUMERATED;
pub use rules::slack::Slack;
pub use rules::spectral::Draft;
pub use step::Step;
pub use transcript::Spool;

/// Replays a proof on a problem, and accepts if that gives at least the bound that the proof claims.
pub fn check(problem: impl Shared, proof: &Proof, limits: &Limits) -> Result<Verified, Rejection> {
    let problem = problem.share();
    let mut start = Replay::in_version(problem.clone(), limits.clone(), proof.version);
    start.transcript = None;
    let (end, steps) = stream::replay(start, proof)?;
    let mut verified = end.conclude().map_err(|rejection| Rejection { step: steps + 1, ..rejection })?;
    verified.proof.steps = proof.steps.clone();
    let claimed = match (verified.bound(), proof.bound) {
        (None, _) => return Ok(verified),
        (Some(bound), Some(claim)) if problem.sense().at_least_as_tight(bound, claim) => return Ok(verified),
        (Some(bound), Some(claim)) if leeway::excuses(&problem, proof, bound, claim) => {
            return Ok(verified);
        }
        (_, Some(claim)) => claim.to_string(),
        (_, None) => "infeasibility".to_owned(),
    };
    let reason =
        format!("the steps prove {}, but the proof claims {claimed}", verified.bound().unwrap_or_default());
    Err(Rejection { step: steps + 1, rule: "conclusion", fault: Fault::Invalid(reason) })
}
