//! One engine's view of the run: what is known of its residual, what it may spend, and where its results go.

use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use squarecert_linalg::Deadline;
use squarecert_model::Problem;
use squarecert_proof::{Closed, Fault, Rejection, Replay, Step};

use crate::engine::{Engine, Need, Width};
use crate::incumbent::{Assignment, Bound, Enough, Incumbent};
use crate::residual::Residual;
use crate::schedule::cost;
use crate::solve::Signal;
use crate::{Options, Refusal};

/// What passes between a task and the scheduler at each pause.
#[derive(Clone)]
pub struct Turn {
    /// What was known when the turn began, and what the task has found since.
    pub known: Incumbent,
    pub enough: Enough,
    /// Seconds by the cost model, on each of `threads`.
    pub budget: f64,
    pub spent: f64,
    pub threads: usize,
    /// The bytes that the other tasks leave, and those that this one may take without asking.
    pub memory: f64,
    pub allowance: f64,
    /// How many times longer than the cost model says this task's work has taken.
    pub slowdown: f64,
    /// The bytes that it holds.
    pub held: f64,
    /// What its next step takes, with no seconds unless it waits for room.
    pub need: Need,
    /// The cost that its own work has reached, and the cost that its work in hand should.
    pub estimate: Option<f64>,
    pub promise: Option<f64>,
    /// What replaces the share of its prospect.
    pub share: Option<f64>,
    /// It wants a turn before only this many seconds are left.
    pub last_call: f64,
    /// Steps that the checker found invalid: where that was a known risk, and where it was not.
    pub rejected: [usize; 2],
    /// Whether the clock made it settle for less than it would have.
    pub hurried: bool,
    pub refusal: Option<Refusal>,
}

impl Turn {
    /// One that never ends.
    pub fn endless(known: Incumbent, memory: f64) -> Self {
        Self {
            known,
            enough: Enough::default(),
            budget: f64::INFINITY,
            spent: 0.0,
            threads: rayon::current_num_threads(),
            memory,
            allowance: memory,
            slowdown: 1.0,
            held: 0.0,
            need: Need::default(),
            estimate: None,
            promise: None,
            share: None,
            last_call: 0.0,
            rejected: [0; 2],
            hurried: false,
            refusal: None,
        }
    }
}

/// Where a turn lies on its way between the scheduler and the coroutine.
pub type Mailbox = Arc<Mutex<Turn>>;

pub fn swap(mailbox: &Mailbox, turn: &mut Turn) {
    std::mem::swap(&mut *mailbox.lock().unwrap_or_else(PoisonError::into_inner), turn);
}

pub struct Task {
    pub residual: Arc<Residual>,
    pub problem: Arc<Problem>,
    pub options: Arc<Options>,
    pub deadline: Deadline,
    pub rng: ChaCha8Rng,
    name: &'static str,
    turn: Turn,
    /// `None` for a task that never pauses.
    mailbox: Option<Mailbox>,
    signal: Signal,
}

impl Task {
    pub fn new(
        residual: &Arc<Residual>,
        name: &'static str,
        seed: u64,
        deadline: Deadline,
        turn: Turn,
    ) -> Self {
        Self {
            residual: residual.clone(),
            problem: residual.problem.clone(),
            options: residual.options.clone(),
            deadline,
            rng: ChaCha8Rng::seed_from_u64(seed),
            name,
            turn,
            mailbox: None,
            signal: Signal::default(),
        }
    }

    /// Runs the engine in the turns that come through the mailbox.
    pub async fn serve(mut self, mailbox: Mailbox, signal: Signal, engine: &'static dyn Engine) {
        (self.mailbox, self.signal) = (Some(mailbox), signal);
        self.exchange();
        self.turn.need.seconds = 0.0;
        if self.turn.need.bytes <= self.turn.memory {
            engine.run(&mut self).await;
        }
        self.exchange();
    }

    /// A helper for another thread, which never pauses. [`join`](Self::join) takes its results.
    pub fn fork(&mut self) -> Self {
        let turn =
            Turn { budget: f64::INFINITY, spent: 0.0, threads: 1, rejected: [0; 2], ..self.turn.clone() };
        let helper = Self::new(&self.residual, self.name, self.rng.random(), self.deadline.clone(), turn);
        Self { signal: self.signal.clone(), ..helper }
    }

