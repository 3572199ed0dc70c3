//! FROSTT's text format: the indices of an entry, from 1, and then its value, on one line.

use squarecert_formats::{Field, FileError, Line, Lines};

use crate::number::{DecimalMark, Values};
use crate::schema::{Axis, MAX_SIZE};
use crate::{Format, ReadOptions, Schema, Table};

/// Calls `visit` on each field before any comment.
///
/// A line is split at one kind of separator only, so that a decimal comma never makes two fields of one.
#[inline]
pub(crate) fn for_each_field<'a>(
    line: &Line<'a>,
    mut visit: impl FnMut(Field<'a>) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let first = line.words().next().filter(|first| first.integer.is_none());
    let Some(separator) =
        first.and_then(|first| [b';', b','].into_iter().find(|mark| first.text.contains(mark)))
    else {
        return line.words().take_while(|field| field.text[0] != b'#').try_for_each(visit);
    };
    let content = line.text.split(|&byte| byte == b'#').next().unwrap_or_default();
    content.split(|&byte| byte == separator).try_for_each(|text| visit(Field::new(text.trim_ascii())))
}

pub(crate) fn read(lines: &mut Lines, options: &ReadOptions) -> Result<Table, FileError> {
    let mut table = Table::new(Schema::numbered(Format::Tns, &[]));
    let Some(first) = lines.next_content(b"#%")? else { return Ok(table) };
    let mut width = 0;
    for_each_field(&first, |_| {
        width += 1;
        Ok(())
    })?;
    if width < 3 {
        return Err(first
            .expected("two or more indices and then a value")
            .with_hint("comments begin with #"));
    }
    lines.put_back();
    let (order, values) = (width - 1, Values::new(DecimalMark::Point, options.missing.as_deref()));
    let (mut tuple, mut ranges) = (vec![0; order], vec![(1, 0); order]);
    while let Some(line) = lines.next_content(b"#%")? {
        let (mut found, mut value) = (0, None);
        for_each_field(&line, |field| {
            if let Some(index) = tuple.get_mut(found) {
                *index = field
                    .count()
                    .filter(|&index| index < MAX_SIZE)
                    .ok_or_else(|| not_an_index(&line, field))? as u32;
            } else {
                value = Some(field);
            }
            found += 1;
            Ok(())
        })?;
        let Some(value) = value.filter(|_| found == width) else {
            return Err(line.expected(format_args!("{order} indices and a value, as on the first line")));
        };
        ranges
            .iter_mut()
            .zip(&tuple)
            .for_each(|((low, high), &index)| (*low, *high) = (index.min(*low), index.max(*high)));
        if let Some(value) = values.read_bytes(value.text).map_err(|cause| line.error(cause))? {
            table.push(&tuple, value);
        }
    }
    table.schema = Schema::numbered(Format::Tns, &vec![0; order]);
    table.schema.axes =
        ranges.iter().map(|&(first, last)| Axis::Numbered { first, size: last + 1 - first }).collect();
    table.indices.iter_mut().zip(ranges.iter().cycle()).for_each(|(index, (first, _))| *index -= first);
    let from_zero: Vec<String> =
        (0..order).filter(|&mode| ranges[mode].0 == 0).map(|mode| (mode + 1).to_string()).collect();
    if !from_zero.is_empty() {
        let modes = from_zero.join(", ");
        table
            .notes
            .push(format!("index 0 occurs in column {modes}; it is one more slice, and no index is shifted"));
    }
    Ok(table)
}

#[cold]
fn not_an_index(line: &Line, field: Field) -> FileError {
    let error = line.error(format_args!("{field} is not an index, which is a whole number below {MAX_SIZE}"));
    error.with_hint("comments begin with #, and a table with a header or labels needs --format csv")
}
