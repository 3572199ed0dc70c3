//! Tables with a row for each case or time step, and a column for each variable.
//!
//! An exactly low-rank table is completed as such. Any other gets a blend of Gaussian mixtures, boosted
//! trees, a model of time and a low rank, weighted for each column on held-out cells that fall as the gaps do.

mod banded;
mod blend;
mod draws;
mod encoding;
mod imputer;
mod interpolation;
mod lags;
mod low_rank;
mod matrix;
mod members;
mod mixture;
mod report;
mod series;
mod small;
mod trees;
mod validation;
mod weights;

use blend::Scope;
use encoding::{Code, Grid};
pub use imputer::Imputer;
use low_rank::LowRank;
use matrix::{Cell, Normal};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use validation::Rule;

use crate::completion::HeldOut;
use crate::numbers::gaussian_multiple;
use crate::options::Context;
use crate::{Deadline, Domain, Error, Method, Options, Prediction, Progress, Summary};

/// The level of a text cell that is a gap.
pub const GAP: u32 = u32::MAX;

/// Under a time limit, the share that may go to looking for an exactly low rank.
const PROBING_SHARE: f64 = 0.5;

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// NaN is a gap.
    Numbers(Vec<f64>),
    /// Text, with a number for each distinct one, or [`GAP`].
    Levels(Vec<u32>),
}

impl Values {
    /// The number of cells.
    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Levels(levels) => levels.len(),
        }
    }

    /// Whether a cell is a gap.
    #[inline]
    pub fn is_gap(&self, row: usize) -> bool {
        match self {
            Self::Numbers(numbers) => numbers[row].is_nan(),
            Self::Levels(levels) => levels[row] == GAP,
        }
    }

    /// The number of gaps.
    pub fn gaps(&self) -> usize {
        (0..self.rows()).filter(|&row| self.is_gap(row)).count()
    }
}

/// One variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// What the summary calls it.
    pub name: String,
    /// Its cells.
    pub values: Values,
    /// Whether its gaps are filled. Otherwise it only helps to predict the others.
    pub fill: bool,
}

/// Columns of equal length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// The columns.
    pub columns: Vec<Column>,
    /// If the rows are known to be in order of time, the first row of each series, from 0 upwards. Otherwise
    /// the values tell whether their order matters.
    pub series: Option<Vec<usize>>,
}

impl Frame {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.values.rows())
    }

    fn check(&self, options: &Options) -> Result<(), Error> {
        options.check()?;
        let refuse = |cause: &str| Err(Error::Options(cause.into()));
        let are_starts = |starts: &Vec<usize>| {
            starts.first() == Some(&0)
                && starts.is_sorted_by(|a, b| a < b)
                && starts[starts.len() - 1] < self.rows()
        };
        if !options.suit_a_table() {
            return refuse(
                "a rank, a method or symmetry applies to a matrix or a tensor, and not to a table's rows",
            );
        }
        if self.columns.iter().any(|column| column.values.rows() != self.rows())
            || self.rows() >= GAP as usize
        {
            return refuse("the columns must be equally long, with fewer than 2^32 rows");
        }
        if self.series.as_ref().is_some_and(|starts| !are_starts(starts)) {
            return refuse("the series must start at increasing rows, from 0");
        }
        Ok(())
    }

    /// The columns that are to be filled and can be.
    fn fillable(&self, codes: &[Code]) -> impl Iterator<Item = usize> {
        (0..codes.len()).filter(move |&at| self.columns[at].fill && codes[at] != Code::Unused)
    }
}

impl Options {
    /// Whether [`fill`] takes these options. The others ask for a particular model of a matrix.
    pub fn suit_a_table(&self) -> bool {
        self.method == Method::Auto && self.rank.is_none() && !self.symmetric
    }
}

/// The fills of a table, and their report.
#[derive(Clone, Debug)]
pub struct Filling {
    /// For each column, a prediction for each of its gaps from top to bottom, or none if it is not filled. A
    /// text cell gets the number of its level.
    pub fills: Vec<Vec<Prediction>>,
    /// For each column, what [`Domain::rounded`] should make of its fills in a filled copy.
    pub domains: Vec<Domain>,
    /// For each draw, the same gaps as drawn from their distribution.
    pub draws: Vec<Vec<Vec<f64>>>,
    /// What was chosen, and how well it did.
    pub summary: Summary,
    /// Held-out numbers, in standard deviations from their column's mean.
    pub held_out: Vec<HeldOut>,
}

