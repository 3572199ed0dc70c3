//! Chvátal–Gomory rounding. A non-negative combination of inequalities that hold at every feasible point does
//! too. Written as `Σ a·literal ≥ b` with `a > 0` over 0/1 literals, it stays true when each `a` is cut to
//! `b`, and when all numbers are divided and rounded up, as the left side is then an integer. The arithmetic
//! is in checked integers.

use squarecert_model::{Comparison, Literal, Predicate};

use super::inequality::Linear;
use crate::rejection::{require, required};
use crate::step::Derivation;
use crate::{Fault, Replay};

/// What a term takes on its way from a constraint to the new one.
const BYTES_PER_TERM: usize = 160;

pub fn apply(replay: &mut Replay, derivations: &[Derivation]) -> Result<(), Fault> {
    for derivation in derivations {
        replay.limits.deadline.check()?;
        let (terms, least) = derive(replay, derivation)?;
        if least == 1 {
            replay.append(Predicate::Or, &Vec::from_iter(terms.iter().map(|term| term.1)), None)?;
        } else {
            Linear { terms: terms.into_iter().map(|(a, literal)| (a, vec![literal])).collect(), least }
                .impose(replay)?;
        }
    }
    Ok(())
}

impl Derivation {
    /// The terms and the right-hand side that the step would add.
    pub fn result(&self, replay: &Replay) -> Result<(Vec<(i128, Literal)>, i128), Fault> {
        derive(replay, self)
    }
}

fn derive(replay: &Replay, derivation: &Derivation) -> Result<(Vec<(i128, Literal)>, i128), Fault> {
    let Derivation { constraints, literals, divisor } = derivation;
    require!(*divisor > 0, "the divisor is {divisor}");
    let budget = replay.budget();
    let fits = |number: Option<i128>| required(number, "the coefficients are too large");
    let (mut terms, mut least) = (vec![], 0i128);
    for &(index, multiplier) in constraints {
        let comparison = replay.hard_constraint(index)?.comparison();
        let Comparison { products, right, equation } = required(comparison, "a constraint is not linear")?;
        require!(equation || multiplier >= 0, "inequality {index} has a negative multiplier");
        replay.limits.deadline.check()?;
        budget.reserve((BYTES_PER_TERM * (terms.len() + products.len())) as f64)?;
        least = fits(least.checked_add(fits(multiplier.checked_mul(right))?))?;
        for (coefficient, factors) in products {
            require!(factors.len() == 1, "constraint {index} is not linear");
            terms.push((fits(multiplier.checked_mul(coefficient))?, factors[0]));
        }
    }
    for &(literal, multiplier) in literals {
        require!(multiplier >= 0, "a literal has a negative multiplier");
        terms.push((multiplier, replay.literal(literal)?));
    }

    terms.sort_unstable_by_key(|term| term.1);
    let mut merged = vec![];
    for run in terms.chunk_by(|a, b| a.1.variable() == b.1.variable()) {
        let variable = run[0].1.variable();
        let worth = |value: bool| {
            let mut true_terms = run.iter().filter(|term| term.1.holds(value));
            fits(true_terms.try_fold(0, |sum: i128, term| sum.checked_add(term.0)))
        };
        // A fixed variable is a constant, and a free one a constant plus a gain on its better side.
        let fixed = replay.fixed(variable);
        let (on, off) = (worth(fixed.unwrap_or(true))?, worth(fixed.unwrap_or(false))?);
        least = fits(least.checked_sub(on.min(off)))?;
        if on != off {
            merged
                .push((fits(on.max(off).checked_sub(on.min(off)))?, Literal::new(variable as u32, on > off)));
        }
    }
    if least <= 0 {
        return Ok((vec![], 0));
    }
    let divided = |number: i128| (number.min(least) - 1) / divisor + 1;
    Ok((merged.into_iter().map(|(a, literal)| (divided(a), literal)).collect(), divided(least)))
}
