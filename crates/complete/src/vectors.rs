//! Sixteen vectors side by side, so that one pass over the entries serves them all.

use rand::Rng;
use squarecert_linalg::Block;
use squarecert_linalg::lanes::add_scaled;

/// Vectors that are iterated together: one AVX-512 register of single-precision numbers.
pub(crate) const LANES: usize = 16;

/// One number for each of the vectors.
pub(crate) type Lanes = [f32; LANES];

/// The vectors, row by row.
pub(crate) type Vectors = Block<f32, LANES>;

/// Elements of variance about 1.
pub(crate) fn random_vectors(rows: usize, rng: &mut impl Rng) -> Vectors {
    Vectors::from_fn(rows, |_| std::array::from_fn(|_| rng.random_range(-1.7..1.7)))
}

/// The product of two rows, lane by lane.
#[inline(always)]
pub(crate) fn times(mut left: Lanes, right: &Lanes) -> Lanes {
    left.iter_mut().zip(right).for_each(|(left, right)| *left *= right);
    left
}

/// The inner product of each vector with its counterpart.
#[inline(always)]
pub(crate) fn inner_products(left: &[Lanes], right: &[Lanes]) -> Lanes {
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        add_scaled(&mut sums, 1.0, &times(*left, right));
    }
    sums
}

/// The inner products of one vector with all of them.
#[inline(always)]
pub(crate) fn overlaps_with(vectors: &[Lanes], lane: usize) -> Lanes {
    let mut sums = [0.0; LANES];
    for row in vectors {
        add_scaled(&mut sums, row[lane], row);
    }
    sums
}
