//! The scale and the rank at which to sample, chosen on held-out entries, and the final draws.

use rayon::prelude::*;

use crate::als::Fit;
use crate::cp::mean_square;
use crate::draws::{Draws, Estimate};
use crate::gibbs::{Chain, Schedule};
use crate::training::Training;
use crate::validation::{Fold, rmse, truths};
use crate::warp::Warp;
use crate::{Context, Cp, Error, Stage};

/// The ranks that are tried. With the value as one more column, each fills its SIMD vectors.
const RANKS: [usize; 4] = [7, 15, 31, 63];

/// The next rank is tried if this one left at most this share of the error.
const WORTHWHILE: f64 = 0.995;

/// Square roots suit most data that is never negative, so they are dropped only if they lose by more than chance
/// would explain: this fraction of the error, over the square root of the number of held-out entries.
const ROOT_ALLOWANCE: f64 = 3.0;

/// A mean of this many standard deviations is subtracted before sampling.
const LARGE_OFFSET: f64 = 3.0;

/// The share of the data's mean square that a chain without a fitted start first takes as noise.
const FIRST_NOISE: f64 = 0.1;

/// Multiply-adds for all chains at one rank, which is about a second. The final run gets twice as many.
const RUN_WORK: usize = 20_000_000_000;

/// The sweeps of one chain at one rank stay within these limits, whatever they cost.
const SWEEPS: (usize, usize) = (24, 240);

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
    /// The first fold's draws, which serve if there is no time to refit.
    pub draws: Draws,
    /// For the held-out entries of all folds.
    pub estimates: Vec<Estimate>,
    pub rmse: f64,
}

fn schedule(stage: Stage, training: &Training, rank: usize, chains: usize) -> Schedule {
    let length = if stage == Stage::Refit { 2 } else { 1 };
    let affordable = RUN_WORK / (chains * training.sweep_work(rank));
    let sweeps = length * affordable.clamp(SWEEPS.0, SWEEPS.1);
    let burn_in = sweeps / (2 * length + 1) + 4;
    let room = (DRAW_NUMBERS / (rank * training.shape().iter().sum::<usize>())).max(FEWEST_DRAWS);
    let pooled = if stage == Stage::Refit { chains } else { 1 };
    let draws = DRAWS.min(room).div_ceil(pooled).min(sweeps - burn_in);
    Schedule { stage, burn_in, draws, spacing: (sweeps - burn_in) / draws, averaged: room < DRAWS / 4 }
}

impl Posterior {
    /// Samples at growing ranks, telling `tried` of each. `None` if the time ran out first.
    pub fn choose(
        folds: &[Fold],
        fits: &[&Fit],
        mut tried: impl FnMut(usize, f64),
        context: &Context,
    ) -> Result<Option<Self>, Error> {
        let values = &folds[0].training.entries.values;
        let first_rank = fits.iter().map(|fit| fit.cp.rank).max().unwrap_or(0).clamp(RANKS[0], RANKS[3]);
        let first_rank = if folds.len() > 1 { RANKS[0] } else { first_rank };
        let start = |root: bool| {
            let centred = Warp::fitted(values, root, true);
            // A large offset is taken out. A small one is better explained as a product of positive factors.
            let offset = (centred.shift * centred.gain).abs() > LARGE_OFFSET;
            let warp = if offset { centred } else { Warp::fitted(values, root, false) };
            let chain = |(number, (fold, fit)): (usize, (&Fold, &&Fit))| {
                let rng = context.rng(Stage::Sampling, number);
                if root || offset || fit.cp.rank > first_rank {
                    let level = if offset { 0.0 } else { centred.shift * warp.gain };
                    return Chain::new(warp, Cp::constant(fold.training.shape(), level), FIRST_NOISE, rng);
                }
                let (mut cp, noise) =
                    (fit.cp.clone(), mean_square(&fit.cp.residuals(&fold.training.entries)));
                cp.scale_columns(0, &vec![warp.gain; cp.rank]);
                Chain::new(warp, cp, noise.max(fit.noise / 4.0) * warp.gain * warp.gain, rng)
            };
            Self::sample(folds, folds.iter().zip(fits).enumerate().map(chain).collect(), first_rank, context)
        };
        let Some(mut best) = start(false)? else { return Ok(None) };
        if values.iter().all(|&value| value >= 0.0) {
            let allowance = 1.0 + ROOT_ALLOWANCE / (best.estimates.len() as f64).sqrt();
            best = start(true)?.filter(|rooted| rooted.rmse < allowance * best.rmse).unwrap_or(best);
        }
        tried(best.rank, best.rmse);
        for rank in RANKS.into_iter().filter(|&rank| 4 * rank > 5 * first_rank) {
            let Some(wider) = Self::sample(folds, best.chains.clone(), rank, context)? else { break };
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
        context: &Context,
    ) -> Result<Option<Self>, Error> {
        let schedule = schedule(Stage::Sampling, &folds[0].training, rank, folds.len());
        let run = |(chain, fold): (&mut Chain, &Fold)| {
            chain.widen(rank);
            chain.run(&fold.training, schedule, context)
        };
        let runs: Option<Vec<Draws>> = chains.par_iter_mut().zip(folds).map(run).collect::<Result<_, _>>()?;
        let Some(mut runs) = runs else { return Ok(None) };
        let estimates: Vec<Estimate> =
            runs.iter().zip(folds).flat_map(|(draws, fold)| draws.estimates(&fold.held_out)).collect();
        let rmse = rmse(&estimates.iter().map(|estimate| estimate.value).collect::<Vec<_>>(), &truths(folds));
        Ok(Some(Self { chains, rank, draws: runs.swap_remove(0), estimates, rmse }))
    }

    /// Continues every chain on all entries, and pools their draws.
    pub fn refit(mut self, training: &Training, context: &Context) -> Result<Draws, Error> {
        let schedule = schedule(Stage::Refit, training, self.rank, self.chains.len());
        let runs = self.chains.par_iter_mut().map(|chain| chain.run(training, schedule, context));
        let pooled = runs.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().reduce(Draws::pooled);
        Ok(pooled.filter(|pooled| 2 * pooled.draws.len() >= schedule.draws).unwrap_or(self.draws))
    }
}
