//! What all provers share: the best bound and assignment so far, the budget, and the test for being done.

use std::sync::mpsc::{Sender, channel};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use squarecert_linalg::Deadline;
use squarecert_model::{Literal, Problem};
use squarecert_proof::{Limits, Replay, Verified};
use squarecert_search::Search;

use crate::{Goal, Method, Options, Refusal, Solution, Stop};

/// What the problem and the checker's copies of its weights and polynomial take, per constraint and per
/// literal.
const BYTES_HELD: (u64, u64) = (110, 8);

/// The main search gets this many seconds per variable, up to a limit and a share of the time.
const SEARCH_PER_VARIABLE: f64 = 1e-2;
const LONGEST_SEARCH: f64 = 12.0;
const SEARCH_SHARE: f64 = 0.3;
/// The main search comes in instalments that grow by at least this factor, since one long cooling beats many
/// short ones.
const INSTALMENT_GROWTH: f64 = 3.0;

/// Without a time limit, stages that could grow for ever plan for this many seconds.
pub const LONGEST_PLAN: f64 = 3600.0;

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
    pub start: Replay,
    pub has_hard: bool,
    /// The bytes left for one prover.
    pub memory: f64,
    /// Whether this is one case of a larger problem, which wants a quick bound and no search.
    pub is_case: bool,
    /// Whether the clock made a prover settle for less than it had planned.
    pub hurried: bool,
    verified: Verified,
    best_cost: Option<i128>,
    assignment: Option<Vec<bool>>,
    closest_ratio: f64,
    /// Values that propagation or enumeration has settled, which override the search's.
    settled: Vec<Literal>,
    search: Option<Search>,
    /// The seconds of the main search so far.
    searched: f64,
    /// The most seconds that a prover may plan for.
    horizon: f64,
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
            is_case: false,
            hurried: false,
            assignment: None,
            closest_ratio: f64::INFINITY,
            settled: vec![],
            search: None,
            searched: 0.0,
            horizon: f64::INFINITY,
            events,
        };
        session.send(Event::Bound(session.verified.clone(), "trivial".to_owned()));
        session
    }

    /// A silent session for one case of this problem, which is done once its bound reaches the best
    /// assignment.
    pub fn case<'c>(&'c self, problem: &'c Problem) -> Session<'c> {
        let case = Session::new(problem, self.options, self.deadline.clone(), channel().0);
        Session { is_case: true, best_cost: self.best_cost, ..case }
    }

    /// The best assignment that this session found itself.
    pub fn into_assignment(self) -> Option<Vec<bool>> {
        self.assignment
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
    pub fn offer(&mut self, replay: &Replay, method: &str) {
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
        self.impose_settled(&mut assignment);
        if let Some(cost) =
            self.problem.cost(&assignment).filter(|&cost| self.best_cost.is_none_or(|best| cost < best))
        {
            (self.best_cost, self.assignment) = (Some(cost), Some(assignment.clone()));
            self.send(Event::Assignment(Solution { assignment, cost, value: self.problem.value(cost) }));
        }
    }

    /// Records values that some optimal assignment has, whatever the other variables are.
    pub fn settle(&mut self, literals: impl IntoIterator<Item = Literal>) {
        self.settled.extend(literals);
    }

    pub fn impose_settled(&self, assignment: &mut [bool]) {
        self.settled.iter().for_each(|literal| assignment[literal.variable()] = literal.is_positive());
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
        if self.is_case || Search::bytes(self.problem) > self.memory || !self.begin("local search") {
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

    /// Before a stage of about this many seconds, brings `auto`'s main search up to as many. So neither side
    /// of the gap keeps the other waiting much longer than it takes itself.
    pub fn search_before(&mut self, seconds: f64) {
        let due = seconds > INSTALMENT_GROWTH * self.searched;
        if due && self.options.method == Method::Auto && !self.bound_first() {
            self.search_up_to(seconds);
        }
    }

    /// Brings the main search up to this many seconds in all, or to its whole allowance.
    fn search_up_to(&mut self, seconds: f64) {
        let allowance = (SEARCH_PER_VARIABLE * self.problem.variables() as f64).min(LONGEST_SEARCH);
        let allowance = allowance.min(SEARCH_SHARE * (self.time_left() + self.searched));
        let instalment = seconds.min(allowance) - self.searched;
        if instalment > 0.0 {
            self.searched += instalment;
            self.search(instalment, None);
        }
    }

    /// Completes the main search. Hard constraints can make it slow to settle, so with those it goes on with
    /// twice the effort for as long as that finds something better.
    pub fn finish_search(&mut self) {
        self.search_up_to(f64::INFINITY);
        let mut improving = self.has_hard;
        while improving && self.searched < self.time_left() {
            let before = self.best_cost;
            self.search(self.searched, None);
            (self.searched, improving) = (2.0 * self.searched, self.best_cost != before);
        }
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
        if decided || self.best_cost.is_some_and(|best| best <= least) {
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

    pub fn verified(&self) -> &Verified {
        &self.verified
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
        ((4.0 * self.deadline.remaining().log2()).floor() / 4.0).exp2().min(self.horizon)
    }

    /// Runs provers that plan as if only this many seconds were left.
    pub fn briefly(&mut self, seconds: f64, provers: impl FnOnce(&mut Self)) {
        let outer = self.horizon;
        self.horizon = seconds.min(outer);
        provers(self);
        self.horizon = outer;
    }

    fn send(&self, event: Event) {
        // Nobody listens once the deadline has passed.
        let _ = self.events.send(event);
    }
}
