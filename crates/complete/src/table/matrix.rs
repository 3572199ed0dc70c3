//! A dense table of numbers with NaN for gaps, and the scale on which a model sees each column.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A row and a column.
pub(super) type Cell = (u32, u32);

/// The rows from which a column's scale is told.
const SCALE_ROWS: usize = 20_000;

/// A positive column is tried as logarithms unless that leaves it this much more skewed.
const SKEW_ALLOWANCE: f64 = 0.5;

/// Before the logarithm, a column with zeros is shifted by this share of its mean.
const ZERO_SHIFT: f64 = 0.25;

/// Logarithms are clipped this share of their range beyond its ends, as the exponential magnifies any slip.
const OVERSHOOT: f64 = 0.15;

/// What a model believes of one cell.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Normal {
    pub mean: f64,
    pub variance: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Matrix {
    pub width: usize,
    /// One row after another.
    pub values: Vec<f64>,
}

impl Matrix {
    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.width)
    }

    #[inline]
    pub fn at(&self, (row, column): Cell) -> f64 {
        self.values[row as usize * self.width + column as usize]
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().skip(column).step_by(self.width).copied()
    }

    /// The first `width` columns, as rows.
    pub fn transposed(&self, width: usize) -> Self {
        Self { width: self.height(), values: (0..width).flat_map(|column| self.column(column)).collect() }
    }

    /// A copy in which these cells are gaps too.
    pub fn without(&self, cells: &[Cell]) -> Self {
        let mut copy = self.clone();
        for &(row, column) in cells {
            copy.values[row as usize * self.width + column as usize] = f64::NAN;
        }
        copy
    }

    /// Some rows of some columns, each column on its scale.
    pub fn block(&self, rows: impl Iterator<Item = usize>, columns: &Range<usize>, scales: &[Scale]) -> Self {
        let mut values = vec![];
        for row in rows {
            values
                .extend(self.row(row)[columns.clone()].iter().zip(scales).map(|(&x, scale)| scale.apply(x)));
        }
        Self { width: columns.len(), values }
    }

    /// The observed values of a column, thinned evenly if they are many.
    pub fn sample(&self, column: usize) -> Vec<f64> {
        let some = self.column(column).step_by(self.height().div_ceil(SCALE_ROWS) | 1);
        let some: Vec<f64> = some.filter(|value| !value.is_nan()).collect();
        let is_telling = some.len() >= SCALE_ROWS / 10 && some.iter().any(|&value| value != some[0]);
        if is_telling { some } else { self.column(column).filter(|value| !value.is_nan()).collect() }
    }
}

/// The mean and the standard deviation. Huge and tiny values neither overflow nor vanish.
pub(super) fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let count = values.len().max(1) as f64;
    let mean = values.iter().sum::<f64>() / count;
    let unit = values.iter().fold(f64::MIN_POSITIVE, |unit, value| unit.max((value - mean).abs()));
    (mean, unit * (values.iter().map(|value| ((value - mean) / unit).powi(2)).sum::<f64>() / count).sqrt())
}

fn skewness(values: &[f64]) -> f64 {
    let (mean, deviation) = mean_and_deviation(values);
    values.iter().map(|value| ((value - mean) / deviation).powi(3)).sum::<f64>() / values.len() as f64
}

/// An increasing map that gives a column mean 0 and variance 1, perhaps after a logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scale {
    logarithm: Option<Logarithm>,
    pub centre: f64,
    pub deviation: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Logarithm {
    shift: f64,
    low: f64,
    high: f64,
}

impl Scale {
    pub fn linear(values: &[f64]) -> Self {
        let (centre, deviation) = mean_and_deviation(values);
        // A column that a fold has left constant still needs a unit.
        let unit = if centre == 0.0 { 1.0 } else { 1e-9 * centre.abs() };
        Self { logarithm: None, centre, deviation: if deviation > 0.0 { deviation } else { unit } }
    }

    pub fn dividing(unit: f64) -> Self {
        Self { logarithm: None, centre: 0.0, deviation: if unit.is_normal() { unit } else { 1.0 } }
    }

    /// Logarithms, for a column of amounts. They turn products into sums and tame a long tail.
    pub fn logarithmic(values: &[f64]) -> Option<Self> {
        let ends = |values: &[f64]| {
            values.iter().fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)))
        };
        let ((least, most), skew) = (ends(values), skewness(values));
        if least < 0.0 || values.iter().all(|&value| value == least || value == most) {
            return None;
        }
        let shifted = |shift: f64| {
            let logarithms: Vec<f64> = values.iter().map(|value| (value + shift).ln()).collect();
            let (low, high) = ends(&logarithms);
            let room = OVERSHOOT * (high - low);
            let logarithm = Some(Logarithm { shift, low: low - room, high: high + room });
            let allowance = if shift == 0.0 { SKEW_ALLOWANCE } else { -SKEW_ALLOWANCE };
            (skewness(&logarithms).abs() < skew.abs() + allowance)
                .then(|| Self { logarithm, ..Self::linear(&logarithms) })
        };
        shifted(0.0).or_else(|| shifted(ZERO_SHIFT * mean_and_deviation(values).0))
    }

    #[inline]
    pub fn apply(&self, value: f64) -> f64 {
        let warped = match self.logarithm {
            Some(Logarithm { shift, low, .. }) if !value.is_nan() => (value + shift).ln().max(low),
            _ => value,
        };
        (warped - self.centre) / self.deviation
    }

    /// A belief on this scale, as one in the column's own units.
    pub fn undo(&self, Normal { mean, variance }: Normal) -> Normal {
        let (mean, variance) = (self.centre + self.deviation * mean, self.deviation.powi(2) * variance);
        let Some(Logarithm { shift, low, high }) = self.logarithm else { return Normal { mean, variance } };
        // A log-normal's moments, with its tail cut where the data ends.
        let variance = variance.min(1.0);
        let level = (mean + variance / 2.0).max(low).min(high).exp();
        Normal { mean: level - shift, variance: level * level * variance.exp_m1() }
    }
}
