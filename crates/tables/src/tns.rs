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

/// The shape, and perhaps the number of entries.
type Declared = (Vec<u32>, Option<u64>);

/// What the file declares, if it begins with a header: the Tensor Toolbox's
/// `sptensor`, order, shape and count; MLIR's order and count, then shape; or ParTI's order, then shape.
fn read_header(lines: &mut Lines) -> Result<Option<Declared>, FileError> {
    let mut counts = |what: &str, skip_name: bool| {
        let Some(line) = lines.next_content(b"#%")? else { return Ok(None) };
        let is_name = skip_name && line.text.trim_ascii() == b"sptensor";
        let counts = line
            .words()
            .map(|field| field.count().filter(|&count| count < MAX_SIZE))
            .collect::<Option<Vec<u64>>>();
        Ok::<_, FileError>(Some((is_name, counts.unwrap_or_default(), line.expected(what))))
    };
    let Some((is_toolbox, mut first, _)) = counts("", true)? else { return Ok(None) };
    if is_toolbox {
        first = counts("", false)?.map_or(vec![], |(_, order, _)| order);
    } else if !matches!(first[..], [2..=16] | [2..=16, _]) {
        lines.put_back();
        return Ok(None);
    }
    let mut line = |what: &str, length: Option<&u64>| match counts(what, false)? {
        Some((_, numbers, _)) if Some(&(numbers.len() as u64)) == length && !numbers.contains(&0) => {
            Ok(Some(numbers))
        }
        Some((.., error)) => {
            Err(error.with_hint("a first line of fewer than three numbers is taken for a header"))
        }
        None => Ok(None),
    };
    let Some(shape) = line("the size of each mode", first.first())? else { return Ok(None) };
    let entries = if is_toolbox {
        line("the number of entries", Some(&1))?.map(|count| count[0])
    } else {
        first.get(1).copied()
    };
    Ok(Some((shape.iter().map(|&size| size as u32).collect(), entries)))
}

pub(crate) fn read(lines: &mut Lines, options: &ReadOptions) -> Result<Table, FileError> {
    let mut table = Table::new(Schema::numbered(Format::Tns, &[]));
    let declared = read_header(lines)?;
    let Some(first) = lines.next_content(b"#%")? else { return Ok(table) };
    let mut width = 0;
    for_each_field(&first, |_| {
        width += 1;
        Ok(())
    })?;
    width = declared.as_ref().map_or(width, |(shape, _)| shape.len() + 1);
    if width < 3 {
        return Err(first
            .expected("two or more indices and then a value")
            .with_hint("comments begin with #"));
    }
    lines.put_back();
    let (order, values) = (width - 1, Values::new(DecimalMark::Point, options.missing.as_deref()));
    let (mut tuple, mut ranges, mut count) = (vec![0; order], vec![(1, 0); order], 0);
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
        count += 1;
        if declared
            .as_ref()
            .is_some_and(|(shape, _)| tuple.iter().zip(shape).any(|(index, size)| index > size))
        {
            return Err(line.error("an index is past the size that the header gives"));
        }
        ranges
            .iter_mut()
            .zip(&tuple)
            .for_each(|((low, high), &index)| (*low, *high) = (index.min(*low), index.max(*high)));
        if let Some(value) = values.read_bytes(value.text).map_err(|cause| line.error(cause))? {
            table.push(&tuple, value);
        }
    }
    if let Some((shape, entries)) = declared {
        if let Some(entries) = entries.filter(|&entries| entries != count) {
            return Err(
                lines.error(format_args!("the header promises {entries} entries, but there are {count}"))
            );
        }
        ranges.iter_mut().zip(shape).for_each(|((first, last), size)| *last = (*last).max(size + *first - 1));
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
