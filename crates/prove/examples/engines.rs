//! How soon `auto`, and each engine alone beside the search, reaches a bound.
//!
//! `engines SECONDS FILE…` prints a row for each file: the engine whose bound is best after that long, the
//! bound, and the seconds in which it and `auto` reached that. All runs plan for the default time limit.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use squarecert_linalg::Deadline;
use squarecert_model::{Decimal, Problem};
use squarecert_prove::{Options, engine_names, inspect, solve};

const TIME_LIMIT: f64 = 60.0;
/// `auto` is given up on after this many times the engines' seconds.
const PATIENCE: f64 = 6.0;

/// The last bound and when it came. The run is cut off after `seconds`, or at `goal`.
fn run(
    problem: &Arc<Problem>,
    engine: Option<&str>,
    seconds: f64,
    goal: Option<Option<Decimal>>,
) -> Result<(Option<Decimal>, f64), Box<dyn Error>> {
    let options = Options { engine: engine.map(str::to_owned), ..Options::default() };
    let (started, deadline, mut last) = (Instant::now(), Deadline::after(TIME_LIMIT), None);
    solve(problem.clone(), &options, &deadline, &mut |progress| {
        let elapsed = started.elapsed().as_secs_f64();
        if !deadline.cancelled() && last.is_none_or(|(bound, _)| bound != progress.bound) {
            last = Some((progress.bound, elapsed));
        }
        if elapsed > seconds || goal.is_some_and(|goal| at_least(problem, progress.bound, goal)) {
            deadline.cancel();
        }
    })?;
    Ok(last.ok_or("no progress was reported")?)
}

/// Infeasibility is the best of bounds.
fn at_least(problem: &Problem, bound: Option<Decimal>, other: Option<Decimal>) -> bool {
    bound.is_none_or(|bound| other.is_some_and(|other| problem.sense().at_least_as_tight(bound, other)))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let seconds: f64 = arguments.next().ok_or("usage: SECONDS FILE…")?.parse()?;
    for file in arguments {
        let problem = Arc::new(squarecert_formats::read_path(&file, None)?.problem);
        let plan = inspect(&problem, &Options::default(), &Deadline::after(TIME_LIMIT))?.plan;
        let provers =
            engine_names().skip(1).filter(|name| plan.iter().any(|planned| planned.method == *name));
        let mut best: Option<(&str, Option<Decimal>, f64)> = None;
        for engine in provers {
            let (bound, time) = run(&problem, Some(engine), seconds, None)?;
            if best.is_none_or(|best| {
                if bound == best.1 { time < best.2 } else { at_least(&problem, bound, best.1) }
            }) {
                best = Some((engine, bound, time));
            }
        }
        let Some((engine, bound, time)) = best else { continue };
        let (reached, own_time) = run(&problem, None, PATIENCE * time + 0.1, Some(bound))?;
        let own_time = if at_least(&problem, reached, bound) { own_time } else { f64::INFINITY };
        let bound = bound.map_or("infeasible".to_owned(), |bound| bound.to_string());
        println!("{file}\t{engine}\t{bound}\t{time:.4}\t{own_time:.4}");
    }
    Ok(())
}
