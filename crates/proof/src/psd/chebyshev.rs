//! The randomized test, for matrices too large to factor.
//!
//! Let `B = W^-½ M W^-½`, let `Y = (B − c)/h` map the suggested interval to about [−1, 1], and let
//! `μ = (λ − c)/h > 1`. For `g` uniform in the cube, compute `x_q = U_q(Y) g` by
//! `x_j = 2Y x_{j−1} − x_{j−2}`, with an error `e_j` in step `j`. Chebyshev's second kind suits a spectrum
//! that thins out towards its ends. If the claim is false, a unit eigenvector `u` of `Y` has an eigenvalue
//! `y > μ`, and `⟨u, x_q⟩ = U_q(y)⟨u, g⟩ + Σ U_{q−j}(y)⟨u, e_j⟩`. With `ρ = μ + √(μ² − 1)`, we have
//! `U_q(y) ≥ U_q(μ) = ρ^q Σ_{k≤q} ρ^{−2k}` and `U_{q−j}(y) / U_q(y) ≤ ρ^−j`, so
//!
//! ```text
//! |⟨u, g⟩|  ≤  ‖x_q‖ / U_q(μ)  +  Σ ‖e_j‖ / ρ^j  +  ‖error in g‖.
//! ```
//!
//! By Ball's cube-slicing theorem the left side is below `δ` with probability at most `√2·δ`. The test
//! accepts when the right side is below `δ` for every one of its independent vectors. The coins come from the
//! operating system.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha12Rng;
use squarecert_linalg::Block;
use squarecert_linalg::lanes::map_pieces;

use crate::Fault;
use crate::ledger::{EPSILON, sum_upwards};
use crate::memory::Budget;
use crate::recipe::{Matrix, Product};
use crate::rejection::{require, required};

/// Independent vectors travel together, and more of them need a far larger `δ`. A stored matrix reads a cache
/// line for each entry in any case, and so fills it. An operator does dense work too, and holds every vector
/// as a square.
const VECTORS_IF_STORED: usize = 8;
const VECTORS_IF_OPERATOR: usize = 4;

/// The `k`-th test of a check, or of a prover's whole run, errs with probability at most
/// `2^-ERROR_BITS / (k (k + 1))`.
const ERROR_BITS: i32 = 40;

/// The most steps that an interval may call for, so that no proof can stall the checker.
const MAX_STEPS: f64 = 100_000.0;

/// When the test gives up. Giving up is always sound, but it depends on the coins, and a proof that passed
/// once must pass again. So a prover is held to much less patience than any later check has.
#[derive(Clone, Copy)]
pub struct Patience {
    /// The most steps, over those that the interval calls for.
    steps: f64,
    /// The most that the overlap may rise again.
    growth: f64,
    /// The share of `δ` that rounding errors may take.
    error: f64,
}

impl Patience {
    pub const PROVER: Self = Self { steps: 2.5, growth: 4.0, error: 0.1 };
    pub const CHECKER: Self = Self { steps: 10.0, growth: 1e6, error: 1.0 };
}

/// About how many products the test takes when the interval `[lo, hi]` is right.
pub fn chebyshev_steps(matrix: &Matrix, lo: f64, hi: f64, lambda: f64) -> f64 {
    let vectors = if matrix.stored().is_some() { VECTORS_IF_STORED } else { VECTORS_IF_OPERATOR };
    ((matrix.rows() as f64).sqrt() / threshold(1, vectors)).ln()
        / (1.0 + 2.0 * (lambda - hi) / (hi - lo)).acosh()
}

/// `δ`, a little low to cover the rounding of both sides of the comparison.
fn threshold(test: u32, vectors: usize) -> f64 {
    let chance = 2f64.powi(-ERROR_BITS) / (f64::from(test) * (f64::from(test) + 1.0));
    0.99 * chance.powf(1.0 / vectors as f64) / std::f64::consts::SQRT_2
}

pub fn chebyshev(
    matrix: &Matrix,
    weights: &[f32],
    claim: [f64; 3],
    test: u32,
    patience: Patience,
    budget: &Budget,
) -> Result<f64, Fault> {
    let filter =
        if matrix.stored().is_some() { filter::<VECTORS_IF_STORED> } else { filter::<VECTORS_IF_OPERATOR> };
    filter(matrix, weights, claim, test, patience, budget)
}

