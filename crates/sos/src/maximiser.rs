//! The least `c` for which a basis proves `f ≤ c`.

use rand::Rng;
use squarecert_linalg::{Deadline, Stopped};
use squarecert_model::Polynomial;

use crate::classes::Classes;
use crate::goal::{Aim, Goal, Term};
use crate::splitting::Splitting;
use crate::{Basis, Certificate, rounding};

/// The first margin tried above an estimate, as a share of the gap between the two sides. A smaller one gives
/// a tighter certificate for more factorisations.
const MARGIN_OF_GAP: f64 = 0.05;

/// The least margin, as a share of the distance from the mean to the bound: single precision resolves no
/// less.
const LEAST_MARGIN: f64 = 4e-6;

/// Where a [`Maximiser`] stands. Neither value is proved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// The steps taken so far.
    pub iterations: usize,
    /// About what a certificate would prove now.
    pub bound: f64,
    /// The objective at the current moments, which approaches the least `c` from either side.
    pub value: f64,
    /// The rank of the moment matrix.
    pub rank: usize,
    /// The distance left to the least `c`, estimated, relative to the distance from the floor to it.
    pub error: f64,
}

/// Solves the relaxation of `max f` step by step.
pub struct Maximiser {
    pub(crate) splitting: Splitting,
    /// The constant of `f`, and the magnitude of each term that is no product of two basis monomials.
    offset: f64,
    /// The relative distance between the two sides when they were last measured.
    last_gap: f64,
}

impl Maximiser {
    /// Sets up the relaxation. Memory grows with the largest variable, so number them without large gaps.
    pub fn new(objective: &Polynomial<f64>, basis: Basis, deadline: &Deadline) -> Result<Self, Stopped> {
        let classes = Classes::new(basis, deadline)?;
        let (mut offset, mut terms) = (objective.constant, vec![]);
        for (monomial, value) in objective.terms() {
            match classes.find(monomial) {
                Some(class) => terms.push(Term { class, value, count: 1.0 }),
                None => offset += value.abs(),
            }
        }
        Ok(Self {
            splitting: Splitting::new(classes, Goal { aim: Aim::Linear, terms }),
            offset,
            last_gap: 0.0,
        })
    }

    /// The monomials that a [`Certificate`]'s rows stand for.
    pub fn basis(&self) -> &Basis {
        &self.splitting.classes.basis
    }

    /// No bound from this basis is lower: the constant, plus the magnitudes of the terms that it cannot
    /// reach.
    pub fn floor(&self) -> f64 {
        self.offset
    }

    /// Takes one step.
    pub fn iterate(&mut self, deadline: &Deadline) -> Result<(), Stopped> {
        self.splitting.iterate(deadline)
    }

    /// Measures both sides, which costs most of a step.
    pub fn progress(&mut self) -> Progress {
        let splitting = &mut self.splitting;
        let (bound, value) = (splitting.estimate_bound(), splitting.value());
        let gap = if splitting.goal.terms.is_empty() { 0.0 } else { ((bound - value) / bound).abs() };
        Progress {
            iterations: splitting.iterations,
            bound: self.offset + bound,
            value: self.offset + value,
            rank: splitting.rank,
            // The two sides cross on their way, so one small gap says little.
            error: gap.max(std::mem::replace(&mut self.last_gap, gap)).max(splitting.infeasibility),
        }
    }

    /// The certificate for exactly `bound`, if the iterate proves that much. Costs one factorisation.
    pub fn certify(&mut self, bound: f64) -> Option<Certificate> {
        self.splitting.certify(bound - self.offset).map(|certificate| Certificate { bound, ..certificate })
    }

    /// Nearly the best certificate of the iterate that `progress` describes. Costs a few factorisations, and
    /// makes none after the deadline but the first.
    pub fn certify_best(&mut self, progress: &Progress, deadline: &Deadline) -> Option<Certificate> {
        let estimate = progress.bound - self.offset;
        let margin = estimate.abs() * (MARGIN_OF_GAP * progress.error).max(LEAST_MARGIN);
        let certificate = self.splitting.certify_near(estimate, margin, deadline)?;
        Some(Certificate { bound: self.offset + certificate.bound, ..certificate })
    }

    /// The current pseudo-moment of a monomial with increasing variables; 0 if the basis does not reach it.
    pub fn moment(&self, monomial: &[u32]) -> f64 {
        self.splitting.classes.moment(&self.splitting.moments, monomial)
    }

    /// Rounds the pseudo-moments to `count` assignments of the first `variables` variables, true being +1.
    pub fn round(&self, variables: usize, count: usize, rng: &mut impl Rng) -> Vec<Vec<bool>> {
        rounding::round(variables, |monomial| self.moment(monomial), count, rng)
    }
}
