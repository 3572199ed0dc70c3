//! The checker's state, and the dispatch of each step to its rule.

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock};

use squarecert_linalg::Deadline;
use squarecert_model::{Constraint, Literal, Polynomial, Problem};

use crate::conclusion::Costs;
use crate::ledger::{BYTES_PER_TERM, Ledger, Scale};
use crate::rejection::require;
use crate::{Assurance, Fault, Rejection, Step, rules};

/// What the checker may use.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Reject any step that needs the randomized test.
    pub exact: bool,
    /// Reject, before allocating, any step that needs more bytes than this.
    pub memory: u64,
    /// Give up when this expires.
    pub deadline: Deadline,
}

impl Default for Limits {
    fn default() -> Self {
        Self { exact: false, memory: 8 << 30, deadline: Deadline::never() }
    }
}

impl Limits {
    pub(crate) fn reserve(&self, bytes: f64) -> Result<(), Fault> {
        if bytes <= self.memory as f64 { Ok(()) } else { Err(Fault::Memory(bytes)) }
    }
}

/// A problem that the checker can keep. One behind an [`Arc`] is not copied.
pub trait Shared {
    /// The problem.
    fn share(self) -> Arc<Problem>;
}

impl Shared for &Arc<Problem> {
    fn share(self) -> Arc<Problem> {
        self.clone()
    }
}

impl Shared for &Problem {
    fn share(self) -> Arc<Problem> {
        Arc::new(self.clone())
    }
}

/// A proof checked up to some step. Provers read its polynomial and extend cheap clones of it.
#[derive(Clone)]
pub struct Replay {
    pub(crate) problem: Arc<Problem>,
    /// Of the proof's format.
    pub(crate) version: u32,
    pub(crate) limits: Limits,
    pub(crate) scale: Scale,
    /// `None` once the objective has been replaced by zero.
    pub(crate) costs: Option<Costs>,
    pub(crate) polynomial: Polynomial<i128>,
    /// The same for provers, once one has asked.
    rounded: Arc<OnceLock<Polynomial<f64>>>,
    /// The weight in ticks that each constraint still carries outside the polynomial.
    pub(crate) weights: Arc<Vec<i128>>,
    /// Values that every feasible assignment has. Empty until a variable is fixed.
    pub(crate) fixed: Arc<Vec<Option<bool>>>,
    pub(crate) infeasible: bool,
    pub(crate) assurance: Assurance,
    /// The randomized tests that this replay and all its relatives have begun, which share one chance of
    /// error.
    pub(crate) randomized_tests: Arc<AtomicU32>,
    pub(crate) maximisers: Arc<Vec<Literal>>,
    pub(crate) steps: Vec<Arc<Step>>,
}

impl Replay {
    /// The state before the first step.
    pub fn new(problem: impl Shared, limits: Limits) -> Self {
        let problem = problem.share();
        let scale =
            Scale::for_total(problem.constraints().map(|constraint| constraint.weight.unsigned_abs()).sum());
        let weight =
            |constraint: Constraint<'_>| scale.weight_of_integer(constraint.weight).expect("the scale fits");
        Self {
            version: 1,
            limits,
            scale,
            costs: Some(Costs::of(&problem)),
            polynomial: Polynomial::default(),
            weights: Arc::new(problem.constraints().map(weight).collect()),
            fixed: Arc::default(),
            infeasible: false,
            rounded: Arc::default(),
            assurance: Assurance::Exact,
            randomized_tests: Arc::default(),
            maximisers: Arc::default(),
            steps: vec![],
            problem,
        }
    }