fn filter<const VECTORS: usize>(
    matrix: &Matrix,
    weights: &[f32],
    [lo, hi, lambda]: [f64; 3],
    test: u32,
    patience: Patience,
    budget: &Budget,
) -> Result<f64, Fault> {
    require!(
        -1e30 <= lo && lo < hi && hi < lambda && hi - lo >= 1e-30,
        "the interval must have lo < hi < lambda"
    );
    let Interval { centre, slope, rho } = Interval::new(lo, hi, lambda);
    let rows = matrix.rows();
    let expected = chebyshev_steps(matrix, lo, hi, lambda);
    require!(rho > 1.0 && expected <= MAX_STEPS, "lambda is too close to the interval");
    budget.reserve(matrix.bytes() + matrix.product_bytes(VECTORS) + (3 * 8 * VECTORS * rows) as f64)?;

    let norm_bound = absolute_norm(matrix, weights, budget)? + centre.abs();
    let mut overlap = Overlap::new(rows, rho, slope * norm_bound, matrix.longest_sum());
    // The vectors are kept as z = W^-½ x, so that the recurrence needs no square roots.
    let mut current = random_start(weights)?;
    let (mut previous, mut product) = (Block::zeros(rows), Block::zeros(rows));
    let mut multiply = Product::<VECTORS>::new(matrix);
    let mut least = f64::INFINITY;
    for _ in 0..(patience.steps * (expected + 4.0)) as usize {
        multiply.apply(&current, &mut product, |value| value, &budget.deadline)?;
        let bound = overlap.step(advance(&mut previous, &current, &product, weights, 2.0 * slope, centre));
        std::mem::swap(&mut previous, &mut current);
        if bound < threshold(test, VECTORS) {
            return Ok(sum_upwards(weights.iter().map(|&weight| lambda * f64::from(weight))));
        }
        // A polynomial that happens to be small on most of the spectrum sets no standard for the later ones.
        least = least.min(bound.max(overlap.decay / overlap.series * (rows as f64).sqrt()));
        require!(bound < patience.growth * least, "the matrix has an eigenvalue outside the interval");
        require!(
            overlap.error < patience.error * threshold(test, VECTORS),
            "rounding errors are too large for so small a margin"
        );
    }
    Err(Fault::Invalid("the matrix has an eigenvalue too close to lambda, or past it".to_owned()))
}

/// `Y = slope · (B − centre)`, and its `ρ`.
struct Interval {
    centre: f64,
    slope: f64,
    rho: f64,
}

impl Interval {
    fn new(lo: f64, hi: f64, lambda: f64) -> Self {
        // These two doubles define Y exactly. Rounding μ − 1 and ρ down keeps the inequality true.
        let (centre, slope) = (0.5 * (lo + hi), 2.0 / (hi - lo));
        let lowered = |number: f64| number * (1.0 - 4.0 * EPSILON);
        let excess = lowered((lambda - centre) * slope) - 1.0;
        let root = lowered((excess * (excess + 2.0)).sqrt());
        Self { centre, slope, rho: lowered(1.0 + excess + root) }
    }
}

/// The right side of the inequality, from the norms of the vectors so far.
struct Overlap {
    rho: f64,
    /// One step's error is at most this times ‖x_{j−1}‖, plus 4ε‖x_{j−2}‖.
    error_rate: f64,
    /// Of the last vector and of the one before.
    norms: [f64; 2],
    error: f64,
    /// After step q, ρ^−q and U_q(μ) times that.
    decay: f64,
    series: f64,
}

impl Overlap {
    /// For a bound on the norm of `|Y|`, and the most roundings in one sum of a product.
    fn new(rows: usize, rho: f64, norm_bound: f64, longest_sum: usize) -> Self {
        let (norm, error_rate) =
            ((rows as f64).sqrt(), 2.0 * (longest_sum + 8) as f64 * EPSILON * norm_bound);
        // The start lies on a grid of 2⁻⁵¹ and is then rounded twice.
        Self { rho, error_rate, norms: [norm, 0.0], error: 8.0 * EPSILON * norm, decay: 1.0, series: 1.0 }
    }

    fn step(&mut self, norm: f64) -> f64 {
        self.decay /= self.rho;
        self.series += self.decay * self.decay;
        // The last term covers underflow, which the bounds on weights, entries and slope keep far smaller.
        self.error += (self.error_rate * self.norms[0] + 4.0 * EPSILON * self.norms[1] + 1e-100) * self.decay;
        self.norms = [norm, self.norms[0]];
        norm * self.decay / self.series + self.error
    }
}

/// The largest row sum of `W^-½ |M| W^-½`, which bounds its norm, where `|M|` takes every factor's absolute
/// value.
fn absolute_norm(matrix: &Matrix, weights: &[f32], budget: &Budget) -> Result<f64, Fault> {
    let scales: Vec<[f64; 1]> = weights.iter().map(|&weight| [f64::from(weight).sqrt().recip()]).collect();
    let mut sums = vec![[0.0]; scales.len()];
    Product::new(matrix).apply(&scales, &mut sums, f32::abs, &budget.deadline)?;
    Ok(sums.iter().zip(&scales).map(|([sum], [scale])| sum * scale).fold(0.0, f64::max))
}

