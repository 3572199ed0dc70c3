//! Results as the JSON objects that `--json` prints.

use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{Decimal, Format, Outcome, Problem, Stop, Verified};

/// The result of `bound` or `refute`. Every value is in the file's own objective.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// `"min"` or `"max"`.
    pub sense: &'static str,
    /// No assignment is better. `None` when none is feasible.
    #[serde(serialize_with = "every_digit")]
    pub bound: Option<Decimal>,
    /// The bound before it was rounded to the objective's grid.
    #[serde(serialize_with = "every_digit")]
    pub relaxation: Option<Decimal>,
    /// The value of `assignment`.
    #[serde(serialize_with = "every_digit")]
    pub best: Option<Decimal>,
    /// The distance between `bound` and `best`.
    #[serde(serialize_with = "every_digit")]
    pub gap: Option<Decimal>,
    /// `"optimal"`, `"bounded"` or `"infeasible"`.
    pub status: &'static str,
    /// For `refute` only: `"unsatisfiable"`, `"satisfiable"` or `"unknown"`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<&'static str>,
    /// `"exact"` or `"randomized"`.
    pub assurance: &'static str,
    /// What produced the bound.
    pub method: String,
    /// Why the run ended.
    pub stopped: &'static str,
    /// The format that the file was read as.
    pub format: &'static str,
    /// The number of variables.
    pub variables: usize,
    /// The number of constraints.
    pub constraints: usize,
    /// The wall time.
    pub seconds: f64,
    /// What was assumed about the file.
    pub notes: Vec<String>,
    /// The best feasible assignment found, as one `0` or `1` per variable.
    pub assignment: Option<String>,
}

impl Report {
    /// Describes an outcome, without a verdict.
    pub fn new(problem: &Problem, format: Format, notes: &[String], outcome: &Outcome, seconds: f64) -> Self {
        let (verified, best) = (&outcome.verified, outcome.best.as_ref());
        let gap = best.zip(verified.least_cost()).map(|(best, least)| problem.value(best.cost - least));
        Self {
            sense: problem.sense().name(),
            bound: verified.bound(),
            relaxation: verified.relaxation(),
            best: best.map(|best| best.value),
            gap: gap.map(|gap| Decimal { units: gap.units.abs(), ..gap }),
            status: outcome.status().name(),
            verdict: None,
            assurance: verified.assurance().name(),
            method: outcome.method.clone(),
            stopped: why_stopped(outcome.stop),
            format: format.name(),
            variables: problem.variables(),
            constraints: problem.constraint_count(),
            seconds,
            notes: notes.to_vec(),
            assignment: best.map(|best| bits(&best.assignment)),
        }
    }
}

/// The result of `check`.
#[derive(Clone, Debug, Serialize)]
pub struct CheckReport {
    /// Whether the proof was accepted.
    pub verified: bool,
    /// `"min"` or `"max"`.
    pub sense: &'static str,
    /// The verified bound. `None` when the problem is infeasible or the proof was rejected.
    #[serde(serialize_with = "every_digit")]
    pub bound: Option<Decimal>,
    /// `"bounded"` or `"infeasible"`, if accepted.
    pub status: Option<&'static str>,
    /// `"exact"` or `"randomized"`, if accepted.
    pub assurance: Option<&'static str>,
    /// The value of the assignment that was checked with the proof, if there was one.
    #[serde(serialize_with = "every_digit", skip_serializing_if = "Option::is_none")]
    pub best: Option<Decimal>,
    /// Why the proof or the assignment was rejected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What was assumed about the file.
    pub notes: Vec<String>,
}

impl CheckReport {
    /// Describes what the checker verified, or its reason for rejecting the proof.
    pub fn new(problem: &Problem, notes: &[String], result: Result<Verified, String>) -> Self {
        let accepted = result.as_ref().ok();
        Self {
            verified: accepted.is_some(),
            sense: problem.sense().name(),
            bound: accepted.and_then(Verified::bound),
            status: accepted.map(|verified| verified.bound().map_or("infeasible", |_| "bounded")),
            assurance: accepted.map(|verified| verified.assurance().name()),
            best: None,
            reason: result.err(),
            notes: notes.to_vec(),
        }
    }
}

fn why_stopped(stop: Stop) -> &'static str {
    match stop {
        Stop::Solved => "solved",
        Stop::Target => "target reached",
        Stop::Exhausted => "nothing left to try",
        Stop::TimeLimit => "time limit",
        Stop::Interrupted => "interrupted",
    }
}

/// One `0` or `1` per variable.
pub(crate) fn bits(assignment: &[bool]) -> String {
    assignment.iter().map(|&value| char::from(b'0' + u8::from(value))).collect()
}

/// Writes a JSON number that never passes through a float.
fn every_digit<S: Serializer>(number: &Option<Decimal>, serializer: S) -> Result<S::Ok, S::Error> {
    let raw = number.map(|number| RawValue::from_string(number.to_string())).transpose();
    raw.map_err(S::Error::custom)?.serialize(serializer)
}
