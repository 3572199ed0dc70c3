//! Wide tables: a matrix with its column labels in the header and its row labels in the first column.

use std::io::{self, Write};

use squarecert_formats::FileError;

use super::{Failure, Sheet, Source, decimal};
use crate::labels::{Finder, Labels};
use crate::schema::Axis;
use crate::{Format, Predictor, ReadOptions, Schema, Table};

/// Slices keep the order of the file. Rows or columns with one label are one slice, observed more than once.
pub(super) fn read(sheet: Sheet, options: &ReadOptions) -> Result<Table, FileError> {
    let width = sheet.header.len();
    let values = decimal::values(&sheet, 1..width, options)?;
    let corner = if sheet.header[0].is_empty() { "row" } else { &sheet.header[0] };
    let names = vec![corner.to_owned(), "column".to_owned()];
    let mut table = Table::new(Schema { names, ..Schema::numbered(Format::Csv, &[]) });
    let (mut rows, mut columns) = (Labels::default(), Labels::default());
    let places: Vec<u32> = sheet.header[1..].iter().map(|label| columns.index(label)).collect();
    sheet.for_each_row(|row| {
        if row.cell(0).is_empty() {
            return Err(row
                .error(0, "the label is empty")
                .with_hint("every row of a wide table begins with its label"));
        }
        let index = rows.index(row.cell(0));
        for (column, &place) in (1..width).zip(&places) {
            let value = values.read(row.cell(column)).map_err(|cause| row.error(column, cause))?;
            value.into_iter().for_each(|value| table.push(&[index, place], value));
        }
        Ok(())
    })?;
    table.schema.axes = [rows, columns].map(|labels| Axis::Labelled(labels.in_order())).into();
    table.source = Some(Source { sheet, values, columns: None });
    Ok(table)
}

pub(super) fn write_filled(
    source: &Source,
    schema: &Schema,
    predictor: Predictor,
    out: &mut csv::Writer<&mut dyn Write>,
) -> io::Result<()> {
    let (Source { sheet, values, .. }, finder, mut gaps) = (source, Finder::new(schema), vec![]);
    let is_gap = |column: usize, cell: &str| column > 0 && values.read(cell.trim()) == Ok(None);
    sheet.for_each_row(|row| {
        for (column, _) in row.cells().enumerate().filter(|&(column, cell)| is_gap(column, cell)) {
            gaps.extend(
                [finder.find(0, row.cell(0)), finder.find(1, &sheet.header[column])].into_iter().flatten(),
            );
        }
        Ok::<(), Failure>(())
    })?;
    let mut predictions = predictor(&gaps).into_iter().map(|[value, ..]| values.mark.text(value));
    out.write_record(&sheet.header)?;
    Ok(sheet.for_each_row(|row| {
        let fill = |(column, cell): (usize, &str)| {
            is_gap(column, cell).then(|| predictions.next()).flatten().unwrap_or(cell.into())
        };
        Ok::<(), Failure>(out.write_record(row.cells().enumerate().map(fill))?)
    })?)
}
