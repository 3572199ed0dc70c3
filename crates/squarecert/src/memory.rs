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

    /// How much the process has grown.
    pub fn growth(&self) -> u64 {
        resident_bytes().saturating_sub(self.baseline)
    }

    /// Whether the growth is past `limit`, and past a margin for the allocator's waste and the program's own code.
    pub fn is_past(&self, limit: u64) -> bool {
        self.growth() > limit.saturating_add(limit / 32 + (4 << 20))
    }
}

/// Zero where the system does not tell.
fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}
