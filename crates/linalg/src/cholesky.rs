//! Cholesky factors, dense and sparse, and the products that let a caller verify them.

use faer::dyn_stack::{MemBuffer, MemStack};

use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::supernodal::{SupernodalLltRef, SymbolicSupernodalCholesky};
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholesky, SymbolicCholeskyRaw, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMat, Triplet};
use faer::{MatMut, MatRef, Par, Side};

use crate::{Deadline, Dense, SparseMatrix, Stopped};

/// Rows per tile of a Gram product: large enough to run near peak, small enough to skip the factor's zeros.
const TILE: usize = 256;

/// Rows that a factorisation updates between looks at the clock.
const BATCH: usize = 8 * TILE;

/// The memory of a dense factor and of [`for_each_gram_row`] on it.
pub fn dense_cholesky_bytes(rows: usize) -> f64 {
    8.0 * rows as f64 * (rows + TILE.min(rows)) as f64
}

/// Replaces the lower triangle of a row-major symmetric matrix by its Cholesky factor, and the rest by zeros.
/// Returns false, leaving rubbish, if a pivot is not positive. It goes by panels of columns, since faer's
/// routine cannot be interrupted.
pub fn factor_dense(matrix: &mut [f64], rows: usize, deadline: &Deadline) -> Result<bool, Stopped> {
    for left in (0..rows).step_by(TILE) {
        let width = TILE.min(rows - left);
        let lower = MatMut::from_row_major_slice_mut(&mut matrix[left * rows..], rows - left, rows);
        let (done, rest) = lower.split_at_col_mut(left);
        let (done, panel) = (done.as_ref(), rest.subcols_mut(0, width));
        let (mut corner, mut below) = panel.split_at_row_mut(width);
        let beside = done.subrows(0, width);
        f64::multiply_add(corner.as_mut(), beside, beside.transpose(), -1.0);
        if !f64::cholesky(corner.as_mut()) {
            return Ok(false);
        }
        for top in (0..below.nrows()).step_by(BATCH) {
            deadline.check()?;
            let height = BATCH.min(below.nrows() - top);
            let mut batch = below.as_mut().subrows_mut(top, height);
            f64::multiply_add(batch.as_mut(), done.subrows(width + top, height), beside.transpose(), -1.0);
            f64::solve_lower(corner.as_ref(), batch.transpose_mut());
        }
    }
    (0..rows).for_each(|row| matrix[row * rows..][row + 1..rows].fill(0.0));
    Ok(true)
}

/// Calls `visit(i, G[i][..=i])` for each row of `G = LLᵀ`, where `L` is row-major with `columns` columns and
/// zeros above its diagonal. Each entry is an ordinary floating-point inner product, summed in some order.
pub fn for_each_gram_row(
    factor: &[f64],
    columns: usize,
    deadline: &Deadline,
    mut visit: impl FnMut(usize, &mut [f64]),
) -> Result<(), Stopped> {
    let rows = factor.len().checked_div(columns).unwrap_or(0);
    let mut strip = vec![0.0; TILE.min(rows) * rows];
    for top in (0..rows).step_by(TILE) {
        deadline.check()?;
        let height = TILE.min(rows - top);
        fill_strip(factor, columns, top, &mut strip[..height * (top + height)], height);
        for (row, entries) in (top..).zip(strip.chunks_exact_mut(top + height).take(height)) {
            visit(row, &mut entries[..=row]);
        }
    }
    Ok(())
}

fn fill_strip(factor: &[f64], columns: usize, top: usize, strip: &mut [f64], height: usize) {
    let factor = MatRef::from_row_major_slice(factor, factor.len() / columns, columns);
    let mut strip = MatMut::from_row_major_slice_mut(strip, height, top + height);
    for left in (0..top + height).step_by(TILE) {
        let width = TILE.min(top + height - left);
        let depth = columns.min(left + width);
        f64::multiply(
            strip.as_mut().subcols_mut(left, width),
            factor.submatrix(top, 0, height, depth),
            factor.submatrix(left, 0, width, depth).transpose(),
            1.0,
        );
    }
}

/// A fill-reducing order for the matrices `diagonal − M`, and the pattern of their factor.
pub struct SparseCholesky(SymbolicCholesky<usize>);

impl SparseCholesky {
    /// About the memory that ordering a matrix takes, and handing it to a factorisation.
    pub fn analysis_bytes(matrix: &SparseMatrix) -> f64 {
        (64 * matrix.entries().len() + 256 * matrix.rows()) as f64
    }

    /// Analyses a symmetric `M`. `None` if it is diagonal, or if the factor would not fit in memory.
    pub fn analyse(matrix: &SparseMatrix) -> Option<Self> {
        let params = CholeskySymbolicParams {
            supernodal_flop_ratio_threshold: SupernodalThreshold::FORCE_SUPERNODAL,
            ..Default::default()
        };
        let pattern = upper_triangle(matrix, &vec![1.0; matrix.rows()])?;
        let analysis =
            factorize_symbolic_cholesky(pattern.symbolic(), Side::Upper, SymmetricOrdering::Amd, params)
                .ok()?;
        matches!(analysis.raw(), SymbolicCholeskyRaw::Supernodal(_)).then_some(Self(analysis))
    }

    /// The number of stored entries of the factor.
    pub fn entries(&self) -> usize {
        self.0.len_val()
    }

