//! Let `g` be the chosen Fourier levels over the unit. The [recipe](crate::recipe) gives a matrix with
//! `g ≤ constant + vᵀMv`, its own rounding included in the constant. Every entry of `v` is ±1, so
//! `λW − M ⪰ 0` gives `vᵀMv ≤ λ·trace W`. The [test](crate::psd) returns an upper bound on `vᵀMv` that allows
//! for its rounding too, and the sum of the two replaces `g`.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::ledger::Ledger;
use crate::psd::{Charge, Patience, cholesky};
use crate::recipe::{Matrix, require_rows};
use crate::rejection::require;
use crate::step::{Layout, Spectral, Test};
use crate::{Assurance, Fault, Floats, Rejection, Replay, Step, psd};

/// A spectral step whose matrix the checker has built, so that a prover can study it without building it
/// again.
pub struct Draft {
    replay: Replay,
    layout: Layout,
    matrix: Matrix,
}

impl Replay {
    /// Starts a spectral step.
    pub fn draft(&self, layout: Layout) -> Result<Draft, Fault> {
        Ok(Draft { matrix: build(self, &layout, None)?, replay: self.clone(), layout })
    }
}

impl Draft {
    /// The matrix.
    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    /// The layout that it was built from.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Checks the finished step, as [`Replay::apply`] would but with less patience.
    pub fn certify(&self, weights: Floats, lambda: f64, test: Test) -> Result<Replay, Rejection> {
        let step = Spectral { layout: self.layout.clone(), weights, lambda, test };
        let mut replay = self.replay.clone();
        let outcome = replace_levels(&mut replay, &self.matrix, &step, Patience::PROVER, Charge::Prover);
        replay.accept(Arc::new(Step::Spectral(step)), outcome)
    }
}

pub fn apply(replay: &mut Replay, step: &Spectral) -> Result<(), Fault> {
    let matrix = build(replay, &step.layout, Some(step.weights.0.len()))?;
    replace_levels(replay, &matrix, step, Patience::CHECKER, Charge::Checker)
}

fn build(replay: &Replay, layout: &Layout, weights: Option<usize>) -> Result<Matrix, Fault> {
    require!((1e-60..=1e60).contains(&layout.unit), "the unit is out of range");
    let levels = replay.polynomial.select_degrees(|degree| layout.degrees.contains(&degree));
    let per_tick = replay.scale.tick() / layout.unit;
    Matrix::build(&levels, |ticks| ticks as f64 * per_tick, &layout.form, weights, &replay.budget())
}

fn replace_levels(
    replay: &mut Replay,
    matrix: &Matrix,
    step: &Spectral,
    patience: Patience,
    charge: Charge,
) -> Result<(), Fault> {
    let Spectral { layout, weights: Floats(weights), lambda, test } = step;
    require_rows(weights.len(), matrix.rows())?;
    require!(weights.iter().all(|weight| (1e-30..=1e30).contains(weight)), "a weight is out of range");
    require!((1e-30..=1e30).contains(lambda), "lambda is out of range");
    let (budget, charge) = (replay.budget(), charge.in_version(replay.version));
    let form = match *test {
        Test::DenseCholesky => cholesky(cholesky::dense, matrix, weights, *lambda, charge, &budget)?,
        Test::SparseCholesky => cholesky(cholesky::sparse, matrix, weights, *lambda, charge, &budget)?,
        Test::Chebyshev { lo, hi } => {
            require!(
                !replay.limits.exact,
                "the step needs the randomized test, which an exact check forbids"
            );
            replay.assurance = Assurance::Randomized;
            let test = replay.randomized_tests.fetch_add(1, Ordering::Relaxed) + 1;
            psd::chebyshev(matrix, weights, [lo, hi, *lambda], test, patience, &budget)?
        }
    };
    let others = replay.polynomial.select_degrees(|degree| !layout.degrees.contains(&degree));
    let mut ledger = Ledger::new(&others, replay.scale, budget);
    ledger.add_real([], form * layout.unit);
    ledger.add_real([], matrix.constant() * layout.unit);
    replay.polynomial = ledger.finish()?;
    Ok(())
}
