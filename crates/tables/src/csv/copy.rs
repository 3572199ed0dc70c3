//! A copy of a sheet in which some cells are replaced and some are added. Every other byte stays.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use super::Failure;
use super::sheet::{BYTE_ORDER_MARKS, Row, Sheet, reader};
use crate::{DecimalMark, Format, Target, xlsx};

type WriteRows<'a> = &'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>;

/// What changes in one row.
#[derive(Default)]
pub(crate) struct Edit {
    /// By increasing column.
    pub replaced: Vec<(usize, String)>,
    pub added: Vec<String>,
}

/// Text that a spreadsheet would run if a `csv` cell began with it gets an apostrophe first.
pub(crate) fn defused(text: &str) -> Cow<'_, str> {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.len() > 1 && !DecimalMark::reads(text);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

impl Sheet {
    /// Where the cells of the row from `start` on lie, quotes included, as the `csv` crate splits them.
    fn spans(&self, start: usize, spans: &mut Vec<Range<usize>>) {
        let bytes = self.text.as_bytes();
        let mut from = start + bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let (mut is_quoted, mut may_open) = (false, true);
        spans.clear();
        for (at, &byte) in bytes.iter().enumerate().skip(from) {
            if byte == b'"' && (is_quoted || may_open) {
                // A quote right after a closing one is a doubled quote, and opens the text again.
                (is_quoted, may_open) = (!is_quoted, true);
            } else if !is_quoted && (byte == b'\r' || byte == b'\n') {
                return spans.push(from..at);
            } else if !is_quoted && byte == self.separator {
                spans.push(from..at);
                (from, may_open) = (at + 1, true);
            } else {
                may_open = false;
            }
        }
        spans.push(from..bytes.len());
    }

    fn write_cell(&self, cell: &str, out: &mut dyn Write) -> io::Result<()> {
        match cell.contains([char::from(self.separator), '"', '\r', '\n']) {
            true => write!(out, "\"{}\"", cell.replace('"', "\"\"")),
            false => out.write_all(cell.as_bytes()),
        }
    }

    fn line_ending(&self) -> &'static str {
        match self.text.find(['\r', '\n']).map(|at| &self.text[at..]) {
            Some(rest) if rest.starts_with("\r\n") => "\r\n",
            Some(rest) if rest.starts_with('\r') => "\r",
            _ => "\n",
        }
    }

    /// Writes a new row, with the sheet's separator and line ending.
    pub fn write_row<T: AsRef<str>>(
        &self,
        cells: impl IntoIterator<Item = T>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        for (column, cell) in cells.into_iter().enumerate() {
            out.write_all(&[self.separator][..usize::from(column > 0)])?;
            self.write_cell(cell.as_ref(), out)?;
        }
        out.write_all(self.line_ending().as_bytes())
    }

    /// Writes the sheet with more columns of these `names`, each row changed by `edit`, and after the last row
    /// whatever `append` writes, if there is to be more.
    pub fn write_edited(
        &self,
        names: &[String],
        mut edit: impl FnMut(&Row, &mut Edit),
        append: Option<WriteRows>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (bytes, mut done, mut spans) = (self.text.as_bytes(), 0, vec![]);
        let mut apply = |start: usize, width: usize, edit: &Edit, out: &mut dyn Write| {
            if edit.replaced.is_empty() && edit.added.is_empty() {
                return Ok(());
            }
            self.spans(start, &mut spans);
            for (column, cell) in &edit.replaced {
                out.write_all(
                    &bytes[std::mem::replace(&mut done, spans[*column].end)..spans[*column].start],
                )?;
                self.write_cell(cell, out)?;
            }
            let end = spans[width.min(spans.len()) - 1].end;
            out.write_all(&bytes[std::mem::replace(&mut done, end)..end])?;
            let padding = vec![
                String::new();
                if edit.added.is_empty() { 0 } else { width.saturating_sub(spans.len()) }
            ];
            padding.iter().chain(&edit.added).try_for_each(|cell| {
                out.write_all(&[self.separator])?;
                self.write_cell(cell, out)
            })
        };
        for (level, &start) in self.header_starts.iter().enumerate() {
            let added =
                names.iter().map(|name| if level == 0 { name.clone() } else { String::new() }).collect();
            apply(
                start,
                self.header.len() - usize::from(self.lacks_corner),
                &Edit { replaced: vec![], added },
                out,
            )?;
        }
        let mut change = Edit::default();
        self.for_each_row(|row| {
            change.replaced.clear();
            change.added.clear();
            edit(row, &mut change);
            apply(row.start, self.header.len(), &change, out).map_err(Failure)
        })?;
        out.write_all(&bytes[done..self.body.end.max(done)])?;
        if let Some(append) = append {
            let is_open = !self.text[..self.body.end].ends_with(['\r', '\n']);
            out.write_all(if is_open { self.line_ending().as_bytes() } else { b"" })?;
            append(out)?;
        }
        out.write_all(&bytes[self.body.end.max(done)..])
    }

    /// Has `write` produce text in this sheet's dialect, and delivers it in the target's format.
    pub fn deliver(
        &self,
        target: &Target,
        mark: DecimalMark,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let separator = target.separator(&self.name, self.separator);
        let is_workbook = target.format.map_or(self.worksheet.is_some(), |format| format == Format::Xlsx);
        let is_same = !is_workbook && separator == self.separator && self.worksheet.is_none();
        if is_same && self.byte_order_mark.len() != 2 {
            out.write_all(self.byte_order_mark)?;
            return write(out);
        }
        let mut buffer = vec![];
        write(&mut buffer)?;
        let text = String::from_utf8(buffer).map_err(io::Error::other)?;
        if is_same {
            let bytes =
                if self.byte_order_mark == BYTE_ORDER_MARKS[1] { u16::to_le_bytes } else { u16::to_be_bytes };
            return "\u{feff}"
                .encode_utf16()
                .chain(text.encode_utf16())
                .try_for_each(|unit| out.write_all(&bytes(unit)));
        }
        let mut rows: Vec<csv::StringRecord> =
            reader(&text, self.separator).into_records().collect::<Result<_, _>>()?;
        if let Some(header) =
            rows.iter_mut().find(|row| self.lacks_corner && row.get(0) == Some(&self.header[1]))
        {
            *header = [""].into_iter().chain(&*header).collect();
        }
        if is_workbook {
            return xlsx::write(&rows, mark, self.worksheet.as_ref(), out);
        }
        let mut out = csv::WriterBuilder::new().delimiter(separator).flexible(true).from_writer(out);
        for row in &rows {
            let cells =
                row.iter().map(|cell| if self.worksheet.is_some() { defused(cell) } else { cell.into() });
            out.write_record(cells.map(|cell| cell.into_owned()))?;
        }
        out.flush()
    }

    /// A sheet of these labels, none of which came from a `csv` cell.
    pub fn listing<'a>(names: &[String], rows: impl Iterator<Item = &'a [String]>) -> Self {
        let (mut sheet, mut text) = (Self::blank(), vec![]);
        for row in rows {
            sheet
                .write_row(row.iter().map(|label| defused(label)), &mut text)
                .expect("a vector takes any bytes");
        }
        (sheet.body, sheet.header) = (0..text.len(), names.iter().map(|name| defused(name).into()).collect());
        Self { text: String::from_utf8_lossy(&text).into(), ..sheet }
    }

    /// An empty sheet with commas, for output that copies none.
    pub fn blank() -> Self {
        Self::new(String::new(), "a,b\n".into(), &[], None)
    }
}
