//! Tables as spreadsheets save them: long, with one row for each entry, or wide, as a labelled matrix.

mod decimal;
mod long;
mod sheet;
mod wide;

use std::io::{self, Write};

pub(crate) use sheet::Sheet;
use squarecert_formats::{FileError, Input};

use crate::labels::total;
use crate::number::Values;
use crate::schema::Axis;
use crate::{Predictor, ReadOptions, Schema, Table, near_duplicates};

/// A table's own cells, and how they were understood.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub sheet: Sheet,
    pub values: Values,
    /// Which columns of a long table hold what. A wide table has none.
    pub columns: Option<long::Columns>,
}

/// Why rows could not be copied to an output.
pub(crate) struct Failure(io::Error);

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self(io::Error::other(error))
    }
}

impl From<csv::Error> for Failure {
    fn from(error: csv::Error) -> Self {
        Self(error.into())
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

pub(crate) fn read(input: Input, options: &ReadOptions) -> Result<Table, FileError> {
    let sheet = Sheet::read(input)?;
    let skipped = sheet.note();
    let mut table = if options.wide { wide::read(sheet, options) } else { long::read(sheet, options) }?;
    table.notes.extend(skipped);
    for (name, axis) in table.schema.names.iter().zip(&table.schema.axes) {
        if let Axis::Labelled(labels) = axis {
            table.notes.extend(near_duplicates(name, labels).into_iter().chain(total(name, labels)));
        }
    }
    table.schema.decimal = table.source.as_ref().map(|source| source.values.mark).unwrap_or_default();
    Ok(table)
}

impl Source {
    /// The number of rows below the header.
    pub fn rows(&self) -> usize {
        let mut rows = 0;
        let counted = self.sheet.for_each_row(|_| {
            rows += 1;
            Ok::<(), FileError>(())
        });
        counted.map_or(0, |()| rows)
    }

    /// Writes the table's rows with their gaps filled, and returns the index tuples of a long table's gaps.
    pub fn write_filled(
        &self,
        schema: &Schema,
        predictor: Predictor,
        intervals: bool,
        out: &mut csv::Writer<&mut dyn Write>,
    ) -> io::Result<Vec<u32>> {
        match &self.columns {
            Some(columns) => long::write_filled(self, columns, schema, predictor, intervals, out),
            None => wide::write_filled(self, schema, predictor, out).map(|()| vec![]),
        }
    }
}
