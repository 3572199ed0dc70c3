//! Which of a sheet's columns hold numbers, and with which decimal mark.

use squarecert_complete::GAP;
use squarecert_formats::FileError;

use super::sheet::{Sheet, is_blank};
use crate::labels::{Labels, quoted};
use crate::number::{DecimalMark, Values};
use crate::{Cells, Column, ReadOptions};

/// A column of numbers with no more different words than this has marks for its gaps, and is not text.
const MARKER_WORDS: usize = 3;

/// Nor is one in which at most this share of the cells are words.
const STRAY_SHARE: f64 = 0.05;

/// A few numbers do not settle the mark of this many times more that would change their size with it.
const OUTNUMBERED: usize = 4;

/// A longer whole number is an identifier, which a double would round into another.
const EXACT_DIGITS: usize = 15;

/// The first of some cells, and how many there are.
#[derive(Clone, Default)]
struct Tally {
    count: usize,
    first: Option<FileError>,
}

impl Tally {
    fn add(&mut self, error: impl FnOnce() -> FileError) {
        self.count += 1;
        self.first.get_or_insert_with(error);
    }
}

/// What one column's cells look like.
#[derive(Clone, Default)]
pub(super) struct Census {
    numbers: usize,
    gaps: usize,
    long_numbers: usize,
    words: usize,
    some_words: Vec<String>,
    /// Numbers that only a point explains, that only a comma does, and those that the two read differently.
    point: usize,
    comma: usize,
    with_point: Tally,
    with_comma: Tally,
}

impl Census {
    /// Counts the cells of these columns.
    pub fn take(sheet: &Sheet, columns: &[usize], options: &ReadOptions) -> Result<Vec<Self>, FileError> {
        let (mut all, gaps) = (
            vec![Self::default(); columns.len()],
            Values::new(DecimalMark::Point, options.missing.as_deref()),
        );
        sheet.for_each_row(|row| {
            for (census, &column) in all.iter_mut().zip(columns) {
                let cell = row.cell(column);
                match DecimalMark::readings(cell) {
                    _ if options.missing.as_deref() == Some(cell) => census.gaps += 1,
                    (Some(number), _) if number.is_nan() => census.gaps += 1,
                    (None, None) if is_blank(cell) || gaps.is_gap_word(cell) => census.gaps += 1,
                    (None, None) => {
                        census.words += 1;
                        if census.some_words.len() <= MARKER_WORDS
                            && !census.some_words.iter().any(|word| word == cell)
                        {
                            census.some_words.push(cell.into());
                        }
                    }
                    readings => {
                        census.numbers += 1;
                        census.long_numbers += usize::from(
                            cell.len() > EXACT_DIGITS && cell.bytes().all(|byte| byte.is_ascii_digit()),
                        );
                        match readings {
                            (Some(a), Some(b)) if a != b => {
                                let tally = if cell.contains(',') {
                                    &mut census.with_comma
                                } else {
                                    &mut census.with_point
                                };
                                tally.add(|| {
                                    row.error(column, format_args!("{} could be {a} or {b}", quoted(cell)))
                                });
                            }
                            (Some(_), None) => census.point += 1,
                            (None, _) => census.comma += 1,
                            _ => {}
                        }
                    }
                }
            }
            Ok::<(), FileError>(())
        })?;
        Ok(all)
    }

    fn is_numeric(&self) -> bool {
        self.words == 0 && (self.long_numbers == 0 || self.gaps > 0)
    }

    /// Whether its words are more likely mistakes or marks for gaps than a sign of text.
    fn has_stray_words(&self) -> bool {
        let is_rare = self.words as f64 <= STRAY_SHARE * self.numbers as f64;
        self.words > 0
            && self.numbers > 0
            && (is_rare || self.some_words.len() <= MARKER_WORDS.min(self.numbers))
    }
}

/// How to read the numbers of these columns. Their spelling must settle the decimal mark, if no option does.
pub(super) fn values<'a>(
    sheet: &Sheet,
    columns: impl Iterator<Item = &'a Census> + Clone,
    options: &ReadOptions,
) -> Result<Values, FileError> {
    let total = |count: fn(&Census) -> usize| columns.clone().map(count).sum::<usize>();
    let (point, comma) = (total(|one| one.point), total(|one| one.comma));
    let (with_point, with_comma) = (total(|one| one.with_point.count), total(|one| one.with_comma.count));
    let first = |tally: fn(&Census) -> &Tally| columns.clone().find_map(|one| tally(one).first.clone());
    // Only where semicolons separate is `1.234` likely to be a thousand and more.
    let (mark, doubt) = match (point, comma) {
        (0, 0) if with_comma > 0 => (DecimalMark::Point, first(|one| &one.with_comma)),
        (0, 0) => (DecimalMark::Point, first(|one| &one.with_point).filter(|_| sheet.separator == b';')),
        _ if point > comma => {
            (DecimalMark::Point, first(|one| &one.with_comma).filter(|_| with_comma > OUTNUMBERED * point))
        }
        _ => (
            DecimalMark::Comma,
            first(|one| &one.with_point).filter(|_| {
                with_point > OUTNUMBERED * comma
                    || (with_point > 0 && sheet.separator != b';' && with_point >= comma)
            }),
        ),
    };
    match doubt.filter(|_| options.decimal.is_none()) {
        Some(doubt) => Err(doubt.with_hint("say which with --decimal point or --decimal comma")),
        None => Ok(Values::new(options.decimal.unwrap_or(mark), options.missing.as_deref())),
    }
}

