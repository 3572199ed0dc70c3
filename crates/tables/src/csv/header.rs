//! Where a sheet's header and its rows begin and end.
//!
//! A header is told by its words above columns of numbers. Titles, footnotes and further header rows stay in a
//! copy as they are, so all that matters is that none is fitted and no row of data is passed over.

use std::collections::HashSet;

use csv::StringRecord;
use squarecert_formats::FileError;

use super::sheet::{SAMPLE_ROWS, Sheet, is_blank, line_of, reader, regularity, used_width};
use crate::number::Values;
use crate::{DecimalMark, ReadOptions};

/// A row is a header if it has words above this share of the columns of numbers.
const WORDED: f64 = 0.6;

/// Titles and header rows together are no more than this.
const TOP_ROWS: usize = 30;

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Gap,
    Number(f64),
    Word,
}

struct Line {
    record: StringRecord,
    start: usize,
    end: usize,
}

/// The first rows that are not blank.
struct Top {
    lines: Vec<Line>,
    /// The cells that most rows have, and how many of them are ever used.
    width: usize,
    used: usize,
    /// The columns that hold numbers further down.
    numeric: Vec<usize>,
    gaps: Values,
}

impl Top {
    fn new(sheet: &Sheet, missing: Option<&str>) -> Result<Self, FileError> {
        let (_, width) = regularity(&sheet.text, sheet.separator);
        let (mut rows, mut record, mut lines) =
            (reader(&sheet.text, sheet.separator), StringRecord::new(), vec![]);
        while lines.len() < SAMPLE_ROWS && rows.read_record(&mut record).unwrap_or(false) {
            if used_width(&record) > 0 {
                let (start, end) =
                    (record.position().map_or(0, |at| at.byte() as usize), rows.position().byte() as usize);
                lines.push(Line { record: record.clone(), start, end });
            }
        }
        let regular = lines.iter().filter(|line| line.record.len() == width);
        let used = regular.map(|line| used_width(&line.record)).max().unwrap_or(0);
        if used < 2 {
            let error =
                FileError::new(&sheet.name, "found no header row or other row with two or more cells");
            return Err(error.with_hint("cells are separated by commas, semicolons, tabs or spaces"));
        }
        let mut top =
            Self { lines, width, used, numeric: vec![], gaps: Values::new(DecimalMark::Point, missing) };
        let is_numeric = |&column: &usize| {
            let cells = (top.lines.len() / 2..top.lines.len()).map(|line| top.cell(line, column));
            let words = cells.clone().filter(|&cell| cell == Cell::Word).count();
            cells.filter(|cell| matches!(cell, Cell::Number(_))).count() > words || (words == 0 && column > 0)
        };
        top.numeric = (0..used).filter(is_numeric).collect();
        Ok(top)
    }

    fn text(&self, line: usize, column: usize) -> &str {
        self.lines.get(line).and_then(|line| line.record.get(column)).map_or("", str::trim)
    }

    fn cell(&self, line: usize, column: usize) -> Cell {
        let text = self.text(line, column);
        let (by_point, by_comma) = DecimalMark::readings(text);
        match by_point.or(by_comma) {
            _ if is_blank(text) || self.gaps.is_gap_word(text) => Cell::Gap,
            Some(number) => Cell::Number(number),
            None => Cell::Word,
        }
    }

    fn words(&self, line: usize) -> usize {
        self.numeric.iter().filter(|&&column| self.cell(line, column) == Cell::Word).count()
    }

    fn filled(&self, line: usize) -> usize {
        (0..self.used).filter(|&column| !is_blank(self.text(line, column))).count()
    }

    /// Whether a row names every column, except perhaps the first.
    fn is_full(&self, line: usize) -> bool {
        (1..self.used).all(|column| !is_blank(self.text(line, column)))
    }

    fn is_comment(&self, line: usize) -> bool {
        self.text(line, 0).starts_with('#') && self.lines[line].record.len() != self.width
    }

    fn is_worded(&self, line: usize) -> bool {
        !self.is_comment(line)
            && 2 * self.filled(line) >= self.used.max(3)
            && self.words(line) as f64 >= (WORDED * self.numeric.len() as f64).max(1.0)
    }

    fn is_data(&self, line: usize) -> bool {
        let has_number =
            self.numeric.iter().any(|&column| matches!(self.cell(line, column), Cell::Number(_)));
        self.lines[line].record.len() >= self.used && self.words(line) == 0 && has_number
    }

