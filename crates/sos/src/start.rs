//! The first iterate: the spectral certificate.
//!
//! Spreading each term evenly over its class is already the spectral recipe for even degrees. For the cubic
//! part `Σ x_i q_i`, the recipe adds the squares `q_i²` and moves each of their terms from the entry where it
//! arose to the other entries of its class. That is a step from `G = Σ q_i q_iᵀ` towards its class means.

use squarecert_linalg::{Dense, Mat};

use crate::classes::Classes;
use crate::symmetric::Symmetric;

/// The multiple of `G` moved, per unit of the root mean square of the `‖q_i‖`. It stands for the recipe's
/// search over Cauchy–Schwarz constants: more starts at a higher rank, less at a weaker bound.
const CAUCHY_SCHWARZ: f32 = 1.2;

/// Applies Cauchy–Schwarz to a `state` that holds the evenly spread terms, and leaves its class means as they
/// are.
pub(crate) fn apply_cauchy_schwarz(classes: &Classes, state: &mut Symmetric, work: &mut Symmetric) {
    let monomials = classes.basis.monomials();
    let singles: Vec<usize> = (0..state.order).filter(|&row| monomials[row].len() == 1).collect();
    let cofactors = Mat::from_fn(state.order, singles.len(), |row, pivot| match monomials[row].len() {
        2 => state.row(row.max(singles[pivot]))[row.min(singles[pivot])],
        _ => 0.0,
    });
    let energy: f32 = (0..singles.len()).flat_map(|pivot| cofactors.col_as_slice(pivot)).map(|x| x * x).sum();
    if energy < f32::EPSILON {
        return;
    }
    let factor = CAUCHY_SCHWARZ * (singles.len() as f32 / energy).sqrt();
    f32::multiply_lower(work.lower_mut(), cofactors.as_ref(), cofactors.transpose());
    let mut means = vec![0.0; classes.count()];
    classes.average(work, &mut means);
    classes.update_rows(state, &means, |index, row, spread| {
        let off_diagonal = row[..index].iter_mut().zip(spread).zip(work.row(index));
        off_diagonal.for_each(|((entry, mean), square)| *entry += factor * (mean - square));
        0.0
    });
}
