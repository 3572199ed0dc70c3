//! The posterior over CP models, blended with a Gaussian field. The two err differently, so the blend beats
//! both.

use rayon::prelude::*;

use super::structure::Structure;
use crate::field::kriging::Kriging;
use crate::field::{Field, lead_mode};
use crate::model::draws::{Draws, Estimate, mix, values};
use crate::numbers::{dot, rmse};
use crate::posterior::Posterior;
use crate::rank_search::als::Fit;
use crate::training::Training;
use crate::validation::{Fold, truths};
use crate::{Context, Error, Kind, Stage, Summary, Trial};

/// The field's share is drawn towards a half, as strongly as by a measurement of this standard deviation.
const SHARE_DEVIATION: f64 = 0.2;

/// A field with a smaller share than this is not worth its place in the model.
const LEAST_SHARE: f64 = 0.05;

/// A field is a CP model of unlimited rank. Where errors are independent, it helps only if a rank this high
/// did.
const HIGH_RANK: usize = 31;

/// A field may raise the held-out error by this factor, which is more often chance than its fault.
const HARMLESS: f64 = 1.03;

/// Steps of learning covariances on a fold, and then on all entries. Stopping here also regularises.
const STEPS: usize = 28;
const REFIT_STEPS: usize = 4;

/// The blend as it was fitted on the folds.
pub(crate) struct Blend {
    posterior: Posterior,
    /// The field's share, with the first fold's covariances and field.
    field: Option<(f64, Kriging, Field)>,
    /// For the held-out entries of all folds.
    pub estimates: Vec<Estimate>,
}

impl Blend {
    /// Records its trials in the summary. `None` if the structure is settled, or the time ran out first.
    pub fn choose(
        folds: &[Fold],
        fits: &[&Fit],
        structure: Structure,
        summary: &mut Summary,
        context: &Context,
    ) -> Result<Option<Self>, Error> {
        if structure == Structure::Settled {
            return Ok(None);
        }
        let training = &folds[0].training;
        // A field predicts from the entries themselves, so they must all be here.
        let lead = lead_mode(training.shape(), training.total)
            .filter(|_| structure != Structure::LowRank && training.total == training.entries.len());
        let tried = |rank, rmse| summary.record(Trial { model: Kind::BayesianCp, rank, rmse });
        let sampling = context.with_share(if lead.is_some() { 0.5 } else { 1.0 });
        let Some(posterior) = Posterior::choose(folds, fits, structure, tried, &sampling)? else {
            return Ok(None);
        };
        let lead = lead.filter(|_| structure == Structure::Rough || posterior.rank >= HIGH_RANK);
        let mut blend = Self { estimates: posterior.estimates.clone(), posterior, field: None };
        if let Some((kriging, field, predictions)) =
            lead.and_then(|lead| blend.learn_fields(folds, lead, context))
        {
            let (truths, mut estimates) = (truths(folds), blend.estimates.clone());
            let share = best_share(&values(&estimates), &predictions, &truths);
            mix(&mut estimates, share, predictions);
            let rmse = rmse(&values(&estimates), &truths);
            if share >= LEAST_SHARE && rmse < HARMLESS * blend.posterior.rmse {
                summary.record(Trial { model: Kind::Blend, rank: blend.rank(), rmse });
                (blend.estimates, blend.field) = (estimates, Some((share, kriging, field)));
            }
        }
        Ok(Some(blend))
    }

    /// The first fold's covariances and field, and every fold's predictions of its held-out entries.
    fn learn_fields(
        &self,
        folds: &[Fold],
        lead: usize,
        context: &Context,
    ) -> Option<(Kriging, Field, Vec<f64>)> {
        let learn = |(number, fold): (usize, &Fold)| {
            let (entries, rng) = (&fold.training.entries, context.rng(Stage::Covariance, number));
            let mut kriging = Kriging::new(entries, self.posterior.draws.warp.root, lead);
            let field = kriging.learn(entries, STEPS, folds.len(), rng, Stage::Covariance, context)?;
            Some((kriging, field))
        };
        let mut learned: Vec<(Kriging, Field)> =
            folds.par_iter().enumerate().map(learn).collect::<Option<_>>()?;
        let predictions: Vec<f64> =
            learned.iter().zip(folds).flat_map(|((_, field), fold)| field.predict(&fold.held_out)).collect();
        let (kriging, field) = learned.swap_remove(0);
        Some((kriging, field, predictions))
    }

    pub fn kind(&self) -> Kind {
        if self.field.is_some() { Kind::Blend } else { Kind::BayesianCp }
    }

    pub fn rank(&self) -> usize {
        self.posterior.rank
    }

    /// Both predictors on all entries. One for which there is no time stays as the first fold left it.
    pub fn refit(
        self,
        training: &Training,
        context: &Context,
    ) -> Result<(Draws, Option<(f64, Field)>), Error> {
        let field = self.field.map(|(share, mut kriging, field)| {
            let rng = context.rng(Stage::Refit, 0);
            (
                share,
                kriging
                    .learn(&training.entries, REFIT_STEPS, 1, rng, Stage::Refit, &context.with_share(0.5))
                    .unwrap_or(field),
            )
        });
        Ok((self.posterior.refit(training, context)?, field))
    }
}

/// The share of `second` in the best blend. The estimate's variance allows for errors with heavy tails.
fn best_share(first: &[f64], second: &[f64], truths: &[f64]) -> f64 {
    let gaps: Vec<f64> = second.iter().zip(first).map(|(second, first)| second - first).collect();
    let misses: Vec<f64> = truths.iter().zip(first).map(|(truth, first)| truth - first).collect();
    let (spread, least_squares) = (dot(&gaps, &gaps), dot(&gaps, &misses) / dot(&gaps, &gaps));
    let variance: f64 =
        gaps.iter().zip(&misses).map(|(gap, miss)| (gap * (miss - 0.5 * gap) / spread).powi(2)).sum();
    let trust = SHARE_DEVIATION.powi(2) / (SHARE_DEVIATION.powi(2) + variance);
    if spread > 0.0 { (0.5 + trust * (least_squares - 0.5)).clamp(0.0, 1.0) } else { 0.0 }
}
