//! Reweights the constraints so that the low Fourier levels are worth less.
//!
//! To refute, any non-negative weights will do. Changing them by `ε` costs every level about `ε²/2`, while a
//! change aimed at one level lowers it in proportion to `ε`. So the weights nearly cancel each variable's
//! linear term, and shift away from the constraints that the degree-2 relaxation satisfies best. Near the
//! threshold that is worth several per cent.

use squarecert_linalg::SparseMatrix;
use squarecert_model::fourier::Expander;
use squarecert_proof::{Replay, Step};

use crate::relax::expansion;
use crate::relax::mixing::{MIN_RANK, Mixer, Vectors};
use crate::relax::spectral::{self, Reach};
use crate::schedule::cost::SECONDS;
use crate::task::Task;

/// How much of each linear term is cancelled. The cost of that grows as its square, and so does the cost of
/// the rest.
const CANCELLED: f64 = 0.97;

/// About the share of the joint bound that is due to the quadratic level, which sets the best size of the
/// shift.
const QUADRATIC_SHARE: f64 = 0.25;

/// Rounds of solving the relaxation and shifting the weights, and sweeps per round.
const ROUNDS: (usize, usize) = (24, 6);

/// With more constraints than this per variable, or in all, the low levels are too small a part to repay the
/// time.
const MAX_CONSTRAINTS: (usize, usize) = (300, 500_000);

/// A prediction leaves room to spare if it could be this many times too low.
const ROOM_TO_SPARE: f64 = 1.1;

/// Past this many constraints, balancing is too slow to try where even this share of the predicted loss is
/// too much.
const HOPELESS: (usize, f64) = (50_000, 0.6);

/// The longest constraint whose low levels are looked at.
const MAX_ARITY: usize = 6;

/// Tries the spectral certificate on balanced weights, if no violation has been proved yet. `base` is the
/// expansion of `replay`. If that promises a bound as it is, balancing is only a quicker way to the first
/// violation.
pub async fn refute(task: &mut Task, replay: &Replay, base: &Replay) {
    let problem = task.problem.clone();
    let sparse =
        problem.constraint_count() <= (MAX_CONSTRAINTS.0 * problem.variables()).min(MAX_CONSTRAINTS.1);
    let refutes = |factor: f64| spectral::would_refute(task, base, factor);
    let wanted = sparse
        && task.useful_ceiling(replay) == 0.0
        && (task.options.bound_first() || !refutes(ROOM_TO_SPARE))
        && (problem.constraint_count() <= HOPELESS.0 || refutes(HOPELESS.1));
    if !wanted {
        return;
    }
    let Some(factors) = LowLevels::of(replay).balancing_factors(task).await else { return };
    let largest = factors.iter().copied().fold(1.0, f64::max);
    let weights =
        factors.iter().enumerate().map(|(index, factor)| factor / largest * replay.weight(index)).collect();
    if let Some(balanced) = task.extend(replay, [Step::Penalty(weights)])
        && let Some(base) = expansion::expand(task, &balanced).await
    {
        spectral::prove(task, &base, Reach::Refutation).await;
    }
}

/// The terms of degree 1 and 2 that each constraint gives the polynomial, over the largest weight.
struct LowLevels {
    /// By variable: a constraint and its coefficient.
    linear: SparseMatrix<f64>,
    /// A constraint, two variables and a coefficient.
    quadratic: Vec<(usize, [u32; 2], f64)>,
}

impl LowLevels {
    fn of(replay: &Replay) -> Self {
        let problem = replay.problem();
        let unit = (0..problem.constraint_count()).map(|index| replay.weight(index)).fold(0.0, f64::max);
        let (mut expander, mut linear, mut quadratic) = (Expander::default(), vec![], vec![]);
        for (index, constraint) in
            problem.constraints().enumerate().filter(|&(index, _)| replay.weight(index) > 0.0)
        {
            expander.expand(
                constraint,
                |variable| replay.fixed(variable),
                MAX_ARITY,
                |monomial, top, bits| {
                    let coefficient = -replay.weight(index) / unit * f64::from(top) / f64::from(1 << bits);
                    match *monomial {
                        [variable] => linear.push((variable as usize, index as u32, coefficient)),
                        [a, b] => quadratic.push((index, [a, b], coefficient)),
                        _ => {}
                    }
                },
            );
        }
        Self { linear: SparseMatrix::from_entries(problem.variables(), linear.iter().copied()), quadratic }
    }

    /// One non-negative factor per constraint, or `None` if there are no low levels.
    async fn balancing_factors(&self, task: &mut Task) -> Option<Vec<f64>> {
        let count = task.problem.constraint_count();
        let mut factors = vec![1.0; count];
        self.cancel_linear(&mut factors);
        if self.quadratic.is_empty() {
            return (!self.linear.entries().is_empty()).then_some(factors);
        }
        let mut vectors = Vectors::random(self.linear.rows(), 2 * MIN_RANK, &mut task.rng);
        // What each constraint earns in the relaxation, averaged over the rounds as in the Frank–Wolfe
        // method.
        let mut earnings = vec![0.0; count];
        for round in 0..ROUNDS.0 {
            task.deadline.check().ok()?;
            let entries = self.quadratic.iter().flat_map(|&(index, [a, b], coefficient)| {
                let value = (factors[index] * coefficient) as f32;
                [(a as usize, b, value), (b as usize, a, value)]
            });
            let matrix = SparseMatrix::from_entries(vectors.len(), entries);
            let mixer = Mixer::new(&matrix);
            for _ in 0..ROUNDS.1 {
                mixer.sweep(&mut vectors, 0.7);
            }
            let placing = 3.0 * SECONDS.placed_entry * self.quadratic.len() as f64;
            task.spend(ROUNDS.1 as f64 * mixer.sweep_seconds(vectors.rank()) + placing).await;
            let step = 2.0 / (round + 2) as f64;
            earnings.iter_mut().for_each(|earning| *earning *= 1.0 - step);
            for &(index, [a, b], coefficient) in &self.quadratic {
                earnings[index] += step * coefficient * vectors.inner(a as usize, b as usize);
            }
            let mean = (earnings.iter().sum::<f64>() / count as f64).max(f64::MIN_POSITIVE);
            for (factor, earning) in factors.iter_mut().zip(&earnings) {
                *factor = (1.0 - QUADRATIC_SHARE * (earning / mean - 1.0)).clamp(0.0, 2.0);
            }
            self.cancel_linear(&mut factors);
        }
        Some(factors)
    }

    /// Kaczmarz's method: each variable in turn gets the least change that leaves the wanted part of its
    /// linear term.
    fn cancel_linear(&self, factors: &mut [f64]) {
        for terms in (0..2).flat_map(|_| 0..self.linear.rows()).map(|variable| self.linear.row(variable)) {
            let excess: f64 = terms
                .iter()
                .map(|term| term.value * (factors[term.column as usize] - (1.0 - CANCELLED)))
                .sum();
            let step = excess / terms.iter().map(|term| term.value * term.value).sum::<f64>();
            for term in terms {
                let factor = &mut factors[term.column as usize];
                *factor = (*factor - step * term.value).clamp(0.0, 2.0);
            }
        }
    }
}
