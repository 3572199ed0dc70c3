//! Values as people write them: with either decimal mark, with grouped thousands, or absent.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::labels::quoted;

/// What spreadsheets, R, pandas and databases write for a gap.
const GAP_WORDS: [&str; 9] = ["", "na", "n/a", "nan", "null", "none", "#n/a", "<na>", "nat"];

/// Marks that group thousands whatever the decimal mark is.
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The character before a number's fraction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DecimalMark {
    /// `1,234.5`
    #[default]
    Point,
    /// `1.234,5`
    Comma,
}

impl DecimalMark {
    /// The number that `text` spells, if its thousands are grouped properly or not at all.
    pub(crate) fn parse(self, text: &str) -> Option<f64> {
        if self == Self::Point
            && let Ok(number) = text.parse()
        {
            return Some(number);
        }
        let (decimal, group) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let text = text.replace('−', "-");
        let (whole, fraction) =
            text.split_once(decimal).map_or((&*text, None), |(whole, rest)| (whole, Some(rest)));
        let groups: Vec<&str> = whole.split(|mark| mark == group || GROUP_MARKS.contains(&mark)).collect();
        let leading = groups[0].trim_start_matches(['-', '+']);
        let is_grouped = (1..=3).contains(&leading.len())
            && !leading.starts_with('0')
            && groups[1..]
                .iter()
                .all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()));
        let plain = groups.concat() + &fraction.map_or(String::new(), |fraction| format!(".{fraction}"));
        plain.parse().ok().filter(|_| groups.len() == 1 || is_grouped)
    }

    /// What `text` spells with a decimal point, and with a decimal comma.
    #[inline]
    pub(crate) fn readings(text: &str) -> (Option<f64>, Option<f64>) {
        match (text.parse().ok(), text.rfind('.')) {
            (Some(number), None) => (Some(number), Some(number)),
            (Some(number), Some(point)) if text.len() != point + 4 => (Some(number), None),
            _ if !text.bytes().any(|byte| byte.is_ascii_digit()) => (None, None),
            _ => (Self::Point.parse(text), Self::Comma.parse(text)),
        }
    }

    /// Whether `text` is a number with either mark.
    pub(crate) fn reads(text: &str) -> bool {
        Self::readings(text) != (None, None)
    }

    /// The shortest text that reads back as `number`.
    pub(crate) fn text(self, number: f64) -> String {
        self.spelled(Shortest(number).to_string())
    }

    /// A number's text, with this mark in place of its point.
    pub(crate) fn spelled(self, text: String) -> String {
        if self == Self::Point { text } else { text.replace('.', ",") }
    }
}

pub(crate) fn is_gap_word(text: &str) -> bool {
    GAP_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Displays the fewest digits that read back as the same number, with an exponent if it is tiny or huge.
pub(crate) struct Shortest(pub f64);

impl fmt::Display for Shortest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-5..1e16).contains(&self.0.abs()) {
            write!(out, "{}", self.0)
        } else {
            write!(out, "{:e}", self.0)
        }
    }
}

/// Tells values from gaps.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values {
    pub mark: DecimalMark,
    missing_word: Option<String>,
    missing_number: Option<f64>,
}

impl Values {
    pub fn new(mark: DecimalMark, missing: Option<&str>) -> Self {
        let missing_number =
            missing.and_then(|text| text.trim().parse().ok().or_else(|| mark.parse(text.trim())));
        Self { mark, missing_word: missing.map(|text| text.trim().to_owned()), missing_number }
    }

    pub fn is_gap_word(&self, text: &str) -> bool {
        is_gap_word(text) || self.missing_word.as_ref().is_some_and(|word| word.eq_ignore_ascii_case(text))
    }

    /// The value of a cell, or `None` for a gap.
    #[inline]
    pub fn read(&self, text: &str) -> Result<Option<f64>, String> {
        match self.mark.parse(text) {
            Some(number) => self.admit(number),
            None if self.is_gap_word(text) => Ok(None),
            None if DecimalMark::reads(text) => {
                let expected = if self.mark == DecimalMark::Point { "point" } else { "comma" };
                Err(format!("{} is not a number with a decimal {expected}", quoted(text)))
            }
            None => Err(format!("{} is not a number; if it marks a gap, pass it to --missing", quoted(text))),
        }
    }

    /// [`read`](Self::read), for text that may not be UTF-8.
    #[inline]
    pub fn read_bytes(&self, text: &[u8]) -> Result<Option<f64>, String> {
        self.read(&std::str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text), Cow::Borrowed))
    }

    /// A number, or `None` if it marks a gap. Single precision rounds markers such as −999.9.
    #[inline]
    pub fn admit(&self, number: f64) -> Result<Option<f64>, String> {
        let rounded = self
            .missing_number
            .map(|missing| f64::from(missing as f32))
            .filter(|rounded| rounded.is_normal());
        if number.is_nan() || Some(number) == self.missing_number || Some(number) == rounded {
            return Ok(None);
        }
        if number.is_infinite() {
            return Err(format!("the value is infinite; if that marks a gap, pass --missing={number}"));
        }
        Ok(Some(number))
    }
}
