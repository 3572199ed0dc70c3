//! Solves one basis, and hands the checker a certificate from time to time so that a stop loses little.

use std::time::Instant;

use squarecert_proof::step::Gram;
use squarecert_proof::{Floats, Replay, Step};
use squarecert_sos::{Basis, Certificate, Maximiser, Progress};

use super::{LEAST_GROWTH, Objective, cost};
use crate::primal;
use crate::task::Task;

/// Steps between two measurements, each of which costs most of a step.
const STEPS_PER_ROUND: usize = 10;

/// Ends a run that single precision keeps from its tolerance.
const MOST_STEPS: usize = 20_000;

/// The solver's estimate of its own error is too low by up to about this factor.
const ERROR_FACTOR: f64 = 3.0;

/// Convergence, relative to the objective's value. It leaves room for the certificate's margin within 1e-4.
const TOLERANCE: f64 = 8e-5;

/// The first checkpoint comes after this many steps and this much work. Each later one doubles the steps,
/// which about halves the error, and costs about ten.
const FIRST_CHECKPOINT: (usize, f64) = (20, 0.3);

/// The time kept for the last certificate, as a multiple of what one is expected to take.
const RESERVE_FACTOR: f64 = 1.5;

/// A basis gives way to a larger one when it can close no more than this share of the gap that is left.
const WORTHWHILE_SHARE: f64 = 0.25;

/// Assignments drawn from the moments in each round.
const ROUNDINGS: usize = 4;

/// Seconds of local search per term from the best rounding.
const POLISH_PER_TERM: f64 = 1e-6;

/// What an attempt is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ambition {
    /// The least bound that the basis proves.
    Converge,
    /// A better bound on the objective's grid than the task has.
    Improve,
}

pub struct Attempt<'s> {
    pub base: &'s Replay,
    pub objective: &'s Objective,
    pub name: String,
    pub ambition: Ambition,
}

