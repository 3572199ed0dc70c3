//! When a run may end, and what that asks of each residual.

use squarecert_model::{Decimal, Problem};

use crate::incumbent::{Enough, Incumbent};
use crate::presolve::Presolved;
use crate::{Goal, Options, Stop};

/// Why the run may end with this known of the whole problem, if it may.
pub fn reached(presolved: &Presolved, options: &Options, whole: &Incumbent) -> Option<Stop> {
    let (problem, best) = (presolved.problem(), whole.best_cost());
    let Some(least) = whole.least_cost() else { return Some(Stop::Solved) };
    let decided = match options.goal {
        Goal::Refute if presolved.has_hard => best.is_some(),
        Goal::Refute => least > problem.offset(),
        Goal::Optimise => false,
    };
    let (sense, bound) = (problem.sense(), problem.value(least));
    let within_gap = |share| best.is_some_and(|best| least >= gap_bound(best, share));
    let good = |value| best.is_some_and(|best| sense.at_least_as_tight(value, problem.value(best)));
    [
        (decided || best.is_some_and(|best| best <= least), Stop::Solved),
        (options.target.is_some_and(|target| sense.at_least_as_tight(bound, target)), Stop::Target),
        (options.gap.is_some_and(within_gap), Stop::Gap),
        (options.stop_at.is_some_and(good), Stop::Value),
    ]
    .into_iter()
    .find_map(|(met, stop)| met.then_some(stop))
}

/// The same from what is known of the residuals. If the run goes on, `enough` becomes what each residual
/// would have to reach for it to end with the others as they are.
pub fn review(
    presolved: &Presolved,
    options: &Options,
    known: &[Incumbent],
    enough: &mut [Enough],
) -> Option<Stop> {
    if options.wants_convergence() {
        return None;
    }
    let early = options.target.is_some() || options.gap.is_some() || options.stop_at.is_some();
    let mut closed =
        known.iter().map(|known| (known.least_cost().is_none(), known.is_settled(Enough::default())));
    if !early
        && options.goal == Goal::Optimise
        && !closed.clone().all(|part| part.1)
        && !closed.any(|part| part.0)
    {
        return None;
    }
    let (problem, whole) = (presolved.problem(), presolved.compose(known));
    if let Some(stop) = reached(presolved, options, &whole) {
        return Some(stop);
    }
    let refuting = options.goal == Goal::Refute && !presolved.has_hard;
    let bounds = [
        options.target.map(|target| cost_of(problem, target, true)),
        options.gap.zip(whole.best_cost()).map(|(share, best)| gap_bound(best, share)),
        refuting.then(|| problem.offset() + 1),
    ];
    let least = whole.least_cost()?;
    // The whole bound has moved up to its grid, which a part's gain may have to make up for first.
    let rounded = (least as f64 - whole.bound.closed.relaxation()).max(0.0);
    let bound_short = bounds.into_iter().flatten().min().map(|goal| goal.saturating_sub(least));
    let best_short = options
        .stop_at
        .zip(whole.best_cost())
        .map(|(value, best)| best.saturating_sub(cost_of(problem, value, false)));
    for ((enough, known), residual) in enough.iter_mut().zip(known).zip(&presolved.residuals) {
        let inside = |short: i128| short.saturating_mul(residual.scale.recip() as i128);
        let spare = if presolved.is_reduced() { (rounded / residual.scale - 1e-3).ceil() as i128 } else { 0 };
        enough.bound = known
            .least_cost()
            .zip(bound_short)
            .map(|(least, short)| least.saturating_add(inside(short)).saturating_add(spare));
        enough.best =
            known.best_cost().zip(best_short).map(|(best, short)| best.saturating_sub(inside(short)));
    }
    None
}

/// The least bound that leaves a gap of at most this share of the best cost.
fn gap_bound(best: i128, share: f64) -> i128 {
    best.saturating_sub((share * best.unsigned_abs() as f64) as i128)
}

/// A value of the file's objective as a whole cost, rounded up or down.
fn cost_of(problem: &Problem, value: Decimal, up: bool) -> i128 {
    let Decimal { units: sign, places } = problem.value(1);
    if let Some(units) = value.units_at(places).filter(|_| value.places <= places) {
        return units.saturating_mul(sign);
    }
    let cost = value.to_f64() / problem.value(1).to_f64();
    (if up { cost.ceil() } else { cost.floor() }) as i128
}
