//! From a frame's typed columns to one matrix of numbers. Text becomes an indicator for each common level.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::matrix::{Cell, Matrix, Scale};
use super::members::RECORD_WIDTH;
use super::{Frame, GAP, Values};
use crate::numbers::quantile;
use crate::{Domain, Error, MAX_VALUE};

/// A level that only predicts needs this many rows for its indicator.
const LEVEL_ROWS: usize = 3;

/// The indicators of one column that only predicts, of all such columns, and of one that is filled.
const MOST_LEVELS: usize = 12;
const MOST_INDICATORS: usize = 30;
const MOST_FILLED_LEVELS: usize = 40;

/// Columns whose centres or deviations lie more than this many typical deviations out are in other units.
const DISPARITY: f64 = 10.0;

/// In a matrix, a column with fewer cells than this is assumed to vary as the whole matrix does.
const SCALE_CELLS: usize = 30;

/// How one of the frame's columns appears in the matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Code {
    /// It says nothing, and cannot be filled.
    Unused,
    /// Every observed cell holds this number, or this level.
    Constant(f64),
    /// `scale` has the mean and the deviation of its observed cells.
    Number { slot: usize, scale: Scale, domain: Domain },
    /// Each of the levels but the last has an indicator. The last stands for all others too.
    Levels { first: usize, levels: Vec<u32> },
}

impl Code {
    /// Its columns in the matrix.
    pub fn slots(&self) -> Range<usize> {
        match self {
            Self::Unused | Self::Constant(_) => 0..0,
            Self::Number { slot, .. } => *slot..slot + 1,
            Self::Levels { first, levels } => *first..first + levels.len().saturating_sub(1),
        }
    }
}

/// A frame as the models see it.
pub(super) struct Grid {
    /// The measured numbers come first, then numbers that only predict, and then indicators.
    pub matrix: Matrix,
    pub measures: usize,
    pub numbers: usize,
    /// For each of the matrix's columns, whether it is to be predicted.
    pub wanted: Vec<bool>,
    /// The scale of each of the matrix's columns, and one for all the measured ones.
    pub scales: Vec<Scale>,
    pub overall: Scale,
    /// The measured columns are many and in one unit, as ratings are.
    pub is_matrix: bool,
    pub is_timed: bool,
    starts: Vec<usize>,
}

/// Whether columns on these scales may all be in one unit.
pub(super) fn are_alike(scales: &[Scale]) -> bool {
    let median = |number: fn(&Scale) -> f64| quantile(scales.iter().map(number).collect(), 0.5);
    let (typical, middle) = (median(|scale| scale.deviation), median(|scale| scale.centre));
    scales.iter().all(|scale| scale.deviation.max((scale.centre - middle).abs()) <= DISPARITY * typical)
}

/// One scale for the values of columns on these scales.
fn overall(scales: &[Scale]) -> Scale {
    let ends =
        scales.iter().flat_map(|scale| [scale.centre - scale.deviation, scale.centre + scale.deviation]);
    Scale::linear(&ends.collect::<Vec<f64>>())
}