/// A sheet's columns, as far as they can be typed before its layout is known.
pub(super) struct Typed {
    pub census: Vec<Census>,
    pub columns: Vec<Column>,
}

impl Typed {
    /// For telling the layout, numbers are read with either mark and nothing is refused.
    pub fn roughly(sheet: &Sheet, options: &ReadOptions) -> Result<Self, FileError> {
        let census = Census::take(sheet, &Vec::from_iter(0..sheet.header.len()), options)?;
        let are_numbers: Vec<bool> =
            census.iter().map(|one| one.is_numeric() || one.has_stray_words()).collect();
        let gaps = Values::new(DecimalMark::Point, options.missing.as_deref());
        let last = are_numbers.len() - 1;
        let read = |column: usize, cell: &str| {
            // A label such as `none` or 0 among doses is no gap, whatever marks one among the values.
            let is_gap = is_blank(cell)
                || (gaps.is_gap_word(cell) && (column == last || !cell.eq_ignore_ascii_case("none")));
            let (by_point, by_comma) = DecimalMark::readings(cell);
            Ok(by_point.or(by_comma).unwrap_or(if is_gap { f64::NAN } else { f64::MAX }))
        };
        let is_label = |column: usize| column < last && census[column].words > 0;
        let are_numbers: Vec<bool> =
            (0..=last).map(|column| are_numbers[column] && !is_label(column)).collect();
        Ok(Self { columns: parse(sheet, &are_numbers, read)?, census })
    }

    /// Types the columns of a wide table. The `labels`, and the first column, may mix words and numbers.
    pub fn wide(
        sheet: &mut Sheet,
        census: Option<Vec<Census>>,
        labels: &[usize],
        options: &ReadOptions,
    ) -> Result<(Vec<Column>, Values), FileError> {
        let census = census
            .map_or_else(|| Census::take(sheet, &Vec::from_iter(0..sheet.header.len()), options), Ok)?;
        let is_numeric = |(column, one): (usize, &Census)| {
            let is_mostly = one.numbers > 2 * one.words && one.gaps > 0;
            !labels.contains(&column)
                && (one.is_numeric() || (one.has_stray_words() && (column > 0 || is_mostly)))
        };
        let are_numbers: Vec<bool> = census.iter().enumerate().map(is_numeric).collect();
        let numeric = census.iter().zip(&are_numbers).filter(|(_, is)| **is).map(|(one, _)| one);
        let values = values(sheet, numeric, options)?;
        // An unnamed index counts from 0, whatever marks a gap.
        let (plain, has_index) =
            (Values::new(values.mark, None), sheet.has_header() && sheet.header[0].is_empty());
        let read = |column: usize, cell: &str| {
            let values = if column == 0 && has_index { &plain } else { &values };
            Ok(values.read(if is_blank(cell) { "" } else { cell })?.unwrap_or(f64::NAN))
        };
        let mut columns = parse(sheet, &are_numbers, read)?;
        let is_key =
            |numbers: &[f64]| numbers.is_sorted_by(|a, b| a < b) && numbers.iter().all(|x| x.fract() == 0.0);
        if !are_numbers.contains(&false)
            && !columns[0].numbers().is_some_and(is_key)
            && sheet.has_blank_rows()
        {
            sheet.keeps_blank_rows = true;
            columns = parse(sheet, &are_numbers, read)?;
        }
        Ok((columns, values))
    }
}

impl Sheet {
    fn has_blank_rows(&self) -> bool {
        let is_separators = |line: &str| !line.is_empty() && line.bytes().all(|byte| byte == self.separator);
        self.text[self.body.clone()].split(['\r', '\n']).any(is_separators)
    }
}

fn parse(
    sheet: &Sheet,
    are_numbers: &[bool],
    read: impl Fn(usize, &str) -> Result<f64, String>,
) -> Result<Vec<Column>, FileError> {
    let mut parts = vec![(vec![], Labels::default(), vec![]); are_numbers.len()];
    sheet.for_each_row(|row| {
        for (column, (numbers, levels, codes)) in parts.iter_mut().enumerate() {
            let cell = row.cell(column);
            match are_numbers[column] {
                true => numbers.push(read(column, cell).map_err(|cause| {
                    let error = row.error(column, cause);
                    if DecimalMark::reads(cell) {
                        error
                    } else {
                        error.with_hint("if the column is text, name it with --wide --columns")
                    }
                })?),
                false => codes.push(if is_blank(cell) { GAP } else { levels.index(cell) }),
            }
        }
        Ok::<(), FileError>(())
    })?;
    let column = |((numbers, levels, codes), (name, &is_number)): ((_, Labels, _), (&String, &bool))| {
        let cells = if is_number {
            Cells::Numbers(numbers)
        } else {
            Cells::Text { levels: levels.in_order(), codes }
        };
        Column { name: name.clone(), cells }
    };
    Ok(parts.into_iter().zip(sheet.header.iter().zip(are_numbers)).map(column).collect())
}
