//! Clause learning, for formulas too sparse or too structured for a sum of squares.
//!
//! Each refutation is a *core*: constraints of whose weight every feasible assignment pays so much. Cores
//! that share no weight add up, which suits many local conflicts. One core over all the weights can prove the
//! optimum, if that is a handful of violations.

mod analysis;
mod formula;
mod order;
mod solver;
#[cfg(test)]
mod tests;
mod trace;
mod trail;

use squarecert_proof::step::Core;
use squarecert_proof::{Replay, Step};

use crate::engine::{Engine, Need, Prospect, Work};
use crate::residual::Residual;
use crate::schedule::cost::SECONDS;
use crate::task::Task;
use crate::{Goal, primal};
use formula::Formula;
use solver::{Answer, HARD, Question, Solver};

const NAME: &str = "clause learning";

/// What the formula and one solver take for each literal.
const BYTES_PER_LITERAL: f64 = 150.0;
/// The share of the free memory that a refutation may take.
const MEMORY_SHARE: f64 = 0.25;
/// A search for one more core ends after this many times the work of setting it up, or this much if that is more.
const CORE_WORK: (u64, u64) = (8, 20_000_000);
/// Each claim of the single core is this much higher than the last. The work grows far faster, so little is
/// repeated.
const CLAIM_GROWTH: f64 = 1.25;

pub struct ClauseLearning;

impl Engine for ClauseLearning {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let (profile, size) = (residual.profile, translated_size(residual));
        // The SDP serves a quadratic without hard constraints better.
        let suits = profile.hard > 0 || !profile.is_quadratic() || residual.options.goal == Goal::Refute;
        let need = Need::new(SECONDS.translated_literal * size, BYTES_PER_LITERAL * size);
        let quadratic_objective = profile.quadratic > profile.linear && profile.is_quadratic();
        suits.then_some(Prospect::of_bound(
            need,
            if quadratic_objective { Prospect::OUTSIDER } else { Prospect::LIKELY },
        ))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async {
            let (replay, size) = (task.residual.start.clone(), translated_size(&task.residual));
            task.hold(BYTES_PER_LITERAL * size);
            task.report(task.problem.least_conceivable_cost() as f64);
            let mut learner = Learner { formula: Formula::of(&replay), task, replay };
            learner.task.spend(SECONDS.translated_literal * size).await;
            if learner.find_feasible().await {
                learner.pack_cores().await;
                learner.raise_single_core().await;
            }
        })
    }
}

/// About the literals of the formula's clauses. A parity or a table has one for half of its points.
fn translated_size(residual: &Residual) -> f64 {
    let arity = residual.profile.longest.min(formula::LONGEST_TABLE);
    residual.size() + ((residual.profile.parities * arity) << arity.saturating_sub(1)) as f64
}

struct Learner<'t> {
    task: &'t mut Task,
    replay: Replay,
    formula: Formula,
}

