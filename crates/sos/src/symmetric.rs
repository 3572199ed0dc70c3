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
