//! On feasible points a hard inequality's slack `σ` is non-negative, and an equation's is zero. So `aσ + bσ²`
//! may be added with `a, b ≥ 0`, or with any signs for an equation. A soft constraint whose slack is never
//! below `−D` has `σ + D·violated ≥ 0`, so there `aσ` costs `aD` of its weight. That is computed in
//! integers and rounded up, so a weight that is spent exactly is zero and not negative. Each coefficient
//! takes at most four roundings, which the ledger pays for. A long linear constraint stays as long as it was
//! written.

use std::sync::Arc;

use squarecert_model::fourier::{MAX_EXPANDED_ARITY, set_bits};
use squarecert_model::{Comparison, Constraint, Literal};

use crate::ledger::MAX_TICKS;
use crate::memory::BYTES_PER_TERM;
use crate::rejection::{require, required};
use crate::step::SlackMultiple;
use crate::{Fault, Replay};

const NO_SLACK: &str = "a constraint has no slack polynomial";

/// Left-hand side minus right-hand side of a clause, a cardinality constraint or a pseudo-Boolean sum.
#[derive(Clone, Debug)]
pub struct Slack {
    /// Products of variables, which may repeat, and their once-rounded coefficients.
    pub terms: Vec<(Vec<u32>, f64)>,
    /// Whether the slack of a feasible point is zero.
    pub equation: bool,
    /// How far below zero it can be at a feasible point, once rounded.
    pub deficit: f64,
}

impl Slack {
    /// `None` for other predicates, and for products too long to expand. Fixed variables are substituted.
    pub fn of(constraint: Constraint<'_>, fixed: impl Fn(usize) -> Option<bool>) -> Option<Self> {
        let comparison = constraint.comparison()?;
        let deficit = if constraint.hard { 0.0 } else { deficit(&comparison) as f64 };
        let Comparison { products, right, equation } = comparison;
        let mut terms = vec![(vec![], -right as f64)];
        for (coefficient, factors) in products {
            if factors.iter().any(|factor| fixed(factor.variable()).is_some_and(|value| !factor.holds(value)))
            {
                continue;
            }
            let free: Vec<Literal> =
                factors.iter().copied().filter(|f| fixed(f.variable()).is_none()).collect();
            if free.len() > MAX_EXPANDED_ARITY {
                return None;
            }
            // A literal is (1 ± x)/2.
            let size = coefficient as f64 / f64::from(1 << free.len());
            for subset in 0..1usize << free.len() {
                let negations = set_bits(subset).filter(|&bit| !free[bit].is_positive()).count();
                let variables = set_bits(subset).map(|bit| free[bit].variable() as u32).collect();
                terms.push((variables, if negations % 2 == 0 { size } else { -size }));
            }
        }
        Some(Self { terms, equation: equation && constraint.hard, deficit })
    }
}

/// How far the left-hand side can fall short.
fn deficit(Comparison { products, right, .. }: &Comparison<'_>) -> u128 {
    let least_left: i128 = products.iter().map(|product| product.0.min(0)).sum();
    (right - least_left).max(0) as u128
}

/// At least the memory of a comparison and its [`Slack`].
fn bytes(comparison: &Comparison<'_>) -> f64 {
    let terms = comparison.products.iter().map(|product| 1 << product.1.len().min(MAX_EXPANDED_ARITY));
    (terms.sum::<usize>() + comparison.products.len()) as f64 * BYTES_PER_TERM
}

pub fn apply(replay: &mut Replay, multiples: &[SlackMultiple]) -> Result<(), Fault> {
    let comparison = |index: usize| required(replay.constraint(index)?.comparison(), NO_SLACK);
    let mut largest = 0.0;
    for multiple in multiples {
        replay.limits.deadline.check()?;
        largest = bytes(&comparison(multiple.constraint)?).max(largest);
    }
    let budget = replay.budget_beside_weights()?.holding(largest)?;
    let mut ledger = replay.ledger_within(budget.clone());
    let mut weights = replay.weights.to_vec();
    for &SlackMultiple { constraint: index, linear, quadratic } in multiples {
        let constraint = replay.constraint(index)?;
        let slack = Slack::of(constraint, |variable| replay.fixed(variable));
        let Slack { terms, equation, .. } = required(slack, NO_SLACK)?;
        require!(
            equation || (linear >= 0.0 && quadratic >= 0.0),
            "inequality {index} has a negative multiplier"
        );
        // A tiny multiplier could underflow in a product that a large coefficient then magnifies.
        require!(quadratic == 0.0 || quadratic.abs() >= 1e-200, "a multiplier is too small");
        if !constraint.hard {
            let price = replay.scale.weight_above_product(linear, deficit(&comparison(index)?));
            weights[index] -= required(price, "a multiplier is not finite, or too large")?;
            require!(weights[index].unsigned_abs() <= MAX_TICKS, "a multiplier is too large");
        }

        let partners = if quadratic == 0.0 { &[][..] } else { &terms[..] };
        budget.reserve(0.25 * terms.len() as f64 * partners.len() as f64 * BYTES_PER_TERM)?;
        for (left, a) in &terms {
            ledger.check()?;
            ledger.add_real(left.iter().copied(), linear * a);
            for (right, b) in partners {
                ledger.add_real(left.iter().chain(right).copied(), quadratic * a * b);
            }
        }
    }
    replay.polynomial = ledger.finish()?;
    replay.weights = Arc::new(weights);
    Ok(())
}
