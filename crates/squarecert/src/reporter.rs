//! One account of a run's progress, whichever part of it found the assignments.

use std::sync::Arc;
use std::time::Instant;

use crate::solutions::Ranking;
use crate::{History, Instance, Outcome, Progress, Solution, Status, Stop};

pub(crate) type Listener<'a> = Box<dyn FnMut(&Progress) + 'a>;

/// Tells the listener, the history and the ranking. The best value that it reports never gets worse.
pub(crate) struct Reporter<'a, 'b> {
    instance: &'a Instance,
    clock: Instant,
    listener: Option<Listener<'b>>,
    history: History,
    state: Progress,
    /// Kept only if several solutions are wanted.
    pub ranking: Option<Ranking<'a>>,
}

impl<'a, 'b> Reporter<'a, 'b> {
    pub fn new(
        instance: &'a Instance,
        solutions: usize,
        clock: Instant,
        listener: Option<Listener<'b>>,
    ) -> Self {
        let ranking = (solutions > 1).then(|| Ranking::new(instance, solutions));
        Self { instance, clock, listener, history: History::default(), state: Progress::default(), ranking }
    }

    fn is_better(&self, solution: &Solution) -> bool {
        self.state.solution.as_ref().is_none_or(|best| solution.cost < best.cost)
    }

    fn adopt(&mut self, solution: &Solution) {
        let solution = self.instance.with_true_value(solution.clone());
        (self.state.best, self.state.solution) = (Some(solution.value), Some(Arc::new(solution)));
    }

    fn announce(&mut self) {
        self.history.record(self.clock.elapsed().as_secs_f64(), &self.state);
        self.listener.iter_mut().for_each(|listener| listener(&self.state));
    }

    /// Takes an assignment that the solver did not report.
    pub fn offer(&mut self, solution: &Solution, method: &str) {
        self.ranking.iter_mut().for_each(|ranking| ranking.offer(&solution.assignment, solution.cost));
        if self.is_better(solution) {
            self.adopt(solution);
            self.state.method = method.into();
            self.announce();
        }
    }

    /// Passes on the solver's progress.
    pub fn relay(&mut self, progress: &Progress) {
        if let Some(solution) = progress.solution.as_ref().filter(|solution| self.is_better(solution)) {
            self.ranking.iter_mut().for_each(|ranking| ranking.offer(&solution.assignment, solution.cost));
            self.adopt(solution);
        }
        let Progress { best, solution, .. } = std::mem::take(&mut self.state);
        self.state = Progress { best, solution, ..progress.clone() };
        self.announce();
    }

    /// Makes the outcome and the account agree, on the best assignment that either has.
    pub fn conclude(&mut self, outcome: &mut Outcome) {
        let ranked = self.ranking.as_ref().and_then(Ranking::best);
        outcome.best.iter().for_each(|best| self.offer(best, "search"));
        ranked.iter().for_each(|best| self.offer(best, "further solutions"));
        if self.state.bound != outcome.verified.bound() {
            (self.state.bound, self.state.method) = (outcome.verified.bound(), outcome.method.clone());
            self.announce();
        }
        let was_optimal = outcome.status() == Status::Optimal;
        outcome.best = self.state.solution.as_deref().cloned();
        if outcome.status() == Status::Optimal && !was_optimal {
            outcome.stop = Stop::Solved;
        }
    }

    /// The history, and the solutions if several were wanted. The best that was reported comes first.
    pub fn finish(self) -> (History, Option<Vec<Solution>>) {
        (self.history, self.ranking.map(|ranking| ranking.finish(self.state.solution.as_deref())))
    }
}
