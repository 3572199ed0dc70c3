//! The result of a run, in its user's terms.

use squarecert_formats::Origin;

use crate::{Conflict, Decimal, History, Instance, Outcome, Proof, Solution, Status};

/// The answer of [`refute`](crate::refute).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The constraints cannot all hold, by the answer's proof.
    Unsatisfiable,
    /// They hold at the answer's assignment.
    Satisfiable,
    /// Neither was shown.
    Unknown,
}

impl Verdict {
    /// `"unsatisfiable"`, `"satisfiable"` or `"unknown"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unsatisfiable => "unsatisfiable",
            Self::Satisfiable => "satisfiable",
            Self::Unknown => "unknown",
        }
    }
}

/// A proved bound and the best assignment found. Every value is in the instance's own objective.
#[derive(Clone, Debug)]
pub struct Answer {
    /// What was solved.
    pub instance: Instance,
    /// What the solver returned.
    pub outcome: Outcome,
    /// The best distinct assignments, best first, if more than one was asked for.
    pub solutions: Option<Vec<Solution>>,
    /// The answer of a refutation.
    pub verdict: Option<Verdict>,
    /// Constraints that cannot all hold, if the instance is infeasible.
    pub conflict: Option<Conflict>,
    /// Each improvement.
    pub history: History,
    /// Whether the command line cancelled the run because the process outgrew the memory limit.
    pub(crate) out_of_memory: bool,
    /// The wall time.
    pub seconds: f64,
}

impl Answer {
    /// No assignment is better. `None` when none is feasible.
    pub fn bound(&self) -> Option<Decimal> {
        self.outcome.verified.bound()
    }

    /// The proof of the bound.
    pub fn proof(&self) -> &Proof {
        self.outcome.verified.proof()
    }

    /// The problem's bits in the best feasible assignment found.
    pub fn assignment(&self) -> Option<&[bool]> {
        self.outcome.best.as_ref().map(|best| &best.assignment[..])
    }

    /// The [`solutions`](Self::solutions) or, if only one was asked for, the best.
    pub fn ranked(&self) -> &[Solution] {
        self.solutions.as_deref().unwrap_or(self.outcome.best.as_slice())
    }

    /// The name and the value of each of the user's variables in that assignment.
    pub fn values(&self) -> Option<Vec<(String, Decimal)>> {
        self.assignment().map(|assignment| self.instance.values(assignment))
    }

    /// The value of that assignment.
    pub fn best(&self) -> Option<Decimal> {
        self.best_cost().map(|cost| self.instance.problem.value(cost))
    }

    /// The distance between the bound and the best value.
    pub fn gap(&self) -> Option<Decimal> {
        let gap = self.instance.problem.value(self.best_cost()? - self.outcome.verified.least_cost()?);
        Some(Decimal { units: gap.units.abs(), ..gap })
    }

    /// How much is known. With weights that had to be rounded, a gap in the last digit may be left.
    pub fn status(&self) -> Status {
        match self.outcome.status() {
            Status::Optimal if self.best() != self.bound() => Status::Bounded,
            status => status,
        }
    }

    /// The soft constraints that the best assignment violates.
    pub fn violated(&self) -> Option<Vec<Origin>> {
        self.assignment().map(|assignment| self.instance.legend.violated(&self.instance.problem, assignment))
    }

    fn best_cost(&self) -> Option<i128> {
        self.outcome
            .best
            .as_ref()
            .map(|best| best.cost + self.instance.problem.rounding_loss(&best.assignment))
    }
}
