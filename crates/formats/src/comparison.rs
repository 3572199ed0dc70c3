//! Inequalities as people write them: in either direction, and with decimal coefficients.

use std::sync::Arc;

use squarecert_model::{Decimal, ModelError, Predicate, Relation, Sum};

/// One of `>=`, `<=` and `=`.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    relation: Relation,
    /// −1 if both sides must be negated to get the relation.
    sign: i128,
}

/// The constraints that keep a sum from `lower` to `upper`: an equation, or an inequality for each side.
pub(crate) fn between(
    terms: &[(Decimal, u32)],
    lower: Option<Decimal>,
    upper: Option<Decimal>,
) -> Result<Vec<Predicate>, ModelError> {
    let sides = match (lower, upper) {
        _ if lower == upper => vec![(Comparison::EQUAL, lower)],
        _ => vec![(Comparison::AT_LEAST, lower), (Comparison::AT_MOST, upper)],
    };
    sides.into_iter().filter_map(|(comparison, right)| Some(comparison.predicate(terms, right?))).collect()
}

impl Comparison {
    pub(crate) const AT_LEAST: Self = Self { relation: Relation::AtLeast, sign: 1 };
    pub(crate) const AT_MOST: Self = Self { relation: Relation::AtLeast, sign: -1 };
    const EQUAL: Self = Self { relation: Relation::Equal, sign: 1 };

    /// Reads the symbol. `==` is `=`.
    pub fn parse(symbol: &[u8]) -> Option<Self> {
        match symbol {
            b">=" => Some(Self::AT_LEAST),
            b"<=" => Some(Self::AT_MOST),
            b"=" | b"==" => Some(Self::EQUAL),
            _ => None,
        }
    }

    /// The same constraint in integers. Each term is a coefficient and its number of factors.
    pub fn predicate(self, terms: &[(Decimal, u32)], right: Decimal) -> Result<Predicate, ModelError> {
        let places = terms.iter().fold(right.places, |places, term| places.max(term.0.places));
        let integer = |number: Decimal| number.times(self.sign)?.units_at(places).ok_or(ModelError::TooLarge);
        let terms = terms.iter().map(|&(coefficient, factors)| Ok((integer(coefficient)?, factors)));
        Ok(Predicate::Sum(Arc::new(Sum::new(
            terms.collect::<Result<_, _>>()?,
            self.relation,
            integer(right)?,
        )?)))
    }
}
