//! The randomized test, for matrices too large to factor.
//!
//! Let `B = W^-½ M W^-½`, let `Y = (B − c)/h` map the suggested interval to about [−1, 1], and let `μ = (λ − c)/h > 1`.
//! For `g` uniform in the cube, compute `x_q = T_q(Y) g` by the Chebyshev recurrence, with an error `e_j` in step `j`.
//! If the claim is false, a unit eigenvector `u` of `Y` has an eigenvalue `y > μ`, and
//! `⟨u, x_q⟩ = T_q(y)⟨u, g⟩ + Σ U_{q−j}(y)⟨u, e_j⟩`. With `ρ = μ + √(μ² − 1)`, we have `T_q(y) ≥ ρ^q / 2` and
//! `U_{q−j}(y) / T_q(y) ≤ ρ^{1−j} / √(μ² − 1)`, so
//!
//! ```text
//! |⟨u, g⟩|  ≤  2‖x_q‖ / ρ^q  +  Σ ‖e_j‖ ρ^{1−j} / √(μ² − 1)  +  ‖error in g‖.
//! ```
//!
//! By Ball's cube-slicing theorem the left side is below `δ` with probability at most `√2·δ`. The test accepts when the
//! right side is below `δ` for every one of its independent vectors. The coins come from the operating system.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha12Rng;
use squarecert_linalg::Block;
use squarecert_linalg::lanes::map_pieces;

use crate::ledger::{EPSILON, sum_upwards};
use crate::recipe::{Matrix, Product};
use crate::rejection::{require, required};
use crate::{Fault, Limits};

/// Independent vectors. They travel together, so four cost little more than one and need a far larger `δ`.
const VECTORS: usize = 4;

/// The `k`-th test of a proof errs with probability at most `2^-ERROR_BITS / (k (k + 1))`. The bits beyond 40 let a
/// prover try 256 proofs and keep the best.
const ERROR_BITS: i32 = 48;

/// The most steps that an interval may call for, so that no proof can stall the checker.
const MAX_STEPS: f64 = 100_000.0;

/// When the test gives up. Giving up is always sound, but it depends on the coins, and a proof that passed once must pass
/// again. So a prover is held to much less patience than any later check has.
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
pub fn chebyshev_steps(rows: usize, lo: f64, hi: f64, lambda: f64) -> f64 {
    ((rows as f64).sqrt() / threshold(1)).ln() / (1.0 + 2.0 * (lambda - hi) / (hi - lo)).acosh()
}

/// `δ`, a little low to cover the rounding of both sides of the comparison.
fn threshold(test: u32) -> f64 {
    let chance = 2f64.powi(-ERROR_BITS) / (f64::from(test) * (f64::from(test) + 1.0));
    0.99 * chance.powf(1.0 / VECTORS as f64) / std::f64::consts::SQRT_2
}

pub fn chebyshev(
    matrix: &Matrix,
    weights: &[f32],
    [lo, hi, lambda]: [f64; 3],
    test: u32,
    patience: Patience,
    limits: &Limits,
) -> Result<f64, Fault> {
    require!(
        -1e30 <= lo && lo < hi && hi < lambda && hi - lo >= 1e-30,
        "the interval must have lo < hi < lambda"
    );
    // These two doubles define Y exactly. Rounding μ − 1 and ρ down keeps the inequality true.
    let (centre, slope) = (0.5 * (lo + hi), 2.0 / (hi - lo));
    let excess = (lambda - centre) * slope * (1.0 - 4.0 * EPSILON) - 1.0;
    let root = (excess * (excess + 2.0)).sqrt() * (1.0 - 4.0 * EPSILON);
    let rho = (1.0 + excess + root) * (1.0 - 4.0 * EPSILON);
    let rows = matrix.rows();
    let expected = chebyshev_steps(rows, lo, hi, lambda);
    require!(rho > 1.0 && expected <= MAX_STEPS, "lambda is too close to the interval");
    limits.reserve(matrix.bytes(VECTORS) + (3 * 8 * VECTORS * rows) as f64)?;

    // One step's error is at most this times ‖x_{j−1}‖, plus 4ε‖x_{j−2}‖.
    let operations = (matrix.longest_sum() + 8) as f64;
    let error_rate =
        2.0 * slope * operations * EPSILON * (absolute_norm(matrix, weights, limits)? + centre.abs());
    // The vectors are kept as z = W^-½ x, so that the recurrence needs no square roots.
    let mut current = random_start(weights)?;
    let (mut previous, mut product) = (Block::zeros(rows), Block::zeros(rows));
    let mut multiply = Product::<VECTORS>::new(matrix);
    let (mut norm, mut previous_norm) = ((rows as f64).sqrt(), 0.0);
    // The start lies on a grid of 2⁻⁵¹ and is then rounded twice.
    let mut error = 8.0 * EPSILON * norm;
    let (mut decay, mut least) = (1.0, f64::INFINITY);
    for step in 0..(patience.steps * (expected + 4.0)) as usize {
        multiply.apply(&current, &mut product, |value| value, &limits.deadline)?;
        // The last term covers underflow, which the bounds on weights, entries and slope keep far smaller.
        error += (error_rate * norm + 4.0 * EPSILON * previous_norm + 1e-100) * decay / root;
        let factor = if step == 0 { slope } else { 2.0 * slope };
        (previous_norm, norm) = (norm, advance(&mut previous, &current, &product, weights, factor, centre));
        std::mem::swap(&mut previous, &mut current);
        decay /= rho;
        let overlap = 2.0 * norm * decay + error;
        if overlap < threshold(test) {
            return Ok(sum_upwards(weights.iter().map(|&weight| lambda * f64::from(weight))));
        }
        // A polynomial that happens to be small on most of the spectrum sets no standard for the later ones.
        least = least.min(overlap.max(decay * (rows as f64).sqrt()));
        require!(overlap < patience.growth * least, "the matrix has an eigenvalue outside the interval");
        require!(
            error < patience.error * threshold(test),
            "rounding errors are too large for so small a margin"
        );
    }
    Err(Fault::Invalid("the matrix has an eigenvalue too close to lambda, or past it".to_owned()))
}

/// The largest row sum of `W^-½ |M| W^-½`, which bounds its norm, where `|M|` takes every factor's absolute value.
fn absolute_norm(matrix: &Matrix, weights: &[f32], limits: &Limits) -> Result<f64, Fault> {
    let scales: Vec<[f64; 1]> = weights.iter().map(|&weight| [f64::from(weight).sqrt().recip()]).collect();
    let mut sums = vec![[0.0]; scales.len()];
    Product::new(matrix).apply(&scales, &mut sums, f32::abs, &limits.deadline)?;
    Ok(sums.iter().zip(&scales).map(|([sum], [scale])| sum * scale).fold(0.0, f64::max))
}

fn random_start(weights: &[f32]) -> Result<Block<f64, VECTORS>, Fault> {
    let mut seed = [0; 32];
    required(getrandom::fill(&mut seed).ok(), "the operating system gave no randomness")?;
    let mut coins = ChaCha12Rng::from_seed(seed);
    Ok(Block::from_fn(weights.len(), |row| {
        let root = f64::from(weights[row]).sqrt();
        std::array::from_fn(|_| (2.0 * coins.random::<f64>() - 1.0) / root)
    }))
}

/// Overwrites `older` with the next iterate, and returns the largest norm of its vectors, or NaN.
fn advance(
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
