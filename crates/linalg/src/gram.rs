//! `LLᵀ` for a single-precision `L`, with the same bits on every processor and any number of threads.
//!
//! A library's product orders its sums to suit the processor. Here each entry is summed in double precision
//! from the first column to the last, and the SIMD lanes hold different entries.

use crate::lanes::{add_scaled, map_pieces};
use crate::{Block, Deadline, Stopped};

/// Rows per panel, which is also the width of a tile of the product.
const PANEL: usize = 8;
/// The height of a tile, whose sums fill half of AVX2's registers.
const HEIGHT: usize = 4;
/// Rows of the product that are computed together, so that a panel is read from memory once for all of them.
const STRIP: usize = 8 * PANEL;

/// A matrix `L` with zeros above its diagonal.
pub struct GramFactor {
    rows: usize,
    columns: usize,
    /// For each panel of rows, its columns.
    panels: Block<f64, PANEL>,
}

impl GramFactor {
    /// The memory of a factor and of its product.
    pub fn bytes(rows: usize, columns: usize) -> f64 {
        8.0 * (rows + PANEL) as f64 * (columns + STRIP) as f64
    }

    /// From its rows in order, where row `i` has `min(i + 1, columns)` numbers.
    pub fn new(rows: usize, columns: usize, numbers: &[f32]) -> Self {
        let mut panels = Block::zeros(rows.div_ceil(PANEL) * columns);
        let mut numbers = numbers.iter();
        for row in 0..rows {
            let slots = panels[row / PANEL * columns..][..columns.min(row + 1)].iter_mut();
            slots.zip(&mut numbers).for_each(|(slot, &number)| slot[row % PANEL] = f64::from(number));
        }
        Self { rows, columns, panels }
    }

    /// The ℓ¹ norm of each column.
    pub fn column_norms(&self) -> Vec<f64> {
        let mut norms = vec![0.0; self.columns];
        for (place, numbers) in self.panels.iter().enumerate() {
            norms[place % self.columns] += numbers.iter().map(|number| number.abs()).sum::<f64>();
        }
        norms
    }

    /// Calls `visit(i, j, G[i][j])` for each entry of `G = LLᵀ` with `j ≤ i`, row by row.
    pub fn for_each_product(
        &self,
        deadline: &Deadline,
        mut visit: impl FnMut(usize, usize, f64),
    ) -> Result<(), Stopped> {
        let mut strip = vec![[[0.0; PANEL]; STRIP]; self.rows.div_ceil(PANEL)];
        for top in (0..self.rows).step_by(STRIP) {
            deadline.check()?;
            let end = self.rows.min(top + STRIP);
            map_pieces(
                &mut strip[..end.div_ceil(PANEL)],
                STRIP * end * self.columns.min(end) / PANEL,
                #[inline(always)]
                |first, piece| {
                    for (panel, sums) in (first..).zip(piece) {
                        for (row, tile) in (top..end).step_by(HEIGHT).zip(sums.as_chunks_mut().0) {
                            *tile = self.tile(row, panel);
                        }
                    }
                },
            );
            for row in top..end {
                (0..=row).for_each(|other| visit(row, other, strip[other / PANEL][row - top][other % PANEL]));
            }
        }
        Ok(())
    }

    /// The products of [`HEIGHT`] rows, from `top` on, with the rows of a panel.
    #[inline(always)]
    fn tile(&self, top: usize, panel: usize) -> [[f64; PANEL]; HEIGHT] {
        let depth = self.columns.min((panel + 1) * PANEL);
        let columns = |panel: usize| &self.panels[panel * self.columns..][..depth];
        let mut sums = [[0.0; PANEL]; HEIGHT];
        for (left, right) in columns(top / PANEL).iter().zip(columns(panel)) {
            let left: &[f64; HEIGHT] = &left.as_chunks().0[top % PANEL / HEIGHT];
            for row in 0..HEIGHT {
                add_scaled(&mut sums[row], left[row], right);
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_has_the_bits_of_a_plain_loop() {
        for (rows, columns) in [(1, 1), (13, 5), (3 * STRIP + 3, 150), (2 * STRIP, 2 * STRIP)] {
            let row = |i: usize| (0..columns.min(i + 1)).map(move |k| ((1 + i * 31 + k * k) as f32).tan());
            let factor = GramFactor::new(rows, columns, &(0..rows).flat_map(row).collect::<Vec<_>>());
            let mut expected = (0..rows).flat_map(|i| (0..=i).map(move |j| (i, j)));
            let compare = |i, j, entry| {
                assert_eq!(Some((i, j)), expected.next());
                assert_eq!(entry, row(i).zip(row(j)).map(|(a, b)| f64::from(a) * f64::from(b)).sum::<f64>());
            };
            factor.for_each_product(&Deadline::never(), compare).unwrap();
            assert_eq!(expected.next(), None);
            let last: f64 =
                (0..rows).filter_map(|i| row(i).nth(columns - 1)).map(|a| f64::from(a.abs())).sum();
            assert!((factor.column_norms()[columns - 1] / last - 1.0).abs() < 1e-12);
        }
    }
}
