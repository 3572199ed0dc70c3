//! The rows and cells of a `csv` file, whatever its separator, between whatever titles and footnotes it has.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{Cursor, Read};
use std::ops::Range;

use csv::{ReaderBuilder, StringRecord};
use squarecert_formats::{FileError, Input};

use crate::labels::quoted;
use crate::xlsx::Worksheet;
use crate::{DecimalMark, Format, MAX_TABLE_BYTES};

/// In rising priority where two fit equally well: a comma also occurs inside numbers and labels.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

/// The rows that the separator, the width and the header are told from.
pub(super) const SAMPLE_ROWS: usize = 200;

/// The marks that a file may begin with: UTF-8's, and UTF-16's in either byte order.
pub(super) const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

/// A table's text, which is parsed again for each pass instead of being held cell by cell.
#[derive(Clone, Debug)]
pub(crate) struct Sheet {
    pub name: String,
    pub(super) text: String,
    pub(super) byte_order_mark: &'static [u8],
    /// The typed cells behind the text, if it came from a workbook.
    pub(super) worksheet: Option<Worksheet>,
    pub separator: u8,
    /// The name of each column. They are empty if there is no header.
    pub header: Vec<String>,
    /// Where each row of the header starts. R leaves out the header's first cell.
    pub(super) header_starts: Vec<usize>,
    pub(super) lacks_corner: bool,
    pub(super) body: Range<usize>,
    /// In a table without labels, a row of empty cells is a case whose values are all missing.
    pub(super) keeps_blank_rows: bool,
}

/// One row of the body, which has a cell for each of the header's.
pub(crate) struct Row<'a> {
    sheet: &'a Sheet,
    record: &'a StringRecord,
    pub(super) start: usize,
}

impl<'a> Row<'a> {
    /// A cell without its surrounding white space.
    #[inline]
    pub fn cell(&self, column: usize) -> &'a str {
        self.record[column].trim()
    }

    /// The cells as they stand in the file.
    pub fn cells(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.record.iter().take(self.sheet.header.len())
    }

    #[cold]
    pub fn error(&self, column: usize, cause: impl Display) -> FileError {
        let name = &self.sheet.header[column];
        let name = if name.is_empty() { (column + 1).to_string() } else { quoted(name).to_string() };
        self.sheet.error(self.start, format_args!("in column {name}, {cause}"))
    }
}

pub(super) fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// A file that was saved twice with different separators has cells of nothing but those.
pub(super) fn is_blank(cell: &str) -> bool {
    cell.chars().all(|letter| letter.is_whitespace() || letter == ',' || letter == ';')
}

/// The number of cells up to the last that is not blank.
pub(super) fn used_width(record: &StringRecord) -> usize {
    (0..record.len()).rfind(|&column| !is_blank(&record[column])).map_or(0, |last| last + 1)
}

/// How many of the first rows share the commonest width above 1, and that width.
pub(super) fn regularity(text: &str, separator: u8) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for record in
        reader(text, separator).records().flatten().filter(|record| used_width(record) > 0).take(SAMPLE_ROWS)
    {
        *counts.entry(record.len()).or_insert(0) += 1;
    }
    let widths = counts.into_iter().filter(|&(width, _)| width > 1);
    widths.map(|(width, rows)| (rows, width)).max().unwrap_or((0, 0))
}

impl Sheet {
    /// Reads a `csv` file, or the sheet called `tab` of a workbook. It has no header yet.
    pub fn read(input: Input, format: Format, tab: Option<&str>) -> Result<Self, FileError> {
        let name = input.name().to_owned();
        let bytes = input.bytes(MAX_TABLE_BYTES)?;
        if format == Format::Xlsx {
            let worksheet = Worksheet::read(&name, bytes, tab)?;
            return Ok(Self { separator: b',', ..Self::new(name, worksheet.text(), &[], Some(worksheet)) });
        }
        let mark = BYTE_ORDER_MARKS.into_iter().find(|mark| bytes.starts_with(mark)).unwrap_or_default();
        let mut decoded = Vec::with_capacity(bytes.len());
        let outcome = Input::new("text", Cursor::new(bytes))?.text().read_to_end(&mut decoded);
        outcome.map_err(|error| FileError::io(&name, &error))?;
        let text = String::from_utf8(decoded).map_err(|error| {
            let line = line_of(error.as_bytes(), error.utf8_error().valid_up_to());
            FileError::new(&name, "the text is not UTF-8").at_line(line).with_hint("save it as CSV UTF-8")
        })?;
        Ok(Self::new(name, text, mark, None))
    }

