//! From the last state to a number.
//!
//! `F ≤ constant + Σ |coefficient| + Σ max(−weight, 0)`, in exact integers. Costs lie on a grid, so the bound
//! moves to the next grid point, and a bound past the greatest possible cost means that nothing is feasible.

use squarecert_model::{Decimal, Predicate, Problem};

use crate::rejection::{require, required};
use crate::{Fault, Proof, Rejection, Replay};

/// What a bound rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assurance {
    /// Arithmetic alone.
    Exact,
    /// Also the checker's own coins, which mislead it with probability at most 2⁻⁴⁰.
    Randomized,
}

impl Assurance {
    /// `"exact"` or `"randomized"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Randomized => "randomized",
        }
    }
}

/// A proved bound. Only the checker can make one.
#[derive(Clone, Debug)]
pub struct Verified {
    least_cost: Option<i128>,
    relaxation: Option<Decimal>,
    assurance: Assurance,
    proof: Proof,
}

impl Verified {
    /// No feasible assignment has a better value. `None` when none is feasible.
    pub fn bound(&self) -> Option<Decimal> {
        self.proof.bound
    }

    /// The same bound as a cost.
    pub fn least_cost(&self) -> Option<i128> {
        self.least_cost
    }

    /// The bound before it moved to the objective's grid, rounded to the safe side.
    pub fn relaxation(&self) -> Option<Decimal> {
        self.relaxation
    }

    /// What the bound rests on.
    pub fn assurance(&self) -> Assurance {
        self.assurance
    }

    /// The steps that were checked, claiming this bound.
    pub fn proof(&self) -> &Proof {
        &self.proof
    }
}

/// What the file alone says of `cost − offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Costs {
    greatest: i128,
    /// Every value is `origin` plus a multiple of `spacing`.
    origin: i128,
    spacing: i128,
}

impl Costs {
    pub(crate) fn of(problem: &Problem) -> Self {
        let soft = || problem.constraints().filter(|constraint| constraint.weight != 0);
        let divisor = soft().fold(0, |divisor, constraint| gcd(divisor, constraint.weight.abs())).max(1);
        let greatest = soft().map(|constraint| constraint.weight.max(0)).sum();
        // Flipping a variable flips each parity constraint that it occurs in, so if their weights are an even
        // multiple of the divisor at every variable, the cost moves in double steps.
        let mut odd = vec![false; problem.variables()];
        let all_parities = soft().all(|constraint| {
            if (constraint.weight >> divisor.trailing_zeros()) & 1 == 1 {
                constraint.literals.iter().for_each(|literal| odd[literal.variable()] ^= true);
            }
            *constraint.predicate == Predicate::Xor
        });
        if !all_parities || odd.contains(&true) {
            return Self { greatest, origin: 0, spacing: divisor };
        }
        let origin =
            soft().filter(|constraint| !constraint.holds(|_| true)).map(|violated| violated.weight).sum();
        Self { greatest, origin, spacing: 2 * divisor }
    }

    fn round_up(self, cost: i128) -> i128 {
        cost + (self.origin - cost).rem_euclid(self.spacing)
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if a == 1 || b == 0 { a } else { gcd(b, a % b) }
}

impl Replay {
    /// The bound that the steps so far prove.
    pub fn conclude(&self) -> Result<Verified, Rejection> {
        let rejection = |fault| Rejection { step: self.steps.len() + 1, rule: "conclusion", fault };
        let (least_cost, relaxation) = self.least_cost().map_err(rejection)?.unzip();

        let proof =
            Proof { bound: least_cost.map(|cost| self.problem.value(cost)), steps: self.steps.clone() };
        Ok(Verified { least_cost, relaxation, assurance: self.assurance, proof })
    }

    /// The least cost on the grid. It says where a prover may stop, and is no bound by itself.
    pub fn next_cost(&self, at_least: i128) -> i128 {
        let offset = self.problem.offset();
        self.costs.map_or(at_least, |costs| offset + costs.round_up(at_least - offset))
    }

    fn least_cost(&self) -> Result<Option<(i128, Decimal)>, Fault> {
        if self.infeasible {
            return Ok(None);
        }
        let mut gains = (self.polynomial.terms().map(|(_, ticks)| ticks.abs()))
            .chain(self.weights.iter().map(|&weight| (-weight).max(0)));
        let ceiling = gains.try_fold(self.polynomial.constant, i128::checked_add);
        let ceiling = required(ceiling, "the numbers are too large for the problem's weights")?;
        let Some(costs) = self.costs else {
            require!(ceiling < 0, "the steps do not show that the hard constraints are infeasible");
            return Ok(None);
        };
        let usable = |cost: Option<i128>| {
            required(cost.filter(|cost| cost.unsigned_abs() <= 1 << 125), "the bound is too large")
        };
        let (below, above) = (usable(self.scale.floor(-ceiling))?, -usable(self.scale.floor(ceiling))?);
        let rounded = costs.round_up(above);
        if rounded > costs.greatest {
            return Ok(None);
        }
        let whole = self.problem.offset() + below;
        let relaxation = match whole
            .checked_mul(1_000_000)
            .and_then(|cost| cost.checked_add(self.scale.millionths(-ceiling)))
        {
            Some(millionths) => {
                let Decimal { units, places } = self.problem.value(millionths);
                Decimal { units, places: places + 6 }
            }
            None => self.problem.value(whole),
        };
        Ok(Some((self.problem.offset() + rounded, relaxation)))
    }
}
