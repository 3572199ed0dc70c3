//! Matrix Market files, in which an entry that is not stored is a gap.

use std::collections::BTreeSet;
use std::io::{self, Write};

use squarecert_formats::matrix_market::{Entry, Header, Symmetry};
use squarecert_formats::{FileError, Lines};

use crate::number::{DecimalMark, Values};
use crate::schema::MAX_SIZE;
use crate::{Format, ReadOptions, Schema, Table};

pub(crate) fn read(lines: &mut Lines, options: &ReadOptions) -> Result<Table, FileError> {
    let header = Header::read(lines)?;
    if header.pattern {
        return Err(lines.error("a pattern matrix has no values to complete"));
    }
    if header.rows.max(header.columns) > MAX_SIZE {
        return Err(lines.error(format_args!("a matrix may have at most {MAX_SIZE} rows and columns")));
    }
    let mut table = Table::new(Schema::numbered(Format::Mtx, &[header.rows as u32, header.columns as u32]));
    table.schema.symmetric = header.symmetry == Symmetry::Symmetric;
    let values = Values::new(DecimalMark::Point, options.missing.as_deref());
    header.read_entries(lines, |Entry { row, column, value, line }| {
        let value = value
            .map_or(Ok(None), |value| values.read_bytes(value.text))
            .map_err(|cause| line.error(cause))?;
        if let Some(value) = value {
            table.push(&[row as u32, column as u32], value);
            if header.symmetry == Symmetry::SkewSymmetric {
                table.push(&[column as u32, row as u32], -value);
            }
        }
        Ok(())
    })?;
    if header.symmetry == Symmetry::SkewSymmetric {
        // The diagonal is zero by definition. Slices without entries need none, if they are too many to list.
        let is_small = header.rows <= (table.indices.len() as u64).max(1 << 16);
        let slices: BTreeSet<u32> = if is_small {
            (0..header.rows as u32).collect()
        } else {
            table.indices.iter().copied().collect()
        };
        slices.into_iter().for_each(|index| table.push(&[index, index], 0.0));
        table.has_implied_entries = true;
    }
    Ok(table)
}

/// Writes the banner and the size line of a matrix whose entries follow with their positions.
pub(crate) fn write_header(shape: &[usize], entries: u64, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "%%MatrixMarket matrix coordinate real general\n{} {} {entries}", shape[0], shape[1])
}
