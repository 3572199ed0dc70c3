//! Work counted in operations, so that it is the same on every run.

use std::sync::atomic::{AtomicU64, Ordering};

use squarecert_linalg::Deadline;

/// Work between two looks at the clock: trades their cost against the delay in stopping.
const POLL_INTERVAL: u64 = 200_000;

/// What one thread may still do.
pub(crate) struct Budget<'a> {
    spent: u64,
    limit: u64,
    next_poll: u64,
    deadline: &'a Deadline,
    seconds_at_start: f64,
    /// The least work after which some thread reached the floor. The others go on until they have spent as
    /// much, so the winner does not depend on scheduling.
    finish_line: &'a AtomicU64,
}

impl<'a> Budget<'a> {
    pub fn new(limit: u64, deadline: &'a Deadline, finish_line: &'a AtomicU64) -> Self {
        Self { spent: 0, limit, next_poll: 0, deadline, seconds_at_start: deadline.remaining(), finish_line }
    }

    #[inline]
    pub fn spend(&mut self, work: u64) {
        self.spent += work;
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Whether the deadline has expired or another thread has won.
    #[inline]
    pub fn interrupted(&mut self) -> bool {
        if self.spent < self.next_poll {
            return false;
        }
        let stop = self.spent > self.finish_line.load(Ordering::Relaxed) || self.deadline.expired();
        if !stop {
            self.next_poll = self.spent + POLL_INTERVAL;
        }
        stop
    }

    #[inline]
    pub fn exhausted(&mut self) -> bool {
        self.spent >= self.limit || self.interrupted()
    }

    /// The fraction that is used up. Once half of the time is gone it follows the clock if that is ahead, so
    /// that a schedule which would be cut off is hurried instead.
    pub fn progress(&self) -> f64 {
        let by_clock = 1.05 - 2.1 * self.deadline.remaining() / self.seconds_at_start;
        // Without a time limit the quotient is NaN, which `max` ignores.
        (self.spent as f64 / self.limit as f64).max(by_clock)
    }

    /// Tells the other threads that this one has reached the floor.
    pub fn finish(&self) {
        self.finish_line.fetch_min(self.spent, Ordering::Relaxed);
    }
}
