//! Prediction intervals, calibrated on held-out entries (split conformal prediction).

use serde::{Deserialize, Serialize};

use super::draws::Estimate;
use crate::numbers::{gaussian_multiple, quantile};

/// The share of new entries that their intervals are meant to hold, unless the options say otherwise.
pub const COVERAGE: f64 = 0.9;

/// A Gaussian's multiple counts for this many held-out entries, which steadies a calibration on very few.
const PRIOR_ENTRIES: f64 = 40.0;

/// Turns estimates into intervals.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calibration {
    /// The half-width of an interval, in deviations.
    pub multiple: f64,
    /// The least half-width in a thin slice: what held-out ones needed, or else predicting the mean.
    wide: f64,
    /// For each mode, the half-width for an entry whose index in it is new, where that was measured.
    #[serde(default)]
    pub unseen: Vec<Option<f64>>,
}

impl Calibration {
    /// `values` are all the observed ones, and `mean` is theirs.
    pub fn new(estimates: &[Estimate], truths: &[f64], values: &[f64], mean: f64, coverage: f64) -> Self {
        let misses = || {
            estimates.iter().zip(truths).map(|(estimate, truth)| (estimate, (estimate.value - truth).abs()))
        };
        let usable = misses().filter(|(estimate, _)| !estimate.thin && estimate.deviation > 0.0);
        let shrunk = |scores: Vec<f64>, prior: f64| {
            let count = scores.len() as f64;
            let measured =
                if scores.is_empty() { 0.0 } else { quantile(scores, coverage * (count + 1.0) / count) };
            (count * measured + PRIOR_ENTRIES * prior) / (count + PRIOR_ENTRIES)
        };
        let multiple = shrunk(
            usable.map(|(estimate, miss)| miss / estimate.deviation).collect(),
            gaussian_multiple(coverage),
        );
        let by_mean = quantile(values.iter().map(|value| (value - mean).abs()).collect(), coverage);
        let wide =
            shrunk(misses().filter(|(estimate, _)| estimate.thin).map(|(_, miss)| miss).collect(), by_mean);
        Self { multiple, wide, unseen: vec![] }
    }

    pub fn half_width(&self, estimate: &Estimate) -> f64 {
        (self.multiple * estimate.deviation).max(if estimate.thin { self.wide } else { 0.0 })
    }
}
