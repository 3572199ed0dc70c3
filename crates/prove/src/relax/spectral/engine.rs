//! The spectral certificate as an engine: on reweighted constraints, at its lowest levels, and then above.

use super::{Reach, balance, capping};
use crate::engine::{Engine, Need, Prospect, Work};
use crate::relax::{cheapest_relaxation, expand_with_penalties, expansion};
use crate::residual::Residual;
use crate::schedule::cost::SECONDS;
use crate::task::Task;

/// Below this many constraints per variable a formula is far from any spectral refutation.
const LEAST_DENSITY: f64 = 6.0;

pub struct Spectral;

impl Engine for Spectral {
    fn name(&self) -> &'static str {
        "spectral"
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let profile = residual.profile;
        let weighted = if profile.is_decision() { profile.hard } else { profile.soft - profile.linear };
        let dense = weighted as f64 >= LEAST_DENSITY * residual.variables() as f64;
        // Until it has a prediction, it must not be taken for an engine that trails.
        let share = if dense { 2.0 * Prospect::LIKELY } else { 0.25 * Prospect::OUTSIDER };
        let need = Need::new(if dense { 0.0 } else { SECONDS.added_term * residual.size() }, 0.0);
        (!profile.is_quadratic() || profile.is_decision()).then_some(Prospect::of_bound(need, share))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async { _ = prove(task).await })
    }
}

async fn prove(task: &mut Task) -> Option<()> {
    let (replay, mut base) = (expansion::unexpanded(task)?, expansion::objective(task).await?);
    if base.polynomial().degree() > 2 {
        let capped = capping::capped(task, &replay).await;
        let capped_base = match &capped {
            Some(capped) => expansion::expand(task, capped).await,
            None => None,
        };
        balance::refute(task, capped.as_ref().unwrap_or(&replay), capped_base.as_ref().unwrap_or(&base))
            .await;
        if let Some(capped_base) = capped_base {
            cheapest_relaxation(task, &capped_base).await;
        }
    }
    cheapest_relaxation(task, &base).await;
    if task.residual.profile.hard > 0 && base.has_objective() {
        base = expand_with_penalties(task).await?;
        cheapest_relaxation(task, &base).await;
    }
    // On a cubic objective a sum of squares beats higher levels wherever those fit.
    if base.polynomial().degree() > 3 {
        super::prove(task, &base, Reach::Higher).await;
    }
    Some(())
}
