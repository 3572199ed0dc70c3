//! Tables as spreadsheets save them: long, with one row for each entry, or wide, with one for each case.

mod copy;
mod header;
pub(crate) mod long;
mod sheet;
mod typing;

use std::io;

pub(crate) use copy::{Edit, defused};
pub(crate) use sheet::{Row, Sheet};
use squarecert_formats::{FileError, Input};
use typing::Typed;

use crate::wide::{Origin, WideFile};
use crate::{Data, Format, Layout, ReadOptions, Roles, Wide, check_labels};

/// Why rows could not be copied to an output.
pub(crate) struct Failure(pub io::Error);

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self(io::Error::other(error))
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

pub(crate) fn read(input: Input, format: Format, options: &ReadOptions) -> Result<Data, FileError> {
    let mut sheet = Sheet::read(input, format, options.sheet.as_deref())?;
    if !options.wide && options.header.is_none() && (options.value.is_some() || !options.columns.is_empty()) {
        sheet = sheet.with_plain_header()?;
    } else {
        let note = sheet.find_header(options)?;
        if options.wide {
            return read_wide(sheet, None, note, options);
        }
        if options.value.is_none() && options.columns.is_empty() {
            let Typed { census, mut columns } = Typed::roughly(&sheet, options)?;
            if let Some(last) = columns.last_mut().filter(|_| !sheet.has_header()) {
                last.name = last.text(0).into_owned() + if last.is_gap(0) { "0" } else { "" };
            }
            let missing =
                options.missing.as_deref().map(crate::DecimalMark::readings).and_then(|(a, b)| a.or(b));
            let layout = Layout::of(&columns, missing)
                .map_err(|refusal| sheet.header_error(refusal.cause).with_hint(refusal.hint))?;
            drop(columns);
            if layout == Layout::Wide {
                return read_wide(sheet, Some(census), note, options);
            }
        }
    }
    let columns = long::Columns::choose(&sheet, options)?;
    if options.value.is_some() && options.columns.is_empty() {
        let typed = Typed::roughly(&sheet, options)?.columns;
        let checked = check_labels(columns.labels.iter().map(|&column| &typed[column]));
        checked.map_err(|refusal| sheet.header_error(refusal.cause).with_hint(refusal.hint))?;
    }
    long::read(sheet, columns, options).map(Data::Entries)
}

fn read_wide(
    mut sheet: Sheet,
    census: Option<Vec<typing::Census>>,
    note: Option<String>,
    options: &ReadOptions,
) -> Result<Data, FileError> {
    let labels =
        options.columns.iter().map(|name| sheet.named_column(name)).collect::<Result<Vec<_>, _>>()?;
    let (columns, values) = Typed::wide(&mut sheet, census, &labels, options)?;
    let roles = Roles {
        labels,
        has_header: sheet.has_header(),
        is_array: false,
        fill_text: options.fill_text,
        dates: options.dates,
    };
    let mut wide = Wide::new(columns, &roles).map_err(|refusal| refusal.in_file(&sheet.name))?;
    wide.notes.splice(0..0, sheet.notes().into_iter().chain(note));
    if !options.wide && wide.shape()[1] == 1 && sheet.header.len() > 2 {
        wide.notes
            .push("the table is read as wide; if each row is one entry, name its value with --value".into());
    }
    Ok(Data::Wide(WideFile { wide, origin: Origin::Sheet(Box::new(sheet), values.mark) }))
}

/// Reads rows for a stored model.
pub(crate) fn read_rows(
    mut sheet: Sheet,
    options: &ReadOptions,
) -> Result<(Vec<crate::Column>, Origin), FileError> {
    let (columns, values) = Typed::wide(&mut sheet, None, &[], options)?;
    Ok((columns, Origin::Sheet(Box::new(sheet), values.mark)))
}
