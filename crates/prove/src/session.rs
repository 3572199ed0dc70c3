//! What all provers share: the best bound and assignment so far, the budget, and the test for being done.
//!
//! Provers think in *ceilings*: upper bounds on `offset − cost`, the function that the checker bounds.

use std::sync::mpsc::Sender;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use squarecert_linalg::Deadline;
use squarecert_model::{Decimal, Literal, Problem};
use squarecert_proof::{Limits, Replay, Step, Verified};
use squarecert_search::Search;

use crate::{Goal, Options, Refusal, Solution, Stop};

/// What the problem and the checker's copies of its weights and polynomial take, per constraint and per literal.
const BYTES_HELD: (u64, u64) = (110, 8);

/// A message to the caller's thread.
pub enum Event {
    Stage(String),
    Bound(Verified, String),
    Assignment(Solution),
    Ratio(f64),
    Finished(std::thread::Result<Result<Stop, Refusal>>),
}

pub struct Session<'a> {
    pub problem: &'a Problem,
    pub options: &'a Options,
    pub deadline: Deadline,
    pub rng: ChaCha8Rng,
    /// The checker before any step.
    pub start: Replay<'a>,
    pub has_hard: bool,
    /// The bytes left for one prover.
    pub memory: f64,
    verified: Verified,
    best_cost: Option<i128>,
    closest_ratio: f64,
    /// Values that propagation or enumeration has settled, which override the search's.
    settled: Vec<Literal>,
    search: Option<Search>,
    events: Sender<Event>,
}

impl<'a> Session<'a> {
    pub fn new(
        problem: &'a Problem,
        options: &'a Options,
        deadline: Deadline,
        events: Sender<Event>,
    ) -> Self {
        let held =
            BYTES_HELD.0 * problem.constraint_count() as u64 + BYTES_HELD.1 * problem.literal_count() as u64;
        let memory = options.memory_limit.saturating_sub(held);
        let start = Replay::new(problem, Limits { exact: options.exact, memory, deadline: deadline.clone() });
        let verified = start.conclude().expect("the empty proof is valid");
        let session = Self {
            problem,
            options,
            deadline,
            rng: ChaCha8Rng::seed_from_u64(options.seed),
            start,
            has_hard: problem.constraints().any(|constraint| constraint.hard),
            memory: memory as f64,
            verified,
            best_cost: None,
            closest_ratio: f64::INFINITY,
            settled: vec![],
            search: None,
            events,
        };
        session.send(Event::Bound(session.verified.clone(), "trivial".to_owned()));
        session
    }

    /// Announces what runs next. Returns false if the run is over, and nothing should.
    pub fn begin(&self, stage: &str) -> bool {
        let going = !self.done();
        if going {
            self.send(Event::Stage(stage.to_owned()));
        }
        going
    }

    /// Keeps the replay's bound if it is the best so far.
    pub fn offer(&mut self, replay: &Replay<'a>, method: &str) {
        let Ok(verified) = replay.conclude() else { return };
        let sense = self.problem.sense();
        let better = match (verified.relaxation(), self.verified.relaxation()) {
            (Some(new), Some(old)) => {
                !sense.at_least_as_tight(old, new) || verified.least_cost() > self.least_cost()
            }
            (_, old) => old.is_some(),
        };
        if better {
            self.verified = verified.clone();
            self.send(Event::Bound(verified, method.to_owned()));
        }
    }

    /// Keeps the assignment if it is feasible and the best so far.
    pub fn offer_assignment(&mut self, mut assignment: Vec<bool>) {
        self.settled.iter().for_each(|literal| assignment[literal.variable()] = literal.is_positive());
        if let Some(cost) =
            self.problem.cost(&assignment).filter(|&cost| self.best_cost.is_none_or(|best| cost < best))
        {
            self.best_cost = Some(cost);
            self.send(Event::Assignment(Solution { assignment, cost, value: self.problem.value(cost) }));
        }
    }

    /// Records values that some optimal assignment has, whatever the other variables are.
    pub fn settle(&mut self, literals: impl IntoIterator<Item = Literal>) {
        self.settled.extend(literals);
    }

    /// Records how near a certificate came to refuting: see [`Outcome::closest_ratio`](crate::Outcome).
    pub fn note_ceiling(&mut self, mean: f64, ceiling: f64) {
        let ratio = (ceiling - mean) / -mean;
        if mean < 0.0 && ratio < self.closest_ratio {
            self.closest_ratio = ratio;
            self.send(Event::Ratio(ratio));
        }
    }

