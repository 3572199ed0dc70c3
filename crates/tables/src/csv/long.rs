//! Long tables: a header, and a row for each entry with one label for each mode and a value.

use squarecert_formats::FileError;

use super::Sheet;
use super::typing::{self, Census};
use crate::labels::{Labels, is_margin, margin_note};
use crate::number::Values;
use crate::schema::Axis;
use crate::{Format, ReadOptions, Schema, Table, UNSEEN, near_duplicates};

/// Which columns hold the labels of each mode, and which the value.
#[derive(Clone, Debug)]
pub(crate) struct Columns {
    pub labels: Vec<usize>,
    pub value: usize,
}

/// A long table's own cells, and how they were understood.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub sheet: Sheet,
    pub values: Values,
    pub columns: Columns,
    /// The index tuples of the rows that have no value, in their order, with [`UNSEEN`] in a margin.
    pub gaps: Vec<u32>,
}

impl Columns {
    pub(super) fn choose(sheet: &Sheet, options: &ReadOptions) -> Result<Self, FileError> {
        let find = |name: &String| sheet.named_column(name);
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
            return Err(error.with_hint("for a row for each case, pass --wide"));
        }
        Ok(Self { labels, value })
    }
}

pub(super) fn read(sheet: Sheet, columns: Columns, options: &ReadOptions) -> Result<Table, FileError> {
    let values = typing::values(&sheet, Census::take(&sheet, &[columns.value], options)?.iter(), options)?;
    let names: Vec<String> = columns.labels.iter().map(|&column| sheet.header[column].clone()).collect();
    let (value_name, decimal) = (sheet.header[columns.value].clone(), values.mark);
    let mut table = Table::new(Schema { names, value_name, decimal, ..Schema::numbered(Format::Csv, &[]) });
    let order = columns.labels.len();
    let (mut labels, mut tuple, mut gaps) = (vec![Labels::default(); order], vec![0; order], vec![]);
    sheet.for_each_row(|row| {
        let value = values.read(row.cell(columns.value)).map_err(|cause| {
            let error = row.error(columns.value, cause);
            let is_guess = options.value.is_none() && table.values.is_empty();
            if is_guess {
                error.with_hint("if the values are in another column, name it with --value")
            } else {
                error
            }
        })?;
        if let Some(&column) = columns.labels.iter().find(|&&column| row.cell(column).is_empty()) {
            if !columns.labels.iter().any(|&column| is_margin(row.cell(column))) {
                return Err(row
                    .error(column, "the label is empty")
                    .with_hint("every row needs all its labels"));
            }
            gaps.extend(vec![UNSEEN; if value.is_none() { order } else { 0 }]);
            return Ok(());
        }
        for ((index, labels), &column) in tuple.iter_mut().zip(&mut labels).zip(&columns.labels) {
            *index = labels.index(row.cell(column));
        }
        match value {
            Some(value) => table.push(&tuple, value),
            None => gaps.extend_from_slice(&tuple),
        }
        Ok(())
    })?;
    table.notes = sheet.notes();
    for (mode, labels) in labels.into_iter().enumerate() {
        // A label whose own values have gaps is wanted, and so is no margin.
        let has_gaps = |index: u32| gaps.iter().skip(mode).step_by(order).any(|&gap| gap == index);
        let (name, all) = (&table.schema.names[mode], labels.in_order());
        let mut margins: Vec<u32> =
            (0..all.len() as u32).filter(|&at| is_margin(&all[at as usize]) && !has_gaps(at)).collect();
        margins.truncate(if all.len() >= margins.len() + 2 { usize::MAX } else { 0 });
        table.notes.extend(margin_note("labels", margins.iter().map(|&at| all[at as usize].as_str())));
        let (labels, places) =
            Labels::sorted(all, &margins, options.dates).map_err(|refusal| refusal.in_file(&sheet.name))?;
        for tuples in [&mut table.indices, &mut gaps] {
            let place = |index: &mut u32| *index = places.get(*index as usize).copied().unwrap_or(UNSEEN);
            tuples.iter_mut().skip(mode).step_by(order).for_each(place);
        }
        table.notes.extend(near_duplicates(name, &labels));
        table.schema.axes.push(Axis::Labelled(labels));
    }
    if table.indices.contains(&UNSEEN) {
        let (indices, all) = (std::mem::take(&mut table.indices), std::mem::take(&mut table.values));
        let entries = indices.chunks(order).zip(all).filter(|(tuple, _)| !tuple.contains(&UNSEEN));
        entries.for_each(|(tuple, value)| table.push(tuple, value));
    }
    table.source = Some(Box::new(Source { sheet, values, columns, gaps }));
    Ok(table)
}