    pub fn join(&mut self, helper: Self) {
        self.turn.known.absorb(&helper.turn.known);
        self.charge(helper.turn.spent / self.turn.threads as f64);
        self.turn.rejected = [0, 1].map(|kind| self.turn.rejected[kind] + helper.turn.rejected[kind]);
        self.turn.hurried |= helper.turn.hurried;
    }

    /// Counts work that has been done, without pausing.
    pub fn charge(&mut self, seconds: f64) {
        self.turn.spent += seconds;
    }

    /// Counts work that has been done, and pauses if the turn is over.
    pub async fn spend(&mut self, seconds: f64) {
        self.charge(seconds);
        if self.turn.spent >= self.turn.budget || self.is_over() {
            self.pause().await;
        }
    }

    /// Waits for a turn with room for a step, and counts it as done. False if the memory is too small.
    pub async fn reserve(&mut self, need: Need) -> bool {
        if need.bytes > self.turn.memory {
            return false;
        }
        let narrow = need.width == Width::All && self.turn.threads < rayon::current_num_threads();
        let late = self.turn.spent + need.seconds > self.turn.budget;
        self.turn.need = need;
        if late || narrow || need.bytes > self.turn.allowance || self.is_over() {
            self.pause().await;
            if need.bytes > self.turn.memory {
                self.turn.need = Need::new(0.0, self.turn.held);
                return false;
            }
        }
        (self.turn.need.seconds, self.turn.held) = (0.0, need.bytes);
        self.charge(need.seconds);
        true
    }

    /// The same for a step that takes no more memory or threads than the task has.
    pub async fn reserve_seconds(&mut self, seconds: f64) {
        self.reserve(Need { seconds, bytes: self.turn.need.bytes.min(self.turn.memory), ..self.turn.need })
            .await;
    }

    /// Says how much memory the task holds from now on.
    pub fn hold(&mut self, bytes: f64) {
        (self.turn.need.bytes, self.turn.held) = (bytes, bytes);
    }

