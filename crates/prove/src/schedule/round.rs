//! Chooses the tasks of one round, and runs them side by side.

use rayon::prelude::*;

use super::Scheduler;
use super::account::{Account, Standing};
use crate::engine::Width;
use crate::{Focus, Goal};

/// A task joins a round if its next step overruns it by no more than this factor.
const OVERRUN: f64 = 1.3;
/// A step is started early if it would take more than this share of the time that the round would leave.
const URGENT_SHARE: f64 = 0.7;

/// One task's place in a round.
pub struct Seat {
    pub account: usize,
    threads: usize,
    budget: f64,
}

impl Scheduler<'_> {
    /// The task that is due first, and those that fill the other threads meanwhile.
    pub(super) fn seat(&self, turn: f64) -> Vec<Seat> {
        let (weights, mut free) = (self.weights(), self.free_memory());
        let growth = |index: usize| self.accounts[index].growth();
        let running = || (0..self.accounts.len()).filter(|&index| self.accounts[index].is_running());
        let earliest = |candidates: &mut dyn Iterator<Item = (usize, f64)>| {
            let dues =
                candidates.map(|(index, extra)| (self.accounts[index].due(weights[index], extra), index));
            dues.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index)
        };
        let ready = || {
            running()
                .filter(move |&index| growth(index) <= free.max(0.0) || self.is_search(index))
                .map(|index| (index, 0.0))
        };
        // If all wait for memory, none will be freed, and they had better learn that.
        let waiting = || earliest(&mut running().map(|index| (index, 0.0)));
        let Some(mut lead) = earliest(&mut ready()).or_else(waiting) else { return vec![] };
        let span_of = |index: usize| turn.max(self.accounts[index].turn.need.seconds);
        let left = self.deadline.remaining() - span_of(lead) * self.accounts[lead].slowdown();
        lead = earliest(&mut ready().filter(|&(index, _)| self.is_urgent(index, left))).unwrap_or(lead);

        let (span, width) = (span_of(lead), self.accounts[lead].turn.need.width);
        let threads = rayon::current_num_threads();
        let mut seats = vec![Seat {
            account: lead,
            threads: if width == Width::All { threads } else { 1 },
            budget: span,
        }];
        free -= growth(lead);
        for _ in seats[0].threads..threads {
            let seat_of = |index: usize| seats.iter().position(|seat| seat.account == index);
            let mut candidates = running().filter_map(|index| {
                let need = self.accounts[index].turn.need;
                match seat_of(index) {
                    Some(seat) => {
                        (need.width == Width::Any).then(|| (index, span * seats[seat].threads as f64))
                    }
                    None => (need.width != Width::All
                        && need.seconds <= OVERRUN * span
                        && growth(index) <= free.max(0.0))
                    .then_some((index, 0.0)),
                }
            });
            let Some(next) = earliest(&mut candidates) else { break };
            match seat_of(next) {
                Some(seat) => seats[seat].threads += 1,
                None => {
                    free -= growth(next);
                    seats.push(Seat { account: next, threads: 1, budget: span });
                }
            }
        }
        seats
    }

    /// Whether a task would lose its chance to prove something if only this many seconds were left.
    fn is_urgent(&self, index: usize, left: f64) -> bool {
        let (account, slowdown) = (&self.accounts[index], self.accounts[index].slowdown());
        let turn = &account.turn;
        let promising =
            turn.promise.is_some_and(|cost| cost > self.known[account.part].bound.closed.relaxation());
        let step = if promising { slowdown * turn.need.seconds } else { 0.0 };
        let seconds = step.max(turn.last_call);
        seconds > URGENT_SHARE * left && seconds > 0.0 && step < self.deadline.remaining()
    }

    fn free_memory(&self) -> f64 {
        let shared: f64 = self.presolved.residuals.iter().map(|residual| residual.shared_bytes()).sum();
        self.presolved.memory - shared - self.accounts.iter().map(Account::held).sum::<f64>()
    }

    fn weights(&self) -> Vec<f64> {
        let standing = |part: usize| {
            let (known, residual) = (&self.known[part], &self.presolved.residuals[part]);
            let most = residual.problem.offset() + residual.profile.positive_weight + 1;
            let goal = known.goal(self.enough[part]).unwrap_or(most) as f64;
            Standing { lead: known.bound.closed.relaxation(), goal, spacing: residual.spacing() }
        };
        let mut standings: Vec<Standing> = (0..self.known.len()).map(standing).collect();
        for account in self.accounts.iter().filter(|account| account.is_running()) {
            let lead = &mut standings[account.part].lead;
            *lead = lead.max(account.bound().unwrap_or(*lead));
        }
        // With a target, a bound is all that is asked for.
        let bound_only = self.options.target.is_some() && self.options.goal == Goal::Optimise;
        let focus = self.options.focus.or(bound_only.then_some(Focus::Bound));
        let weight = |account: &Account| {
            let known = &self.known[account.part];
            let feasible = known.best.is_some();
            account.weight(
                known,
                &standings[account.part],
                focus.filter(|&focus| feasible || focus == Focus::Bound),
            )
        };
        self.accounts.iter().map(|account| if account.is_running() { weight(account) } else { 0.0 }).collect()
    }

    pub(super) fn play(&mut self, seats: &[Seat]) {
        let free = self.free_memory().max(0.0);
        let spare = free - seats.iter().map(|seat| self.accounts[seat.account].growth()).sum::<f64>();
        for seat in seats {
            let account = &mut self.accounts[seat.account];
            let (held, slowdown, turn) = (account.held(), account.slowdown(), &mut account.turn);
            (turn.known, turn.enough) = (self.known[account.part].clone(), self.enough[account.part]);
            (turn.budget, turn.spent, turn.threads, turn.slowdown) =
                (seat.budget, 0.0, seat.threads, slowdown);
            turn.memory = held + free;
            turn.allowance = held.max(turn.need.bytes) + spare.max(0.0) / seats.len() as f64;
        }
        // Once a task has settled its residual, the later seats cannot matter, and nor can a search if the
        // assignment was known already.
        let rivals: Vec<_> = (seats.iter().map(|seat| seat.account))
            .map(|index| {
                (self.accounts[index].part, self.is_search(index), self.accounts[index].deadline.clone())
            })
            .collect();
        let (known, enough, converging) = (&self.known, &self.enough, self.options.wants_convergence());
        let play = |(place, account): (usize, &mut Account)| {
            account.resume();
            let (part, least) = (account.part, account.turn.known.least_cost());
            if account.has_settled(enough[part]) && !converging {
                let optimal_before = least.is_none() || least == known[part].best_cost();
                for (other, (_, is_search, deadline)) in
                    rivals.iter().enumerate().filter(|rival| rival.1.0 == part)
                {
                    if other > place || (*is_search && optimal_before) {
                        deadline.cancel();
                    }
                }
            }
        };
        let place_of = |index: usize| seats.iter().position(|seat| seat.account == index);
        let players: Vec<_> = self
            .accounts
            .iter_mut()
            .enumerate()
            .filter_map(|(index, account)| Some((place_of(index)?, account)))
            .collect();
        players.into_par_iter().with_max_len(1).for_each(play);
    }
}
