//! Untrusted heuristics that look for proofs, one file per method, and the portfolio that runs them.
//!
//! A prover reads the polynomial of a checked [`Replay`](squarecert_proof::Replay), finds a step, and offers
//! the extended replay to the session. Whatever it gets wrong is rejected there, so it is free to use single
//! precision and estimates, and to stop at any iterate.

mod balance;
mod branch;
mod capping;
mod ceilings;

mod certify;
mod cuts;
mod enumerate;
mod expansion;
mod forest;
mod gauss;
mod inspect;
mod learning;
mod majorant;
pub mod mixing;
mod neighbourhood;
mod options;
mod outcome;
mod penalty;
mod portfolio;
mod propagate;
mod sdp;
mod session;
mod solve;
mod sos;
mod spectral;
#[cfg(test)]
mod tests;
mod textbook;

pub use inspect::{FourierLevel, Inspection, MatrixNorms, PlannedMethod, inspect};
pub use options::{Goal, Method, Options};
pub use outcome::{Outcome, Progress, Refusal, Solution, Status, Stop};
pub use solve::solve;
