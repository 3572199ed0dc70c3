//! A sum of rank-one tensors: the canonical polyadic (CP) form.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use squarecert_linalg::{Dense, Mat, MatRef};

use crate::Entries;
use crate::numbers::dot;

/// Entries per parallel job when a model is evaluated on a list: enough to pay for waking a thread.
pub(crate) const EVALUATION_BATCH: usize = 4096;

/// The tensor `T[i, j, …] = Σ_r factors[0][i, r] · factors[1][j, r] · …`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cp {
    /// The size of each mode.
    pub shape: Vec<usize>,
    /// The number of components.
    pub rank: usize,
    /// For each mode, a matrix of `shape[mode]` rows and `rank` columns, one row after another.
    #[serde(with = "crate::model::file::arrays")]
    pub factors: Vec<Vec<f64>>,
}

impl Cp {
    /// The tensor whose factors hold `element(mode, row, component)`.
    pub(crate) fn from_fn(
        shape: &[usize],
        rank: usize,
        mut element: impl FnMut(usize, usize, usize) -> f64,
    ) -> Self {
        let mut factors = vec![];
        for (mode, &rows) in shape.iter().enumerate() {
            let mut factor = Vec::with_capacity(rows * rank);
            (0..rows).for_each(|row| factor.extend((0..rank).map(|component| element(mode, row, component))));
            factors.push(factor);
        }
        Self { shape: shape.to_vec(), rank, factors }
    }

    /// The tensor that is `value` everywhere.
    pub(crate) fn constant(shape: &[usize], value: f64) -> Self {
        Self::from_fn(shape, 1, |mode, _, _| if mode == 0 { value } else { 1.0 })
    }

    /// The zero tensor, with `rank` components that are all zero.
    pub(crate) fn zeros(shape: &[usize], rank: usize) -> Self {
        Self::from_fn(shape, rank, |_, _, _| 0.0)
    }

    /// Whether the factors have the sizes that the shape and rank call for.
    pub fn is_consistent(&self) -> bool {
        let sizes = self.shape.iter().map(|rows| rows.checked_mul(self.rank));
        sizes.eq(self.factors.iter().map(|factor| Some(factor.len())))
    }

    /// The free parameters of one component.
    pub(crate) fn component_unknowns(&self) -> usize {
        self.shape.iter().sum::<usize>() + 1 - self.shape.len()
    }

    /// Whether every element is a number small enough that sums of squares of them are finite.
    pub(crate) fn is_tame(&self) -> bool {
        self.factors.iter().flatten().all(|element| element.abs() < 1e140)
    }

    /// One row of one factor.
    #[inline]
    pub(crate) fn row(&self, mode: usize, index: usize) -> &[f64] {
        &self.factors[mode][index * self.rank..][..self.rank]
    }

    /// The entry at an index tuple, which must lie within the shape.
    #[inline]
    pub fn at(&self, tuple: &[u32]) -> f64 {
        let row = |mode: usize| self.row(mode, tuple[mode] as usize);
        match tuple.len() {
            2 => dot(row(0), row(1)),
            3 => row(0).iter().zip(row(1)).zip(row(2)).map(|((u, v), w)| u * v * w).sum(),
            order => (0..self.rank).map(|r| (0..order).map(|mode| row(mode)[r]).product::<f64>()).sum(),
        }
    }

    /// Each entry's value minus this tensor's.
    pub(crate) fn residuals(&self, entries: &Entries) -> Vec<f64> {
        let positions = (0..entries.len()).into_par_iter().with_min_len(EVALUATION_BATCH);
        positions.map(|entry| entries.values[entry] - self.at(entries.tuple(entry))).collect()
    }

    /// The sum of two tensors of one shape: the components of both.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        Self::from_fn(&self.shape, self.rank + other.rank, |mode, row, r| match r.checked_sub(self.rank) {
            None => self.row(mode, row)[r],
            Some(r) => other.row(mode, row)[r],
        })
    }

    /// The tensor with only these components.
    pub(crate) fn select(&self, components: &[usize]) -> Self {
        Self::from_fn(&self.shape, components.len(), |mode, row, r| self.row(mode, row)[components[r]])
    }

    /// Appends the mean of its rows to each factor: what is expected of a label that was never seen.
    pub(crate) fn with_average_rows(mut self) -> Self {
        for mode in 0..self.shape.len() {
            let average = self.column_means(mode, |x| x);
            self.factors[mode].extend(average);
            self.shape[mode] += 1;
        }
        self
    }

    /// Multiplies each column of one factor by its own number.
    pub(crate) fn scale_columns(&mut self, mode: usize, scales: &[f64]) {
        for row in self.factors[mode].chunks_exact_mut(self.rank.max(1)) {
            row.iter_mut().zip(scales).for_each(|(element, scale)| *element *= scale);
        }
    }

    /// Moves every factor by `step` times its difference from `other`'s.
    pub(crate) fn move_away_from(&mut self, other: &Self, step: f64) {
        for (factor, other) in self.factors.iter_mut().zip(&other.factors) {
            factor.iter_mut().zip(other).for_each(|(element, other)| *element += step * (*element - other));
        }
    }

    /// The mean over rows of `function` of each column of one factor.
    pub(crate) fn column_means(&self, mode: usize, function: impl Fn(f64) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.rank];
        for row in self.factors[mode].chunks_exact(self.rank.max(1)) {
            sums.iter_mut().zip(row).for_each(|(sum, &element)| *sum += function(element));
        }
        sums.iter().map(|sum| sum / self.shape[mode] as f64).collect()
    }

    /// Rescales each component, leaving the tensor as it is, so that its columns have equal mean squares.
    pub(crate) fn balance(&mut self) {
        let order = self.shape.len();
        let squares: Vec<Vec<f64>> = (0..order).map(|mode| self.column_means(mode, |x| x * x)).collect();
        let common = |r: usize| squares.iter().map(|mode| mode[r].powf(1.0 / order as f64)).product::<f64>();
        for (mode, squares) in squares.iter().enumerate() {
            let scale = |r: usize| if squares[r] > 0.0 { (common(r) / squares[r]).sqrt() } else { 0.0 };
            self.scale_columns(mode, &(0..self.rank).map(scale).collect::<Vec<_>>());
        }
    }

    /// One factor as a matrix.
    pub(crate) fn matrix(&self, mode: usize) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.factors[mode], self.shape[mode], self.rank)
    }

    /// The inner products of the columns of one factor, divided by its number of rows.
    pub(crate) fn column_overlaps(&self, mode: usize) -> Mat<f64> {
        let (factor, mut overlaps) = (self.matrix(mode), Mat::zeros(self.rank, self.rank));
        f64::multiply(overlaps.as_mut(), factor.transpose(), factor, 1.0 / self.shape[mode] as f64);
        overlaps
    }
}
