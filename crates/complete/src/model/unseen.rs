//! Slices that the model has not seen: how well their entries are predicted without any known value, and
//! their prediction from a few.

use rayon::prelude::*;
use squarecert_linalg::{Dense, Mat};

use super::{Model, Prediction, UNSEEN};
use crate::numbers::{dot, mean_square, quantile};
use crate::{Cp, Entries, Error};

/// With fewer slices than this, a mode's others say little about a new one.
const FEWEST_SLICES: usize = 5;

/// A new slice may lie further out than the known ones did, so their variances count this many times.
const PRIOR_INFLATION: f64 = 2.0;

/// The draws that predict a new slice. Each costs a regression.
const MOST_DRAWS: usize = 20;

impl Model {
    /// The errors on `sample`, in the user's units, had its indices in these modes been new.
    pub(crate) fn errors_if_unseen(&self, sample: &Entries, modes: &[usize]) -> Option<Vec<f64>> {
        let rows = self.layout.rows();
        let fewest = modes.iter().map(|&mode| *rows.get(mode).unwrap_or(&0)).min()?;
        if fewest < FEWEST_SLICES || self.layout.is_unfolded() {
            return None;
        }
        let mut tuples = sample.indices.clone();
        for tuple in tuples.chunks_exact_mut(sample.order()) {
            modes.iter().for_each(|&mode| tuple[mode] = UNSEEN);
        }
        // Each slice was part of the average that predicts it, which a new one will not be.
        let bias = fewest as f64 / (fewest - 1) as f64;
        let errors = self.estimates(&tuples).into_iter().zip(&sample.values);
        Some(errors.map(|(estimate, truth)| bias * (estimate.value - truth).abs()).collect())
    }

    /// Sets the width of intervals in new slices.
    pub(crate) fn calibrate_unseen(&mut self, sample: &Entries, coverage: f64) {
        // One width cannot serve slices that are in different units.
        if self.units.is_none() {
            let width =
                |mode| self.errors_if_unseen(sample, &[mode]).map(|errors| quantile(errors, coverage));
            self.calibration.unseen = (0..sample.order()).map(width).collect();
        }
    }

    /// The mean squared error to expect on `wanted`, if it is `known` where every index has a slice.
    pub(crate) fn error_on(&self, wanted: &[u32], sample: &Entries, known: f64) -> Option<f64> {
        let (rows, order) = (self.layout.rows(), sample.order());
        let mut counts = std::collections::BTreeMap::new();
        for tuple in wanted.chunks_exact(order).filter(|_| !self.layout.is_unfolded()) {
            let is_new = |&mode: &usize| self.layout.row(mode, tuple[mode]) as usize == rows[mode];
            *counts.entry((0..order).filter(is_new).collect::<Vec<usize>>()).or_insert(0usize) += 1;
        }
        let total: usize = counts.values().sum();
        let mut error = if total == 0 { known } else { 0.0 };
        for (modes, count) in counts {
            let own = match self.errors_if_unseen(sample, &modes) {
                Some(errors) => mean_square(&errors).max(known),
                None if modes.is_empty() || 20 * count < total => known,
                None => return None,
            };
            error += own * count as f64 / total as f64;
        }
        Some(error)
    }

