//! What a relaxation will cost, known before anything is allocated.

use squarecert_model::subsets::binomial;

use crate::{Parity, SosError};

/// Bytes per entry of the square: 10 for two matrices and the table of classes, 20 for the acceleration's
/// history, 10 for eigenvectors and their workspace, and 30 for a certificate on its way through the checker.
const BYTES_PER_ENTRY: f64 = 70.0;

/// Bytes per distinct product of two monomials: its slot in a hash table, and five numbers.
const BYTES_PER_CLASS: f64 = 50.0;

/// Classes are numbered in 32 bits, which bounds the rows whatever the memory.
const MAX_ROWS: f64 = 90_000.0;

/// The dimensions of a relaxation. They are floats because a request can be astronomically large.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    /// The number of basis monomials.
    pub rows: f64,
    /// The number of distinct products of two of them, or an upper bound.
    pub classes: f64,
}

impl Size {
    /// The size of [`Basis::full`](crate::Basis::full).
    pub fn full(variables: usize, degree: usize, parity: Parity) -> Self {
        let count = |top: usize| parity.degrees(top, variables).map(|k| binomial(variables, k)).sum();
        Self { rows: count(degree / 2), classes: count(degree) }
    }

    /// The most that a basis with this many monomials can take.
    pub fn partial(rows: usize) -> Self {
        let rows = rows as f64;
        Self { rows, classes: 0.5 * rows * rows }
    }

    /// The peak memory of solving, certifying and checking.
    pub fn bytes(self) -> f64 {
        BYTES_PER_ENTRY * self.rows * self.rows + BYTES_PER_CLASS * self.classes
    }

    /// Whether it stays within `limit` bytes.
    pub fn fits(self, limit: f64) -> bool {
        self.rows <= MAX_ROWS && self.bytes() <= limit
    }

    /// Accepts a full basis of an even degree that fits in `limit` bytes.
    pub fn admit(variables: usize, degree: usize, parity: Parity, limit: f64) -> Result<Self, SosError> {
        if degree == 0 || degree % 2 == 1 {
            return Err(SosError::Degree(degree));
        }
        let size = |degree| Self::full(variables, degree, parity);
        if size(degree).fits(limit) {
            return Ok(size(degree));
        }
        let highest_degree = (2..degree).step_by(2).take_while(|&lower| size(lower).fits(limit)).last();
        Err(SosError::TooLarge { degree, variables, needed: size(degree).bytes(), limit, highest_degree })
    }
}
