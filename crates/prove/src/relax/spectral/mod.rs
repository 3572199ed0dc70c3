//! The joint, weighted spectral certificate: all Fourier levels in one matrix, whose norms then add roughly
//! in quadrature. Layouts are tried from the cheapest, and each only if it is predicted to beat what has been
//! measured.

pub mod balance;
pub mod capping;
pub mod engine;
pub mod plan;
mod weights;

use squarecert_model::Polynomial;
use squarecert_proof::Replay;

use crate::Refusal;
use crate::ceilings::pending_gain;
use crate::relax::certify::{Spectrum, Weighted, margin_for};
use crate::task::Task;
use plan::{Levels, Plan};

/// A plan this quick is tried unless it promises this many times more than the best, since structured input
/// is often far from the rule of thumb.
const QUICK: (f64, f64) = (0.02, 1.5);
/// A prediction may be this much too high.
const PREDICTION_SLACK: f64 = 1.03;

/// The relative margin above the eigenvalue lies in this range: as fine as a moment's work gives.
const MARGINS: (f64, f64) = (2e-6, 2e-3);
const MOMENT_SECONDS: f64 = 0.1;
/// The steps of Lanczos that take as long as one product of the test, with a little to spare: on a stored
/// matrix, and on an operator.
const STEPS_PER_PRODUCT: (f64, f64) = (2.0, 3.5);
/// The clock overrules a plan only if it calls for this many times the margin.
const CLEAR_EXCESS: f64 = 1.5;
/// Lanczos stops early if a sufficient bound is this many of its errors away. Thin spectral edges converge
/// slowly.
const ROOM_PER_ERROR: f64 = 4.0;
/// A claim this many times the eigenvalue is quick to check, so there is no need to lower the eigenvalue
/// first.
const COMFORT: f64 = 1.01;
/// Before slow work on the weights, a claim this many times the eigenvalue is checked, for an early stop to
/// show.
const INTERIM: f64 = 1.05;
/// The most seconds spent on optimising one matrix's weights.
const WEIGHT_SECONDS: f64 = 2.0;
/// How many Kikuchi levels above the lowest are considered.
const LEVELS_ABOVE: usize = 3;

/// Which layouts to try.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The lowest levels that hold the polynomial.
    Lowest,
    /// The same, stopping at the first bound that moves.
    Refutation,
    /// The Kikuchi levels above those.
    Higher,
}

/// What an estimate of a matrix's value is needed for, in cost units.
#[derive(Clone, Copy)]
pub struct Precision {
    /// A value above this is of no use.
    pub useless: f64,
    /// A value below this is all that is wanted.
    pub sufficient: f64,
    pub time_share: f64,
}

/// The plans for a polynomial, quickest first, each with the sum of the absolute values that it leaves out.
pub fn plans(polynomial: &Polynomial<f64>, levels_of: impl Fn(&Levels) -> Vec<Plan>) -> Vec<(Plan, f64)> {
    let mut plans = vec![];
    let mut left_out = 0.0;
    for level in polynomial.levels().rev().take_while(|level| level.degree() >= 2) {
        if let Some(levels) = Levels::of(&polynomial.select_degrees(|degree| degree <= level.degree())) {
            plans.extend(levels_of(&levels).into_iter().map(|plan| (plan, left_out)));
        }
        left_out += polynomial.select_degrees(|degree| degree == level.degree()).norm();
    }
    plans.sort_by(|a, b| a.0.seconds.total_cmp(&b.0.seconds));
    plans
}

impl Reach {
    pub fn plans(self, levels: &Levels) -> Vec<Plan> {
        let (lowest, squared) = (levels.lowest_level(), levels.lowest_squared_level());
        match self {
            Self::Higher => {
                (squared + 1..=squared + LEVELS_ABOVE).flat_map(|level| levels.plans_at(level)).collect()
            }
            // With a single even degree, the bordered form is the lowest Kikuchi level again.
            _ if levels.is_one_even_degree() => vec![levels.bordered()],
            _ => (lowest.max(2)..=squared)
                .flat_map(|level| levels.plans_at(level))
                .chain([levels.bordered()])
                .collect(),
        }
    }
}

pub async fn prove(task: &mut Task, base: &Replay, reach: Reach) {
    if !task.is_over() {
        let polynomial = base.polynomial();
        climb(task, base, polynomial.constant, plans(&polynomial, |levels| reach.plans(levels)), reach).await;
    }
}

