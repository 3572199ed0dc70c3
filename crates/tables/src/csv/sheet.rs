//! The rows and cells of a `csv` file, whatever its separator, and below whatever titles it has.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{Read, Write};

use csv::{ReaderBuilder, StringRecord, WriterBuilder};
use squarecert_formats::{FileError, Input};

use crate::MAX_TABLE_BYTES;
use crate::labels::quoted;

/// In rising priority where two fit equally well: a comma also occurs inside numbers and labels.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

/// The rows that the separator and the width are told from.
const SAMPLE_ROWS: usize = 200;

/// A table's text, which is parsed again for each pass instead of being held cell by cell.
#[derive(Clone, Debug)]
pub(crate) struct Sheet {
    name: String,
    text: String,
    pub separator: u8,
    pub header: Vec<String>,
    header_start: usize,
    body_start: usize,
}

/// One row of the body, which has a cell for each of the header's.
pub(crate) struct Row<'a> {
    sheet: &'a Sheet,
    record: &'a StringRecord,
    start: usize,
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
        self.sheet
            .error(self.start, format_args!("in column {}, {cause}", quoted(&self.sheet.header[column])))
    }
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// The number of cells up to the last that is not empty.
fn used_width(record: &StringRecord) -> usize {
    (0..record.len()).rfind(|&column| !record[column].trim().is_empty()).map_or(0, |last| last + 1)
}

/// How many of the first rows share the commonest width above 1, and that width.
fn regularity(text: &str, separator: u8) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for record in
        reader(text, separator).records().flatten().filter(|record| used_width(record) > 0).take(SAMPLE_ROWS)
    {
        *counts.entry(record.len()).or_insert(0) += 1;
    }
    counts
        .into_iter()
        .filter(|&(width, _)| width > 1)
        .map(|(width, rows)| (rows, width))
        .max()
        .unwrap_or((0, 0))
}

impl Sheet {
    pub fn read(input: Input) -> Result<Self, FileError> {
        let (name, mut bytes) = (input.name().to_owned(), vec![]);
        input
            .text()
            .take(MAX_TABLE_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| FileError::io(&name, &error))?;
        if bytes.len() as u64 > MAX_TABLE_BYTES {
            let error =
                FileError::new(name, format!("larger than the limit of {} GiB", MAX_TABLE_BYTES >> 30));
            return Err(error.with_hint("the tns format has no limit"));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = line_of(error.as_bytes(), error.utf8_error().valid_up_to());
            FileError::new(&name, "the text is not UTF-8").at_line(line).with_hint("save it as CSV UTF-8")
        })?;
        let separator =
            SEPARATORS.into_iter().max_by_key(|&separator| regularity(&text, separator).0).unwrap_or(b',');
        let mut sheet = Self { name, text, separator, header: vec![], header_start: 0, body_start: 0 };
        sheet.find_header()?;
        Ok(sheet)
    }

    /// The header is the first row that names every column in use, except perhaps the first.
    fn find_header(&mut self) -> Result<(), FileError> {
        let (_, width) = regularity(&self.text, self.separator);
        let (mut rows, mut record, mut sample) =
            (reader(&self.text, self.separator), StringRecord::new(), vec![]);
        while sample.len() < SAMPLE_ROWS && rows.read_record(&mut record).unwrap_or(false) {
            if used_width(&record) > 0 {
                sample.push((record.clone(), rows.position().byte() as usize));
            }
        }
        let regular = sample.iter().filter(|(record, _)| record.len() == width);
        let used = regular.map(|(record, _)| used_width(record)).max().unwrap_or(0);
        let is_header = |record: &StringRecord| {
            used > 1
                && used_width(record) >= used
                && record.iter().take(used).skip(1).all(|cell| !cell.trim().is_empty())
        };
        let Some((record, end)) = sample.iter().find(|(record, _)| is_header(record)) else {
            let error = FileError::new(&self.name, "found no header row that names two or more columns");
            return Err(error.with_hint("cells are separated by commas, semicolons or tabs"));
        };
        self.header = record.iter().take(used_width(record)).map(|cell| cell.trim().to_owned()).collect();
        (self.header_start, self.body_start) =
            (record.position().map_or(0, |start| start.byte() as usize), *end);
        Ok(())
    }

    /// Treats the header as the first row of the body, under these names.
    pub fn demote_header(&mut self, names: &[String]) {
        (self.header, self.body_start) = (names.to_vec(), self.header_start);
    }

    /// Says so if there is anything above the header.
    pub fn note(&self) -> Option<String> {
        let has_title = self.text[..self.header_start].chars().any(char::is_alphanumeric);
        let line = line_of(self.text.as_bytes(), self.header_start);
        has_title
            .then(|| format!("the header is taken to be line {line}, and what stands above it is skipped"))
    }

    /// Visits the rows below the header, except for blank ones and comments.
    pub fn for_each_row<E: From<FileError>>(
        &self,
        mut visit: impl FnMut(&Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut rows, mut record) =
            (reader(&self.text[self.body_start..], self.separator), StringRecord::new());
        loop {
            let start = self.body_start + rows.position().byte() as usize;
            if !rows.read_record(&mut record).map_err(|error| self.error(start, error))? {
                return Ok(());
            }
            let (used, width) = (used_width(&record), self.header.len());
            if used == 0 || (record.len() < width && record[0].starts_with('#')) {
                continue;
            }
            if used > width || record.len() < width {
                let error = self.error(
                    start,
                    format_args!("the row has {} cells, but the header has {width}", record.len()),
                );
                let hint =
                    "a cell that holds the separator, such as a number with a decimal comma, needs quotes";
                return Err(if used > width { error.with_hint(hint) } else { error }.into());
            }
            visit(&Row { sheet: self, record: &record, start })?;
        }
    }

    /// The column of this name, in any case if no name matches exactly.
    pub fn column(&self, name: &str) -> Option<usize> {
        let matches = |header: &String| header.to_lowercase() == name.trim().to_lowercase();
        self.header.iter().position(|header| header == name).or_else(|| self.header.iter().position(matches))
    }

    /// The names of the columns, for a message.
    pub fn column_list(&self) -> String {
        self.header.iter().take(12).map(|name| quoted(name).to_string()).collect::<Vec<_>>().join(", ")
    }

    pub fn writer<'a>(&self, out: &'a mut dyn Write) -> csv::Writer<&'a mut dyn Write> {
        WriterBuilder::new().delimiter(self.separator).from_writer(out)
    }

    /// An error at the header.
    pub fn header_error(&self, cause: impl Display) -> FileError {
        self.error(self.header_start, cause)
    }

    fn error(&self, start: usize, cause: impl Display) -> FileError {
        FileError::new(&self.name, cause).at_line(line_of(self.text.as_bytes(), start))
    }
}

/// The line of the first byte from `start` on that is not a line ending.
fn line_of(text: &[u8], start: usize) -> u64 {
    let start = start + text[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
    let ends_line =
        |&at: &usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
    1 + (0..start).filter(ends_line).count() as u64
}
