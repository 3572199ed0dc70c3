//! Bounding and refuting, from one call with defaults to one with every option.

use std::time::Instant;

use crate::conflict::{self, Conflict};
use crate::history::History;
use crate::{
    Answer, Deadline, Error, Format, Goal, Instance, Options, Outcome, Progress, Solution, Stop, Verdict,
    solve,
};

/// The seconds that a run has unless it is told otherwise.
pub const DEFAULT_TIME_LIMIT: f64 = 60.0;

/// A conflict is narrowed for this long, or for as long as the run took, unless more is asked for.
const LEAST_EXPLAINING_SECONDS: f64 = 1.0;

/// Finds a good assignment and proves a bound, with the default options.
pub fn bound(instance: impl Into<Instance>) -> Result<Answer, Error> {
    Solver::default().bound(instance)
}

/// Decides whether the constraints can all hold, with the default options. See [`Solver::refute`].
pub fn refute(instance: impl Into<Instance>) -> Result<Answer, Error> {
    Solver::default().refute(instance)
}

/// The settings of a run.
#[derive(Default)]
pub struct Solver<'a> {
    options: Options,
    time_limit: Option<f64>,
    deadline: Option<Deadline>,
    start: Option<Instant>,
    explain: bool,
    listener: Option<Listener<'a>>,
}

type Listener<'a> = Box<dyn FnMut(&Progress) + 'a>;

impl<'a> Solver<'a> {
    /// A solver with these options.
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// Stops with the best result so far after this long. The default is [`DEFAULT_TIME_LIMIT`], or none if
    /// there is a [`deadline`](Self::deadline).
    pub fn time_limit(self, seconds: f64) -> Self {
        Self { time_limit: Some(seconds), ..self }
    }

    /// Also stops when this expires. Another thread, or the listener, can cancel a clone of it.
    pub fn deadline(self, deadline: Deadline) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// Counts the answer's seconds from this moment, and not from the call.
    pub fn counting_from(self, start: Instant) -> Self {
        Self { start: Some(start), ..self }
    }

    /// Whether to spend all the time that is left on narrowing a [`Conflict`], also for a refuted formula.
    pub fn explain(self, explain: bool) -> Self {
        Self { explain, ..self }
    }

    /// Calls `listener` on the caller's thread at each change, and several times a second.
    pub fn on_progress(self, listener: impl FnMut(&Progress) + 'a) -> Self {
        Self { listener: Some(Box::new(listener)), ..self }
    }

    /// Finds a good assignment and proves a bound.
    pub fn bound(self, instance: impl Into<Instance>) -> Result<Answer, Error> {
        self.run(instance.into(), Goal::Optimise)
    }

    /// Decides the hard constraints or, for a plain formula without any, all constraints. Stops once it knows.
    pub fn refute(self, instance: impl Into<Instance>) -> Result<Answer, Error> {
        let instance: Instance = instance.into();
        let (problem, format) = (&instance.problem, instance.format);
        if !matches!(
            format,
            Format::Cnf | Format::Wcnf | Format::Opb | Format::Wbo | Format::Lp | Format::Mps
        ) {
            return Err(Error::Usage(format!(
                "a {format} problem has no constraints to refute; use `bound`"
            )));
        }
        if format == Format::Cnf
            && !has_hard(&instance)
            && instance.constraints() < problem.constraint_count()
        {
            return Err(Error::Usage(
                "beside an objective, the constraints that must hold have to be hard".into(),
            ));
        }
        self.run(instance, Goal::Refute)
    }

    fn run(mut self, instance: Instance, goal: Goal) -> Result<Answer, Error> {
        let start = self.start.unwrap_or_else(Instant::now);
        let default_limit = if self.deadline.is_some() { f64::INFINITY } else { DEFAULT_TIME_LIMIT };
        let deadline =
            self.deadline.unwrap_or_else(Deadline::never).within(self.time_limit.unwrap_or(default_limit));
        let (options, mut history) = (Options { goal, ..self.options }, History::default());
        let progress = &mut |progress: &Progress| {
            history.record(start.elapsed().as_secs_f64(), progress);
            self.listener.iter_mut().for_each(|listener| listener(progress));
        };
        let (problem, any_hard) = (&instance.problem, has_hard(&instance));
        let outcome = if goal == Goal::Refute && !any_hard && instance.format != Format::Cnf {
            // Nothing is asked, so the trivial bound and any assignment are the whole answer.
            let outcome = solve(problem.clone(), &Options::default(), &deadline.within(0.0), progress)?;
            let best = outcome.best.clone().or_else(|| {
                let assignment = vec![false; problem.variables()];
                problem.cost(&assignment).map(|cost| Solution {
                    assignment,
                    cost,
                    value: problem.value(cost),
                })
            });
            Outcome { best, stop: Stop::Solved, ..outcome }
        } else {
            solve(problem.clone(), &options, &deadline, progress)?
        };
        let verdict = (goal == Goal::Refute).then(|| verdict(&instance, &outcome));
        let is_infeasible = outcome.verified.bound().is_none();
        let conflict: Option<Conflict> =
            (is_infeasible || self.explain && verdict == Some(Verdict::Unsatisfiable)).then(|| {
                let seconds = if self.explain {
                    f64::INFINITY
                } else {
                    start.elapsed().as_secs_f64().max(LEAST_EXPLAINING_SECONDS)
                };
                conflict::find(&instance, !is_infeasible, &options, &deadline.within(seconds))
            });
        Ok(Answer { instance, outcome, verdict, conflict, history, seconds: start.elapsed().as_secs_f64() })
    }
}

fn has_hard(instance: &Instance) -> bool {
    instance.problem.constraints().any(|constraint| constraint.hard)
}

fn verdict(instance: &Instance, outcome: &Outcome) -> Verdict {
    let (problem, asks_all) = (&instance.problem, instance.format == Format::Cnf && !has_hard(instance));
    let satisfies = |assignment: &[bool]| {
        !asks_all || problem.constraints().all(|constraint| constraint.holds(|variable| assignment[variable]))
    };
    match (outcome.verified.least_cost(), &outcome.best) {
        (None, _) => Verdict::Unsatisfiable,
        (Some(least), _) if asks_all && least > problem.offset() => Verdict::Unsatisfiable,
        (_, Some(best)) if satisfies(&best.assignment) => Verdict::Satisfiable,
        _ => Verdict::Unknown,
    }
}
