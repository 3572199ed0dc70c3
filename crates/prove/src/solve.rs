//! Runs presolve and the scheduler on threads of their own, so that the caller has its answer the moment the
//! deadline expires, even if a prover is inside a long library call.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use squarecert_linalg::Deadline;
use squarecert_model::{Predicate, Problem};

use crate::incumbent::Incumbent;
use crate::presolve::Presolved;
use crate::schedule::{Scheduler, reached};
use crate::{
    EngineStatistics, Goal, Method, Options, Outcome, Progress, Refusal, Solution, Stop, engine_names,
};

/// How often the caller's thread looks at the deadline and reports progress.
const TICK: Duration = Duration::from_millis(50);

enum Event {
    Presolved(Arc<Presolved>),
    Improved,
    Finished(std::thread::Result<Result<(Stop, Vec<Incumbent>), Refusal>>),
}

/// The workers' line to the caller's thread. By default it leads nowhere.
#[derive(Clone, Default)]
pub struct Signal {
    events: Option<Sender<Event>>,
    status: Arc<Mutex<(&'static str, Vec<EngineStatistics>)>>,
}

impl Signal {
    pub fn improved(&self) {
        self.send(Event::Improved);
    }

    pub fn stage(&self, name: &'static str) {
        self.status().0 = name;
    }

    pub fn statistics(&self, statistics: Vec<EngineStatistics>) {
        self.status().1 = statistics;
    }

    fn status(&self) -> std::sync::MutexGuard<'_, (&'static str, Vec<EngineStatistics>)> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send(&self, event: Event) {
        // The caller may have left already.
        self.events.iter().zip([event]).for_each(|(events, event)| drop(events.send(event)));
    }
}

/// Finds an assignment and a checked bound. `progress` is called on the caller's thread.
///
/// An expired or cancelled deadline gives the best result so far. The call then waits for its threads to
/// notice, unless [`Options::detach`] is set.
pub fn solve(
    problem: Arc<Problem>,
    options: &Options,
    deadline: &Deadline,
    progress: &mut dyn FnMut(&Progress),
) -> Result<Outcome, Refusal> {
    validate(&problem, options)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
    let pool = pool.map_err(|error| Refusal(format!("cannot start threads: {error}")))?;
    let (sender, events) = channel();
    let signal = Signal { events: Some(sender), ..Signal::default() };
    let own_deadline = CancelOnDrop(deadline.within(f64::INFINITY));
    let mut presolved = Arc::new(Presolved::untouched(&problem, options, &own_deadline.0));
    let mut whole = presolved.compose(&presolved.live());
    pool.spawn({
        let (untouched, deadline, signal) = (presolved.clone(), own_deadline.0.clone(), signal.clone());
        move || {
            let run = || {
                signal.stage("presolve");
                let presolved = (!untouched.options.lrat).then(|| untouched.reduced()).flatten();
                let presolved = presolved.map_or(untouched, Arc::new);
                signal.send(Event::Presolved(presolved.clone()));
                Scheduler::new(&presolved, &presolved.options, &deadline, &signal).run()
            };
            let result = catch_unwind(AssertUnwindSafe(run));
            signal.send(Event::Finished(result));
        }
    });

    let mut state = Progress::default();
    let stop = loop {
        let wait = if deadline.expired() {
            TICK
        } else {
            TICK.min(Duration::from_secs_f64(deadline.remaining().min(1.0)))
        };
        let first = match events.recv_timeout(if deadline.expired() && options.detach {
            Duration::ZERO
        } else {
            wait
        }) {
            Err(RecvTimeoutError::Timeout) => None,
            event => event.ok(),
        };
        let (mut improved, mut finished) = (false, None);
        for event in first.into_iter().chain(events.try_iter()) {
            improved = true;
            match event {
                Event::Presolved(reduced) => presolved = reduced,
                Event::Improved => {}
                Event::Finished(result) => {
                    finished = Some(result.unwrap_or_else(|panic| resume_unwind(panic))?)
                }
            }
        }
        let leaving = deadline.expired() && (options.detach || finished.is_some());
        match &finished {
            // What the rounds agreed on does not depend on how fast the threads ran.
            Some((_, known)) if !leaving => whole = presolved.compose(known),
            _ if improved || leaving => _ = whole.absorb(&presolved.compose(&presolved.live())),
            _ => {}
        }
        state.update(&problem, &whole, signal.status().0);
        progress(&state);
        if leaving || finished.is_some() {
            break finished.map_or(Stop::Exhausted, |(stop, _)| stop);
        }
    };
    let stop = match reached(&presolved, options, &whole).unwrap_or(stop) {
        Stop::Exhausted | Stop::TimeLimit if deadline.cancelled() => Stop::Interrupted,
        Stop::Exhausted if deadline.expired() => Stop::TimeLimit,
        stop => stop,
    };
    Ok(Outcome {
        verified: presolved.verify(&whole),
        method: whole.bound.method.to_string(),
        best: state.solution.map(Arc::unwrap_or_clone),
        stop,
        closest_ratio: Some(whole.closest_ratio).filter(|ratio| ratio.is_finite()),
        statistics: std::mem::take(&mut signal.status().1),
    })
}

/// Stops the workers however the caller leaves, a panic in its callback included.
struct CancelOnDrop(Deadline);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Progress {
    fn update(&mut self, problem: &Problem, whole: &Incumbent, stage: &str) {
        stage.clone_into(&mut self.stage);
        let bound = whole.least_cost().map(|cost| problem.value(cost));
        if std::mem::replace(&mut self.bound, bound) != bound {
            self.method = whole.bound.method.to_string();
        }
        let shown = self.solution.as_ref();
        if let Some(best) =
            whole.best.as_ref().filter(|best| shown.is_none_or(|shown| *shown.assignment != *best.values))
        {
            let solution = Solution {
                assignment: best.values.to_vec(),
                cost: best.cost,
                value: problem.value(best.cost),
            };
            if self.best.replace(solution.value) != Some(solution.value) {
                best.method.clone_into(&mut self.method);
            }
            self.solution = Some(Arc::new(solution));
        }
    }
}

fn validate(problem: &Problem, options: &Options) -> Result<(), Refusal> {
    let fault = match (options.method, &options.engine) {
        (Method::Sos { degree: Some(degree) }, _) if degree == 0 || degree % 2 == 1 => {
            format!("the degree of a sum of squares is even and positive, not {degree}")
        }
        (_, Some(name)) if !engine_names().any(|known| known == name) => {
            format!("`{name}` is not one of the engines: {}", Vec::from_iter(engine_names()).join(", "))
        }
        _ if options.lrat && (options.method != Method::Auto || options.goal != Goal::Refute) => {
            "an LRAT proof comes only from refuting with `method=\"auto\"`".to_owned()
        }
        _ if options.lrat
            && !problem.constraints().all(|c| *c.predicate == Predicate::Or && c.weight == 1) =>
        {
            "an LRAT proof needs a formula of plain clauses, none of them hard or weighted".to_owned()
        }
        _ if options.gap.is_some_and(|share| share.is_nan() || share < 0.0) => {
            "the gap is a share of at least 0".to_owned()
        }
        _ if options.start.iter().any(|start| start.len() != problem.variables()) => {
            format!(
                "an assignment to start from needs a value for each of the {} variables",
                problem.variables()
            )
        }
        _ => return Ok(()),
    };
    Err(Refusal(fault))
}
