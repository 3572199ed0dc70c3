//! A fitted model, which predicts any entry with an interval.

pub(crate) mod draws;
pub(crate) mod file;
pub(crate) mod intervals;
pub(crate) mod layout;
pub(crate) mod units;
pub(crate) mod warp;

use serde::{Deserialize, Serialize};

use crate::field::Field;
use crate::{Cp, Entries, Error};
use draws::{Draws, Estimate, mix};
use intervals::Calibration;
use layout::Layout;
use units::Units;

/// The most numbers in exported factors, which have a row for every index of the shape, observed or not.
const MAX_FACTOR_NUMBERS: usize = 500_000_000;

/// An index that no model knows, for a label that never occurred. Any index past the shape does as well.
pub const UNSEEN: u32 = u32::MAX;

/// A predicted entry, and an interval meant to hold [`COVERAGE`](crate::COVERAGE) of such entries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    /// The prediction.
    pub value: f64,
    /// The interval's lower end.
    pub lower: f64,
    /// The interval's upper end.
    pub upper: f64,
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
}

impl Model {
    /// The shape of the tensor that was fitted.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// Predicts the entries at these tuples, given one after another.
    ///
    /// An index that was never observed gets the average over its mode, and an interval at least as wide as
    /// predicting the mean would need.
    pub fn predict(&self, indices: &[u32]) -> Result<Vec<Prediction>, Error> {
        let (order, found) = (self.shape().len(), indices.len());
        if !found.is_multiple_of(order) {
            return Err(Error::IndexCount { order, expected: found.next_multiple_of(order), found });
        }
        let queries = Entries {
            shape: self.shape().to_vec(),
            indices: indices.to_vec(),
            values: vec![0.0; found / order],
        };
        let queries = self.layout.unfolded(self.layout.placed(queries));
        let mut estimates = self.draws.estimates(&queries);
        if let Some((share, field)) = &self.field {
            mix(&mut estimates, *share, field.predict(&queries));
        }
        let floor = if self.draws.warp.root { 0.0 } else { f64::NEG_INFINITY };
        let interval = |(estimate, (tuple, _)): (&Estimate, (&[u32], f64))| {
            let (value, half) = (estimate.value, self.calibration.half_width(estimate));
            let [value, lower, upper] = [value, (value - half).max(floor), value + half]
                .map(|number| self.units.as_ref().map_or(number, |units| units.undo(tuple, number)));
            Prediction { value, lower, upper }
        };
        Ok(estimates.iter().zip(queries.iter()).map(interval).collect())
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
            && self.draws.covers(&self.layout.rows())
            && self.units.as_ref().is_none_or(|units| units.cover(&self.layout.rows()))
            && self.best_cp.as_ref().is_none_or(|cp| {
                !self.layout.is_unfolded() && cp.is_consistent() && cp.shape == self.draws.draws[0].shape
            })
            && self.field.as_ref().is_none_or(|(_, field)| field.covers(&self.layout.rows()))
    }
}
