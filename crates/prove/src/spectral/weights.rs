//! Weights for the rows of a spectral matrix.

use squarecert_proof::recipe::{Matrix, Product};

use crate::mixing::{MIN_RANK, Mixer, Vectors};
use crate::session::Session;

/// Sweeps after which the optimised weights barely change.
const SWEEPS: usize = 60;

/// The best weights for independent entries of these sizes: `√E_S + Σ_T M_ST² / √E_T`, where `E_S` is a row's energy.
/// They follow from the cavity equations at the edge of the spectrum, and put that edge near 1.
pub fn from_energies(session: &Session<'_>, matrix: &Matrix) -> Option<Vec<f64>> {
    let diagonal = matrix.diagonal();
    let (mut product, mut sums) = (Product::new(matrix), vec![[0.0]; matrix.rows()]);
    let mut off_diagonal_squares = |vector: &[[f64; 1]]| -> Option<Vec<f64>> {
        product.apply(vector, &mut sums, |value| value * value, &session.deadline).ok()?;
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

/// The dual of the low-rank SDP on the matrix, if it is stored and that takes at most `seconds`.
pub fn optimised(session: &mut Session<'_>, matrix: &Matrix, seconds: f64) -> Option<Vec<f64>> {
    let stored =
        matrix.stored().filter(|stored| (stored.entries().len() * SWEEPS) as f64 * 3e-10 < seconds)?;
    let mixer = Mixer::new(stored);
    let fits = |rank: usize| {
        mixer.sweep_seconds(rank) * SWEEPS as f64 <= seconds
            && (4 * rank * stored.rows()) as f64 <= 0.3 * session.memory
    };
    let rank = [4, 2].map(|tiles| tiles * MIN_RANK).into_iter().find(|&rank| fits(rank))?;
    let mut vectors = Vectors::random(stored.rows(), rank, &mut session.rng);
    for sweep in 0..SWEEPS {
        session.deadline.check().ok()?;
        mixer.sweep(&mut vectors, if sweep + 3 < SWEEPS { 0.7 } else { 0.2 });
    }
    Some(vectors.dual(stored).0)
}
