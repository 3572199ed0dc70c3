//! Constraint weighting: descend greedily, and at each local minimum make the broken rules dearer.
//!
//! Where hard rules compete with soft ones, their weights act as Lagrange multipliers: they grow while the
//! search is infeasible and shrink while it is feasible, which keeps it near the boundary. Other rules gain
//! in steps that fade again.

use rand::Rng;
use rand::rngs::SmallRng;

use crate::budget::Budget;
use crate::landscape::{Landscape, Record, pick};
use crate::network::{HARD, Network};
use crate::state::{Purpose, State};

/// Improving variables compared for each flip: trades greed against time and variety. Where a flip updates a
/// long tally anyway, as many again cost nothing.
const SAMPLES: usize = 20;
/// The most rules that gain weight at one local minimum, which bounds its cost.
const MOST_RAISED: usize = 16;
/// Local minima between two fadings. More remembers longer, and distorts the prices more.
const FADE_PERIOD: u64 = 10;
/// The chance of a random flip at a local minimum, which breaks cycles.
const NOISE: f64 = 0.01;
/// A multiplier shrinks to no less than the mean soft weight over this.
const MULTIPLIER_RANGE: i64 = 256;
/// The logarithm of the most that multipliers shrink at once.
const MOST_RELAXATION: f64 = 0.3;
/// Passes over the problem between two relaxations, each of which costs about one.
const RELAXATION_SPACING: u64 = 4;
/// No temperament suits every problem, so a run tries at least this many.
const BOUTS: u64 = 8;
/// After this many passes per variable a bout has seen its region, and the next starts somewhere else.
const THOROUGH: u64 = 5;

/// How boldly a bout moves.
struct Temperament {
    /// The fraction by which a multiplier changes at a local minimum.
    growth: f64,
    /// The gain of any other broken rule, over its first weight.
    gain: f64,
    /// For how many steps a flip may not be undone.
    tenure: u64,
}

impl Temperament {
    fn random(rng: &mut SmallRng) -> Self {
        let (growth, gain) = (pick(&[0.03, 0.1, 0.2], rng), pick(&[0.0, 0.25, 1.0], rng));
        Self { growth, gain, tenure: pick(&[0, 1, 3, 7], rng) }
    }
}

pub(crate) struct Weighting<'a> {
    state: State<'a>,
    temperament: Temperament,
    /// The hard rules, if there are soft ones too.
    multipliers: Vec<usize>,
    mean_soft_weight: i64,
    samples: usize,
    /// The logarithm of the factor by which the multipliers are due to shrink, and the work after which they
    /// may.
    relaxation: (f64, u64),
    /// The other rules that are above their first weight.
    raised: Vec<usize>,
    step: u64,
    /// The step at which each variable was last flipped.
    flipped_at: Vec<u64>,
}

impl<'a> Weighting<'a> {
    pub fn new(network: &'a Network, values: &[bool], rng: &mut SmallRng) -> Self {
        let (hard, soft): (Vec<_>, Vec<_>) =
            (0..network.prices.len()).partition(|&r| network.prices[r] == HARD);
        let mean_soft_weight =
            soft.iter().map(|&r| network.weights[r]).sum::<i64>() / soft.len().max(1) as i64;
        let multipliers = if soft.is_empty() { vec![] } else { hard };
        let mut weights = network.weights.clone();
        let short = multipliers.iter().filter(|&&rule| rule < network.parities.end);
        short.for_each(|&rule| weights[rule] = mean_soft_weight);
        Self {
            state: State::new(network, values, &weights, Purpose::Weighting),
            temperament: Temperament::random(rng),
            multipliers,
            mean_soft_weight,
            samples: SAMPLES
                + network.tallies.iter().map(|tally| tally.variables.len().pow(2)).sum::<usize>()
                    / values.len().max(1),
            relaxation: (0.0, 0),
            raised: vec![],
            step: 0,
            flipped_at: vec![0; values.len()],
        }
    }

