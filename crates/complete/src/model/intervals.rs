//! Prediction intervals, calibrated on held-out entries (split conformal prediction).

use serde::{Deserialize, Serialize};

use super::draws::Estimate;
use crate::numbers::quantile;

/// The share of new entries that their intervals are meant to hold.
pub const COVERAGE: f64 = 0.9;

/// The multiple of a standard deviation that covers as much of a Gaussian.
const GAUSSIAN_MULTIPLE: f64 = 1.645;

/// That multiple counts for this many held-out entries, which steadies a calibration on very few.
const PRIOR_ENTRIES: f64 = 40.0;

/// Turns estimates into intervals.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calibration {
    /// The half-width of an interval, in deviations.
    multiple: f64,
    /// The least half-width in a thin slice: what predicting the mean would need.
    wide: f64,
}

impl Calibration {
    /// `values` are all the observed ones, and `mean` is theirs.
    pub fn new(estimates: &[Estimate], truths: &[f64], values: &[f64], mean: f64) -> Self {
        let usable =
            estimates.iter().zip(truths).filter(|(estimate, _)| !estimate.thin && estimate.deviation > 0.0);
        let scores: Vec<f64> =
            usable.map(|(estimate, truth)| (estimate.value - truth).abs() / estimate.deviation).collect();
        let count = scores.len() as f64;
        let measured =
            if scores.is_empty() { 0.0 } else { quantile(scores, COVERAGE * (count + 1.0) / count) };
        let multiple = (count * measured + PRIOR_ENTRIES * GAUSSIAN_MULTIPLE) / (count + PRIOR_ENTRIES);
        Self { multiple, wide: quantile(values.iter().map(|value| (value - mean).abs()).collect(), COVERAGE) }
    }

    pub fn half_width(&self, estimate: &Estimate) -> f64 {
        (self.multiple * estimate.deviation).max(if estimate.thin { self.wide } else { 0.0 })
    }
}