    /// R's header has no cell above the row names.
    fn lacks_corner(&self, line: usize) -> bool {
        let cells = |line: usize| self.lines.get(line).map_or(0, |line| line.record.len());
        let is_short = cells(line) + 1 == self.width && self.filled(line) == cells(line) && cells(line) > 1;
        is_short
            && cells(line + 1) == self.width
            && !self.text(line, 0).starts_with('#')
            && !self.is_worded(line + 1)
    }

    /// The numbers above the columns of numbers, the first column apart, if each has one.
    fn numbers(&self, line: usize) -> Option<Vec<f64>> {
        let number =
            |&column: &usize| if let Cell::Number(x) = self.cell(line, column) { Some(x) } else { None };
        self.numeric.iter().filter(|&&column| column > 0).map(number).collect()
    }

    /// Whether a row of numbers, such as years or doses, names the columns.
    fn is_numeric_header(&self, line: usize) -> bool {
        let Some(numbers) = self.numbers(line) else { return false };
        let rises = |numbers: &[f64]| numbers.is_sorted_by(|a, b| a < b);
        let is_monotone = rises(&numbers) || numbers.is_sorted_by(|a, b| a > b);
        let below = |column: usize| {
            let cells = (line + 1..self.lines.len()).map(move |row| self.cell(row, column));
            cells.filter_map(|cell| if let Cell::Number(number) = cell { Some(number) } else { None })
        };
        let is_outside = |(&column, number): (&usize, &f64)| {
            below(column).all(|other| other < *number) || below(column).all(|other| other > *number)
        };
        let columns = self.numeric.iter().filter(|&&column| column > 0);
        let is_apart = numbers.iter().all(|x| x.fract() == 0.0) && columns.zip(&numbers).all(is_outside);
        match self.cell(line, 0) {
            _ if !self.numeric.contains(&0) => is_monotone || is_apart || self.cell(line, 0) == Cell::Gap,
            Cell::Gap => {
                let labels: Vec<f64> = below(0).collect();
                self.text(line, 0).is_empty()
                    && is_monotone
                    && labels.len() + line + 1 == self.lines.len()
                    && rises(&labels)
            }
            Cell::Number(first) => {
                let counts_on = (1..).zip(&numbers).all(|(step, &number)| number == first + f64::from(step));
                counts_on && (first == 0.0 || ((1800.0..2200.0).contains(&first) && is_apart))
            }
            Cell::Word => true,
        }
    }

    /// The first row of the header and the first of the body, which are one if there is no header.
    fn bounds(&self) -> (usize, usize) {
        let top = || 0..self.lines.len().min(TOP_ROWS);
        // A comment with spaces, above rows that spaces separate, has too many cells to be their header.
        let full =
            top().find(|&line| (self.is_full(line) && !self.is_comment(line)) || self.lacks_corner(line));
        let is_named =
            |&line: &usize| self.words(line) > 0 || self.numeric.is_empty() || self.lacks_corner(line);
        // A stray word in a complete row far down is no header of the rows above it.
        let is_first = |&line: &usize| {
            self.is_worded(line) || (0..line).filter(|&above| self.is_data(above)).count() < 2
        };
        let header = full
            .filter(is_named)
            .filter(is_first)
            .into_iter()
            .chain(top().find(|&line| self.is_worded(line)))
            .min();
        let is_spanned = |line: usize| line > 0 && self.words(line - 1) > 0 && self.filled(line - 1) > 1;
        let by_numbers =
            || full.filter(|&line| is_first(&line) && (self.is_numeric_header(line) || is_spanned(line)));
        let Some(first) = header.or_else(by_numbers) else {
            let first = top().find(|&line| self.is_data(line)).unwrap_or(0);
            return (first, first);
        };
        let mut next = first + 1;
        while next < self.lines.len() && self.continues_header(first, next) {
            next += 1;
        }
        // Under several rows, pandas writes one more with the names of the index.
        let has_levels = next > first + 1 || is_spanned(first);
        (first, next + usize::from(has_levels && self.is_index_names(next)))
    }

    fn is_index_names(&self, line: usize) -> bool {
        let is_empty =
            |&column: &usize| self.cell(line, column) == Cell::Word || self.text(line, column).is_empty();
        line + 1 < self.lines.len()
            && self.text(line, self.used - 1).is_empty()
            && self.numeric.iter().all(is_empty)
    }

