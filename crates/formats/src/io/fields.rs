//! The fields of a line, and the numbers in them.

use std::fmt;

use squarecert_model::{Decimal, ModelError};

use crate::arithmetic::Arithmetic;

/// This many digits always fit an `i64`.
const SAFE_DIGITS: usize = 18;

/// How much of a field an error quotes.
const QUOTED_BYTES: usize = 40;

/// A run of text between separators. Displays in backquotes, shortened and with control characters escaped.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// The bytes.
    pub text: &'a [u8],
    /// The value, if the text is an optional sign and at most 18 digits.
    pub integer: Option<i64>,
}

impl<'a> Field<'a> {
    /// Takes all of `text` as one field.
    pub fn new(text: &'a [u8]) -> Self {
        let (length, integer) = leading_integer(text);
        Self { text, integer: integer.filter(|_| length == text.len()) }
    }

    /// Whether this is `word`, in any case.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word.as_bytes())
    }

    /// The exact number.
    #[inline]
    pub fn decimal(&self) -> Result<Decimal, String> {
        self.integer.map_or_else(|| self.parse_decimal(), |integer| Ok(i128::from(integer).into()))
    }

    /// A whole number that is not negative, however it is spelled: `numpy.savetxt` writes 3 as `3.0e+00`.
    #[inline]
    pub fn count(&self) -> Option<u64> {
        match self.integer {
            Some(integer) => u64::try_from(integer).ok(),
            None => u64::try_from(self.parse_decimal().ok()?.units_at(0)?).ok(),
        }
    }

    /// The nearest double, which may be infinite.
    pub fn float(&self) -> Option<f64> {
        match self.integer {
            Some(integer) => Some(integer as f64),
            None => str::from_utf8(self.text).ok()?.parse().ok().filter(|number: &f64| !number.is_nan()),
        }
    }

    /// Whether this is one of `words`, in any case.
    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    fn parse_decimal(&self) -> Result<Decimal, String> {
        match String::from_utf8_lossy(self.text).parse::<Decimal>() {
            // `100e-2` is a whole number.
            Ok(number) => Ok(number.trimmed()),
            Err(ModelError::NotANumber(_)) => Err(format!("{self} is not a number")),
            Err(error) => Err(error.to_string()),
        }
    }
}

impl fmt::Display for Field<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = String::from_utf8_lossy(&self.text[..self.text.len().min(QUOTED_BYTES)]);
        write!(out, "`{}{}`", shown.escape_debug(), if self.text.len() > QUOTED_BYTES { "…" } else { "" })
    }
}

/// Splits at white space and, with `PUNCTUATION`, at commas, semicolons and double quotes too.
#[derive(Clone, Debug)]
pub struct Fields<'a, const PUNCTUATION: bool> {
    rest: &'a [u8],
}

impl<'a, const PUNCTUATION: bool> Fields<'a, PUNCTUATION> {
    #[inline]
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    /// The remaining fields as counts, if there are exactly `N` and each is one.
    pub fn counts<const N: usize>(mut self) -> Option<[u64; N]> {
        let mut counts = [0; N];
        for count in &mut counts {
            *count = self.next()?.count()?;
        }
        self.next().is_none().then_some(counts)
    }

    #[inline]
    fn separates(byte: u8) -> bool {
        byte == b' ' || byte == b'\t' || (PUNCTUATION && matches!(byte, b',' | b';' | b'"'))
    }
}

impl<'a, const PUNCTUATION: bool> Iterator for Fields<'a, PUNCTUATION> {
    type Item = Field<'a>;

    /// Nearly every field is an integer, so one pass finds both its end and its value.
    #[inline(always)]
    fn next(&mut self) -> Option<Field<'a>> {
        let rest = &self.rest[self.rest.iter().position(|&byte| !Self::separates(byte))?..];
        let (mut length, mut integer) = leading_integer(rest);
        while rest.get(length).is_some_and(|&byte| !Self::separates(byte)) {
            (length, integer) = (length + 1, None);
        }
        self.rest = rest.get(length + 1..).unwrap_or_default();
        Some(Field { text: &rest[..length], integer })
    }
}

/// The length of the sign and digits that begin `text`, and their value.
#[inline(always)]
fn leading_integer(text: &[u8]) -> (usize, Option<i64>) {
    let first = text.first().copied().unwrap_or(0);
    let sign_length = usize::from((first == b'-') | (first == b'+'));
    let (mut length, mut value) = (sign_length, 0i64);
    while let Some(digit) = text.get(length).map(|byte| byte.wrapping_sub(b'0')).filter(|&digit| digit < 10) {
        value = value.wrapping_mul(10).wrapping_add(i64::from(digit));
        length += 1;
    }
    // Signs are random, so a branch on one would be mispredicted half the time.
    let value = std::hint::select_unpredictable(first == b'-', value.wrapping_neg(), value);
    (length, (1..=SAFE_DIGITS).contains(&(length - sign_length)).then_some(value))
}
