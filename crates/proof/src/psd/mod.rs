//! Tests of `λW − M ⪰ 0`. Each returns an upper bound on `vᵀMv` over all sign vectors `v`.

mod chebyshev;
mod cholesky;

pub use chebyshev::{Patience, advance as chebyshev_advance, chebyshev, chebyshev_steps};
pub use cholesky::{dense_cholesky, product_error, sparse_cholesky};
