//! One CP model, whose rank grows while held-out entries say that it helps, and then shrinks while it is harmless.

use rand_chacha::ChaCha8Rng;

use crate::als::{Fit, Patience, settle};
use crate::cp::mean_square;
use crate::proposal::{Effort, propose};
use crate::pruning::{reductions, without_faint};
use crate::validation::Fold;
use crate::{Context, Cp, Error, MAX_RANK, Stage};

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

/// The outcome on one fold.
pub(crate) struct RankSearch {
    pub fit: Fit,
    pub exact: bool,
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
    let mut fit = searcher.polish(grown)?;
    if context.options.rank.is_none() || searcher.is_exact(&fit) {
        fit = searcher.shrink(fit)?;
    }
    Ok(RankSearch { exact: searcher.is_exact(&fit), fit, errors: searcher.errors })
}

impl Searcher<'_> {
    fn is_exact(&self, fit: &Fit) -> bool {
        fit.error <= self.exact_error
    }

    fn settle(&mut self, cp: Cp, noise: f64, ridge: f64, patience: Patience) -> Result<Fit, Error> {
        let fit = settle(self.fold, cp, noise, ridge, patience, self.context)?;
        let alive = without_faint(&fit.cp, FAINT * fit.error.min(self.variance));
        let fit = if alive.rank < fit.cp.rank { Fit::new(alive, self.fold) } else { fit };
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
                // A rank that was asked for is used even where validation is indifferent, but not on pure noise.
                if wanted.is_some() && !lost && grown.cp.rank > fit.cp.rank {
                    (fit, failures) = (grown, 0);
                }
            }
        }
        Ok(fit)
    }

    /// Converges, and picks the ridge.
    fn polish(&mut self, fit: Fit) -> Result<Fit, Error> {
        if self.is_exact(&fit) {
            return Ok(fit);
        }
        let converged = self.settle(fit.cp.clone(), fit.noise, 1.0, Patience::FINAL)?;
        let mut best = if converged.error < HARMLESS * fit.error { converged } else { fit };
        let start = best.clone();
        for ridge in RIDGES {
            let trial = self.settle(start.cp.clone(), start.noise, ridge, Patience::TRIAL)?;
            if HARMLESS * trial.error < best.error {
                best = Fit { noise: ridge * trial.noise, ..trial };
            }
        }
        Ok(best)
    }

    fn shrink(&mut self, mut fit: Fit) -> Result<Fit, Error> {
        let mut least = fit.error;
        'smaller: while fit.cp.rank > 1 && !self.context.deadline.expired() {
            for reduced in reductions(&fit.cp) {
                let noise = fit.noise.max(Fit::new(reduced.clone(), self.fold).noise / 10.0);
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