/// The codes of a frame's columns.
pub(super) fn codes(frame: &Frame, range: Option<(f64, f64)>) -> Vec<Code> {
    let numbers = |fill: bool| {
        frame.columns.iter().enumerate().filter_map(move |(at, column)| match &column.values {
            Values::Numbers(values) if column.fill == fill => {
                Some((at, Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()))))
            }
            _ => None,
        })
    };
    let scales: Vec<Scale> =
        numbers(true).filter(|(_, all)| !all.is_empty()).map(|(_, all)| Scale::linear(&all)).collect();
    // Many columns in one unit are a matrix, such as ratings, where a column's few cells say little of its range.
    let is_matrix = scales.len() > RECORD_WIDTH && {
        let varied = numbers(true).filter(|(_, all)| all.iter().any(|&value| value != all[0]));
        let varied: Vec<Scale> = varied.map(|(_, all)| Scale::linear(&all)).collect();
        !varied.is_empty() && are_alike(&varied)
    };
    let shared = is_matrix.then(|| Domain::of(&numbers(true).flat_map(|(_, all)| all).collect::<Vec<f64>>()));
    let (mut codes, mut width, mut indicators) = (vec![Code::Unused; frame.columns.len()], 0, 0);
    let overall = overall(&scales);
    for (at, observed) in numbers(true).chain(numbers(false)) {
        let fill = frame.columns[at].fill;
        let is_telling = !(is_matrix && fill) || observed.len() >= SCALE_CELLS;
        let is_constant = is_telling && observed.iter().all(|&value| value == observed[0]);
        let domain = shared.filter(|_| !is_constant).unwrap_or_else(|| Domain::of(&observed)).within(range);
        codes[at] = match observed.first() {
            None if !fill || scales.is_empty() => Code::Unused,
            Some(&first) if is_constant => Code::Constant(domain.clamp(first)),
            Some(_) if is_telling => Code::Number { slot: width, scale: Scale::linear(&observed), domain },
            _ => Code::Number { slot: width, scale: overall, domain },
        };
        width += codes[at].slots().len();
    }
    for (column, code) in frame.columns.iter().zip(&mut codes) {
        let Values::Levels(values) = &column.values else { continue };
        let mut known: Vec<u32> = values.iter().copied().filter(|&level| level != GAP).collect();
        known.sort_unstable();
        let mut counts: Vec<(usize, u32)> =
            known.chunk_by(|a, b| a == b).map(|run| (run.len(), run[0])).collect();
        counts.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
        let common = counts.iter().take_while(|(count, _)| *count >= LEVEL_ROWS).count();
        let kept = match column.fill {
            true => MOST_FILLED_LEVELS,
            false => common.min(MOST_LEVELS).min(MOST_INDICATORS.saturating_sub(indicators)),
        };
        let levels: Vec<u32> = counts.iter().take(kept + 1).map(|&(_, level)| level).collect();
        // A few levels among hundreds tell too little to be worth their columns.
        let is_telling =
            3 * counts.iter().take(kept + 1).map(|(count, _)| count).sum::<usize>() >= known.len();
        *code = match levels[..] {
            [only] if counts.len() == 1 => Code::Constant(only.into()),
            [_, _, ..] if is_telling || column.fill => Code::Levels { first: width, levels },
            _ => Code::Unused,
        };
        (width, indicators) = (width + code.slots().len(), indicators + code.slots().len());
    }
    codes
}

impl Grid {
    /// `targets` are the frame's columns that are to be predicted.
    pub fn new(frame: &Frame, codes: &[Code], targets: &[usize]) -> Result<Self, Error> {
        let width = codes.iter().map(|code| code.slots().end).max().unwrap_or(0).max(1);
        let (mut values, mut wanted) = (vec![0.0; frame.rows() * width], vec![false; width]);
        let (mut measures, mut numbers, mut scales) = (0, 0, vec![Scale::dividing(1.0); width]);
        for (column, code) in frame.columns.iter().zip(codes) {
            let rows = values.chunks_exact_mut(width).map(|row| &mut row[code.slots()]);
            match (&column.values, code) {
                (Values::Numbers(given), Code::Number { slot, scale, .. }) => {
                    scales[*slot] = *scale;
                    rows.zip(given).for_each(|(slot, &value)| slot[0] = value);
                    (measures, numbers) = (measures + usize::from(column.fill), numbers + 1);
                }
                (Values::Levels(given), Code::Levels { levels, .. }) => {
                    for (slots, &given) in rows.zip(given) {
                        let indicator =
                            |level| if given == GAP { f64::NAN } else { f64::from(given == level) };
                        slots.iter_mut().zip(levels).for_each(|(slot, &level)| *slot = indicator(level));
                    }
                }
                (_, Code::Unused | Code::Constant(_)) => {}
                _ => return Err(Error::Options(format!("column `{}` has changed its type", column.name))),
            }
            if let Values::Numbers(given) = &column.values
                && let Some(row) = given.iter().position(|value| value.abs() > MAX_VALUE)
            {
                return Err(Error::Cell { column: column.name.clone(), value: given[row] });
            }
        }
        targets.iter().for_each(|&target| wanted[codes[target].slots()].fill(true));
        let (is_timed, starts) = (frame.series.is_some(), frame.series.clone().unwrap_or(vec![0]));
        let (matrix, overall) = (Matrix { width, values }, overall(&scales[..measures]));
        let is_matrix = measures > RECORD_WIDTH && are_alike(&scales[..measures]);
        Ok(Self { matrix, measures, numbers, wanted, scales, overall, is_matrix, is_timed, starts })
    }

    /// The rows of each series.
    pub fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = self.starts.iter().skip(1).copied().chain([self.matrix.height()]);
        self.starts.iter().zip(ends).map(|(&start, end)| start..end)
    }

    /// The gaps of the wanted columns, in order.
    pub fn gaps(&self) -> Vec<Cell> {
        let mut cells = vec![];
        for (row, values) in self.matrix.rows().enumerate() {
            let columns = (0..values.len()).filter(|&column| self.wanted[column] && values[column].is_nan());
            cells.extend(columns.map(|column| (row as u32, column as u32)));
        }
        cells
    }
}
