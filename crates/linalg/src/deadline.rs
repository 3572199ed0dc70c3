//! The one cancellation token that every long computation polls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The work was abandoned because its [`Deadline`] expired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("stopped before the work was done")]
pub struct Stopped;

/// A time limit and a cancellation flag. Clones share the flag.
#[derive(Clone, Debug)]
pub struct Deadline {
    end: Option<Instant>,
    /// The last flag is this deadline's own; the others belong to its ancestors.
    flags: Vec<Arc<AtomicBool>>,
}

impl Deadline {
    /// Expires only when cancelled.
    pub fn never() -> Self {
        Self { end: None, flags: vec![Arc::default()] }
    }

    /// Expires `seconds` from now.
    pub fn after(seconds: f64) -> Self {
        Self::never().within(seconds)
    }

    /// A child that expires with this deadline or `seconds` from now. Cancelling it spares this one.
    pub fn within(&self, seconds: f64) -> Self {
        let wait = Duration::try_from_secs_f64(seconds.max(0.0)).ok();
        let end = wait.and_then(|wait| Instant::now().checked_add(wait));
        let flags = self.flags.iter().cloned().chain([Arc::default()]).collect();
        Self { end: end.into_iter().chain(self.end).min(), flags }
    }

    /// Makes this deadline, its clones and its children expire now.
    pub fn cancel(&self) {
        self.flags[self.flags.len() - 1].store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called here or on an ancestor.
    pub fn cancelled(&self) -> bool {
        self.flags.iter().any(|flag| flag.load(Ordering::Relaxed))
    }

    /// Seconds left: zero once expired, infinite without a time limit.
    pub fn remaining(&self) -> f64 {
        if self.cancelled() {
            return 0.0;
        }
        self.end.map_or(f64::INFINITY, |end| end.saturating_duration_since(Instant::now()).as_secs_f64())
    }

    /// Whether the time is up or the work was cancelled.
    pub fn expired(&self) -> bool {
        self.remaining() == 0.0
    }

    /// [`expired`](Self::expired), for use with `?`.
    pub fn check(&self) -> Result<(), Stopped> {
        if self.expired() { Err(Stopped) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancellation_flows_down_and_not_up() {
        let parent = Deadline::never();
        let (first, second) = (parent.within(1e3), parent.within(f64::INFINITY));
        first.cancel();
        assert!(first.expired() && !parent.expired() && !second.expired());
        parent.cancel();
        assert!(second.expired());
    }

    #[test]
    fn a_child_never_outlives_its_parent() {
        assert!(Deadline::after(0.0).within(1e3).expired());
    }
}
