//! The models that a table's blend is made of, each fitted to one fold and asked about any cells.

use std::ops::Range;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use squarecert_linalg::Deadline;

use super::encoding::Grid;
use super::matrix::{Cell, Matrix, Normal, Scale};
use super::mixture::Mixture;
use super::series::Series;
use super::trees::Trees;
use super::{interpolation, lags};
use crate::Kind;

/// A wider table is modelled in groups of neighbouring columns: rows cost the square of their width, and
/// series the cube.
pub(super) const RECORD_WIDTH: usize = 64;
const SERIES_WIDTH: usize = 20;
const MANY_SERIES_WIDTH: usize = 4;

/// A model learns from as many rows as take this many multiply-adds in one pass, but no fewer than so many.
const MIXTURE_WORK: usize = 60_000_000;
const TREE_WORK: usize = 5_000_000;
const FEWEST_ROWS: usize = 1000;

/// Past this many rows a model gains too little for its time.
const MOST_ROWS: usize = 16_000;

/// A series model learns from about this many cells.
const SERIES_CELLS: usize = 160_000;

/// Rows are predicted this many at a time. A series also sees a margin on either side.
const RECORD_BATCH: usize = 1024;
const SERIES_BATCH: usize = 8192;
const SERIES_MARGIN: usize = 1024;

/// A component needs this many rows, and one more for each column.
const COMPONENT_ROWS: usize = 10;

/// The components of the smaller and of the larger mixture, at most.
const FEW_COMPONENTS: usize = 4;
const MANY_COMPONENTS: usize = 24;

/// A kind of model, and how it looks at the table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Member {
    pub kind: Kind,
    /// Of a mixture.
    pub components: usize,
    logarithms: bool,
    /// It takes the columns for its rows, as suits a few years of many countries.
    transposed: bool,
}

impl Member {
    pub const MEAN: Self = Self::plain(Kind::Mean);
    pub const LINEAR: Self = Self::plain(Kind::Linear);

    pub const fn plain(kind: Kind) -> Self {
        Self { kind, components: 1, logarithms: false, transposed: false }
    }

    /// The members worth trying, the cheapest first. With `by_row`, only those that need no other row.
    pub fn candidates(grid: &Grid, by_row: bool) -> Vec<Self> {
        let (matrix, mut members) = (&grid.matrix, vec![Self::MEAN]);
        let is_ordered = !by_row && (grid.is_timed || lags::is_ordered(matrix, grid.numbers));
        members.extend(is_ordered.then_some(Self::plain(Kind::Interpolation)));
        let is_tall = matrix.width <= RECORD_WIDTH.max(matrix.height() / 4);
        if matrix.width > 1 && (by_row || is_tall) {
            members.extend(Self::for_rows(matrix, grid.numbers, false));
        }
        if !by_row && grid.measures > 2 * matrix.height() && (2..=4 * RECORD_WIDTH).contains(&matrix.height())
        {
            let transposed = matrix.transposed(grid.measures);
            members.extend(Self::for_rows(&transposed, transposed.width, true));
        }
        let stretch = grid.stretches().map(|rows| rows.len()).max().unwrap_or(0);
        if is_ordered && stretch >= 8 {
            members.extend(Self::plain(Kind::Series).on_both_scales(matrix, grid.numbers));
        }
        if matrix.width > 1 && matrix.height() >= 60 && (by_row || is_tall) {
            let components = (matrix.height() / (4 * (COMPONENT_ROWS + matrix.width))).clamp(1, 3);
            members.push(Self { components, ..Self::plain(Kind::Trees) });
        }
        members
    }

    fn for_rows(matrix: &Matrix, numbers: usize, transposed: bool) -> Vec<Self> {
        let width = matrix.width.min(RECORD_WIDTH);
        let room = (matrix.height() / (COMPONENT_ROWS + width)).min(MANY_COMPONENTS * 12 / width.max(12));
        let mut sizes = vec![1, room.div_ceil(2).clamp(room.min(2), FEW_COMPONENTS), room];
        sizes.retain(|&size| size > 0);
        sizes.dedup_by(|larger, smaller| 2 * *larger <= 3 * *smaller);
        let member = |components: usize| {
            let kind = if components == 1 { Kind::Linear } else { Kind::Mixture };
            Self { kind, components, logarithms: false, transposed }.on_both_scales(matrix, numbers)
        };
        sizes.into_iter().flat_map(member).collect()
    }

    fn on_both_scales(self, matrix: &Matrix, numbers: usize) -> Vec<Self> {
        let has_amounts = (0..numbers).any(|column| Scale::logarithmic(&matrix.sample(column)).is_some());
        [self].into_iter().chain(has_amounts.then_some(Self { logarithms: true, ..self })).collect()
    }

    fn is_sequential(&self) -> bool {
        matches!(self.kind, Kind::Series | Kind::Interpolation)
    }

