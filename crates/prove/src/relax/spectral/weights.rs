//! Weights for the rows of a spectral matrix.

use rand::Rng;
use squarecert_linalg::{Block, Deadline};
use squarecert_proof::recipe::{Matrix, Product};
use squarecert_proof::{Floats, chebyshev_advance};

use crate::relax::certify::{Spectrum, Weighted};
use crate::relax::mixing::{MIN_RANK, Mixer, Vectors};
use crate::task::Task;

/// Sweeps after which the optimised weights barely change.
const SWEEPS: usize = 60;

/// By the clock, better weights may take this share of the time that is left. Their check needs the rest.
const CLOCK_SHARE: f64 = 0.4;

/// Rounds of flattening, and the degree of each one's filter: higher is sharper, and noisier.
const FLATTENING: (usize, usize) = (6, 24);
pub const FLATTENING_PRODUCTS: f64 = (FLATTENING.0 * FLATTENING.1) as f64;
/// The filter passes what lies above this share of the largest eigenvalue.
const FILTER_EDGE: f64 = 0.94;
/// The first round raises a weight by this power of its crowding.
const FLATTENING_STEP: f64 = 0.05;
/// A row with this many times its share of the mass is no accident of the random start.
const OUTLIER: f64 = 6.0;

/// The best weights for independent entries of these sizes: `√E_S + Σ_T M_ST² / √E_T`, where `E_S` is a row's
/// energy. They follow from the cavity equations at the edge of the spectrum, and put that edge near 1.
pub fn from_energies(task: &Task, matrix: &Matrix) -> Option<Vec<f64>> {
    let diagonal = matrix.diagonal();
    let (mut product, mut sums) = (Product::new(matrix), vec![[0.0]; matrix.rows()]);
    let mut off_diagonal_squares = |vector: &[[f64; 1]]| -> Option<Vec<f64>> {
        product.apply(vector, &mut sums, |value| value * value, &task.deadline).ok()?;
        Some(
            sums.iter()
                .zip(vector)
                .zip(&diagonal)
                .map(|(([sum], [x]), d)| (sum - d * d * x).max(0.1 * sum))
                .collect(),
        )
    };
    let roots: Vec<f64> =
        off_diagonal_squares(&vec![[1.0]; matrix.rows()])?.iter().map(|e| e.sqrt().max(1e-15)).collect();
    let neighbours = off_diagonal_squares(&roots.iter().map(|root| [root.recip()]).collect::<Vec<_>>())?;

    Some(
        roots
            .iter()
            .zip(neighbours)
            .zip(&diagonal)
            .map(|((root, neighbours), d)| root + neighbours + d)
            .collect(),
    )
}

/// Better weights, if either way to find them takes at most `seconds`.
pub async fn improved(
    task: &mut Task,
    weighted: &Weighted<'_>,
    spectrum: Spectrum,
    seconds: f64,
) -> Option<Vec<f64>> {
    match optimised(task, weighted.draft.matrix(), seconds).await {
        None => flattened(task, weighted, spectrum, seconds).await,
        found => found,
    }
}

/// The dual of the low-rank SDP on the matrix, if it is stored and that takes at most `seconds`.
async fn optimised(task: &mut Task, matrix: &Matrix, seconds: f64) -> Option<Vec<f64>> {
    let stored =
        matrix.stored().filter(|stored| (stored.entries().len() * SWEEPS) as f64 * 3e-10 < seconds)?;
    let mixer = Mixer::new(stored);
    let fits = |rank: usize| {
        mixer.sweep_seconds(rank) * SWEEPS as f64 <= seconds
            && (4 * rank * stored.rows()) as f64 <= 0.3 * task.memory()
    };
    let rank = [4, 2].map(|tiles| tiles * MIN_RANK).into_iter().find(|&rank| fits(rank))?;
    let mut vectors = Vectors::random(stored.rows(), rank, &mut task.rng);
    let overdue = share_of_clock(task);
    for _ in (3..SWEEPS).take_while(|_| !overdue.expired()) {
        mixer.sweep(&mut vectors, 0.7);
        task.spend(mixer.sweep_seconds(rank)).await;
    }
    if overdue.expired() {
        task.hurry();
    }
    for _ in 0..3 {
        task.deadline.check().ok()?;
        mixer.sweep(&mut vectors, 0.2);
    }
    Some(vectors.dual(stored).0)
}

