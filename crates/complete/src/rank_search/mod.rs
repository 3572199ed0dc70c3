//! One CP model, whose rank grows while held-out entries say that it helps, and then shrinks while it is
//! harmless.

pub(crate) mod als;
pub(crate) mod leftovers;
mod message_passing;
mod proposal;
mod pruning;
mod spectral;

use rand_chacha::ChaCha8Rng;

use crate::numbers::mean_square;
use crate::validation::{Fold, clearly_beats};
use crate::{Context, Cp, Error, MAX_RANK, Stage};
use als::{FEW_HELD_OUT, Fit, Noise, Patience, settle};
use leftovers::Leftovers;
use proposal::{Effort, propose};
use pruning::{reductions, without_faint};

/// A model is exact when its mean squared error is this fraction of the data's variance: four correct digits.
const EXACT: f64 = 1e-8;

/// New components stay if they leave at most this share of the error.
const WORTHWHILE: f64 = 0.97;

/// A component goes if the error grows by no more than this factor.
const HARMLESS: f64 = 1.003;

/// A component is dead when its mean square is this fraction of the error.
const FAINT: f64 = 1e-4;

/// Thorough proposals that may fail in a row while most of the variance is unexplained. Each one restarts the
/// spectral step, which near the threshold of recovery succeeds only some of the time.
const ATTEMPTS: usize = 9;

/// The attempts together may visit this many entries per iteration, which rations them on large inputs.
const ATTEMPT_ENTRIES: usize = 12_000_000;

/// Multiples of the usual ridge that are tried on the final model.
const RIDGES: [f64; 2] = [0.3, 3.0];

/// Outliers are discounted if that leaves at most this share of the median squared error.
const ROBUST_GAIN: f64 = 0.9;

/// The rank is sharp if losing a component raises the error by this share, plus so many times the share of
/// the entries that its unknowns use up. A component that is barely detectable raises it by about that share.
const SHARP: (f64, f64) = (0.1, 8.0);

/// The outcome on one fold.
pub(crate) struct RankSearch {
    pub fit: Fit,
    pub exact: bool,
    /// Even the weakest component is far above the noise, so that no tail of weaker ones is to be expected.
    pub sharp: bool,
    /// Each rank that was tried, with its mean squared error.
    pub errors: Vec<(usize, f64)>,
}

struct Searcher<'a> {
    fold: &'a Fold<'a>,
    context: &'a Context<'a>,
    rng: ChaCha8Rng,
    variance: f64,
    exact_error: f64,
    errors: Vec<(usize, f64)>,
}

/// Searches on one fold. With a rank in the options, the result has at most that rank.
pub(crate) fn search(fold: &Fold, number: usize, context: &Context) -> Result<RankSearch, Error> {
    let entries = &fold.training.entries;
    let mean = Cp::constant(&entries.shape, entries.mean());
    let variance = mean_square(&mean.residuals(entries));
    let exact_error = EXACT * variance.max(1e-5 * mean_square(&entries.values));
    let rng = context.rng(Stage::RankSearch, number);
    let mut searcher = Searcher { fold, context, rng, variance, exact_error, errors: vec![] };
    let grown = searcher.grow()?;
    let converged = searcher.converge(grown)?;
    // Spare components leave a few rows unsettled, which must not be mistaken for outliers.
    let shrunk = searcher.shrink(converged)?;
    let fit = searcher.resist_outliers(shrunk)?;
    // Last, since a stronger ridge would hide the harm of spare components.
    let fit = searcher.choose_ridge(fit)?;
    Ok(RankSearch {
        exact: searcher.is_exact(&fit),
        sharp: searcher.is_sharp(&fit),
        fit,
        errors: searcher.errors,
    })
}

