//! Dense products and factorisations in single and double precision.
//!
//! faer's routines are generic and slow to compile, so each is instantiated once, here, behind [`Dense`].

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::{evd, matmul, triangular_solve};
use faer::{Accum, Par};
pub use faer::{Mat, MatMut, MatRef};

/// Below this many multiplications, waking other threads costs more than they save.
const PARALLEL_WORK: usize = 1 << 22;

/// An eigendecomposition synchronises at every column, so threads help only from this order on.
const PARALLEL_EIGEN_ORDER: usize = 768;

/// The eigenvalues of a symmetric matrix in increasing order, and its eigenvectors as columns.
#[derive(Clone, Debug)]
pub struct Eigen<T> {
    /// The eigenvalues, increasing.
    pub values: Vec<T>,
    /// Column `k` is the unit eigenvector of `values[k]`.
    pub vectors: Mat<T>,
}

/// Dense linear algebra over `f32` or `f64`, as in `f64::symmetric_eigen(matrix)`.
pub trait Dense: Sized {
    /// `out = scale · left · right`.
    fn multiply(out: MatMut<'_, Self>, left: MatRef<'_, Self>, right: MatRef<'_, Self>, scale: Self);

    /// `out += scale · left · right`.
    fn multiply_add(out: MatMut<'_, Self>, left: MatRef<'_, Self>, right: MatRef<'_, Self>, scale: Self);

    /// Writes only the lower triangle of `left · right`, diagonal included.
    fn multiply_lower(out: MatMut<'_, Self>, left: MatRef<'_, Self>, right: MatRef<'_, Self>);

    /// Decomposes the symmetric matrix with this lower triangle. `None` if an entry is not finite.
    fn symmetric_eigen(lower: MatRef<'_, Self>) -> Option<Eigen<Self>>;

    /// Replaces a lower triangle by its Cholesky factor. False, leaving rubbish, unless positive definite.
    fn cholesky(lower: MatMut<'_, Self>) -> bool;

    /// `right = lower⁻¹ · right`, reading only the lower triangle.
    fn solve_lower(lower: MatRef<'_, Self>, right: MatMut<'_, Self>);

    /// `left · right` as a new matrix.
    fn product(left: MatRef<'_, Self>, right: MatRef<'_, Self>) -> Mat<Self>;
}

fn threads_if(worthwhile: bool) -> Par {
    if worthwhile && rayon::current_num_threads() > 1 { Par::rayon(0) } else { Par::Seq }
}

fn threads_for<T>(left: MatRef<'_, T>, columns: usize) -> Par {
    threads_if(left.nrows().saturating_mul(left.ncols()).saturating_mul(columns) >= PARALLEL_WORK)
}

macro_rules! implement_dense {
    ($real:ty) => {
        impl Dense for $real {
            fn multiply(out: MatMut<'_, Self>, left: MatRef<'_, Self>, right: MatRef<'_, Self>, scale: Self) {
                matmul::matmul(out, Accum::Replace, left, right, scale, threads_for(left, right.ncols()));
            }

            fn multiply_add(
                out: MatMut<'_, Self>,
                left: MatRef<'_, Self>,
                right: MatRef<'_, Self>,
                scale: Self,
            ) {
                matmul::matmul(out, Accum::Add, left, right, scale, threads_for(left, right.ncols()));
            }

            fn multiply_lower(out: MatMut<'_, Self>, left: MatRef<'_, Self>, right: MatRef<'_, Self>) {
                let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
                let threads = threads_for(left, right.ncols());
                triangular::matmul(out, lower, Accum::Replace, left, full, right, full, 1.0, threads);
            }

            fn symmetric_eigen(lower: MatRef<'_, Self>) -> Option<Eigen<Self>> {
                let order = lower.nrows();
                if (0..order).any(|column| (column..order).any(|row| !lower[(row, column)].is_finite())) {
                    return None;
                }
                let threads = threads_if(order >= PARALLEL_EIGEN_ORDER);
                let wanted = evd::ComputeEigenvectors::Yes;
                let scratch =
                    evd::self_adjoint_evd_scratch::<Self>(order, wanted, threads, Default::default());
                let (mut values, mut vectors) = (vec![0.0; order], Mat::zeros(order, order));
                evd::self_adjoint_evd(
                    lower,
                    faer::ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
                    Some(vectors.as_mut()),
                    threads,
                    MemStack::new(&mut MemBuffer::new(scratch)),
                    Default::default(),
                )
                .ok()?;
                Some(Eigen { values, vectors })
            }

            fn cholesky(lower: MatMut<'_, Self>) -> bool {
                let threads = threads_for(lower.as_ref(), lower.ncols() / 8);
                let scratch =
                    llt::cholesky_in_place_scratch::<Self>(lower.nrows(), threads, Default::default());
                let mut buffer = MemBuffer::new(scratch);
                let stack = MemStack::new(&mut buffer);
                llt::cholesky_in_place(lower, Default::default(), threads, stack, Default::default()).is_ok()
            }

            fn solve_lower(lower: MatRef<'_, Self>, right: MatMut<'_, Self>) {
                let threads = threads_for(lower, right.ncols());
                triangular_solve::solve_lower_triangular_in_place(lower, right, threads);
            }

            fn product(left: MatRef<'_, Self>, right: MatRef<'_, Self>) -> Mat<Self> {
                let mut out = Mat::zeros(left.nrows(), right.ncols());
                Self::multiply(out.as_mut(), left, right, 1.0);
                out
            }
        }
    };
}

implement_dense!(f32);
implement_dense!(f64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_its_known_spectrum() {
        let path = Mat::from_fn(9, 9, |row, column| if row == column + 1 { 1.0 } else { 0.0 });
        let eigen = f64::symmetric_eigen(path.as_ref()).unwrap();
        for (k, value) in eigen.values.iter().enumerate() {
            let angle = (9 - k) as f64 * std::f64::consts::PI / 10.0;
            assert!((value - 2.0 * angle.cos()).abs() < 1e-12);
            assert!((eigen.vectors[(0, k)].abs() - angle.sin() / 5f64.sqrt()).abs() < 1e-12);
        }
        assert!(f64::symmetric_eigen(Mat::from_fn(2, 2, |_, _| f64::NAN).as_ref()).is_none());
    }

    #[test]
    fn cholesky_undoes_a_product_and_refuses_an_indefinite_matrix() {
        let factor =
            Mat::from_fn(3, 3, |row, column| if row >= column { (row + column + 1) as f32 } else { 0.0 });
        let mut square = Mat::zeros(3, 3);
        f32::multiply_lower(square.as_mut(), factor.as_ref(), factor.transpose());
        assert!(f32::cholesky(square.as_mut()));
        assert!((0..3).all(|row| (0..=row).all(|column| square[(row, column)] == factor[(row, column)])));
        assert!(!f32::cholesky(
            Mat::from_fn(2, 2, |row, column| (1 + row - column.min(row)) as f32).as_mut()
        ));
    }
}
