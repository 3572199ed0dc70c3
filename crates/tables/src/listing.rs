//! Writing entries one to a line, which is all that `tns`, `mtx` and a plain `csv` file need.

use std::fmt::Display;
use std::io::{self, Write};

use crate::number::Shortest;
use crate::{Format, Schema, mtx};

/// Writes entries whose indices count from 0 as a `csv` or `mtx` file, or for any other `format` as `tns`.
pub fn write_entries(
    format: Format,
    shape: &[usize],
    indices: &[u32],
    values: &[f64],
    out: &mut dyn Write,
) -> io::Result<()> {
    let schema = Schema::numbered(format, &shape.iter().map(|&size| size as u32).collect::<Vec<_>>());
    write_header(format, &schema, values.len() as u64, false, out)?;
    let mut entries = indices.chunks(shape.len()).zip(values);
    entries.try_for_each(|(tuple, &value)| write_line(format, &schema, tuple, &[Shortest(value)], out))
}

/// Writes what comes before so many lines.
pub(crate) fn write_header(
    format: Format,
    schema: &Schema,
    lines: u64,
    intervals: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        Format::Csv => {
            writeln!(out, "{},value{}", schema.names.join(","), if intervals { ",lower,upper" } else { "" })
        }
        Format::Mtx => mtx::write_header(&schema.shape(), lines, out),
        _ => Ok(()),
    }
}

/// Writes the labels of an entry, and then the numbers.
pub(crate) fn write_line(
    format: Format,
    schema: &Schema,
    tuple: &[u32],
    numbers: &[impl Display],
    out: &mut dyn Write,
) -> io::Result<()> {
    let separator = if format == Format::Csv { ',' } else { ' ' };
    for (axis, &index) in schema.axes.iter().zip(tuple) {
        write!(out, "{}{separator}", axis.label(index))?;
    }
    write_numbers(numbers, separator, out)
}

/// Writes one or more numbers and ends the line.
pub(crate) fn write_numbers(
    numbers: &[impl Display],
    separator: char,
    out: &mut dyn Write,
) -> io::Result<()> {
    write!(out, "{}", numbers[0])?;
    numbers[1..].iter().try_for_each(|number| write!(out, "{separator}{number}"))?;
    writeln!(out)
}
