//! Solves one basis, and hands the checker a certificate from time to time so that a stop loses little.

use std::time::Instant;

use squarecert_proof::step::Gram;
use squarecert_proof::{Floats, Replay, Step};
use squarecert_sos::{Basis, Certificate, Maximiser, Progress};

use super::{LEAST_GROWTH, Objective, cost};
use crate::Goal;
use crate::session::Session;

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
    /// A better bound on the objective's grid than the session has.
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
    pub fn run(&self, session: &mut Session<'_>, basis: Basis) -> Option<(Maximiser, f64)> {
        let rows = basis.rows();
        let mut solver = Maximiser::new(&self.objective.polynomial, basis, &session.deadline).ok()?;
        if self.ambition == Ambition::Improve && solver.floor() >= session.useful_ceiling(self.base) {
            let floor = solver.floor();
            return Some((solver, floor));
        }
        // A proved optimum ends every run but that of a named degree, whose user asked for its exact value.
        let thorough = self.ambition == Ambition::Converge
            && session.options.goal == Goal::Optimise
            && session.options.target.is_none();
        let mut checkpoint = FIRST_CHECKPOINT.0.max((FIRST_CHECKPOINT.1 / cost::step_seconds(rows)) as usize);
        let mut clock = Clock { step: 0.0, proof: cost::proof_seconds(rows) };
        let mut rounded = (f64::NEG_INFINITY, vec![]);
        let bound = loop {
            let in_time = clock.advance(session, &mut solver)?;
            let progress = solver.progress();
            self.round(session, &solver, &mut rounded);
            let (range, allowed) =
                (progress.bound - solver.floor(), self.tolerance(session, &solver, &progress));
            let slack = (ERROR_FACTOR * progress.error * range).min(progress.bound - rounded.0);
            let converged = slack <= allowed;
            let last = !in_time
                || progress.iterations >= MOST_STEPS
                || self.is_spent(session, rows, progress.bound, slack);

            let started = Instant::now();
            let sufficient = if thorough { f64::NEG_INFINITY } else { session.sufficient_ceiling(self.base) };
            // Any bound below the sufficient one will do, so one factorisation near it saves the search.
            let mut certificate = (progress.bound < sufficient)
                .then(|| solver.certify(sufficient - 0.3 * (sufficient - progress.bound)))
                .flatten();
            if certificate.is_none() && (converged || last || progress.iterations >= checkpoint) {
                checkpoint = checkpoint.max(2 * progress.iterations);
                let search = session.deadline.within(session.deadline.remaining() - clock.proof);
                certificate = (progress.bound < self.worthwhile(session))
                    .then(|| solver.certify_best(&progress, &search))
                    .flatten();
            }
            // An eigenvector that the solver has not found yet shows up as a certificate far above the
            // estimate.
            let confirmed =
                certificate.as_ref().is_none_or(|found| found.bound <= progress.bound + 0.2 * allowed);
            if let Some(certificate) = certificate.filter(|found| found.bound < self.worthwhile(session)) {
                self.check(session, solver.basis(), certificate);
                clock.proof = started.elapsed().as_secs_f64().max(0.5 * clock.proof);
            }
            if last || (converged && confirmed) || (!thorough && session.done()) {
                break progress.bound;
            }
        };
        let polish = POLISH_PER_TERM * self.objective.polynomial.term_count() as f64;
        session.search(polish, Some(&rounded.1[..]).filter(|start| !start.is_empty()));
        (!session.done()).then_some((solver, bound))
    }

    /// The ceiling that a certificate must beat to be worth checking.
    fn worthwhile(&self, session: &Session<'_>) -> f64 {
        match self.ambition {
            Ambition::Converge => session.proved_ceiling(self.base),
            Ambition::Improve => session.useful_ceiling(self.base),
        }
    }

    /// The error allowed at convergence: relative to the file's objective, within reason.
    fn tolerance(&self, session: &Session<'_>, solver: &Maximiser, progress: &Progress) -> f64 {
        let range = (progress.bound - solver.floor()).abs();
        TOLERANCE * (session.problem.offset() as f64 - progress.bound).abs().min(8.0 * range).max(0.3 * range)
    }

    /// Whether further steps, which can gain at most `slack`, are a worse use of the time than stopping.
    fn is_spent(&self, session: &Session<'_>, rows: usize, bound: f64, slack: f64) -> bool {
        if self.ambition == Ambition::Converge {
            return false;
        }
        // The estimate runs ahead of the checked bound, so it is compared with the next point of the grid.
        let (useful, spacing) = (session.useful_ceiling(self.base), session.spacing());
        let next_point = useful - ((useful - bound) / spacing).ceil().max(0.0) * spacing;
        let gap = bound - session.sufficient_ceiling(self.base).max(self.objective.polynomial.constant);
        let outgrown =
            slack < WORTHWHILE_SHARE * gap && cost::affordable_rows(session) >= LEAST_GROWTH * rows as f64;
        bound - slack > next_point || outgrown
    }

    /// Offers assignments drawn from the moments, and keeps the best with its value.
    fn round(&self, session: &mut Session<'_>, solver: &Maximiser, best: &mut (f64, Vec<bool>)) {
        let Objective { polynomial, variables } = self.objective;
        for signs in solver.round(variables.len(), ROUNDINGS, &mut session.rng) {
            let value = polynomial.evaluate(&signs);
            if value > best.0 {
                let mut assignment = vec![false; session.problem.variables()];
                variables
                    .iter()
                    .zip(signs)
                    .for_each(|(&variable, sign)| assignment[variable as usize] = sign);
                session.offer_assignment(assignment.clone());
                *best = (value, assignment);
            }
        }
    }

    fn check(&self, session: &mut Session<'_>, basis: &Basis, certificate: Certificate) {
        session.note_ceiling(self.objective.polynomial.constant, certificate.bound);
        let original =
            |monomial: &Vec<u32>| monomial.iter().map(|&v| self.objective.variables[v as usize]).collect();
        let gram = Gram {
            basis: basis.monomials().iter().map(original).collect(),
            columns: basis.rows(),
            factor: Floats(certificate.factor),
        };
        if let Ok(proved) = self.base.clone().apply(Step::Gram(gram)) {
            session.offer(&proved, &self.name);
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
    fn advance(&mut self, session: &Session<'_>, solver: &mut Maximiser) -> Option<bool> {
        for _ in 0..STEPS_PER_ROUND {
            let started = Instant::now();
            solver.iterate(&session.deadline).ok()?;
            self.step = started.elapsed().as_secs_f64();
            if session.deadline.remaining() < RESERVE_FACTOR * self.proof + 3.0 * self.step {
                return Some(false);
            }
        }
        Some(true)
    }
}
