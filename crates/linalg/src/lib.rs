//! Numerical building blocks that know nothing about formulas or proofs.

mod deadline;
mod dense;

pub use deadline::{Deadline, Stopped};
pub use dense::{Dense, Eigen, Mat, MatMut, MatRef};
