//! A table's blend: every member is fitted on each fold, and the folds' fits are then averaged.
//!
//! So there is no refit, and averaging steadies the members that depend on their random start.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::encoding::{Code, Grid};
use super::low_rank::{self, LowRank};
use super::matrix::{Cell, Normal};
use super::members::{Fitted, Member, RECORD_WIDTH};
use super::validation::{self, Evidence, Outcome, Pool, Rule};
use crate::holdout::table::{Gaps, Hidden};
use crate::holdout::{self, Plan};
use crate::numbers::mean_square;
use crate::{Context, Error, Kind, Stage, Trial};

/// Under a time limit, the share that goes to fitting. The rest is for predicting.
const FITTING_SHARE: f64 = 0.8;

/// The folds together may hold this many cells, within limits on their number.
const FOLD_CELLS: usize = 400_000;
const FOLDS: (usize, usize) = (2, 10);

/// A table with more columns than this, or than a quarter of its rows, may be closer to a low rank than its
/// covariances can show.
const LOW_RANK_WIDTH: usize = 40;

/// The held-out cells of a table with too many columns to give each its own.
const WIDE_CELLS: usize = 1200;

/// All folds predict a table's gaps while that takes at most this many predictions of each member.
const PREDICTIONS: usize = 2_000_000;

/// The members, and how each column weighs them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Blend {
    pub members: Vec<Member>,
    /// By member and then by fold. The low-rank member has none here.
    pub fits: Vec<Vec<Fitted>>,
    pub rules: Vec<Rule>,
}

/// A blend, and what was learned on the way to it.
pub(super) struct Trained {
    pub blend: Blend,
    pub low_rank: Option<LowRank>,
    /// For each of the matrix's columns.
    pub outcomes: Vec<Vec<Outcome>>,
    /// The held-out cells from which a column's own error is reported.
    pub enough: usize,
    pub trials: Vec<Trial>,
    pub has_blocks: bool,
    pub stopped_early: bool,
}

/// The cells that each fold hides, and whether any come in blocks.
fn folds(grid: &Grid, codes: &[Code], by_row: bool, seed: u64) -> (Vec<Vec<Hidden>>, bool) {
    let matrix = &grid.matrix;
    if grid.measures > RECORD_WIDTH
        && grid.measures == grid.numbers
        && !grid.wanted[grid.measures..].contains(&true)
    {
        let entries = low_rank::observed(grid);
        let Plan { folds, has_blocks, .. } =
            holdout::tensor::like_gaps(&entries, None, seed).unwrap_or_else(|| {
                Plan::random(entries.len(), WIDE_CELLS.max(if by_row { 20 * grid.measures } else { 0 }), seed)
            });
        let cell = |&position: &u32| {
            (entries.tuple(position as usize)[0], entries.tuple(position as usize)[1], true)
        };
        return (folds.iter().map(|fold| fold.iter().map(cell).collect()).collect(), has_blocks);
    }
    let mut slots: Vec<_> = codes.iter().map(Code::slots).filter(|slots| !slots.is_empty()).collect();
    slots.sort_by_key(|slots| slots.start);
    let columns = slots.iter().map(|slots| matrix.column(slots.start).map(f64::is_nan).collect()).collect();
    let targets: Vec<usize> = (0..slots.len()).filter(|&at| grid.wanted[slots[at].start]).collect();
    let most = (FOLD_CELLS / matrix.values.len()).clamp(FOLDS.0, FOLDS.1);
    let (folds, has_blocks) = Gaps { rows: matrix.height(), columns }.folds(&targets, most, seed);
    let spread = |(row, column, counts): Hidden| {
        slots[column as usize].clone().map(move |slot| (row, slot as u32, counts))
    };
    (folds.into_iter().map(|fold| fold.into_iter().flat_map(spread).collect()).collect(), has_blocks)
}

/// What a cell may be predicted from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    /// Its own row, so that the blend serves for new rows too.
    Row,
    /// The whole table, which a low rank may fit to four digits.
    Table { is_nearly_exact: bool },
}

