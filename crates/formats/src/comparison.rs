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

impl Comparison {
    /// Reads the symbol. `==` is `=`.
    pub fn parse(symbol: &[u8]) -> Option<Self> {
        let (relation, sign) = match symbol {
            b">=" => (Relation::AtLeast, 1),
            b"<=" => (Relation::AtLeast, -1),
            b"=" | b"==" => (Relation::Equal, 1),
            _ => return None,
        };
        Some(Self { relation, sign })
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