    /// Searches for about this many seconds of work, counted in operations, polishing `start` first.
    pub fn search(&mut self, seconds: f64, start: Option<&[bool]>) {
        if !self.begin("local search") {
            return;
        }
        let floor =
            if self.deciding_feasibility() { i128::MAX } else { self.least_cost().unwrap_or(i128::MAX) };
        let mut search = self.search.take().unwrap_or_else(|| Search::new(self.problem, self.options.seed));
        // The search hands over its best when it stops, so it must stop while the caller is still listening.
        let deadline = self.deadline.within(0.9 * self.deadline.remaining());
        search
            .run((seconds * 1e9) as u64, start, floor, &deadline, &mut |found| self.offer_assignment(found));
        self.search = Some(search);
    }

    /// Why the run may end now, if it may.
    pub fn reached(&self) -> Option<Stop> {
        let (Some(least), Some(bound)) = (self.least_cost(), self.verified.bound()) else {
            return Some(Stop::Solved);
        };
        let decided = match self.options.goal {
            Goal::Refute if self.has_hard => self.best_cost.is_some(),
            Goal::Refute => least > self.problem.offset(),
            Goal::Optimise => false,
        };
        if decided || self.best_cost == Some(least) {
            return Some(Stop::Solved);
        }
        self.options
            .target
            .filter(|&target| self.problem.sense().at_least_as_tight(bound, target))
            .map(|_| Stop::Target)
    }

    pub fn done(&self) -> bool {
        self.reached().is_some() || self.deadline.expired()
    }

    /// Whether a bound is all that is asked for, so that a good assignment is not worth waiting for.
    pub fn bound_first(&self) -> bool {
        self.options.target.is_some() || self.options.goal == Goal::Refute
    }

    /// Whether only the hard constraints matter.
    pub fn deciding_feasibility(&self) -> bool {
        self.options.goal == Goal::Refute && self.has_hard
    }

    /// The best checked bound, as a cost. `None` when infeasible.
    pub fn least_cost(&self) -> Option<i128> {
        self.verified.least_cost()
    }

    pub fn best_cost(&self) -> Option<i128> {
        self.best_cost
    }

    /// Seconds left, rounded down to coarse steps so that plans rarely depend on the machine's mood.
    pub fn time_left(&self) -> f64 {
        ((4.0 * self.deadline.remaining().log2()).floor() / 4.0).exp2()
    }

    /// A ceiling strictly below this, proved from `base`, ends the run. It may be minus infinity.
    pub fn sufficient_ceiling(&self, base: &Replay<'a>) -> f64 {
        if drops_objective(base) {
            return 0.0;
        }
        let offset = self.problem.offset();
        let target = self
            .options
            .target
            .map(|target| (target.to_f64() / self.problem.value(1).to_f64()).ceil() as i128);
        let refuted = (self.options.goal == Goal::Refute).then_some(offset + 1);
        let goal = [self.best_cost, target, refuted].into_iter().flatten().min();
        goal.filter(|goal| goal.unsigned_abs() < 1 << 125)
            .map_or(f64::NEG_INFINITY, |goal| (offset - base.next_cost(goal)) as f64 + self.spacing())
    }

    /// A ceiling must be strictly below this to move the bound on its grid.
    pub fn useful_ceiling(&self, base: &Replay<'a>) -> f64 {
        let proved = self.least_cost().filter(|_| !drops_objective(base));
        proved.map_or(0.0, |least| (self.problem.offset() - least) as f64)
    }

    /// The best checked ceiling, before it moved to the grid.
    pub fn proved_ceiling(&self, base: &Replay<'a>) -> f64 {
        let cost = |value: Decimal| value.to_f64() / self.problem.value(1).to_f64();
        let proved = self.verified.relaxation().filter(|_| !drops_objective(base));
        proved.map_or(0.0, |relaxation| self.problem.offset() as f64 - cost(relaxation))
    }

    /// The distance between neighbouring costs.
    pub fn spacing(&self) -> f64 {
        let on_grid = self.start.next_cost(0);
        (self.start.next_cost(on_grid + 1) - on_grid) as f64
    }

    fn send(&self, event: Event) {
        // Nobody listens once the deadline has passed.
        let _ = self.events.send(event);
    }
}

fn drops_objective(replay: &Replay<'_>) -> bool {
    replay.steps().first().is_some_and(|step| **step == Step::Feasibility)
}

/// What the constraints that are not in the replay's polynomial add to its ceiling.
pub fn pending_gain(replay: &Replay<'_>) -> f64 {
    (0..replay.problem().constraint_count()).map(|index| (-replay.weight(index)).max(0.0)).sum()
}
