//! Entries held out of a fit, to choose among models and to measure their error.

use crate::holdout::Plan;
use crate::model::layout::Layout;
use crate::numbers::rmse;
use crate::training::Training;
use crate::{Entries, Error, Shards};

/// The standard errors past which a difference is not put down to chance.
pub(crate) const SIGNIFICANT: f64 = 2.0;

/// An error this many times another is worse, however few the entries that it comes from.
const ROUT: f64 = 3.0;

/// A split of the entries.
pub(crate) struct Fold<'a> {
    pub training: Training<'a>,
    pub held_out: Entries,
}

/// Splits placed entries as planned. Shards always train.
pub(crate) fn folds<'a>(
    entries: &Entries,
    layout: &Layout,
    remote: Option<&'a dyn Shards>,
    plan: &Plan,
) -> Result<Vec<Fold<'a>>, Error> {
    let fold = |fold: usize| {
        let held = plan.membership(fold, entries.len());
        let rest = layout.unfolded(layout.orderings(entries.filter(|entry| !held[entry])));
        let held_out = layout.unfolded(entries.filter(|entry| held[entry]));
        Ok(Fold { training: Training::new(rest, remote)?, held_out })
    };
    (0..plan.folds.len()).map(fold).collect()
}

/// The held-out values of all folds, in order.
pub(crate) fn truths(folds: &[Fold]) -> Vec<f64> {
    folds.iter().flat_map(|fold| fold.held_out.values.iter().copied()).collect()
}

/// Whether `first` has the smaller squared error by more than chance explains. One wild entry is not enough,
/// unless it makes a rout.
pub(crate) fn clearly_beats(first: &[f64], second: &[f64], truths: &[f64]) -> bool {
    let gain =
        |entry: usize| (second[entry] - truths[entry]).powi(2) - (first[entry] - truths[entry]).powi(2);
    let gains: Vec<f64> = (0..truths.len()).map(gain).collect();
    let deviation = gains.iter().fold(0.0, |norm: f64, gain| norm.hypot(*gain));
    gains.iter().sum::<f64>() > SIGNIFICANT * deviation || ROUT * rmse(first, truths) < rmse(second, truths)
}
