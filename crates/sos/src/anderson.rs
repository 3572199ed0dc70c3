//! Anderson acceleration: jumps to the mixture of recent states that is predicted to move least.
//!
//! It sees only every few steps of the splitting. That filters out the fast oscillations, so a short memory
//! captures the slow drift, and its passes over the stored states cost little beside the steps in between.

use std::collections::VecDeque;

use rayon::prelude::*;
use squarecert_linalg::{Dense, Mat};

use crate::symmetric::{Symmetric, sum_over_pairs};

/// The states remembered. Each costs as much memory as one matrix.
const MEMORY: usize = 4;

/// Damps the jump when the remembered moves are nearly dependent.
const RIDGE: f64 = 1e-3;

/// Entries per piece of a parallel pass. Single precision can sum this many.
const PIECE: usize = 1 << 15;

/// A state, and the move that led to it, as packed lower triangles.
struct Stride {
    end: Vec<f32>,
    moved: Vec<f32>,
    /// The inner products of `moved` with itself and with each older move, newest first.
    products: Vec<f64>,
}

#[derive(Default)]
pub(crate) struct Anderson {
    /// Where the current stride began. Empty before the first.
    start: Vec<f32>,
    /// Newest first.
    strides: VecDeque<Stride>,
}

impl Anderson {
    /// Ends a stride at `state` and begins the next one. Returns whether it replaced `state` by a better
    /// start.
    pub fn accelerate(&mut self, state: &mut Symmetric) -> bool {
        let end = state.packed();
        let mut moved = std::mem::replace(&mut self.start, end.clone());
        if moved.is_empty() {
            return false;
        }
        moved.iter_mut().zip(&end).for_each(|(start, end)| *start = end - *start);
        self.strides.truncate(MEMORY - 1);
        let moves = [&moved].into_iter().chain(self.strides.iter().map(|stride| &stride.moved));
        let products: Vec<f64> = moves.map(|other| dot(&moved, other)).collect();
        // Plain steps never lengthen the move, so the last jump misled.
        if self.strides.front().is_some_and(|last| products[0] > last.products[0]) {
            self.strides.clear();
        }
        self.strides.push_front(Stride { end, moved, products });
        let Some(weights) = self.weights() else { return false };
        let strides = &self.strides;
        self.start.par_chunks_mut(PIECE).enumerate().for_each(|(piece, start)| {
            let newest = &strides[0].end[piece * PIECE..];
            for (stride, &weight) in strides.iter().skip(1).zip(&weights) {
                let ends = stride.end[piece * PIECE..].iter().zip(newest);
                start.iter_mut().zip(ends).for_each(|(entry, (old, new))| *entry += weight * (old - new));
            }
        });
        state.unpack(&self.start);
        true
    }

    /// The `γ` that minimise `‖g₀ + Σ γ_i (g_i − g₀)‖`, where `g₀` is the newest move.
    fn weights(&self) -> Option<Vec<f32>> {
        let product = |i: usize, j: usize| self.strides[i.min(j)].products[i.abs_diff(j)];
        let older = Some(self.strides.len() - 1).filter(|&older| older > 0)?;
        let mut normal = Mat::from_fn(older, older, |i, j| {
            let ridge = if i == j { RIDGE * product(0, 0) } else { 0.0 };
            product(i + 1, j + 1) - product(i + 1, 0) - product(j + 1, 0) + product(0, 0) + ridge
        });
        let mut weights = Mat::from_fn(older, 1, |i, _| product(0, 0) - product(i + 1, 0));
        f64::cholesky(normal.as_mut()).then(|| {
            f64::solve_lower(normal.as_ref(), weights.as_mut());
            // Reversing both orders turns the upper triangle of the transpose into a lower one.
            f64::solve_lower(normal.transpose().reverse_rows_and_cols(), weights.as_mut().reverse_rows_mut());
            weights.col_as_slice(0).iter().map(|&weight| weight as f32).collect()
        })
    }
}

fn dot(left: &[f32], right: &[f32]) -> f64 {
    let pieces = left.par_chunks(PIECE).zip(right.par_chunks(PIECE));
    let sums = pieces.map(|(left, right)| f64::from(sum_over_pairs(left, right, |x, y| x * y)));
    sums.collect::<Vec<_>>().iter().sum()
}
