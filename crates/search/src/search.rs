//! Shares a budget among the strategies and the threads, and keeps the best assignment.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;
use squarecert_linalg::Deadline;
use squarecert_model::Problem;

use crate::anneal::{Heat, anneal};
use crate::budget::Budget;
use crate::landscape::{Point, Record, Score};
use crate::network::{HARD, Network};
use crate::quadratic::Quadratic;
use crate::state::{Purpose, State};
use crate::walk::Walk;
use crate::weighting::Weighting;

/// Less work than this stays on the calling thread, as waking the others would cost more than it finds.
const PARALLEL_WORK: u64 = 2_000_000;
/// A budget of fewer passes over the problem than this is not split, and polishes: a melt would not pay.
const FEW_PASSES: u64 = 30;
/// With fewer passes than this, one cooling needs them all: reheating and recombining would not repay their
/// cost.
const MANY_PASSES: u64 = 500;
/// A formula is nearly satisfied when at most one clause in this many is broken. Only then does a walk help.
const NEARLY_SATISFIED: i128 = 150;
/// What an operation takes while the problem fits the caches.
const NANOSECONDS_PER_OPERATION: f64 = 1.3;
/// Past this size, operations were measured to slow down as its cube root.
const CACHED_SIZE: f64 = 3e5;
const SIZE_PER_VARIABLE: f64 = 50.0;
/// The memory per constraint, literal and variable: shared, and for each thread.
const BYTES: [(usize, usize); 3] = [(32, 24), (8, 0), (32, 20)];

enum Model {
    Quadratic(Quadratic),
    Network(Box<Network>),
}

#[derive(Clone, Copy)]
enum Strategy {
    Anneal(Heat),
    Weighting,
    Walk,
}

const MELT: Strategy = Strategy::Anneal(Heat::Melt);
const POLISH: Strategy = Strategy::Anneal(Heat::Polish);

/// A local search that remembers its best assignment from one run to the next.
pub struct Search {
    model: Arc<Model>,
    /// How many replicas run at once.
    threads: usize,
    /// No assignment costs less.
    least_cost: i128,
    best: Point,
    /// Whether `best` is more than the random assignment that the search began with.
    started: bool,
    rng: SmallRng,
}

impl Search {
    /// Prepares a search, in time about linear in the size of the problem.
    pub fn new(problem: &Problem, seed: u64) -> Self {
        let model = Quadratic::new(problem)
            .map_or_else(|| Model::Network(Box::new(Network::new(problem))), Model::Quadratic);
        let least_cost = match &model {
            Model::Quadratic(_) => problem.least_conceivable_cost(),
            Model::Network(network) => network.offset,
        };
        Self::on(Arc::new(model), least_cost, problem.variables(), seed)
    }

    /// Another search of the same problem, from the beginning, which shares this one's model.
    pub fn restarted(&self, seed: u64) -> Self {
        Self::on(self.model.clone(), self.least_cost, self.best.values.len(), seed)
    }

