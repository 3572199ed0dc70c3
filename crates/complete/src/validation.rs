//! Entries held out of a fit, to choose among models and to measure their error.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::model::layout::Layout;
use crate::numbers::rmse;
use crate::training::Training;
use crate::{Entries, Error, Shards};

/// A fold holds out at most one entry in this many, so that its fit resembles the final one.
const SMALL_SHARE: usize = 10;

/// Once it holds [`AMPLE`] entries, a fold takes only one in this many: near the threshold of recovery, every
/// entry counts.
const LARGE_SHARE: usize = 50;
const AMPLE: usize = 1500;

/// More held-out entries would only slow the choices down.
const MOST: usize = 50_000;

/// Folds are added until they hold this many entries, which measures a 90% coverage to about 1.3%.
const WANTED: usize = 500;

/// The standard errors past which a difference is not put down to chance.
pub(crate) const SIGNIFICANT: f64 = 2.0;

/// An error this many times another is worse, however few the entries that it comes from.
const ROUT: f64 = 3.0;

/// A split of the entries.
pub(crate) struct Fold<'a> {
    pub training: Training<'a>,
    pub held_out: Entries,
}

/// Disjoint random sets of positions among `count` entries, as each position's set, or `u8::MAX` for none.
pub(crate) fn assign(count: usize, most_folds: usize, seed: u64) -> (usize, Vec<u8>) {
    let size = (count / SMALL_SHARE).min(AMPLE.max(count / LARGE_SHARE)).clamp(1, MOST);
    let folds = WANTED.div_ceil(size).min(count / size).min(SMALL_SHARE).min(most_folds);
    let mut sets = vec![u8::MAX; count];
    let chosen = rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(seed), count, folds * size);
    chosen.iter().enumerate().for_each(|(turn, position)| sets[position] = (turn / size) as u8);
    (folds, sets)
}

/// Splits two or more placed entries. Shards always train, and have one fold, as each costs a round trip.
pub(crate) fn folds<'a>(
    entries: &Entries,
    layout: &Layout,
    remote: Option<&'a dyn Shards>,
    seed: u64,
) -> Result<Vec<Fold<'a>>, Error> {
    let (count, sets) = assign(entries.len(), if remote.is_some() { 1 } else { usize::MAX }, seed);
    let fold = |fold: usize| {
        let rest =
            layout.unfolded(layout.orderings(entries.filter(|entry| usize::from(sets[entry]) != fold)));
        let held_out = layout.unfolded(entries.filter(|entry| usize::from(sets[entry]) == fold));
        Ok(Fold { training: Training::new(rest, remote)?, held_out })
    };
    (0..count).map(fold).collect()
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
