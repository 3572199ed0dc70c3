//! What the user asks of a run.

use squarecert_model::Decimal;

/// Which provers run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Presolve, and then every engine that suits the problem, until the gap closes or the time is up.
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

/// The side of the gap that gets nearly all the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    /// The proved bound.
    Bound,
    /// The assignment.
    Best,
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
    /// Stop once the gap is at most this share of the best assignment's value.
    pub gap: Option<f64>,
    /// Stop at an assignment at least this good.
    pub stop_at: Option<Decimal>,
    /// Spend nearly all the time on one side.
    pub focus: Option<Focus>,
    /// Assignments to begin from. The search tries to repair one that breaks a hard constraint.
    pub start: Vec<Vec<bool>>,
    /// How many of the best distinct assignments `squarecert::Solver` keeps. [`solve`](crate::solve) finds one.
    pub solutions: usize,
    /// With [`Method::Auto`], run only this one of the [engines](crate::engine_names) beside the search.
    pub engine: Option<String>,
    /// Refute plain clauses only by methods whose proof [has an LRAT form](squarecert_proof::Proof::write_lrat).
    pub lrat: bool,
    /// Return at the deadline without waiting for the threads, which suits a process that is about to exit.
    pub detach: bool,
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
            gap: None,
            stop_at: None,
            focus: None,
            start: vec![],
            solutions: 1,
            engine: None,
            lrat: false,
            detach: false,
            exact: false,
            memory_limit: 4 << 30,
            seed: 0,
        }
    }
}

impl Options {
    /// Whether the exact value of a named degree is wanted, so that a proved optimum does not end the run.
    pub(crate) fn wants_convergence(&self) -> bool {
        let unlimited = self.target.is_none() && self.gap.is_none() && self.stop_at.is_none();
        matches!(self.method, Method::Sos { .. }) && self.goal == Goal::Optimise && unlimited
    }

    /// Whether a good enough bound ends the run, so that a better one is not worth waiting for.
    pub(crate) fn bound_first(&self) -> bool {
        self.target.is_some() || self.goal == Goal::Refute
    }
}
