//! Exact decimal numbers, so that no weight passes through a float.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::ModelError;

/// Enough for every double, and small enough that printing a number stays cheap.
const MAX_PLACES: u32 = 400;

/// The number `units / 10^places`. Equality and order are those of the number.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decimal {
    /// The digits, as an integer.
    pub units: i128,
    /// How many of the digits follow the point.
    pub places: u32,
}

impl Decimal {
    /// The number times `10^places`, if that is an integer that fits and `places` is no less than its own.
    #[inline]
    pub fn units_at(self, places: u32) -> Option<i128> {
        if places == self.places || self.units == 0 {
            return Some(self.units);
        }
        self.units.checked_mul(10i128.checked_pow(places.checked_sub(self.places)?)?)
    }

    /// The number times `10^places`, rounded down, and whether that changed it. `None` if it does not fit.
    #[inline]
    pub fn floor_at(self, places: u32) -> Option<(i128, bool)> {
        if places >= self.places {
            return Some((self.units_at(places)?, false));
        }
        Some(match 10i128.checked_pow(self.places - places) {
            Some(unit) => (self.units.div_euclid(unit), self.units % unit != 0),
            None => (-i128::from(self.units < 0), self.units != 0),
        })
    }

    /// The nearest double.
    pub fn to_f64(self) -> f64 {
        self.to_string().parse().expect("a decimal prints as a valid float")
    }

    /// The product with an integer, if it fits.
    pub fn times(self, factor: i128) -> Result<Self, ModelError> {
        Ok(Self { units: self.units.checked_mul(factor).ok_or(ModelError::TooLarge)?, ..self })
    }
}

impl From<i128> for Decimal {
    #[inline]
    fn from(units: i128) -> Self {
        Self { units, places: 0 }
    }
}

impl TryFrom<f64> for Decimal {
    type Error = ModelError;

    /// The shortest decimal that reads back as `value`, which is what its user typed or saw.
    fn try_from(value: f64) -> Result<Self, ModelError> {
        if value.fract() == 0.0 && value.abs() < 1e15 {
            return Ok(Self::from(value as i128));
        }
        format!("{value:e}").parse()
    }
}

impl FromStr for Decimal {
    type Err = ModelError;

    fn from_str(text: &str) -> Result<Self, ModelError> {
        let malformed = || ModelError::NotANumber(text.chars().take(40).collect());
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().map_err(|_| malformed())?),
            None => (text, 0),
        };
        let digits = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        if whole.len() + fraction.len() == 0
            || !whole.bytes().chain(fraction.bytes()).all(|b| b.is_ascii_digit())
        {
            return Err(malformed());
        }
        let fraction = fraction.trim_end_matches('0');
        let magnitude = (whole.bytes().chain(fraction.bytes()))
            .try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add(i128::from(digit - b'0')))
            .ok_or(ModelError::TooLarge)?;
        let units = if mantissa.starts_with('-') { -magnitude } else { magnitude };
        let places = fraction.len() as i64 - i64::from(exponent);
        match u32::try_from(places.abs()) {
            _ if units == 0 => Ok(Self::default()),
            Ok(places_after) if places >= 0 && places_after <= MAX_PLACES => {
                Ok(Self { units, places: places_after })
            }
            Ok(zeros) if places < 0 => {
                Self::from(units).units_at(zeros).map(Self::from).ok_or(ModelError::TooLarge)
            }
            _ => Err(ModelError::TooLarge),
        }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = self.places as usize;
        let digits = format!("{:0width$}", self.units.unsigned_abs(), width = places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let text = match fraction.trim_end_matches('0') {
            "" => whole.to_owned(),
            fraction => format!("{whole}.{fraction}"),
        };
        out.pad_integral(self.units >= 0, "", &text)
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let places = self.places.max(other.places);
        match (self.units_at(places), other.units_at(places)) {
            (Some(left), Some(right)) => left.cmp(&right),
            // The side that overflows has the larger magnitude, so its sign decides.
            (None, _) => self.units.cmp(&0),
            (_, None) => 0.cmp(&other.units),
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Decimal {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_are_read_exactly() {
        let cases = [
            ("1e-3", "0.001"),
            ("-.50", "-0.5"),
            ("+12.", "12"),
            ("1.5E+3", "1500"),
            ("-0e99", "0"),
            ("007", "7"),
        ];
        for (written, printed) in cases {
            assert_eq!(number(written).to_string(), printed);
        }
        assert_eq!(number("9223372036854775807").units, i128::from(i64::MAX));
        assert_eq!(Decimal::try_from(0.1).unwrap(), number("0.1"));
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", ".", "-", "1e", "nan", "inf", "1,5", "--1", "1e39", "1e-999", "1e-2147483648"] {
            assert!(text.parse::<Decimal>().is_err(), "{text}");
        }
    }

    #[test]
    fn order_survives_very_different_scales() {
        assert!(number("-1e30") < number("-1e-30") && number("1e-30") < number("1e30"));
        assert!(number("0") < number("1e-300"));
    }
}
