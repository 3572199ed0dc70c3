//! The checker's state, and the dispatch of each step to its rule.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use squarecert_linalg::Deadline;
use squarecert_model::{Constraint, Literal, Polynomial, Predicate, Problem, Weight};

use crate::conclusion::Costs;
use crate::document::VERSION;
use crate::ledger::{Ledger, Scale};
use crate::memory::{Budget, predicate_bytes};
use crate::rejection::{require, required};
use crate::rules::lemma::Facts;
use crate::transcript::Transcript;
use crate::{Assurance, Eliminated, Fault, Rejection, Step, rules};

/// What the checker may use.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Reject any step that needs the randomized test.
    pub exact: bool,
    /// Give up at any step that needs more bytes than this, beside those of the problem.
    pub memory: u64,
    /// Give up when this expires.
    pub deadline: Deadline,
}

impl Default for Limits {
    fn default() -> Self {
        Self { exact: false, memory: 8 << 30, deadline: Deadline::never() }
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

/// Tells apart the states that proofs and their cases start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scope(u64);

impl Scope {
    fn fresh() -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Self(SERIAL.fetch_add(1, Ordering::Relaxed))
    }
}

/// A proof, or one case of it, checked up to some step. Provers read its polynomial and extend cheap clones
/// of it.
#[derive(Clone)]
pub struct Replay {
    /// With the variables and constraints that steps have added.
    pub(crate) problem: Arc<Problem>,
    /// Of the proof's format.
    pub(crate) version: u32,
    pub(crate) limits: Limits,
    pub(crate) scope: Scope,
    /// The problem as it was given, unless this is one case of a proof.
    pub(crate) root: Option<Arc<Problem>>,
    pub(crate) scale: Scale,
    pub(crate) costs: Costs,
    /// False once the objective has been replaced by zero.
    pub(crate) has_objective: bool,
    pub(crate) polynomial: Polynomial<i128>,
    /// The same for provers, once one has asked.
    rounded: Arc<OnceLock<Polynomial<f64>>>,
    /// The weight in ticks that each constraint still carries outside the polynomial.
    pub(crate) weights: Arc<Vec<i128>>,
    pub(crate) facts: Facts,
    /// Whether it may hold a polynomial or weights that the start of its case does not.
    pub(crate) diverged: bool,
    /// The memory of the predicates that steps of this case have appended, if they have appended anything.
    pub(crate) appended_bytes: Option<f64>,
    /// The memory of the steps that a check has read and not yet dropped.
    pub(crate) step_bytes: Arc<AtomicU64>,
    pub(crate) assurance: Assurance,
    /// The randomized tests that this replay and all its relatives have begun, which share one chance of
    /// error.
    pub(crate) randomized_tests: Arc<AtomicU32>,
    pub(crate) maximisers: Arc<Vec<Literal>>,
    pub(crate) eliminated: Vec<Arc<[Eliminated]>>,
    /// The steps since the start of its case. A check of a finished proof keeps none.
    pub(crate) transcript: Option<Transcript>,
}

impl Replay {
    /// The state before the first step.
    pub fn new(problem: impl Shared, limits: Limits) -> Self {
        Self::in_version(problem.share(), limits, VERSION)
    }

    pub(crate) fn in_version(problem: Arc<Problem>, limits: Limits, version: u32) -> Self {
        let costs = Costs::of(&problem, version);
        let weight = |constraint: Constraint<'_>| {
            costs.scale.weight_of_integer(constraint.weight).expect("the scale fits")
        };
        Self {
            version,
            limits,
            scope: Scope::fresh(),
            root: Some(problem.clone()),
            scale: costs.scale,
            costs,
            has_objective: true,
            polynomial: Polynomial::default(),
            rounded: Arc::default(),
            weights: Arc::new(problem.constraints().map(weight).collect()),
            facts: Facts::default(),
            diverged: false,
            appended_bytes: None,
            step_bytes: Arc::default(),
            assurance: Assurance::Exact,
            randomized_tests: Arc::default(),
            maximisers: Arc::default(),
            eliminated: vec![],
            transcript: Some(Transcript::default()),
            problem,
        }
    }

    /// Checks one more step, which is not part of a block.
    pub fn apply(mut self, step: impl Into<Arc<Step>>) -> Result<Self, Rejection> {
        let step = step.into();
        let outcome = self.limits.deadline.check().map_err(Fault::from).and_then(|()| self.dispatch(&step));
        self.accept(step, outcome)
    }

    fn dispatch(&mut self, step: &Step) -> Result<(), Fault> {
        match step {
            Step::Split(_) | Step::Parts(_) | Step::Lemma | Step::Next | Step::End => {
                Err(Fault::Invalid("the step belongs to a block".to_owned()))
            }
            Step::Feasibility => rules::penalty::drop_objective(self),
            Step::Cutoff(cost) => rules::cutoff::apply(self, *cost),
            Step::Harden(variables) => rules::cutoff::harden(self, variables),
            Step::Fix(forced) => rules::fix::apply(self, forced),
            Step::Infeasible(constraint) => rules::fix::conflict(self, *constraint),
            Step::Substitute => rules::substitute::apply(self),
            Step::Eliminate(order) => rules::eliminate::apply(self, order),
            Step::Define(definitions) => rules::define::apply(self, definitions),
            Step::Derive(derivations) => rules::derive::apply(self, derivations),
            Step::Learn(learned) => rules::resolution::learn(self, learned),
            Step::Xor(xors) => rules::xor::apply(self, xors),
            Step::Penalty(weights) => rules::penalty::apply(self, &weights.0),
            Step::Slack(multiples) => rules::slack::apply(self, multiples),
            Step::Product(products) => rules::product::apply(self, products),
            Step::Parity(contradictions) => rules::parity::apply(self, contradictions),
            Step::Resolution(cores) => rules::resolution::apply(self, cores),
            Step::Majorant(majorant) => rules::majorant::apply(self, majorant),
            Step::Expand(max_arity) => rules::expand::apply(self, *max_arity),
            Step::Square(squares) => rules::square::apply(self, squares),
            Step::OddSum(cuts) => rules::cuts::odd_sums(self, cuts),
            Step::OddCycle(cuts) => rules::cuts::odd_cycles(self, cuts),
            Step::Gram(gram) => rules::gram::apply(self, gram),
            Step::Spectral(spectral) => rules::spectral::apply(self, spectral),
            Step::Enumerate(groups) => rules::enumerate::apply(self, groups),
        }
    }

