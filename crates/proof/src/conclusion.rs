//! From the last state to a number.
//!
//! `F ≤ constant + Σ |coefficient| + Σ max(−weight, 0)`, in exact integers. Costs lie on a grid, so the bound
//! moves to the next grid point, and a bound past the greatest possible cost means that nothing is feasible.
//! Under a cutoff the bound is at most the cutoff, which is all that is known of the points set aside.

use std::io;
use std::sync::Arc;

use squarecert_model::{Decimal, Predicate, Problem};

use crate::ledger::Scale;
use crate::rejection::{require, required};
use crate::replay::Scope;
use crate::rules::lemma::Facts;
use crate::transcript::{Spool, Transcript};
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

/// The least cost, and the same in whole units and millionths before it moved to the grid.
type Least = (i128, (i128, i128));

/// The conclusion of a proof or of one case. It holds only where that case's assumptions do, so all that can
/// be done with it is to hand it to the [`Block`](crate::Block) or the [`Replay`] that the case came from.
#[derive(Clone, Debug)]
pub struct Closed {
    pub(crate) scope: Scope,
    least: Option<Least>,
    pub(crate) assurance: Assurance,
    pub(crate) facts: Facts,
    pub(crate) transcript: Transcript,
}

impl Closed {
    /// No assignment that is feasible in this case costs less. `None` when there is none.
    pub fn least_cost(&self) -> Option<i128> {
        self.least.map(|least| least.0)
    }

    /// About the same before it moved to the grid, for provers. Infinite when nothing is feasible.
    pub fn relaxation(&self) -> f64 {
        self.least.map_or(f64::INFINITY, |(_, (whole, millionths))| whole as f64 + 1e-6 * millionths as f64)
    }

    /// Orders the conclusions of one case by strength.
    pub fn strength(&self) -> impl Ord + use<> {
        (self.least.is_none(), self.least)
    }

    /// The same with its steps in little memory.
    pub fn spooled(&self, spool: &Spool) -> io::Result<Self> {
        Ok(Self { transcript: self.transcript.spooled(spool)?, facts: self.facts.clone(), ..*self })
    }
}

/// A proved bound on a whole problem. Only the checker can make one.
#[derive(Clone, Debug)]
pub struct Verified {
    problem: Arc<Problem>,
    least_cost: Option<i128>,
    relaxation: Option<Decimal>,
    assurance: Assurance,
    pub(crate) proof: Proof,
}

impl Verified {
    /// The problem that it is a bound on.
    pub fn problem(&self) -> &Arc<Problem> {
        &self.problem
    }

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
    pub scale: Scale,
    greatest: i128,
    /// Every value is `origin` plus a multiple of `spacing`.
    origin: i128,
    spacing: i128,
}

impl Costs {
    pub(crate) fn of(problem: &Problem, version: u32) -> Self {
        let soft = || problem.constraints().filter(|constraint| constraint.weight != 0);
        let divisor = soft().fold(0, |divisor, constraint| gcd(divisor, constraint.weight.abs())).max(1);
        let greatest = soft().map(|constraint| constraint.weight.max(0)).sum();
        let scale =
            Scale::for_total(soft().map(|constraint| constraint.weight.unsigned_abs()).sum(), version);
        // Flipping a variable flips each parity constraint that it occurs in, so if their weights are an even
        // multiple of the divisor at every variable, the cost moves in double steps.
        let mut odd = vec![false; problem.variables()];
        let all_parities = soft().all(|constraint| {
            if (constraint.weight >> divisor.trailing_zeros()) & 1 == 1 {
                constraint.literals.iter().for_each(|literal| odd[literal.variable()] ^= true);
            }
            *constraint.predicate == Predicate::Xor
        });
        let mut literals = soft().flat_map(|constraint| constraint.literals);
        if !all_parities || literals.any(|literal| odd[literal.variable()]) {
            return Self { scale, greatest, origin: 0, spacing: divisor };
        }
        let origin =
            soft().filter(|constraint| !constraint.holds(|_| true)).map(|violated| violated.weight).sum();
        Self { scale, greatest, origin, spacing: 2 * divisor }
    }

