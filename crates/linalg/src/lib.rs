//! Numerical building blocks that know nothing about formulas or proofs.

mod block;
mod border;
mod cholesky;
mod deadline;
mod dense;
mod gram;
mod lanczos;
pub mod lanes;
mod sparse;

pub use block::Block;
pub use border::Border;
pub use cholesky::{SparseCholesky, dense_cholesky_bytes, factor_dense, for_each_gram_row};
pub use deadline::{Deadline, Stopped};
pub use dense::{Dense, Eigen, Mat, MatMut, MatRef};
pub use gram::GramFactor;
pub use lanczos::Lanczos;
pub use sparse::{Entry, Filler, LOOKAHEAD, SparseMatrix};
