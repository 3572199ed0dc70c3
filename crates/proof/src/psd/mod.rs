//! Tests of `λW − M ⪰ 0`. Each returns an upper bound on `vᵀMv` over all sign vectors `v`.

mod chebyshev;
pub mod cholesky;

pub use chebyshev::{Patience, advance as chebyshev_advance, chebyshev, chebyshev_steps};
pub use cholesky::{Charge, cholesky, product_error};