    pub fn run(mut self, floor: i128, budget: &mut Budget, rng: &mut SmallRng) -> Record {
        let mut record = Record::new(self.state.values(), self.state.score(), floor);
        let thorough = THOROUGH * self.state.network.size() * self.flipped_at.len() as u64;
        let (bout, mut bout_start, mut minima) = (thorough.min(budget.limit() / BOUTS), 0, 0);
        while !record.at_floor() && !budget.exhausted() && !self.urgent().is_empty() {
            if budget.spent() - bout_start > bout {
                (bout_start, self.temperament) = (budget.spent(), Temperament::random(rng));
                if bout == thorough {
                    let scrambled = (0..self.flipped_at.len()).filter(|_| rng.random());
                    scrambled.for_each(|variable| budget.spend(record.flip(&mut self.state, variable)));
                    continue;
                }
            }
            let variable = self.improving(budget, rng).unwrap_or_else(|| {
                minima += 1;
                if minima % FADE_PERIOD == 0 {
                    self.fade(budget);
                }
                self.relax(budget);
                self.raise(budget, rng);
                self.escape(budget, rng)
            });
            self.step += 1;
            self.flipped_at[variable] = self.step;
            budget.spend(record.flip(&mut self.state, variable));
        }
        record
    }

    /// Lower is better: whether the flip is forbidden, its rise, and how recently the variable moved.
    fn rank(&self, variable: usize) -> (bool, i64, u64) {
        let last = self.flipped_at[variable];
        (last > 0 && last + self.temperament.tenure > self.step, self.state.rise(variable), last)
    }

    /// The best of a few improving variables.
    fn improving(&mut self, budget: &mut Budget, rng: &mut SmallRng) -> Option<usize> {
        let (mut best, mut seen) = (((true, i64::MIN, 0), None), 0);
        while seen < self.samples.min(self.state.rises.candidates.len()) {
            let count = self.state.rises.candidates.len();
            let position = if count <= self.samples { seen } else { rng.random_range(0..count) };
            let variable = self.state.rises.candidates[position] as usize;
            budget.spend(6);
            if self.state.rise(variable) < 0 {
                seen += 1;
                best = best.min((self.rank(variable), Some(variable)));
            } else {
                self.state.rises.unlist(position);
            }
        }
        best.1
    }

    /// The broken hard rules, or if there are none the broken soft ones.
    fn urgent(&self) -> &[u32] {
        let hard = &self.state.broken_hard.members;
        if hard.is_empty() { &self.state.broken_soft.members } else { hard }
    }

    fn raise(&mut self, budget: &mut Budget, rng: &mut SmallRng) {
        let count = self.urgent().len();
        let first = rng.random_range(0..count);
        let multiplying = !self.multipliers.is_empty() && !self.state.broken_hard.members.is_empty();
        for position in (first..count).chain(0..first).take(MOST_RAISED) {
            let rule = self.urgent()[position] as usize;
            let (weight, base) = (self.state.weight(rule), self.state.network.weights[rule]);
            let gain = if multiplying {
                (weight as f64 * self.temperament.growth) as i64 + 1
            } else {
                (base as f64 * self.temperament.gain) as i64
            };
            if !multiplying && weight == base && gain > 0 {
                self.raised.push(rule);
            }
            budget.spend(self.state.set_weight(rule, weight + gain));
        }
    }

    fn fade(&mut self, budget: &mut Budget) {
        let state = &mut self.state;
        self.raised.retain(|&rule| {
            let base = state.network.weights[rule];
            let weight = base.max(state.weight(rule) - base);
            budget.spend(state.set_weight(rule, weight));
            weight > base
        });
    }

    /// Shrinks the multipliers for every feasible local minimum, though in batches.
    fn relax(&mut self, budget: &mut Budget) {
        let (due, not_before) = &mut self.relaxation;
        if !self.state.broken_hard.members.is_empty() {
            return;
        }
        *due += self.temperament.growth;
        if budget.spent() >= *not_before {
            let factor = (-std::mem::take(due).min(MOST_RELAXATION)).exp();
            let least = self.mean_soft_weight / MULTIPLIER_RANGE + 1;
            for &rule in &self.multipliers {
                budget.spend(
                    self.state.set_weight(rule, least.max((self.state.weight(rule) as f64 * factor) as i64)),
                );
            }
            *not_before = budget.spent() + RELAXATION_SPACING * self.state.network.size();
        }
    }

    /// The best variable of a random urgent rule.
    fn escape(&self, budget: &mut Budget, rng: &mut SmallRng) -> usize {
        let literals = &self.state.network.literals[pick(self.urgent(), rng) as usize];
        budget.spend(30 + 2 * literals.len() as u64);
        if rng.random_bool(NOISE) {
            return pick(literals, rng).variable();
        }
        let variables = literals.iter().map(|literal| literal.variable());
        variables.min_by_key(|&variable| self.rank(variable)).expect("a rule has variables")
    }
}