    pub(super) fn new(
        name: String,
        text: String,
        byte_order_mark: &'static [u8],
        worksheet: Option<Worksheet>,
    ) -> Self {
        let rows = |separator: &u8| regularity(&text, *separator).0;
        let best = SEPARATORS.into_iter().max_by_key(rows).unwrap_or(b',');
        // R and NumPy separate by spaces, which in any other file belong to the text.
        let separator = if rows(&b' ') > 2 * rows(&best) { b' ' } else { best };
        let (header, header_starts, body) = (vec![], vec![], 0..text.len());
        Self {
            name,
            text,
            byte_order_mark,
            worksheet,
            separator,
            header,
            header_starts,
            lacks_corner: false,
            body,
            keeps_blank_rows: false,
        }
    }

    /// Treats the header as the first row of the body, under these names.
    pub fn demote_header(&mut self, names: &[String]) {
        let names = names.iter().map(|name| super::defused(name).into());
        (self.header, self.body.start) = (names.collect(), self.header_starts[0]);
        self.header_starts.clear();
    }

    pub fn has_header(&self) -> bool {
        !self.header_starts.is_empty()
    }

    fn top(&self) -> usize {
        self.header_starts.first().copied().unwrap_or(self.body.start)
    }

    /// Says so if there is anything above the header or below the rows.
    pub fn notes(&self) -> Vec<String> {
        let has_words = |text: &str| text.chars().any(char::is_alphanumeric);
        let line = |start: usize| line_of(self.text.as_bytes(), start);
        let above = has_words(&self.text[..self.top()]).then(|| {
            let first = if self.has_header() { "header" } else { "first row" };
            format!(
                "the {first} is taken to be line {}, and what stands above it is skipped",
                line(self.top())
            )
        });
        let below = has_words(&self.text[self.body.end..])
            .then(|| format!("what stands from line {} on is taken for footnotes", line(self.body.end)));
        above.into_iter().chain(below).collect()
    }

    /// Visits the rows of the body, except for blank ones and comments.
    pub fn for_each_row<E: From<FileError>>(
        &self,
        mut visit: impl FnMut(&Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut rows, mut record) =
            (reader(&self.text[self.body.clone()], self.separator), StringRecord::new());
        loop {
            let start = self.body.start + rows.position().byte() as usize;
            if !rows.read_record(&mut record).map_err(|error| self.error(start, error))? {
                return Ok(());
            }
            let (used, width) = (used_width(&record), self.header.len());
            let is_number = |cell: &str| DecimalMark::reads(cell.trim());
            let is_comment = || record[0].starts_with('#') && !record.iter().skip(1).any(is_number);
            if (used == 0 && !(self.keeps_blank_rows && record.len() >= width))
                || (record.len() < width && is_comment())
            {
                continue;
            }
            if used > width || record.len() < width {
                let cause = format_args!("the row has {} cells, but the table has {width}", record.len());
                let hint = match used > width {
                    true => {
                        "a cell that holds the separator, such as a number with a decimal comma, needs quotes"
                    }
                    false => "a gap needs its separator too",
                };
                return Err(self.error(start, cause).with_hint(hint).into());
            }
            visit(&Row { sheet: self, record: &record, start })?;
        }
    }

    /// The column of this name, in any case if no name matches exactly.
    pub fn column(&self, name: &str) -> Option<usize> {
        let matches = |header: &String| header.to_lowercase() == name.trim().to_lowercase();
        self.header.iter().position(|header| header == name).or_else(|| self.header.iter().position(matches))
    }

    /// The same, for a name that an option gave.
    pub fn named_column(&self, name: &str) -> Result<usize, FileError> {
        let absent =
            || format!("there is no column {}; the columns are {}", quoted(name), self.column_list());
        self.column(name).ok_or_else(|| self.header_error(absent()))
    }

    /// The names of the columns, for a message.
    pub fn column_list(&self) -> String {
        self.header.iter().take(12).map(|name| quoted(name).to_string()).collect::<Vec<_>>().join(", ")
    }

    /// An error at the header.
    pub fn header_error(&self, cause: impl Display) -> FileError {
        self.error(self.top(), cause)
    }

    fn error(&self, start: usize, cause: impl Display) -> FileError {
        FileError::new(&self.name, cause).at_line(line_of(self.text.as_bytes(), start))
    }
}

/// The line of the first byte from `start` on that is not a line ending.
pub(super) fn line_of(text: &[u8], start: usize) -> u64 {
    let start = start + text[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
    let ends_line =
        |&at: &usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
    1 + (0..start).filter(ends_line).count() as u64
}
