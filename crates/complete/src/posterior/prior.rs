//! What the rows of one factor have in common, learned along with them.
//!
//! The rows are an autoregression: `d_i = ρ ∘ d_{i−1} + ε_i` with `d_i = u_i − μ` and `ε_i ~ N(0, Λ⁻¹)`, and
//! `√(1 − ρ²) ∘ d_0 = ε_0`. The mean `μ` carries the biases, the precision `Λ` switches off spare components,
//! and `ρ` grows where neighbouring indices are alike (hours, doses) and stays near zero where they are not.
//! `μ` and `Λ` have a normal–Wishart prior, whose scale is learned for each component.

use rand::Rng;
use squarecert_linalg::{Dense, Mat, MatRef};

use crate::numbers::{dot, gamma, normals};
use crate::training::quadratic::Quadratic;

/// The values that a component's `ρ` may take. They crowd towards 1, where small changes matter most.
const CORRELATIONS: [f64; 18] =
    [-0.4, -0.3, -0.2, -0.1, -0.03, 0.0, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.94, 0.98];

/// A component's `ρ` is expected within about this of the others', so that weak components borrow their
/// smoothness.
const CORRELATION_DEVIATION: f64 = 0.3;

/// That average also counts this many components whose `ρ` is zero, which anchors it where data is scarce.
const UNCORRELATED_COMPONENTS: f64 = 0.3;

/// The Wishart prior's degrees of freedom beyond the rank. More would keep components from correlating.
const SPARE_FREEDOM: f64 = 2.0;

/// The gamma prior of a component's spread, for data of mean square 1. A smaller mean, or shape, lets spare
/// components die for good; a larger one keeps them fitting noise.
const TYPICAL_SPREAD: f64 = 0.1;
const SPREAD_SHAPE: f64 = 2.0;

/// The parameters of one factor's prior.
#[derive(Clone, Debug)]
pub(crate) struct RowPrior {
    mean: Vec<f64>,
    correlation: Vec<f64>,
    precision: Mat<f64>,
    /// The diagonal of the Wishart prior's inverse scale.
    spread: Vec<f64>,
}

/// A position drawn with probability proportional to the exponential of its score.
fn draw_by_score(scores: &[f64], rng: &mut impl Rng) -> usize {
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    let mut left = rng.random::<f64>() * scores.iter().map(|score| (score - top).exp()).sum::<f64>();
    let passed = |score: &f64| {
        left -= (score - top).exp();
        left <= 0.0
    };
    scores.iter().position(passed).unwrap_or(scores.len() - 1)
}

impl RowPrior {
    /// A first guess from the mean square of each column.
    pub fn new(mean_squares: &[f64]) -> Self {
        let rank = mean_squares.len();
        let spread: Vec<f64> = mean_squares.iter().map(|square| square + 1e-3).collect();
        let precision = Mat::from_fn(rank, rank, |a, b| if a == b { spread[a].recip() } else { 0.0 });
        Self { mean: vec![0.0; rank], correlation: vec![0.0; rank], precision, spread }
    }

    /// Redraws every parameter given the factor's rows.
    pub fn resample(&mut self, factor: MatRef<'_, f64>, rng: &mut impl Rng) {
        self.resample_mean(factor, rng);
        let (rows, rank) = factor.shape();
        let deviations = Mat::from_fn(rows, rank, |row, r| factor[(row, r)] - self.mean[r]);
        self.resample_correlation(deviations.as_ref(), rng);
        self.resample_precision(deviations.as_ref(), rng);
    }

    /// `√(1 − ρ²)`, which gives the first row the variance of the others.
    fn first_scale(&self, r: usize) -> f64 {
        (1.0 - self.correlation[r].powi(2)).sqrt()
    }

