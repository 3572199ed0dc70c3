//! Telling a wide table, with a row for each case, from a long one, with a row for each entry.

use crate::labels::{is_margin, quoted};
use crate::{Cells, Column, DecimalMark, Refusal};

/// A column in which more than this share of the rows have a label of their own holds measurements or row
/// numbers. As a mode it would leave nothing to learn from.
const DISTINCT_SHARE: f64 = 0.9;

/// Seconds since 1970, from 1980 to 2040.
const EPOCH_SECONDS: std::ops::Range<f64> = 3.15e8..2.2e9;

const WHICH: &str = "name the value column with --value and the labels with --columns, or pass --wide";

/// How a table's rows are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Labels and one value.
    Long,
    /// A case or a time step.
    Wide,
}

impl Layout {
    /// The layout of a table about which no option speaks. Its numbers may still hold `missing`, a mark for gaps.
    pub fn of(columns: &[Column], missing: Option<f64>) -> Result<Self, Refusal> {
        let Some((last, labels)) = columns.split_last().filter(|(_, labels)| labels.len() >= 2) else {
            return Ok(Self::Wide);
        };
        let is_margin_row = |row: usize| {
            labels
                .iter()
                .any(|column| matches!(column.cells, Cells::Text { .. }) && is_margin(&column.text(row)))
        };
        let has_gaps =
            |column: &Column| (0..column.rows()).any(|row| column.is_gap(row) && !is_margin_row(row));
        let all_numbers = labels[1..].iter().all(|column| column.numbers().is_some());
        let is_named_by_number = DecimalMark::reads(&last.name);
        let looks_wide = || labels[0].is_unnamed() || is_named_by_number || labels.iter().any(is_distinct);
        let has_marks =
            |column: &Column| column.numbers().zip(missing).is_some_and(|(all, mark)| is_marked(all, mark));
        if labels.iter().any(|column| has_gaps(column) || has_marks(column)) || (all_numbers && looks_wide())
        {
            return Ok(Self::Wide);
        }
        if is_named_by_number {
            let hint = "a long table needs a header row, and a wide one needs --wide";
            return Err(Refusal::new(
                format_args!("the value column is called {}", quoted(&last.name)),
                hint,
            ));
        }
        let kind = match last.numbers() {
            None => Some("holds text"),
            Some(numbers) => is_timestamp(&last.name, numbers).then_some("looks like a time"),
        };
        if let Some(kind) = kind {
            return Err(Refusal::new(format_args!("the last column, {}, {kind}", quoted(&last.name)), WHICH));
        }
        check_labels(labels).map(|()| Self::Long)
    }
}

fn is_distinct(column: &Column) -> bool {
    column.rows() > 1 && column.distinct() as f64 > DISTINCT_SHARE * column.rows() as f64
}

/// Whether `mark` occurs, and is not just one of some whole labels, as hour 0 is.
fn is_marked(numbers: &[f64], mark: f64) -> bool {
    let others = || numbers.iter().filter(|&&number| number != mark);
    let is_apart = others().all(|number| *number > mark + 1.0) || others().all(|number| *number < mark - 1.0);
    numbers.contains(&mark) && (is_apart || others().any(|number| number.fract() != 0.0))
}

fn is_timestamp(name: &str, numbers: &[f64]) -> bool {
    let known = || numbers.iter().filter(|number| !number.is_nan());
    let counts =
        |unit: f64| known().all(|number| number.fract() == 0.0 && EPOCH_SECONDS.contains(&(number / unit)));
    let name = name.to_lowercase();
    name.contains("timestamp")
        || ["date", "datetime", "year"].contains(&&*name)
        || (known().count() >= 10 && [1.0, 1e3, 1e6, 1e9].into_iter().any(counts))
}

/// Refuses label columns of a long table that nobody chose, if one of them numbers the rows or measures
/// something.
pub fn check_labels<'a>(labels: impl IntoIterator<Item = &'a Column>) -> Result<(), Refusal> {
    let labels: Vec<&Column> = labels.into_iter().collect();
    let is_suspect = |column: &&&Column| (column.rows() > 10 || column.is_unnamed()) && is_distinct(column);
    match labels.iter().find(is_suspect).filter(|_| labels.len() > 2) {
        Some(column) => Err(Refusal::new(
            format_args!("nearly every row has its own label in column {}", quoted(&column.name)),
            "name the label columns with --columns, or pass --wide",
        )),
        None => Ok(()),
    }
}
