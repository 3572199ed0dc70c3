//! What the held-out cells decide: each column's blend, its error, and the width of its intervals.
//!
//! A cell is scored with weights that were chosen without its part of the held-out cells, so the error does
//! not profit from the choice.

use serde::{Deserialize, Serialize};

use super::encoding::Grid;
use super::matrix::{Cell, Normal};
use super::weights::{self, Errors};
use crate::completion::FEWEST_HELD_OUT;
use crate::numbers::{gaussian_multiple, mean_square, quantile};

/// Weights are chosen this many times, each without one part of the held-out cells.
const PARTS: usize = 5;

/// A column's multiple is drawn to the table's as by this many held-out cells.
const PRIOR_CELLS: f64 = 30.0;

/// Its scale is drawn to the table's as by this many.
const SCALE_PRIOR_CELLS: f64 = 3.0;

/// Every variance grows by this share of its column's median: a model that is sure is wrong more often.
const VARIANCE_FLOOR: f64 = 0.05;

/// Cells further apart than this in a held-out run count as independent.
const LONGEST_DEPENDENCE: f64 = 12.0;

/// The columns of a matrix are alike, so each trusts the others this many times more.
const MATRIX_POOLING: f64 = 4.0;

/// The held-out cells of all folds, and what each member believed of them.
pub(super) struct Evidence {
    pub cells: Vec<Cell>,
    pub folds: Vec<usize>,
    /// By member and then by cell. The first member is the mean.
    pub beliefs: Vec<Vec<Normal>>,
}

impl Evidence {
    /// Keeps the cells that count.
    pub fn retain(&mut self, counts: &[bool]) {
        fn keep<T>(items: &mut Vec<T>, counts: &[bool]) {
            let mut counts = counts.iter();
            items.retain(|_| counts.next() == Some(&true));
        }
        keep(&mut self.cells, counts);
        keep(&mut self.folds, counts);
        self.beliefs.iter_mut().for_each(|beliefs| keep(beliefs, counts));
    }

    /// How many held-out cells say as much about their column as one independent cell would.
    fn dependence(&self, grid: &Grid) -> f64 {
        let mut last = vec![None; grid.matrix.width];
        let starts_a_run = |&(&(row, column), &fold): &(&Cell, &usize)| {
            last[column as usize].replace((fold, row + 1)) != Some((fold, row))
        };
        let runs = self.cells.iter().zip(&self.folds).filter(starts_a_run).count();
        (self.cells.len() as f64 / runs.max(1) as f64).clamp(1.0, LONGEST_DEPENDENCE)
            * if grid.is_matrix { MATRIX_POOLING } else { 1.0 }
    }

    /// The held-out cells from which a column is judged on its own.
    pub fn enough(&self, grid: &Grid) -> usize {
        if grid.is_matrix {
            (FEWEST_HELD_OUT as f64 * self.dependence(grid)) as usize
        } else {
            FEWEST_HELD_OUT
        }
    }
}

/// How one column of the matrix is predicted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Rule {
    pub weights: Vec<f64>,
    /// Added to a belief's variance. The root of the sum is its deviation.
    floor: f64,
    /// An interval's half-width, and the size of a typical error, in deviations.
    multiple: f64,
    spread: f64,
}

impl Rule {
    pub fn deviation(&self, belief: Normal) -> f64 {
        (belief.variance + self.floor).sqrt()
    }

    pub fn half_width(&self, belief: Normal) -> f64 {
        self.multiple * self.deviation(belief)
    }

    pub fn typical_error(&self, belief: Normal) -> f64 {
        self.spread * self.deviation(belief)
    }
}

/// A blend that grows by one belief at a time. Where members disagree, its variance says so.
#[derive(Clone, Copy, Default)]
pub(super) struct Pool {
    weight: f64,
    mean: f64,
    scatter: f64,
}

impl Pool {
    #[inline]
    pub fn add(&mut self, weight: f64, belief: Normal) {
        if weight > 0.0 {
            let surprise = belief.mean - self.mean;
            self.weight += weight;
            self.mean += surprise * (weight / self.weight);
            self.scatter += weight * (belief.variance + surprise * (belief.mean - self.mean));
        }
    }

    pub fn belief(self) -> Normal {
        Normal { mean: self.mean, variance: self.scatter / self.weight }
    }
}

/// One held-out cell.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub row: u32,
    pub truth: f64,
    pub blend: Normal,
    /// What its column's mean predicted.
    pub baseline: f64,
}

