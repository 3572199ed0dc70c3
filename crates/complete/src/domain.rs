//! The values that a column or a tensor can take, as its observed ones suggest.

use serde::{Deserialize, Serialize};

use crate::Prediction;

/// Ratings, grades and Likert items stay within this distance of zero.
const LARGEST_RATING: f64 = 10.0;

/// The observations that each level needs on average. Fewer could be any small numbers.
const REPEATS: usize = 4;

/// More levels than half-stars from 0 to 5 have are no scale.
const MOST_LEVELS: usize = 11;

/// Where fills may lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Domain {
    low: Option<f64>,
    high: Option<f64>,
    /// The distance between the levels of a binary column or a rating scale, which start at `low`.
    step: Option<f64>,
}

impl Domain {
    /// Constant, binary, a rating scale, of one sign, or anything. NaN is a gap.
    pub(crate) fn of(values: &[f64]) -> Self {
        let (mut levels, mut count, mut low, mut high) = (vec![], 0, f64::INFINITY, f64::NEG_INFINITY);
        for &value in values.iter().filter(|value| !value.is_nan()) {
            (count, low, high) = (count + 1, low.min(value), high.max(value));
            if levels.len() <= MOST_LEVELS && !levels.contains(&value) {
                levels.push(value);
            }
        }
        let are_multiples = |step: f64| levels.iter().all(|level| (level / step).fract() == 0.0);
        let repeat = levels.len() <= MOST_LEVELS && count >= REPEATS * levels.len();
        let is_small = low.abs().max(high.abs()) <= LARGEST_RATING;
        let between = |step| Self { low: Some(low), high: Some(high), step };
        match levels.len() {
            0 => Self::default(),
            1 => between(None),
            2 if (low, high) == (0.0, 1.0) => between(Some(1.0)),
            2 if repeat => between(are_multiples(1.0).then_some(high - low)),
            _ if repeat && is_small && are_multiples(1.0) => between(Some(1.0)),
            _ if repeat && is_small && are_multiples(0.5) => between(Some(0.5)),
            _ => Self { low: (low >= 0.0).then_some(0.0), high: (high <= 0.0).then_some(0.0), step: None },
        }
    }

    /// The user's range replaces what was inferred, as it may be wider than the values that were seen.
    pub(crate) fn within(self, range: Option<(f64, f64)>) -> Self {
        let Some((low, high)) = range else { return self };
        let finite = |end: f64| end.is_finite().then_some(end);
        let is_level = |step: f64, end: f64| ((end - self.low.unwrap_or(0.0)) / step).fract() == 0.0;
        let step = self.step.filter(|&step| is_level(step, low) && is_level(step, high));
        let keep_low = self.low.filter(|&own| own <= high);
        let keep_high = self.high.filter(|&own| own >= low);
        Self { low: finite(low).or(keep_low), high: finite(high).or(keep_high), step }
    }

    /// The two levels of a binary column.
    pub(crate) fn two_levels(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high).filter(|(low, high)| self.step == Some(high - low))
    }

    /// The nearest number within the ends.
    pub(crate) fn clamp(&self, value: f64) -> f64 {
        value.max(self.low.unwrap_or(f64::MIN)).min(self.high.unwrap_or(f64::MAX))
    }

    /// The nearest possible value.
    pub(crate) fn nearest(&self, value: f64) -> f64 {
        let level = |(low, step): (f64, f64)| low + ((value - low) / step).round() * step;
        self.clamp(self.low.zip(self.step).map_or(value, level))
    }

    /// An interval around `value`, cut to the ends.
    pub(crate) fn around(&self, value: f64, lower: f64, upper: f64) -> Prediction {
        Prediction { value: self.clamp(value), lower: self.clamp(lower), upper: self.clamp(upper) }
    }

    /// Moves a prediction to the nearest level, if there are levels. Its interval still holds it.
    pub fn rounded(&self, prediction: Prediction) -> Prediction {
        prediction.with_value(self.nearest(prediction.value))
    }
}
