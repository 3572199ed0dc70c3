//! The best bound and the best assignment that are known for one problem.

use std::sync::Arc;

use squarecert_proof::Closed;

#[derive(Clone)]
pub struct Bound {
    pub closed: Arc<Closed>,
    /// What produced it.
    pub method: Arc<str>,
}

/// An assignment that meets every hard constraint.
#[derive(Clone)]
pub struct Assignment {
    pub values: Arc<[bool]>,
    pub cost: i128,
    /// What found it.
    pub method: &'static str,
}

#[derive(Clone)]
pub struct Incumbent {
    pub bound: Bound,
    pub best: Option<Assignment>,
    /// See [`Outcome::closest_ratio`](crate::Outcome).
    pub closest_ratio: f64,
}

/// What would end the work on a problem before its gap has closed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Enough {
    /// A bound of at least this cost.
    pub bound: Option<i128>,
    /// An assignment of at most this cost.
    pub best: Option<i128>,
}

impl Incumbent {
    pub fn new(bound: Bound) -> Self {
        Self { bound, best: None, closest_ratio: f64::INFINITY }
    }

    /// Takes whatever is strictly better, and says whether anything was.
    pub fn absorb(&mut self, other: &Self) -> bool {
        self.closest_ratio = self.closest_ratio.min(other.closest_ratio);
        self.raise(&other.bound) | other.best.as_ref().is_some_and(|best| self.lower(best))
    }

    pub fn raise(&mut self, bound: &Bound) -> bool {
        let better = bound.closed.strength() > self.bound.closed.strength();
        if better {
            self.bound = bound.clone();
        }
        better
    }

    pub fn lower(&mut self, assignment: &Assignment) -> bool {
        let better = self.best_cost().is_none_or(|best| assignment.cost < best);
        if better {
            self.best = Some(assignment.clone());
        }
        better
    }

    /// The bound as a cost. `None` when infeasible.
    pub fn least_cost(&self) -> Option<i128> {
        self.bound.closed.least_cost()
    }

    pub fn best_cost(&self) -> Option<i128> {
        self.best.as_ref().map(|best| best.cost)
    }

    /// The least bound that would settle the problem, unless only infeasibility would.
    pub fn goal(&self, enough: Enough) -> Option<i128> {
        self.best_cost().into_iter().chain(enough.bound).min()
    }

    /// Whether no more work is wanted.
    pub fn is_settled(&self, enough: Enough) -> bool {
        let good = self.best_cost().zip(enough.best).is_some_and(|(best, enough)| best <= enough);
        good || self.least_cost().is_none_or(|least| self.goal(enough).is_some_and(|goal| least >= goal))
    }
}
