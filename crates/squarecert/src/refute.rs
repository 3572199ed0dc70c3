//! Whether a formula's constraints can all hold at once.

use std::sync::Arc;

use crate::{Deadline, Error, Format, Goal, Options, Outcome, Problem, Progress, Solution, Stop, solve};

/// The answer of [`refute`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// They cannot, by the outcome's proof.
    Unsatisfiable,
    /// They hold at the outcome's best assignment.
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

/// Decides the hard constraints or, for a [`Format::Cnf`] without any, all constraints. Stops once it knows.
pub fn refute(
    problem: Arc<Problem>,
    format: Format,
    options: &Options,
    deadline: &Deadline,
    progress: &mut dyn FnMut(&Progress),
) -> Result<(Verdict, Outcome), Error> {
    if !matches!(format, Format::Cnf | Format::Wcnf | Format::Opb) {
        return Err(Error::Usage(format!(
            "a {format} problem has no constraints to refute; use `squarecert bound`"
        )));
    }
    let any_hard = problem.constraints().any(|constraint| constraint.hard);
    if !any_hard && format != Format::Cnf {
        // Nothing is asked, so the trivial bound and any assignment are the whole answer.
        let outcome = solve(problem.clone(), &Options::default(), &deadline.within(0.0), progress)?;
        let best = outcome.best.clone().or_else(|| {
            let assignment = vec![false; problem.variables()];
            problem.cost(&assignment).map(|cost| Solution { assignment, cost, value: problem.value(cost) })
        });
        return Ok((Verdict::Satisfiable, Outcome { best, stop: Stop::Solved, ..outcome }));
    }
    let outcome =
        solve(problem.clone(), &Options { goal: Goal::Refute, ..options.clone() }, deadline, progress)?;
    let satisfies = |assignment: &[bool]| {
        any_hard || problem.constraints().all(|constraint| constraint.holds(|variable| assignment[variable]))
    };
    let verdict = match (outcome.verified.least_cost(), &outcome.best) {
        (None, _) => Verdict::Unsatisfiable,
        (Some(least), _) if !any_hard && least > problem.offset() => Verdict::Unsatisfiable,
        (_, Some(best)) if satisfies(&best.assignment) => Verdict::Satisfiable,
        _ => Verdict::Unknown,
    };
    Ok((verdict, outcome))
}
