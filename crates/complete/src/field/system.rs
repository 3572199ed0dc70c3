//! The covariance matrix of a Gaussian field at the observed entries, and conjugate gradients on it.

use squarecert_linalg::Deadline;

use super::kronecker::{Kronecker, Pattern, singles};
use crate::numbers::{dot, mean_square};

/// `K₀ ⊗ K₁ ⊗ …` at the entries of a pattern, plus a diagonal of noise.
pub(crate) struct System<'a> {
    pub signal: Kronecker,
    pub pattern: &'a Pattern,
    pub noise: Vec<f64>,
}

impl System<'_> {
    fn times(&self, vector: &[f64]) -> Vec<f64> {
        let mut product: Vec<f64> =
            vector.iter().zip(&self.noise).map(|(element, noise)| element * noise).collect();
        self.signal.add_product(self.pattern, &singles(vector), self.pattern, &mut product);
        product
    }

    /// Improves `solution` until the residual's variance is `tolerance` times the noise's. Returns that
    /// variance.
    pub fn solve(
        &self,
        target: &[f64],
        solution: &mut [f64],
        tolerance: f64,
        iterations: usize,
        deadline: &Deadline,
    ) -> f64 {
        let mut residual: Vec<f64> =
            target.iter().zip(self.times(solution)).map(|(target, product)| target - product).collect();
        let precisions: Vec<f64> = self.noise.iter().map(|noise| noise.recip()).collect();
        let whiten = |residual: &[f64]| {
            residual.iter().zip(&precisions).map(|(residual, precision)| residual * precision).collect()
        };
        let mut direction: Vec<f64> = whiten(&residual);
        let mut size = dot(&residual, &direction);
        for _ in 0..iterations {
            if size <= tolerance * target.len() as f64 || deadline.expired() {
                break;
            }
            let product = self.times(&direction);
            let step = size / dot(&direction, &product);
            solution.iter_mut().zip(&direction).for_each(|(element, direction)| *element += step * direction);
            residual.iter_mut().zip(&product).for_each(|(element, product)| *element -= step * product);
            let whitened = whiten(&residual);
            let growth = dot(&residual, &whitened) / size;
            direction
                .iter_mut()
                .zip(whitened)
                .for_each(|(direction, whitened)| *direction = whitened + growth * *direction);
            size *= growth;
        }
        mean_square(&residual)
    }
}