impl Attempt<'_> {
    /// Returns the solver with its last estimate of the bound, unless the run is over.
    pub async fn run(&self, task: &mut Task, basis: Basis) -> Option<(Maximiser, f64)> {
        let rows = basis.rows();
        let mut solver = Maximiser::new(&self.objective.polynomial, basis, &task.deadline).ok()?;
        if self.ambition == Ambition::Improve && solver.floor() >= task.useful_ceiling(self.base) {
            let floor = solver.floor();
            return Some((solver, floor));
        }
        let thorough = task.options.wants_convergence();
        let mut checkpoint = FIRST_CHECKPOINT.0.max((FIRST_CHECKPOINT.1 / cost::step_seconds(rows)) as usize);
        let mut clock = Clock { step: 0.0, proof: cost::proof_seconds(rows) };
        let mut rounded = (f64::NEG_INFINITY, vec![]);
        let bound = loop {
            let in_time = clock.advance(task, &mut solver).await?;
            let progress = solver.progress();
            task.report_ceiling(self.base, progress.bound);
            self.round(task, &solver, &mut rounded);
            let (range, allowed) =
                (progress.bound - solver.floor(), self.tolerance(task, &solver, &progress));
            let slack = (ERROR_FACTOR * progress.error * range).min(progress.bound - rounded.0);
            let converged = slack <= allowed;
            let last = !in_time
                || progress.iterations >= MOST_STEPS
                || self.is_spent(task, rows, progress.bound, slack);

            if !in_time {
                task.hurry();
            }
            let started = Instant::now();
            let sufficient = if thorough { f64::NEG_INFINITY } else { task.sufficient_ceiling(self.base) };
            // Any bound below the sufficient one will do, so one factorisation near it saves the search.
            let mut certificate = (progress.bound < sufficient)
                .then(|| solver.certify(sufficient - 0.3 * (sufficient - progress.bound)))
                .flatten();
            if certificate.is_none() && (converged || last || progress.iterations >= checkpoint) {
                checkpoint = checkpoint.max(2 * progress.iterations);
                let search = task.deadline.within(task.deadline.remaining() - clock.proof);
                certificate = (progress.bound < self.worthwhile(task))
                    .then(|| solver.certify_best(&progress, &search))
                    .flatten();
            }
            // An eigenvector that the solver has not found yet shows up as a certificate far above the
            // estimate.
            let confirmed =
                certificate.as_ref().is_none_or(|found| found.bound <= progress.bound + 0.2 * allowed);
            if let Some(certificate) = certificate.filter(|found| found.bound < self.worthwhile(task)) {
                self.check(task, solver.basis(), certificate);
                task.charge(cost::proof_seconds(rows));
                clock.proof = started.elapsed().as_secs_f64().max(0.5 * clock.proof);
            }
            if last || (converged && confirmed) || task.is_over() {
                break progress.bound;
            }
        };
        let polish = POLISH_PER_TERM * self.objective.polynomial.term_count() as f64;
        task.call_before(0.0);
        primal::polish(task, polish, Some(&rounded.1[..]).filter(|start| !start.is_empty())).await;
        (!task.is_over()).then_some((solver, bound))
    }

    /// The ceiling that a certificate must beat to be worth checking.
    fn worthwhile(&self, task: &Task) -> f64 {
        match self.ambition {
            Ambition::Converge => task.proved_ceiling(self.base),
            Ambition::Improve => task.useful_ceiling(self.base),
        }
    }

    /// The error allowed at convergence: relative to the file's objective, within reason.
    fn tolerance(&self, task: &Task, solver: &Maximiser, progress: &Progress) -> f64 {
        let range = (progress.bound - solver.floor()).abs();
        TOLERANCE * (task.problem.offset() as f64 - progress.bound).abs().min(8.0 * range).max(0.3 * range)
    }

    /// Whether further steps, which can gain at most `slack`, are a worse use of the time than stopping.
    fn is_spent(&self, task: &Task, rows: usize, bound: f64, slack: f64) -> bool {
        if self.ambition == Ambition::Converge {
            return false;
        }
        // The estimate runs ahead of the checked bound, so it is compared with the next point of the grid.
        let (useful, spacing) = (task.useful_ceiling(self.base), task.residual.spacing());
        let next_point = useful - ((useful - bound) / spacing).ceil().max(0.0) * spacing;
        let gap = bound - task.sufficient_ceiling(self.base).max(self.objective.polynomial.constant);
        let outgrown =
            slack < WORTHWHILE_SHARE * gap && cost::affordable_rows(task) >= LEAST_GROWTH * rows as f64;
        bound - slack > next_point || outgrown
    }

    /// Offers assignments drawn from the moments, and keeps the best with its value.
    fn round(&self, task: &mut Task, solver: &Maximiser, best: &mut (f64, Vec<bool>)) {
        let Objective { polynomial, variables } = self.objective;
        for signs in solver.round(variables.len(), ROUNDINGS, &mut task.rng) {
            let value = polynomial.evaluate(&signs);
            if value > best.0 {
                let mut assignment = vec![false; task.problem.variables()];
                variables
                    .iter()
                    .zip(signs)
                    .for_each(|(&variable, sign)| assignment[variable as usize] = sign);
                task.offer_assignment(&assignment);
                *best = (value, assignment);
            }
        }
    }

    fn check(&self, task: &mut Task, basis: &Basis, certificate: Certificate) {
        task.note_ceiling(self.objective.polynomial.constant, certificate.bound);
        let original =
            |monomial: &Vec<u32>| monomial.iter().map(|&v| self.objective.variables[v as usize]).collect();
        let gram = Gram {
            basis: basis.monomials().iter().map(original).collect(),
            columns: basis.rows(),
            factor: Floats(certificate.factor),
        };
        if let Some(proved) = task.extend(self.base, [Step::Gram(gram)]) {
            task.offer(&proved, &self.name);
        }
    }
}

/// The seconds that the last step and the last proof took.
struct Clock {
    step: f64,
    proof: f64,
}

impl Clock {
    /// Takes one round of steps. Returns whether there is time for another before the last proof is due.
    async fn advance(&mut self, task: &mut Task, solver: &mut Maximiser) -> Option<bool> {
        for _ in 0..STEPS_PER_ROUND {
            task.call_before(RESERVE_FACTOR * self.proof + 3.0 * self.step);
            task.spend(cost::step_seconds(solver.basis().rows())).await;
            let started = Instant::now();
            solver.iterate(&task.deadline).ok()?;
            self.step = started.elapsed().as_secs_f64();
            if task.deadline.remaining() < RESERVE_FACTOR * self.proof + 3.0 * self.step {
                return Some(false);
            }
        }
        Some(true)
    }
}