impl Learner<'_> {
    /// Whether an assignment is known that meets the hard constraints.
    async fn find_feasible(&mut self) -> bool {
        if self.task.known().best_cost().is_none() {
            match self.ask(&self.shares(|_| 0), 1, Patience::UntilFeasible).await {
                Answer::Refuted(core) => self.offer(vec![core]),
                Answer::Met(assignment) => primal::polish(self.task, 0.0, Some(&assignment)).await,
                Answer::Unknown => {}
            }
        }
        self.task.known().best_cost().is_some()
    }

    /// Takes cores from the heaviest constraints first, each with all the weight that its constraints can
    /// spare.
    async fn pack_cores(&mut self) {
        let (mut left, mut cores, mut total) = (self.shares(|weight| weight), vec![], 0);
        let heaviest =
            |left: &[u128], limit: u128| left.iter().copied().filter(|w| (1..=limit).contains(w)).max();
        let mut threshold = heaviest(&left, HARD - 1);
        while let Some(least) = threshold {
            let stratum: Vec<u128> =
                left.iter().map(|&weight| if weight >= least { weight } else { 0 }).collect();
            let last_chance = cores.is_empty() && stratum == left;
            let Answer::Refuted(mut core) = self
                .ask(&stratum, least, if last_chance { Patience::Endless } else { Patience::Brief })
                .await
            else {
                threshold = heaviest(&left, least / 2).or(heaviest(&left, least - 1).map(|_| 1));
                continue;
            };
            core.least = core.shares.iter().map(|share| left[share.0]).min().unwrap_or(least);
            for (constraint, share) in &mut core.shares {
                (*share, left[*constraint]) = (core.least, left[*constraint] - core.least);
            }
            total += core.least;
            cores.push(core);
            self.task.report(self.task.problem.least_conceivable_cost() as f64 + total as f64);
            let reached = self.task.problem.least_conceivable_cost() + total as i128;
            if cores.len().is_power_of_two() || self.task.goal().is_some_and(|goal| reached >= goal) {
                self.offer(cores.clone());
            }
        }
        self.offer(cores);
    }

    /// Proves ever higher claims about all the weights at once, until one resists or meets the best
    /// assignment.
    async fn raise_single_core(&mut self) {
        let (floor, weights) = (self.task.problem.least_conceivable_cost(), self.shares(|weight| weight));
        while let Some((proved, goal)) = self.task.known().least_cost().zip(self.task.goal()) {
            let higher = floor + (CLAIM_GROWTH * (proved - floor) as f64) as i128;
            let claim = self.replay.next_cost(higher.max(proved + 1)).min(goal);
            if let Answer::Refuted(core) =
                self.ask(&weights, (claim - floor) as u128, Patience::Endless).await
            {
                self.offer(vec![core]);
            }
            if self.task.known().least_cost().zip(self.task.goal()) == Some((proved, goal)) {
                return;
            }
        }
    }

    /// A share for each constraint, from the size of its weight.
    fn shares(&self, of_weight: impl Fn(u128) -> u128) -> Vec<u128> {
        let constraints = self.task.problem.constraints();
        constraints.map(|c| if c.hard { HARD } else { of_weight(c.weight.unsigned_abs()) }).collect()
    }

    /// Runs the solver, and offers any assignment that it finds.
    async fn ask(&mut self, shares: &[u128], least: u128, patience: Patience) -> Answer {
        self.task.spend(0.0).await;
        let (mut solver, mut counted) = (Solver::new(&self.formula, Question { shares, least }), 0);
        let (limit, set_up) = (
            (CORE_WORK.0 * solver.work()).max(CORE_WORK.1),
            BYTES_PER_LITERAL * translated_size(&self.task.residual),
        );
        loop {
            let until = solver
                .work()
                .saturating_add(((self.task.budget_left() / SECONDS.learning_work) as u64).max(1));
            let answer = solver.run(until, MEMORY_SHARE * self.task.memory(), &self.task.deadline);
            if let Some(Answer::Met(assignment)) = &answer {
                self.task.offer_assignment(assignment);
            }
            self.task.hold(set_up + solver.bytes());
            self.task.charge(SECONDS.learning_work * (solver.work() - counted) as f64);
            counted = solver.work();
            match (answer, patience) {
                (Some(answer), _) => return answer,
                (None, Patience::Brief) if counted > limit => return Answer::Unknown,
                (None, Patience::UntilFeasible) if self.task.known().best.is_some() => {
                    return Answer::Unknown;
                }
                (None, _) => self.task.spend(0.0).await,
            }
        }
    }

    fn offer(&mut self, cores: Vec<Core>) {
        let antecedents: usize = cores.iter().flat_map(|core| core.chains.iter()).map(<[u32]>::len).sum();
        self.task.charge(SECONDS.added_term * antecedents as f64);
        if !cores.is_empty()
            && let Some(proved) = self.task.extend(&self.replay, [Step::Resolution(cores)])
        {
            self.task.offer(&proved, NAME);
        }
    }
}

/// When a search gives up.
#[derive(Clone, Copy)]
enum Patience {
    Brief,
    /// Once another engine has found an assignment.
    UntilFeasible,
    Endless,
}
