//! The one cost model. Work is counted in operations and priced here, in seconds of a fast core, so that a
//! schedule is the same on every run. The scheduler measures how much slower each task really is, and
//! [`Task::time_left`](crate::task::Task::time_left) allows for that.

use squarecert_model::Problem;
use squarecert_proof::Replay;

use crate::engine::Width;

/// Seconds for one of each.
pub struct Seconds {
    /// A literal or variable: when an assignment is evaluated, and when the local search builds its model.
    pub evaluated_literal: f64,
    pub search_set_up: f64,
    /// A literal that is turned into clauses, and a unit of clause learning's work.
    pub translated_literal: f64,
    pub learning_work: f64,
    /// A literal that look-ahead indexes, and a unit of its work, with the check of its proof.
    pub indexed_literal: f64,
    pub look_ahead_work: f64,
    /// A term that the checker adds to its polynomial, and a term or weight that it only reads.
    pub added_term: f64,
    pub read_term: f64,
    /// A point that is enumerated: of a polynomial alone, and with constraints to evaluate as well.
    pub polynomial_point: f64,
    pub constrained_point: f64,
    /// An entry that is placed in a stored matrix.
    pub placed_entry: f64,
    /// A multiply-add of a product with one vector: scattered within the cache, and beyond it.
    pub cached_entry: f64,
    pub uncached_entry: f64,
    /// A multiply-add of sixteen lanes, likewise.
    pub cached_line: f64,
    pub uncached_line: f64,
    /// A vector that a sweep normalises.
    pub swept_row: f64,
    /// A multiply-add of a dense factorisation, and an entry of its matrix.
    pub dense_operation: f64,
    pub dense_entry: f64,
    /// The same for a sparse one.
    pub sparse_operation: f64,
    pub sparse_entry: f64,
    /// A step of a sum of squares, per cubed and per squared row, and its certificate likewise.
    pub sos_step: [f64; 2],
    pub sos_proof: [f64; 2],
    /// A scalar operation with an index, as in separation.
    pub indexed_operation: f64,
    /// A row or column in a simplex pivot.
    pub pivot_line: f64,
    /// The linear programs for majorants, per squared length of a constraint.
    pub majorant_program: f64,
}

pub const SECONDS: Seconds = Seconds {
    evaluated_literal: 5e-9,
    search_set_up: 8e-8,
    translated_literal: 2e-7,
    learning_work: 2.5e-9,
    indexed_literal: 2e-8,
    look_ahead_work: 2.5e-9,
    added_term: 7e-8,
    read_term: 3e-9,
    polynomial_point: 2e-9,
    constrained_point: 3e-8,
    placed_entry: 2.5e-8,
    cached_entry: 7e-10,
    uncached_entry: 2.5e-9,
    cached_line: 8e-10,
    uncached_line: 3e-9,
    swept_row: 1.5e-8,
    dense_operation: 4e-11,
    dense_entry: 1e-8,
    sparse_operation: 1e-9,
    sparse_entry: 5e-8,
    sos_step: [3.5e-12, 6e-9],
    sos_proof: [2e-11, 7e-8],
    indexed_operation: 1e-9,
    pivot_line: 3e-8,
    majorant_program: 1e-4,
};

/// The rows whose vectors still fit the cache, and the same in numbers.
const CACHED_ROWS: f64 = 6e5;
const CACHED_NUMBERS: f64 = 4e6;
/// A product with fewer entries stays on one thread.
const PARALLEL_PRODUCT: f64 = 2e5;

/// What a term of a polynomial takes: while it is being merged, and afterwards, with its copy for provers.
pub const BYTES_PER_NEW_TERM: f64 = 80.0;
const BYTES_PER_TERM: f64 = 50.0;

/// How many times faster all threads are than one.
pub fn speed_up() -> f64 {
    (rayon::current_num_threads() as f64).powf(0.8)
}

/// The threads that products with a matrix of this many entries keep busy.
pub fn product_width(work: f64) -> Width {
    if work > PARALLEL_PRODUCT { Width::All } else { Width::One }
}

/// One product with a matrix of this size, in the randomized test.
pub fn product_seconds(rows: f64, work: f64) -> f64 {
    let per_entry = if rows > CACHED_ROWS { SECONDS.uncached_entry } else { SECONDS.cached_entry };
    per_entry * (work + 5.0 * rows) / if work > PARALLEL_PRODUCT { speed_up() } else { 1.0 }
}

/// One sweep of the Mixing method, on one thread.
pub fn sweep_seconds(rows: f64, entries: f64, rank: f64) -> f64 {
    let per_line = if rows * rank > CACHED_NUMBERS { SECONDS.uncached_line } else { SECONDS.cached_line };
    per_line * entries * rank / 16.0 + SECONDS.swept_row * rows
}

/// The dense exact test.
pub fn dense_seconds(rows: f64) -> f64 {
    SECONDS.dense_operation * rows.powi(3) / 3.0 + SECONDS.dense_entry * rows * rows
}

/// A step that adds this many terms to a replay.
pub fn step_seconds(replay: &Replay, terms: f64) -> f64 {
    SECONDS.added_term * (terms + 0.5 * replay.term_count() as f64) + conclusion_seconds(replay)
}

pub fn conclusion_seconds(replay: &Replay) -> f64 {
    SECONDS.read_term * (replay.term_count() + replay.problem().constraint_count()) as f64
}

/// What a problem and the checker's state for it take.
pub fn problem_bytes(problem: &Problem) -> f64 {
    100.0 * problem.constraint_count() as f64
        + 8.0 * problem.literal_count() as f64
        + 8.0 * problem.variables() as f64
}

/// What a replay takes beside its problem.
pub fn expansion_bytes(base: &Replay) -> f64 {
    BYTES_PER_TERM * base.term_count() as f64 + 16.0 * base.problem().constraint_count() as f64
}