    fn on(model: Arc<Model>, least_cost: i128, variables: usize, seed: u64) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let values = (0..variables).map(|_| rng.random()).collect();
        let best = Point { score: Score { infeasibility: usize::MAX, cost: 0 }, values };
        Self { model, threads: rayon::current_num_threads(), least_cost, best, started: false, rng }
    }

    /// Sets how many threads a run may use. At first that is all of the current pool.
    pub fn set_threads(&mut self, threads: usize) {
        self.threads = threads.max(1);
    }

    /// The cost of the best feasible assignment that it has seen.
    pub fn best_cost(&self) -> Option<i128> {
        (self.best.score.infeasibility == 0).then_some(self.best.score.cost)
    }

    /// About how much memory the model takes.
    pub fn model_bytes(problem: &Problem) -> f64 {
        Self::bytes(problem, |(shared, _)| shared)
    }

    /// About how much more each thread of a run takes.
    pub fn thread_bytes(problem: &Problem) -> f64 {
        Self::bytes(problem, |(_, own)| own)
    }

    fn bytes(problem: &Problem, part: fn((usize, usize)) -> usize) -> f64 {
        let sizes = [problem.constraint_count(), problem.literal_count(), problem.variables()];
        sizes.iter().zip(BYTES).map(|(size, bytes)| size * part(bytes)).sum::<usize>() as f64
    }

    /// Searches for about `work` nanoseconds, counted in operations, on each of its threads.
    ///
    /// A `start`, with one value per variable, is polished first. The run ends early at a cost of `floor`
    /// or less, or at the deadline. `report` receives feasible assignments, each cheaper than all that this
    /// search has reported before, and the last one is the best that it has seen. However small `work` is,
    /// one greedy descent is made.
    pub fn run(
        &mut self,
        work: u64,
        start: Option<&[bool]>,
        floor: i128,
        deadline: &Deadline,
        report: &mut dyn FnMut(Vec<bool>),
    ) {
        let floor = floor.max(self.least_cost);
        // The fields of a large graph leave the caches sooner than its couplings suggest.
        let size = self.model.size() as f64 + SIZE_PER_VARIABLE * self.best.values.len() as f64;
        let slowdown = (size / CACHED_SIZE).cbrt().clamp(1.0, 7.0);
        let mut work = (work as f64 / (NANOSECONDS_PER_OPERATION * slowdown)) as u64;
        let mut attempt = |search: &mut Self, strategy, start: Option<&[bool]>, work| {
            let first = !std::mem::replace(&mut search.started, true);
            if search.best.score > Score::feasible(floor) && (first || start.is_some() || !deadline.expired())
            {
                let before = search.best.score;
                search.episode(strategy, start, work, floor, deadline);
                if search.best.score < before && search.best.score.infeasibility == 0 {
                    report(search.best.values.clone());
                }
            }
        };
        if work < FEW_PASSES * self.model.size() {
            let infeasible = self.started && self.best.score.infeasibility > 0;
            return attempt(self, if infeasible { Strategy::Weighting } else { POLISH }, start, work);
        }
        if start.is_some() || !self.started {
            let share = work / if start.is_some() { 4 } else { 32 };
            attempt(self, POLISH, start, share);
            work -= share;
        }
        for &(strategy, percent) in self.plan(work) {
            attempt(self, strategy, None, work / 100 * percent);
        }
    }

    /// The strategies in order, each with its percentage of the work.
    fn plan(&self, work: u64) -> &'static [(Strategy, u64)] {
        let Model::Network(network) = &*self.model else {
            return if self.model.is_leisurely(work) { &[(MELT, 75), (POLISH, 25)] } else { &[(MELT, 100)] };
        };
        let Score { infeasibility, cost } = self.best.score;
        let broken =
            |price: i128| (cost - network.offset).checked_div(price).unwrap_or(infeasibility as i128);
        let nearly_satisfied =
            |&price: &i128| (broken(price) - 1) * NEARLY_SATISFIED <= network.prices.len() as i128;
        if network.is_plain_cnf() && network.prices.first().is_some_and(nearly_satisfied) {
            &[(Strategy::Walk, 60), (Strategy::Weighting, 20), (MELT, 20)]
        } else if network.prices.contains(&HARD) {
            &[(Strategy::Weighting, 40), (MELT, 15), (Strategy::Weighting, 45)]
        } else {
            &[(MELT, 70), (Strategy::Weighting, 30)]
        }
    }

    /// Runs one strategy on every thread, from `start` or else the best point, and keeps what is better.
    fn episode(
        &mut self,
        strategy: Strategy,
        start: Option<&[bool]>,
        work: u64,
        floor: i128,
        deadline: &Deadline,
    ) {
        let threads = if work < PARALLEL_WORK { 1 } else { self.threads };
        let seeds: Vec<u64> = (0..threads).map(|_| self.rng.random()).collect();
        let (start, finish_line) = (start.unwrap_or(&self.best.values), AtomicU64::new(u64::MAX));
        let explore = |&seed: &u64| {
            let mut budget = Budget::new(work, deadline, &finish_line);
            let record =
                self.model.explore(strategy, start, floor, &mut budget, &mut SmallRng::seed_from_u64(seed));
            if record.at_floor() {
                budget.finish();
            }
            (record.at_floor().then_some(budget.spent()), record.best)
        };
        let mut outcomes: Vec<_> = if threads == 1 {
            seeds.iter().map(explore).collect()
        } else {
            seeds.par_iter().map(explore).collect()
        };
        // Once a thread has reached the floor, what the slower ones found depends on when they noticed.
        let finishers =
            outcomes.iter().enumerate().filter_map(|(thread, outcome)| Some((outcome.0?, thread)));
        if let Some((_, winner)) = finishers.min() {
            self.best = outcomes.swap_remove(winner).1;
            return;
        }
        for (_, mut point) in outcomes {
            let comparable = self.best.score.infeasibility == 0 && self.model.is_leisurely(work);
            // On a tie the newcomer wins, so that the search drifts along plateaus.
            if point.score <= self.best.score {
                std::mem::swap(&mut point, &mut self.best);
            }
            match &*self.model {
                Model::Quadratic(quadratic) if comparable && !deadline.expired() => {
                    self.best = quadratic.recombine(&self.best.values, &point.values);
                }
                _ => {}
            }
        }
    }
}

impl Model {
    /// The work of one pass over the problem.
    fn size(&self) -> u64 {
        match self {
            Self::Quadratic(quadratic) => quadratic.size(),
            Self::Network(network) => network.size(),
        }
    }

    fn is_leisurely(&self, work: u64) -> bool {
        work >= MANY_PASSES * self.size()
    }

    fn explore(
        &self,
        strategy: Strategy,
        start: &[bool],
        floor: i128,
        budget: &mut Budget,
        rng: &mut SmallRng,
    ) -> Record {
        budget.spend(self.size());
        match (self, strategy) {
            (Self::Quadratic(quadratic), _) => {
                let heat = if let Strategy::Anneal(heat) = strategy { heat } else { Heat::Polish };
                anneal(|values| quadratic.at(values), start, heat, floor, budget, rng)
            }
            (Self::Network(network), Strategy::Anneal(heat)) => anneal(
                |values| State::new(network, values, &network.weights, Purpose::Sweeping),
                start,
                heat,
                floor,
                budget,
                rng,
            ),
            (Self::Network(network), Strategy::Weighting) => {
                Weighting::new(network, start, rng).run(floor, budget, rng)
            }
            (Self::Network(network), Strategy::Walk) => Walk::new(network, start).run(floor, budget, rng),
        }
    }
}
