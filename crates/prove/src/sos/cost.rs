//! How long a basis takes. The constants are those of one core with AVX-512.

use squarecert_sos::Size;

use crate::session::{LONGEST_PLAN, Session};

/// One step, per cubed row for the products and per squared row for the passes over the classes.
const STEP_SECONDS: (f64, f64) = (3.5e-12, 6e-9);

/// Factoring and checking one certificate, in the same two parts.
const PROOF_SECONDS: (f64, f64) = (2e-11, 7e-8);

/// With fewer steps than this, a smaller basis solved further proves more.
const PLANNED_STEPS: f64 = 120.0;

fn seconds((cubic, quadratic): (f64, f64), rows: f64) -> f64 {
    (cubic * rows + quadratic) * rows * rows
}

/// The time to turn an iterate into a checked bound.
pub fn proof_seconds(rows: usize) -> f64 {
    seconds(PROOF_SECONDS, rows as f64)
}

/// The time of one step on one thread.
pub fn step_seconds(rows: usize) -> f64 {
    seconds(STEP_SECONDS, rows as f64)
}

/// The time to solve a basis well enough, and to check it.
pub fn planned_seconds(rows: usize) -> f64 {
    let speed = (rayon::current_num_threads() as f64).powf(0.8);
    PLANNED_STEPS * step_seconds(rows) / speed + 3.0 * proof_seconds(rows)
}

/// The largest basis that fits the memory and can be solved well enough in the time that is left.
pub fn affordable_rows(session: &Session<'_>) -> f64 {
    let time = session.time_left().min(LONGEST_PLAN);
    let fits = |&rows: &usize| planned_seconds(rows) <= time && Size::partial(rows).fits(session.memory);
    (1..).map(|hundreds| 100 * hundreds).take_while(fits).last().unwrap_or(0) as f64
}
