//! A symmetric positive definite matrix whose rows end where their band does: its Cholesky factor, and the
//! same band of its inverse (Takahashi's recurrence). Both cost the sum of the rows' squared lengths.

use squarecert_linalg::lanes::vectorised;

use super::small::add_scaled;
use crate::entries::offsets;
use crate::numbers::dot;

/// The upper triangle. Row `i` starts at the diagonal, and ends no earlier than row `i − 1`.
pub(super) struct Banded {
    starts: Vec<usize>,
    elements: Vec<f64>,
}

impl Banded {
    pub fn zeros(lengths: &[usize]) -> Self {
        let starts = offsets(lengths);
        Self { elements: vec![0.0; starts[lengths.len()]], starts }
    }

    fn order(&self) -> usize {
        self.starts.len() - 1
    }

    /// Element `k` is in column `row + k`.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.elements[self.starts[row]..self.starts[row + 1]]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.elements[self.starts[row]..self.starts[row + 1]]
    }

    /// Replaces the matrix by the upper triangular `U` with `UᵀU` equal to it.
    pub fn factor(&mut self) {
        let mut pivot_row = vec![];
        vectorised(
            #[inline(always)]
            || {
                for row in 0..self.order() {
                    let line = self.row_mut(row);
                    line[0] = line[0].max(1e-9);
                    let inverse = line[0].sqrt().recip();
                    line.iter_mut().for_each(|element| *element *= inverse);
                    pivot_row.clear();
                    pivot_row.extend_from_slice(line);
                    for k in 1..pivot_row.len() {
                        add_scaled(self.row_mut(row + k), -pivot_row[k], &pivot_row[k..]);
                    }
                }
            },
        );
    }

    /// Solves `Uᵀx = vector` in place.
    pub fn forward(&self, vector: &mut [f64]) {
        for row in 0..self.order() {
            let line = self.row(row);
            let solved = vector[row] / line[0];
            vector[row] = solved;
            add_scaled(&mut vector[row + 1..], -solved, &line[1..]);
        }
    }

    /// Solves `Ux = vector` in place.
    pub fn backward(&self, vector: &mut [f64]) {
        for row in (0..self.order()).rev() {
            let line = self.row(row);
            vector[row] = (vector[row] - dot(&line[1..], &vector[row + 1..])) / line[0];
        }
    }

    /// Replaces the factor by the band of the matrix's inverse.
    pub fn invert(&mut self) {
        let (mut ratios, mut product) = (vec![], vec![]);
        vectorised(
            #[inline(always)]
            || {
                for row in (0..self.order()).rev() {
                    let line = self.row(row);
                    let inverse = line[0].recip();
                    ratios.clear();
                    ratios.extend(line[1..].iter().map(|element| -element * inverse));
                    product.clear();
                    product.resize(ratios.len(), 0.0);
                    for k in 0..ratios.len() {
                        let later = self.row(row + 1 + k);
                        product[k] += dot(later, &ratios[k..]);
                        add_scaled(&mut product[k + 1..], ratios[k], &later[1..]);
                    }
                    let line = self.row_mut(row);
                    line[0] = inverse * inverse + dot(&ratios, &product);
                    line[1..].copy_from_slice(&product);
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::small::invert;

    #[test]
    fn the_band_of_the_inverse_and_a_solve_agree_with_a_dense_inverse() {
        let lengths = [2, 4, 3, 2, 3, 2, 1];
        let (mut banded, mut dense) = (Banded::zeros(&lengths), vec![0.0; 49]);
        for (row, k) in (0..7).flat_map(|row| (0..lengths[row]).map(move |k| (row, k))) {
            let element = if k == 0 { 5.0 } else { ((3 * row + k) as f64).sin() };
            banded.row_mut(row)[k] = element;
            (dense[8 * row + k], dense[8 * row + 7 * k]) = (element, element);
        }
        invert(&mut dense, 7);
        banded.factor();
        let mut unit = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
        banded.forward(&mut unit);
        banded.backward(&mut unit);
        banded.invert();
        for row in 0..7 {
            assert!((unit[row] - dense[14 + row]).abs() < 1e-14);
            assert!(banded.row(row).iter().zip(&dense[8 * row..]).all(|(a, b)| (a - b).abs() < 1e-14));
        }
    }
}
