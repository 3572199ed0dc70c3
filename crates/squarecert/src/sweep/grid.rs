//! The cells of a sweep, and the short notation for lists of sizes.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The most cells in one sweep.
const MAX_CELLS: u64 = 1_000_000;

/// One random instance of a sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cell {
    /// The variables.
    pub n: usize,
    /// The constraints.
    pub m: usize,
    /// The seed of the instance.
    pub seed: u64,
}

/// Sizes such as `100,200`, `1000..8000` (doubling) or `2..16n^1.5` (multiples of a power of n).
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes(Vec<Size>);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Size {
    factor: f64,
    exponent: f64,
}

impl Sizes {
    fn at(&self, n: usize) -> impl Iterator<Item = usize> {
        self.0.iter().map(move |size| (size.factor * (n as f64).powf(size.exponent)).round() as usize)
    }
}

impl FromStr for Sizes {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self, Error> {
        let mut sizes = vec![];
        for item in list.split(',').map(str::trim) {
            let malformed = || Error::Usage(format!("`{item}` is not a size like 500, 100..800 or 4n^1.5"));
            let positive = |text: &str| {
                text.parse()
                    .ok()
                    .filter(|number: &f64| number.is_normal() && *number > 0.0)
                    .ok_or_else(malformed)
            };
            let (factors, exponent) = match item.split_once('n') {
                None => (item, 0.0),
                Some((factors, "")) => (factors, 1.0),
                Some((factors, power)) => {
                    (factors, positive(power.strip_prefix('^').ok_or_else(malformed)?)?)
                }
            };
            let factors = if factors.is_empty() && exponent > 0.0 { "1" } else { factors };
            let (first, last) = factors.split_once("..").unwrap_or((factors, factors));
            let (first, last) = (positive(first)?, positive(last)?);
            if first > last || (exponent == 0.0 && first.fract() != 0.0) {
                return Err(malformed());
            }
            let doubling = std::iter::successors(Some(first), |factor| Some(2.0 * factor));
            sizes.extend(
                doubling.take_while(|&factor| factor <= last).map(|factor| Size { factor, exponent }),
            );
        }
        Ok(Self(sizes))
    }
}

/// Every combination of `n`, `m` and a seed below `seeds`, once each, smallest first.
pub fn grid(n: &Sizes, m: &Sizes, seeds: u64) -> Result<Vec<Cell>, Error> {
    if n.0.iter().any(|size| size.exponent != 0.0) {
        return Err(Error::Usage("the list of n cannot depend on n".into()));
    }
    if !(1..=MAX_CELLS).contains(&seeds.saturating_mul((n.0.len() * m.0.len()) as u64)) {
        return Err(Error::Usage(format!("a sweep has between 1 and {MAX_CELLS} cells")));
    }
    let sizes: BTreeSet<_> = n.at(1).flat_map(|n| m.at(n).map(move |m| (n, m.max(1)))).collect();
    Ok(sizes.into_iter().flat_map(|(n, m)| (0..seeds).map(move |seed| Cell { n, m, seed })).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_expand_as_documented() {
        let cells = grid(&"100".parse().unwrap(), &"7, 1e3,n,1..5n^1.5".parse().unwrap(), 1).unwrap();
        assert_eq!(Vec::from_iter(cells.iter().map(|cell| cell.m)), [7, 100, 1000, 2000, 4000]);
        for malformed in ["", "0", "1,000", "2.5", "8..2", "nan", "inf", "2n3", "1..1e999"] {
            assert!(malformed.parse::<Sizes>().is_err(), "{malformed}");
        }
    }
}