impl Searcher<'_> {
    /// A few held-out values can all be zero by chance, so the others must fit too, unless they hold
    /// outliers.
    fn is_exact(&self, fit: &Fit) -> bool {
        let fits_training =
            || mean_square(&fit.cp.residuals(&self.fold.training.entries)) <= self.exact_error;
        let is_vouched = self.fold.held_out.len() >= FEW_HELD_OUT || fit.noise.tolerance.is_some();
        fit.error <= self.exact_error && (is_vouched && fit.cp.rank > 0 || fits_training())
    }

    fn is_sharp(&self, fit: &Fit) -> bool {
        let smaller = self.errors.iter().filter(|(rank, _)| *rank < fit.cp.rank);
        let error = smaller.map(|(_, error)| *error).fold(self.variance, f64::min);
        let used = fit.cp.component_unknowns() as f64 / self.fold.training.total as f64;
        error > (1.0 + SHARP.0 + SHARP.1 * used) * fit.error
    }

    fn settle(&mut self, cp: Cp, noise: Noise, ridge: f64, patience: Patience) -> Result<Fit, Error> {
        let fit = settle(self.fold, cp, noise, ridge, patience, self.context)?;
        let alive = without_faint(&fit.cp, FAINT * fit.error.min(self.variance));
        let fit = if alive.rank < fit.cp.rank {
            Fit { noise: fit.noise, ..Fit::new(alive, self.fold) }
        } else {
            fit
        };
        self.errors.push((fit.cp.rank, fit.error));
        Ok(fit)
    }

    fn grow(&mut self) -> Result<Fit, Error> {
        let (entries, wanted) = (&self.fold.training.entries, self.context.options.rank);
        let mut fit = Fit::new(Cp::zeros(&entries.shape, 0), self.fold);
        let mut failures = 0;
        for round in 0.. {
            let lost = fit.error > self.variance / 2.0;
            let attempts = if lost { (ATTEMPT_ENTRIES / entries.len()).clamp(1, ATTEMPTS) } else { 1 };
            if failures > attempts || self.is_exact(&fit) || self.context.deadline.expired() {
                break;
            }
            let effort = if failures == 0 { Effort::QUICK } else { Effort::THOROUGH };
            let proposal =
                propose(entries, &fit.cp, round % entries.order(), effort, &mut self.rng, self.context);
            let mut grown = self.settle(fit.cp.plus(&proposal), fit.noise, 1.0, Patience::TRIAL)?;
            while grown.cp.rank > wanted.unwrap_or(MAX_RANK) {
                let reduced = reductions(&grown.cp).swap_remove(0);
                grown = self.settle(reduced, grown.noise, 1.0, Patience::TRIAL)?;
            }
            if grown.error < WORTHWHILE * fit.error {
                (fit, failures) = (grown, 0);
            } else {
                failures += 1;
                // A rank that was asked for is used even where validation is indifferent, but not on pure
                // noise.
                if wanted.is_some() && !lost && grown.cp.rank > fit.cp.rank {
                    (fit, failures) = (grown, 0);
                }
            }
        }
        Ok(fit)
    }

    fn converge(&mut self, fit: Fit) -> Result<Fit, Error> {
        if self.is_exact(&fit) {
            return Ok(fit);
        }
        let converged = self.settle(fit.cp.clone(), fit.noise, 1.0, Patience::FINAL)?;
        Ok(if converged.error < HARMLESS * fit.error { converged } else { fit })
    }

    /// Keeps the usual ridge unless another is clearly better.
    fn choose_ridge(&mut self, start: Fit) -> Result<Fit, Error> {
        if self.is_exact(&start) {
            return Ok(start);
        }
        let mut best = start.clone();
        for ridge in RIDGES {
            let trial = self.settle(start.cp.clone(), start.noise, ridge, Patience::TRIAL)?;
            let held_out = &self.fold.held_out;
            let predictions = |fit: &Fit| Vec::from_iter(held_out.iter().map(|(tuple, _)| fit.cp.at(tuple)));
            // On a handful of entries nothing is ever clear.
            let is_better = match held_out.len() {
                ..FEW_HELD_OUT => HARMLESS * trial.error < best.error,
                _ => clearly_beats(&predictions(&trial), &predictions(&best), &held_out.values),
            };
            if is_better {
                best = Fit { noise: trial.noise.times(ridge), ..trial };
            }
        }
        Ok(best)
    }

    /// Refits with outliers discounted, if there are any and held-out entries agree.
    fn resist_outliers(&mut self, fit: Fit) -> Result<Fit, Error> {
        if self.is_exact(&fit) || !Leftovers::new(&fit.cp, &self.fold.training.entries).are_heavy_tailed() {
            return Ok(fit);
        }
        let Fit { cp, noise, .. } = fit.clone().robust();
        let trial = self.settle(cp, noise, 1.0, Patience::TRIAL)?;
        let helps = trial.error < fit.error && trial.median < ROBUST_GAIN * fit.median;
        if helps { self.shrink(trial) } else { Ok(fit) }
    }

    /// Removes components while that is harmless. A rank that was asked for stays, unless the fit is exact.
    fn shrink(&mut self, mut fit: Fit) -> Result<Fit, Error> {
        if self.context.options.rank.is_some() && !self.is_exact(&fit) {
            return Ok(fit);
        }
        let mut least = fit.error;
        'smaller: while fit.cp.rank > 1 && !self.context.deadline.expired() {
            for reduced in reductions(&fit.cp) {
                let raised = Fit::new(reduced.clone(), self.fold).noise.variance / 10.0;
                let noise = Noise { variance: fit.noise.variance.max(raised), ..fit.noise };
                let trial = self.settle(reduced, noise, 1.0, Patience::TRIAL)?;
                if trial.error <= HARMLESS * least || self.is_exact(&trial) {
                    (least, fit) = (least.min(trial.error), trial);
                    continue 'smaller;
                }
            }
            break;
        }
        Ok(fit)
    }
}