/// The rule and the held-out cells of each of the matrix's columns.
pub(super) fn decide(evidence: &Evidence, grid: &Grid, coverage: f64) -> (Vec<Rule>, Vec<Vec<Outcome>>) {
    let (Evidence { cells, folds, beliefs }, matrix) = (evidence, &grid.matrix);
    let units: Vec<f64> = grid.scales.iter().map(|scale| scale.deviation).collect();
    let (dependence, enough) = (evidence.dependence(grid), evidence.enough(grid));
    // Neighbouring cells of one fold err alike, so they stay in one part.
    let part = |at: usize| (folds[at] + cells[at].0 as usize * PARTS / matrix.height()) % PARTS;
    let choose = |without: Option<usize>| {
        let (mut columns, mut errors) = (vec![Errors::new(beliefs.len()); matrix.width], vec![]);
        for at in (0..cells.len()).filter(|&at| Some(part(at)) != without) {
            let (truth, column) = (matrix.at(cells[at]), cells[at].1 as usize);
            errors.clear();
            errors.extend(beliefs.iter().map(|member| (member[at].mean - truth) / units[column]));
            columns[column].add(&errors);
        }
        weights::choose(&columns, dependence)
    };
    let blind: Vec<Vec<Vec<f64>>> = (0..PARTS).map(|part| choose(Some(part))).collect();
    let mut outcomes = vec![vec![]; matrix.width];
    for (at, &cell) in cells.iter().enumerate() {
        let mut pool = Pool::default();
        let weights = &blind[part(at)][cell.1 as usize];
        weights.iter().zip(beliefs).for_each(|(&weight, member)| pool.add(weight, member[at]));
        let outcome = Outcome {
            row: cell.0,
            truth: matrix.at(cell),
            blend: pool.belief(),
            baseline: beliefs[0][at].mean,
        };
        outcomes[cell.1 as usize].push(outcome);
    }

    let median = |outcomes: &mut dyn Iterator<Item = &Outcome>| {
        let variances: Vec<f64> = outcomes.map(|outcome| outcome.blend.variance).collect();
        if variances.is_empty() { 0.0 } else { quantile(variances, 0.5) }
    };
    // In a matrix the floor is common, and higher the less the held-out cells can vouch for the variances.
    let common = grid.is_matrix.then(|| dependence * median(&mut outcomes.iter().flatten()));
    let mut rules = vec![];
    for ((mut weights, outcomes), unit) in choose(None).into_iter().zip(&mut outcomes).zip(units) {
        let kept = if outcomes.len() < enough { 1.0 } else { share_that_beats_the_mean(outcomes, unit) };
        weights.iter_mut().for_each(|weight| *weight *= kept);
        weights[0] += 1.0 - kept;
        for Outcome { blend, baseline, .. } in outcomes.iter_mut() {
            blend.mean += (1.0 - kept) * (*baseline - blend.mean);
            blend.variance += (1.0 - kept) * (unit * unit - blend.variance);
        }
        let median = common.unwrap_or_else(|| median(&mut outcomes.iter()));
        let floor = (VARIANCE_FLOOR * median + 1e-18 * unit * unit).max(f64::MIN_POSITIVE);
        rules.push(Rule { weights, floor, multiple: 0.0, spread: 0.0 });
    }
    calibrate(&mut rules, &outcomes, coverage, dependence);
    (rules, outcomes)
}

/// All of the blend, unless it did worse than the mean. Then the share that would have done best.
fn share_that_beats_the_mean(outcomes: &[Outcome], unit: f64) -> f64 {
    let (mut agreement, mut distance) = (0.0, 0.0);
    for Outcome { truth, blend, baseline, .. } in outcomes {
        let step = (blend.mean - baseline) / unit;
        (agreement, distance) = (agreement + step * (truth - baseline) / unit, distance + step * step);
    }
    if 2.0 * agreement >= distance { 1.0 } else { (agreement / distance).max(0.0) }
}

/// Split conformal prediction for each column, helped by the others where it has few held-out cells.
fn calibrate(rules: &mut [Rule], outcomes: &[Vec<Outcome>], coverage: f64, dependence: f64) {
    let (scale_prior, prior_cells) = (SCALE_PRIOR_CELLS * dependence, PRIOR_CELLS * dependence);
    let scores = |(rule, outcomes): (&Rule, &Vec<Outcome>)| {
        let score = |one: &Outcome| (one.blend.mean - one.truth).abs() / rule.deviation(one.blend);
        outcomes.iter().map(score).collect::<Vec<f64>>()
    };
    let scores: Vec<Vec<f64>> = rules.iter().zip(outcomes).map(scores).collect();
    // The mean size of a standard normal number.
    let normal = std::f64::consts::FRAC_2_PI.sqrt();
    // Columns differ by factors, so their scales are averaged as logarithms.
    let logarithm = |total: f64, count: f64| if count > 0.0 { (total / count).max(1e-9).ln() } else { 0.0 };
    let totals: Vec<(f64, f64)> = scores.iter().map(|all| (all.iter().sum(), all.len() as f64)).collect();
    let sum: f64 = totals.iter().map(|&(total, count)| count * logarithm(total, count)).sum();
    let overall = (sum + SCALE_PRIOR_CELLS * normal.ln())
        / (totals.iter().map(|one| one.1).sum::<f64>() + SCALE_PRIOR_CELLS);
    let scale = |total: f64, count: f64| {
        ((count * logarithm(total, count) + scale_prior * overall) / (count + scale_prior)).exp()
    };
    let scales: Vec<f64> = totals.iter().map(|&(total, count)| scale(total, count)).collect();
    let shrunk_quantile = |scores: Vec<f64>, prior: f64, prior_cells: f64| {
        let count = scores.len() as f64;
        let measured =
            if scores.is_empty() { 0.0 } else { quantile(scores, coverage * (count + 1.0) / count) };
        (count * measured + prior_cells * prior) / (count + prior_cells)
    };
    let pooled = scores.iter().zip(&totals).flat_map(|(scores, &(total, count))| {
        // A score must not set the scale that it is measured on.
        scores.iter().map(move |score| score / scale(total - score, count - 1.0))
    });
    let pooled: Vec<f64> = pooled.collect();
    let common = shrunk_quantile(pooled.clone(), gaussian_multiple(coverage) / normal, PRIOR_CELLS);
    let spread = mean_square(&pooled).sqrt();
    for ((rule, scores), scale) in rules.iter_mut().zip(scores).zip(scales) {
        rule.spread = scale * if pooled.len() < FEWEST_HELD_OUT { normal.recip() } else { spread };
        rule.multiple = shrunk_quantile(scores, common * scale, prior_cells);
    }
}
