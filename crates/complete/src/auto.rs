//! The automatic method: try models on held-out entries, keep the best, and refit it on everything.
//!
//! One CP model comes first, and ends the search if it is exact or leaves plain noise. Otherwise the posterior
//! over CP models is sampled and, on tensors small enough, blended with a Gaussian field.

use rayon::prelude::*;

use crate::als::{self, Fit};
use crate::blend::Blend;
use crate::draws::{Draws, Estimate, values};
use crate::intervals::Calibration;
use crate::layout::Layout;
use crate::rank_search::{self, RankSearch};
use crate::structure::Structure;
use crate::training::Training;
use crate::validation::{self, Fold, clearly_beats, rmse, truths};
use crate::{Completion, Context, Cp, Entries, Error, Kind, Model, Shards, Summary, Trial};

/// Under a time limit, the share that goes to choosing a model. The rest is for the refit.
const CHOOSING_SHARE: f64 = 0.8;

/// Above this many multiply-adds per sweep, no blend is tried once one CP model has found no structure at all.
const COSTLY_SWEEP: usize = 1_000_000_000;

/// What the folds decided.
struct Choice {
    /// The best single CP model, or `None` if the mean is to be used.
    fit: Option<Fit>,
    blend: Option<Blend>,
    /// The chosen model's estimates of the held-out entries, and their values.
    estimates: Vec<Estimate>,
    truths: Vec<f64>,
}

/// Completes placed and merged entries, together with any on other machines.
pub(crate) fn complete(
    entries: Entries,
    layout: Layout,
    remote: Option<&dyn Shards>,
    mut summary: Summary,
    context: &Context,
) -> Result<Completion, Error> {
    let choosing = context.with_share(CHOOSING_SHARE);
    let Choice { fit, blend, estimates, truths } = match entries.len() {
        1 => Choice { fit: None, blend: None, estimates: vec![], truths: vec![] },
        _ => choose(
            validation::folds(&entries, &layout, remote, context.options.seed)?,
            &mut summary,
            &choosing,
        )?,
    };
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
        None => (Draws::single(cp, summary.validation_rmse.unwrap_or(0.0).powi(2), &training), None),
    };
    summary.stopped_early |= context.deadline.expired();
    let held_out = truths.into_iter().zip(values(&estimates)).collect();
    Ok(Completion { model: Model { layout, draws, field, calibration, best_cp }, summary, held_out })
}

fn choose(mut folds: Vec<Fold>, summary: &mut Summary, context: &Context) -> Result<Choice, Error> {
    let searches = search_ranks(&folds, context)?;
    folds.truncate(searches.len());
    let (truths, fits) = (truths(&folds), searches.iter().map(|search| &search.fit).collect::<Vec<_>>());
    let score = |estimates: &[Estimate]| rmse(&values(estimates), &truths);
    for &(rank, error) in searches[0].errors.iter().filter(|(rank, _)| *rank > 0) {
        summary.record(Trial { model: Kind::Cp, rank, rmse: error.sqrt() });
    }
    let of_mean =
        |fold: &Fold| Fit::new(Cp::constant(fold.training.shape(), fold.training.entries.mean()), fold);
    let means: Vec<Fit> = folds.iter().map(of_mean).collect();
    let (baseline, single) = (estimates(&folds, &means.iter().collect::<Vec<_>>()), estimates(&folds, &fits));

    let beats =
        |first: &[Estimate], second: &[Estimate]| clearly_beats(&values(first), &values(second), &truths);
    let barren = folds[0].training.sweep_work(1) > COSTLY_SWEEP && !beats(&single, &baseline);
    let settled = searches[0].exact || context.options.rank.is_some() || barren;
    let structure = if settled { Structure::Settled } else { Structure::of(&searches[0], &folds) };
    // A doubt goes to the model that suits the structure. Small folds flatter the single model, whose every step
    // was chosen on them.
    let blend = Blend::choose(&folds, &fits, structure, summary, context)?.filter(|blend| match structure {
        Structure::LowRank => beats(&blend.estimates, &single),
        _ => folds.len() > 1 || !beats(&single, &blend.estimates),
    });
    let (kind, best) =
        blend.as_ref().map_or((Kind::Cp, single), |blend| (blend.kind(), blend.estimates.clone()));
    // The model to refit is a typical one among the folds'.
    let mut fits: Vec<Fit> = searches.into_iter().map(|search| search.fit).collect();
    fits.sort_by_key(|fit| fit.cp.rank);
    let fit = fits.swap_remove(fits.len() / 2);

    let useless = score(&best) >= score(&baseline) && context.options.rank.is_none()
        || (kind == Kind::Cp && fit.cp.rank == 0);
    summary.model = if useless { Kind::Mean } else { kind };
    summary.validate(score(if useless { &baseline } else { &best }), score(&baseline), truths.len());
    summary.stopped_early = context.deadline.expired();
    Ok(match useless {
        true => Choice { fit: None, blend: None, estimates: baseline, truths },
        false => Choice { fit: Some(fit), blend, estimates: best, truths },
    })
}

/// The search on every fold, or on the first alone if that finds an exact model.
fn search_ranks(folds: &[Fold], context: &Context) -> Result<Vec<RankSearch>, Error> {
    let first = rank_search::search(&folds[0], 0, context)?;
    let others = if first.exact { 0..0 } else { 1..folds.len() };
    let others: Vec<_> =
        others.into_par_iter().map(|fold| rank_search::search(&folds[fold], fold, context)).collect();
    std::iter::once(Ok(first)).chain(others).collect()
}

/// The estimates of the held-out entries by one CP model for each fold.
fn estimates(folds: &[Fold], fits: &[&Fit]) -> Vec<Estimate> {
    let variance = fits.iter().map(|fit| fit.error).sum::<f64>() / fits.len() as f64;
    let estimate = |(fold, fit): (&Fold, &&Fit)| {
        Draws::single(fit.cp.clone(), variance, &fold.training).estimates(&fold.held_out)
    };
    folds.iter().zip(fits).flat_map(estimate).collect()
}
