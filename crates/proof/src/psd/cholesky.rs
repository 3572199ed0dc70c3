//! The exact test.
//!
//! For any matrix `L`, with a diagonal `D` and `R = LLᵀ + M − D`, a sign vector has
//! `vᵀMv = trace D + vᵀRv − ‖Lᵀv‖² ≤ trace D + Σ |R_ij|`. So the factorisation is not trusted: it only makes
//! `R` small. Each entry of `R` is a sum of at most `k` products and stored numbers, computed with an error
//! of at most `k·ε` times the sum of their absolute values, in any order of summation.
//!
//! That order depends on the processor, and so do the last bits of this bound and, at the very edge, whether
//! a factor is found. [`Charge`] keeps both out of the verdict.

use squarecert_linalg::lanes::map_pieces;
use squarecert_linalg::{
    Deadline, SparseCholesky, SparseMatrix, Stopped, dense_cholesky_bytes, factor_dense, for_each_gram_row,
};

use crate::Fault;
use crate::ledger::{EPSILON, sum_upwards};
use crate::memory::Budget;
use crate::recipe::Matrix;
use crate::rejection::{require, required};

const INDEFINITE: &str = "the matrix is not positive definite";

/// Covers every underflow: fewer than 2¹²⁸ products, each off by at most 2⁻¹⁰⁷⁴.
const UNDERFLOW: f64 = 1e-250;

/// What a step is charged for rounding, as a share of `λ·trace W`. Errors grow at worst as `rows²·ε`, and in
/// practice far more slowly.
const ALLOWANCE: f64 = 1.0 / (1 << 23) as f64;

/// The part of the allowance that the errors of a prover may take, and that the checker adds to the diagonal.
const MARGIN: f64 = 0.25 * ALLOWANCE;

/// How a step pays for rounding.
#[derive(Clone, Copy)]
pub enum Charge {
    /// The error as computed, which the claims of stored proofs rely on.
    Computed,
    /// The allowance. A prover must factor `λW − M` itself, and stay well within it.
    Prover,
    /// The allowance. The checker raises the diagonal a little, so that what had a factor on one processor
    /// has one on every other.
    Checker,
}

impl Charge {
    /// The same, or the computed error in a proof of version 1.
    pub fn in_version(self, version: u32) -> Self {
        if version == 1 { Self::Computed } else { self }
    }
}

/// Bounds the total error of the entries of `LLᵀ`, each computed by at most `operations` additions, from the
/// ℓ¹ norms of the columns of `L`: the entries of `|L||L|ᵀ` add up to the sum of their squares.
pub fn product_error(column_norms: &[f64], operations: usize) -> f64 {
    (operations + 2) as f64 * EPSILON * column_norms.iter().map(|norm| norm * norm).sum::<f64>() + UNDERFLOW
}

/// Factors `diagonal − M`, and bounds `vᵀMv` by way of that factor.
pub type Factoring = fn(&SparseMatrix, &[f64], &Budget) -> Result<f64, Fault>;

pub fn cholesky(
    factoring: Factoring,
    matrix: &Matrix,
    weights: &[f32],
    lambda: f64,
    charge: Charge,
    budget: &Budget,
) -> Result<f64, Fault> {
    let stored = required(matrix.stored(), "a matrix in operator form cannot be factored")?;
    let budget = budget.holding(matrix.bytes() + 8.0 * weights.len() as f64)?;
    let diagonal = |lambda: f64| weights.iter().map(move |&weight| lambda * f64::from(weight));
    let (shift, tolerance) = match charge {
        Charge::Computed => return factoring(stored, &diagonal(lambda).collect::<Vec<_>>(), &budget),
        Charge::Prover => (0.0, MARGIN),
        Charge::Checker => (MARGIN, ALLOWANCE),
    };
    let computed = factoring(stored, &diagonal(lambda * (1.0 + shift)).collect::<Vec<_>>(), &budget)?;
    let trace = sum_upwards(diagonal(lambda));
    require!(computed <= trace * (1.0 + tolerance), "rounding errors are larger than their allowance");
    Ok(trace * (1.0 + ALLOWANCE))
}

pub fn dense(matrix: &SparseMatrix, diagonal: &[f64], budget: &Budget) -> Result<f64, Fault> {
    let rows = matrix.rows();
    budget.reserve(dense_cholesky_bytes(rows))?;
    let mut factor = vec![0.0; rows * rows];
    (0..rows).for_each(|row| factor[row * rows + row] = diagonal[row]);
    matrix
        .triples()
        .for_each(|(row, column, value)| factor[row * rows + column as usize] -= f64::from(value));
    require!(factor_dense(&mut factor, rows, &budget.deadline)?, "{INDEFINITE}");
    Ok(dense_bound(matrix, diagonal, &factor, &budget.deadline)?)
}

