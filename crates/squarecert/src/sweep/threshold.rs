//! Where the proved fraction passes a level, and the exponent of that threshold in n.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Row;
use crate::layout::rounded;

/// The results of a sweep, averaged over seeds. These are estimates from the table, not proofs.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The proved fraction that defines the threshold. Zero means refutation.
    pub fraction: f64,
    /// One curve per n, increasing.
    pub curves: Vec<Curve>,
    /// The least-squares fit of the thresholds, if at least two were found.
    pub fit: Option<PowerLaw>,
    /// How many rows have a bound that the time limit may have weakened.
    pub timed_out: usize,
}

/// The proved fraction against m, at one n.
#[derive(Clone, Debug, Serialize)]
pub struct Curve {
    /// The variables.
    pub n: usize,
    /// Each m, increasing, with its mean proved fraction.
    pub points: Vec<(f64, f64)>,
    /// The m past which the curve stays above the level, if the points lie on both sides of it.
    pub threshold: Option<f64>,
}

/// `m = factor · n^exponent`
#[derive(Clone, Copy, Debug, Serialize)]
pub struct PowerLaw {
    /// The value at n = 1.
    pub factor: f64,
    /// The slope on logarithmic axes.
    pub exponent: f64,
}

impl Summary {
    /// Summarises rows at the level `fraction`.
    pub fn new(rows: &[Row], fraction: f64) -> Self {
        let mut samples = BTreeMap::<_, BTreeMap<_, Vec<f64>>>::new();
        rows.iter()
            .for_each(|row| samples.entry(row.n).or_default().entry(row.m).or_default().push(row.fraction));
        let curve = |(n, by_m): (usize, BTreeMap<usize, Vec<f64>>)| {
            let points: Vec<_> =
                by_m.into_iter().map(|(m, values)| (m as f64, mean(values.into_iter()))).collect();
            Curve { n, threshold: crossing(&points, fraction), points }
        };
        let curves: Vec<_> = samples.into_iter().map(curve).collect();
        let thresholds = curves.iter().filter_map(|curve| Some((curve.n as f64, curve.threshold?)));
        let timed_out = rows.iter().filter(|row| row.timed_out).count();
        Self { fraction, fit: PowerLaw::fit(&thresholds.collect::<Vec<_>>()), curves, timed_out }
    }

    /// What happens at the threshold, in words.
    pub fn criterion(&self) -> String {
        match self.fraction {
            0.0 => "refutation".into(),
            fraction => format!("{}% proved violated", rounded(100.0 * fraction)),
        }
    }
}

impl fmt::Display for PowerLaw {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "m = {} n^{:.2}", rounded(self.factor), self.exponent)
    }
}

impl PowerLaw {
    fn fit(points: &[(f64, f64)]) -> Option<Self> {
        let logs = || points.iter().map(|(n, m)| (n.ln(), m.ln()));
        let (x, y) = (mean(logs().map(|log| log.0)), mean(logs().map(|log| log.1)));
        let exponent =
            mean(logs().map(|(a, b)| (a - x) * (b - y))) / mean(logs().map(|(a, _)| (a - x).powi(2)));
        (points.len() >= 2).then(|| Self { factor: (y - exponent * x).exp(), exponent })
    }

    /// The law's m at this n.
    pub fn at(self, n: f64) -> f64 {
        self.factor * n.powf(self.exponent)
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// A spectral bound falls short of its limit by a multiple of `1/√m`, so lines are drawn in that variable.
fn crossing(points: &[(f64, f64)], level: f64) -> Option<f64> {
    let last_below = points.iter().rposition(|point| point.1 <= level)?;
    let (below, above) = (points[last_below], *points.get(last_below + 1)?);
    // A fraction of zero says nothing of how far off the bound was, so the next two points decide.
    let other = match points.get(last_below + 2) {
        _ if below.1 > 0.0 => below,
        Some(&next) if next.1 > above.1 => next,
        _ => return Some((below.0 * above.0).sqrt()),
    };
    let slope = (other.0.powf(-0.5) - above.0.powf(-0.5)) / (other.1 - above.1);
    Some((above.0.powf(-0.5) + slope * (level - above.1)).powi(-2).clamp(below.0, above.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_law_is_recovered_from_a_coarse_grid() {
        for (level, factor) in [(0.0, 3.0), (0.25, 12.0)] {
            let thresholds = [50.0, 120.0, 700.0].map(|n: f64| {
                let fraction = |m: f64| (0.5 - 0.5 * (3.0 * n.powf(1.5) / m).sqrt()).max(0.0);
                let points: Vec<_> =
                    (5..25).map(|power| f64::from(1 << power)).map(|m| (m, fraction(m))).collect();
                (n, crossing(&points, level).unwrap())
            });
            let law = PowerLaw::fit(&thresholds).unwrap();
            assert!((law.exponent - 1.5).abs() < 1e-9 && (law.factor - factor).abs() < 1e-6, "{law:?}");
        }
    }

    #[test]
    fn a_curve_on_one_side_has_no_threshold() {
        assert_eq!(crossing(&[(1.0, 0.0), (2.0, 0.0)], 0.0), None);
        assert_eq!(crossing(&[(1.0, 0.1), (2.0, 0.2)], 0.0), None);
    }
}
