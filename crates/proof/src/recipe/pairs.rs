//! The operator form on pairs of variables, whose memory follows the input and the vectors.
//!
//! A vector over pairs is read as a symmetric matrix `X` with a zero diagonal, so the monomials are
//! `X = xxᵀ − I`. Let `A_i` be symmetric with the coefficients of the quotient `q_i`, and `B` with those of
//! the quadratic part over `2(N − 2)`, where `N` counts the variables. The operator is
//!
//! ```text
//! X  ↦  Σ (s_i / 2) A_i X A_i  +  BX + XB,        without its diagonal.
//! ```
//!
//! The second part's form is the quadratic part, as `X² = (N − 2) xxᵀ + I`. The first part's form is
//! `Σ s_i q_i²`, except that it has only half of each square of a term and of each product of overlapping
//! terms.

use rayon::prelude::*;
use squarecert_linalg::lanes::{PARALLEL_WORK, add_scaled, combine, vectorised};
use squarecert_linalg::{Block, Deadline, SparseMatrix, Stopped};
use squarecert_model::Polynomial;

use super::cauchy_schwarz::Quotients;
use super::sandwich::Sandwich;

/// Doubles per row of a panel of `X`: enough to fill the SIMD registers, few enough for the panel to stay in
/// cache.
const PANEL: usize = 32;

pub struct PairOperator {
    quadratic: SparseMatrix,
    sandwich: Sandwich,
}

/// The index of the first pair whose larger variable is this one.
#[inline(always)]
fn first_pair(variable: usize) -> usize {
    variable * variable.saturating_sub(1) / 2
}

impl PairOperator {
    /// Linear terms pair with the last variable of the universe.
    pub fn new(quadratic: &Polynomial<f64>, quotients: &Quotients, universe: usize) -> Self {
        let entries = quadratic.terms().flat_map(|(monomial, coefficient)| {
            let (a, b) = (monomial[0], monomial.get(1).copied().unwrap_or(universe as u32 - 1));
            let value = (coefficient / (2 * (universe - 2)) as f64) as f32;
            [(a as usize, b, value), (b as usize, a, value)]
        });
        Self {
            quadratic: SparseMatrix::from_entries(universe, entries),
            sandwich: Sandwich::new(quotients, universe),
        }
    }

    /// At least the memory that [`new`](Self::new) takes.
    pub fn bytes_for(quadratic: &Polynomial<f64>, quotients: &Quotients, universe: usize) -> f64 {
        (16 * quadratic.term_count() + 24 * universe) as f64 + Sandwich::bytes_for(quotients, universe)
    }

    pub fn bytes(&self) -> f64 {
        self.quadratic.bytes() + self.sandwich.bytes()
    }

    pub fn universe(&self) -> usize {
        self.quadratic.rows()
    }

    pub fn add_diagonal(&self, diagonal: &mut [f64]) {
        for c in 0..self.universe() {
            self.sandwich.add_diagonal_row(c, &mut diagonal[first_pair(c)..][..c]);
        }
    }

    pub fn work(&self) -> f64 {
        // The dense kernel of the quadratic part runs about four times as fast as a scattered one.
        let universe = self.universe() as f64;
        self.sandwich.work() + universe * (0.25 * self.quadratic.entries().len() as f64 + 4.0 * universe)
    }

    pub fn longest_sum(&self) -> usize {
        self.sandwich.longest_sum() + self.quadratic.longest_row() + 8
    }
}

/// An operator with room for `X` as a full square.
pub struct Workspace<'a, const W: usize> {
    operator: &'a PairOperator,
    square: Block<f64, W>,
    /// The fewest rows or panels that a thread takes, with one buffer: all of them if the operator is small.
    grain: usize,
}

impl<'a, const W: usize> Workspace<'a, W> {
    /// Rows of `X` per panel.
    const HEIGHT: usize = PANEL / W;

    pub fn bytes(universe: usize) -> f64 {
        8.0 * W as f64 * (universe as f64).powi(2)
    }