/// Fits every member that suits the table, and weighs them.
pub(super) fn train(grid: &Grid, codes: &[Code], scope: Scope, context: &Context) -> Result<Trained, Error> {
    let (by_row, is_nearly_exact) = (scope == Scope::Row, scope == Scope::Table { is_nearly_exact: true });
    let (seed, fitting) = (context.options.seed, context.with_share(FITTING_SHARE));
    let (hidden, has_blocks) = folds(grid, codes, by_row, seed);
    let folds: Vec<Vec<Cell>> =
        hidden.iter().map(|fold| fold.iter().map(|&(row, column, _)| (row, column)).collect()).collect();
    let matrices: Vec<_> = folds.iter().map(|cells| grid.matrix.without(cells)).collect();
    let numbers = folds.iter().enumerate().flat_map(|(fold, cells)| vec![fold; cells.len()]);
    let mut evidence = Evidence { cells: folds.concat(), folds: numbers.collect(), beliefs: vec![] };
    let (candidates, mut members, mut fits) = (Member::candidates(grid, by_row), vec![], vec![]);
    for (turn, &member) in candidates.iter().enumerate() {
        (context.progress)(crate::Progress {
            stage: Stage::Table(member.kind),
            rank: None,
            done: turn,
            planned: candidates.len(),
        });
        if turn > 0 && fitting.deadline.expired() {
            break;
        }
        let fit = |fold: usize| {
            let seed = seed ^ ((turn << 8 | fold) as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let fitted = member.fit(grid, &matrices[fold], seed, &fitting.deadline);
            let start = evidence.folds.partition_point(|&earlier| earlier < fold);
            let means = evidence.beliefs.first().map(|means| means[start..][..folds[fold].len()].to_vec());
            let mut beliefs = means.unwrap_or_else(|| vec![Normal::default(); folds[fold].len()]);
            fitted.predict(grid, &matrices[fold], &folds[fold], &mut beliefs);
            (fitted, beliefs)
        };
        let (fitted, beliefs): (Vec<Fitted>, Vec<Vec<Normal>>) =
            (0..folds.len()).into_par_iter().map(fit).unzip();
        members.push(member);
        fits.push(fitted);
        evidence.beliefs.push(beliefs.concat());
    }
    drop(matrices);

    let mut low_rank = None;
    let is_wide = grid.measures > LOW_RANK_WIDTH.min(grid.matrix.height() / 4).max(2);
    if (is_wide || is_nearly_exact) && !by_row && !fitting.deadline.expired() {
        let mut beliefs = evidence.beliefs[0].clone();
        low_rank = LowRank::member(grid, &folds, is_nearly_exact, &mut beliefs, &fitting)?;
        if let Some(LowRank { completion, .. }) = &low_rank {
            let mut member = Member::plain(completion.summary.model);
            member.components = completion.summary.rank.unwrap_or(0);
            members.push(member);
            fits.push(vec![]);
            evidence.beliefs.push(beliefs);
        }
    }

    evidence.retain(&Vec::from_iter(hidden.iter().flatten().map(|&(.., counts)| counts)));
    let (rules, outcomes) = validation::decide(&evidence, grid, context.options.coverage());
    let trials = trials(&members, &evidence, grid);
    let (enough, stopped_early) = (evidence.enough(grid), fitting.deadline.expired());
    Ok(Trained {
        blend: Blend { members, fits, rules },
        low_rank,
        outcomes,
        enough,
        trials,
        has_blocks,
        stopped_early,
    })
}

/// Each member's error on the numbers, in standard deviations of their columns.
fn trials(members: &[Member], evidence: &Evidence, grid: &Grid) -> Vec<Trial> {
    let unit =
        |column: usize| (column < grid.numbers && grid.wanted[column]).then(|| grid.scales[column].deviation);
    let trial = |(member, beliefs): (&Member, &Vec<Normal>)| {
        let error = |(&cell, belief): (&Cell, &Normal)| {
            Some((belief.mean - grid.matrix.at(cell)) / unit(cell.1 as usize)?)
        };
        let errors: Vec<f64> = evidence.cells.iter().zip(beliefs).filter_map(error).collect();
        let rank = if member.kind == Kind::Mean { 0 } else { member.components };
        Trial { model: member.kind, rank, rmse: mean_square(&errors).sqrt() }
    };
    members.iter().zip(&evidence.beliefs).map(trial).collect()
}

impl Blend {
    /// Whether a blend that was read from a file can predict rows of this width.
    pub fn covers(&self, width: usize) -> bool {
        self.rules.len() == width
            && self.members.len() == self.fits.len()
            && self.fits.first().is_some_and(|means| !means.is_empty())
            && self.rules.iter().all(|rule| rule.weights.len() == self.members.len())
            && self.fits.iter().flatten().all(|fit| fit.covers(width))
    }

    /// Keeps only as many folds as can predict so many gaps in good time.
    pub fn thin_out(&mut self, gaps: usize) {
        self.fits.iter_mut().for_each(|fits| fits.truncate((PREDICTIONS / gaps.max(1)).max(1)));
    }

    /// The blend's belief about each of the sorted `cells`, which are gaps of the grid.
    pub fn predict(
        &self,
        grid: &Grid,
        cells: &[Cell],
        low_rank: Option<&LowRank>,
        context: &Context,
    ) -> Vec<Normal> {
        let mut pools = vec![Pool::default(); cells.len()];
        for (member, fits) in self.fits.iter().enumerate() {
            let weight = |cell: &Cell| self.rules[cell.1 as usize].weights[member];
            let (places, own): (Vec<u32>, Vec<Cell>) =
                (0..).zip(cells.iter().copied()).filter(|(_, cell)| weight(cell) > 0.0).unzip();
            let mut means = vec![Normal::default(); own.len()];
            self.fits[0][0].predict(grid, &grid.matrix, &own, &mut means);
            let mut average = means.clone();
            if let (Some(low_rank), []) = (low_rank, &fits[..]) {
                low_rank.predict(&own, &mut average);
            }
            // Past the deadline, one fold must do.
            for (done, fit) in
                fits.iter().enumerate().take_while(|&(done, _)| done == 0 || !context.deadline.expired())
            {
                let (mut beliefs, share) = (means.clone(), 1.0 / (done + 1) as f64);
                fit.predict(grid, &grid.matrix, &own, &mut beliefs);
                for (average, belief) in average.iter_mut().zip(beliefs) {
                    average.mean = (1.0 - share) * average.mean + share * belief.mean;
                    average.variance = (1.0 - share) * average.variance + share * belief.variance;
                }
            }
            for ((place, cell), belief) in places.into_iter().zip(&own).zip(average) {
                pools[place as usize].add(weight(cell), belief);
            }
        }
        pools.into_iter().map(Pool::belief).collect()
    }
}
