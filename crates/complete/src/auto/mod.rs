//! The automatic method: try models on held-out entries, keep the best, and refit it on everything.
//!
//! One CP model comes first, and ends the search if it is exact or leaves plain noise. Otherwise the posterior
//! over CP models is sampled and, on tensors small enough, blended with a Gaussian field.

mod blend;
pub(crate) mod structure;
mod survey;

use crate::model::draws::{Draws, Estimate, values};
use crate::model::intervals::Calibration;
use crate::model::layout::Layout;
use crate::model::units::Units;
use crate::numbers::rmse;
use crate::rank_search::als::{self, Fit};
use crate::training::Training;
use crate::validation::{clearly_beats, truths};
use crate::{Completion, Context, Cp, Entries, Error, Kind, Model, Shards, Summary, Trial};
use blend::Blend;
use structure::Structure;
use survey::Survey;

/// Under a time limit, the share that goes to choosing a model. The rest is for the refit.
const CHOOSING_SHARE: f64 = 0.8;

/// Above this many multiply-adds per sweep, no blend is tried once one CP model has found no structure at all.
const COSTLY_SWEEP: usize = 1_000_000_000;

/// Slices are given units of their own if, on the common scale, that leaves at most this share of the squared
/// error. A smaller gain is not worth what the largest slices lose.
const UNITS_GAIN: f64 = 0.67;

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
}

/// Completes placed and merged entries, together with any on other machines.
pub(crate) fn complete(
    mut entries: Entries,
    layout: Layout,
    remote: Option<&dyn Shards>,
    mut summary: Summary,
    context: &Context,
) -> Result<Completion, Error> {
    let (mut choice, mut units) = (Choice::default(), None);
    if entries.len() > 1 {
        let choosing = context.with_share(CHOOSING_SHARE);
        let mut survey = Survey::run(&entries, &layout, remote, &choosing)?;
        let baseline = rmse(&values(&survey.by_mean()), &truths(&survey.folds));
        if remote.is_none() {
            units = adopt_units(&mut entries, &mut survey, &layout, &choosing)?;
        }
        summary.baseline_rmse = Some(baseline);
        choice = choose(survey, &mut summary, &choosing)?;
    }
    let Choice { fit, blend, estimates, tuples, truths } = choice;
    let mean = entries.mean();
    let calibration = Calibration::new(&estimates, &truths, &entries.values, mean);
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
    summary.rank =
        Some(blend.as_ref().map_or(if summary.model == Kind::Mean { 0 } else { cp.rank }, Blend::rank));
    let (draws, field) = match blend {
        Some(blend) => blend.refit(&training, context)?,
        None => (Draws::single(cp, rmse(&values(&estimates), &truths).powi(2), &training), None),
    };

    let in_units = |numbers: Vec<f64>| match &units {
        Some(units) => {
            tuples.chunks(layout.shape.len()).zip(numbers).map(|(at, x)| units.undo(at, x)).collect()
        }
        None => numbers,
    };
    let (truths, predictions): (Vec<f64>, Vec<f64>) = (in_units(truths), in_units(values(&estimates)));
    if let Some(baseline) = summary.baseline_rmse {
        summary.validate(rmse(&predictions, &truths), baseline, truths.len());
    }
    summary.standardised_mode = units.as_ref().map(|units| units.mode + 1);
    summary.stopped_early |= context.deadline.expired();
    let model = Model { layout, units, draws, field, calibration, best_cp };
    Ok(Completion { model, summary, held_out: truths.into_iter().zip(predictions).collect() })
}

/// If the slices of some mode are much better fitted on a common scale, moves the entries and the survey to it.
fn adopt_units(
    entries: &mut Entries,
    survey: &mut Survey,
    layout: &Layout,
    context: &Context,
) -> Result<Option<Units>, Error> {
    if survey.is_exact() || context.options.rank.is_some() || layout.symmetric || layout.is_unfolded() {
        return Ok(None);
    }
    let Some(units) = Units::suspected(entries) else { return Ok(None) };
    let common = units.applied(entries);
    let other = Survey::run(&common, layout, None, context)?;
    if other.error(|_, miss| miss) >= UNITS_GAIN * survey.error(|tuple, miss| units.difference(tuple, miss)) {
        return Ok(None);
    }
    (*entries, *survey) = (common, other);
    Ok(Some(units))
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
    // A doubt goes to the model that suits the structure. Small folds flatter the single model, whose every step
    // was chosen on them.
    let blend = Blend::choose(folds, &survey.fits(), structure, summary, context)?;
    let blend = blend.filter(|blend| match structure {
        Structure::LowRank => beats(&blend.estimates, &single),
        _ => folds.len() > 1 || !beats(&single, &blend.estimates),
    });
    let (kind, best) =
        blend.as_ref().map_or((Kind::Cp, single), |blend| (blend.kind(), blend.estimates.clone()));
    let tuples = folds.iter().flat_map(|fold| fold.held_out.indices.iter().copied()).collect();
    let fit = survey.into_typical_fit();

    summary.stopped_early = context.deadline.expired();
    let is_useless = score(&best) >= score(&baseline) && context.options.rank.is_none();
    if is_useless || (kind == Kind::Cp && fit.cp.rank == 0) {
        return Ok(Choice { estimates: baseline, tuples, truths, ..Choice::default() });
    }
    summary.model = kind;
    Ok(Choice { fit: Some(fit), blend, estimates: best, tuples, truths })
}
