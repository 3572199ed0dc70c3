//! What a run reports, while it lasts and when it ends.

use std::sync::Arc;

use squarecert_model::Decimal;
use squarecert_proof::Verified;

/// An assignment that meets every hard constraint.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// One value per variable.
    pub assignment: Vec<bool>,
    /// Its cost, recomputed from the problem.
    pub cost: i128,
    /// The same in the file's own objective.
    pub value: Decimal,
}

/// How much is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The bound equals the best assignment's value.
    Optimal,
    /// There is a gap, or no assignment was found.
    Bounded,
    /// No assignment meets the hard constraints.
    Infeasible,
}

impl Status {
    /// `"optimal"`, `"bounded"` or `"infeasible"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Optimal => "optimal",
            Self::Bounded => "bounded",
            Self::Infeasible => "infeasible",
        }
    }
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The goal is met: optimal, infeasible, refuted or satisfied.
    Solved,
    /// The bound is at least as good as the target.
    Target,
    /// The gap is as small as was asked for.
    Gap,
    /// The best assignment is as good as was asked for.
    Value,
    /// More time could not change the answer.
    Exhausted,
    /// The time limit came, or was so near that a step was cut short.
    TimeLimit,
    /// The deadline was cancelled.
    Interrupted,
}

/// The result of a run.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The best bound, with its proof.
    pub verified: Verified,
    /// What produced the bound.
    pub method: String,
    /// The best assignment, if a feasible one was found.
    pub best: Option<Solution>,
    /// Why the run ended.
    pub stop: Stop,
    /// An estimate, never a bound: the best certificate's excess over the mean of the objective, divided by
    /// the excess that an assignment without violations would have. Below 1 would have refuted.
    pub closest_ratio: Option<f64>,
    /// The engines that had a turn.
    pub statistics: Vec<EngineStatistics>,
}

/// What one engine took and gave, over all parts of the problem.
#[derive(Clone, Debug, PartialEq)]
pub struct EngineStatistics {
    /// One of the [`engine_names`](crate::engine_names).
    pub name: &'static str,
    /// Its turns by the clock. Those of different engines overlap.
    pub seconds: f64,
    /// How far it moved the bound, in the file's units.
    pub bound_gain: f64,
    /// How far it improved on an assignment.
    pub best_gain: f64,
    /// Claims that rested on an estimate, and that the checker turned down.
    pub retries: usize,
    /// Other steps that the checker rejected. Each is a fault of the engine, which cost time but no truth.
    pub rejections: usize,
}

impl Outcome {
    /// How much is known.
    pub fn status(&self) -> Status {
        match self.verified.least_cost() {
            None => Status::Infeasible,
            Some(least) if self.best.as_ref().is_some_and(|best| best.cost == least) => Status::Optimal,
            Some(_) => Status::Bounded,
        }
    }
}

/// The state of a run. It is reported on every change, and at least ten times a second.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// What is running now.
    pub stage: String,
    /// The best checked bound.
    pub bound: Option<Decimal>,
    /// The value of the best assignment.
    pub best: Option<Decimal>,
    /// That assignment.
    pub solution: Option<Arc<Solution>>,
    /// What made the latest improvement, on either side.
    pub method: String,
}

/// Why a named method cannot run, and what would.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);
