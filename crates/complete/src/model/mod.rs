//! A fitted model, which predicts any entry with an interval.

pub(crate) mod draws;
pub(crate) mod file;
pub(crate) mod intervals;
pub(crate) mod known;
pub(crate) mod layout;
pub(crate) mod units;
mod unseen;
pub(crate) mod warp;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::field::Field;
use crate::numbers::{gaussian_multiple, normals, rmse};
use crate::{Cp, Domain, Entries, Error, HeldOut, Options, Summary};
use draws::{Draws, Estimate, mix};
use intervals::Calibration;
use known::Known;
use layout::Layout;
use units::Units;

/// The most numbers in exported factors, which have a row for every index of the shape, observed or not.
const MAX_FACTOR_NUMBERS: usize = 500_000_000;

/// An index that no model knows, for a label that never occurred. Any index past the shape does as well.
pub const UNSEEN: u32 = u32::MAX;

/// A predicted entry, and an interval meant to hold such entries as often as the options asked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    /// The prediction.
    pub value: f64,
    /// The interval's lower end.
    pub lower: f64,
    /// The interval's upper end.
    pub upper: f64,
}

impl Prediction {
    /// Another value, with the interval stretched to hold it.
    pub fn with_value(self, value: f64) -> Self {
        Self { value, lower: self.lower.min(value), upper: self.upper.max(value) }
    }

    /// A value that is its own interval.
    pub fn sure(value: f64) -> Self {
        Self { value, lower: value, upper: value }
    }
}

/// Everything that is needed to predict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) layout: Layout,
    /// If there are any, the other parts are on their common scale.
    pub(crate) units: Option<Units>,
    pub(crate) draws: Draws,
    /// A second predictor, and its share in the blend.
    pub(crate) field: Option<(f64, Field)>,
    pub(crate) calibration: Calibration,
    /// The best single CP model, if the method fits one to the tensor itself.
    pub(crate) best_cp: Option<Cp>,
    #[serde(default)]
    pub(crate) domain: Domain,
    #[serde(default)]
    pub(crate) known: Known,
}

impl Model {
    /// The shape of the tensor that was fitted.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// Predicts the entries at these tuples, given one after another.
    ///
    /// An index that was never observed gets the average over its mode, and an interval to match.
    pub fn predict(&self, indices: &[u32]) -> Result<Vec<Prediction>, Error> {
        let (order, found) = (self.shape().len(), indices.len());
        if !found.is_multiple_of(order) {
            return Err(Error::IndexCount { order, expected: found.next_multiple_of(order), found });
        }
        let (queries, estimates) = self.placed_estimates(indices);
        let floor = if self.draws.warp.root { 0.0 } else { f64::NEG_INFINITY };
        let interval = |(estimate, (tuple, _)): (&Estimate, (&[u32], f64))| {
            if let Some(value) = self.known.find(tuple) {
                return Prediction::sure(value);
            }
            let mut new_modes = (0..order).filter(|&mode| tuple[mode] as usize == queries.shape[mode]);
            let only_new = new_modes.next().filter(|_| new_modes.next().is_none());
            let measured = only_new.and_then(|mode| *self.calibration.unseen.get(mode)?);
            let (value, half) =
                (estimate.value, measured.unwrap_or_else(|| self.calibration.half_width(estimate)));
            let [value, lower, upper] =
                [value, (value - half).max(floor), value + half].map(|x| self.in_units(tuple, x));
            self.domain.around(value, lower, upper)
        };
        Ok(estimates.iter().zip(queries.iter()).map(interval).collect())
    }

