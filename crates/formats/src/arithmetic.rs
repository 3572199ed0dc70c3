//! Exact arithmetic on decimals. A result that does not fit is an error, and is never rounded.

use squarecert_model::{Decimal, ModelError};

pub(crate) type Exact<T = Decimal> = Result<T, ModelError>;

pub(crate) const ZERO: Decimal = Decimal { units: 0, places: 0 };
pub(crate) const ONE: Decimal = Decimal { units: 1, places: 0 };
pub(crate) const HALF: Decimal = Decimal { units: 5, places: 1 };

/// Exact arithmetic on a [`Decimal`].
pub trait Arithmetic: Sized {
    /// The same number without trailing zeros.
    fn trimmed(self) -> Decimal;
    /// The negative.
    fn negated(self) -> Decimal;
    /// The sum.
    fn plus(self, other: Decimal) -> Exact;
    /// The difference.
    fn minus(self, other: Decimal) -> Exact {
        self.plus(other.negated())
    }
    /// The product.
    fn product(self, other: Decimal) -> Exact;
    /// The quotient, if it is a decimal that fits.
    fn quotient(self, divisor: Decimal) -> Option<Decimal>;
    /// The quotient, rounded down or up to a whole number. The divisor is not zero.
    fn whole_quotient(self, divisor: Decimal, up: bool) -> Exact<i128>;
    /// The greatest decimal of which both are whole multiples.
    fn gcd(self, other: Decimal) -> Exact;
}

fn aligned(a: Decimal, b: Decimal) -> Exact<(i128, i128, u32)> {
    let places = a.places.max(b.places);
    let (a, b) = a.units_at(places).zip(b.units_at(places)).ok_or(ModelError::TooLarge)?;
    Ok((a, b, places))
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// The least integer is left out, so that every result can be negated.
fn fitting(units: Option<i128>, places: u32) -> Exact {
    let units = units.filter(|&units| units != i128::MIN).ok_or(ModelError::TooLarge)?;
    Ok(Decimal { units, places }.trimmed())
}

impl Arithmetic for Decimal {
    #[inline]
    fn trimmed(mut self) -> Decimal {
        while self.places > 0 && self.units % 10 == 0 {
            self = Decimal { units: self.units / 10, places: self.places - 1 };
        }
        self
    }

    fn negated(self) -> Decimal {
        Decimal { units: -self.units, ..self }
    }

    fn plus(self, other: Decimal) -> Exact {
        let (a, b, places) = aligned(self, other)?;
        fitting(a.checked_add(b), places)
    }

    fn product(self, other: Decimal) -> Exact {
        fitting(self.units.checked_mul(other.units), self.places + other.places)
    }

    fn quotient(self, divisor: Decimal) -> Option<Decimal> {
        let (mut a, mut b, _) = aligned(self, divisor).ok().filter(|_| divisor.units != 0)?;
        for places in 0.. {
            let common = gcd(a, b);
            (a, b) = (a / common, b / common);
            if b.abs() == 1 {
                return Some(Decimal { units: a * b, places });
            }
            a = a.checked_mul(10).filter(|_| gcd(b, 10) > 1)?;
        }
        None
    }

    fn whole_quotient(self, divisor: Decimal, up: bool) -> Exact<i128> {
        let (a, b, _) = aligned(self, divisor)?;
        let (a, b) = (a * b.signum(), b.abs());
        Ok(a.div_euclid(b) + i128::from(up && a % b != 0))
    }

    fn gcd(self, other: Decimal) -> Exact {
        let (a, b, places) = aligned(self, other)?;
        fitting(Some(gcd(a, b)), places)
    }
}
