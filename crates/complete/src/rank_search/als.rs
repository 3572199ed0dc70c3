//! Alternating least squares, with a ridge that follows the noise and momentum for the slow stretches.
//!
//! Each column has a Gaussian prior with its own present mean and variance, so its ridge is the noise
//! variance over its variance. The noise is measured on held-out entries, and falls as the fit improves. That
//! anneals the ridge, down to nothing on exact data, and starves the components that the data does not need.

use crate::numbers::{mean_square, quantile};
use crate::training::Training;
use crate::training::quadratic::Quadratic;
use crate::validation::Fold;
use crate::{Context, Cp, Error, Request, Stage};

/// A column's prior variance includes this share of its squared mean, so that a constant column can still
/// move.
const MEAN_LOOSENESS: f64 = 0.1;

/// The noise is at most this multiple of the median squared error: a few hopeless rows must not blur the
/// rest.
const OUTLIER_CAP: f64 = 100.0;

/// A robust fit halves the weight of an entry whose squared error is this multiple of the median. On Gaussian
/// noise it then loses about 5% of the information.
const TOLERANCE: f64 = 12.0;

/// With fewer held-out entries than this, the training error is also consulted.
pub(crate) const FEW_HELD_OUT: usize = 30;

/// A loss below this fraction of the data's mean square is lost in the rounding of the normal equations.
const ROUNDING_FLOOR: f64 = 1e-14;

/// Momentum is used while a sweep leaves more than this share of the loss; faster descents only suffer from
/// it.
const SLOW: f64 = 0.5;

/// When to stop sweeping.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    /// A sweep that lowers the loss by less than this fraction is idle.
    tolerance: f64,
    /// Idle sweeps in a row.
    idle: usize,
    /// Multiply-adds to spend at most, within the limits of `sweeps`.
    work: usize,
    sweeps: (usize, usize),
}

impl Patience {
    /// Enough to tell whether a change of rank helps.
    pub const TRIAL: Self = Self { tolerance: 1e-2, idle: 2, work: 10_000_000_000, sweeps: (25, 300) };
    /// Enough to cross the plateaus that nearly parallel components cause.
    pub const FINAL: Self = Self { tolerance: 5e-4, idle: 4, work: 20_000_000_000, sweeps: (25, 2000) };
}

/// What a sweep assumes of the errors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Noise {
    /// It sets the ridge.
    pub variance: f64,
    /// The squared error at which an entry has half its weight, if outliers are discounted.
    pub tolerance: Option<f64>,
}

impl Noise {
    pub fn times(self, ridge: f64) -> Self {
        Self { variance: ridge * self.variance, ..self }
    }
}

/// A model and how well it does on a fold's held-out entries.
#[derive(Clone, Debug)]
pub(crate) struct Fit {
    pub cp: Cp,
    /// The mean squared error.
    pub error: f64,
    /// The median squared error.
    pub median: f64,
    pub noise: Noise,
}

impl Fit {
    pub fn new(cp: Cp, fold: &Fold) -> Self {
        let residuals = cp.residuals(&fold.held_out);
        let (error, median) =
            (mean_square(&residuals), quantile(residuals.iter().map(|r| r * r).collect(), 0.5));
        // When most values are zero, so is the median, and it says nothing.
        let variance = if median > 0.0 { error.min(OUTLIER_CAP * median) } else { error };
        Self { cp, error, median, noise: Noise { variance, tolerance: None } }
    }

    /// The same model, to be continued with outliers discounted.
    pub fn robust(self) -> Self {
        let tolerance = (TOLERANCE * self.median).max(f64::MIN_POSITIVE);
        Self { noise: Noise { variance: self.median, tolerance: Some(tolerance) }, ..self }
    }
}