    /// Whether a row below a header is its next level: units, or what tells equal names apart.
    fn continues_header(&self, first: usize, line: usize) -> bool {
        let names: HashSet<Vec<&str>> = self
            .numeric
            .iter()
            .map(|&column| (first..line).map(|row| self.text(row, column)).collect())
            .collect();
        let has_twins = names.len() < self.numeric.len();
        let distinct_words: HashSet<&str> =
            self.numeric.iter().map(|&column| self.text(line, column)).collect();
        let is_level = |numbers: Vec<f64>| {
            let repeats =
                numbers.iter().all(|x| x.fract() == 0.0) && 2 * distinct_words.len() <= numbers.len() + 1;
            self.text(first, 0).is_empty() && !self.numeric.contains(&0)
                || self.is_index_names(line + 1)
                || repeats
        };
        (self.is_worded(line) && self.words(line) > 1)
            || (has_twins && self.numbers(line).is_some_and(is_level))
    }
}

impl Sheet {
    /// Takes the first row that names every column for the header, as a list of queries has it.
    pub fn with_plain_header(mut self) -> Result<Self, FileError> {
        let top = Top::new(&self, None)?;
        let first = (0..top.lines.len()).find(|&line| top.is_full(line)).unwrap_or(0);
        self.set_header(&top, first, first + 1);
        Ok(self)
    }

    /// Finds a table's header, which may have several rows or none. Returns a note if that was a judgement.
    pub fn find_header(&mut self, options: &ReadOptions) -> Result<Option<String>, FileError> {
        let top = Top::new(self, options.missing.as_deref())?;
        let (mut first, mut next) = top.bounds();
        if let Some(rows) = options.header {
            first = (0..top.lines.len()).find(|&line| top.filled(line) > 1 || top.is_data(line)).unwrap_or(0);
            next = first.saturating_add(rows).min(top.lines.len());
        }
        self.set_header(&top, first, next);
        let line = line_of(self.text.as_bytes(), top.lines[first].start);
        let note = match next - first {
            0 => format!("line {line} is taken for data, not a header; if it is one, pass --header 1"),
            1 if top.is_data(first) && !self.lacks_corner => {
                format!("line {line} is taken for a header, not data; if it is data, pass --header 0")
            }
            1 => return Ok(None),
            rows => format!("the header is taken to have {rows} rows; --header sets their number"),
        };
        Ok(options.header.is_none().then_some(note))
    }

    fn set_header(&mut self, top: &Top, first: usize, next: usize) {
        self.lacks_corner = next > first && top.lacks_corner(first);
        let shift = usize::from(self.lacks_corner);
        let name = |column: usize| {
            let parts = (first..next).filter_map(|line| Some(top.text(line, column.checked_sub(shift)?)));
            let mut parts: Vec<&str> = parts.filter(|part| !is_blank(part)).collect();
            if next > first + 1 && top.is_index_names(next - 1) && !top.text(next - 1, column).is_empty() {
                parts = vec![top.text(next - 1, column)];
            }
            parts.join(" ")
        };
        let named =
            (first..next).map(|line| used_width(&top.lines[line].record) + shift).max().unwrap_or(top.width);
        self.header = (0..named.max(top.used)).map(name).collect();
        self.header_starts = top.lines[first..next].iter().map(|line| line.start).collect();
        let start = if next > first { top.lines[next - 1].end } else { top.lines[first].start };
        self.body = start..self.end_of_rows(start);
    }

    /// Where only blank rows are left, and below them footnotes of one cell.
    fn end_of_rows(&self, start: usize) -> usize {
        let ending = if self.text.contains('\n') { '\n' } else { '\r' };
        let (mut end, mut position) = (self.text.len(), self.text.len());
        for line in self.text[start..].split_inclusive(ending).rev() {
            position -= line.len();
            let record = reader(line, self.separator).into_records().flatten().next().unwrap_or_default();
            match used_width(&record) {
                _ if line.matches('"').count() % 2 == 1 => break,
                0 if position > start => end = position,
                1 if record[0].trim().contains([' ', ':']) && record[0].contains(char::is_alphabetic) => {}
                _ => break,
            }
        }
        end
    }
}