/// For any row-major factor with zeros above its diagonal.
fn dense_bound(
    matrix: &SparseMatrix,
    diagonal: &[f64],
    factor: &[f64],
    deadline: &Deadline,
) -> Result<f64, Stopped> {
    let rows = matrix.rows();
    let mut column_norms = vec![0.0; rows];
    for entries in factor.chunks_exact(rows) {
        column_norms.iter_mut().zip(entries).for_each(|(norm, entry)| *norm += entry.abs());
    }
    let mut residual = 0.0;
    for_each_gram_row(factor, rows, deadline, |row, entries| {
        entries[row] -= diagonal[row];
        for entry in matrix.row(row).iter().filter(|entry| entry.column as usize <= row) {
            entries[entry.column as usize] += f64::from(entry.value);
        }
        residual += entries.iter().map(|entry| entry.abs()).sum::<f64>();
    })?;
    Ok(bound(matrix, diagonal, &column_norms, residual))
}

pub fn sparse(matrix: &SparseMatrix, diagonal: &[f64], budget: &Budget) -> Result<f64, Fault> {
    let budget = budget.holding(SparseCholesky::analysis_bytes(matrix))?;
    let analysis = required(SparseCholesky::analyse(matrix), "the matrix has no sparse factor")?;
    let sums = 16 * matrix.rows() * rayon::current_num_threads();
    budget.reserve(48.0 * analysis.entries() as f64 + sums as f64)?;
    let factor = required(analysis.factor(matrix, diagonal), INDEFINITE)?;
    Ok(sparse_bound(matrix, diagonal, &factor, &budget.deadline)?)
}

/// For any square factor.
fn sparse_bound(
    matrix: &SparseMatrix,
    diagonal: &[f64],
    factor: &SparseMatrix<f64>,
    deadline: &Deadline,
) -> Result<f64, Stopped> {
    let columns = factor.transposed();
    let norm = |column: usize| columns.row(column).iter().map(|entry| entry.value.abs()).sum();
    let column_norms: Vec<f64> = (0..columns.rows()).map(norm).collect();

    let pieces = map_pieces(&mut vec![(); matrix.rows()], factor.entries().len(), |first, piece| {
        // `touched` lists where `sums` may be non-zero, perhaps more than once.
        let (mut sums, mut touched, mut residual) = (vec![0.0; matrix.rows()], vec![], 0.0);
        for (row, pivot) in (first..).zip(&diagonal[first..][..piece.len()]) {
            deadline.check()?;
            let mut add = |column: u32, value: f64| {
                let sum = &mut sums[column as usize];
                if *sum == 0.0 {
                    touched.push(column as usize);
                }
                *sum += value;
            };
            for left in factor.row(row) {
                // The transpose has sorted rows, so this is the lower triangle.
                let lower =
                    columns.row(left.column as usize).iter().take_while(|right| right.column as usize <= row);
                lower.for_each(|right| add(right.column, left.value * right.value));
            }
            add(row as u32, -pivot);
            let lower = matrix.row(row).iter().filter(|entry| entry.column as usize <= row);
            lower.for_each(|entry| add(entry.column, entry.value.into()));
            residual += touched.drain(..).map(|column| std::mem::take(&mut sums[column]).abs()).sum::<f64>();
        }
        Ok(residual)
    });
    Ok(bound(matrix, diagonal, &column_norms, pieces.into_iter().sum::<Result<f64, Stopped>>()?))
}

/// `trace D + Σ |R_ij|`, given the computed sum over the lower triangle of `R`.
fn bound(matrix: &SparseMatrix, diagonal: &[f64], column_norms: &[f64], lower_residual: f64) -> f64 {
    let trace = sum_upwards(diagonal.iter().copied());
    let stored: f64 = matrix.entries().iter().map(|entry| f64::from(entry.value.abs())).sum();
    let operations = matrix.rows() + matrix.longest_row() + 2;
    // Twice for the other triangle, and the third time for the rounding of the sum.
    let residual = 3.0 * lower_residual;
    let errors = product_error(column_norms, operations) + operations as f64 * EPSILON * (stored + trace);
    sum_upwards([trace, residual, errors].into_iter())
}

#[cfg(test)]
mod tests;
