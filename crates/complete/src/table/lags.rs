//! Whether rows are in an order that matters, and which earlier rows say most about the next.

use super::matrix::Matrix;

/// The standard errors past which a correlation is not put down to chance.
const SIGNIFICANCE: f64 = 3.5;

/// The rows on which correlations are measured.
const ROWS: usize = 10_000;

/// The longest period that is looked for: a year of days.
const LONGEST_PERIOD: usize = 366;

/// A period is preferred to its multiples if it has this share of their correlation.
const FUNDAMENTAL: f64 = 0.7;

/// Changes that correlate less than this have no period worth its lags.
const WEAKEST: f64 = 0.08;

/// The recent lags of all columns together are about this many, within limits for each column.
const RECENT_TERMS: usize = 40;
const RECENT: (usize, usize) = (3, 8);

/// The correlation of a centred series with itself `lag` steps later, and the pairs that it rests on.
fn autocorrelation(series: &[f64], lag: usize) -> (f64, f64) {
    let (mut product, mut squares, mut pairs) = (0.0, 0.0, 0.0);
    for (a, b) in series.iter().zip(series.iter().skip(lag)).filter(|(a, b)| !(*a * *b).is_nan()) {
        (product, squares, pairs) = (product + a * b, squares + (a * a + b * b) / 2.0, pairs + 1.0);
    }
    (if squares > 0.0 { product / squares } else { 0.0 }, pairs)
}

fn centred(series: impl Iterator<Item = f64>) -> Vec<f64> {
    let series: Vec<f64> = series.take(ROWS).collect();
    let known = || series.iter().filter(|value| !value.is_nan());
    let mean = known().sum::<f64>() / known().count() as f64;
    series.iter().map(|value| value - mean).collect()
}

/// Whether neighbouring rows resemble each other in the first `width` columns.
pub(super) fn is_ordered(matrix: &Matrix, width: usize) -> bool {
    let score = |column: usize| {
        let (correlation, pairs) = autocorrelation(&centred(matrix.column(column)), 1);
        correlation * pairs.sqrt()
    };
    let scores: Vec<f64> = (0..width).map(score).collect();
    let strongest = SIGNIFICANCE + (width as f64).ln() / 4.0;
    scores.iter().any(|score| score.abs() > strongest)
        || scores.iter().sum::<f64>() > SIGNIFICANCE * (width as f64).sqrt()
}

/// Increasing lags from 1 to at most `longest`: the last few rows, and those around a period ago and around the
/// best longer one.
pub(super) fn choose(block: &Matrix, longest: usize) -> Vec<usize> {
    let height = block.height();
    let recent = (RECENT_TERMS / block.width).clamp(RECENT.0, RECENT.1).min(height / 5).min(longest).max(1);
    let mut lags: Vec<usize> = (1..=recent).collect();
    // Changes, as a trend would correlate at every lag.
    let changes =
        |column| centred(block.column(column).zip(block.column(column).skip(1)).map(|(a, b)| b - a));
    let changes: Vec<Vec<f64>> = (0..block.width).map(changes).collect();
    let strength = |lag: usize| {
        changes.iter().map(|series| autocorrelation(series, lag).0).sum::<f64>() / block.width as f64
    };
    let strengths: Vec<f64> = (0..=LONGEST_PERIOD.min(height / 4).min(longest)).map(strength).collect();
    let is_peak = |&lag: &usize| strengths[lag] > strengths[lag - 1].max(strengths[lag + 1]);
    let peaks: Vec<usize> = (3..strengths.len() - 1).filter(is_peak).collect();
    let best = peaks.iter().map(|&lag| strengths[lag]).fold(0.0, f64::max);
    let chance = SIGNIFICANCE / (height.min(ROWS) as f64 * (block.width as f64).sqrt()).sqrt();
    if let Some(&period) =
        peaks.iter().find(|&&lag| strengths[lag] >= (FUNDAMENTAL * best).max(WEAKEST.max(chance)))
    {
        lags.extend([period - 1, period, period + 1]);
        let later = peaks
            .iter()
            .filter(|&&lag| lag > period)
            .max_by(|&&a, &&b| strengths[a].total_cmp(&strengths[b]));
        lags.extend(later.into_iter().flat_map(|&lag| [lag, lag + 1]));
    }
    lags.sort_unstable();
    lags.dedup();
    lags
}
