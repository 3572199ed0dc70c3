//! The clock and the signals of one command.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::Thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use squarecert_formats::{FileError, exit_without_drafts, write_file};

use super::{exit, output};
use crate::{Deadline, MemoryWatch};

/// How soon a signal or a limit is noticed.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

/// The same while memory is watched. Reading fills about a megabyte in this time.
const MEMORY_INTERVAL: Duration = Duration::from_millis(1);

/// A later signal ends the process at once. An earlier one is an echo: `timeout` sends each signal twice.
const PATIENCE: Duration = Duration::from_secs(2);

const BY_A_SIGNAL: &str = "by a signal";

/// Turns SIGINT, SIGTERM and the time limit into one [`Deadline`].
pub(super) struct Session {
    pub deadline: Deadline,
    pub start: Instant,
    /// Set by the signal handler itself, so it never lags as the deadline does.
    ever_signalled: Arc<AtomicBool>,
    unfinished: Arc<Mutex<Option<Unfinished>>>,
    watcher: Thread,
}

/// Work in hand that would leave nothing to report if it were stopped.
struct Unfinished {
    /// What to say on giving up.
    message: String,
    /// Even a time limit of zero leaves a moment, in which a small file is read.
    since: Instant,
    /// The growth of the process past which to give up.
    memory_limit: Option<u64>,
}

impl Unfinished {
    fn reason_to_stop(&self, deadline: &Deadline, memory: &MemoryWatch) -> Option<&'static str> {
        if deadline.cancelled() {
            Some(BY_A_SIGNAL)
        } else if deadline.expired() && self.since.elapsed() >= WATCH_INTERVAL {
            Some("by the time limit; raise --time-limit")
        } else {
            memory.is_past(self.memory_limit?).then_some("by the memory limit; raise --memory-limit")
        }
    }

    fn abandon(&self, reason: &str) -> ! {
        if io::stderr().is_terminal() {
            // The spinner has left its line open.
            output::remark("");
        }
        output::error(format_args!("{}, {reason}", self.message));
        exit_without_drafts(exit::ERROR)
    }
}

impl Session {
    /// Starts the clock. The limit may be infinite.
    pub fn start(time_limit: f64) -> io::Result<Self> {
        let (start, deadline, memory) = (Instant::now(), Deadline::after(time_limit), MemoryWatch::start());
        let [signalled, ever_signalled]: [Arc<AtomicBool>; 2] = Default::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, signalled.clone())?;
            signal_hook::flag::register(signal, ever_signalled.clone())?;
        }
        // With a handler, passing `ulimit -f` is an error of the write, as a full disk is.
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
        let unfinished = Arc::<Mutex<_>>::default();
        let watched = (deadline.clone(), unfinished.clone());
        let watcher =
            std::thread::Builder::new().spawn(move || watch(&signalled, &watched.0, &watched.1, &memory))?;
        Ok(Self { deadline, start, ever_signalled, unfinished, watcher: watcher.thread().clone() })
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

    /// Like [`all_or_nothing`](Self::all_or_nothing), and also stops work that makes the process outgrow `bytes`.
    pub fn all_or_nothing_within<T>(
        &self,
        bytes: Option<u64>,
        subject: impl Display,
        goal: &str,
        work: impl FnOnce() -> T,
    ) -> T {
        let unfinished = || self.unfinished.lock().unwrap_or_else(PoisonError::into_inner);
        *unfinished() = Some(Unfinished {
            message: format!("{subject}: stopped before {goal}"),
            since: Instant::now(),
            memory_limit: bytes,
        });
        self.watcher.unpark();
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

fn watch(
    signalled: &AtomicBool,
    deadline: &Deadline,
    unfinished: &Mutex<Option<Unfinished>>,
    memory: &MemoryWatch,
) {
    let (mut first_signal, mut watches_memory) = (None, false);
    loop {
        std::thread::park_timeout(if watches_memory { MEMORY_INTERVAL } else { WATCH_INTERVAL });
        if signalled.swap(false, Ordering::Relaxed) {
            deadline.cancel();
            if first_signal.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                exit_without_drafts(exit::INTERRUPTED);
            }
        }
        let unfinished = unfinished.lock().unwrap_or_else(PoisonError::into_inner);
        watches_memory = unfinished.as_ref().is_some_and(|work| work.memory_limit.is_some());
        if let Some(work) = &*unfinished
            && let Some(reason) = work.reason_to_stop(deadline, memory)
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
