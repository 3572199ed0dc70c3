//! A small least-squares problem in `rank` unknowns, stored for SIMD and solved in place.
//!
//! The loss `xᵀAx − 2bᵀx + c` is one symmetric matrix `[A b; bᵀ c]`, of which the upper triangle is kept.
//! Then one rank-one update adds an observation to all three parts, and Cholesky's elimination of `A` also
//! does the forward substitution on `b`.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use crate::numbers::dot;

/// The numbers in a [`Line`].
pub(crate) const LINE: usize = 8;

/// A pivot below this fraction of its diagonal element is rounding noise, and is raised to it.
const PIVOT_FLOOR: f64 = 1e-14;

/// One cache line, which is one AVX-512 vector.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [f64; LINE]);

/// The lines that hold a row of `rank` coefficients and one value.
pub(crate) fn lines_for(rank: usize) -> usize {
    (rank + 1).div_ceil(LINE)
}

/// The loss `xᵀAx − 2bᵀx + c`. Elements below the diagonal are scratch space.
#[derive(Clone, Debug)]
pub(crate) struct Quadratic {
    rank: usize,
    lines_per_row: usize,
    /// A square of whole lines.
    pub lines: Vec<Line>,
}

impl Quadratic {
    pub fn zero(rank: usize) -> Self {
        let lines_per_row = lines_for(rank);
        Self { rank, lines_per_row, lines: vec![Line::default(); LINE * lines_per_row * lines_per_row] }
    }

    /// The form with `A[a, b] = element(a, b)`, and nothing else.
    pub fn from_fn(rank: usize, element: impl Fn(usize, usize) -> f64) -> Self {
        let mut form = Self::zero(rank);
        for a in 0..rank {
            (a..rank).for_each(|b| form.row_mut(a)[b] = element(a, b));
        }
        form
    }

    /// Row `a` of `[A b; bᵀ c]`, valid from column `a` on.
    #[inline(always)]
    pub fn row(&self, a: usize) -> &[f64] {
        &cast_slice(&self.lines[a * self.lines_per_row..][..self.lines_per_row])[..=self.rank]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, a: usize) -> &mut [f64] {
        &mut cast_slice_mut(&mut self.lines[a * self.lines_per_row..][..self.lines_per_row])[..=self.rank]
    }

    /// Adds `weight · shift` to `b`.
    #[inline(always)]
    pub fn add_linear(&mut self, weight: f64, shift: &[f64]) {
        let rank = self.rank;
        shift.iter().enumerate().for_each(|(a, shift)| self.row_mut(a)[rank] += weight * shift);
    }

    /// Becomes `prior + weight · data`.
    #[inline(always)]
    pub fn combine(&mut self, prior: &Self, weight: f64, data: &Self) {
        for ((sum, prior), data) in self.lines.iter_mut().zip(&prior.lines).zip(&data.lines) {
            *sum = Line(std::array::from_fn(|lane| prior.0[lane] + weight * data.0[lane]));
        }
    }

    /// The loss at `x`.
    #[inline(always)]
    pub fn loss(&self, x: &[f64]) -> f64 {
        let rank = self.rank;
        let term = |a: usize| {
            let row = self.row(a);
            x[a] * (row[a] * x[a] + 2.0 * (dot(&row[a + 1..], &x[a + 1..]) - row[rank]))
        };
        ((0..rank).map(term).sum::<f64>() + self.row(rank)[rank]).max(0.0)
    }

    /// Replaces `A` by `U`, where `A = UᵀU`, and `b` by `U⁻ᵀb`.
    #[inline(always)]
    pub fn factorise(&mut self) {
        let (rank, stride) = (self.rank, self.lines_per_row);
        for a in 0..rank {
            let diagonal = self.row(a)[a];
            let (done, rest) = self.lines.split_at_mut(a * stride);
            let row = &mut rest[..stride];
            for at in a / LINE..stride {
                let mut line = row[at].0;
                for earlier in done.chunks_exact(stride) {
                    let (weight, earlier) = (earlier[a / LINE].0[a % LINE], earlier[at].0);
                    line = std::array::from_fn(|lane| line[lane] - weight * earlier[lane]);
                }
                row[at].0 = line;
            }
            let pivot = row[a / LINE].0[a % LINE].max(PIVOT_FLOOR * diagonal).max(f64::MIN_POSITIVE).sqrt();
            let inverse = pivot.recip();
            row[a / LINE..].iter_mut().for_each(|line| line.0 = line.0.map(|element| element * inverse));
            // Scratch left below the diagonal would grow from row to row, and might overflow.
            row[a / LINE].0[..a % LINE].fill(0.0);
            row[a / LINE].0[a % LINE] = pivot;
        }
    }

    /// After [`factorise`](Self::factorise), replaces `x` by `A⁻¹b + U⁻¹x`: the minimiser if `x` is zero, and
    /// a draw from the density `exp(−loss/2)` if `x` is standard normal.
    #[inline(always)]
    pub fn substitute(&self, x: &mut [f64]) {
        for a in (0..self.rank).rev() {
            let row = self.row(a);
            x[a] = (x[a] + row[self.rank] - dot(&row[a + 1..], &x[a + 1..])) / row[a];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_minimiser_solves_the_normal_equations_at_every_width() {
        for rank in [1, 7, 8, 20] {
            let element = |a: usize, b: usize| 0.8f64.powi(a.abs_diff(b) as i32);
            let truth: Vec<f64> = (0..rank).map(|a| a as f64 - 2.5).collect();
            let right: Vec<f64> =
                (0..rank).map(|a| (0..rank).map(|b| element(a, b) * truth[b]).sum()).collect();
            let mut form = Quadratic::from_fn(rank, element);
            form.add_linear(1.0, &right);
            form.row_mut(rank)[rank] = dot(&truth, &right) + 3.0;
            assert!((form.loss(&truth) - 3.0).abs() < 1e-9);
            let mut x = vec![0.0; rank];
            form.factorise();
            form.substitute(&mut x);
            assert!(x.iter().zip(&truth).all(|(x, truth)| (x - truth).abs() < 1e-10), "{x:?}");
        }
    }
}
