//! How much each member counts in each column: the convex blend with the least held-out error (stacking).

use super::small::add_scaled;
use crate::numbers::{dot, quantile};

/// A column's weights are drawn to those of the whole table as by this many held-out cells.
const PRIOR_CELLS: f64 = 12.0;

/// The table's own are drawn to equal ones as by this many.
const TABLE_PRIOR_CELLS: f64 = 4.0;

/// A column's unit of error is drawn to the typical one as by this many.
const TYPICAL_CELLS: f64 = 1.0;

/// A smaller weight is not worth its member's time.
const LEAST_WEIGHT: f64 = 0.02;

/// Sweeps over all pairs of members.
const SWEEPS: usize = 30;

/// The sums of products of the members' errors over some held-out cells of one column.
#[derive(Clone)]
pub(super) struct Errors {
    products: Vec<f64>,
    cells: f64,
}

impl Errors {
    pub fn new(members: usize) -> Self {
        Self { products: vec![0.0; members * members], cells: 0.0 }
    }

    /// Adds each member's error on one cell.
    pub fn add(&mut self, errors: &[f64]) {
        let lines = self.products.chunks_exact_mut(errors.len());
        lines.zip(errors).for_each(|(line, &error)| add_scaled(line, error, errors));
        self.cells += 1.0;
    }

    fn members(&self) -> usize {
        self.products.len().isqrt()
    }

    /// The best member's sum of squared errors.
    fn least(&self) -> f64 {
        self.products.iter().step_by(self.members() + 1).copied().fold(f64::MAX, f64::min)
    }

    /// The products in units of the best member's mean squared error, so that columns count alike. On a few
    /// cells the best is partly lucky, so the `typical` error tempers it.
    fn relative(&self, typical: f64) -> Vec<f64> {
        let unit = ((self.least() + TYPICAL_CELLS * typical) / (self.cells + TYPICAL_CELLS)).max(1e-16);
        self.products.iter().map(|product| product / unit).collect()
    }
}

/// The weights of each column, whose errors are in its standard deviations. So many cells as `dependence`
/// count as one.
pub(super) fn choose(columns: &[Errors], dependence: f64) -> Vec<Vec<f64>> {
    let members = columns[0].members();
    let errors =
        Vec::from_iter(columns.iter().filter(|one| one.cells > 0.0).map(|one| one.least() / one.cells));
    let typical = if errors.is_empty() { 1.0 } else { quantile(errors, 0.5) };
    let mut pooled = vec![0.0; members * members];
    columns.iter().for_each(|column| add_scaled(&mut pooled, 1.0, &column.relative(typical)));
    let common = minimise(&pooled, &vec![1.0 / members as f64; members], TABLE_PRIOR_CELLS);
    let own = |column: &Errors| {
        let mut weights = minimise(&column.relative(typical), &common, PRIOR_CELLS * dependence);
        let least = weights.iter().copied().fold(0.0, f64::max).min(LEAST_WEIGHT);
        weights.iter_mut().filter(|weight| **weight < least).for_each(|weight| *weight = 0.0);
        let total: f64 = weights.iter().sum();
        weights.iter().map(|weight| weight / total).collect()
    };
    columns.iter().map(own).collect()
}

/// Minimises `wᵀ P w + strength · ‖w − centre‖²` over the simplex, by moving weight between pairs.
fn minimise(products: &[f64], centre: &[f64], strength: f64) -> Vec<f64> {
    let (count, mut weights) = (centre.len(), centre.to_vec());
    let line = |member: usize| &products[member * count..][..count];
    for _ in 0..SWEEPS {
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let slope = |m: usize| dot(line(m), &weights) + strength * (weights[m] - centre[m]);
            let curvature = (line(a)[a] + line(b)[b] - 2.0 * line(a)[b]).max(0.0) + 2.0 * strength;
            let step = ((slope(b) - slope(a)) / curvature).max(-weights[a]).min(weights[b]);
            (weights[a], weights[b]) = (weights[a] + step, weights[b] - step);
        }
    }
    weights
}
