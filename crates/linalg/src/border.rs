//! Products with a symmetric matrix whose first rows are few and long.
//!
//! Such a row reads from all over the vectors, and misses the cache each time. Its mirror images lie in the
//! short rows, each of which can add its own vector to the few sums of the border, and those stay in the
//! cache. An output is still a sum of one product for each entry of its row, in another order, so it takes no
//! more roundings than in a plain product.

use crate::lanes::{PIECES, Real, add_scaled, prefetch};
use crate::{Block, SparseMatrix};

/// The most rows of a border, whose sums must fit the cache.
const MOST_ROWS: usize = 1 << 13;
/// Each piece of a product has its own sums for the border, which shorter rows would not repay.
const LONG_ROW: usize = 512;
/// They are this many times longer than the average row, or the short rows are too few to gain from.
const CONTRAST: usize = 8;
/// The vectors of a smaller matrix fit the cache as they are.
const LARGE_MATRIX: usize = 1 << 15;

/// How many entries ahead a product prefetches. One at a time, the misses overlap the work on the border.
const LOOKAHEAD: usize = 128;

/// The leading long rows of a symmetric [`SparseMatrix`].
pub struct Border {
    /// Their entries in each other's columns.
    corner: SparseMatrix,
}

impl Border {
    /// `None` if a plain product is as fast.
    pub fn of(matrix: &SparseMatrix) -> Option<Self> {
        let candidates = if matrix.rows() < LARGE_MATRIX { 0 } else { MOST_ROWS };
        let rows = 1 + (0..candidates).rfind(|&row| matrix.row(row).len() >= LONG_ROW)?;
        let (leading, average) = (matrix.start(rows), matrix.entries().len() / matrix.rows());
        let corner = matrix.triples().take(leading).filter(move |&(_, column, _)| (column as usize) < rows);
        // The corner is a copy, and gains nothing.
        let pays =
            leading >= rows * LONG_ROW.max(CONTRAST * average) && 2 * corner.clone().count() <= leading;
        pays.then(|| Self { corner: SparseMatrix::from_entries(rows, corner) })
    }

    /// Its memory.
    pub fn bytes(&self) -> f64 {
        self.corner.bytes()
    }

    /// How many partial sums a product keeps for each vector.
    pub fn sums(&self) -> usize {
        PIECES * self.corner.rows()
    }

    /// [`SparseMatrix::multiply`] for the matrix that this is the border of.
    pub fn multiply<T: Real, const W: usize>(
        &self,
        matrix: &SparseMatrix,
        vectors: &[[T; W]],
        product: &mut [[T; W]],
        read: impl Fn(f32) -> f32 + Copy + Sync,
    ) {
        let border = self.corner.rows();
        let pieces = matrix.map_rows(
            product,
            #[inline(always)]
            |first, piece| {
                let mut block = Block::<T, W>::zeros(if first + piece.len() > border { border } else { 0 });
                let (mirrored, entries) = (&mut *block, matrix.entries());
                for (row, slot) in (first..).zip(piece).skip(border.saturating_sub(first)) {
                    let (own, mut sum) = (vectors[row], [T::default(); W]);
                    for (ahead, entry) in (matrix.start(row) + LOOKAHEAD..).zip(matrix.row(row)) {
                        if let Some(later) = entries.get(ahead) {
                            prefetch(vectors, later.column as usize);
                        }
                        let (column, value) = (entry.column as usize, read(entry.value).into());
                        add_scaled(&mut sum, value, &vectors[column]);
                        if let Some(mirror) = mirrored.get_mut(column) {
                            add_scaled(mirror, value, &own);
                        }
                    }
                    *slot = sum;
                }
                block
            },
        );
        self.corner.multiply(&vectors[..border], &mut product[..border], read);
        for sums in pieces {
            product.iter_mut().zip(&*sums).for_each(|(slot, sum)| add_scaled(slot, 1.0.into(), sum));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_product_is_the_plain_one() {
        let rows = LARGE_MATRIX + 77;
        // Row 2 is short among long rows, and the entries of a row come in no order.
        let pairs = (0..100_000).map(|k| {
            let left = if k % 3 == 0 { k * 31 % rows } else { [0, 1, 3, 4, 5][k % 5] };
            (left, if k % 50 == 1 { k % 7 } else { k * k % rows }, (k % 9) as f32 - 4.0)
        });
        let entries = pairs.flat_map(|(a, b, value)| [(a, b as u32, value), (b, a as u32, value)]);
        let matrix = SparseMatrix::from_entries(rows, entries);
        let vectors: Vec<[f64; 2]> = (0..rows).map(|row| [row as f64, (row % 3) as f64 - 1.0]).collect();
        let (mut plain, mut bordered) = (vec![[9.0; 2]; rows], vec![[7.0; 2]; rows]);
        matrix.multiply(&vectors, &mut plain, f32::abs);
        Border::of(&matrix).unwrap().multiply(&matrix, &vectors, &mut bordered, f32::abs);
        assert!(plain == bordered);
    }
}
