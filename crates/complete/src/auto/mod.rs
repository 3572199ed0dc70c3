//! The automatic method: try models on held-out entries, keep the best, and refit it on everything.
//!
//! One CP model comes first, and ends the search if it is exact or leaves plain noise. Otherwise the
//! posterior over CP models is sampled and, on tensors small enough, blended with a Gaussian field.

mod blend;
pub(crate) mod structure;
mod survey;

use crate::completion::FEWEST_HELD_OUT;
use crate::holdout::{Plan, WANTED, transfer};
use crate::model::draws::{Draws, Estimate, values};
use crate::model::intervals::Calibration;
use crate::model::known::Known;
use crate::model::layout::Layout;
use crate::model::units::Units;
use crate::numbers::{mean_square, rmse};
use crate::rank_search::als::{self, Fit};
use crate::training::Training;
use crate::validation::{clearly_beats, truths};
use crate::{
    Completion, Context, Cp, Domain, Entries, Error, Kind, Model, Shards, Summary, Trial, posterior,
};
use blend::Blend;
use structure::Structure;
use survey::Survey;

/// Under a time limit, the share that goes to choosing a model. The rest is for the refit.
const CHOOSING_SHARE: f64 = 0.8;

/// Above this many multiply-adds per sweep, no blend is tried once one CP model has found no structure at
/// all.
const COSTLY_SWEEP: usize = 1_000_000_000;

/// A common scale is tried for slices of very different sizes if, measured on it, the model leaves this share
/// of their variance. Otherwise it would only cost the largest slices their accuracy.
const POOR_ON_COMMON_SCALE: f64 = 0.7;

/// The common scale is then adopted if it leaves at most this share of that error.
const UNITS_GAIN: f64 = 0.8;

/// What the folds decided. By default, to predict the mean.
#[derive(Default)]
struct Choice {
    /// The best single CP model.
    fit: Option<Fit>,
    blend: Option<Blend>,
    /// The chosen model's estimates of the held-out entries, and those entries' tuples and values.
    estimates: Vec<Estimate>,
    tuples: Vec<u32>,
    truths: Vec<f64>,
    is_exact: bool,
}

impl Choice {
    /// The mean square of the held-out errors, each rescaled for its tuple.
    fn error(&self, order: usize, rescale: impl Fn(&[u32], f64) -> f64) -> f64 {
        let misses = self.estimates.iter().zip(&self.truths).map(|(estimate, truth)| estimate.value - truth);
        mean_square(&Vec::from_iter(
            self.tuples.chunks(order).zip(misses).map(|(at, miss)| rescale(at, miss)),
        ))
    }
}

/// Whether one CP model fits two or more entries exactly, and predicts held-out ones as well.
pub(crate) fn is_exact(entries: &Entries, context: &Context) -> Result<bool, Error> {
    let plan = Plan::random(entries.len(), FEWEST_HELD_OUT, context.options.seed);
    Ok(Survey::run(entries, &Layout::whole(entries.shape()), None, &plan, context)?.is_exact())
}

/// Completes placed and merged entries, together with any on other machines. Without a plan, random entries
/// are held out.
pub(crate) fn complete(
    mut entries: Entries,
    layout: Layout,
    remote: Option<&dyn Shards>,
    plan: Option<Plan>,
    mut summary: Summary,
    context: &Context,
) -> Result<Completion, Error> {
    // Each fold costs a round trip to the shards.
    let wanted = if remote.is_some() { 1 } else { WANTED };
    let plan = plan.unwrap_or_else(|| Plan::random(entries.len(), wanted, context.options.seed));
    // A sample cannot vouch for the range of all the shards' values.
    let domain = if remote.is_some() { Domain::default() } else { Domain::of(&entries.values) };
    let (choice, units) = match entries.len() {
        1 => (Choice::default(), None),
        _ => choose_with_units(
            &mut entries,
            &layout,
            remote,
            &plan,
            &mut summary,
            &context.with_share(CHOOSING_SHARE),
        )?,
    };
    let Choice { fit, blend, estimates, tuples, truths, is_exact } = choice;
    let domain = if is_exact { Domain::default() } else { domain }.within(context.options.range);
    let mean = entries.mean();
    let calibration =
        Calibration::new(&estimates, &truths, &entries.values, mean, context.options.coverage());
    let training = Training::new(layout.unfolded(layout.orderings(entries)), remote)?;
    let mut cp = match fit {
        Some(fit) => {
            als::refit(&training, fit, &context.with_share(if blend.is_some() { 0.1 } else { 1.0 }))?
        }
        None => Cp::constant(training.shape(), mean),
    };
    if let Some(rank) = context.options.rank {
        cp = cp.plus(&Cp::zeros(&cp.shape, rank - cp.rank));
    }
    let best_cp = (!layout.is_unfolded()).then(|| cp.clone().with_average_rows());
    let most = posterior::full_rank(training.shape());
    let rank = blend.as_ref().map_or(if summary.model == Kind::Mean { 0 } else { cp.rank }, Blend::rank);
    // Spare components only widen a prior. No tensor of this shape has a higher rank.
    summary.rank = Some(rank.min(most));
    std::mem::take(&mut summary.trials)
        .into_iter()
        .for_each(|trial| summary.record(Trial { rank: trial.rank.min(most), ..trial }));
    let (draws, field) = match blend {
        Some(blend) => blend.refit(&training, context)?,
        None => (Draws::single(cp, rmse(&values(&estimates), &truths).powi(2), &training), None),
    };

    let model = Model { layout, units, draws, field, calibration, best_cp, domain, known: Known::default() };
    let held_out = model.report(&mut summary, &tuples, &estimates, &truths, context.options.rounded);
    // A few blocks may miss the large or sparse slices in which the gaps' errors are made.
    if let Some(rmse) = summary.validation_rmse.as_mut().filter(|_| plan.has_blocks) {
        let gaps = model.layout.unplaced(Entries::at(&model.layout.shape, &plan.some_gaps));
        let at_gaps: Vec<f64> = model.estimates(&gaps.indices).iter().map(|one| one.deviation).collect();
        let at_held_out: Vec<f64> = held_out.iter().map(|one| one.deviation).collect();
        *rmse *= transfer(mean_square(&at_held_out), mean_square(&at_gaps));
    }
    summary.standardised_mode = model.units.as_ref().map(|units| units.mode + 1);
    (summary.exact, summary.held_out_in_blocks) = (is_exact, plan.has_blocks);
    summary.stopped_early |= context.deadline.expired();
    Ok(Completion { model, summary, held_out })
}

