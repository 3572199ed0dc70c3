//! Finishes a spectral step: estimates the largest eigenvalue, picks the cheapest test, and has the checker
//! run it.

use std::time::Instant;

use rand::Rng;
use squarecert_linalg::{Lanczos, SparseCholesky};
use squarecert_proof::recipe::{Matrix, Product};
use squarecert_proof::step::Test;
use squarecert_proof::{Draft, Fault, Floats, Replay, chebyshev_steps};

use crate::schedule::cost::{SECONDS, dense_seconds, product_seconds};
use crate::task::Task;

/// An exact test is preferred to a faster randomized one if it takes no longer than this.
const NEGLIGIBLE_SECONDS: f64 = 2e-3;
/// A fill-reducing order is computed only if the randomized test would take this long, and the rows are this
/// short.
const WORTH_ORDERING: (f64, f64) = (0.25, 6.0);
/// A step of Lanczos takes this share of a product of the test, which has several vectors.
const LANCZOS_SHARE: f64 = 0.8;
/// After a rejection the margin grows by this factor, a few times.
const RETRY_GROWTH: f64 = 4.0;
const ATTEMPTS: usize = 4;

/// The relative margin that the randomized test can decide with this many products.
pub fn margin_for(products: f64) -> f64 {
    (15.0 / products.max(10.0)).cosh() - 1.0
}

/// Estimates of the ends of the spectrum of `W^-½ M W^-½`, and of how far they may still move.
#[derive(Clone, Copy, Debug)]
pub struct Spectrum {
    pub top: f64,
    pub error: f64,
    pub bottom: f64,
    pub steps: usize,
    /// What one of them took, by the clock.
    pub step_seconds: f64,
}

/// A matrix with a weight for each row.
pub struct Weighted<'d> {
    pub draft: &'d Draft,
    pub weights: Floats,
    pub trace: f64,
}

impl<'d> Weighted<'d> {
    pub fn new(draft: &'d Draft, weights: impl Iterator<Item = f64>) -> Self {
        let weights: Floats = weights.map(|weight| weight.max(1e-20)).collect();
        Self { draft, trace: weights.0.iter().map(|&weight| f64::from(weight)).sum(), weights }
    }

    /// What the step would put in place of its levels, in cost units.
    pub fn value(&self, lambda: f64) -> f64 {
        self.draft.layout().unit * (self.matrix().constant() + lambda * self.trace)
    }

    /// The inverse of [`value`](Self::value).
    pub fn lambda(&self, value: f64) -> f64 {
        (value / self.draft.layout().unit - self.matrix().constant()) / self.trace
    }

    pub fn product_seconds(&self) -> f64 {
        product_seconds(self.matrix().rows() as f64, self.matrix().work())
    }

    /// Runs Lanczos until `enough` says so. The start is random, plus `hint` if that is not empty.
    pub async fn spectrum(
        &self,
        task: &mut Task,
        hint: &[f64],
        enough: impl Fn(&Spectrum) -> bool + Send,
    ) -> Option<Spectrum> {
        let scales: Vec<f64> =
            self.weights.0.iter().map(|&weight| f64::from(weight).sqrt().recip()).collect();
        let start = |row: usize| hint.get(row).map_or(0.0, |hint| hint / scales[row]);
        let noise = if hint.is_empty() { 1.0 } else { (self.trace / scales.len() as f64).sqrt() };
        let start: Vec<f64> =
            (0..scales.len()).map(|row| start(row) + noise * task.rng.random_range(-1.0..1.0)).collect();
        let (mut lanczos, mut product, mut scaled) =
            (Lanczos::new(&start), Product::new(self.matrix()), vec![[0.0]; start.len()]);
        let (mut next_look, mut clocked) = (9, 0.0);
        loop {
            task.spend(LANCZOS_SHARE * self.product_seconds()).await;
            let started = Instant::now();
            let mut outcome = Ok(());
            let alive = lanczos.step(|vector, result| {
                scaled
                    .iter_mut()
                    .zip(vector)
                    .zip(&scales)
                    .for_each(|((slot, [x]), scale)| *slot = [x * scale]);
                outcome = product.apply(&scaled, result, |value| value, &task.deadline);
                result.iter_mut().zip(&scales).for_each(|([y], scale)| *y *= scale);
            });
            outcome.ok()?;
            clocked += started.elapsed().as_secs_f64();
            let steps = lanczos.steps();
            if alive && steps < next_look {
                continue;
            }
            next_look = steps + 1 + steps / 5;
            // At the edge of a dense spectrum the error falls as 1/steps², so the last third shows what is
            // left.
            let earlier = if alive { 2 * steps / 3 } else { steps };
            let (top, bottom) = (lanczos.largest(steps), lanczos.smallest(steps));
            let spectrum = Spectrum {
                top,
                error: top - lanczos.largest(earlier),
                bottom: 2.0 * bottom - lanczos.smallest(earlier),
                steps,
                step_seconds: clocked / steps as f64,
            };
            if !alive || steps > 20 * start.len().min(2_000) || enough(&spectrum) {
                return Some(spectrum);
            }
        }
    }

