//! Long tables: a header, and a row for each entry with one label for each mode and a value.

use std::io::{self, Write};

use squarecert_formats::FileError;

use super::{Failure, Sheet, Source, decimal};
use crate::labels::{Finder, Labels, quoted};
use crate::number::{DecimalMark, Values};
use crate::schema::Axis;
use crate::{Format, Predictor, ReadOptions, Schema, Table};

/// A column in which more than this share of the rows have a label of their own holds measurements or row
/// numbers. As a mode it would leave nothing to learn from.
const DISTINCT_SHARE: f64 = 0.9;

/// Which columns hold the labels of each mode, and which the value.
#[derive(Clone, Debug)]
pub(crate) struct Columns {
    pub labels: Vec<usize>,
    pub value: usize,
}

impl Columns {
    fn choose(sheet: &Sheet, options: &ReadOptions) -> Result<Self, FileError> {
        let find = |name: &String| {
            let absent =
                || format!("there is no column {}; the columns are {}", quoted(name), sheet.column_list());
            sheet.column(name).ok_or_else(|| sheet.header_error(absent()))
        };
        let (mut labels, all) =
            (options.columns.iter().map(find).collect::<Result<Vec<_>, _>>()?, 0..sheet.header.len());
        let last = all.clone().rfind(|column| !labels.contains(column));
        let value = options.value.as_ref().map(find).transpose()?.or(last);
        let value = value.ok_or_else(|| sheet.header_error("--columns leaves no column for the values"))?;
        if labels.is_empty() {
            labels = all.filter(|&column| column != value).collect();
        }
        if labels.iter().enumerate().any(|(mode, column)| *column == value || labels[..mode].contains(column))
        {
            return Err(sheet.header_error("--columns and --value name one column twice"));
        }
        if labels.len() < 2 {
            let error =
                sheet.header_error("a long table needs two or more columns of labels, and one of values");
            return Err(error.with_hint("for a matrix with row and column labels, pass --wide"));
        }
        Ok(Self { labels, value })
    }
}

pub(super) fn read(sheet: Sheet, options: &ReadOptions) -> Result<Table, FileError> {
    let columns = Columns::choose(&sheet, options)?;
    if options.columns.is_empty() {
        refuse_other_layouts(&sheet, &columns, options)?;
    }
    let values = decimal::values(&sheet, columns.value..columns.value + 1, options)?;
    let names: Vec<String> = columns.labels.iter().map(|&column| sheet.header[column].clone()).collect();
    let value_name = sheet.header[columns.value].clone();
    let mut table = Table::new(Schema { names, value_name, ..Schema::numbered(Format::Csv, &[]) });
    let order = columns.labels.len();
    let (mut labels, mut tuple) = (vec![Labels::default(); order], vec![0; order]);
    sheet.for_each_row(|row| {
        for ((index, labels), &column) in tuple.iter_mut().zip(&mut labels).zip(&columns.labels) {
            if row.cell(column).is_empty() {
                return Err(row
                    .error(column, "the label is empty")
                    .with_hint("every row needs all its labels"));
            }
            *index = labels.index(row.cell(column));
        }
        let value = values.read(row.cell(columns.value)).map_err(|cause| {
            let error = row.error(columns.value, cause);
            let is_guess = options.value.is_none() && table.values.is_empty();
            if is_guess {
                error.with_hint("if the values are in another column, name it with --value")
            } else {
                error
            }
        })?;
        value.into_iter().for_each(|value| table.push(&tuple, value));
        Ok(())
    })?;
    for (mode, labels) in labels.into_iter().enumerate() {
        let (labels, places) = labels.sorted();
        table.indices.iter_mut().skip(mode).step_by(order).for_each(|index| *index = places[*index as usize]);

        table.schema.axes.push(Axis::Labelled(labels));
    }
    table.source = Some(Source { sheet, values, columns: Some(columns) });
    Ok(table)
}

