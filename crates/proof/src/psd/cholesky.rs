//! The exact test.
//!
//! For any matrix `L`, with `D = λW` as computed and `R = LLᵀ + M − D`, a sign vector has
//! `vᵀMv = trace D + vᵀRv − ‖Lᵀv‖² ≤ trace D + Σ |R_ij|`. So the factorisation is not trusted: it only makes
//! `R` small. Each entry of `R` is a sum of at most `k` products and stored numbers, computed with an error
//! of at most `k·ε` times the sum of their absolute values, in any order of summation.

use squarecert_linalg::lanes::map_pieces;
use squarecert_linalg::{SparseCholesky, SparseMatrix, Stopped, factor_dense, for_each_gram_row};

use crate::ledger::{EPSILON, sum_upwards};
use crate::recipe::Matrix;
use crate::rejection::{require, required};
use crate::{Fault, Limits};

const INDEFINITE: &str = "the matrix is not positive definite";

/// Covers every underflow: fewer than 2¹²⁸ products, each off by at most 2⁻¹⁰⁷⁴.
const UNDERFLOW: f64 = 1e-250;

/// Bounds the total error of the entries of `LLᵀ`, each computed by at most `operations` additions, from the
/// ℓ¹ norms of the columns of `L`: the entries of `|L||L|ᵀ` add up to the sum of their squares.
pub fn product_error(column_norms: &[f64], operations: usize) -> f64 {
    (operations + 2) as f64 * EPSILON * column_norms.iter().map(|norm| norm * norm).sum::<f64>() + UNDERFLOW
}

pub fn dense_cholesky(matrix: &Matrix, weights: &[f32], lambda: f64, limits: &Limits) -> Result<f64, Fault> {
    let (matrix, diagonal) = operands(matrix, weights, lambda)?;
    let rows = matrix.rows();
    limits.reserve(8.0 * rows as f64 * rows as f64)?;
    let mut factor = vec![0.0; rows * rows];
    (0..rows).for_each(|row| factor[row * rows + row] = diagonal[row]);
    matrix
        .triples()
        .for_each(|(row, column, value)| factor[row * rows + column as usize] -= f64::from(value));
    require!(factor_dense(&mut factor, rows), "{INDEFINITE}");

    let mut column_norms = vec![0.0; rows];
    for (row, entries) in factor.chunks_exact(rows).enumerate() {
        column_norms.iter_mut().zip(&entries[..=row]).for_each(|(norm, entry)| *norm += entry.abs());
    }
    let mut residual = 0.0;
    for_each_gram_row(&factor, rows, &limits.deadline, |row, entries| {
        entries[row] -= diagonal[row];
        for entry in matrix.row(row).iter().filter(|entry| entry.column as usize <= row) {
            entries[entry.column as usize] += f64::from(entry.value);
        }
        residual += entries.iter().map(|entry| entry.abs()).sum::<f64>();
    })?;
    Ok(bound(matrix, &diagonal, &column_norms, residual))
}

pub fn sparse_cholesky(matrix: &Matrix, weights: &[f32], lambda: f64, limits: &Limits) -> Result<f64, Fault> {
    let (matrix, diagonal) = operands(matrix, weights, lambda)?;
    limits.reserve(64.0 * matrix.entries().len() as f64)?;
    let analysis = required(SparseCholesky::analyse(matrix), "the matrix has no sparse factor")?;
    limits.reserve(48.0 * analysis.entries() as f64)?;
    let factor = required(analysis.factor(matrix, &diagonal), INDEFINITE)?;
    let columns = factor.transposed();
    let norm = |column: usize| columns.row(column).iter().map(|entry| entry.value.abs()).sum();
    let column_norms: Vec<f64> = (0..columns.rows()).map(norm).collect();

    let pieces = map_pieces(&mut vec![(); matrix.rows()], factor.entries().len(), |first, piece| {
        // `touched` lists where `sums` may be non-zero, perhaps more than once.
        let (mut sums, mut touched, mut residual) = (vec![0.0; matrix.rows()], vec![], 0.0);
        for (row, pivot) in (first..).zip(&diagonal[first..][..piece.len()]) {
            limits.deadline.check()?;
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
    Ok(bound(matrix, &diagonal, &column_norms, pieces.into_iter().sum::<Result<f64, Stopped>>()?))
}

fn operands<'a>(
    matrix: &'a Matrix,
    weights: &[f32],
    lambda: f64,
) -> Result<(&'a SparseMatrix, Vec<f64>), Fault> {
    let stored = required(matrix.stored(), "a matrix in operator form cannot be factored")?;
    Ok((stored, weights.iter().map(|&weight| lambda * f64::from(weight)).collect()))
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
