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

mod conclusion;
mod document;
mod floats;
mod ledger;
mod psd;
pub mod recipe;
mod rejection;
mod replay;
mod rules;
pub mod step;

pub use conclusion::{Assurance, Verified};
pub use document::{Proof, UnreadableProof};
pub use floats::Floats;
pub use psd::{chebyshev_advance, chebyshev_steps};
pub use rejection::{Fault, Rejection};
pub use replay::{Limits, Replay, Shared};
pub use rules::enumerate::MAX_ENUMERATED;

pub use rules::slack::Slack;
pub use rules::spectral::Draft;
pub use step::Step;

/// Replays a proof on a problem, and accepts if that gives at least the bound that the proof claims.
pub fn check(problem: impl Shared, proof: &Proof, limits: &Limits) -> Result<Verified, Rejection> {
    let problem = problem.share();
    let verified = Replay::new(&problem, limits.clone()).apply_all(&proof.steps)?.conclude()?;
    let claimed = match (verified.bound(), proof.bound) {
        (None, _) => return Ok(verified),
        (Some(bound), Some(claim)) if problem.sense().at_least_as_tight(bound, claim) => return Ok(verified),
        (_, Some(claim)) => claim.to_string(),
        (_, None) => "infeasibility".to_owned(),
    };
    let reason =
        format!("the steps prove {}, but the proof claims {claimed}", verified.bound().unwrap_or_default());
    Err(Rejection { step: proof.steps.len() + 1, rule: "conclusion", fault: Fault::Invalid(reason) })
}