    /// `matrix` is the grid's, less a fold's cells.
    pub fn fit(self, grid: &Grid, matrix: &Matrix, seed: u64, deadline: &Deadline) -> Fitted {
        let flipped = self.transposed.then(|| matrix.transposed(grid.measures));
        let matrix = flipped.as_ref().unwrap_or(matrix);
        let (width, most) = match self.kind {
            Kind::Series if grid.numbers > RECORD_WIDTH => (grid.numbers, MANY_SERIES_WIDTH),
            Kind::Series | Kind::Interpolation => (grid.numbers, SERIES_WIDTH),
            _ => (matrix.width, RECORD_WIDTH),
        };
        let groups = width.div_ceil(most);
        let part = |group: usize| {
            let columns = group * width / groups..(group + 1) * width / groups;
            let scale = |column: usize| {
                let values = matrix.sample(column);
                if values.iter().all(|&value| value == values[0]) {
                    return if self.transposed { grid.overall } else { grid.scales[column] };
                }
                self.logarithms
                    .then(|| Scale::logarithmic(&values))
                    .flatten()
                    .unwrap_or_else(|| Scale::linear(&values))
            };
            let scales: Vec<Scale> = columns.clone().map(scale).collect();
            let rng = &mut ChaCha8Rng::seed_from_u64(seed);
            let mut records = |work: usize| {
                let count = (work / columns.len().pow(2)).clamp(FEWEST_ROWS, MOST_ROWS).min(matrix.height());
                let mut rows = rand::seq::index::sample(rng, matrix.height(), count).into_vec();
                rows.sort_unstable();
                matrix.block(rows.into_iter(), &columns, &scales)
            };
            let predictor = match self.kind {
                Kind::Linear | Kind::Mixture => {
                    let block = records(MIXTURE_WORK / self.components.max(FEW_COMPONENTS));
                    Predictor::Mixture(Mixture::fit(&block, self.components, rng, deadline))
                }
                Kind::Trees => {
                    let (block, wanted) = (records(TREE_WORK), &grid.wanted[columns.clone()]);
                    Predictor::Trees(Trees::fit(&block, wanted, self.components, seed, deadline))
                }
                Kind::Series => {
                    let stretches = training_stretches(grid, SERIES_CELLS / columns.len());
                    let blocks = stretches.into_iter().map(|rows| matrix.block(rows, &columns, &scales));
                    Predictor::Series(Series::fit(&blocks.collect::<Vec<_>>(), deadline))
                }
                Kind::Interpolation => Predictor::Interpolation,
                _ => Predictor::Mean,
            };
            Part { columns, scales, predictor }
        };
        Fitted { member: self, parts: (0..groups).into_par_iter().map(part).collect() }
    }
}

/// Stretches from all over the table, with about `budget` rows together.
fn training_stretches(grid: &Grid, budget: usize) -> Vec<Range<usize>> {
    if grid.matrix.height() <= budget {
        return grid.stretches().collect();
    }
    let pieces: Vec<Range<usize>> = grid.stretches().flat_map(|rows| batches(rows, budget / 4)).collect();
    pieces.into_iter().step_by(grid.matrix.height().div_ceil(budget)).collect()
}

/// Equal pieces of at most `size`.
fn batches(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let count = rows.len().div_ceil(size);
    (0..count).map(move |piece| {
        rows.start + piece * rows.len() / count..rows.start + (piece + 1) * rows.len() / count
    })
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Predictor {
    Mean,
    Mixture(Mixture),
    Trees(Trees),
    #[serde(skip)]
    Interpolation,
    #[serde(skip)]
    Series(Series),
}

impl Predictor {
    /// Fills the gaps of standardised rows, and returns every cell's variance.
    fn complete(&self, block: &mut Matrix) -> Vec<f64> {
        match self {
            Self::Mean => {
                block.values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = 0.0);
                vec![1.0; block.values.len()]
            }
            Self::Mixture(mixture) => mixture.complete(block),
            Self::Trees(trees) => trees.complete(block),
            Self::Interpolation => interpolation::complete(block),
            Self::Series(series) => series.complete(block),
        }
    }
}

/// The model of one group of columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Part {
    columns: Range<usize>,
    scales: Vec<Scale>,
    predictor: Predictor,
}

/// A member as one fold taught it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Fitted {
    member: Member,
    parts: Vec<Part>,
}

impl Fitted {
    /// Whether a member that was read from a file can predict rows of this width.
    pub fn covers(&self, width: usize) -> bool {
        let fits = |Part { columns, scales, predictor }: &Part| {
            let reads = match predictor {
                Predictor::Mixture(mixture) => mixture.covers(scales.len()),
                Predictor::Trees(trees) => trees.covers(scales.len()),
                _ => true,
            };
            reads && !scales.is_empty() && columns.len() == scales.len() && columns.end <= width
        };
        !self.member.transposed && !self.member.is_sequential() && self.parts.iter().all(fits)
    }