fn share_of_clock(task: &Task) -> Deadline {
    task.deadline.within(CLOCK_SHARE * task.deadline.remaining())
}

/// Raises the weights where the top eigenvectors concentrate, if that takes at most `seconds`.
///
/// This is gradient descent on a soft maximum of the eigenvalues, for matrices too large for [`optimised`]. A
/// few filtered vectors say little about one row, so their mass is pooled over the rows of each variable, and
/// a single row moves only if it stands far out.
async fn flattened(
    task: &mut Task,
    weighted: &Weighted<'_>,
    spectrum: Spectrum,
    seconds: f64,
) -> Option<Vec<f64>> {
    let matrix = weighted.draft.matrix();
    let affordable = FLATTENING_PRODUCTS * weighted.product_seconds() <= seconds;
    let members: Vec<Vec<u32>> =
        affordable.then(|| (0..matrix.rows()).map(|row| matrix.monomial(row)).collect())?;
    let mut weights: Vec<f64> = weighted.weights.0.iter().map(|&weight| weight.into()).collect();
    let overdue = share_of_clock(task);
    for round in (0..FLATTENING.0).take_while(|_| !overdue.expired()) {
        task.reserve_seconds(FLATTENING.1 as f64 * weighted.product_seconds()).await;
        let single: Floats = weights.iter().copied().collect();
        let mass = top_mass(task, matrix, &single.0, [1.02 * spectrum.bottom, FILTER_EDGE * spectrum.top])?;
        let mut pooled = vec![(0.0, 0.0); task.problem.variables()];
        for ((variables, mass), weight) in members.iter().zip(&mass).zip(&weights) {
            for &variable in variables {
                let (masses, total) = &mut pooled[variable as usize];
                (*masses, *total) = (*masses + mass * weight, *total + weight);
            }
        }
        let step = FLATTENING_STEP / (1.0 + 0.3 * round as f64);
        for ((variables, mass), weight) in members.iter().zip(&mass).zip(&mut weights) {
            let crowding: f64 = variables
                .iter()
                .map(|&v| pooled[v as usize])
                .map(|(masses, total)| (masses / total).max(0.3).ln())
                .sum();
            *weight *= (step * (crowding + (mass / OUTLIER).max(1.0).ln())).exp();
        }
        let scale = weighted.trace / weights.iter().sum::<f64>();
        weights.iter_mut().for_each(|weight| *weight *= scale);
    }
    if overdue.expired() {
        task.hurry();
    }
    Some(weights)
}

/// Each row's share of the eigenvectors above the interval, over its share of the trace, by a Chebyshev
/// filter.
fn top_mass(task: &mut Task, matrix: &Matrix, weights: &[f32], [lo, hi]: [f64; 2]) -> Option<Vec<f64>> {
    let start = |row: usize| {
        std::array::from_fn(|_| task.rng.random_range(-1.0..1.0) / f64::from(weights[row]).sqrt())
    };
    let mut current = Block::<f64, 4>::from_fn(matrix.rows(), start);
    let (mut older, mut image, mut product) =
        (Block::zeros(matrix.rows()), Block::zeros(matrix.rows()), Product::new(matrix));
    for _ in 0..FLATTENING.1 {
        product.apply(&current, &mut image, |value| value, &task.deadline).ok()?;
        chebyshev_advance(&mut older, &current, &image, weights, 4.0 / (hi - lo), 0.5 * (lo + hi));
        std::mem::swap(&mut older, &mut current);
    }
    let squares: Vec<f64> = current.iter().map(|z| z.iter().map(|z| z * z).sum()).collect();
    let weights = || weights.iter().map(|&weight| f64::from(weight));
    let mean = squares.iter().zip(weights()).map(|(square, weight)| square * weight).sum::<f64>()
        / weights().sum::<f64>();
    Some(squares.iter().map(|square| square / mean).collect())
}
