//! One method that the user named, run to convergence and followed by a brief search.

use squarecert_proof::Replay;

use crate::engine::{Engine, Need, Prospect, Width, Work};
use crate::relax::spectral::{self, Reach};
use crate::relax::{self, cuts, expansion, sdp, sos, textbook};
use crate::residual::Residual;
use crate::task::Task;
use crate::{Method, Refusal, logic, primal};

pub struct Named;

impl Engine for Named {
    fn name(&self) -> &'static str {
        "the named method"
    }

    fn prospect(&self, _: &Residual) -> Option<Prospect> {
        Some(Prospect::of_bound(Need::default().on(Width::All), Prospect::LIKELY))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async {
            if let Err(refusal) = run(task).await {
                task.refuse(refusal);
            }
        })
    }
}

async fn run(task: &mut Task) -> Result<(), Refusal> {
    let method = task.options.method;
    if method == Method::Gauss {
        logic::gauss::prove(task, 0.6 * task.time_left()).await;
    } else if let Some(base) = relax::expand_with_penalties(task).await {
        let degree = base.polynomial().degree();
        if degree > 2 {
            // A certificate may take all of the time.
            primal::glance(task).await;
        }
        let profile = task.residual.profile;
        match method {
            Method::Textbook => textbook::prove(task, &base).await,
            Method::Spectral { level: Some(level) } if level != 1 => {
                spectral::prove_at_level(task, &base, level).await?
            }
            Method::Spectral { level: None } if degree > 2 => {
                spectral::prove(task, &base, Reach::Lowest).await
            }
            Method::Sos { degree: wanted } if wanted.unwrap_or(degree) > 2 => {
                sos::prove_at_degree(task, &base, wanted).await?
            }
            _ if profile.hard + profile.sums > 0 => _ = with_multipliers(task).await,
            // Its own rounding is all the search that is needed.
            _ if sdp::prove(task, &base).await => return Ok(()),
            _ => {}
        }
    }
    primal::glance(task).await;
    Ok(())
}

/// Degree 2, with the best multipliers for the constraints that are not in the polynomial.
async fn with_multipliers(task: &mut Task) -> Option<()> {
    let base: Replay = expansion::objective(task).await?;
    sdp::prove(task, &base).await;
    let quadratic = expansion::quadratic_part(task).await?;
    cuts::prove_with_constraints(task, &quadratic).await
}
