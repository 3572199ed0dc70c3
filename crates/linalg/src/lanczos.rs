//! Estimates the ends of a symmetric operator's spectrum.
//!
//! Both estimates lie inside the spectrum, so they guide a search and prove nothing. Only the ends are
//! wanted, and those survive the loss of orthogonality, so three vectors are all the memory needed.

use crate::lanes::map_pieces;

/// The three-term recurrence, and the tridiagonal matrix that it has built so far.
pub struct Lanczos {
    previous: Vec<[f64; 1]>,
    current: Vec<[f64; 1]>,
    product: Vec<[f64; 1]>,
    diagonal: Vec<f64>,
    /// `off_diagonal[k]` joins steps `k − 1` and `k`; the first is zero.
    off_diagonal: Vec<f64>,
}

impl Lanczos {
    /// Starts from a non-zero vector.
    pub fn new(start: &[f64]) -> Self {
        let norm = start.iter().map(|x| x * x).sum::<f64>().sqrt();
        let zeros = vec![[0.0]; start.len()];
        let current = start.iter().map(|x| [x / norm]).collect();
        Self { previous: zeros.clone(), current, product: zeros, diagonal: vec![], off_diagonal: vec![0.0] }
    }

    /// The number of products so far.
    pub fn steps(&self) -> usize {
        self.diagonal.len()
    }

    /// Takes one step, with `multiply(vector, product)`. Returns false when no direction is left to explore.
    pub fn step(&mut self, multiply: impl FnOnce(&[[f64; 1]], &mut [[f64; 1]])) -> bool {
        multiply(&self.current, &mut self.product);
        let beta = self.off_diagonal[self.steps()];
        let alpha = subtract_then_dot(&mut self.product, beta, &self.previous, Some(&self.current));
        let norm = subtract_then_dot(&mut self.product, alpha, &self.current, None).sqrt();
        self.diagonal.push(alpha);
        self.off_diagonal.push(norm);
        std::mem::swap(&mut self.previous, &mut self.current);
        std::mem::swap(&mut self.current, &mut self.product);
        let alive = norm > 1e-12 * (alpha.abs() + beta);
        let scale = if alive { norm.recip() } else { 0.0 };
        self.current.iter_mut().for_each(|[x]| *x *= scale);
        alive
    }

    /// The largest Ritz value after the first `steps` steps.
    pub fn largest(&self, steps: usize) -> f64 {
        self.extreme(steps, 1.0)
    }

    /// The smallest Ritz value after the first `steps` steps.
    pub fn smallest(&self, steps: usize) -> f64 {
        -self.extreme(steps, -1.0)
    }

    /// The least `x` for which `x − sign·T` has positive pivots, by bisection.
    fn extreme(&self, steps: usize, sign: f64) -> f64 {
        let rows = || self.diagonal[..steps].iter().zip(&self.off_diagonal);
        let above = |x: f64| {
            rows()
                .try_fold(1.0, |pivot, (a, b)| Some(x - sign * a - b * b / pivot).filter(|&p| p > 0.0))
                .is_some()
        };
        let radius = 2.0 * rows().map(|(a, b)| a.abs() + b).fold(0.0, f64::max);
        let (mut low, mut high) = (-radius, radius);
        for _ in 0..44 {
            let middle = 0.5 * (low + high);
            if above(middle) { high = middle } else { low = middle }
        }
        high
    }
}

/// `target −= factor · source`, then the inner product of `target` with `other`, or with itself.
fn subtract_then_dot(
    target: &mut [[f64; 1]],
    factor: f64,
    source: &[[f64; 1]],
    other: Option<&[[f64; 1]]>,
) -> f64 {
    let sums = map_pieces(
        target,
        source.len(),
        #[inline(always)]
        |first, piece| {
            let piece = piece.as_flattened_mut();
            piece.iter_mut().zip(source[first..].as_flattened()).for_each(|(x, y)| *x -= factor * y);
            let other = other.map_or(&*piece, |other| &other.as_flattened()[first..][..piece.len()]);
            let ((left, left_rest), (right, right_rest)) = (piece.as_chunks::<16>(), other.as_chunks::<16>());
            let mut sums = [0.0; 16];
            for (left, right) in left.iter().zip(right) {
                (0..16).for_each(|lane| sums[lane] += left[lane] * right[lane]);
            }
            sums.iter().sum::<f64>() + left_rest.iter().zip(right_rest).map(|(x, y)| x * y).sum::<f64>()
        },
    );
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_both_ends_of_a_path_graph() {
        let n = 40;
        let mut lanczos = Lanczos::new(&(0..n).map(|i| f64::from(i == 0)).collect::<Vec<_>>());
        let neighbours =
            |x: &[[f64; 1]], i: usize| [i.wrapping_sub(1), i + 1].map(|j| x.get(j).map_or(0.0, |v| v[0]));
        for _ in 0..n {
            lanczos.step(|x, y| (0..n).for_each(|i| y[i] = [x[i][0] + neighbours(x, i).iter().sum::<f64>()]));
        }
        let edge = 2.0 * (std::f64::consts::PI / (n + 1) as f64).cos();
        assert!((lanczos.largest(n) - (1.0 + edge)).abs() < 1e-9);
        assert!((lanczos.smallest(n) - (1.0 - edge)).abs() < 1e-9);
    }
}
