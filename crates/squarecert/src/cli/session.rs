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

/// Near a memory limit the watcher looks this often, and otherwise soon enough for memory that fills this fast.
const MEMORY_INTERVAL: Duration = Duration::from_micros(500);
const BYTES_PER_SECOND: f64 = 4e9;

/// A run that was told to stop is given up past a tenth over its limit and this. The program itself has the rest
/// of the 16 MiB that are promised.
const LAST_MARGIN: u64 = 9 << 20;

/// A later signal ends the process at once. An earlier one is an echo: `timeout` sends each signal twice.
const PATIENCE: Duration = Duration::from_secs(2);

const BY_A_SIGNAL: &str = "by a signal";
const BY_THE_MEMORY_LIMIT: &str = "by the memory limit; raise --memory-limit";

/// Turns SIGINT, SIGTERM and the time limit into one [`Deadline`].
pub(super) struct Session {
    pub deadline: Deadline,
    pub start: Instant,
    /// Set by the signal handler itself, so it never lags as the deadline does.
    ever_signalled: Arc<AtomicBool>,
    unfinished: Arc<Mutex<Option<Unfinished>>>,
    watcher: Thread,
}

/// Work in hand, and what to do when it has to stop.
struct Unfinished {
    /// What to say on giving up.
    message: String,
    /// Even a time limit of zero leaves a moment, in which a small file is read.
    since: Instant,
    /// The growth of the process past which to give up.
    memory_limit: Option<u64>,
    /// If the work has a result whenever it stops: how to stop it. It minds the time and signals itself.
    run: Option<Deadline>,
    is_out_of_memory: bool,
}

impl Unfinished {
    fn new(subject: impl Display, goal: &str, memory_limit: Option<u64>) -> Self {
        let message = format!("{subject}: stopped before {goal}");
        Self { message, since: Instant::now(), memory_limit, run: None, is_out_of_memory: false }
    }

    fn reason_to_stop(&mut self, deadline: &Deadline, memory: &MemoryWatch) -> Option<&'static str> {
        if let Some((run, limit)) = self.run.as_ref().zip(self.memory_limit) {
            if memory.is_past(limit) {
                self.is_out_of_memory = true;
                run.cancel();
            }
            let last = limit.saturating_add(limit / 10 + LAST_MARGIN);
            (self.is_out_of_memory && memory.growth() > last).then_some(BY_THE_MEMORY_LIMIT)
        } else if deadline.cancelled() {
            Some(BY_A_SIGNAL)
        } else if deadline.expired() && self.since.elapsed() >= WATCH_INTERVAL {
            Some("by the time limit; raise --time-limit")
        } else {
            memory.is_past(self.memory_limit?).then_some(BY_THE_MEMORY_LIMIT)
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
        let (result, work) = self.watched(Unfinished::new(subject, goal, bytes), work);
        // Ctrl-C also ends the writer of a pipe, so the end of the input may not have been its true end.
        if self.ever_signalled.load(Ordering::Relaxed) {
            work.abandon(BY_A_SIGNAL);
        }
        result
    }

    /// Runs work that stops with a result when its deadline expires, which happens too if the process outgrows
    /// `bytes`. Also says whether it did. If the work goes on growing, the process ends.
    pub fn within_memory<T>(
        &self,
        bytes: u64,
        subject: impl Display,
        work: impl FnOnce(&Deadline) -> T,
    ) -> (T, bool) {
        let run = self.deadline.within(f64::INFINITY);
        let unfinished = Unfinished {
            run: Some(run.clone()),
            ..Unfinished::new(subject, "there was a result", Some(bytes))
        };
        let (result, unfinished) = self.watched(unfinished, || work(&run));
        (result, unfinished.is_out_of_memory)
    }

    fn watched<T>(&self, unfinished: Unfinished, work: impl FnOnce() -> T) -> (T, Unfinished) {
        let slot = || self.unfinished.lock().unwrap_or_else(PoisonError::into_inner);
        *slot() = Some(unfinished);
        self.watcher.unpark();
        (work(), slot().take().expect("only this takes it"))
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
    let (mut first_signal, mut interval) = (None, WATCH_INTERVAL);
    loop {
        std::thread::park_timeout(interval);
        if signalled.swap(false, Ordering::Relaxed) {
            deadline.cancel();
            if first_signal.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                exit_without_drafts(exit::INTERRUPTED);
            }
        }
        let mut unfinished = unfinished.lock().unwrap_or_else(PoisonError::into_inner);
        let room = unfinished
            .as_ref()
            .and_then(|work| work.memory_limit)
            .map(|limit| limit.saturating_sub(memory.growth()));
        let until_full = |room: u64| Duration::from_secs_f64(room as f64 / BYTES_PER_SECOND);
        interval = room.map_or(WATCH_INTERVAL, until_full).clamp(MEMORY_INTERVAL, WATCH_INTERVAL);
        if let Some(work) = &mut *unfinished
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
