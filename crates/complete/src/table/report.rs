//! The summary of a table's fit: the error to expect in each column, and in all together.

use std::collections::BTreeSet;

use super::blend::Trained;
use super::encoding::Code;
use super::matrix::{Cell, Normal};
use super::validation::{Outcome, Rule};
use super::{Frame, most_likely};
use crate::completion::{ColumnSummary, FEWEST_HELD_OUT, HeldOut, Share};
use crate::holdout::transfer;
use crate::numbers::mean_square;
use crate::{Domain, Kind, Options, Summary};

/// No error is given for a table if this share of its gaps lies in columns that were hardly validated.
const UNVOUCHED: f64 = 0.5;

/// The errors of one column of numbers, however few its held-out cells.
struct Measured {
    /// On the held-out cells, and as it is expected on the gaps.
    plain: f64,
    rmse: f64,
    baseline: f64,
    covered: usize,
}

fn measure(
    outcomes: &[Outcome],
    rule: &Rule,
    domain: &Domain,
    gap_variance: Option<f64>,
    rounded: bool,
) -> Measured {
    let possible = |value: f64| if rounded { domain.nearest(value) } else { domain.clamp(value) };
    let rmse = |predict: &dyn Fn(&Outcome) -> f64| {
        mean_square(&Vec::from_iter(outcomes.iter().map(|one| possible(predict(one)) - one.truth))).sqrt()
    };
    let (error, baseline) = (rmse(&|one| one.blend.mean), rmse(&|one| one.baseline));
    let variance = mean_square(&Vec::from_iter(outcomes.iter().map(|one| rule.deviation(one.blend))));
    let transfer = gap_variance.map_or(1.0, |gaps| transfer(variance, gaps));
    let is_covered = |one: &&Outcome| (one.blend.mean - one.truth).abs() <= rule.half_width(one.blend);
    // Where a blend is no better than the mean, chance or rounding may put it a little behind.
    let rmse = if error < baseline { (error * transfer).min(baseline) } else { error };
    Measured { plain: error, rmse, baseline, covered: outcomes.iter().filter(is_covered).count() }
}

/// The share of a text column's held-out cells that got another level.
fn error_rate(indicators: &[Vec<Outcome>]) -> f64 {
    let level =
        |at: usize, read: fn(&Outcome) -> f64| most_likely(indicators.iter().map(|all| read(&all[at])));
    let wrong =
        (0..indicators[0].len()).filter(|&at| level(at, |one| one.truth) != level(at, |one| one.blend.mean));
    wrong.count() as f64 / indicators[0].len() as f64
}

/// A summary with a line for each target, before anything is validated.
pub(super) fn blank(frame: &Frame, codes: &[Code], targets: &[usize], options: &Options) -> Summary {
    let mut summary = Summary::empty(options.method);
    let measured = frame.columns.iter().filter(|column| column.fill);
    summary.entries = measured.map(|column| frame.rows() - column.values.gaps()).sum();
    let line = |&target: &usize| {
        let column = &frame.columns[target];
        let is_sure = matches!(codes[target], Code::Constant(_))
            && frame.rows() - column.values.gaps() >= FEWEST_HELD_OUT;
        let zero = is_sure.then_some(0.0);
        // Each cell of a constant column is predicted by the others.
        let validation_entries = if is_sure { frame.rows() - column.values.gaps() } else { 0 };
        let line =
            ColumnSummary { validation_entries, ..ColumnSummary::new(&column.name, column.values.gaps()) };
        match column.values {
            super::Values::Numbers(_) => ColumnSummary { validation_rmse: zero, baseline_rmse: zero, ..line },
            super::Values::Levels(_) => ColumnSummary { error_rate: zero, ..line },
        }
    };
    summary.columns = targets.iter().map(line).collect();
    if summary.columns.iter().all(|line| line.validation_rmse.is_some()) && !targets.is_empty() {
        (summary.validation_rmse, summary.baseline_rmse) = (Some(0.0), Some(0.0));
        summary.validation_entries = summary.columns.iter().map(|line| line.validation_entries).sum();
    }
    summary
}