/// Chooses a model, and again on a common scale if that fails the small slices. The entries end on the
/// winner's.
fn choose_with_units(
    entries: &mut Entries,
    layout: &Layout,
    remote: Option<&dyn Shards>,
    plan: &Plan,
    summary: &mut Summary,
    context: &Context,
) -> Result<(Choice, Option<Units>), Error> {
    let may_rescale =
        remote.is_none() && context.options.rank.is_none() && !layout.symmetric && !layout.is_unfolded();
    let (units, mut second_summary) =
        (may_rescale.then(|| Units::suspected(entries)).flatten(), summary.clone());
    let early = context.with_share(if units.is_some() { CHOOSING_SHARE } else { 1.0 });
    let first = choose(Survey::run(entries, layout, remote, plan, &early)?, summary, &early)?;
    let Some(units) = units.filter(|_| !first.is_exact) else { return Ok((first, None)) };

    let (common, order) = (units.applied(entries), entries.order());
    let error = first.error(order, |tuple, miss| units.difference(tuple, miss));
    if error < POOR_ON_COMMON_SCALE * mean_square(&common.values) {
        return Ok((first, None));
    }
    let second = choose(Survey::run(&common, layout, None, plan, context)?, &mut second_summary, context)?;
    if second.error(order, |_, miss| miss) > UNITS_GAIN * error {
        return Ok((first, None));
    }
    (*entries, *summary) = (common, Summary { baseline_rmse: summary.baseline_rmse, ..second_summary });
    Ok((second, Some(units)))
}

fn choose(survey: Survey, summary: &mut Summary, context: &Context) -> Result<Choice, Error> {
    let (folds, truths) = (&survey.folds, truths(&survey.folds));
    for &(rank, error) in survey.searches[0].errors.iter().filter(|(rank, _)| *rank > 0) {
        summary.record(Trial { model: Kind::Cp, rank, rmse: error.sqrt() });
    }
    let score = |estimates: &[Estimate]| rmse(&values(estimates), &truths);
    let beats =
        |first: &[Estimate], second: &[Estimate]| clearly_beats(&values(first), &values(second), &truths);
    let (baseline, single) = (survey.by_mean(), survey.by_cp());

    let barren = folds[0].training.sweep_work(1) > COSTLY_SWEEP && !beats(&single, &baseline);
    let settled = survey.is_exact() || context.options.rank.is_some() || barren;
    let structure = if settled { Structure::Settled } else { Structure::of(&survey) };
    // A doubt goes to the model that suits the structure. Small folds flatter the single model, whose every
    // step was chosen on them.
    let are_small = folds.len() > 1 && truths.len() < 2 * WANTED;
    let blend = Blend::choose(folds, &survey.fits(), structure, summary, context)?;
    let blend = blend.filter(|blend| match structure {
        Structure::LowRank => beats(&blend.estimates, &single),
        _ => are_small || !beats(&single, &blend.estimates),
    });
    let (kind, best) =
        blend.as_ref().map_or((Kind::Cp, single), |blend| (blend.kind(), blend.estimates.clone()));
    let tuples = folds.iter().flat_map(|fold| fold.held_out.indices.iter().copied()).collect();
    let (is_exact, fit) = (survey.is_exact(), survey.into_typical_fit());

    (summary.baseline_rmse, summary.stopped_early) = (Some(score(&baseline)), context.deadline.expired());
    let is_useless = score(&best) >= score(&baseline) && context.options.rank.is_none();
    if is_useless || (kind == Kind::Cp && fit.cp.rank == 0) {
        return Ok(Choice { estimates: baseline, tuples, truths, ..Choice::default() });
    }
    summary.model = kind;
    Ok(Choice { fit: Some(fit), blend, estimates: best, tuples, truths, is_exact })
}
