//! The tensor models, on a table's measured columns: to find an exactly low rank, and as a member of the blend.

use super::encoding::{Grid, are_alike};
use super::matrix::{Cell, Normal, Scale};
use crate::holdout::Plan;
use crate::model::layout::Layout;
use crate::{Completion, Context, Entries, Error, Method, Summary, auto};

/// A first look for an exact rank takes about this many cells, or four rows for each column.
const PROBE_CELLS: usize = 10_000;

/// An exact model errs by at most this share of a column's size, as rounding to six digits does. A very smooth
/// table comes close, but its errors need calibrating.
const EXACT: f64 = 1e-5;

/// Among fewer entries than this, any four-digit agreement is exact: the fit stops early on them.
const FEW_ENTRIES: usize = 200;

/// A fit to the measured columns, each of which was first put on its scale.
pub(super) struct LowRank {
    pub completion: Completion,
    scales: Vec<Scale>,
}

/// The observed cells of the measured columns in these rows.
fn entries(grid: &Grid, rows: impl ExactSizeIterator<Item = usize>, scales: &[Scale]) -> Entries {
    let mut entries = Entries::empty(vec![rows.len(), grid.measures]);
    for (place, row) in rows.enumerate() {
        for (column, (value, scale)) in grid.matrix.row(row).iter().zip(scales).enumerate() {
            if !value.is_nan() {
                entries.push(&[place as u32, column as u32], scale.apply(*value));
            }
        }
    }
    entries
}

/// The observed cells of the measured columns, as they are.
pub(super) fn observed(grid: &Grid) -> Entries {
    entries(grid, 0..grid.matrix.height(), &vec![Scale::dividing(1.0); grid.measures])
}

/// Scaling a column keeps the rank, and keeps a large column from hiding the errors of the others.
fn sizes(grid: &Grid) -> Vec<Scale> {
    grid.scales[..grid.measures]
        .iter()
        .map(|scale| Scale::dividing(scale.centre.hypot(scale.deviation)))
        .collect()
}

/// Whether a low rank fits some of the rows to four digits.
pub(super) fn is_nearly_exact(grid: &Grid, context: &Context) -> Result<bool, Error> {
    let (height, width) = (grid.matrix.height(), grid.measures);
    let step = height.div_ceil((PROBE_CELLS / width.max(1)).max(4 * width)).max(1);
    let probe = entries(grid, (0..height).step_by(step), &sizes(grid));
    Ok(width >= 2 && probe.len() >= 3 && auto::is_exact(&probe, context)?)
}

impl LowRank {
    fn new(
        entries: Entries,
        scales: Vec<Scale>,
        plan: Option<Plan>,
        context: &Context,
    ) -> Result<Self, Error> {
        let (layout, summary) =
            (Layout::whole(entries.shape()), Summary::new(Method::Auto, &entries, entries.len(), 0));
        Ok(Self { completion: auto::complete(entries, layout, None, plan, summary, context)?, scales })
    }

    /// The table's exact model, if it has one that determines every gap.
    pub fn exact(grid: &Grid, context: &Context) -> Result<Option<Self>, Error> {
        let (height, width, scales) = (grid.matrix.height(), grid.measures, sizes(grid));
        let all = entries(grid, 0..height, &scales);
        let fewest = (0..2).flat_map(|mode| all.counts(mode)).min().unwrap_or(0);
        let fit = Self::new(all, scales, None, context)?;
        let rank = fit.completion.summary.rank.unwrap_or(0);
        let Summary { exact, entries, validation_rmse, .. } = fit.completion.summary;
        let is_exact = exact && (entries < FEW_ENTRIES || validation_rmse.is_some_and(|rmse| rmse < EXACT));
        Ok((is_exact && rank <= fewest && rank < width).then_some(fit))
    }

    /// Fits with the table's own folds, and writes its beliefs about their cells.
    pub fn member(
        grid: &Grid,
        folds: &[Vec<Cell>],
        is_nearly_exact: bool,
        beliefs: &mut [Normal],
        context: &Context,
    ) -> Result<Option<Self>, Error> {
        let mut scales = grid.scales[..grid.measures].to_vec();
        // In one unit, the columns' own means and sizes are part of what there is to learn.
        if is_nearly_exact {
            scales = sizes(grid);
        } else if are_alike(&scales) {
            scales.fill(Scale::dividing(1.0));
        }
        let entries = entries(grid, 0..grid.matrix.height(), &scales);
        let is_own = |cell: &&Cell| (cell.1 as usize) < grid.measures;
        let (tuples, _) = entries.indices.as_chunks();
        let position = |&(row, column): &Cell| tuples.partition_point(|tuple| *tuple < [row, column]) as u32;
        let positions = folds.iter().map(|cells| cells.iter().filter(is_own).map(position).collect());
        let plan = Plan { folds: positions.collect(), needs_all: true, ..Plan::default() };
        if plan.folds.iter().any(|fold| fold.is_empty() || fold.len() == entries.len()) {
            return Ok(None);
        }
        let fit = Self::new(entries, scales, Some(plan), context)?;
        let own = folds.iter().flatten().zip(beliefs).filter(|(cell, _)| is_own(cell));
        for ((cell, belief), one) in own.zip(&fit.completion.held_out) {
            let variance = one.deviation * one.deviation;
            *belief = fit.scales[cell.1 as usize].undo(Normal { mean: one.prediction, variance });
        }
        Ok(Some(fit))
    }

    /// Writes its belief about each of the cells that lie in a measured column.
    pub fn predict(&self, cells: &[Cell], beliefs: &mut [Normal]) {
        let is_own = |cell: &&Cell| (cell.1 as usize) < self.scales.len();
        let tuples: Vec<u32> = cells.iter().filter(is_own).flat_map(|&(row, column)| [row, column]).collect();
        let own = cells.iter().zip(beliefs).filter(|(cell, _)| is_own(cell));
        for ((cell, belief), estimate) in own.zip(self.completion.model.estimates(&tuples)) {
            let variance = estimate.deviation * estimate.deviation;
            *belief = self.scales[cell.1 as usize].undo(Normal { mean: estimate.value, variance });
        }
    }
}