/// Fills the gaps of a table. At the deadline it blends the models that it has.
///
/// ```
/// use squarecert_complete::{Column, Deadline, Frame, Options, Values, fill};
///
/// let column = |values: &[f64]| Column { name: "x".into(), values: Values::Numbers(values.into()), fill: true };
/// let columns = vec![column(&[1.0, 2.0, 3.0]), column(&[2.0, f64::NAN, 6.0]), column(&[3.0, 6.0, 9.0])];
/// let filling = fill(&Frame { columns, series: None }, 0, &Options::default(), &Deadline::never(), &|_| {})?;
/// assert!((filling.fills[1][0].value - 4.0).abs() < 1e-3);
/// # Ok::<(), squarecert_complete::Error>(())
/// ```
pub fn fill(
    frame: &Frame,
    draws: usize,
    options: &Options,
    deadline: &Deadline,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Filling, Error> {
    let context = Context { options, deadline: deadline.clone(), progress };
    frame.check(options)?;
    let codes = encoding::codes(frame, options.range);
    if frame.fillable(&codes).next().is_none() {
        return Err(Error::Empty);
    }
    let targets: Vec<usize> =
        frame.fillable(&codes).filter(|&at| frame.columns[at].values.gaps() > 0).collect();
    let (grid, mut summary) =
        (Grid::new(frame, &codes, &targets)?, report::blank(frame, &codes, &targets, options));
    let cells = grid.gaps();
    let repeated = |fills: Vec<Vec<Prediction>>, summary, held_out| {
        let values = fills.iter().map(|column| column.iter().map(|one| one.value).collect()).collect();
        Filling {
            draws: vec![values; draws],
            domains: vec![Domain::default(); fills.len()],
            fills,
            summary,
            held_out,
        }
    };
    if cells.is_empty() {
        return Ok(repeated(fills(frame, &codes, &targets, &[], &[], options.rounded), summary, vec![]));
    }
    let probing = context.with_share(PROBING_SHARE);
    let is_nearly_exact = low_rank::is_nearly_exact(&grid, &probing)?;
    if is_nearly_exact
        && !grid.wanted[grid.measures..].contains(&true)
        && let Some(exact) = LowRank::exact(&grid, &probing)?
    {
        let fills = exact_fills(frame, &codes, &targets, (&grid, &cells), &exact, &mut summary, options);
        return Ok(repeated(fills, summary, exact.completion.held_out));
    }

    let mut trained = blend::train(&grid, &codes, Scope::Table { is_nearly_exact }, &context)?;
    trained.blend.thin_out(cells.len());
    let (blend, target_codes) = (&trained.blend, targets.iter().map(|&at| &codes[at]).collect());
    let beliefs = blend.predict(&grid, &cells, trained.low_rank.as_ref(), &context);
    let held_out = report::describe(&mut summary, &trained, target_codes, (&cells, &beliefs), options);
    let columns = by_column(&grid, &cells, &beliefs);
    let fills = fills(frame, &codes, &targets, &columns, &blend.rules, false);
    let domain = |code: &Code| {
        if let (Code::Number { domain, .. }, true) = (code, options.rounded) {
            *domain
        } else {
            Domain::default()
        }
    };
    let rng = &mut ChaCha8Rng::seed_from_u64(options.seed);
    let draw = |_| {
        let mut drawn = draws::draw(blend, &grid, &codes, (&cells, &beliefs), rng.random());
        let column = |(code, fills): (&Code, &Vec<Prediction>)| match code {
            Code::Number { slot, .. } => std::mem::take(&mut drawn[*slot]),
            Code::Levels { levels, .. } => {
                let shares = |gap: usize| columns[code.slots()].iter().map(move |beliefs| beliefs[gap].mean);
                (0..fills.len()).map(|gap| levels[draws::level(shares(gap), rng)].into()).collect()
            }
            _ => fills.iter().map(|one| one.value).collect(),
        };
        codes.iter().zip(&fills).map(column).collect()
    };
    Ok(Filling {
        draws: (0..draws).map(draw).collect(),
        domains: codes.iter().map(domain).collect(),
        fills,
        summary,
        held_out,
    })
}

/// An exact model may leave the observed range, so only the user's own range holds.
fn exact_fills(
    frame: &Frame,
    codes: &[Code],
    targets: &[usize],
    (grid, cells): (&Grid, &[Cell]),
    exact: &LowRank,
    summary: &mut Summary,
    options: &Options,
) -> Vec<Vec<Prediction>> {
    let mut beliefs = vec![Normal::default(); cells.len()];
    exact.predict(cells, &mut beliefs);
    let (columns, own) = (by_column(grid, cells, &beliefs), &exact.completion.summary);
    let (range, multiple) = (Domain::default().within(options.range), gaussian_multiple(options.coverage()));
    let constants: Vec<usize> = targets.iter().copied().filter(|&at| codes[at].slots().is_empty()).collect();
    let mut all = fills(frame, codes, &constants, &[], &[], false);
    let (mut errors, mut baselines) = (0.0, 0.0);
    for (&target, line) in targets.iter().zip(&mut summary.columns) {
        let Code::Number { slot, scale, domain } = &codes[target] else { continue };
        let fill = |belief: &Normal| {
            // The fit stops at a few digits, so a zero may come out a little below it.
            let half = multiple * belief.variance.sqrt().max(1e-5 * scale.deviation);
            let nearest = domain.nearest(belief.mean);
            let value =
                if (nearest - belief.mean).abs() < 1e-3 * scale.deviation { nearest } else { belief.mean };
            range.around(value, value - half, value + half)
        };
        all[target] = columns[*slot].iter().map(fill).collect();
        let variance: f64 = columns[*slot].iter().map(|belief| belief.variance).sum();
        line.validation_rmse = own.validation_rmse.map(|_| (variance / line.gaps as f64).sqrt());
        line.baseline_rmse = own.validation_rmse.map(|_| scale.deviation);
        (errors, baselines) = (errors + variance, baselines + line.gaps as f64 * scale.deviation.powi(2));
    }
    (summary.validation_rmse, summary.baseline_rmse) = (None, None);
    if own.validation_rmse.is_some() {
        let gaps = summary.columns.iter().map(|line| line.gaps).sum::<usize>() as f64;
        summary.validate((errors / gaps).sqrt(), (baselines / gaps).sqrt(), own.validation_entries);
    }
    (summary.model, summary.rank, summary.trials) = (own.model, own.rank, own.trials.clone());
    (summary.beats_mean, summary.exact, summary.validation_entries) = (true, true, own.validation_entries);
    all
}

/// The beliefs about each of the matrix's columns, from top to bottom.
fn by_column(grid: &Grid, cells: &[Cell], beliefs: &[Normal]) -> Vec<Vec<Normal>> {
    let mut columns = vec![vec![]; grid.matrix.width];
    cells.iter().zip(beliefs).for_each(|(cell, &belief)| columns[cell.1 as usize].push(belief));
    columns
}

/// The place of the likeliest level, given the probabilities of all but the last.
fn most_likely(probabilities: impl Iterator<Item = f64> + Clone) -> usize {
    let all = probabilities.clone().chain([1.0 - probabilities.sum::<f64>()]);
    all.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(place, _)| place)
}

/// The predictions for each of the frame's columns.
fn fills(
    frame: &Frame,
    codes: &[Code],
    targets: &[usize],
    beliefs: &[Vec<Normal>],
    rules: &[Rule],
    rounded: bool,
) -> Vec<Vec<Prediction>> {
    let mut fills = vec![vec![]; codes.len()];
    for &target in targets {
        let (code, gaps) = (&codes[target], frame.columns[target].values.gaps());
        fills[target] = match code {
            Code::Unused => vec![],
            Code::Constant(value) => vec![Prediction::sure(*value); gaps],
            Code::Number { slot, domain, .. } => {
                let fill = |belief: &Normal| {
                    let half = rules[*slot].half_width(*belief);
                    let prediction = domain.around(belief.mean, belief.mean - half, belief.mean + half);
                    if rounded { domain.rounded(prediction) } else { prediction }
                };
                beliefs[*slot].iter().map(fill).collect()
            }
            Code::Levels { levels, .. } => {
                let place =
                    |gap: usize| most_likely(beliefs[code.slots()].iter().map(move |all| all[gap].mean));
                (0..gaps).map(|gap| Prediction::sure(levels[place(gap)].into())).collect()
            }
        };
    }
    fills
}
