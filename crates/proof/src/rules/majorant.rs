//! If `p ≤ violated` at every value of the literals and `w ≥ 0`, then `−w·violated ≤ −w·p`. The comparison is
//! made in integers. Each coefficient of `w·p` then takes at most five roundings, which the ledger pays for.

use std::sync::Arc;

use squarecert_model::fourier::{set_bits, walsh_hadamard};
use squarecert_model::subsets::{binomial, for_each_subset};
use squarecert_model::{Literal, Predicate, TruthTable};

use crate::rejection::{require, required};
use crate::step::{Majorant, Numerators};
use crate::{Fault, Replay};

/// The highest degree of a symmetric majorant.
const MAX_DEGREE: usize = 12;

pub fn apply(replay: &mut Replay, majorant: &Majorant) -> Result<(), Fault> {
    let Majorant { constraints, numerators, denominator } = majorant;
    let model = replay.constraint(*required(constraints.first(), "no constraint is listed")?)?;
    let arity = model.literals.len();
    require!(*denominator > 0, "the denominator is zero");
    let terms_each = match numerators {
        Numerators::ByDegree(by_degree) => {
            require!(by_degree.len() <= arity.min(MAX_DEGREE) + 1, "the degree is too high");
            (0..by_degree.len()).map(|degree| binomial(arity, degree)).sum()
        }
        Numerators::BySubset(by_subset) => by_subset.iter().filter(|&&top| top != 0).count() as f64,
    };
    replay.reserve_terms(terms_each * constraints.len() as f64)?;
    if let Numerators::BySubset(by_subset) = numerators {
        replay.budget().reserve((size_of::<i128>() * by_subset.len()) as f64)?;
    }
    require_below(model.predicate, arity, numerators, i128::from(*denominator))?;

    let mut ledger = replay.ledger_within(replay.budget_beside_weights()?);
    let mut weights = replay.weights.to_vec();
    for &index in constraints {
        replay.limits.deadline.check()?;
        ledger.check()?;
        let constraint = replay.constraint(index)?;
        let alike = constraint.predicate == model.predicate && constraint.literals.len() == arity;
        require!(alike, "constraint {index} differs in kind from the first");
        require!(weights[index] >= 0, "constraint {index} has a negative weight");
        let factor =
            -(std::mem::take(&mut weights[index]) as f64) * replay.scale.tick() / *denominator as f64;
        let mut add = |positions: &[u32], top: i64| {
            let literals = positions.iter().map(|&position| constraint.literals[position as usize]);
            let value = |literal: Literal| replay.fixed(literal.variable());
            let flips =
                literals.clone().filter(|&literal| !literal.holds(value(literal).unwrap_or(true))).count();
            let free =
                literals.filter(|&literal| value(literal).is_none()).map(|literal| literal.variable() as u32);
            ledger.add_real(free, factor * top as f64 * if flips % 2 == 0 { 1.0 } else { -1.0 });
        };
        let (Numerators::ByDegree(tops) | Numerators::BySubset(tops)) = numerators;
        for (place, &top) in tops.iter().enumerate().filter(|&(_, &top)| top != 0) {
            match numerators {
                Numerators::ByDegree(_) => for_each_subset(arity, place, |positions| add(positions, top)),
                Numerators::BySubset(_) => {
                    add(&set_bits(place).map(|bit| bit as u32).collect::<Vec<_>>(), top)
                }
            }
        }
    }
    replay.polynomial = ledger.finish()?;
    replay.weights = Arc::new(weights);
    Ok(())
}

fn require_below(
    predicate: &Predicate,
    arity: usize,
    numerators: &Numerators,
    one: i128,
) -> Result<(), Fault> {
    let allowed = |holds: bool| if holds { 0 } else { one };
    match numerators {
        Numerators::ByDegree(tops) => {
            // `sums[t]` is the sum of all products of t literals: the coefficient of yᵗ in (1 + y)^true (1 −
            // y)^false. It is at most C(arity, t), and the bound on that keeps every sum below in range.
            require!((0..tops.len()).all(|t| binomial(arity, t) < 1e17), "the polynomial has too many terms");
            let mut sums: Vec<i128> = (0..tops.len()).map(|t| i128::from(t == 0)).collect();
            (0..arity).for_each(|_| (1..sums.len()).rev().for_each(|t| sums[t] -= sums[t - 1]));
            for count in 0..=arity {
                let holds =
                    required(predicate.holds_for_count(count, arity), "the predicate is not symmetric")?;
                let value: i128 = tops.iter().zip(&sums).map(|(&top, sum)| i128::from(top) * sum).sum();
                require!(
                    value <= allowed(holds),
                    "the polynomial is above the violation at {count} true literals"
                );
                // One more true literal: divide by 1 − y, then multiply by 1 + y.
                (1..sums.len()).for_each(|t| sums[t] += sums[t - 1]);
                (1..sums.len()).rev().for_each(|t| sums[t] += sums[t - 1]);
            }
        }
        Numerators::BySubset(tops) => {
            require!(
                arity <= TruthTable::MAX_ARITY && tops.len() == 1 << arity,
                "expected one number per subset"
            );
            let mut values: Vec<i128> = tops.iter().map(|&top| top.into()).collect();
            walsh_hadamard(&mut values);
            for (falses, &value) in values.iter().enumerate() {
                let holds = predicate.holds((0..arity).map(|bit| falses >> bit & 1 == 0));
                require!(value <= allowed(holds), "the polynomial is above the violation at some point");
            }
        }
    }
    Ok(())
}
