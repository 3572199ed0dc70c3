//! How long a basis takes, and how large a one is affordable.

use squarecert_sos::Size;

use crate::schedule::cost::{SECONDS, speed_up};
use crate::task::Task;

/// Without a time limit, a basis is planned for this many seconds.
const LONGEST_PLAN: f64 = 3600.0;

/// With fewer steps than this, a smaller basis solved further proves more.
const PLANNED_STEPS: f64 = 120.0;

fn seconds([cubic, quadratic]: [f64; 2], rows: f64) -> f64 {
    (cubic * rows + quadratic) * rows * rows
}

/// The time to turn an iterate into a checked bound.
pub fn proof_seconds(rows: usize) -> f64 {
    seconds(SECONDS.sos_proof, rows as f64)
}

/// The time of one step.
pub fn step_seconds(rows: usize) -> f64 {
    seconds(SECONDS.sos_step, rows as f64) / speed_up()
}

/// The time to solve a basis well enough, and to check it.
pub fn planned_seconds(rows: usize) -> f64 {
    PLANNED_STEPS * step_seconds(rows) + 3.0 * proof_seconds(rows)
}

/// The largest basis that fits the memory and can be solved well enough in the time that is left.
pub fn affordable_rows(task: &Task) -> f64 {
    let time = task.time_left().min(LONGEST_PLAN);
    let fits = |&rows: &usize| planned_seconds(rows) <= time && Size::partial(rows).fits(task.memory());
    (1..).map(|hundreds| 100 * hundreds).take_while(fits).last().unwrap_or(0) as f64
}
