//! Symmetric matrices of a few rows, stored row after row. They are inverted millions of times, where a
//! library's dispatch would cost more than the arithmetic.

/// A pivot is kept above this, so that rounding cannot make a positive definite matrix look otherwise.
const LEAST_PIVOT: f64 = 1e-12;

/// A covariance is drawn to its conditional variances as by this many rows for each column.
const PRIOR_ROWS: f64 = 0.5;

/// Its variances also grow by this over the number of rows, which keeps fewer rows than columns usable.
const RIDGE: f64 = 0.02;

/// `sum += factor · row`, over the length of the shorter.
#[inline(always)]
pub(super) fn add_scaled(sum: &mut [f64], factor: f64, row: &[f64]) {
    sum.iter_mut().zip(row).for_each(|(sum, element)| *sum += factor * element);
}

/// Inverts a positive definite matrix in place, by Gauss–Jordan. Returns the log of its determinant.
#[inline(always)]
pub(super) fn invert(matrix: &mut [f64], order: usize) -> f64 {
    let (mut logarithm, mut product) = (0.0, 1.0);
    for k in 0..order {
        let (above, rest) = matrix.split_at_mut(k * order);
        let (line, below) = rest.split_at_mut(order);
        let pivot = std::mem::replace(&mut line[k], 1.0).max(LEAST_PIVOT);
        let inverse = pivot.recip();
        line.iter_mut().for_each(|element| *element *= inverse);
        for other in above.chunks_exact_mut(order).chain(below.chunks_exact_mut(order)) {
            let factor = std::mem::take(&mut other[k]);
            add_scaled(other, -factor, line);
        }
        // One logarithm for many pivots, before their product can leave the range of doubles.
        product *= pivot;
        if k % 16 == 15 {
            logarithm += std::mem::replace(&mut product, 1.0).ln();
        }
    }
    logarithm + product.ln()
}

/// The lower triangular `L` with `LLᵀ = matrix`.
pub(super) fn cholesky(matrix: &[f64], order: usize) -> Vec<f64> {
    let mut root = vec![0.0; order * order];
    for a in 0..order {
        for b in 0..=a {
            let rest =
                matrix[a * order + b] - crate::numbers::dot(&root[a * order..][..b], &root[b * order..]);
            root[a * order + b] =
                if a == b { rest.max(LEAST_PIVOT).sqrt() } else { rest / root[b * order + b] };
        }
    }
    root
}

/// The covariance that a scatter matrix of `rows` rows suggests.
///
/// It shrinks towards each column's variance *given the others*. Shrinking towards the plain variances would
/// blur columns that determine one another.
pub(super) fn regularised(mut scatter: Vec<f64>, order: usize, rows: f64, floor: f64) -> Vec<f64> {
    let rows = rows.max(1.0);
    scatter.iter_mut().for_each(|element| *element /= rows);
    let thin = (order as f64 / rows).min(1.0);
    for variance in scatter.iter_mut().step_by(order + 1) {
        *variance += *variance * (RIDGE / rows + thin * thin * thin) + floor + 1e-10;
    }
    let mut precision = scatter.clone();
    invert(&mut precision, order);
    for at in (0..order * order).step_by(order + 1) {
        scatter[at] += PRIOR_ROWS * order as f64 / rows / precision[at];
    }
    scatter
}
