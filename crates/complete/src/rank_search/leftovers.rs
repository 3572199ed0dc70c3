//! What one CP model leaves unexplained, which tells whether a slower model can do better.

use crate::numbers::mean_square;
use crate::{Cp, Entries};

/// Residuals are correlated when a neighbour predicts this share of their variance.
const PREDICTABLE: f64 = 0.005;

/// The fourth moment of Gaussian noise is 3. Above this, some entries or slices are noisier than others.
const GAUSSIAN_KURTOSIS: f64 = 3.6;

/// The residuals of a model on the entries that it was fitted to, with a mean square of 1.
pub(crate) struct Leftovers<'a> {
    entries: &'a Entries,
    residuals: Vec<f64>,
}

impl<'a> Leftovers<'a> {
    pub fn new(cp: &Cp, entries: &'a Entries) -> Self {
        let mut residuals = cp.residuals(entries);
        let size = mean_square(&residuals).sqrt().max(f64::MIN_POSITIVE);
        residuals.iter_mut().for_each(|residual| *residual /= size);
        Self { entries, residuals }
    }

    pub fn are_heavy_tailed(&self) -> bool {
        let squares: Vec<f64> = self.residuals.iter().map(|residual| residual * residual).collect();
        mean_square(&squares) > GAUSSIAN_KURTOSIS
    }

    /// Whether a residual tends to have the sign of the next one in its fibre, as a drifting sensor's does.
    pub fn are_correlated(&self) -> bool {
        // Signs, so that outliers can neither fake a correlation nor hide one.
        let signs: Vec<f64> = self.residuals.iter().map(|residual| residual.signum()).collect();
        (0..self.entries.order()).any(|mode| {
            let (mut agreement, mut pairs) = (0.0, 0.0);
            self.entries.for_each_fibre(mode, |fibre| {
                for pair in fibre.windows(2) {
                    agreement += signs[pair[0] as usize] * signs[pair[1] as usize];
                    pairs += 1.0;
                }
            });
            agreement > (PREDICTABLE * pairs * signs.len() as f64).sqrt()
        })
    }
}
