//! Sums, errors, quantiles and random draws of plain numbers.

use rand::Rng;
use rand_distr::{Distribution, Gamma, StandardNormal};

/// The partial sums of an inner product: one AVX-512 vector.
const SUMS: usize = 8;

/// The inner product of two vectors, over the length of the shorter.
#[inline(always)]
pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    // Separate sums let a long product use SIMD, which the order of one sum forbids.
    let length = left.len().min(right.len());
    let ((left, left_rest), (right, right_rest)) = (left[..length].as_chunks(), right[..length].as_chunks());
    let rest: f64 = left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum();
    let add = |sums: [f64; SUMS], (left, right): (&[f64; SUMS], &[f64; SUMS])| {
        std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane])
    };
    if left.is_empty() {
        rest
    } else {
        rest + left.iter().zip(right).fold([0.0; SUMS], add).iter().sum::<f64>()
    }
}

/// The mean of the squares, or zero for no numbers.
pub(crate) fn mean_square(numbers: &[f64]) -> f64 {
    dot(numbers, numbers) / numbers.len().max(1) as f64
}

/// The root of the mean squared difference.
pub(crate) fn rmse(predictions: &[f64], truths: &[f64]) -> f64 {
    mean_square(
        &predictions.iter().zip(truths).map(|(prediction, truth)| prediction - truth).collect::<Vec<_>>(),
    )
    .sqrt()
}

/// The smallest of the numbers that at least `share` of them do not exceed. There must be one.
pub(crate) fn quantile(mut numbers: Vec<f64>, share: f64) -> f64 {
    let position = ((share * numbers.len() as f64).ceil() as usize).clamp(1, numbers.len()) - 1;
    *numbers.select_nth_unstable_by(position, f64::total_cmp).1
}

/// A draw from the gamma distribution of this shape and rate 1.
pub(crate) fn gamma(shape: f64, rng: &mut impl Rng) -> f64 {
    Gamma::new(shape, 1.0).expect("shapes are positive").sample(rng)
}

pub(crate) fn normals(count: usize, rng: &mut impl Rng) -> Vec<f64> {
    StandardNormal.sample_iter(rng).take(count).collect()
}

/// The multiple of a standard deviation within which this share of a Gaussian lies, to within 0.0005
/// (Abramowitz and Stegun, 26.2.23).
pub(crate) fn gaussian_multiple(coverage: f64) -> f64 {
    let t = (-2.0 * ((1.0 - coverage) / 2.0).ln()).sqrt();
    let correction =
        (2.515517 + t * (0.802853 + t * 0.010328)) / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
    (t - correction).max(0.0)
}
