//! Slices that measure different things, such as an age and an income, brought to a common scale.

use serde::{Deserialize, Serialize};

use crate::{Cp, Entries};

/// A mode's slices may be in different units if one strays this many times further from the mean than another
/// varies.
const DISPARITY: f64 = 50.0;

/// The entries that a typical slice needs for its mean and deviation to be of use.
const TYPICAL_ENTRIES: usize = 10;

/// A longer mode is not a list of variables, and its extremes differ widely by chance.
const MOST_SLICES: usize = 1000;

/// A slice with fewer entries than this is assumed to vary as much as it is large.
const FEWEST_ENTRIES: usize = 8;

/// A value in slice `i` of one mode is `centres[i] + scales[i] · x`, where `x` varies alike in all slices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Units {
    pub mode: usize,
    /// Both have a last element for unknown indices.
    centres: Vec<f64>,
    scales: Vec<f64>,
}

impl Units {
    /// The units of the mode whose slices differ most, if they differ widely.
    pub fn suspected(entries: &Entries) -> Option<Self> {
        let most = MOST_SLICES.min(entries.len() / TYPICAL_ENTRIES);
        let modes = (0..entries.order()).filter(|&mode| entries.shape[mode] <= most);
        let (disparity, units) =
            modes.map(|mode| Self::of(entries, mode)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        (disparity > DISPARITY).then_some(units)
    }

    /// How much the slices of a mode differ, and their units. `x` keeps the deviation of all the values.
    fn of(entries: &Entries, mode: usize) -> (f64, Self) {
        let counts = entries.counts(mode);
        let slice_means = |number: &dyn Fn(usize, f64) -> f64| {
            let mut means = vec![0.0; counts.len()];
            for (slice, value) in entries.iter().map(|(tuple, value)| (tuple[mode] as usize, value)) {
                means[slice] += number(slice, value) / counts[slice] as f64;
            }
            means
        };
        let (mean, means) = (entries.mean(), slice_means(&|_, value| value));
        let variances = slice_means(&|slice, value| (value - means[slice]).powi(2));
        let strays = slice_means(&|_, value| (value - mean).powi(2));
        let total: f64 = strays.iter().zip(&counts).map(|(stray, &count)| stray * count as f64).sum();
        let overall = (total / entries.len() as f64).sqrt().max(f64::MIN_POSITIVE);

        let (mut units, mut least) = (Self { mode, centres: vec![], scales: vec![] }, f64::INFINITY);
        for slice in 0..=counts.len() {
            let (centre, deviation) = match counts.get(slice) {
                None | Some(0) => (mean, overall),
                Some(..FEWEST_ENTRIES) => (means[slice], means[slice].abs().max(variances[slice].sqrt())),
                // A constant slice's variance is the rounding of its mean.
                _ if variances[slice].sqrt() <= 1e-9 * means[slice].abs() => (means[slice], 0.0),
                _ => (means[slice], variances[slice].sqrt()),
            };
            least = if deviation > 0.0 { least.min(deviation) } else { least };
            units.centres.push(centre);
            units.scales.push(deviation / overall);
        }
        (strays.into_iter().fold(0.0, f64::max).sqrt() / least, units)
    }

    /// Whether units that were read from a file fit modes of these sizes.
    pub fn cover(&self, rows: &[usize]) -> bool {
        rows.get(self.mode).is_some_and(|rows| [self.centres.len(), self.scales.len()] == [rows + 1; 2])
    }

    /// A difference of two values, on the common scale.
    pub fn difference(&self, tuple: &[u32], difference: f64) -> f64 {
        let scale = self.scales[tuple[self.mode] as usize];
        if scale > 0.0 { difference / scale } else { 0.0 }
    }

    /// A value on the common scale.
    pub fn apply(&self, tuple: &[u32], value: f64) -> f64 {
        self.difference(tuple, value - self.centres[tuple[self.mode] as usize])
    }

    /// The entries on the common scale.
    pub fn applied(&self, entries: &Entries) -> Entries {
        Entries {
            values: entries.iter().map(|(tuple, value)| self.apply(tuple, value)).collect(),
            ..entries.clone()
        }
    }

    /// The value that a number on the common scale stands for.
    pub fn undo(&self, tuple: &[u32], number: f64) -> f64 {
        let slice = tuple[self.mode] as usize;
        self.centres[slice] + self.scales[slice] * number
    }

    /// The same for a whole model, which gains a component for the centres.
    pub fn undo_in(&self, cp: &Cp) -> Cp {
        Cp::from_fn(&cp.shape, cp.rank + 1, |mode, row, r| {
            match (mode == self.mode, cp.row(mode, row).get(r)) {
                (true, Some(element)) => self.scales[row] * element,
                (true, None) => self.centres[row],
                (false, element) => element.copied().unwrap_or(1.0),
            }
        })
    }
}
