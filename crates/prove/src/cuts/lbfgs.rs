//! Limited-memory BFGS ascent on a product of spheres. A step is followed by normalising each vector.

use std::collections::VecDeque;

use squarecert_linalg::Deadline;
use squarecert_linalg::lanes::{add_scaled, dot, map_pieces};

use crate::mixing::{MIN_RANK, Vectors};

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
    /// The inverse of each vector's rough curvature.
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

    /// The point reached, which is also the last one that `function` was evaluated at.
    pub fn ascend(
        mut self,
        function: &mut impl Smooth,
        mut point: Vectors,
        steps: usize,
        deadline: &Deadline,
    ) -> Vectors {
        let mut gradient = vec![0.0; point.flat().len()];
        let mut value = function.evaluate(&point, &mut gradient);
        let mut trial = point.clone();
        for _ in (0..steps).take_while(|_| !deadline.expired()) {
            let (mut direction, mut fall) = match self.pairs.len() {
                MEMORY => self.pairs.pop_back().map(|(a, b, _)| (a, b)).unwrap_or_default(),
                _ => (gradient.clone(), gradient.clone()),
            };
            self.direct(&gradient, &mut direction);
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
                let rank = fall.len() / self.scales.len();
                let tiles = fall.as_chunks::<MIN_RANK>().0.chunks_exact(rank / MIN_RANK).zip(self.scales);
                let size: f64 = tiles
                    .map(|(row, scale)| f64::from(scale * row.iter().map(|x| dot(x, x)).sum::<f32>()))
                    .sum();
                self.stretch = (curvature / size) as f32;
                self.pairs.push_front((direction, fall, curvature));
            }
        }
        point
    }

    /// The two-loop recursion. Each pass over the vectors also takes the inner product that the next one
    /// needs.
    fn direct(&self, gradient: &[f32], direction: &mut [f32]) {
        direction.copy_from_slice(gradient);
        let (mut factor, mut source, mut alphas) = (0.0, gradient, vec![]);
        for (moved, fall, curvature) in &self.pairs {
            let alpha = add_then_dot(direction, factor, source, moved) / curvature;
            (factor, source) = (-alpha as f32, fall);
            alphas.push(alpha);
        }
        let rank = direction.len() / self.scales.len();
        for ((row, source), scale) in
            direction.chunks_exact_mut(rank).zip(source.chunks_exact(rank)).zip(self.scales)
        {
            row.iter_mut().zip(source).for_each(|(x, y)| *x = (*x + factor * y) * scale * self.stretch);
        }
        factor = 0.0;
        for ((moved, fall, curvature), alpha) in self.pairs.iter().zip(alphas).rev() {
            let beta = add_then_dot(direction, factor, source, fall) / curvature;
            (factor, source) = ((alpha - beta) as f32, moved);
        }
        direction.iter_mut().zip(source).for_each(|(x, y)| *x += factor * y);
    }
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