    /// About how many multiply-adds the product of the factor with its transpose takes.
    pub fn work(&self) -> f64 {
        let nodes = self.supernodes();
        let heights = (0..nodes.n_supernodes()).flat_map(|node| {
            let (width, below) =
                (nodes.supernode_end()[node] - nodes.supernode_begin()[node], nodes.supernode(node));
            (1..=width).map(move |within| (within + below.pattern().len()) as f64)
        });
        heights.map(|height| 0.5 * height * height).sum()
    }

    /// An `F` with `FFᵀ ≈ diagonal − M`, its rows in the order of `M`'s. `None` if a pivot is not positive.
    pub fn factor(&self, matrix: &SparseMatrix, diagonal: &[f64]) -> Option<SparseMatrix<f64>> {
        let (input, par) = (upper_triangle(matrix, diagonal)?, Par::Seq);
        let mut values = vec![0.0; self.entries()];
        let mut memory =
            MemBuffer::try_new(self.0.factorize_numeric_llt_scratch::<f64>(par, Default::default())).ok()?;
        let stack = MemStack::new(&mut memory);
        (self.0)
            .factorize_numeric_llt(
                &mut values,
                input.as_ref(),
                Side::Upper,
                Default::default(),
                par,
                stack,
                Default::default(),
            )
            .ok()?;
        let (nodes, original) = (self.supernodes(), self.0.perm()?.arrays().0);
        let factor = SupernodalLltRef::new(nodes, &values);
        let entries = (0..nodes.n_supernodes()).flat_map(|node| {
            let node = factor.supernode(node);
            let (start, block) = (node.start(), node.val());
            let row_of =
                move |i: usize| i.checked_sub(block.ncols()).map_or(start + i, |below| node.pattern()[below]);
            (0..block.ncols()).flat_map(move |j| {
                (j..block.nrows()).map(move |i| (original[row_of(i)], (start + j) as u32, block[(i, j)]))
            })
        });
        Some(SparseMatrix::from_entries(matrix.rows(), entries.filter(|entry| entry.2 != 0.0)))
    }

    fn supernodes(&self) -> &SymbolicSupernodalCholesky<usize> {
        match self.0.raw() {
            SymbolicCholeskyRaw::Supernodal(nodes) => nodes,
            SymbolicCholeskyRaw::Simplicial(_) => unreachable!("only supernodal analyses are kept"),
        }
    }
}

fn upper_triangle(matrix: &SparseMatrix, diagonal: &[f64]) -> Option<SparseColMat<usize, f64>> {
    let off_diagonal = matrix.triples().filter(|&(row, column, _)| column as usize <= row);
    let triplets: Vec<_> = (off_diagonal
        .map(|(row, column, value)| Triplet::new(column as usize, row, -f64::from(value))))
    .chain(diagonal.iter().enumerate().map(|(row, &value)| Triplet::new(row, row, value)))
    .collect();
    SparseColMat::try_new_from_triplets(matrix.rows(), matrix.rows(), &triplets).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A cycle with chords, and a diagonal that dominates it.
    fn example(rows: usize) -> (SparseMatrix, Vec<f64>) {
        let edges = (0..rows).flat_map(|i| [(i, (i + 1) % rows, 1.0), (i, (i + 17) % rows, -0.5)]);
        let entries = edges.flat_map(|(i, j, value)| [(i, j as u32, value), (j, i as u32, value)]);
        (SparseMatrix::from_entries(rows, entries), vec![3.5; rows])
    }

    fn dense(matrix: &SparseMatrix, diagonal: &[f64]) -> Vec<f64> {
        let rows = matrix.rows();
        let mut dense = vec![0.0; rows * rows];
        (0..rows).for_each(|i| dense[i * rows + i] = diagonal[i]);
        matrix.triples().for_each(|(i, j, value)| dense[i * rows + j as usize] -= f64::from(value));
        dense
    }

    #[test]
    fn the_dense_factor_multiplies_back_across_tiles() {
        let rows = 2 * TILE + 9;
        let (matrix, diagonal) = example(rows);
        let expected = dense(&matrix, &diagonal);
        let mut factor = expected.clone();
        assert_eq!(factor_dense(&mut expected.clone(), rows, &Deadline::after(0.0)), Err(Stopped));
        assert_eq!(factor_dense(&mut factor, rows, &Deadline::never()), Ok(true));
        let mut seen = 0;
        for_each_gram_row(&factor, rows, &Deadline::never(), |i, row| {
            seen += row.iter().zip(&expected[i * rows..]).filter(|(a, b)| (*a - *b).abs() < 1e-12).count();
        })
        .unwrap();
        assert_eq!(seen, rows * (rows + 1) / 2);
    }

    #[test]
    fn the_sparse_factor_multiplies_back_and_refuses_an_indefinite_matrix() {
        let rows = 90;
        let (matrix, diagonal) = example(rows);
        let analysis = SparseCholesky::analyse(&matrix).unwrap();
        let columns = analysis.factor(&matrix, &diagonal).unwrap().transposed();
        let mut residual = dense(&matrix, &diagonal);
        for column in (0..rows).map(|k| columns.row(k)) {
            for (a, b) in column.iter().flat_map(|a| column.iter().map(move |b| (a, b))) {
                residual[a.column as usize * rows + b.column as usize] -= a.value * b.value;
            }
        }
        assert!(residual.iter().all(|entry| entry.abs() < 1e-12));
        assert!(analysis.factor(&matrix, &vec![1.0; rows]).is_none());
    }
}