    /// Writes its belief about each of the sorted `cells`, which are gaps of `matrix`. Cells in columns that it
    /// does not model are left as they are.
    pub fn predict(&self, grid: &Grid, matrix: &Matrix, cells: &[Cell], beliefs: &mut [Normal]) {
        if !self.member.transposed {
            return self
                .visit(grid, matrix, cells, beliefs, &|predictor, block, _| predictor.complete(block));
        }
        let mut order: Vec<usize> =
            (0..cells.len()).filter(|&at| (cells[at].1 as usize) < grid.measures).collect();
        order.sort_by_key(|&at| cells[at].1);
        let flipped: Vec<Cell> = order.iter().map(|&at| (cells[at].1, cells[at].0)).collect();
        let mut own: Vec<Normal> = order.iter().map(|&at| beliefs[at]).collect();
        let transposed = matrix.transposed(grid.measures);
        self.visit(grid, &transposed, &flipped, &mut own, &|predictor, block, _| predictor.complete(block));
        order.into_iter().zip(own).for_each(|(at, belief)| beliefs[at] = belief);
    }

    /// Writes one joint draw of the grid's gaps as the means of `beliefs`.
    ///
    /// A Gaussian is first refitted to a bootstrap sample of the rows, so that the draws also differ by what
    /// is unknown of the model.
    pub fn draw(&self, grid: &Grid, cells: &[Cell], beliefs: &mut [Normal], seed: u64) {
        let (mut refitted, rng) = (self.clone(), &mut ChaCha8Rng::seed_from_u64(seed));
        for Part { columns, scales, predictor } in &mut refitted.parts {
            if let Predictor::Mixture(mixture) = predictor {
                let (height, most) = (grid.matrix.height(), MIXTURE_WORK / columns.len().pow(2));
                let rows =
                    Vec::from_iter((0..height.min(most)).map(|_| rand::Rng::random_range(rng, 0..height)));
                let block = grid.matrix.block(rows.into_iter(), columns, scales);
                *mixture = Mixture::fit(&block, 1, rng, &Deadline::never());
            }
        }
        refitted.visit(grid, &grid.matrix, cells, beliefs, &|predictor, block, (row, column)| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            rng.set_stream(1 + (u64::from(row) << 32 | u64::from(column)));
            match predictor {
                Predictor::Mixture(mixture) => mixture.draw(block, &mut rng),
                Predictor::Series(series) => series.draw(block, &mut rng),
                _ => unreachable!("only Gaussian members are drawn from"),
            }
            vec![0.0; block.values.len()]
        });
    }

    /// Has `complete` fill the rows that hold the cells, batch by batch, and reads the cells off.
    fn visit(
        &self,
        grid: &Grid,
        matrix: &Matrix,
        mut cells: &[Cell],
        mut beliefs: &mut [Normal],
        complete: &(dyn Fn(&Predictor, &mut Matrix, Cell) -> Vec<f64> + Sync),
    ) {
        let is_sequential = self.member.is_sequential();
        let stretches: Vec<Range<usize>> = if is_sequential {
            grid.stretches().collect()
        } else {
            std::iter::once(0..matrix.height()).collect()
        };
        let mut jobs = vec![];
        for stretch in stretches {
            for rows in batches(stretch.clone(), if is_sequential { SERIES_BATCH } else { RECORD_BATCH }) {
                let count = cells.partition_point(|cell| (cell.0 as usize) < rows.end);
                let seen = rows.start.saturating_sub(SERIES_MARGIN).max(stretch.start)
                    ..(rows.end + SERIES_MARGIN).min(stretch.end);
                jobs.extend(
                    cells.split_off(..count).zip(beliefs.split_off_mut(..count)).map(|job| (seen, job)),
                );
            }
        }
        jobs.into_par_iter().for_each(|(seen, (cells, beliefs))| {
            for Part { columns, scales, predictor } in &self.parts {
                let is_own = |cell: &Cell| columns.contains(&(cell.1 as usize));
                let mut rows: Vec<usize> =
                    cells.iter().copied().filter(is_own).map(|cell| cell.0 as usize).collect();
                rows.dedup();
                let Some(&first) = rows.first() else { continue };
                let rows = if is_sequential { seen.clone().collect() } else { rows };
                let mut block = matrix.block(rows.iter().copied(), columns, scales);
                let variances = complete(predictor, &mut block, (first as u32, columns.start as u32));
                let mut place = 0;
                for (cell, belief) in cells.iter().zip(&mut *beliefs).filter(|(cell, _)| is_own(cell)) {
                    place += rows[place..].iter().take_while(|&&row| row < cell.0 as usize).count();
                    let column = cell.1 as usize - columns.start;
                    let at = place * block.width + column;
                    let own = scales[column].undo(Normal { mean: block.values[at], variance: variances[at] });
                    *belief = if (own.mean + own.variance).is_finite() { own } else { *belief };
                }
            }
        });
    }
}
