//! Inequalities over 0/1 literals, on their way to becoming hard constraints.

use std::sync::Arc;

use squarecert_model::{Comparison, Literal, MAX_MAGNITUDE, Predicate, Relation, Sum};

use crate::rejection::require;
use crate::step::Inequality;
use crate::{Fault, Replay};

/// `Σ coefficient · Π literals ≥ least`, whose numbers add up to about [`MAX_MAGNITUDE`] at most.
#[derive(Clone)]
pub struct Linear {
    pub terms: Vec<(i128, Vec<Literal>)>,
    pub least: i128,
}

impl Linear {
    pub fn read(replay: &Replay, Inequality { terms, least }: &Inequality) -> Result<Self, Fault> {
        let magnitude =
            terms.iter().fold(least.unsigned_abs(), |sum, t| sum.saturating_add(t.0.unsigned_abs()));
        require!(magnitude <= MAX_MAGNITUDE, "the coefficients are too large");
        let term = |(coefficient, factors): &(i128, Vec<i32>)| Ok((*coefficient, replay.literals(factors)?));
        Ok(Self { terms: terms.iter().map(term).collect::<Result<_, Fault>>()?, least: *least })
    }

    pub fn of(Comparison { products, right, .. }: Comparison<'_>) -> Self {
        Self { terms: products.into_iter().map(|(c, factors)| (c, factors.to_vec())).collect(), least: right }
    }

    /// The inequality that holds exactly where this one fails.
    pub fn negated(mut self) -> Self {
        self.terms.iter_mut().for_each(|term| term.0 = -term.0);
        Self { least: 1 - self.least, ..self }
    }

    /// The inequality that holds exactly where this one or the literal does.
    pub fn or(mut self, literal: Literal) -> Self {
        let lowest: i128 = self.terms.iter().map(|term| term.0.min(0)).sum();
        self.terms.push(((self.least - lowest).max(0), vec![literal]));
        self
    }

    /// Appends it to the problem.
    pub fn impose(self, replay: &mut Replay) -> Result<(), Fault> {
        let shape = self.terms.iter().map(|(coefficient, factors)| (*coefficient, factors.len() as u32));
        let sum = Sum::new(shape.collect(), Relation::AtLeast, self.least)?;
        let literals: Vec<Literal> = self.terms.into_iter().flat_map(|term| term.1).collect();
        replay.append(Predicate::Sum(Arc::new(sum)), &literals, None)
    }
}
