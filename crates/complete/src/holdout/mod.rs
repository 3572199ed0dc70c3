//! Which entries to hold out, so that predicting them is as hard as predicting the real gaps.
//!
//! A random entry usually has observed neighbours, and one in a missing day has none. So the real gaps are cut
//! into *blocks*, each as large as chance cannot explain, and copies of those are laid over observed entries.
//! Gaps that fall independently are blocks of one cell, which gives the usual random folds.

pub(crate) mod table;
pub(crate) mod tensor;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// A fold holds out at most one entry in this many, so that its fit resembles the final one.
const SMALL_SHARE: usize = 10;

/// Once it holds [`AMPLE`] entries, a random fold takes only one in this many: near the threshold of recovery,
/// every entry counts.
const LARGE_SHARE: usize = 50;
const AMPLE: usize = 1500;

/// More held-out entries would only slow the choices down.
const MOST: usize = 50_000;

/// Folds are added until they hold this many entries, which measures a 90% coverage to about 1.3%.
pub(crate) const WANTED: usize = 500;

/// A run of gaps is one block if chance gives it less often than this.
const SURPRISE: f64 = 0.01;

/// The entries that each fold holds out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// Increasing positions in the list of entries.
    pub folds: Vec<Vec<u32>>,
    /// Some of the gaps come in blocks.
    pub has_blocks: bool,
    /// If so, a random sample of the gaps' tuples.
    pub some_gaps: Vec<u32>,
    /// The caller needs an estimate of every held-out entry, even where one fold would settle the model.
    pub needs_all: bool,
}

impl Plan {
    /// Disjoint random sets among `count` entries, with `wanted` entries in all if there are enough.
    pub fn random(count: usize, wanted: usize, seed: u64) -> Self {
        let size = (count / SMALL_SHARE).min(AMPLE.max(count / LARGE_SHARE)).clamp(1, MOST);
        let folds = wanted.div_ceil(size).min(count / size).min(SMALL_SHARE);
        let chosen = rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(seed), count, folds * size);
        let chosen: Vec<u32> = chosen.iter().map(|position| position as u32).collect();
        let mut folds: Vec<Vec<u32>> = chosen.chunks(size).map(<[u32]>::to_vec).collect();
        folds.iter_mut().for_each(|fold| fold.sort_unstable());
        Self { folds, ..Self::default() }
    }

    /// For each of `count` entries, whether a fold holds it out.
    pub fn membership(&self, fold: usize, count: usize) -> Vec<bool> {
        let mut held = vec![false; count];
        self.folds[fold].iter().for_each(|&position| held[position as usize] = true);
        held
    }
}

/// Gaps may be this much easier or harder than held-out entries, by a model's own variances.
const TRANSFER: (f64, f64) = (0.7, 3.0);

/// The factor from the error on held-out entries to that on the gaps, given the mean variance at each.
pub(crate) fn transfer(held_out: f64, gaps: f64) -> f64 {
    if held_out > 0.0 { (gaps / held_out).sqrt().max(TRANSFER.0).min(TRANSFER.1) } else { 1.0 }
}

/// The shortest run that is a block, where an observed cell is followed by a gap with this probability.
fn shortest_block(entry_rate: f64) -> usize {
    ((SURPRISE.ln() / entry_rate.min(0.999).ln()).ceil() as usize).max(1) + 1
}
