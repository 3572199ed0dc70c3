//! Exhaustive search. The checker does the search; this file picks the components.

use squarecert_proof::{MAX_ENUMERATED, Step};

use crate::engine::{Engine, Need, Prospect, Width, Work};
use crate::presolve::{components, restore};
use crate::relax::expansion;
use crate::residual::Residual;
use crate::schedule::cost::{self, SECONDS};
use crate::task::Task;

const NAME: &str = "enumeration";

/// From this many variables the checker spreads the points over all threads.
const PARALLEL_VARIABLES: usize = 18;

pub struct Enumeration;

impl Engine for Enumeration {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        (residual.variables() <= MAX_ENUMERATED)
            .then(|| Prospect::of_bound(Need::default(), Prospect::LIKELY))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async { _ = enumerate(task).await })
    }
}

async fn enumerate(task: &mut Task) -> Option<()> {
    let start = task.residual.start.clone();
    let base = if task.residual.profile.is_decision() { start } else { expansion::objective(task).await? };
    let sets = components(&base);
    let pending =
        task.residual.profile.hard > 0 || (0..task.problem.constraint_count()).any(|j| base.weight(j) != 0.0);
    let points: f64 = sets.iter().map(|set| (set.len() as f64).exp2()).sum();
    let seconds = points * if pending { SECONDS.constrained_point } else { SECONDS.polynomial_point };
    let need = match task.problem.variables() {
        PARALLEL_VARIABLES.. => Need::new(seconds / cost::speed_up(), 0.0).on(Width::All),
        _ => Need::new(seconds, 0.0),
    };
    if need.seconds > task.time_left() {
        task.hurry();
        return None;
    }
    task.promise_to_settle();
    task.reserve(need).await;
    let solved = task.extend(&base, [Step::Enumerate(sets), Step::Substitute])?;
    let mut values = vec![false; task.problem.variables()];
    restore(&solved, &mut values);
    task.offer_assignment(&values);
    task.offer(&solved, NAME);
    Some(())
}
