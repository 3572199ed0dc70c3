//! Limited-memory BFGS ascent on a product of spheres. A step is followed by normalising each vector.

use std::collections::VecDeque;

use squarecert_linalg::Deadline;
use squarecert_linalg::lanes::{add_scaled, map_pieces, vectorised};

use crate::relax::mixing::{MIN_RANK, Vectors};

/// Pairs of differences kept. More save few steps, and each costs four passes over the vectors per step.
const MEMORY: usize = 4;
/// Step lengths tried, each a third of the one before.
const TRIES: usize = 5;

/// A function of unit vectors.
pub trait Smooth {
    /// The value, with the gradient along the spheres written to `gradient`.
    fn evaluate(&mut self, vectors: &Vectors, gradient: &mut [f32]) -> f64;
}

pub struct Lbfgs<'s> {
    /// The inverse of each coordinate's rough curvature.
    scales: &'s [f32],
    /// A move, the fall of the gradient along it, and their inner product. The newest is first.
    pairs: VecDeque<(Vec<f32>, Vec<f32>, f64)>,
    /// Corrects the size of `scales`.
    stretch: f32,
}

impl<'s> Lbfgs<'s> {
    pub fn new(scales: &'s [f32]) -> Self {
        Self { scales, pairs: VecDeque::new(), stretch: 1.0 }
    }

    /// The point reached, which is also the last one that `function` was evaluated at, and its value.
    pub fn ascend(
        &mut self,
        function: &mut impl Smooth,
        mut point: Vectors,
        steps: usize,
        deadline: &Deadline,
    ) -> (Vectors, f64) {
        let mut gradient = vec![0.0; point.flat().len()];
        let mut value = function.evaluate(&point, &mut gradient);
        let mut trial = point.clone();
        for _ in (0..steps).take_while(|_| !deadline.expired()) {
            let (mut direction, mut fall) = match self.pairs.len() {
                MEMORY => self.pairs.pop_back().map(|(a, b, _)| (a, b)).unwrap_or_default(),
                _ => (gradient.clone(), gradient.clone()),
            };
            self.direct(&point, &gradient, &mut direction);
            let mut lengths = std::iter::successors(Some(1.0), |length| Some(length / 3.0)).take(TRIES);
            let accepted = lengths.find_map(|length| {
                trial.step_from(&point, length, &direction);
                Some((length, function.evaluate(&trial, &mut fall))).filter(|&(_, reached)| reached > value)
            });
            let Some((length, reached)) = accepted else {
                function.evaluate(&point, &mut gradient);
                break;
            };
            std::mem::swap(&mut point, &mut trial);
            std::mem::swap(&mut gradient, &mut fall);
            value = reached;
            direction.iter_mut().for_each(|x| *x *= length);
            let curvature = add_then_dot(&mut fall, -1.0, &gradient, &direction);
            if curvature > 0.0 {
                let size = vectorised(
                    #[inline(always)]
                    || weighted_dot(self.scales, &fall, &fall),
                );
                self.stretch = curvature as f32 / size;
                self.pairs.push_front((direction, fall, curvature));
            }
        }
        (point, value)
    }

    /// The two-loop recursion. Each pass over the vectors also takes the inner product that the next one
    /// needs.
    fn direct(&self, point: &Vectors, gradient: &[f32], direction: &mut [f32]) {
        direction.copy_from_slice(gradient);
        let (mut factor, mut source, mut alphas) = (0.0, gradient, vec![]);
        for (moved, fall, curvature) in &self.pairs {
            let alpha = add_then_dot(direction, factor, source, moved) / curvature;
            (factor, source) = (-alpha as f32, fall);
            alphas.push(alpha);
        }
        let rank = point.rank();
        vectorised(
            #[inline(always)]
            || {
                let constants = self.scales.chunks_exact(rank).zip(point.flat().chunks_exact(rank));
                for ((row, source), (scales, vector)) in
                    direction.chunks_exact_mut(rank).zip(source.chunks_exact(rank)).zip(constants)
                {
                    for (x, y) in row.iter_mut().zip(source) {
                        *x += factor * y;
                    }
                    // Unequal scales would turn the step off the sphere.
                    let radial = weighted_dot(scales, vector, row) / weighted_dot(scales, vector, vector);
                    for ((x, scale), along) in row.iter_mut().zip(scales).zip(vector) {
                        *x = (*x - radial * along) * scale * self.stretch;
                    }
                }
            },
        );
        factor = 0.0;
        for ((moved, fall, curvature), alpha) in self.pairs.iter().zip(alphas).rev() {
            let beta = add_then_dot(direction, factor, source, fall) / curvature;
            (factor, source) = ((alpha - beta) as f32, moved);
        }
        direction.iter_mut().zip(source).for_each(|(x, y)| *x += factor * y);
    }
}

#[inline(always)]
fn weighted_dot(weights: &[f32], left: &[f32], right: &[f32]) -> f32 {
    let mut sums = [0.0f32; 8];
    for ((weights, left), right) in
        weights.as_chunks::<8>().0.iter().zip(left.as_chunks::<8>().0).zip(right.as_chunks::<8>().0)
    {
        for lane in 0..8 {
            sums[lane] += weights[lane] * left[lane] * right[lane];
        }
    }
    let [a, b, c, d, e, f, g, h] = std::hint::black_box(sums);
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// `target += factor · source`, then the inner product of `target` and `other`.
fn add_then_dot(target: &mut [f32], factor: f32, source: &[f32], other: &[f32]) -> f64 {
    let (source, other) = (source.as_chunks::<MIN_RANK>().0, other.as_chunks::<MIN_RANK>().0);
    let sums = map_pieces(
        target.as_chunks_mut().0,
        8 * source.len(),
        #[inline(always)]
        |first, piece| {
            let mut sums = [0.0f32; MIN_RANK];
            for ((tile, source), &other) in piece.iter_mut().zip(&source[first..]).zip(&other[first..]) {
                add_scaled(tile, factor, source);
                (0..MIN_RANK).for_each(|lane| sums[lane] += tile[lane] * other[lane]);
            }
            sums
        },
    );
    sums.iter().flatten().copied().map(f64::from).sum()
}
