//! From pseudo-moments to assignments.
//!
//! The moments up to degree 2 are the covariance of a Gaussian vector `(g₀, g₁, …)`, where `g₀` stands for
//! the constant. An assignment is `x_i = sign(g₀ g_i)`: hyperplane rounding, on moments that a higher degree
//! shaped.

use rand::Rng;
use rand_distr::StandardNormal;
use squarecert_linalg::{Dense, Mat};

/// The first assignment follows the top eigenvector, which is exact when the moments are those of one
/// optimum. The others are random.
pub(crate) fn round(
    variables: usize,
    moment: impl Fn(&[u32]) -> f64,
    count: usize,
    rng: &mut impl Rng,
) -> Vec<Vec<bool>> {
    let covariance = Mat::from_fn(variables + 1, variables + 1, |row, column| match (row, column) {
        _ if row <= column => 1.0,
        (_, 0) => moment(&[row as u32 - 1]),
        _ => moment(&[column as u32 - 1, row as u32 - 1]),
    });
    let Some(eigen) = f64::symmetric_eigen(covariance.as_ref()) else { return vec![] };
    let weights = Mat::from_fn(variables + 1, count, |direction, sample| match sample {
        0 => f64::from(direction == variables),
        _ => eigen.values[direction].max(0.0).sqrt() * rng.sample::<f64, _>(StandardNormal),
    });
    let samples = f64::product(eigen.vectors.as_ref(), weights.as_ref());
    let signs = |sample: &[f64]| sample[1..].iter().map(|&g| (g >= 0.0) == (sample[0] >= 0.0)).collect();
    (0..count).map(|sample| signs(samples.col_as_slice(sample))).collect()
}