    pub fn new(operator: &'a PairOperator) -> Self {
        let grain = if operator.work() < PARALLEL_WORK as f64 {
            operator.universe()
        } else {
            1 + operator.universe() / 128
        };
        Self { operator, square: Block::zeros(operator.universe().pow(2)), grain }
    }

    pub fn add_product(
        &mut self,
        vectors: &[[f64; W]],
        mut product: &mut [[f64; W]],
        read: impl Fn(f32) -> f32 + Copy + Sync,
        deadline: &Deadline,
    ) -> Result<(), Stopped> {
        let (operator, n) = (self.operator, self.operator.universe());
        let mut outputs: Vec<&mut [[f64; W]]> = (0..n).filter_map(|c| product.split_off_mut(..c)).collect();
        self.unpack(vectors);
        let square = &*self.square;
        outputs.par_iter_mut().with_min_len(self.grain).enumerate().try_for_each_init(
            || Block::zeros(n),
            |mixed, (c, output)| {
                vectorised(
                    #[inline(always)]
                    || operator.sandwich.add_row(c, square, mixed, output, read),
                );
                deadline.check()
            },
        )?;
        if operator.quadratic.entries().is_empty() {
            return Ok(());
        }
        self.multiply_by_quadratic(read, deadline)?;
        let square = &*self.square;
        outputs.par_chunks_mut(Self::HEIGHT).with_min_len(self.grain).enumerate().for_each(
            |(panel, outputs)| {
                let top = panel * Self::HEIGHT;
                for a in 0..top + outputs.len() {
                    for (c, output) in (top..).zip(outputs.iter_mut()).filter(|&(c, _)| a < c) {
                        add_scaled(&mut output[a], 1.0, &square[a * n + c]);
                        add_scaled(&mut output[a], 1.0, &square[c * n + a]);
                    }
                }
            },
        );
        Ok(())
    }

    fn unpack(&mut self, vectors: &[[f64; W]]) {
        let n = self.operator.universe();
        self.square.par_chunks_mut(Self::HEIGHT * n).with_min_len(self.grain).enumerate().for_each(
            |(panel, rows)| {
                let (top, height) = (panel * Self::HEIGHT, rows.len() / n);
                for (c, row) in (top..).zip(rows.chunks_exact_mut(n)) {
                    row[..c].copy_from_slice(&vectors[first_pair(c)..][..c]);
                    row[c] = [0.0; W];
                }
                for a in top + 1..n {
                    for (offset, pair) in vectors[first_pair(a)..][top..a].iter().take(height).enumerate() {
                        rows[offset * n + a] = *pair;
                    }
                }
            },
        );
    }

    /// Replaces `X` by `XB`, a panel of rows at a time.
    fn multiply_by_quadratic(
        &mut self,
        read: impl Fn(f32) -> f32 + Copy + Sync,
        deadline: &Deadline,
    ) -> Result<(), Stopped> {
        let (quadratic, n) = (&self.operator.quadratic, self.operator.universe());
        self.square.par_chunks_mut(Self::HEIGHT * n).with_min_len(self.grain).try_for_each_init(
            || Block::<f64, PANEL>::zeros(n),
            |panel, rows| {
                vectorised(
                    #[inline(always)]
                    || {
                        for (column, lanes) in panel.iter_mut().enumerate() {
                            let sources = rows[column..].iter().step_by(n);
                            lanes
                                .as_chunks_mut()
                                .0
                                .iter_mut()
                                .zip(sources)
                                .for_each(|(slot, source)| *slot = *source);
                        }
                        for column in 0..n {
                            let lanes = combine(quadratic.row(column), panel, read);
                            let slots = rows[column..].iter_mut().step_by(n);
                            slots.zip(lanes.as_chunks().0).for_each(|(slot, result)| *slot = *result);
                        }
                    },
                );
                deadline.check()
            },
        )
    }
}
