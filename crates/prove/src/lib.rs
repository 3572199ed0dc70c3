//! Untrusted heuristics that look for proofs, and the scheduler that runs them.
//!
//! `presolve` turns a problem into independent *residuals*. Each `Engine` that suits a residual becomes a
//! `Task`, and `schedule` gives the tasks turns. A task reads a checked
//! [`Replay`](squarecert_proof::Replay), finds a step, and offers the extended replay. Whatever it gets wrong
//! is rejected there, so it is free to use single precision and estimates, and to stop at any iterate.

mod ceilings;
mod engine;
mod incumbent;
mod inspect;
mod logic;
mod options;
mod outcome;
mod presolve;
mod primal;
mod relax;
mod residual;
mod schedule;
mod solve;
mod task;
#[cfg(test)]
mod tests;
mod tree;

pub use inspect::{FourierLevel, Inspection, MatrixNorms, PlannedMethod, inspect};
pub use options::{Focus, Goal, Method, Options};
pub use outcome::{EngineStatistics, Outcome, Progress, Refusal, Solution, Status, Stop};
pub use relax::mixing;
pub use schedule::engine_names;
pub use solve::solve;
