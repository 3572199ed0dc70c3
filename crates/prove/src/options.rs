//! What the user asks of a run.

use squarecert_model::Decimal;

/// Which provers run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Whatever promises most within the time and memory, cheapest first.
    #[default]
    Auto,
    /// Each Fourier level apart, with equal weights.
    Textbook,
    /// The joint, weighted spectral certificate.
    Spectral {
        /// The Kikuchi level. By default, the lowest that holds the polynomial.
        level: Option<usize>,
    },
    /// The least bound that sums of squares of this degree prove.
    Sos {
        /// Even. By default, the lowest that holds the polynomial.
        degree: Option<usize>,
    },
    /// Contradictions among parity constraints.
    Gauss,
}

/// When a run has succeeded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// When the bound meets the best assignment.
    #[default]
    Optimise,
    /// When it knows whether the hard constraints can all hold or, if there are none, whether the soft ones
    /// can.
    Refute,
}

/// The settings of a run. Threads are those of the current `rayon` pool, and time is the deadline's.
#[derive(Clone, Debug)]
pub struct Options {
    /// Which provers run.
    pub method: Method,
    /// When the run has succeeded.
    pub goal: Goal,
    /// Stop at a bound at least this good, in the file's own objective.
    pub target: Option<Decimal>,
    /// Use only proofs that are checked without randomness.
    pub exact: bool,
    /// Choose methods that need no more bytes than this.
    pub memory_limit: u64,
    /// Seeds the provers and the search, never the checker.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            goal: Goal::Optimise,
            target: None,
            exact: false,
            memory_limit: 4 << 30,
            seed: 0,
        }
    }
}