    /// The problem, with what the steps have added to it.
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

    /// The number of its terms.
    pub fn term_count(&self) -> usize {
        self.polynomial.term_count()
    }

    /// The weight that a constraint still carries outside the polynomial, rounded, in cost units.
    pub fn weight(&self, constraint: usize) -> f64 {
        self.weights[constraint] as f64 * self.scale.tick()
    }

    /// The value that the variable is known to have.
    #[inline]
    pub fn fixed(&self, variable: usize) -> Option<bool> {
        self.facts.fixed.get(variable).copied().flatten()
    }

    /// The values at which `enumerate` steps found their maxima.
    pub fn maximisers(&self) -> &[Literal] {
        &self.maximisers
    }

    /// The variables that `eliminate` steps removed, the last first.
    pub fn eliminated(&self) -> impl Iterator<Item = &Eliminated> {
        self.eliminated.iter().rev().flat_map(|step| step.iter().rev())
    }

    /// False once the objective has been replaced by zero.
    pub fn has_objective(&self) -> bool {
        self.has_objective
    }

    /// Whether a step has shown that nothing is feasible.
    pub fn is_infeasible(&self) -> bool {
        self.facts.infeasible
    }

    /// The fewest `bits` with which every term and weight could join a part, if there are any.
    pub fn part_bits(&self) -> Option<u32> {
        let terms = self.polynomial.terms().map(|(_, ticks)| 2 * ticks);
        let all = terms.chain(self.weights.iter().copied()).fold(0, |all, ticks| all | ticks);
        (0..=rules::parts::MAX_PART_BITS).find(|&bits| self.scale.exact_units(all, bits).is_some())
    }

    /// The same state under another limit on memory.
    pub fn with_memory(mut self, bytes: u64) -> Self {
        self.limits.memory = bytes;
        self
    }

    pub(crate) fn accept(mut self, step: Arc<Step>, outcome: Result<(), Fault>) -> Result<Self, Rejection> {
        outcome.map_err(|fault| Rejection::of(&step, fault))?;
        self.record(&step);
        Ok(self)
    }

    pub(crate) fn record(&mut self, step: &Arc<Step>) {
        self.transcript.iter_mut().for_each(|transcript| transcript.push(step.clone()));
        if !matches!(**step, Step::Fix(_) | Step::Lemma | Step::Cutoff(_) | Step::Harden(_)) {
            (self.rounded, self.diverged) = (Arc::default(), true);
        }
    }

    /// Makes this the start of a case.
    pub(crate) fn begin_case(&mut self, memory: u64) {
        (self.scope, self.diverged, self.limits.memory) = (Scope::fresh(), false, memory);
        (self.root, self.appended_bytes) = (None, None);
        self.transcript.iter_mut().for_each(|transcript| *transcript = Transcript::default());
    }

    /// The state before the first step on another problem, within the same check.
    pub(crate) fn for_part(&self, problem: Arc<Problem>) -> Self {
        Self {
            randomized_tests: self.randomized_tests.clone(),
            step_bytes: self.step_bytes.clone(),
            transcript: self.transcript.as_ref().map(|_| Transcript::default()),
            ..Self::in_version(problem, self.limits.clone(), self.version)
        }
    }

    /// Adds a constraint to the problem: a hard one, or a soft one of so many ticks that the file's objective
    /// lacks.
    pub(crate) fn append(
        &mut self,
        predicate: Predicate,
        literals: &[Literal],
        ticks: Option<i128>,
    ) -> Result<(), Fault> {
        *self.appended_bytes.get_or_insert(0.0) += predicate_bytes(&predicate, literals);
        self.budget_beside_weights()?;
        let weight = ticks.map_or(Weight::Hard, |_| Weight::Soft(0.into()));
        Arc::make_mut(&mut self.problem).add(predicate, literals, weight)?;
        Arc::make_mut(&mut self.weights).push(ticks.unwrap_or(0));
        Ok(())
    }

    /// With an entry for each variable.
    pub(crate) fn fixed_mut(&mut self) -> &mut [Option<bool>] {
        let fixed = Arc::make_mut(&mut self.facts.fixed);
        fixed.resize(self.problem.variables(), None);
        fixed
    }

    pub(crate) fn literal(&self, number: i32) -> Result<Literal, Fault> {
        let literal = Literal::from_dimacs(number.into()).filter(|l| l.variable() < self.problem.variables());
        required(literal, "a literal is out of range")
    }

    pub(crate) fn literals(&self, numbers: &[i32]) -> Result<Vec<Literal>, Fault> {
        numbers.iter().map(|&number| self.literal(number)).collect()
    }

    pub(crate) fn ledger(&self) -> Ledger {
        self.ledger_within(self.budget())
    }

    pub(crate) fn ledger_within(&self, budget: Budget) -> Ledger {
        Ledger::new(&self.polynomial, self.scale, budget)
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
