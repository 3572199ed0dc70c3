//! The scale and the rank at which to sample, chosen on held-out entries, and the final draws.

mod gibbs;
mod prior;

use rayon::prelude::*;

use crate::auto::structure::Structure;
use crate::model::draws::{Draws, Estimate, values};
use crate::model::warp::Warp;
use crate::numbers::{dot, mean_square, rmse};
use crate::rank_search::als::Fit;
use crate::training::Training;
use crate::training::quadratic::{LINE, lines_for};
use crate::validation::{Fold, SIGNIFICANT, clearly_beats, truths};
use crate::{Context, Cp, Error, Stage};
use gibbs::{Chain, Schedule};

/// The ranks that are tried. With the value as one more column, each fills its SIMD vectors.
const RANKS: [usize; 4] = [7, 15, 31, 63];

/// The next rank is tried if this one left at most this share of the error.
const WORTHWHILE: f64 = 0.995;

/// A mean of this many standard deviations is subtracted before sampling.
const LARGE_OFFSET: f64 = 3.0;

/// The share of the data's mean square that a chain without a fitted start first takes as noise.
const FIRST_NOISE: f64 = 0.1;

/// Multiply-adds for all chains at one rank, which is about a second.
const RUN_WORK: usize = 20_000_000_000;

/// The sweeps of one chain at one rank, whatever they cost. A matrix's weak components emerge in a few
/// sweeps, but a chain must search for a tensor's.
const FEWEST_SWEEPS: usize = 24;
const MOST_SWEEPS: usize = 64;
const SEARCH_SWEEPS: usize = 240;

/// Square roots are not tried if the size of an error clearly has less than this correlation with the
/// prediction.
const GROWING_ERRORS: f64 = 0.1;

/// So many chains together hold enough draws without running longer.
const POOLED_CHAINS: usize = 4;

/// Averaging this many draws adds under 1% to the error.
const DRAWS: usize = 100;

/// The numbers that the draws may hold together, which bounds a model file at about 20 MB.
const DRAW_NUMBERS: usize = 2_000_000;

/// Fewer draws than this cannot measure a spread.
const FEWEST_DRAWS: usize = 4;

/// One chain for each fold, and how they did.
#[derive(Clone)]
pub(crate) struct Posterior {
    chains: Vec<Chain>,
    pub rank: usize,
    structure: Structure,
    /// The first fold's draws, which serve if there is no time to refit.
    pub draws: Draws,
    /// For the held-out entries of all folds.
    pub estimates: Vec<Estimate>,
    pub rmse: f64,
}

fn schedule(stage: Stage, structure: Structure, training: &Training, rank: usize, chains: usize) -> Schedule {
    // The final draws come from twice the sweeps, unless several chains pool theirs.
    let length = if stage == Stage::Refit && chains < POOLED_CHAINS { 2 } else { 1 };
    // On a tiny table, chance outweighs anything that more sweeps than entries could add.
    let affordable = (RUN_WORK / (chains * training.sweep_work(rank))).min(training.total);
    let is_search =
        structure == Structure::Rough || (structure == Structure::Fading && training.shape().len() > 2);
    let most = if is_search { SEARCH_SWEEPS } else { MOST_SWEEPS };
    let sweeps = length * affordable.clamp(FEWEST_SWEEPS, most);
    let burn_in = sweeps / (2 * length + 1) + 4;
    let room = (DRAW_NUMBERS / (rank * training.shape().iter().sum::<usize>())).max(FEWEST_DRAWS);
    let pooled = if stage == Stage::Refit { chains } else { 1 };
    let draws = DRAWS.min(room).div_ceil(pooled).min(sweeps - burn_in);
    Schedule { stage, burn_in, draws, spacing: (sweeps - burn_in) / draws, averaged: room < DRAWS / 4 }
}

/// A rank at which every tensor of this shape is a CP model.
pub(crate) fn full_rank(shape: &[usize]) -> usize {
    let cells = shape.iter().fold(1, |cells: usize, &size| cells.saturating_mul(size));
    shape.iter().map(|size| cells / size).min().unwrap_or(0)
}

/// Whether larger predictions may have larger errors, as counts do.
fn errors_may_grow(estimates: &[Estimate], truths: &[f64]) -> bool {
    let standardised = |numbers: Vec<f64>| {
        let warp = Warp::fitted(&numbers, false, true);
        numbers.into_iter().map(|number| warp.apply(number)).collect::<Vec<f64>>()
    };
    let misses =
        estimates.iter().zip(truths).map(|(estimate, truth)| (estimate.value - truth).abs()).collect();
    let count = truths.len() as f64;
    let correlation = dot(&standardised(values(estimates)), &standardised(misses)) / count;
    correlation + SIGNIFICANT / count.sqrt() > GROWING_ERRORS
}

