//! On feasible points a hard inequality's slack `σ` is non-negative, and an equation's is zero. So `aσ + bσ²` may be
//! added with `a, b ≥ 0`, or with any signs for an equation. Each coefficient takes at most four roundings, which the
//! ledger pays for. A long linear constraint stays as long as it was written.

use squarecert_model::fourier::{MAX_EXPANDED_ARITY, set_bits};
use squarecert_model::{Constraint, Literal, Predicate, Relation};

use crate::rejection::{require, required};
use crate::step::SlackMultiple;
use crate::{Fault, Replay};

/// Left-hand side minus right-hand side of a clause, a cardinality constraint or a pseudo-Boolean sum.
#[derive(Clone, Debug)]
pub struct Slack {
    /// Products of variables, which may repeat, and their once-rounded coefficients.
    pub terms: Vec<(Vec<u32>, f64)>,
    /// Whether the slack of a feasible point is zero.
    pub equation: bool,
}

impl Slack {
    /// `None` for other predicates, and for products too long to expand. Fixed variables are substituted.
    pub fn of(constraint: Constraint<'_>, fixed: impl Fn(usize) -> Option<bool>) -> Option<Self> {
        let singles = |sign: i128| constraint.literals.chunks(1).map(|literal| (sign, literal)).collect();
        let (products, right, equation): (Vec<(i128, &[Literal])>, _, _) = match constraint.predicate {
            Predicate::Or => (singles(1), 1, false),
            Predicate::AtLeast(least) => (singles(1), i128::from(*least), false),
            Predicate::AtMost(most) => (singles(-1), -i128::from(*most), false),
            Predicate::Sum(sum) => {
                (sum.products(constraint.literals).collect(), sum.right(), sum.relation() == Relation::Equal)
            }
            _ => return None,
        };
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
        Some(Self { terms, equation })
    }
}

pub fn apply(replay: &mut Replay<'_>, multiples: &[SlackMultiple]) -> Result<(), Fault> {
    let mut ledger = replay.ledger();
    let mut added = 0.0;
    for &SlackMultiple { constraint, linear, quadratic } in multiples {
        let hard = replay.hard_constraint(constraint)?;
        if let Predicate::Sum(sum) = hard.predicate {
            let terms = |(_, factors): (_, &[Literal])| f64::from(1 << factors.len().min(MAX_EXPANDED_ARITY));
            replay.reserve_terms(added + sum.products(hard.literals).map(terms).sum::<f64>())?;
        }
        let slack = Slack::of(hard, |variable| replay.fixed(variable));
        let Slack { terms, equation } = required(slack, "a constraint has no slack polynomial")?;
        require!(
            equation || (linear >= 0.0 && quadratic >= 0.0),
            "inequality {constraint} has a negative multiplier"
        );
        // A tiny multiplier could underflow in a product that a large coefficient then magnifies.
        require!(quadratic == 0.0 || quadratic.abs() >= 1e-200, "a multiplier is too small");
        let partners = if quadratic == 0.0 { &[][..] } else { &terms[..] };
        added += terms.len() as f64 * (1.0 + partners.len() as f64 / 4.0);
        replay.reserve_terms(added)?;
        for (left, a) in &terms {
            replay.limits.deadline.check()?;
            ledger.add_real(left.iter().copied(), linear * a);
            for (right, b) in partners {
                ledger.add_real(left.iter().chain(right).copied(), quadratic * a * b);
            }
        }
    }
    replay.polynomial = ledger.finish()?;
    Ok(())
}
