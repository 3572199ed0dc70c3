//! At a feasible point a hard inequality's slack is non-negative, and stays so times any 0/1 literals. An
//! equation's is zero times anything. The multiplier is rounded first, to a multiple of 2¹² ticks, and a
//! product of at most twelve literals `(1 ± x)/2` then expands exactly.

use squarecert_model::fourier::{MAX_EXPANDED_ARITY, set_bits};
use squarecert_model::{Comparison, Literal};

use crate::rejection::{require, required};
use crate::step::Product;
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay, products: &[Product]) -> Result<(), Fault> {
    let (mut ledger, mut free) = (replay.ledger(), Vec::<Literal>::new());
    let truth = |literal: &Literal| replay.fixed(literal.variable()).map(|value| literal.holds(value));
    for Product(index, multiplier, factors) in products {
        replay.limits.deadline.check()?;
        let comparison = replay.hard_constraint(*index)?.comparison();
        let Comparison { products, right, equation } = required(comparison, "a constraint has no slack")?;
        require!(equation || *multiplier >= 0.0, "inequality {index} has a negative multiplier");
        let weight = required(replay.scale.weight_of_real(*multiplier), "a multiplier is too large")?;
        let factors = replay.literals(factors)?;
        for (coefficient, literals) in products.into_iter().chain([(-right, &[][..])]) {
            if literals.iter().chain(&factors).any(|literal| truth(literal) == Some(false)) {
                continue;
            }
            free.clear();
            free.extend(literals.iter().chain(&factors).filter(|literal| truth(literal).is_none()));
            require!(free.len() <= MAX_EXPANDED_ARITY, "a product has over {MAX_EXPANDED_ARITY} literals");
            ledger.check()?;
            // A saturated product is past the ledger's limit, so it is never used.
            let ticks = (weight >> free.len()).saturating_mul(coefficient).max(-i128::MAX);
            for subset in 0..1usize << free.len() {
                let negations = set_bits(subset).filter(|&bit| !free[bit].is_positive()).count();
                let variables = set_bits(subset).map(|bit| free[bit].variable() as u32);
                ledger.add_product(variables, if negations % 2 == 0 { ticks } else { -ticks });
            }
        }
    }
    replay.polynomial = ledger.finish()?;
    Ok(())
}
