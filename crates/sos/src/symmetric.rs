//! A symmetric single-precision matrix, of which only the lower triangle is kept up to date.

use squarecert_linalg::{Dense, Mat, MatMut, MatRef};

/// Rows per tile when the lower triangle is mirrored, so that a tile and its image stay in the first cache.
const TILE: usize = 32;

/// Stored by rows.
pub(crate) struct Symmetric {
    pub order: usize,
    pub entries: Vec<f32>,
}

impl Symmetric {
    pub fn zeros(order: usize) -> Self {
        Self { order, entries: vec![0.0; order * order] }
    }

    /// A row up to and including the diagonal.
    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.entries[row * self.order..][..=row]
    }

    /// The rows up to their diagonals, one after another.
    pub fn packed(&self) -> Vec<f32> {
        (0..self.order).map(|row| self.row(row)).collect::<Vec<_>>().concat()
    }

    /// The inverse of [`packed`](Self::packed).
    pub fn unpack(&mut self, packed: &[f32]) {
        for (row, entries) in self.entries.chunks_exact_mut(self.order).enumerate() {
            entries[..=row].copy_from_slice(&packed[row * (row + 1) / 2..][..=row]);
        }
    }

    pub fn diagonal_mut(&mut self) -> impl Iterator<Item = &mut f32> {
        self.entries.iter_mut().step_by(self.order + 1)
    }

    pub fn lower(&self) -> MatRef<'_, f32> {
        MatRef::from_row_major_slice(&self.entries, self.order, self.order)
    }

    pub fn lower_mut(&mut self) -> MatMut<'_, f32> {
        MatMut::from_row_major_slice_mut(&mut self.entries, self.order, self.order)
    }

    /// The product with a block of columns.
    pub fn times(&mut self, block: MatRef<'_, f32>) -> Mat<f32> {
        let order = self.order;
        for top in (0..order).step_by(TILE) {
            for left in (0..=top).step_by(TILE) {
                for column in left..order.min(left + TILE) {
                    for row in top.max(column + 1)..order.min(top + TILE) {
                        self.entries[column * order + row] = self.entries[row * order + column];
                    }
                }
            }
        }
        f32::product(self.lower().transpose(), block)
    }
}

/// `Σ term(left[i], right[i])`, in lanes that the compiler can vectorise.
#[inline]
pub(crate) fn sum_over_pairs(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<16>(), right.as_chunks::<16>());
    let mut sums = [0.0f32; 16];
    for (left, right) in left.iter().zip(right) {
        (0..16).for_each(|lane| sums[lane] += term(left[lane], right[lane]));
    }
    sums.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(&x, &y)| term(x, y)).sum::<f32>()
}
