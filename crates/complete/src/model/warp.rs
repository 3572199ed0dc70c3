//! The scale on which a model sees the values.

use serde::{Deserialize, Serialize};

use crate::numbers::mean_square;

/// An increasing map from values to numbers of order 1: an optional square root, then a shift and a gain.
///
/// Counts and concentrations are noisier where they are larger, and their square roots are not.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Warp {
    pub root: bool,
    pub shift: f64,
    pub gain: f64,
}

impl Warp {
    pub const NONE: Self = Self { root: false, shift: 0.0, gain: 1.0 };

    /// Gives `values` a mean square of 1 and, if `centred`, a mean of 0.
    pub fn fitted(values: &[f64], root: bool, centred: bool) -> Self {
        let mut warp = Self { root, ..Self::NONE };
        if centred {
            warp.shift = values.iter().map(|&value| warp.apply(value)).sum::<f64>() / values.len() as f64;
        }
        let square = mean_square(&values.iter().map(|&value| warp.apply(value)).collect::<Vec<_>>());
        Self { gain: if square.is_normal() { square.sqrt().recip() } else { 1.0 }, ..warp }
    }

    #[inline(always)]
    pub fn apply(&self, value: f64) -> f64 {
        (if self.root { value.abs().sqrt().copysign(value) } else { value } - self.shift) * self.gain
    }

    /// The value that a warped number stands for.
    #[inline]
    pub fn undo(&self, warped: f64) -> f64 {
        let unscaled = warped / self.gain + self.shift;
        if self.root { unscaled.max(0.0).powi(2) } else { unscaled }
    }
}
