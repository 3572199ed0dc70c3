//! Gives tasks turns, in rounds that grow with the work done so far.
//!
//! A task's share follows its [measured progress](account::Account::weight). Each round fills the threads
//! with the tasks that are due first. They all start from what was known when the round began, and their
//! results are merged at its end, in order. Turns are counted in operations, so a seed and a thread count fix
//! the whole run, unless the clock steps in near the time limit.

mod account;
pub mod cost;
mod engines;
mod goals;
mod named;
mod round;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use squarecert_linalg::Deadline;

use crate::engine::Side;
use crate::incumbent::{Enough, Incumbent};
use crate::presolve::Presolved;
use crate::solve::Signal;
use crate::{EngineStatistics, Options, Refusal, Stop};
use account::Account;
pub use engines::{allowed, engine_names};
pub use goals::reached;
use round::Seat;

/// A turn is this share of the work so far, within these seconds. Long turns waste less at their ends, and
/// short ones pass results on sooner.
const TURN_SHARE: f64 = 1.0 / 12.0;
const TURN_SECONDS: (f64, f64) = (3e-4, 0.4);

pub struct Scheduler<'p> {
    presolved: &'p Presolved,
    options: &'p Options,
    deadline: &'p Deadline,
    signal: &'p Signal,
    accounts: Vec<Account>,
    /// By residual.
    known: Vec<Incumbent>,
    enough: Vec<Enough>,
    /// The seconds of all rounds so far, by the cost model.
    elapsed: f64,
}

impl<'p> Scheduler<'p> {
    pub fn new(
        presolved: &'p Presolved,
        options: &'p Options,
        deadline: &'p Deadline,
        signal: &'p Signal,
    ) -> Self {
        let mut accounts = vec![];
        for engine in allowed(options) {
            // An engine draws the same numbers whichever others run.
            let mut seeds = ChaCha8Rng::seed_from_u64(options.seed);
            seeds.set_stream(engine.name().bytes().map(u64::from).sum());
            for part in presolved.residuals.iter().enumerate() {
                accounts.extend(Account::new(engine, part, seeds.random(), deadline, signal));
            }
        }
        let known = presolved.live();
        let enough = vec![Enough::default(); known.len()];
        Self { presolved, options, deadline, signal, accounts, known, enough, elapsed: 0.0 }
    }

    /// Runs until the goal is met, the time is up or no task can go on. Returns what is then known of each
    /// residual, too.
    pub fn run(mut self) -> Result<(Stop, Vec<Incumbent>), Refusal> {
        let (mut changed, mut next_review) = (true, 0.0);
        let stop = loop {
            let any_settled = self.end_settled_tasks();
            if changed && (any_settled || self.elapsed >= next_review) {
                if let Some(stop) = goals::review(self.presolved, self.options, &self.known, &mut self.enough)
                {
                    break stop;
                }
                (changed, next_review) = (false, self.elapsed + 10.0 * self.presolved.composing_seconds());
                continue;
            }
            let turn = (TURN_SHARE * self.elapsed).clamp(TURN_SECONDS.0, TURN_SECONDS.1);
            let seats = if self.deadline.expired() { vec![] } else { self.seat(turn) };
            if seats.is_empty() && std::mem::take(&mut changed) {
                (changed, next_review) = (true, 0.0);
                continue;
            }
            let Some(lead) = seats.first() else {
                let hurried = self.accounts.iter().any(|account| account.turn.hurried);
                break if hurried { Stop::TimeLimit } else { Stop::Exhausted };
            };
            self.signal.stage(self.accounts[lead.account].engine.name());
            self.play(&seats);
            changed |= self.merge(&seats)?;
            self.signal.statistics(self.statistics());
        };
        Ok((stop, self.known))
    }

    /// Says whether there were any.
    fn end_settled_tasks(&mut self) -> bool {
        let settled = |account: &&mut Account| {
            account.is_running() && self.known[account.part].is_settled(self.enough[account.part])
        };
        !self.options.wants_convergence()
            && self.accounts.iter_mut().filter(settled).map(Account::end).count() > 0
    }

    /// Takes the round's results in the order of the seats, and says whether anything improved.
    fn merge(&mut self, seats: &[Seat]) -> Result<bool, Refusal> {
        let (mut changed, mut longest) = (false, 0.0f64);
        for seat in seats {
            let account = &mut self.accounts[seat.account];
            let (turn, known) = (&account.turn, &mut self.known[account.part]);
            turn.refusal.clone().map_or(Ok(()), Err)?;
            longest = longest.max(turn.spent);
            // A later seat may have been cut off at any point, so nothing of it counts.
            if known.is_settled(self.enough[account.part]) && !self.options.wants_convergence() {
                continue;
            }
            let before = (known.least_cost(), known.best_cost());
            changed |= known.absorb(&turn.known);
            let gains = [known.least_cost().zip(before.0), before.1.zip(known.best_cost())];
            for (total, gain) in account.gains.iter_mut().zip(gains) {
                *total += gain.map_or(0.0, |(high, low)| (high - low) as f64)
                    * self.presolved.residuals[account.part].scale;
            }
        }
        self.elapsed += longest;
        Ok(changed)
    }

    fn statistics(&self) -> Vec<EngineStatistics> {
        let unit = self.presolved.problem().value(1).to_f64().abs();
        let rows = self.accounts.chunk_by(|a, b| a.engine.name() == b.engine.name()).map(|accounts| {
            let total = |part: &dyn Fn(&Account) -> f64| accounts.iter().map(part).sum::<f64>();
            EngineStatistics {
                name: accounts[0].engine.name(),
                seconds: total(&|account| account.clocked),
                bound_gain: unit * total(&|account| account.gains[0]),
                best_gain: unit * total(&|account| account.gains[1]),
                retries: accounts.iter().map(|account| account.turn.rejected[0]).sum(),
                rejections: accounts.iter().map(|account| account.turn.rejected[1]).sum(),
            }
        });
        rows.filter(|row| row.seconds > 0.0).collect()
    }

    fn is_search(&self, account: usize) -> bool {
        self.accounts[account].prospect.side == Side::Assignment
    }
}