/// Sweeps on a fold until the loss stalls, with `ridge` times the usual ridge. A robust start stays robust.
pub(crate) fn settle(
    fold: &Fold,
    cp: Cp,
    noise: Noise,
    ridge: f64,
    patience: Patience,
    context: &Context,
) -> Result<Fit, Error> {
    let total = fold.training.total as f64;
    let spare = total - (cp.rank * cp.component_unknowns()) as f64;
    let fit = |cp: Cp| {
        let fit = Fit::new(cp, fold);
        if noise.tolerance.is_some() { fit.robust() } else { fit }
    };
    let measure = |cp: &Cp, loss: f64| {
        let mut noise = fit(cp.clone()).noise;
        if fold.held_out.len() < FEW_HELD_OUT && spare > 0.0 {
            noise.variance = noise.variance.min(2.0 * loss * total / spare);
        }
        noise.times(ridge)
    };
    descend(&fold.training, cp, noise.times(ridge), measure, patience, Stage::RankSearch, context).map(fit)
}

/// Sweeps on all entries, starting from a fold's model and keeping its noise.
pub(crate) fn refit(training: &Training, fit: Fit, context: &Context) -> Result<Cp, Error> {
    descend(training, fit.cp, fit.noise, |_, _| fit.noise, Patience::TRIAL, Stage::Refit, context)
}

fn descend(
    training: &Training,
    mut cp: Cp,
    mut noise: Noise,
    measure_noise: impl Fn(&Cp, f64) -> Noise,
    patience: Patience,
    stage: Stage,
    context: &Context,
) -> Result<Cp, Error> {
    let floor = ROUNDING_FLOOR * mean_square(&training.entries.values);
    let sweeps = (patience.work / training.sweep_work(cp.rank)).clamp(patience.sweeps.0, patience.sweeps.1);
    cp.balance();
    let (mut previous, mut loss, mut idle, mut streak) = (cp.clone(), f64::INFINITY, 0, 0.0);
    for _ in context.steps(stage, Some(cp.rank), if cp.rank == 0 { 0 } else { sweeps }) {
        let mut next = cp.clone();
        next.move_away_from(&previous, streak / (streak + 3.0));
        let next_loss = sweep(training, &mut next, Noise { variance: noise.variance.max(floor), ..noise })?;
        // Values that span hundreds of orders of magnitude can overflow a product.
        if !next.is_tame() {
            break;
        }
        if next_loss > loss && streak > 0.0 {
            (streak, idle) = (0.0, idle + 1);
            continue;
        }
        streak = if next_loss > SLOW * loss { streak + 1.0 } else { 0.0 };
        idle = if next_loss > (1.0 - patience.tolerance) * loss { idle + 1 } else { 0 };
        (previous, loss) = (std::mem::replace(&mut cp, next), next_loss);
        if idle >= patience.idle || loss <= floor {
            break;
        }
        noise = measure_noise(&cp, loss);
    }
    cp.balance();
    Ok(cp)
}

/// Solves for each factor in turn, and returns the mean squared error on the training entries.
fn sweep(training: &Training, cp: &mut Cp, noise: Noise) -> Result<f64, Error> {
    let mut loss = 0.0;
    for mode in 0..cp.shape.len() {
        let (means, squares) = (cp.column_means(mode, |x| x), cp.column_means(mode, |x| x * x));
        let variance = |r: usize| squares[r] - (1.0 - MEAN_LOOSENESS) * means[r] * means[r];
        let ridges: Vec<f64> =
            (0..cp.rank).map(|r| (noise.variance / variance(r)).clamp(1e-250, 1e250)).collect();
        let mut prior = Quadratic::from_fn(cp.rank, |a, b| if a == b { ridges[a] } else { 0.0 });
        prior.add_linear(
            1.0,
            &ridges.iter().zip(&means).map(|(ridge, mean)| ridge * mean).collect::<Vec<_>>(),
        );
        let rows = training.rows(&Request { tolerance: noise.tolerance, ..Request::new(mode, cp) })?;
        let losses = rows.update(
            &mut cp.factors[mode],
            |_| true,
            #[inline(always)]
            |_, equations, form, row| {
                form.combine(&prior, 1.0, equations);
                form.factorise();
                row.fill(0.0);
                form.substitute(row);
                equations.loss(row)
            },
        );
        loss = losses.iter().sum::<f64>() / training.total as f64;
    }
    Ok(loss)
}
