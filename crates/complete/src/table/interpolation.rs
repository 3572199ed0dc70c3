//! Straight lines between a column's neighbouring observations, as a random walk would have it.

use super::matrix::Matrix;

/// Replaces each gap of standardised rows by its interpolation, and returns every cell's variance.
pub(super) fn complete(block: &mut Matrix) -> Vec<f64> {
    let (width, height, mut variances) = (block.width, block.height(), vec![0.0; block.values.len()]);
    for column in 0..width {
        let known: Vec<(usize, f64)> =
            block.column(column).enumerate().filter(|(_, x)| !x.is_nan()).collect();
        let rates =
            known.windows(2).map(|pair| (pair[1].1 - pair[0].1).powi(2) / (pair[1].0 - pair[0].0) as f64);
        let rate = (rates.sum::<f64>() + 1e-9) / known.len().saturating_sub(1) as f64;
        for next in 0..=known.len() {
            let (before, after) = (next.checked_sub(1).map(|last| known[last]), known.get(next).copied());
            for row in before.map_or(0, |(row, _)| row + 1)..after.map_or(height, |(row, _)| row) {
                let (value, steps) = match (before, after) {
                    (Some((first, low)), Some((last, high))) => {
                        let share = (row - first) as f64 / (last - first) as f64;
                        (low + share * (high - low), share * (last - row) as f64)
                    }
                    (Some((end, value)), None) | (None, Some((end, value))) => {
                        (value, row.abs_diff(end) as f64)
                    }
                    (None, None) => (0.0, f64::INFINITY),
                };
                block.values[row * width + column] = value;
                variances[row * width + column] = (rate * steps).min(2.0);
            }
        }
    }
    variances
}
