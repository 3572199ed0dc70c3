//! Lets a long conversion from Python objects answer Ctrl-C and the time limit.

use pyo3::exceptions::PyTimeoutError;
use pyo3::prelude::*;
use squarecert::Deadline;

/// Seconds that reading gets under any time limit, so that zero still gives a small problem its trivial bound.
const GRACE: f64 = 0.1;

/// Items between two looks: about a millisecond of them.
const STRIDE: usize = 4096;

/// The deadline for reading a problem within a time limit.
pub fn reading_deadline(time_limit: f64) -> Deadline {
    Deadline::after(time_limit.max(GRACE))
}

pub fn look(py: Python, deadline: &Deadline) -> PyResult<()> {
    py.check_signals()?;
    deadline
        .check()
        .map_err(|_| PyTimeoutError::new_err("stopped before the problem was read; raise time_limit"))
}

/// Calls `visit` with each item of an iterable.
pub fn for_each<'py>(
    items: &Bound<'py, PyAny>,
    deadline: &Deadline,
    mut visit: impl FnMut(Bound<'py, PyAny>) -> PyResult<()>,
) -> PyResult<()> {
    items.try_iter()?.zip(1..).try_for_each(|(item, count): (_, usize)| {
        if count.is_multiple_of(STRIDE) {
            look(items.py(), deadline)?;
        }
        visit(item?)
    })
}
