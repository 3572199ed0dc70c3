//! What the scheduler keeps for each task, and how it rates one.

use std::sync::{Arc, Mutex};
use std::task::{Context, Waker};
use std::time::Instant;

use squarecert_linalg::Deadline;

use crate::Focus;
use crate::engine::{Engine, Prospect, Side, Work};
use crate::incumbent::{Enough, Incumbent};
use crate::residual::Residual;
use crate::solve::Signal;
use crate::task::{Mailbox, Task, Turn, swap};

/// A prover whose own bound is far behind the best keeps this much of its claim, as it may yet catch up.
const TRAILING_FLOOR: f64 = 0.05;
/// The same for a search that has long found nothing.
const STALE_FLOOR: f64 = 0.15;
/// What is left of a claim on the side that the user has not asked for.
const UNFOCUSED: f64 = 0.03;
/// A step that cannot pause starts once the others have had this share of what they are due meanwhile. More
/// protects quick engines from slow ones, and less fits a long step into a short limit.
const ADVANCE: f64 = 0.25;
/// A task's speed is known after this many seconds of work, and taken to lie in this range.
const SPEED_SAMPLE: f64 = 0.2;
const SLOWDOWNS: (f64, f64) = (1.0, 4.0);

pub struct Account {
    pub engine: &'static dyn Engine,
    pub part: usize,
    pub prospect: Prospect,
    pub deadline: Deadline,
    /// `None` once it has ended.
    work: Option<Work<'static>>,
    mailbox: Mailbox,
    /// As the task last left it, or as it is about to get it.
    pub turn: Turn,
    /// Thread-seconds by the cost model.
    pub used: f64,
    /// The same without the threads, and by the clock.
    counted: f64,
    pub clocked: f64,
    /// How much it has moved the bound and the best assignment, in the file's cost units.
    pub gains: [f64; 2],
    /// `used` and the cost that its own work had reached, whenever that changed.
    history: Vec<(f64, f64)>,
}

/// Where a residual stands, in costs.
pub struct Standing {
    /// The best bound that is checked, estimated or promised.
    pub lead: f64,
    /// A bound that would settle it.
    pub goal: f64,
    pub spacing: f64,
}

impl Account {
    pub fn new(
        engine: &'static dyn Engine,
        (part, residual): (usize, &Arc<Residual>),
        seed: u64,
        deadline: &Deadline,
        signal: &Signal,
    ) -> Option<Self> {
        let (prospect, deadline) = (engine.prospect(residual)?, deadline.within(f64::INFINITY));
        let turn = Turn { need: prospect.need, ..Turn::endless(residual.live().clone(), 0.0) };
        let mailbox = Arc::new(Mutex::new(turn.clone()));
        let task = Task::new(residual, engine.name(), seed, deadline.clone(), turn.clone());
        let work = Box::pin(task.serve(mailbox.clone(), signal.clone(), engine));
        let (used, counted, clocked, gains, history) = Default::default();
        Some(Self {
            engine,
            part,
            prospect,
            deadline,
            work: Some(work),
            mailbox,
            turn,
            used,
            counted,
            clocked,
            gains,
            history,
        })
    }

    pub fn is_running(&self) -> bool {
        self.work.is_some()
    }

    /// Frees whatever the task holds.
    pub fn end(&mut self) {
        self.work = None;
    }

    /// The bytes that it holds now.
    pub fn held(&self) -> f64 {
        if self.is_running() { self.turn.held } else { 0.0 }
    }

    /// The bytes that its next step needs beyond those.
    pub fn growth(&self) -> f64 {
        (self.turn.need.bytes - self.held()).max(0.0)
    }

    pub fn slowdown(&self) -> f64 {
        if self.counted < SPEED_SAMPLE {
            1.0
        } else {
            (self.clocked / self.counted).clamp(SLOWDOWNS.0, SLOWDOWNS.1)
        }
    }

    /// Runs its turn.
    pub fn resume(&mut self) {
        let started = Instant::now();
        swap(&self.mailbox, &mut self.turn);
        self.work.take_if(|work| work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready());
        swap(&self.mailbox, &mut self.turn);
        self.clocked += started.elapsed().as_secs_f64();
        let Turn { spent, threads, estimate, .. } = self.turn;
        let reached = match self.prospect.side {
            Side::Bound => estimate,
            Side::Assignment => estimate.map(|cost| -cost),
        };
        // Even a turn that counted nothing has had its chance.
        let spent = spent.max(1e-6);
        (self.counted, self.used) = (self.counted + spent, self.used + spent * threads as f64);
        let is_news = |&cost: &f64| self.history.last().is_none_or(|last| cost > last.1);
        self.history.extend(reached.filter(is_news).map(|cost| (self.used, cost)));
    }

    /// What it has to show: a bound that it has reached or promises.
    pub fn bound(&self) -> Option<f64> {
        let reached = self.history.last().filter(|_| self.prospect.side == Side::Bound).map(|last| last.1);
        self.turn.promise.into_iter().chain(reached).reduce(f64::max)
    }

    /// Its claim on the time: a base, and more for the share of its gap that the later half of its work closed
    /// or that its work in hand promises to.
    pub fn weight(&self, known: &Incumbent, standing: &Standing, focus: Option<Focus>) -> f64 {
        let Standing { lead, goal, spacing } = *standing;
        let proved = known.bound.closed.relaxation();
        let halfway = self.history.partition_point(|entry| entry.0 <= 0.5 * self.used).saturating_sub(1);
        let mut gain = self.history.last().map_or(0.0, |last| last.1 - self.history[halfway].1);
        let gap_from = |cost: f64| (goal - cost).max(0.0) + spacing;
        let (gap, favour, unwanted) = match self.prospect.side {
            Side::Bound => {
                gain = gain.max(self.turn.promise.map_or(0.0, |promise| promise - proved));
                let gap = gap_from(self.bound().unwrap_or(proved));
                (gap, (gap_from(lead) / gap).clamp(TRAILING_FLOOR, 1.0), Focus::Best)
            }
            Side::Assignment => {
                let fresh = self.history.last().map_or(1.0, |last| (last.0 / self.used).sqrt());
                (gap_from(proved), fresh.max(STALE_FLOOR), Focus::Bound)
            }
        };
        let claim = self.turn.share.unwrap_or(self.prospect.share) + (gain / gap).min(1.0).sqrt();
        match focus {
            Some(focus) if focus == unwanted => UNFOCUSED * favour * claim,
            Some(Focus::Best) => claim.max(Prospect::LIKELY),
            _ => favour * claim,
        }
    }

    /// When its next turn is due, on a clock that all tasks share, if it has had `extra` thread-seconds more.
    pub fn due(&self, weight: f64, extra: f64) -> f64 {
        (self.used + extra + ADVANCE * self.turn.need.seconds) / weight
    }

    /// Whether its own view of the residual wants no more work.
    pub fn has_settled(&self, enough: Enough) -> bool {
        self.turn.known.is_settled(enough)
    }
}
