//! Results as the JSON objects that the commands print.

use std::fmt;

use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use squarecert_formats::Origin;

use crate::files::bits;
use crate::{Answer, Decimal, Given, Instance, Objective, Scores, Solution, Stop, Verified};

/// A JSON number that never passes through a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Number(pub Decimal);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.to_string()).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// An assignment as its user reads it.
#[derive(Clone, Debug)]
pub enum Assignment {
    /// One `0` or `1` per variable.
    Bits(String),
    /// The value under each name. It serializes as an object.
    Named(Vec<(String, Decimal)>),
}

impl Assignment {
    /// From the problem's bits.
    pub fn new(instance: &Instance, assignment: &[bool]) -> Self {
        match instance.legend.variables.names() {
            Some(_) => Self::Named(instance.values(assignment)),
            None => Self::Bits(bits(&assignment[..instance.variables()])),
        }
    }
}

impl Serialize for Assignment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bits(bits) => bits.serialize(serializer),
            Self::Named(values) => {
                serializer.collect_map(values.iter().map(|(name, value)| (name, Number(*value))))
            }
        }
    }
}

/// One of several solutions.
#[derive(Clone, Debug, Serialize)]
pub struct Ranked {
    /// Its value.
    pub value: Number,
    /// The assignment.
    pub assignment: Assignment,
}

/// Constraints. Each serializes as its name, else as its line, else as its position.
#[derive(Clone, Debug)]
pub struct Constraints(pub Vec<Origin>);

impl Serialize for Constraints {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|Origin { index, line, name }| match name {
            Some(name) => serde_json::Value::from(&name[..]),
            None => line.unwrap_or(*index as u64).into(),
        }))
    }
}

/// The result of `bound` or `refute`. Every value is in the file's own objective.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// `"min"` or `"max"`.
    pub sense: &'static str,
    /// No assignment is better. `None` when none is feasible.
    pub bound: Option<Number>,
    /// The bound before it was rounded to the objective's grid.
    pub relaxation: Option<Number>,
    /// The value of `assignment`.
    pub best: Option<Number>,
    /// The distance between `bound` and `best`.
    pub gap: Option<Number>,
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
    /// For a graph only: what was asked of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objective: Option<&'static str>,
    /// The number of variables.
    pub variables: usize,
    /// The number of constraints, without the objective's terms.
    pub constraints: usize,
    /// The wall time.
    pub seconds: f64,
    /// What was assumed about the file.
    pub notes: Vec<String>,
    /// The best feasible assignment found.
    pub assignment: Option<Assignment>,
    /// The best distinct assignments, best first, if more than one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solutions: Option<Vec<Ranked>>,
    /// The soft constraints that `assignment` violates.
    pub violated: Option<Constraints>,
    /// Constraints that cannot all hold, if the problem is infeasible.
    pub conflict: Option<Constraints>,
}

impl Report {
    /// Describes an answer.
    pub fn new(answer: &Answer) -> Self {
        let Answer { instance, outcome, .. } = answer;
        Self {
            sense: instance.problem.sense().name(),
            bound: answer.bound().map(Number),
            relaxation: outcome.verified.relaxation().map(Number),
            best: answer.best().map(Number),
            gap: answer.gap().map(Number),
            status: answer.status().name(),
            verdict: answer.verdict.map(|verdict| verdict.name()),
            assurance: outcome.verified.assurance().name(),
            method: outcome.method.clone(),
            stopped: why_stopped(answer),
            format: instance.format.name(),
            objective: instance.legend.objective.map(Objective::name),
            variables: instance.variables(),
            constraints: instance.constraints(),
            seconds: answer.seconds,
            notes: instance.notes.clone(),
            assignment: answer.assignment().map(|assignment| Assignment::new(instance, assignment)),
            solutions: answer.solutions.as_ref().map(|solutions| {
                let ranked = |each: &Solution| Ranked {
                    value: Number(each.value),
                    assignment: Assignment::new(instance, &each.assignment),
                };
                solutions.iter().map(ranked).collect()
            }),
            violated: answer.violated().map(Constraints),
            conflict: answer.conflict.as_ref().map(|conflict| Constraints(conflict.constraints.clone())),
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
    pub bound: Option<Number>,
    /// `"bounded"` or `"infeasible"`, if accepted.
    pub status: Option<&'static str>,
    /// `"exact"` or `"randomized"`, if accepted.
    pub assurance: Option<&'static str>,
    /// The value of the assignment that was checked with the proof, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best: Option<Number>,
    /// Why the proof or the assignment was rejected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What was assumed about the file.
    pub notes: Vec<String>,
}

impl CheckReport {
    /// Describes what the checker verified, or its reason for rejecting the proof.
    pub fn new(instance: &Instance, result: Result<Verified, String>) -> Self {
        let accepted = result.as_ref().ok();
        Self {
            verified: accepted.is_some(),
            sense: instance.problem.sense().name(),
            bound: accepted.and_then(Verified::bound).map(Number),
            status: accepted.map(|verified| verified.bound().map_or("infeasible", |_| "bounded")),
            assurance: accepted.map(|verified| verified.assurance().name()),
            best: None,
            reason: result.err(),
            notes: instance.notes.clone(),
        }
    }

    /// The best value among assignments that are offered with a proof, or why one of them is infeasible.
    pub fn best_of(instance: &Instance, samples: &[Given]) -> Result<Option<Number>, String> {
        let Scores { best, reasons, .. } = Scores::new(instance, samples, None);
        match reasons.into_iter().zip(1..).find_map(|(reason, number)| Some((reason?, number))) {
            Some((reason, _)) if samples.len() == 1 => Err(format!("the assignment is infeasible: {reason}")),
            Some((reason, number)) => Err(format!("assignment {number} is infeasible: {reason}")),
            None => Ok(best),
        }
    }
}

fn why_stopped(answer: &Answer) -> &'static str {
    match answer.outcome.stop {
        // What is left is the rounding of the weights.
        Stop::Solved if answer.status() != answer.outcome.status() => "nothing left to try",
        Stop::Solved => "solved",
        Stop::Target => "target reached",
        Stop::Gap => "gap reached",
        Stop::Value => "value reached",
        Stop::Exhausted => "nothing left to try",
        Stop::TimeLimit => "time limit",
        Stop::Interrupted if answer.out_of_memory => "memory limit",
        Stop::Interrupted => "interrupted",
    }
}