    async fn pause(&mut self) {
        let mut paused = self.mailbox.is_none();
        self.exchange();
        std::future::poll_fn(|_| {
            if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        self.exchange();
    }

    fn exchange(&mut self) {
        self.mailbox.iter().for_each(|mailbox| swap(mailbox, &mut self.turn));
    }

    /// Whether work that cannot pause should be abandoned.
    pub fn is_over(&self) -> bool {
        (self.turn.known.is_settled(self.turn.enough) && !self.options.wants_convergence())
            || self.deadline.expired()
    }

    /// The seconds that this turn has had, and has left.
    pub fn spent(&self) -> f64 {
        self.turn.spent
    }

    pub fn budget_left(&self) -> f64 {
        (self.turn.budget - self.turn.spent).max(0.0)
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn held(&self) -> f64 {
        self.turn.held
    }

    pub fn threads(&self) -> usize {
        self.turn.threads
    }

    /// The most bytes that the task may plan for.
    pub fn memory(&self) -> f64 {
        self.turn.memory
    }

    /// The seconds by the cost model that fit before the deadline, rounded down to coarse steps so that plans
    /// rarely depend on the machine's mood.
    pub fn time_left(&self) -> f64 {
        ((4.0 * (self.deadline.remaining() / self.turn.slowdown).log2()).floor() / 4.0).exp2()
    }

    /// Changes its [claim on the time](crate::engine::Prospect::share).
    pub fn claim(&mut self, share: f64) {
        self.turn.share = Some(share);
    }

    /// Asks for a turn before only this many seconds are left, to save what the task has.
    pub fn call_before(&mut self, seconds: f64) {
        self.turn.last_call = seconds;
    }

    /// Notes that with more time the task would have done better.
    pub fn hurry(&mut self) {
        self.turn.hurried = true;
    }

    /// Ends the run with an error.
    pub fn refuse(&mut self, refusal: Refusal) {
        self.turn.refusal = Some(refusal);
    }

    pub fn known(&self) -> &Incumbent {
        &self.turn.known
    }

    /// The least bound that would settle the residual, unless only infeasibility would.
    pub fn goal(&self) -> Option<i128> {
        self.turn.known.goal(self.turn.enough)
    }

    /// The greatest cost of an assignment that would settle it.
    pub fn floor(&self) -> i128 {
        self.turn.known.least_cost().unwrap_or(i128::MAX).max(self.turn.enough.best.unwrap_or(i128::MIN))
    }

    /// Tells the scheduler what cost this engine's own work has reached, checked or not.
    pub fn report(&mut self, cost: f64) {
        (self.turn.estimate, self.turn.promise) = (Some(cost), None);
    }

    /// Tells the scheduler what bound the work in hand is predicted to give.
    pub fn promise(&mut self, cost: f64) {
        self.turn.promise = Some(cost);
    }

    /// The same for work that will close the gap.
    pub fn promise_to_settle(&mut self) {
        self.promise(
            self.goal().unwrap_or(self.problem.offset() + self.residual.profile.positive_weight + 1) as f64,
        );
    }

    /// The checker's answer to a step that should be valid. A rejection is a fault of the engine.
    pub fn checked<T>(&mut self, answer: Result<T, Rejection>) -> Option<T> {
        self.tally(answer, 1)
    }

    /// Its answer to a claim that rests on an estimate.
    pub fn risked<T>(&mut self, answer: Result<T, Rejection>) -> Option<T> {
        self.tally(answer, 0)
    }

    fn tally<T>(&mut self, answer: Result<T, Rejection>, kind: usize) -> Option<T> {
        if let Err(rejection @ Rejection { fault: Fault::Invalid(_), .. }) = &answer {
            assert!(kind == 0 || !cfg!(test), "{}: {rejection}", self.name);
            self.turn.rejected[kind] += 1;
        }
        answer.ok()
    }

    /// The replay after steps that should be valid.
    pub fn extend(&mut self, replay: &Replay, steps: impl IntoIterator<Item = Step>) -> Option<Replay> {
        self.checked(steps.into_iter().try_fold(replay.clone(), Replay::apply))
    }

    /// Keeps the replay's bound if it is the best so far.
    pub fn offer(&mut self, replay: &Replay, method: &str) {
        self.charge(cost::conclusion_seconds(replay));
        // Without the objective, a replay has no conclusion until it shows infeasibility.
        let closed = if replay.has_objective() { self.checked(replay.close()) } else { replay.close().ok() };
        closed.into_iter().for_each(|closed| self.offer_closed(closed, method));
    }

    pub fn offer_closed(&mut self, closed: Closed, method: &str) {
        self.report(closed.relaxation().max(self.turn.estimate.unwrap_or(f64::NEG_INFINITY)));
        self.raise(closed, method);
    }

    /// The same for a bound that is no measure of this engine's progress.
    pub fn raise(&mut self, closed: Closed, method: &str) {
        if self.turn.known.raise(&Bound { closed: Arc::new(closed), method: method.into() }) {
            self.publish();
        }
    }

    /// Keeps the assignment if it is feasible and the best so far.
    pub fn offer_assignment(&mut self, values: &[bool]) {
        self.charge(cost::SECONDS.evaluated_literal * self.residual.size());
        let cost =
            self.problem.cost(values).filter(|&cost| self.known().best_cost().is_none_or(|best| cost < best));
        if cost.is_some_and(|cost| {
            self.turn.known.lower(&Assignment { values: values.into(), cost, method: self.name })
        }) {
            self.publish();
        }
    }

    /// Records how near a certificate came to refuting: see [`Outcome::closest_ratio`](crate::Outcome).
    pub fn note_ceiling(&mut self, mean: f64, ceiling: f64) {
        if mean < 0.0 {
            self.turn.known.closest_ratio = self.turn.known.closest_ratio.min((ceiling - mean) / -mean);
            self.publish();
        }
    }

    fn publish(&self) {
        if self.residual.live().absorb(&self.turn.known) {
            self.signal.improved();
        }
    }
}

/// The result of work on a task that never pauses.
pub fn finish<T>(work: impl Future<Output = T>) -> T {
    match std::pin::pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("only a task with a mailbox pauses"),
    }
}
