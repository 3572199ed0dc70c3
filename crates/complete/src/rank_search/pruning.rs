//! Models with one component fewer that stay as close as possible to a given one.

use squarecert_linalg::{Dense, Mat};

use crate::Cp;
use crate::training::quadratic::Quadratic;

/// Two components are twins when the product of their cosines, in all modes but the least alike, is above
/// this.
const TWINS: f64 = 0.8;

/// The components whose mean square is above `least`.
pub(crate) fn without_faint(cp: &Cp, least: f64) -> Cp {
    let squares: Vec<Vec<f64>> = (0..cp.shape.len()).map(|mode| cp.column_means(mode, |x| x * x)).collect();
    let strong = |&r: &usize| squares.iter().map(|mode| mode[r]).product::<f64>() > least;
    cp.select(&(0..cp.rank).filter(strong).collect::<Vec<_>>())
}

/// The one or two most promising models of one rank less, best first.
pub(crate) fn reductions(cp: &Cp) -> Vec<Cp> {
    let rank = cp.rank;
    if let Some(singular) = (cp.shape.len() == 2).then(|| singular_form(cp)).flatten() {
        return vec![singular.select(&(1..rank).collect::<Vec<_>>())];
    }
    let overlaps: Vec<Mat<f64>> = (0..cp.shape.len()).map(|mode| cp.column_overlaps(mode)).collect();
    let overlap = |a: usize, b: usize| overlaps.iter().map(|mode| mode[(a, b)]).product::<f64>();
    let mut gram = Quadratic::from_fn(rank, overlap);
    gram.factorise();
    // With G the Gram matrix of the components, dropping r and rescaling the others loses 1 / G⁻¹[r, r].
    let mut root = Mat::<f64>::identity(rank, rank);
    (0..rank).for_each(|r| gram.substitute(root.col_as_slice_mut(r)));
    let inverse = f64::product(root.as_ref(), root.transpose());
    let without = |dropped: usize| {
        let mut rescaled = cp.clone();
        let scale = |r: usize| {
            Some(1.0 - inverse[(r, dropped)] / inverse[(dropped, dropped)]).filter(|x| x.is_finite())
        };
        rescaled.scale_columns(0, &(0..rank).map(|r| scale(r).unwrap_or(1.0)).collect::<Vec<_>>());
        rescaled.select(&(0..rank).filter(|&r| r != dropped).collect::<Vec<_>>())
    };
    let cheaper = |a: &usize, b: &usize| inverse[(*a, *a)].total_cmp(&inverse[(*b, *b)]);
    // Twins that differ in one mode are costly to drop, yet one sweep merges them.
    let has_twin = |&a: &usize| {
        (0..rank).filter(|&b| b != a).any(|b| {
            let cosines =
                overlaps.iter().map(|mode| mode[(a, b)].abs() / (mode[(a, a)] * mode[(b, b)]).sqrt());
            cosines.clone().product::<f64>() > TWINS * cosines.fold(1.0, f64::min)
        })
    };
    let mut dropped: Vec<usize> =
        (0..rank).max_by(cheaper).into_iter().chain((0..rank).filter(has_twin).max_by(cheaper)).collect();
    dropped.dedup();
    dropped.into_iter().map(without).collect()
}

/// A matrix as its singular value decomposition, weakest component first.
fn singular_form(cp: &Cp) -> Option<Cp> {
    let rank = cp.rank;
    let left = f64::symmetric_eigen(cp.column_overlaps(0).as_ref())?;
    let floor = 1e-15 * left.values[rank - 1] + f64::MIN_POSITIVE;
    let scaled = |power: f64| {
        Mat::from_fn(rank, rank, |a, b| left.vectors[(a, b)] * left.values[b].max(floor).powf(power))
    };
    let (orthonormalise, absorb) = (scaled(-0.5), scaled(0.5));
    let right = f64::product(
        absorb.transpose(),
        f64::product(cp.column_overlaps(1).as_ref(), absorb.as_ref()).as_ref(),
    );
    let rotation = f64::symmetric_eigen(right.as_ref())?.vectors;
    let factors = [(0, orthonormalise), (1, absorb)].map(|(mode, change)| {
        f64::product(cp.matrix(mode), f64::product(change.as_ref(), rotation.as_ref()).as_ref())
    });
    Some(Cp::from_fn(&cp.shape, rank, |mode, row, r| factors[mode][(row, r)]))
}
