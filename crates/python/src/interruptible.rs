//! Runs the library without the GIL, while the calling thread answers Ctrl-C and relays progress.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use squarecert::{Deadline, usable_threads};

use crate::errors::input_error;

/// How soon Ctrl-C is noticed. Each look takes the GIL from the program's other threads for a moment.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `work`, which must poll `deadline`, on `threads` threads.
pub fn run<T: Send>(
    py: Python,
    threads: Option<usize>,
    deadline: &Deadline,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    run_with_progress(py, threads, deadline, |_: &dyn Fn(())| work(), |_, ()| Ok(()))
}

/// Like [`run`], and calls `listen` with each message that `work` sends. Its exception stops the work too.
pub fn run_with_progress<T: Send, Message: Send>(
    py: Python,
    threads: Option<usize>,
    deadline: &Deadline,
    work: impl FnOnce(&dyn Fn(Message)) -> T + Send,
    mut listen: impl FnMut(Python, Message) -> PyResult<()> + Send,
) -> PyResult<T> {
    if threads == Some(0) {
        return Err(input_error("threads is at least 1"));
    }
    py.detach(|| {
        // A pool per call survives `fork`, and keeps calls from several Python threads from queueing.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.map_or_else(default_threads, usable_threads))
            .build();
        let (sender, receiver) = mpsc::channel();
        let mut result = None;
        pool.map_err(input_error)?
            .in_place_scope(|scope| {
                let result = &mut result;
                scope.spawn(move |_| *result = Some(work(&|message| drop(sender.send(message)))));
                loop {
                    let answered = match receiver.recv_timeout(SIGNAL_INTERVAL) {
                        Ok(message) => {
                            Python::attach(|py| py.check_signals().and_then(|()| listen(py, message)))
                        }
                        Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals()),
                        Err(RecvTimeoutError::Disconnected) => return Ok(()),
                    };
                    answered.inspect_err(|_| deadline.cancel())?;
                }
            })
            .map(|()| result.expect("the scope waits for the work, or passes on its panic"))
    })
}

/// Counting the cores reads several files, which would be much of a small call's time.
fn default_threads() -> usize {
    static COUNT: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *COUNT
        .get_or_init(|| rayon::ThreadPoolBuilder::new().build().map_or(1, |pool| pool.current_num_threads()))
}
