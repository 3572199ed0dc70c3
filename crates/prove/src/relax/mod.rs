//! Engines that bound a convex relaxation, and what they share.

pub mod certify;
mod clique_cover;
pub mod cuts;
pub mod expansion;
mod lp;
mod majorant;
pub mod mixing;
mod penalty;
pub mod sdp;
mod simplex;
pub mod sos;
pub mod spectral;
pub mod textbook;

use squarecert_proof::Replay;

use crate::task::Task;
pub use clique_cover::CliqueCover;
pub use cuts::{CycleProgram, Semidefinite};
pub use lp::LinearProgram;
pub use majorant::Majorants;
pub use sos::SumsOfSquares;
use spectral::Reach;
pub use spectral::engine::Spectral;

/// The polynomial for provers that cannot choose multipliers: hard constraints are in it with fixed weights.
pub async fn expand_with_penalties(task: &mut Task) -> Option<Replay> {
    let (start, profile) = (task.residual.start.clone(), task.residual.profile);
    if profile.hard > 0 && !profile.is_decision() {
        penalty::penalised(task, &start).await
    } else {
        expansion::objective(task).await
    }
}

/// The degree-2 SDP or the joint spectral certificate, whichever holds the polynomial.
async fn cheapest_relaxation(task: &mut Task, base: &Replay) {
    if base.polynomial().degree() <= 2 {
        sdp::prove(task, base).await;
    } else {
        spectral::prove(task, base, Reach::Lowest).await;
    }
}