    /// Checks one more step.
    pub fn apply(mut self, step: impl Into<Arc<Step>>) -> Result<Self, Rejection> {
        let step = step.into();
        let outcome = self.limits.deadline.check().map_err(Fault::from).and_then(|()| match &*step {
            Step::Feasibility => rules::penalty::drop_objective(&mut self),
            Step::Split(split) => rules::split::apply(&mut self, split),
            Step::Fix(forced) => rules::fix::apply(&mut self, forced),
            Step::Infeasible(constraint) => rules::fix::conflict(&mut self, *constraint),
            Step::Penalty(weights) => rules::penalty::apply(&mut self, &weights.0),
            Step::Slack(multiples) => rules::slack::apply(&mut self, multiples),
            Step::Parity(contradictions) => rules::parity::apply(&mut self, contradictions),
            Step::Resolution(cores) => rules::resolution::apply(&mut self, cores),
            Step::Majorant(majorant) => rules::majorant::apply(&mut self, majorant),
            Step::Expand(max_arity) => rules::expand::apply(&mut self, *max_arity),
            Step::Square(squares) => rules::square::apply(&mut self, squares),
            Step::Gram(gram) => rules::gram::apply(&mut self, gram),
            Step::Spectral(spectral) => rules::spectral::apply(&mut self, spectral),
            Step::Enumerate(groups) => rules::enumerate::apply(&mut self, groups),
        });
        self.record(step, outcome)
    }

    /// Checks several.
    pub fn apply_all(self, steps: &[Arc<Step>]) -> Result<Self, Rejection> {
        steps.iter().cloned().try_fold(self, Self::apply)
    }

    /// The problem.
    pub fn problem(&self) -> &Arc<Problem> {
        &self.problem
    }

    /// The polynomial part of the function being bounded, rounded to doubles, in cost units.
    pub fn polynomial(&self) -> Polynomial<f64> {
        if let Some(rounded) = self.rounded.get() {
            return rounded.clone();
        }
        // Outside the cell, since a thread that waits for parallel work takes up other jobs meanwhile.
        let tick = self.scale.tick();
        let rounded = self.polynomial.map(|variable| variable, |ticks| ticks as f64 * tick);
        self.rounded.get_or_init(|| rounded).clone()
    }

    /// The weight that a constraint still carries outside the polynomial, rounded, in cost units.
    pub fn weight(&self, constraint: usize) -> f64 {
        self.weights[constraint] as f64 * self.scale.tick()
    }

    /// The value to which a `fix` step has set the variable.
    #[inline]
    pub fn fixed(&self, variable: usize) -> Option<bool> {
        self.fixed.get(variable).copied().flatten()
    }

    /// The values at which `enumerate` steps found their maxima.
    pub fn maximisers(&self) -> &[Literal] {
        &self.maximisers
    }

    /// The steps so far.
    pub fn steps(&self) -> &[Arc<Step>] {
        &self.steps
    }

    pub(crate) fn record(mut self, step: Arc<Step>, outcome: Result<(), Fault>) -> Result<Self, Rejection> {
        outcome.map_err(|fault| Rejection { step: self.steps.len() + 1, rule: step.rule(), fault })?;
        self.steps.push(step);
        self.rounded = Arc::default();
        Ok(self)
    }

    /// Refuses to add so many terms if memory is short. Those already held count too, or many steps that each
    /// fit could exhaust it. They are merged, and so take half as much.
    pub(crate) fn reserve_terms(&self, terms: f64) -> Result<(), Fault> {
        self.limits.reserve((terms + 0.5 * self.polynomial.term_count() as f64) * BYTES_PER_TERM)
    }

    pub(crate) fn ledger(&self) -> Ledger {
        Ledger::new(&self.polynomial, self.scale)
    }

    pub(crate) fn constraint(&self, index: usize) -> Result<Constraint<'_>, Fault> {
        require!(index < self.problem.constraint_count(), "there is no constraint {index}");
        Ok(self.problem.constraint(index))
    }

    pub(crate) fn hard_constraint(&self, index: usize) -> Result<Constraint<'_>, Fault> {
        let constraint = self.constraint(index)?;
        require!(constraint.hard, "constraint {index} is not hard");
        Ok(constraint)
    }

    pub(crate) fn require_variables(&self, variables: &[u32]) -> Result<(), Fault> {
        for &variable in variables {
            require!((variable as usize) < self.problem.variables(), "there is no variable {variable}");
        }
        Ok(())
    }
}