    /// The checked step at `lambda` or, with `retry`, a little above if the estimate was too low. An exact
    /// test needs no margin, so it may do better.
    pub async fn certify(
        &self,
        task: &mut Task,
        spectrum: Spectrum,
        lambda: f64,
        retry: bool,
    ) -> Option<Replay> {
        let width = spectrum.top - spectrum.bottom;
        let mut margin = (lambda - spectrum.top).max(1e-7 * width);
        let interval = |margin: f64| {
            (
                spectrum.bottom - 0.01 * width - margin.min(2.0 * spectrum.error),
                spectrum.top + (2.5 * spectrum.error).min(0.5 * margin),
            )
        };
        let (lo, hi) = interval(margin);
        let products = chebyshev_steps(self.matrix(), lo, hi, spectrum.top + margin);
        let randomized = if products < 5e4 { products * self.product_seconds() } else { f64::INFINITY };
        let (exact, seconds) = self.exact_test(task, randomized).unzip();
        let seconds = seconds.unwrap_or(randomized.min(5e4 * self.product_seconds()));
        let (planned, mut attempts) = (margin, 0);
        if exact.is_some() {
            margin = margin.min(2.0 * spectrum.error + 1e-7 * width);
        } else if task.options.exact {
            return None;
        }
        while attempts < ATTEMPTS && (retry || margin <= planned) {
            attempts += 1;
            let (lo, hi) = interval(margin);
            let test = exact.unwrap_or(Test::Chebyshev { lo, hi });
            task.reserve_seconds(seconds).await;
            let answer = self.draft.certify(self.weights.clone(), spectrum.top + margin, test);
            if !matches!(&answer, Err(rejection) if matches!(rejection.fault, Fault::Invalid(_))) {
                return answer.ok();
            }
            task.risked(answer);
            margin = if margin < planned { planned } else { (RETRY_GROWTH * margin).max(1e-5 * width) };
        }
        None
    }

    /// The exact test to use and its seconds, if one is required or is as cheap as the randomized one, and fits.
    fn exact_test(&self, task: &Task, randomized_seconds: f64) -> Option<(Test, f64)> {
        let stored = self.matrix().stored()?;
        let rival = if task.options.exact { f64::INFINITY } else { randomized_seconds };
        let (rows, allowed) = (stored.rows() as f64, rival.min(task.time_left()).max(NEGLIGIBLE_SECONDS));
        let dense = if 9.0 * rows * rows <= task.memory() { dense_seconds(rows) } else { f64::INFINITY };
        let short_rows = stored.entries().len() as f64 <= WORTH_ORDERING.1 * rows && rows < 2e5;
        let worth_ordering =
            dense > WORTH_ORDERING.0 && rival > WORTH_ORDERING.0 && (short_rows || task.options.exact);
        let sparse = worth_ordering.then(|| SparseCholesky::analyse(stored)).flatten();
        let sparse = sparse.filter(|analysis| 48.0 * analysis.entries() as f64 <= task.memory());
        let sparse = sparse.map_or(f64::INFINITY, |analysis| {
            SECONDS.sparse_operation * analysis.work() + SECONDS.sparse_entry * analysis.entries() as f64
        });
        let test =
            if dense <= sparse { (Test::DenseCholesky, dense) } else { (Test::SparseCholesky, sparse) };
        (test.1 <= allowed).then_some(test)
    }

    fn matrix(&self) -> &Matrix {
        self.draft.matrix()
    }
}