    /// Predicts entries of one new slice of `mode` from its `known` ones. Both lists' indices in that mode are
    /// ignored.
    ///
    /// The slice's factor row is a Bayesian regression on the other factors, with the known rows as its prior.
    pub fn predict_new_slice(
        &self,
        mode: usize,
        known: &Entries,
        wanted: &[u32],
    ) -> Result<Vec<Prediction>, Error> {
        let order = self.shape().len();
        if known.order() != order || mode >= order || !wanted.len().is_multiple_of(order) {
            return Err(Error::IndexCount {
                order,
                expected: wanted.len().next_multiple_of(order),
                found: wanted.len(),
            });
        }
        let unseen = |(at, &index): (usize, &u32)| if at % order == mode { UNSEEN } else { index };
        let unhelped = || self.predict(&wanted.iter().enumerate().map(unseen).collect::<Vec<u32>>());
        if self.layout.is_unfolded() || self.units.as_ref().is_some_and(|units| units.mode == mode) {
            return unhelped();
        }
        let rows = |tuple: &[u32]| {
            Vec::from_iter(
                (0..order).map(|at| self.layout.row(at, if at == mode { UNSEEN } else { tuple[at] })),
            )
        };
        let (warp, draws) = (self.draws.warp, &self.draws.draws);
        let observation = |(tuple, value): (&[u32], f64)| {
            let rows = rows(tuple);
            let common = self.units.as_ref().map_or(value, |units| units.apply(&rows, value));
            (self.draws.noise_at(&rows), warp.apply(common), rows)
        };
        let observations: Vec<(f64, f64, Vec<u32>)> = known.iter().map(observation).collect();
        let wanted: Vec<Vec<u32>> = wanted.chunks_exact(order).map(rows).collect();
        let by_draw = draws.par_iter().step_by(draws.len().div_ceil(MOST_DRAWS));
        let by_draw: Vec<Vec<(f64, f64)>> =
            by_draw.filter_map(|cp| regress(cp, mode, &observations, &wanted)).collect();
        if by_draw.is_empty() {
            return unhelped();
        }
        let predict = |(at, rows): (usize, &Vec<u32>)| {
            let average = |number: &dyn Fn((f64, f64)) -> f64| {
                by_draw.iter().map(|draw| number(draw[at])).sum::<f64>() / by_draw.len() as f64
            };
            let centre = average(&|(mean, _)| mean);
            let variance =
                self.draws.noise_at(rows) + average(&|(mean, variance)| variance + (mean - centre).powi(2));
            let half = self.calibration.multiple * variance.sqrt();
            let [value, lower, upper] = [centre, centre - half, centre + half].map(|number| {
                self.units.as_ref().map_or(warp.undo(number), |units| units.undo(rows, warp.undo(number)))
            });
            self.domain.around(value, lower, upper)
        };
        Ok(wanted.iter().enumerate().map(predict).collect())
    }
}

/// The mean and the variance of each wanted entry, given observations as their noise variance, value and rows.
fn regress(
    cp: &Cp,
    mode: usize,
    observations: &[(f64, f64, Vec<u32>)],
    wanted: &[Vec<u32>],
) -> Option<Vec<(f64, f64)>> {
    let (rank, known) = (cp.rank, cp.shape[mode] - 1);
    let centre = cp.row(mode, known);
    let spread = Mat::from_fn(known, rank, |row, r| cp.row(mode, row)[r] - centre[r]);
    let mut root = f64::product(spread.transpose(), spread.as_ref());
    for (a, b) in (0..rank).flat_map(|a| (0..rank).map(move |b| (a, b))) {
        let own = if a == b {
            (root[(a, a)] / known as f64 + centre[a].powi(2)) / known as f64 + 1e-200
        } else {
            0.0
        };
        root[(a, b)] = PRIOR_INFLATION * root[(a, b)] / known as f64 + own;
    }
    f64::cholesky(root.as_mut()).then_some(())?;
    // An entry is its value for the average row, plus a product with the row in whitened coordinates.
    let design = |rows: &[u32]| {
        let product = |r: usize| {
            (0..rows.len()).filter(|&at| at != mode).map(|at| cp.row(at, rows[at] as usize)[r]).product()
        };
        let products: Vec<f64> = (0..rank).map(product).collect();
        let whitened = Mat::from_fn(rank, 1, |r, _| dot(&root.col_as_slice(r)[r..], &products[r..]));
        (dot(&products, centre), whitened)
    };
    let (mut precision, mut pull) = (Mat::<f64>::identity(rank, rank), Mat::<f64>::zeros(rank, 1));
    for (noise, value, rows) in observations {
        let (average, whitened) = design(rows);
        let size = dot(whitened.col_as_slice(0), whitened.col_as_slice(0));
        let weight = noise.max(1e-10 * size).max(f64::MIN_POSITIVE).recip();
        f64::multiply_add(precision.as_mut(), whitened.as_ref(), whitened.transpose(), weight);
        (0..rank).for_each(|r| pull[(r, 0)] += weight * (value - average) * whitened[(r, 0)]);
    }
    f64::cholesky(precision.as_mut()).then_some(())?;
    f64::solve_lower(precision.as_ref(), pull.as_mut());
    let predict = |rows: &Vec<u32>| {
        let (average, mut whitened) = design(rows);
        f64::solve_lower(precision.as_ref(), whitened.as_mut());
        let whitened = whitened.col_as_slice(0);
        (average + dot(whitened, pull.col_as_slice(0)), dot(whitened, whitened))
    };
    Some(wanted.iter().map(predict).collect())
}