/// A chain for each fold, which starts from the fold's model if that is on the same scale and fits the rank.
fn first_chains(folds: &[Fold], fits: &[&Fit], root: bool, rank: usize, context: &Context) -> Vec<Chain> {
    let values = &folds[0].training.entries.values;
    let centred = Warp::fitted(values, root, true);
    // A large offset is taken out. A small one is better explained as a product of positive factors.
    let offset = (centred.shift * centred.gain).abs() > LARGE_OFFSET;
    let warp = if offset { centred } else { Warp::fitted(values, root, false) };
    let chain = |(number, (fold, fit)): (usize, (&Fold, &&Fit))| {
        let rng = context.rng(Stage::Sampling, number);
        if root || offset || fit.cp.rank > rank {
            let level = if offset { 0.0 } else { centred.shift * warp.gain };
            return Chain::new(warp, Cp::constant(fold.training.shape(), level), FIRST_NOISE, rng);
        }
        let (mut cp, noise) = (fit.cp.clone(), mean_square(&fit.cp.residuals(&fold.training.entries)));
        cp.scale_columns(0, &vec![warp.gain; cp.rank]);
        Chain::new(warp, cp, noise.max(fit.noise.variance / 4.0) * warp.gain * warp.gain, rng)
    };
    folds.iter().zip(fits).enumerate().map(chain).collect()
}

impl Posterior {
    /// Samples at growing ranks, or at one if the data is of low rank, telling `tried` of each. `None` if the
    /// time ran out first.
    pub fn choose(
        folds: &[Fold],
        fits: &[&Fit],
        structure: Structure,
        mut tried: impl FnMut(usize, f64),
        context: &Context,
    ) -> Result<Option<Self>, Error> {
        let entries = &folds[0].training.entries;
        let fitted_rank = if folds.len() > 1 { 0 } else { fits[0].cp.rank };
        let first_rank = (LINE * lines_for(fitted_rank) - 1).min(RANKS[RANKS.len() - 1]);
        let start = |root: bool| {
            Self::sample(
                folds,
                first_chains(folds, fits, root, first_rank, context),
                first_rank,
                structure,
                context,
            )
        };
        let Some(mut best) = start(false)? else { return Ok(None) };
        // Square roots suit most data that is never negative, so they get the benefit of the doubt.
        if entries.values.iter().all(|&value| value >= 0.0)
            && errors_may_grow(&best.estimates, &truths(folds))
        {
            let loses = |rooted: &Self| {
                clearly_beats(&values(&best.estimates), &values(&rooted.estimates), &truths(folds))
            };
            best = start(true)?.filter(|rooted| !loses(rooted)).unwrap_or(best);
        }
        tried(best.rank, best.rmse);
        for rank in RANKS.into_iter().filter(|&rank| 4 * rank > 5 * first_rank) {
            if structure == Structure::LowRank || best.rank >= full_rank(&entries.shape) {
                break;
            }
            let Some(wider) = Self::sample(folds, best.chains.clone(), rank, structure, context)? else {
                break;
            };
            tried(rank, wider.rmse);
            if wider.rmse > WORTHWHILE * best.rmse {
                break;
            }
            best = wider;
        }
        Ok(Some(best))
    }

    fn sample(
        folds: &[Fold],
        mut chains: Vec<Chain>,
        rank: usize,
        structure: Structure,
        context: &Context,
    ) -> Result<Option<Self>, Error> {
        let schedule = schedule(Stage::Sampling, structure, &folds[0].training, rank, folds.len());
        let run = |(chain, fold): (&mut Chain, &Fold)| {
            chain.widen(rank);
            chain.run(&fold.training, schedule, context)
        };
        let runs: Option<Vec<Draws>> = chains.par_iter_mut().zip(folds).map(run).collect::<Result<_, _>>()?;
        let Some(mut runs) = runs else { return Ok(None) };
        let estimates: Vec<Estimate> =
            runs.iter().zip(folds).flat_map(|(draws, fold)| draws.estimates(&fold.held_out)).collect();
        let rmse = rmse(&values(&estimates), &truths(folds));
        Ok(Some(Self { chains, structure, rank, draws: runs.swap_remove(0), estimates, rmse }))
    }

    /// Continues every chain on all entries, and pools their draws.
    pub fn refit(mut self, training: &Training, context: &Context) -> Result<Draws, Error> {
        let schedule = schedule(Stage::Refit, self.structure, training, self.rank, self.chains.len());
        let runs = self.chains.par_iter_mut().map(|chain| chain.run(training, schedule, context));
        let pooled = runs.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().reduce(Draws::pooled);
        Ok(pooled.filter(|pooled| 2 * pooled.draws.len() >= schedule.draws).unwrap_or(self.draws))
    }
}
