//! The clock and the signals of one command.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use squarecert_formats::{FileError, write_file};

use super::{exit, output};
use crate::Deadline;

/// How soon a signal or a limit is noticed.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

/// A later signal ends the process at once. An earlier one is an echo: `timeout` sends each signal twice.
const PATIENCE: Duration = Duration::from_secs(2);

const BY_A_SIGNAL: &str = "by a signal";

/// Turns SIGINT, SIGTERM and the time limit into one [`Deadline`].
pub(super) struct Session {
    pub deadline: Deadline,
    start: Instant,
    /// Set by the signal handler itself, so it never lags as the deadline does.
    ever_signalled: Arc<AtomicBool>,
    unfinished: Arc<Mutex<Option<Unfinished>>>,
}

/// Work in hand that would leave nothing to report if it were stopped.
struct Unfinished {
    /// What to say on giving up.
    message: String,
    /// The resident memory past which to give up.
    ceiling: Option<u64>,
}

impl Unfinished {
    fn reason_to_stop(&self, deadline: &Deadline) -> Option<&'static str> {
        if deadline.cancelled() {
            Some(BY_A_SIGNAL)
        } else if deadline.expired() {
            Some("by the time limit; raise --time-limit")
        } else {
            (self.ceiling? < resident_bytes()).then_some("by the memory limit; raise --memory-limit")
        }
    }

    fn abandon(&self, reason: &str) -> ! {
        if io::stderr().is_terminal() {
            // The spinner has left its line open.
            output::remark("");
        }
        output::error(format_args!("{}, {reason}", self.message));
        std::process::exit(exit::ERROR.into())
    }
}

/// Zero where the system does not tell.
fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

impl Session {
    /// Starts the clock. The limit may be infinite.
    pub fn start(time_limit: f64) -> io::Result<Self> {
        let session = Self {
            deadline: Deadline::after(time_limit),
            start: Instant::now(),
            ever_signalled: Arc::default(),
            unfinished: Arc::default(),
        };
        let signalled = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, signalled.clone())?;
            signal_hook::flag::register(signal, session.ever_signalled.clone())?;
        }
        // With a handler, passing `ulimit -f` is an error of the write, as a full disk is.
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
        let (deadline, unfinished) = (session.deadline.clone(), session.unfinished.clone());
        std::thread::Builder::new().spawn(move || watch(&signalled, &deadline, &unfinished))?;
        Ok(session)
    }

    /// The wall time so far.
    pub fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    /// Runs work that has no partial result and may block, such as reading a pipe. A stop during it ends the
    /// process, with a message that `subject` was stopped before `goal`.
    pub fn all_or_nothing<T>(&self, subject: impl Display, goal: &str, work: impl FnOnce() -> T) -> T {
        self.all_or_nothing_within(None, subject, goal, work)
    }

    /// Like [`all_or_nothing`](Self::all_or_nothing), and also stops work that takes more than `bytes`.
    pub fn all_or_nothing_within<T>(
        &self,
        bytes: Option<u64>,
        subject: impl Display,
        goal: &str,
        work: impl FnOnce() -> T,
    ) -> T {
        let unfinished = || self.unfinished.lock().unwrap_or_else(PoisonError::into_inner);
        let ceiling = bytes.map(|bytes| bytes.saturating_add(resident_bytes()));
        *unfinished() = Some(Unfinished { message: format!("{subject}: stopped before {goal}"), ceiling });
        let result = work();
        // Ctrl-C also ends the writer of a pipe, so the end of the input may not have been its true end.
        if let Some(work) = unfinished().take()
            && self.ever_signalled.load(Ordering::Relaxed)
        {
            work.abandon(BY_A_SIGNAL);
        }
        result
    }

    /// [`write_file`], given up at a signal. For long outputs that are cheap to make again.
    pub fn write_unless_interrupted(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), FileError> {
        if path == Path::new("-") {
            return self.all_or_nothing("standard output", "it was written", || write_file(path, fill));
        }
        write_file(path, |out| {
            let mut out = io::BufWriter::new(Interruptible(out, &self.deadline));
            fill(&mut out).and_then(|()| out.flush())
        })
    }
}

fn watch(signalled: &AtomicBool, deadline: &Deadline, unfinished: &Mutex<Option<Unfinished>>) {
    let mut first_signal = None;
    loop {
        std::thread::sleep(WATCH_INTERVAL);
        if signalled.swap(false, Ordering::Relaxed) {
            deadline.cancel();
            if first_signal.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                std::process::exit(exit::INTERRUPTED.into());
            }
        }
        let unfinished = unfinished.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(work) = &*unfinished
            && let Some(reason) = work.reason_to_stop(deadline)
        {
            work.abandon(reason);
        }
    }
}

struct Interruptible<'a>(&'a mut dyn Write, &'a Deadline);

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.1.cancelled() { Err(io::Error::other("stopped by a signal")) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
