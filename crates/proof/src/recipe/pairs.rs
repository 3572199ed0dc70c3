//! The operator form on pairs of variables, whose memory follows the input and the vectors.
//!
//! A vector over pairs is read as a symmetric matrix `X` with a zero diagonal, so the monomials are `X = xxᵀ − I`.
//! Let `A_i` be symmetric with the coefficients of the quotient `q_i`, and `B` with those of the quadratic part
//! over `2(N − 2)`, where `N` counts the variables. The operator is
//!
//! ```text
//! X  ↦  Σ (s_i / 2) A_i X A_i  +  BX + XB,        without its diagonal.
//! ```
//!
//! The second part's form is the quadratic part, as `X² = (N − 2) xxᵀ + I`. The first part's form is `Σ s_i q_i²`,
//! except that it has only half of each square of a term and of each product of overlapping terms.

use std::ops::Range;

use rayon::prelude::*;
use squarecert_linalg::lanes::{CACHE_BYTES, PARALLEL_WORK, add_scaled, combine, prefetch, vectorised};
use squarecert_linalg::{Block, Deadline, SparseFiller, SparseMatrix, Stopped};
use squarecert_model::Polynomial;

use super::cauchy_schwarz::Quotients;

/// Doubles per row of a panel of `X`: enough to fill the SIMD registers, few enough for the panel to stay in cache.
const PANEL: usize = 32;

/// Slices this long on average are summed in registers. Shorter ones would spend more on mispredicted loop ends.
const LONG_SLICE: usize = 10;

pub struct PairOperator {
    quadratic: SparseMatrix,
    /// The non-empty rows of every `A_i`, in order.
    slices: SparseMatrix,
    /// For each entry of the slices: its row in its `A_i`.
    entry_rows: Vec<u32>,
    /// For each variable: its slices, each with the earlier slices of the same `A_i`, and `s_i / 2`.
    incident: Vec<Vec<(Range<u32>, f32)>>,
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
        let (mut sorted, mut lengths) = (vec![], vec![]);
        let mut incident = vec![vec![]; universe];
        for (pivot, shares) in quotients.iter() {
            let (start, first_slice) = (sorted.len(), lengths.len() as u32);
            for share in shares {
                let mut ends = share.variables();
                let (Some(a), Some(b)) = (ends.next(), ends.next()) else {
                    unreachable!("the terms are cubic")
                };
                sorted.extend([(a, b, share.coefficient), (b, a, share.coefficient)]);
            }
            sorted[start..].sort_unstable_by_key(|&(row, column, _)| (row, column));
            for slice in sorted[start..].chunk_by(|x, y| x.0 == y.0) {
                incident[slice[0].0 as usize].push((first_slice..lengths.len() as u32, 0.5 * pivot));
                lengths.push(slice.len());
            }
        }
        let mut slices = SparseFiller::new(lengths.iter().copied());
        let owners =
            lengths.iter().enumerate().flat_map(|(slice, &length)| std::iter::repeat_n(slice, length));
        owners.zip(&sorted).for_each(|(slice, &(_, column, value))| slices.push(slice, column, value));
        Self {
            quadratic: SparseMatrix::from_entries(universe, entries),
            slices: slices.finish(),
            entry_rows: sorted.iter().map(|entry| entry.0).collect(),
            incident,
        }
    }

    pub fn universe(&self) -> usize {
        self.incident.len()
    }

    pub fn add_diagonal(&self, diagonal: &mut [f64]) {
        for (variable, incident) in self.incident.iter().enumerate() {
            for (earlier, half_pivot) in incident {
                for entry in
                    self.slices.row(earlier.end as usize).iter().filter(|e| (e.column as usize) < variable)
                {
                    diagonal[first_pair(variable) + entry.column as usize] +=
                        f64::from(half_pivot * entry.value * entry.value);
                }
            }
        }
    }

    pub fn work(&self) -> f64 {
        let slice_length = self.slices.entries().len() as f64 / self.slices.rows().max(1) as f64;
        let visits: usize = self.incident.iter().flatten().map(|(earlier, _)| earlier.len()).sum();
        // The dense kernel of the quadratic part runs about four times as fast as a scattered one.
        let universe = self.universe() as f64;
        visits as f64 * slice_length
            + universe * (0.25 * self.quadratic.entries().len() as f64 + 4.0 * universe)
    }

    pub fn longest_sum(&self) -> usize {
        let slices = self.incident.iter().map(Vec::len).max().unwrap_or(0);
        let longest = self.slices.longest_row();
        (slices * longest + 2) * longest + self.quadratic.longest_row() + 8
    }

    /// Adds row `c` of `Σ (s_i/2) A_i X A_i`, up to the diagonal.
    #[inline(always)]
    fn add_sandwich_row<const W: usize>(
        &self,
        c: usize,
        square: &[[f64; W]],
        mixed: &mut [[f64; W]],
        output: &mut [[f64; W]],
        read: impl Fn(f32) -> f32 + Copy,
    ) {
        let n = self.universe();
        let row = |variable: u32| &square[variable as usize * n..][..n];
        for (position, (earlier, half_pivot)) in self.incident[c].iter().enumerate() {
            if let Some((next, _)) =
                self.incident[c].get(position + 1).filter(|_| size_of_val(square) > CACHE_BYTES)
            {
                let source = row(self.slices.row(next.end as usize)[0].column);
                self.slices.entries()[self.span(next)]
                    .iter()
                    .for_each(|entry| prefetch(source, entry.column as usize));
            }
            let (own, half_pivot) = (self.slices.row(earlier.end as usize), f64::from(read(*half_pivot)));
            // Row c of A_i X is a mix of rows of X. Forming it pays once it saves more than it costs.
            if (own.len() - 1) * earlier.len() * 4 > n {
                mixed.fill([0.0; W]);
                for entry in own {
                    let value = f64::from(read(entry.value));
                    mixed.iter_mut().zip(row(entry.column)).for_each(|(sum, x)| add_scaled(sum, value, x));
                }
                self.add_slices(earlier, half_pivot, mixed, output, read);
            } else {
                for entry in own {
                    self.add_slices(
                        earlier,
                        half_pivot * f64::from(read(entry.value)),
                        row(entry.column),
                        output,
                        read,
                    );
                }
            }
        }
    }

    /// Where these slices lie among all entries.
    #[inline(always)]
    fn span(&self, slices: &Range<u32>) -> Range<usize> {
        self.slices.start(slices.start as usize)..self.slices.start(slices.end as usize)
    }

    #[inline(always)]
    fn add_slices<const W: usize>(
        &self,
        slices: &Range<u32>,
        factor: f64,
        source: &[[f64; W]],
        output: &mut [[f64; W]],
        read: impl Fn(f32) -> f32 + Copy,
    ) {
        let span = self.span(slices);
        if span.len() < LONG_SLICE * slices.len() {
            for (entry, &row) in self.slices.entries()[span.clone()].iter().zip(&self.entry_rows[span]) {
                let value = factor * f64::from(read(entry.value));
                add_scaled(&mut output[row as usize], value, &source[entry.column as usize]);
            }
            return;
        }
        for slice in slices.start as usize..slices.end as usize {
            let sum = combine(self.slices.row(slice), source, read);
            add_scaled(&mut output[self.entry_rows[self.slices.start(slice)] as usize], factor, &sum);
        }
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
                    || operator.add_sandwich_row(c, square, mixed, output, read),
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
