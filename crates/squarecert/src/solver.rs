//! Bounding and refuting, from one call with defaults to one with every option.

use std::time::Instant;

use crate::conflict;
use crate::reporter::{Listener, Reporter};
use crate::{
    Answer, Deadline, Error, Format, Given, Goal, Instance, Options, Outcome, Progress, Solution, Status,
    Stop, Verdict, solve,
};

/// The seconds that a run has unless it is told otherwise.
pub const DEFAULT_TIME_LIMIT: f64 = 60.0;

/// Work that follows a run which was asked to stop early gets this long, or as long as the run took.
const LEAST_FOLLOWING_SECONDS: f64 = 1.0;

/// The share of the time that is kept back for finding further solutions.
const RANKING_SHARE: f64 = 0.15;

/// The most solutions that may be asked for.
const MAX_SOLUTIONS: usize = 1_000_000;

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
    clock: Option<Instant>,
    explain: bool,
    given: Vec<Given>,
    listener: Option<Listener<'a>>,
}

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
        Self { clock: Some(start), ..self }
    }

    /// Begins from these assignments too, as from [`Options::start`].
    pub fn starting_from(self, given: Vec<Given>) -> Self {
        Self { given, ..self }
    }

    /// Whether to spend all the time that is left on narrowing a [`Conflict`](crate::Conflict), also for a refuted formula.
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

    fn run(self, mut instance: Instance, goal: Goal) -> Result<Answer, Error> {
        let Self { options, time_limit, deadline, clock, explain, given, listener } = self;
        let (mut options, clock) = (Options { goal, ..options }, clock.unwrap_or_else(Instant::now));
        let time_limit =
            time_limit.unwrap_or(if deadline.is_some() { f64::INFINITY } else { DEFAULT_TIME_LIMIT });
        let deadline = deadline.unwrap_or_else(Deadline::never).within(time_limit);
        let briefly = || deadline.within(clock.elapsed().as_secs_f64().max(LEAST_FOLLOWING_SECONDS));
        if !(1..=MAX_SOLUTIONS).contains(&options.solutions) {
            return Err(Error::Usage(format!("solutions=N is from 1 to {MAX_SOLUTIONS}")));
        }
        let starts = take_starts(&mut instance, given, &mut options)?;
        let ranks = options.solutions > 1;
        let mut reporter = Reporter::new(&instance, options.solutions, clock, listener);
        starts.into_iter().for_each(|start| reporter.offer(&start, "start"));

        let first_deadline =
            deadline.within(deadline.remaining() * if ranks { 1.0 - RANKING_SHARE } else { 1.0 });
        let mut outcome =
            solve_first(&instance, &options, &first_deadline, &mut |progress| reporter.relay(progress))?;
        reporter.conclude(&mut outcome);
        let mut is_ranked = true;
        if let Some((ranking, best)) = reporter.ranking.as_mut().zip(outcome.best.as_ref()) {
            let is_hurried = outcome.status() != Status::Optimal
                && !matches!(outcome.stop, Stop::TimeLimit | Stop::Exhausted);
            is_ranked =
                ranking.extend(best, &options, &if is_hurried { briefly() } else { deadline.clone() });
            is_ranked &= outcome.status() == Status::Optimal;
            reporter.conclude(&mut outcome);
        }
        let (history, solutions) = reporter.finish();
        if !is_ranked {
            instance
                .notes
                .push("the solutions are the best that were found, and others may lie between them".into());
        }

        let verdict = (goal == Goal::Refute).then(|| verdict(&instance, &outcome));
        let is_infeasible = outcome.verified.bound().is_none();
        let conflict = (is_infeasible || explain && verdict == Some(Verdict::Unsatisfiable)).then(|| {
            conflict::find(
                &instance,
                !is_infeasible,
                &options,
                &if explain { deadline.clone() } else { briefly() },
            )
        });
        Ok(Answer {
            instance,
            outcome,
            solutions,
            verdict,
            conflict,
            history,
            out_of_memory: false,
            seconds: clock.elapsed().as_secs_f64(),
        })
    }
}

/// Adds the `given` assignments to the options' starts, notes the infeasible ones, and returns the others.
fn take_starts(
    instance: &mut Instance,
    given: Vec<Given>,
    options: &mut Options,
) -> Result<Vec<Solution>, Error> {
    let (problem, mut feasible, mut faults) = (instance.problem.clone(), vec![], vec![]);
    let given = given.into_iter().map(|given| given.map(|sample| sample.assignment));
    for (start, number) in std::mem::take(&mut options.start).into_iter().map(Ok).chain(given).zip(1..) {
        match start {
            Err(reason) => faults.push(format!("start {number} is set aside: {reason}")),
            Ok(start) if start.len() != problem.variables() => {
                let (found, wanted) = (start.len(), problem.variables());
                return Err(Error::Usage(format!(
                    "start {number} has {found} values for {wanted} variables"
                )));
            }
            Ok(start) => {
                match problem.cost(&start) {
                    Some(cost) => feasible.push(Solution { assignment: start.clone(), cost, value: problem.value(cost) }),
                    None => faults.extend(instance.legend.broken(&problem, &start).map(|origin| {
                        format!("start {number} violates a hard constraint ({origin}), and is left for the search to repair")
                    })),
                }
                options.start.push(start);
            }
        }
    }
    let others = faults.len().saturating_sub(1);
    instance.notes.extend(faults.into_iter().next());
    instance.notes.extend((others > 0).then(|| format!("{others} further starts are infeasible")));
    feasible.sort_by_key(|start| start.cost);
    Ok(feasible)
}

fn solve_first(
    instance: &Instance,
    options: &Options,
    deadline: &Deadline,
    progress: &mut dyn FnMut(&Progress),
) -> Result<Outcome, Error> {
    let problem = &instance.problem;
    if options.goal == Goal::Optimise || has_hard(instance) || instance.format == Format::Cnf {
        return Ok(solve(problem.clone(), options, deadline, progress)?);
    }
    // Nothing is asked, so the trivial bound and any assignment are the whole answer.
    let outcome = solve(problem.clone(), &Options::default(), &deadline.within(0.0), progress)?;
    let best = outcome.best.clone().or_else(|| {
        let assignment = vec![false; problem.variables()];
        problem.cost(&assignment).map(|cost| Solution { assignment, cost, value: problem.value(cost) })
    });
    Ok(Outcome { best, stop: Stop::Solved, ..outcome })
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
