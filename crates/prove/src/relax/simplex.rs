//! What the engines that call the simplex method share. A *line* is a row or a column.

use std::time::Duration;

use microlp::Solution;

use crate::schedule::cost::SECONDS;
use crate::task::Task;

/// What a solution takes for each line.
pub const BYTES_PER_LINE: f64 = 800.0;
/// A value this near to an end of its range counts as whole, and a row violated by less as met.
pub const TOLERANCE: f64 = 1e-6;
/// Setting up a program takes about as long as this many pivots.
const SET_UP_PIVOTS: u64 = 20;

pub fn pivot_seconds(lines: usize) -> f64 {
    SECONDS.pivot_line * lines as f64
}

pub fn charge_pivots(task: &mut Task, lines: usize, pivots: u64) {
    task.charge(pivots as f64 * pivot_seconds(lines));
}

/// From scratch. `None` if the solver fails, or the time is up.
pub fn solve(task: &mut Task, mut problem: microlp::Problem, lines: usize) -> Option<Solution> {
    if let Ok(left) = Duration::try_from_secs_f64(task.deadline.remaining()) {
        problem.set_time_limit(left);
    }
    let solution = problem.solve().ok()?.into_solution().ok().filter(|_| !task.deadline.expired())?;
    charge_pivots(task, lines, SET_UP_PIVOTS + solution.stats().lp_iterations);
    Some(solution)
}
