//! Numerical building blocks that know nothing about formulas or proofs.

mod deadline;

pub use deadline::{Deadline, Stopped};