/// Adds what the blend was made of and how it did. Returns the held-out numbers, each in its column's
/// standard deviations. `gaps` are the cells that it filled, with its beliefs about them.
pub(super) fn describe(
    summary: &mut Summary,
    trained: &Trained,
    targets: Vec<&Code>,
    gaps: (&[Cell], &[Normal]),
    options: &Options,
) -> Vec<HeldOut> {
    let Trained { blend, outcomes, .. } = trained;
    let mut variances = vec![0.0; outcomes.len()];
    for (cell, belief) in gaps.0.iter().zip(gaps.1) {
        variances[cell.1 as usize] += blend.rules[cell.1 as usize].deviation(*belief).powi(2);
    }
    let (mut held_out, mut covered, mut shares) = (vec![], 0, Vec::<Share>::new());
    // Sums over gaps: their number, those that are vouched for, squared errors, and errors relative to the mean's.
    let [mut all, mut vouched, mut errors, mut baselines, mut relative, mut varying] = [0.0; 6];
    let (mut plain_errors, mut plain_baselines) = (0.0, 0.0);
    let has_gaps = !gaps.0.is_empty();
    for (line, code) in summary.columns.iter_mut().zip(targets) {
        let (slot, weight) = (code.slots().start, if has_gaps { line.gaps as f64 } else { 1.0 });
        if code.slots().is_empty() {
            all += weight;
            vouched += if line.validation_rmse.or(line.error_rate).is_some() { weight } else { 0.0 };
            continue;
        }
        let (own, rule) = (&outcomes[slot], &blend.rules[slot]);
        for (member, share) in blend.members.iter().zip(&rule.weights) {
            match shares.iter_mut().find(|known| known.model == member.kind) {
                Some(known) => known.share += weight * share,
                None => shares.push(Share { model: member.kind, share: weight * share }),
            }
        }
        // Blocks of several folds may cover one cell.
        line.validation_entries = own.iter().map(|one| one.row).collect::<BTreeSet<_>>().len();
        let is_enough = line.validation_entries >= trained.enough;
        let Code::Number { scale, domain, .. } = code else {
            line.error_rate = is_enough.then(|| error_rate(&outcomes[code.slots()]));
            continue;
        };
        let gap_variance = (has_gaps && line.gaps > 0).then(|| variances[slot] / line.gaps as f64);
        let mut measured = measure(own, rule, domain, gap_variance, options.rounded);
        (plain_errors, plain_baselines) = (
            plain_errors + own.len() as f64 * measured.plain.powi(2),
            plain_baselines + own.len() as f64 * measured.baseline.powi(2),
        );
        if is_enough {
            (line.validation_rmse, line.baseline_rmse) = (Some(measured.rmse), Some(measured.baseline));
            line.coverage = Some(measured.covered as f64 / own.len() as f64);
        } else {
            // Too few cells of its own, but the other columns tell how far its variances can be trusted.
            let belief = Normal { mean: 0.0, variance: gap_variance.unwrap_or(scale.deviation.powi(2)) };
            (measured.rmse, measured.baseline) = (rule.typical_error(belief), scale.deviation);
        }
        (all, vouched) = (all + weight, vouched + if is_enough { weight } else { 0.0 });
        (errors, baselines) =
            (errors + weight * measured.rmse.powi(2), baselines + weight * measured.baseline.powi(2));
        if measured.baseline > 0.0 {
            (relative, varying) = (relative + weight * measured.rmse / measured.baseline, varying + weight);
        }
        covered += measured.covered;
        held_out.extend(own.iter().map(|one| HeldOut {
            truth: scale.apply(one.truth),
            prediction: scale.apply(domain.clamp(one.blend.mean)),
            deviation: rule.deviation(one.blend) / scale.deviation,
        }));
    }

    let entries = summary.columns.iter().map(|line| line.validation_entries).sum();
    // Many columns with a few held-out cells each vouch for one another.
    let is_vouched = vouched >= UNVOUCHED * all || entries >= 10 * FEWEST_HELD_OUT;
    (summary.validation_rmse, summary.baseline_rmse) = (None, None);
    summary.validation_entries = entries;
    if is_vouched && !held_out.is_empty() {
        // Where each column has only a few held-out cells, all together are a sample of the gaps.
        let count = held_out.len() as f64;
        let squares = if vouched < all * UNVOUCHED {
            [plain_errors / count, plain_baselines / count]
        } else {
            [errors / all, baselines / all]
        };
        summary.validate(squares[0].sqrt(), squares[1].sqrt(), entries);
        summary.beats_mean = Summary::is_better(relative, varying);
        summary.coverage = Some(covered as f64 / held_out.len() as f64);
    }
    let total: f64 = shares.iter().map(|one| one.share).sum();
    shares.iter_mut().for_each(|one| one.share /= total);
    shares.retain(|one| one.share > 0.0);
    shares.sort_by(|a, b| b.share.total_cmp(&a.share));
    summary.model = if let [only] = shares[..] { only.model } else { Kind::Ensemble };
    summary.rank = trained.low_rank.as_ref().and_then(|fit| fit.completion.summary.rank);
    trained.trials.iter().for_each(|&trial| summary.record(trial));
    (summary.shares, summary.held_out_in_blocks) = (shares, trained.has_blocks);
    summary.stopped_early |= trained.stopped_early;
    held_out
}