    /// One draw of the entries at these tuples, for multiple imputation. Draws with one `number` share a sample
    /// from the posterior, and each entry has noise of its own. `options` are those of the fit.
    pub fn draw(&self, indices: &[u32], number: usize, options: &Options) -> Result<Vec<f64>, Error> {
        let (predictions, multiple) = (self.predict(indices)?, gaussian_multiple(options.coverage()));
        let queries = self.layout.unfolded(self.layout.placed(Entries::at(self.shape(), indices)));
        let draw = |((rows, _), prediction): ((&[u32], f64), Prediction)| {
            // Seeded by the entry, so that a draw does not depend on the batches that it is asked in.
            let mix = |seed: u64, &row: &u32| {
                (seed ^ u64::from(row)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
            };
            let seed = rows.iter().fold(mix(options.seed, &(number as u32)), mix);
            let noise = normals(1, &mut ChaCha8Rng::seed_from_u64(seed))[0];
            let score = self.draws.standard_score(rows, number, noise);
            let half = (prediction.upper - prediction.value).max(prediction.value - prediction.lower);
            if half > 0.0 {
                self.domain.nearest(prediction.value + score * half / multiple)
            } else {
                prediction.value
            }
        };
        Ok(queries.iter().zip(predictions).map(draw).collect())
    }

    /// The values that its entries can take.
    pub fn domain(&self) -> Domain {
        self.domain
    }

    /// The tuples as rows before any unfolding, and their estimates on the common scale.
    fn placed_estimates(&self, indices: &[u32]) -> (Entries, Vec<Estimate>) {
        let placed = self.layout.placed(Entries::at(self.shape(), indices));
        let unfolded = self.layout.is_unfolded().then(|| self.layout.unfolded(placed.clone()));
        let queries = unfolded.as_ref().unwrap_or(&placed);
        let mut estimates = self.draws.estimates(queries);
        if let Some((share, field)) = &self.field {
            mix(&mut estimates, *share, field.predict(queries));
        }
        (placed, estimates)
    }

    fn in_units(&self, rows: &[u32], number: f64) -> f64 {
        self.units.as_ref().map_or(number, |units| units.undo(rows, number))
    }

    fn estimate_in_units(&self, rows: &[u32], estimate: &Estimate) -> Estimate {
        let deviation = self.in_units(rows, estimate.deviation) - self.in_units(rows, 0.0);
        Estimate { value: self.domain.clamp(self.in_units(rows, estimate.value)), deviation, ..*estimate }
    }

    /// The estimates at these tuples, in the user's units.
    pub(crate) fn estimates(&self, indices: &[u32]) -> Vec<Estimate> {
        let (queries, estimates) = self.placed_estimates(indices);
        queries
            .iter()
            .zip(&estimates)
            .map(|((rows, _), estimate)| self.estimate_in_units(rows, estimate))
            .collect()
    }

    /// Records in a summary that has its baseline how held-out entries were predicted, and lists them.
    pub(crate) fn report(
        &self,
        summary: &mut Summary,
        tuples: &[u32],
        estimates: &[Estimate],
        truths: &[f64],
        rounded: bool,
    ) -> Vec<HeldOut> {
        let (mut held_out, mut covered) = (vec![], 0);
        let order = tuples.len() / truths.len().max(1);
        for ((rows, estimate), &truth) in tuples.chunks(order.max(1)).zip(estimates).zip(truths) {
            covered += usize::from((estimate.value - truth).abs() <= self.calibration.half_width(estimate));
            let Estimate { value, deviation, .. } = self.estimate_in_units(rows, estimate);
            held_out.push(HeldOut { truth: self.in_units(rows, truth), prediction: value, deviation });
        }
        let possible =
            |one: &HeldOut| if rounded { self.domain.nearest(one.prediction) } else { one.prediction };
        let (predictions, truths): (Vec<f64>, Vec<f64>) =
            held_out.iter().map(|one| (possible(one), one.truth)).unzip();
        if let Some(baseline) = summary.baseline_rmse {
            summary.validate(rmse(&predictions, &truths), baseline, truths.len());
            summary.coverage = summary.validation_rmse.map(|_| covered as f64 / truths.len() as f64);
        }
        held_out
    }

    /// The best single CP model, over the whole shape.
    ///
    /// It is this model when the summary's kind is `Cp` or `Mean`, as it is whenever a rank was given.
    /// Otherwise it is a compact stand-in that predicts less well.
    pub fn factors(&self) -> Result<Cp, Error> {
        let cp = self
            .best_cp
            .as_ref()
            .ok_or_else(|| Error::Options("only the auto method gives CP factors".into()))?;
        let cp = &self.units.as_ref().map_or_else(|| cp.clone(), |units| units.undo_in(cp));
        let rows = self.shape().iter().fold(0, |rows: usize, &size| rows.saturating_add(size));
        if rows.saturating_mul(cp.rank) > MAX_FACTOR_NUMBERS {
            let cause = format!("the factors would hold more than {MAX_FACTOR_NUMBERS} numbers");
            return Err(Error::Options(cause));
        }
        Ok(Cp::from_fn(self.shape(), cp.rank, |mode, index, r| {
            cp.row(mode, self.layout.row(mode, index as u32) as usize)[r]
        }))
    }

    /// Whether a model that was read from a file can predict without going out of bounds.
    pub(crate) fn is_consistent(&self) -> bool {
        self.layout.is_consistent()
            && self.layout.rows().iter().all(|&rows| rows < u32::MAX as usize)
            && self.known.covers(self.shape().len())
            && self.draws.covers(&self.layout.rows())
            && self.units.as_ref().is_none_or(|units| units.cover(&self.layout.rows()))
            && self.best_cp.as_ref().is_none_or(|cp| {
                !self.layout.is_unfolded() && cp.is_consistent() && cp.shape == self.draws.draws[0].shape
            })
            && self.field.as_ref().is_none_or(|(_, field)| field.covers(&self.layout.rows()))
    }
}