    /// `Λ · vector`.
    #[inline(always)]
    fn weigh(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; vector.len()];
        for (r, element) in vector.iter().enumerate() {
            product
                .iter_mut()
                .zip(self.precision.col_as_slice(r))
                .for_each(|(sum, weight)| *sum += element * weight);
        }
        product
    }

    fn resample_mean(&mut self, factor: MatRef<'_, f64>, rng: &mut impl Rng) {
        let (rows, rank) = factor.shape();
        let first: Vec<f64> = (0..rank).map(|r| self.first_scale(r)).collect();
        let later: Vec<f64> = self.correlation.iter().map(|rho| 1.0 - rho).collect();
        let mut form = Quadratic::from_fn(rank, |a, b| {
            self.precision[(a, b)] * (1.0 + first[a] * first[b] + (rows - 1) as f64 * later[a] * later[b])
        });
        let steps = |r: usize| {
            (1..rows).map(|row| factor[(row, r)] - self.correlation[r] * factor[(row - 1, r)]).sum()
        };
        let from_later = self.weigh(&(0..rank).map(steps).collect::<Vec<f64>>());
        let from_first = self.weigh(&(0..rank).map(|r| first[r] * factor[(0, r)]).collect::<Vec<_>>());
        let linear: Vec<f64> =
            (0..rank).map(|r| first[r] * from_first[r] + later[r] * from_later[r]).collect();
        form.add_linear(1.0, &linear);
        form.factorise();
        self.mean = normals(rank, rng);
        form.substitute(&mut self.mean);
    }

    fn resample_correlation(&mut self, deviations: MatRef<'_, f64>, rng: &mut impl Rng) {
        let (rows, rank) = deviations.shape();
        let (earlier, later) = (deviations.subrows(0, rows - 1), deviations.subrows(1, rows - 1));
        let (same, lagged) =
            (f64::product(earlier.transpose(), earlier), f64::product(earlier.transpose(), later));
        for r in 0..rank {
            let (weights, own) = (self.precision.col_as_slice(r), self.precision[(r, r)]);
            let others = || (0..rank).filter(|&other| other != r);
            let pull = own * lagged[(r, r)]
                + others()
                    .map(|s| weights[s] * (lagged[(r, s)] - self.correlation[s] * same[(r, s)]))
                    .sum::<f64>();
            let first_pull =
                others().map(|s| weights[s] * self.first_scale(s) * deviations[(0, s)]).sum::<f64>();
            let typical = others().map(|s| self.correlation[s]).sum::<f64>()
                / (rank as f64 - 1.0 + UNCORRELATED_COMPONENTS);
            let score = |rho: f64| {
                let scale = (1.0 - rho * rho).sqrt();
                let first = scale * deviations[(0, r)];
                let fit =
                    rho * pull - 0.5 * own * (rho * rho * same[(r, r)] + first * first) - first * first_pull;
                fit + scale.ln() - 0.5 * ((rho - typical) / CORRELATION_DEVIATION).powi(2)
            };
            self.correlation[r] = CORRELATIONS[draw_by_score(&CORRELATIONS.map(score), rng)];
        }
    }

    fn resample_precision(&mut self, deviations: MatRef<'_, f64>, rng: &mut impl Rng) {
        let (rows, rank) = deviations.shape();
        let innovations = Mat::from_fn(rows + 1, rank, |row, r| match row {
            0 => self.first_scale(r) * deviations[(0, r)],
            _ if row == rows => self.mean[r],
            _ => deviations[(row, r)] - self.correlation[r] * deviations[(row - 1, r)],
        });
        let scatter = f64::product(innovations.transpose(), innovations.as_ref());
        let mut inverse_scale = Quadratic::from_fn(rank, |a, b| {
            scatter[(a, b)] + if a == b { SPARE_FREEDOM * self.spread[a] } else { 0.0 }
        });
        inverse_scale.factorise();
        // Bartlett's decomposition: Λ = BBᵀ with B = U⁻¹L, for a triangular L of normal and chi variables.
        let freedom = rank as f64 + SPARE_FREEDOM;
        let mut root = Mat::zeros(rank, rank);
        for r in 0..rank {
            let column = root.col_as_slice_mut(r);
            column[r] = (2.0 * gamma((freedom + (rows + 1) as f64 - r as f64) / 2.0, rng)).sqrt();
            column[r + 1..].copy_from_slice(&normals(rank - r - 1, rng));
            inverse_scale.substitute(column);
        }
        self.precision = f64::product(root.as_ref(), root.transpose());
        for r in 0..rank {
            self.spread[r] = gamma(SPREAD_SHAPE + freedom / 2.0, rng)
                / (SPREAD_SHAPE / TYPICAL_SPREAD + SPARE_FREEDOM * self.precision[(r, r)] / 2.0);
        }
    }

    /// The quadratic part of a row's prior given its neighbours, by whether it has an earlier and a later
    /// one.
    pub fn curvature(&self, earlier: bool, later: bool) -> Quadratic {
        let rank = self.mean.len();
        let own: Vec<f64> = (0..rank).map(|r| if earlier { 1.0 } else { self.first_scale(r) }).collect();
        let next: Vec<f64> = self.correlation.iter().map(|&rho| if later { rho } else { 0.0 }).collect();
        let element = |a: usize, b: usize| self.precision[(a, b)] * (own[a] * own[b] + next[a] * next[b]);
        let mut form = Quadratic::from_fn(rank, element);
        let toward_mean = |a: usize| dot(&(0..rank).map(|b| element(a, b)).collect::<Vec<_>>(), &self.mean);
        form.add_linear(1.0, &(0..rank).map(toward_mean).collect::<Vec<_>>());
        form
    }

    /// Adds the pull of a row's neighbours to its loss.
    #[inline(always)]
    pub fn add_neighbours(&self, form: &mut Quadratic, earlier: Option<&[f64]>, later: Option<&[f64]>) {
        let deviation =
            |row: &[f64]| row.iter().zip(&self.mean).map(|(element, mean)| element - mean).collect();
        let correlate = |mut vector: Vec<f64>| {
            vector.iter_mut().zip(&self.correlation).for_each(|(element, rho)| *element *= rho);
            vector
        };
        if let Some(earlier) = earlier {
            form.add_linear(1.0, &self.weigh(&correlate(deviation(earlier))));
        }
        if let Some(later) = later {
            form.add_linear(1.0, &correlate(self.weigh(&deviation(later))));
        }
    }
}
