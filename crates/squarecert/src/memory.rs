//! A limit on how far the process may grow.

/// Tells when the resident memory has grown by more than a limit since the watch was made.
#[derive(Clone, Copy, Debug)]
pub struct MemoryWatch {
    baseline: u64,
}

impl MemoryWatch {
    /// Takes what is resident now as the baseline.
    pub fn start() -> Self {
        Self { baseline: resident_bytes() }
    }

    /// Whether the growth is past `limit`. The allocator's own waste gets a twentieth on top.
    pub fn is_past(&self, limit: u64) -> bool {
        resident_bytes().saturating_sub(self.baseline) > limit.saturating_add(limit / 20)
    }
}

/// Zero where the system does not tell.
fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}
