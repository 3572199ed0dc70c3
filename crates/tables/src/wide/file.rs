//! A wide table's file, and its filled copy.

use std::io::{self, Write};

use squarecert_complete::Prediction;
use squarecert_formats::FileError;

use super::{Fills, Wide, title};
use crate::csv::Sheet;
use crate::fill::write_dense;
use crate::precision::Precision;
use crate::{Cells, Column, DecimalMark, Schema, Target, Variant};

/// Where a wide table came from.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Sheet(Box<Sheet>, DecimalMark),
    /// A two-dimensional array.
    Array(Schema),
}

/// A wide table that was read from a file.
#[derive(Clone, Debug)]
pub struct WideFile {
    /// The table.
    pub wide: Wide,
    pub(crate) origin: Origin,
}

impl WideFile {
    /// Says why no filled copy can go to this target, if none can.
    pub fn check_copy(&self, target: &Target, intervals: bool) -> Result<(), FileError> {
        match &self.origin {
            Origin::Sheet(..) => target.check_holds_labels(),
            Origin::Array(schema) => target.check_holds_cells(schema, intervals),
        }
    }

    /// Whether a model can fill new rows, which it tells from other queries by their header.
    pub fn takes_new_rows(&self) -> bool {
        matches!(self.origin, Origin::Sheet(..)) && !self.wide.is_sparse()
    }

    /// Writes the table with its gaps filled.
    pub fn write_copy(
        &self,
        fills: &[Fills],
        variant: Variant,
        target: &Target,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut numbers = vec![&[][..]; self.wide.columns.len()];
        self.wide.measures().for_each(|(at, _, own)| numbers[at] = own);
        match &self.origin {
            Origin::Sheet(sheet, mark) => {
                write_sheet((sheet, *mark), &self.wide.columns, &numbers, fills, variant, target, out)
            }
            Origin::Array(schema) => {
                let cell = |row: u32, column: usize| match fills[column].rows.binary_search(&row) {
                    Ok(gap) => (true, fills[column].shown(gap, variant)),
                    Err(_) => (false, Prediction::sure(numbers[column][row as usize])),
                };
                let precisions: Vec<Precision> =
                    numbers.iter().map(|own| Precision::of(own, DecimalMark::Point)).collect();
                write_dense(schema, target, variant == Variant::Intervals, &precisions, &cell, out)
            }
        }
    }
}

/// `numbers` are each column's own, in any order. With intervals, each filled column of numbers gains two more
/// at the right, in which an observed value is its own interval.
pub(super) fn write_sheet(
    (sheet, mark): (&Sheet, DecimalMark),
    columns: &[Column],
    numbers: &[&[f64]],
    fills: &[Fills],
    variant: Variant,
    target: &Target,
    out: &mut dyn Write,
) -> io::Result<()> {
    let filled: Vec<usize> = (0..fills.len()).filter(|&at| !fills[at].rows.is_empty()).collect();
    let precisions: Vec<Precision> = filled.iter().map(|&at| Precision::of(numbers[at], mark)).collect();
    let has_ends =
        |at: usize| variant == Variant::Intervals && matches!(columns[at].cells, Cells::Numbers(_));
    let ends = |&at: &usize| ["lower", "upper"].map(|end| format!("{}_{end}", title(&columns[at], at)));
    let names: Vec<String> = filled.iter().filter(|&&at| has_ends(at)).flat_map(ends).collect();
    let (mut number, mut next) = (0, vec![0; fills.len()]);
    let edit = |row: &crate::csv::Row, edit: &mut crate::csv::Edit| {
        for (&at, precision) in filled.iter().zip(&precisions) {
            if fills[at].rows.get(next[at]) != Some(&number) {
                edit.added.extend(
                    std::iter::repeat_n(row.cell(at), 2 * usize::from(has_ends(at))).map(String::from),
                );
                continue;
            }
            let prediction = fills[at].shown(next[at], variant);
            next[at] += 1;
            if let Cells::Text { levels, .. } = &columns[at].cells {
                edit.replaced.push((at, levels.get(prediction.value as usize).cloned().unwrap_or_default()));
            } else if has_ends(at) {
                let [value, lower, upper] = precision.texts(prediction);
                edit.replaced.push((at, value));
                edit.added.extend([lower, upper]);
            } else {
                edit.replaced.push((at, precision.text(prediction)));
            }
        }
        number += 1;
    };
    sheet.deliver(target, mark, out, |out| sheet.write_edited(&names, edit, None, out))
}