    pub fn round_up(self, cost: i128) -> i128 {
        cost + (self.origin - cost).rem_euclid(self.spacing)
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if a == 1 || b == 0 { a } else { gcd(b, a % b) }
}

impl Replay {
    /// The conclusion of the steps so far.
    pub fn close(&self) -> Result<Closed, Rejection> {
        Ok(Closed {
            scope: self.scope,
            least: self.least_cost().map_err(Rejection::of_conclusion)?,
            assurance: self.assurance,
            facts: self.facts.clone(),
            transcript: self.transcript.clone().unwrap_or_default(),
        })
    }

    /// The bound that the steps so far prove, unless this is one case of a proof.
    pub fn conclude(&self) -> Result<Verified, Rejection> {
        self.verify(&self.close()?)
    }

    /// The conclusion of a whole proof as a bound, if that proof and this one began at the same state.
    pub fn verify(&self, closed: &Closed) -> Result<Verified, Rejection> {
        let Some(problem) = self.root.clone().filter(|_| closed.scope == self.scope) else {
            let reason = "it is the conclusion of one case, or of another proof".to_owned();
            return Err(Rejection::of_conclusion(Fault::Invalid(reason)));
        };
        let relaxation = closed.least.map(|(_, (whole, millionths))| {
            match whole.checked_mul(1_000_000).and_then(|cost| cost.checked_add(millionths)) {
                Some(millionths) => {
                    let Decimal { units, places } = problem.value(millionths);
                    Decimal { units, places: places + 6 }
                }
                None => problem.value(whole),
            }
        });
        let (least_cost, steps) = (closed.least_cost(), closed.transcript.clone());
        let proof = Proof { bound: least_cost.map(|cost| problem.value(cost)), version: self.version, steps };
        Ok(Verified { problem, least_cost, relaxation, assurance: closed.assurance, proof })
    }

    /// The least cost on the grid. It says where a prover may stop, and is no bound by itself.
    pub fn next_cost(&self, at_least: i128) -> i128 {
        self.problem.offset() + self.costs.round_up(at_least - self.problem.offset())
    }

    /// An upper bound on `F`, in ticks.
    pub(crate) fn ceiling(&self) -> Result<i128, Fault> {
        let mut gains = (self.polynomial.terms().map(|(_, ticks)| ticks.abs()))
            .chain(self.weights.iter().map(|&weight| (-weight).max(0)));
        let ceiling = gains.try_fold(self.polynomial.constant, i128::checked_add);
        required(ceiling, "the numbers are too large for the problem's weights")
    }

    /// The least `cost − offset` on the grid where `F` is at most this many ticks.
    pub(crate) fn cost_under(&self, ceiling: i128) -> Result<i128, Fault> {
        Ok(self.costs.round_up(-usable(self.scale.floor(ceiling))?))
    }

    fn least_cost(&self) -> Result<Option<Least>, Fault> {
        let proved = if self.facts.infeasible {
            None
        } else if self.has_objective {
            let ceiling = self.ceiling()?;
            let relaxation = (usable(self.scale.floor(-ceiling))?, self.scale.millionths(-ceiling));
            Some((self.cost_under(ceiling)?, relaxation))
        } else {
            require!(self.ceiling()? < 0, "the steps do not show that the hard constraints are infeasible");
            None
        };
        let set_aside = self.facts.cutoff.map(|cutoff| (self.costs.round_up(cutoff), (cutoff, 0)));
        let least = proved.into_iter().chain(set_aside).min().filter(|least| least.0 <= self.costs.greatest);
        let offset = self.problem.offset();
        Ok(least.map(|(rounded, (whole, millionths))| (offset + rounded, (offset + whole, millionths))))
    }
}

fn usable(cost: Option<i128>) -> Result<i128, Fault> {
    required(cost.filter(|cost| cost.unsigned_abs() <= 1 << 125), "the bound is too large")
}
