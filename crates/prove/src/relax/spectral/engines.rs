//! The spectral certificate as two engines: its lowest levels, and those above.

use super::{Reach, balance, capping};
use crate::engine::{Engine, Need, Prospect, Work};
use crate::relax::{cheapest_relaxation, expand_with_penalties, expansion};
use crate::residual::Residual;
use crate::schedule::cost::SECONDS;
use crate::task::Task;

/// Below this many constraints per variable a formula is far from any spectral refutation.
const LEAST_DENSITY: f64 = 6.0;

fn prospect(residual: &Residual, share: f64) -> Option<Prospect> {
    let profile = residual.profile;
    let weighted = if profile.is_decision() { profile.hard } else { profile.soft - profile.linear };
    let dense =
        weighted as f64 >= LEAST_DENSITY * residual.variables() as f64 || 2 * profile.parities > weighted;
    let need = Need::new(SECONDS.added_term * residual.size(), 0.0);
    let suits = !profile.is_quadratic() || profile.is_decision();
    suits.then_some(Prospect::of_bound(need, if dense { share } else { 0.25 * Prospect::OUTSIDER }))
}

pub struct Spectral;

impl Engine for Spectral {
    fn name(&self) -> &'static str {
        "spectral"
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        prospect(residual, Prospect::LIKELY)
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async { _ = lowest(task).await })
    }
}

async fn lowest(task: &mut Task) -> Option<()> {
    let (replay, base) = (expansion::unexpanded(task)?, expansion::objective(task).await?);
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
        let penalised = expand_with_penalties(task).await?;
        cheapest_relaxation(task, &penalised).await;
    }
    Some(())
}

pub struct Kikuchi;

impl Engine for Kikuchi {
    fn name(&self) -> &'static str {
        "higher Kikuchi levels"
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        prospect(residual, Prospect::OUTSIDER)
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async {
            if let Some(base) =
                expand_with_penalties(task).await.filter(|base| base.polynomial().degree() > 2)
            {
                super::prove(task, &base, Reach::Higher).await;
            }
        })
    }
}
