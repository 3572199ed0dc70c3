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

use crate::Goal;
use crate::session::Session;
use formula::Formula;
use solver::{Answer, HARD, Question, Solver};

const NAME: &str = "clause learning";

/// What one unit of the solver's work takes, and what translating one literal does.
const SECONDS_PER_WORK: f64 = 2.5e-9;
const SECONDS_PER_LITERAL: f64 = 2e-7;
/// What the formula and one solver take for each literal.
const BYTES_PER_LITERAL: f64 = 150.0;
/// The share of the work for one search among the heavier constraints alone, and for one core after the
/// first.
const STRATUM_SHARE: f64 = 0.1;
/// The share of the work that is kept for the single core.
const SINGLE_SHARE: f64 = 0.6;
/// Each claim of the single core is this much higher than the last. The work grows far faster, so little is
/// repeated.
const CLAIM_GROWTH: f64 = 1.25;

/// Looks for a feasible assignment and for cores, for about `seconds`. `replay` still has the file's weights.
pub fn prove<'a>(session: &mut Session<'a>, replay: &Replay, seconds: f64) {
    gamble(session, replay, seconds, seconds);
}

/// The same, except that a search which has had its `trial` seconds goes on only if it looks like ending in
/// time.
pub fn gamble<'a>(session: &mut Session<'a>, replay: &Replay, trial: f64, seconds: f64) {
    let literals = session.problem.literal_count() as f64;
    let set_up = SECONDS_PER_LITERAL * literals;
    let fits = set_up <= (seconds / 3.0).min(2.0 * trial) && BYTES_PER_LITERAL * literals <= session.memory;
    if !fits || !session.begin(NAME) {
        return;
    }
    let work = (seconds - set_up) / SECONDS_PER_WORK;
    let mut learner =
        Learner { formula: Formula::of(replay), session, replay, work, trial: trial / SECONDS_PER_WORK };
    if learner.find_feasible() && !learner.session.done() {
        learner.pack_cores();
        learner.raise_single_core();
    }
}

struct Learner<'s, 'a> {
    session: &'s mut Session<'a>,
    replay: &'s Replay,
    formula: Formula,
    work: f64,
    trial: f64,
}

impl Learner<'_, '_> {
    /// Whether an assignment is known that meets the hard constraints.
    fn find_feasible(&mut self) -> bool {
        if self.session.best_cost().is_none() {
            match self.ask(&self.shares(|_| 0), 1, 1.0) {
                Answer::Refuted(core) => self.offer(vec![core]),
                Answer::Met(assignment) => self.session.search(0.0, Some(&assignment)),
                Answer::Unknown => {}
            }
        }
        self.session.best_cost().is_some()
    }

    /// Takes cores from the heaviest constraints first, each with all the weight that its constraints can
    /// spare.
    fn pack_cores(&mut self) {
        let (mut left, mut cores, reserve) = (self.shares(|weight| weight), vec![], SINGLE_SHARE * self.work);
        let heaviest =
            |left: &[u128], limit: u128| left.iter().copied().filter(|w| (1..=limit).contains(w)).max();
        let mut threshold = heaviest(&left, HARD - 1);
        while let Some(least) = threshold.filter(|_| self.work > reserve && !self.session.done()) {
            let stratum: Vec<u128> =
                left.iter().map(|&weight| if weight >= least { weight } else { 0 }).collect();
            let last_chance = cores.is_empty() && stratum == left;
            let Answer::Refuted(mut core) =
                self.ask(&stratum, least, if last_chance { 1.0 } else { STRATUM_SHARE })
            else {
                threshold = heaviest(&left, least / 2).or(heaviest(&left, least - 1).map(|_| 1));
                continue;
            };
            core.least = core.shares.iter().map(|share| left[share.0]).min().unwrap_or(least);
            for (constraint, share) in &mut core.shares {
                (*share, left[*constraint]) = (core.least, left[*constraint] - core.least);
            }
            cores.push(core);
            if self.session.options.goal == Goal::Refute {
                break;
            }
        }
        self.offer(cores);
    }

    /// Proves ever higher claims about all the weights at once, until one resists or meets the best
    /// assignment.
    fn raise_single_core(&mut self) {
        let (floor, weights) = (self.session.problem.least_conceivable_cost(), self.shares(|weight| weight));
        let known = |session: &Session<'_>| session.least_cost().zip(session.best_cost());
        while let Some((proved, best)) =
            known(self.session).filter(|_| self.work > 0.0 && !self.session.done())
        {
            let higher = floor + (CLAIM_GROWTH * (proved - floor) as f64) as i128;
            let claim = self.replay.next_cost(higher.max(proved + 1)).min(best);
            if let Answer::Refuted(core) = self.ask(&weights, (claim - floor) as u128, 1.0) {
                self.offer(vec![core]);
            }
            if known(self.session) == Some((proved, best)) {
                return;
            }
        }
    }

    /// A share for each constraint, from the size of its weight.
    fn shares(&self, of_weight: impl Fn(u128) -> u128) -> Vec<u128> {
        let constraints = self.session.problem.constraints();
        constraints.map(|c| if c.hard { HARD } else { of_weight(c.weight.unsigned_abs()) }).collect()
    }

    /// Runs the solver with a share of the work that is left, and offers any assignment that it finds.
    fn ask(&mut self, shares: &[u128], least: u128, share_of_work: f64) -> Answer {
        let mut solver = Solver::new(&self.formula, Question { shares, least });
        let answer = solver.run(
            (self.trial as u64, (share_of_work * self.work) as u64),
            self.session.memory,
            &self.session.deadline,
        );
        self.work -= solver.work() as f64;
        if matches!(answer, Answer::Unknown) && share_of_work == 1.0 {
            self.work = 0.0;
        }
        if let Answer::Met(assignment) = &answer {
            self.session.offer_assignment(assignment.clone());
        }
        answer
    }

    fn offer(&mut self, cores: Vec<Core>) {
        if !cores.is_empty()
            && let Ok(proved) = self.replay.clone().apply(Step::Resolution(cores))
        {
            self.session.offer(&proved, NAME);
        }
    }
}