/// Unless the user named the label columns, refuses a table that is wide, headerless or has a column of row
/// numbers.
fn refuse_other_layouts(sheet: &Sheet, columns: &Columns, options: &ReadOptions) -> Result<(), FileError> {
    let values = Values::new(DecimalMark::Point, options.missing.as_deref());
    let is_number =
        |cell: &str| [DecimalMark::Point, DecimalMark::Comma].iter().any(|mark| mark.parse(cell).is_some());
    let (mut labels, mut rows) = (vec![Labels::default(); columns.labels.len()], 0.0);
    let (mut all_numbers, mut gaps) = (true, 0);
    sheet.for_each_row(|row| {
        rows += 1.0;
        for (labels, &column) in labels.iter_mut().zip(&columns.labels) {
            let (cell, known) = (row.cell(column), labels.len());
            let is_new = labels.index(cell) as usize == known;
            if column > 0 && all_numbers {
                gaps += usize::from(
                    values.is_gap_word(cell) && !is_number(cell) || cell.eq_ignore_ascii_case("nan"),
                );
                all_numbers = !is_new || values.is_gap_word(cell) || is_number(cell);
            }
        }
        Ok::<(), FileError>(())
    })?;
    let distinct = labels.iter().position(|labels| rows > 1.0 && labels.len() as f64 > DISTINCT_SHARE * rows);
    if all_numbers
        && options.value.is_none()
        && (distinct.is_some() || gaps > 1 || sheet.header[0].is_empty())
    {
        let error = sheet.header_error("this looks like a wide table, with a column for each slice");
        return Err(error.with_hint("pass --wide, or name the label columns of a long table with --columns"));
    }
    if is_number(&sheet.header[columns.value]) && options.value.is_none() {
        let error = sheet.header_error(format_args!(
            "the value column is called {}",
            quoted(&sheet.header[columns.value])
        ));
        return Err(error.with_hint("a long table needs a header row, and a wide one needs --wide"));
    }
    if let Some(mode) = distinct
        .filter(|&mode| columns.labels.len() > 2 && (rows > 10.0 || mode == 0 && sheet.header[0].is_empty()))
    {
        let cause = format!(
            "nearly every row has its own label in column {}",
            quoted(&sheet.header[columns.labels[mode]])
        );
        return Err(sheet.header_error(cause).with_hint("name the label columns with --columns"));
    }
    Ok(())
}

/// Returns the index tuples of the gaps that the table lists.
pub(super) fn write_filled(
    source: &Source,
    columns: &Columns,
    schema: &Schema,
    predictor: Predictor,
    intervals: bool,
    out: &mut csv::Writer<&mut dyn Write>,
) -> io::Result<Vec<u32>> {
    let (Source { sheet, values, .. }, finder, mut gaps) = (source, Finder::new(schema), vec![]);
    let is_gap = |cell: &str| values.read(cell) == Ok(None);
    sheet.for_each_row(|row| {
        if is_gap(row.cell(columns.value)) {
            gaps.extend(
                columns
                    .labels
                    .iter()
                    .enumerate()
                    .flat_map(|(mode, &column)| finder.find(mode, row.cell(column))),
            );
        }
        Ok::<(), Failure>(())
    })?;
    let mut predictions = predictor(&gaps).into_iter();
    let ends = if intervals { &["lower", "upper"][..] } else { &[] };
    out.write_record(sheet.header.iter().map(String::as_str).chain(ends.iter().copied()))?;
    sheet.for_each_row(|row| {
        let predicted = is_gap(row.cell(columns.value)).then(|| predictions.next()).flatten();
        let texts = predicted.map(|numbers| numbers.map(|number| values.mark.text(number)));
        let mut cells: Vec<&str> = row.cells().collect();
        let [value, lower, upper] =
            texts.as_ref().map_or([cells[columns.value]; 3], |texts| texts.each_ref().map(String::as_str));
        cells[columns.value] = value;
        cells.extend(&[lower, upper][..ends.len()]);
        Ok::<(), Failure>(out.write_record(cells)?)
    })?;
    Ok(gaps)
}