/// How far above the mean the best of the lowest plans that fit is predicted to be.
pub fn predicted_loss(task: &Task, base: &Replay) -> f64 {
    let plans = plans(&base.polynomial(), |levels| Reach::Lowest.plans(levels)).into_iter();
    let losses = plans.filter(|(plan, _)| plan.fits(task)).map(|(plan, left_out)| plan.predicted + left_out);
    losses.fold(f64::INFINITY, f64::min)
}

/// Whether a plan would move the bound if it lost this factor times what is predicted.
pub fn would_refute(task: &Task, base: &Replay, factor: f64) -> bool {
    factor * predicted_loss(task, base)
        < task.useful_ceiling(base) - base.polynomial().constant - pending_gain(base)
}

/// The best form at the Kikuchi level that the user named.
pub async fn prove_at_level(task: &mut Task, base: &Replay, level: usize) -> Result<(), Refusal> {
    let polynomial = base.polynomial();
    if polynomial.degree() < 2 {
        return Ok(());
    }
    let mut plans = plans(&polynomial, |levels| levels.plans_at(level));
    let top = plans.iter().map(|(plan, _)| plan.layout.degrees.len()).max();
    plans.retain(|(plan, _)| Some(plan.layout.degrees.len()) == top);
    let Some((quickest, _)) = plans.first() else {
        return Err(Refusal(format!(
            "no Kikuchi matrix of level {level} exists for this problem; choose another level, or none"
        )));
    };
    if !plans.iter().any(|(plan, _)| plan.fits(task)) {
        let (memory, seconds) = (quickest.bytes / f64::from(1 << 30), quickest.seconds);
        return Err(Refusal(format!(
            "level {level} needs about {memory:.1} GiB and {seconds:.0} s; choose a lower level, or raise memory_limit and \
             time_limit{}",
            if task.options.exact { ", or allow the randomized test" } else { "" }
        )));
    }
    climb(task, base, polynomial.constant, plans, Reach::Lowest).await;
    Ok(())
}

async fn climb(task: &mut Task, base: &Replay, mean: f64, mut plans: Vec<(Plan, f64)>, reach: Reach) {
    let outside = mean + pending_gain(base);
    let useful = task.useful_ceiling(base);
    let mut least = if reach == Reach::Higher { task.proved_ceiling(base) - outside } else { f64::INFINITY };
    if plans.iter().any(|(plan, _)| plan.bytes <= task.memory() && plan.seconds > task.time_left()) {
        task.hurry();
    }
    plans.retain(|(plan, _)| plan.fits(task));
    let promise = |(plan, left_out): &(Plan, f64)| plan.predicted + left_out;
    for (index, candidate @ (plan, left_out)) in plans.iter().enumerate() {
        // What cannot move the bound is worth a moment, to say how far off it was, and only if nothing else
        // is better.
        let hopeless = promise(candidate) > PREDICTION_SLACK * (useful - outside);
        let rivals = if hopeless { &plans[..] } else { &plans[index..] };
        let outdone = rivals.iter().any(|rival| {
            PREDICTION_SLACK * promise(rival) < promise(candidate)
                && (hopeless || rival.0.seconds < 2.0 * plan.seconds)
        });
        let stale = PREDICTION_SLACK * promise(candidate) > least
            || (hopeless && plan.seconds > 1.0 && reach != Reach::Lowest);
        let moved = reach == Reach::Refutation && task.useful_ceiling(base) < useful;
        let cheap_gamble = plan.seconds <= QUICK.0
            && plans.iter().all(|rival| promise(candidate) <= QUICK.1 * promise(rival));
        if (!cheap_gamble && (outdone || stale)) || moved || !plan.fits(task) {
            continue;
        }
        if base.has_objective() {
            task.promise(task.flipped(outside + promise(candidate)));
        }
        if let Some(value) = attempt(task, base, plan, outside + left_out, reach).await {
            task.report_ceiling(base, outside + left_out + value);
            task.note_ceiling(mean, outside + left_out + value);
            least = least.min(left_out + value).min(promise(candidate));
        }
    }
}

