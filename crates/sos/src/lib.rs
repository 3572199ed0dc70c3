//! Sum-of-squares relaxations on the hypercube `{±1}ⁿ`, and their pseudoexpectations.
//!
//! For a [`Basis`] of monomials `v`, the least `c` with `c − f ≡ vᵀQv` and `Q ⪰ 0` equals the largest `Ẽ f`
//! over moment matrices `Ẽ vvᵀ ⪰ 0`. [`Maximiser`] solves both at once and turns any iterate into a
//! [`Certificate`]. [`Pseudoexpectation`] is the moment side, which can also be fitted to given moments.
//!
//! Nothing here is trusted: a certificate bounds `f` only once a checker has replayed it.

mod anderson;
mod basis;
mod certificate;
mod classes;
mod cover;
mod error;
mod goal;
mod maximiser;
mod partial;
mod pseudoexpectation;
mod rounding;
mod size;
mod splitting;
mod start;
mod step_size;
mod subspace;
mod symmetric;

pub use basis::{Basis, Parity};
pub use certificate::Certificate;
pub use error::SosError;
pub use maximiser::{Maximiser, Progress};
pub use pseudoexpectation::{Fit, Limits, Pseudoexpectation};
pub use size::Size;
