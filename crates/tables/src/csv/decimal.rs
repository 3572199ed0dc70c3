//! Telling a table's decimal mark from the spelling of its numbers.

use std::ops::Range;

use squarecert_formats::FileError;

use super::Sheet;
use crate::ReadOptions;
use crate::labels::quoted;
use crate::number::{DecimalMark, Values};

/// How to read the numbers in these columns. Their spelling must settle the decimal mark, if no option does.
pub(super) fn values(
    sheet: &Sheet,
    columns: Range<usize>,
    options: &ReadOptions,
) -> Result<Values, FileError> {
    let (mut mark, mut doubt) = (options.decimal, None);
    sheet.for_each_row(|row| {
        for (column, cell) in columns.clone().map(|column| (column, row.cell(column))) {
            if mark.is_some() || options.missing.as_deref() == Some(cell) {
                continue;
            }
            match (DecimalMark::Point.parse(cell), DecimalMark::Comma.parse(cell)) {
                (Some(_), None) => mark = Some(DecimalMark::Point),
                (None, Some(_)) => mark = Some(DecimalMark::Comma),
                // Only where semicolons separate is `1.234` likely to be a thousand and more.
                (Some(a), Some(b))
                    if a != b && a.is_finite() && (cell.contains(',') || sheet.separator == b';') =>
                {
                    doubt.get_or_insert_with(|| {
                        row.error(column, format_args!("{} could be {a} or {b}", quoted(cell)))
                    });
                }
                _ => {}
            }
        }
        Ok::<(), FileError>(())
    })?;
    match doubt.filter(|_| mark.is_none()) {
        Some(doubt) => Err(doubt.with_hint("say which with --decimal point or --decimal comma")),
        None => Ok(Values::new(mark.unwrap_or_default(), options.missing.as_deref())),
    }
}
