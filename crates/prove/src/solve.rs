//! Runs the portfolio on threads of its own, so that the caller has its answer the moment the deadline
//! expires, even if a prover is inside a long library call.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use squarecert_linalg::Deadline;
use squarecert_model::Problem;

use crate::session::{Event, Session};
use crate::{Options, Outcome, Progress, Refusal, Stop, portfolio};

/// How often the caller's thread looks at the deadline and reports progress.
const TICK: Duration = Duration::from_millis(50);

/// Finds an assignment and a checked bound. `progress` is called on the caller's thread.
///
/// An expired or cancelled deadline gives the best result so far. A prover may then run on in the background
/// until it next looks at the deadline.
pub fn solve(
    problem: Arc<Problem>,
    options: &Options,
    deadline: &Deadline,
    progress: &mut dyn FnMut(&Progress),
) -> Result<Outcome, Refusal> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
    let pool = pool.map_err(|error| Refusal(format!("cannot start threads: {error}")))?;
    let (sender, events) = channel();
    let (options, own_deadline) = (options.clone(), deadline.clone());
    pool.spawn(move || {
        let run = || portfolio::run(&mut Session::new(&problem, &options, own_deadline, sender.clone()));
        // The caller may have left already.
        let _ = sender.send(Event::Finished(catch_unwind(AssertUnwindSafe(run))));
    });

    let (mut bound, mut best, mut closest_ratio, mut state) = (None, None, None, Progress::default());
    let stop = loop {
        // Past the deadline, only what has been sent already is read, once there is a bound to return.
        let leaving = bound.is_some() && deadline.expired();
        match events.recv_timeout(if leaving { Duration::ZERO } else { TICK }) {
            Ok(Event::Stage(stage)) => state.stage = stage,
            Ok(Event::Bound(verified, method)) => {
                (state.bound, bound) = (verified.bound(), Some((verified, method)))
            }
            Ok(Event::Assignment(solution)) => (state.best, best) = (Some(solution.value), Some(solution)),
            Ok(Event::Ratio(ratio)) => closest_ratio = Some(ratio),
            Ok(Event::Finished(result)) => break result.unwrap_or_else(|panic| resume_unwind(panic))?,
            Err(RecvTimeoutError::Timeout) if !leaving => {}
            Err(_) => break Stop::Exhausted,
        }
        progress(&state);
    };
    let stop = match stop {
        Stop::Exhausted if deadline.cancelled() => Stop::Interrupted,
        Stop::Exhausted if deadline.expired() => Stop::TimeLimit,
        stop => stop,
    };
    let (verified, method) = bound.expect("a session starts by sending the trivial bound");
    Ok(Outcome { verified, method, best, stop, closest_ratio })
}