/// Builds one matrix, and checks its bound if that is an improvement. Returns the estimate of its value.
async fn attempt(task: &mut Task, base: &Replay, plan: &Plan, rest: f64, reach: Reach) -> Option<f64> {
    let draft = plan.draft(task, base).await?;
    let useless = task.proved_ceiling(base) - rest;
    let sufficient =
        if reach == Reach::Refutation { task.useful_ceiling(base) } else { task.sufficient_ceiling(base) }
            - rest;
    let precision = Precision { useless, sufficient, time_share: 0.8 };
    let mut weighted = Weighted::new(&draft, weights::from_energies(task, draft.matrix())?.into_iter());
    let (mut spectrum, mut lambda) = estimate(task, &weighted, precision).await?;
    // Better weights are worth a few per cent. They get more time if that could move the bound at all.
    let comfortable = weighted.value(COMFORT * spectrum.top);
    let decisive = comfortable >= useless.min(task.useful_ceiling(base) - rest);
    let seconds = (WEIGHT_SECONDS * if decisive { 5.0 } else { 1.0 }).min(0.3 * task.time_left());
    let improvable = comfortable >= sufficient && weighted.value(0.9 * spectrum.top) < useless;
    let slow = weights::FLATTENING_PRODUCTS * weighted.product_seconds() > MOMENT_SECONDS;
    let (interim, mut to_beat) = (lambda.max(INTERIM * spectrum.top), useless);
    if improvable
        && slow
        && !task.options.bound_first()
        && weighted.value(interim) < useless
        && let Some(proved) = weighted.certify(task, spectrum, interim, false).await
    {
        task.offer(&proved, &plan.name);
        to_beat = weighted.value(interim);
    }
    if improvable && let Some(weights) = weights::improved(task, &weighted, spectrum, seconds).await {
        let optimised = Weighted::new(&draft, weights.into_iter());
        let estimate = estimate(task, &optimised, precision).await?;
        if optimised.value(estimate.0.top + estimate.0.error) < weighted.value(spectrum.top + spectrum.error)
        {
            (weighted, (spectrum, lambda)) = (optimised, estimate);
        }
    }
    if weighted.value(lambda) < to_beat
        && let Some(proved) = weighted.certify(task, spectrum, lambda, true).await
    {
        task.offer(&proved, &plan.name);
    }
    Some(weighted.value(spectrum.top + spectrum.error))
}

/// The planned margin, or a wider one if Lanczos was so slow that the test would not end in `seconds`, and so
/// would prove nothing.
fn margin_by_clock(planned: f64, weighted: &Weighted<'_>, spectrum: &Spectrum, seconds: f64) -> f64 {
    let steps =
        if weighted.draft.matrix().stored().is_some() { STEPS_PER_PRODUCT.0 } else { STEPS_PER_PRODUCT.1 };
    let excess = margin_for(seconds / (steps * spectrum.step_seconds)) / planned;
    // In whole doublings, so that the result rarely depends on the machine's mood.
    if excess > CLEAR_EXCESS { planned * excess.log2().ceil().exp2() } else { planned }
}

/// The spectrum, and the `λ` to claim: as tight as the time allows, or just sufficient if that saves real
/// time.
pub async fn estimate(
    task: &mut Task,
    weighted: &Weighted<'_>,
    precision: Precision,
) -> Option<(Spectrum, f64)> {
    let seconds = weighted.product_seconds();
    // Lanczos and the test take about the same number of products.
    let coarsest = margin_for(0.5 * precision.time_share * task.time_left() / seconds);
    let quick = margin_for(MOMENT_SECONDS / seconds);
    let planned = quick.clamp(MARGINS.0, MARGINS.1).max(coarsest);
    let deadline = task.deadline.clone();
    let margin = |s: &Spectrum| margin_by_clock(planned, weighted, s, deadline.remaining());
    let (useless, sufficient) = (weighted.lambda(precision.useless), weighted.lambda(precision.sufficient));
    let sufficient = sufficient - 1e-6 * sufficient.abs();
    let roomy = |s: &Spectrum| {
        quick > planned && sufficient - s.top > (ROOM_PER_ERROR * s.error).max(s.error + planned * s.top)
    };
    let spectrum = weighted
        .spectrum(task, &[], |s| {
            (s.error < 0.5 * margin(s) * s.top && s.steps as f64 > 0.5 / margin(s).sqrt())
                || roomy(s)
                || (s.top > useless && s.error < 0.01 * s.top)
        })
        .await?;
    let claim = |margin: f64| spectrum.top + spectrum.error + margin * spectrum.top;
    let margin = margin(&spectrum);
    if margin > planned {
        task.hurry();
    }
    // Haste is no reason to give up more than half of the gain.
    let tight = claim(margin).min(claim(planned).midpoint(useless)).max(claim(planned));
    // A finer margin than planned is worth its time if it ends the run.
    let within_reach = sufficient > claim(coarsest.max(MARGINS.0));
    Some((
        spectrum,
        if roomy(&spectrum) || (within_reach && sufficient < tight) { sufficient } else { tight },
    ))
}
