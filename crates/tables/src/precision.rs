//! Printing a fill with as many digits as its column has, or as few more as its accuracy needs.

use squarecert_complete::Prediction;

use crate::DecimalMark;
use crate::number::Shortest;

/// The observed values from which a column's precision is told.
const SAMPLE: usize = 1000;

/// Rounding to the column's decimals may move a fill by this share of its interval's width, or of the column's
/// largest value. The latter makes an exact 5.99998 a 6.
const OF_WIDTH: f64 = 0.125;
const OF_SIZE: f64 = 1e-4;

/// Otherwise the last digit is worth at most this share of the width.
const FINER: f64 = 0.05;

/// How one column's numbers are written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Precision {
    decimals: usize,
    size: f64,
    mark: DecimalMark,
}

fn rounded(number: f64, decimals: usize) -> f64 {
    // Adding zero drops the sign of a negative one.
    format!("{number:.decimals$}").parse().unwrap_or(number) + 0.0
}

impl Precision {
    /// NaN is a gap.
    pub fn of(values: &[f64], mark: DecimalMark) -> Self {
        let known = values.iter().filter(|value| !value.is_nan());
        let sample: Vec<f64> =
            known.clone().step_by(known.count().div_ceil(SAMPLE).max(1)).copied().collect();
        let decimals =
            |value: &f64| value.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let size = sample.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
        Self { decimals: sample.iter().map(decimals).max().unwrap_or(0), size, mark }
    }

    /// A fill as it is printed, the decimals that it was rounded to, and those that it shows at least.
    ///
    /// Rounding never takes it outside its interval, and so out of the column's range, except to a value that
    /// an exact fill misses by a hair.
    fn round(&self, Prediction { value, lower, upper }: Prediction) -> (f64, usize, usize) {
        let width = upper - lower;
        let needed = (-(FINER * width).log10()).ceil().clamp(0.0, 320.0) as usize;
        // A column of computed numbers has seventeen digits, of which the fill can vouch for few.
        let is_computed = self.size * 10f64.powi(self.decimals as i32) > 1e9 && width > 0.0;
        let own = if is_computed { self.decimals.min(needed + 2) } else { self.decimals };
        let near = rounded(value, own);
        let is_fine = (near - value).abs() <= OF_WIDTH * width && (lower..=upper).contains(&near);
        let is_hit = (width.max(10.0 * (near - value).abs())) < 10.0 * OF_SIZE * self.size && width > 0.0;
        if is_fine || (is_hit && !is_computed) {
            return (near, own, own);
        }
        let finer = rounded(value, needed.max(own));
        (if (lower..=upper).contains(&finer) { finer } else { value }, needed.max(own), own)
    }

    pub fn text(&self, prediction: Prediction) -> String {
        let (fill, _, own) = self.round(prediction);
        self.spelled(fill, own)
    }

    /// The fill, and the ends of its interval rounded inwards.
    pub fn texts(&self, prediction: Prediction) -> [String; 3] {
        let (fill, decimals, own) = self.round(prediction);
        let inward = |end: f64, direction: f64| {
            let (near, step) = (rounded(end, decimals), 10f64.powi(-(decimals as i32)));
            if (near - end) * direction >= 0.0 { near } else { rounded(near + direction * step, decimals) }
        };
        let ends = [inward(prediction.lower, 1.0).min(fill), inward(prediction.upper, -1.0).max(fill)];
        [fill, ends[0], ends[1]].map(|number| self.spelled(number, own))
    }

    /// With trailing zeros up to the column's own decimals.
    fn spelled(&self, number: f64, decimals: usize) -> String {
        let fixed = (decimals <= 12 && number.abs() < 1e15).then(|| format!("{number:.decimals$}"));
        self.mark.spelled(
            fixed.filter(|text| text.parse() == Ok(number)).unwrap_or_else(|| Shortest(number).to_string()),
        )
    }
}