fn random_start<const VECTORS: usize>(weights: &[f32]) -> Result<Block<f64, VECTORS>, Fault> {
    let mut seed = [0; 32];
    required(getrandom::fill(&mut seed).ok(), "the operating system gave no randomness")?;
    let mut coins = ChaCha12Rng::from_seed(seed);
    Ok(Block::from_fn(weights.len(), |row| {
        let root = f64::from(weights[row]).sqrt();
        std::array::from_fn(|_| (2.0 * coins.random::<f64>() - 1.0) / root)
    }))
}

/// Overwrites `older` with `factor · (W⁻¹·product − centre · current) − older`, and returns the largest norm
/// of its vectors, or NaN.
pub fn advance<const VECTORS: usize>(
    older: &mut [[f64; VECTORS]],
    current: &[[f64; VECTORS]],
    product: &[[f64; VECTORS]],
    weights: &[f32],
    factor: f64,
    centre: f64,
) -> f64 {
    let pieces = map_pieces(
        older,
        2 * current.len(),
        #[inline(always)]
        |first, piece| {
            let mut squares = [0.0; VECTORS];
            for (((slot, &z), &mz), &weight) in
                piece.iter_mut().zip(&current[first..]).zip(&product[first..]).zip(&weights[first..])
            {
                let (weight, mut next) = (f64::from(weight), *slot);
                let inverse = weight.recip();
                for lane in 0..VECTORS {
                    next[lane] = factor * (mz[lane] * inverse - centre * z[lane]) - next[lane];
                    squares[lane] += weight * next[lane] * next[lane];
                }
                *slot = next;
            }
            squares
        },
    );
    let norms = (0..VECTORS).map(|lane| pieces.iter().map(|squares| squares[lane]).sum::<f64>().sqrt());
    norms.fold(0.0, |largest, norm| if norm > largest || norm.is_nan() { norm } else { largest })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_tests_together_err_with_probability_below_two_to_the_minus_forty() {
        for vectors in [VECTORS_IF_STORED, VECTORS_IF_OPERATOR] {
            let chance = |test| (2f64.sqrt() * threshold(test, vectors)).powi(vectors as i32);
            let total: f64 = (1..100_000).map(chance).sum();
            assert!((0.9..1.0).contains(&(total * 2f64.powi(40))), "{total}");
        }
    }

    #[test]
    fn rho_is_rounded_down() {
        // μ = 5/4.
        let Interval { centre, slope, rho } = Interval::new(-1.0, 7.0, 8.0);
        assert_eq!((centre, slope), (3.0, 0.25));
        assert!((2.0 - 64.0 * EPSILON..2.0 - 16.0 * EPSILON).contains(&rho), "{rho}");
    }

    #[test]
    fn the_overlap_is_the_norm_over_the_polynomial_plus_the_errors() {
        // With ρ = 2, the polynomials U₁, U₂ and U₃ are 2.5, 5.25 and 10.625 at μ.
        let mut overlap = Overlap::new(9, 2.0, 5.0, 2);
        for (norm, polynomial, errors) in [(7.0, 2.5, 174.0), (11.0, 5.25, 352.0), (13.0, 10.625, 493.0)] {
            let bound = overlap.step(norm);
            assert_eq!(overlap.error, errors * EPSILON);
            assert!((bound - overlap.error - norm / polynomial).abs() < 4.0 * EPSILON);
        }
    }

    #[test]
    fn each_start_is_fresh_and_uniform_in_the_cube() {
        let [first, second] = [(); 2].map(|()| random_start::<4>(&[4.0; 10_000]).unwrap());
        assert!(first[0] != second[0] && first[0][0] != first[0][1]);
        // A start is kept divided by the root of its weight. The tolerance is over eleven standard deviations.
        for eighth in -4..4 {
            let inside = first.as_flattened().iter().filter(|z| (8.0 * **z).floor() == f64::from(eighth));
            assert!(inside.count().abs_diff(5_000) < 750);
        }
    }

    #[test]
    fn a_step_reports_its_longest_vector_or_nan() {
        let step = |older: [f64; 2]| advance(&mut [older], &[[1.0, 2.0]], &[[8.0, 4.0]], &[4.0], 3.0, 0.5);
        assert_eq!([step([0.5, 1.0]), step([0.5, 7.0])], [8.0, 14.0]);
        assert!(step([f64::NAN, 7.0]).is_nan() && step([0.5, f64::NAN]).is_nan());
    }
}
