//! Constraint weighting: descend greedily, and at each local minimum make the broken rules dearer.
//!
//! Hard rules gain weight until the assignment is feasible. Gains fade again, which lets the search cross
//! infeasible ground and keeps the weights close to the real prices.

use rand::Rng;
use rand::rngs::SmallRng;

use crate::budget::Budget;
use crate::landscape::{Landscape, Record, pick};
use crate::network::{HARD, Network};
use crate::state::State;

/// Improving variables compared for each flip: trades greed against time and variety.
const SAMPLES: usize = 20;
/// The most rules that gain weight at one local minimum, which bounds its cost.
const MOST_RAISED: usize = 16;
/// Local minima between two fadings. More remembers longer, and distorts the prices more.
const FADE_PERIOD: u32 = 10;
/// An infeasible local minimum counts this many times less towards fading, so that hard rules prevail.
const INFEASIBLE_PATIENCE: u32 = 4;
/// The chance of a random flip at a local minimum, which breaks cycles.
const NOISE: f64 = 0.01;

pub(crate) struct Weighting<'a> {
    state: State<'a>,
    /// The least weight of each rule, and the step by which it gains and fades.
    units: Vec<i64>,
    /// The rules that are above their least weight.
    raised: Vec<u32>,
    /// The step at which each variable was last flipped.
    flipped_at: Vec<u64>,
}

impl<'a> Weighting<'a> {
    pub fn new(network: &'a Network, values: &[bool]) -> Self {
        let rules = || network.prices.iter().zip(&network.weights);
        let soft = rules().filter(|rule| *rule.0 != HARD).map(|rule| *rule.1);
        let mean = soft.clone().sum::<i64>().checked_div(soft.count() as i64);
        let units: Vec<i64> =
            rules().map(|(&price, &weight)| mean.filter(|_| price == HARD).unwrap_or(weight)).collect();
        let state = State::new(network, values, &units, true);
        Self { state, units, raised: vec![], flipped_at: vec![0; values.len()] }
    }

    pub fn run(mut self, floor: i128, budget: &mut Budget, rng: &mut SmallRng) -> Record {
        let mut record = Record::new(self.state.values(), self.state.score(), floor);
        let (mut step, mut age) = (0, 0);
        while !record.at_floor() && !budget.exhausted() {
            let variable = match self.improving(budget, rng) {
                Some(variable) => variable,
                None => {
                    let feasible = self.state.broken_hard.members.is_empty();
                    if feasible && self.state.broken_soft.members.is_empty() {
                        break;
                    }
                    age += if feasible { INFEASIBLE_PATIENCE } else { 1 };
                    if age >= FADE_PERIOD * INFEASIBLE_PATIENCE {
                        age = 0;
                        self.fade(budget);
                    }
                    self.raise(budget, rng);
                    self.escape(budget, rng)
                }
            };
            step += 1;
            self.flipped_at[variable] = step;
            budget.spend(record.flip(&mut self.state, variable));
        }
        record
    }

    /// Lower is better: the rise, and then how recently the variable moved.
    fn rank(&self, variable: usize) -> (i64, u64) {
        (self.state.rise(variable), self.flipped_at[variable])
    }

    /// The best of a few improving variables.
    fn improving(&mut self, budget: &mut Budget, rng: &mut SmallRng) -> Option<usize> {
        let (mut best, mut seen) = (None, 0);
        while seen < SAMPLES.min(self.state.rises.candidates.len()) {
            let count = self.state.rises.candidates.len();
            let position = if count <= SAMPLES { seen } else { rng.random_range(0..count) };
            let variable = self.state.rises.candidates[position] as usize;
            budget.spend(6);
            if self.state.rise(variable) >= 0 {
                self.state.rises.unlist(position);
                continue;
            }
            seen += 1;
            if best.is_none_or(|best| self.rank(variable) < self.rank(best)) {
                best = Some(variable);
            }
        }
        best
    }

    /// The broken hard rules, or if there are none the broken soft ones.
    fn urgent(&self) -> &[u32] {
        let hard = &self.state.broken_hard.members;
        if hard.is_empty() { &self.state.broken_soft.members } else { hard }
    }

    fn raise(&mut self, budget: &mut Budget, rng: &mut SmallRng) {
        let count = self.urgent().len();
        let first = rng.random_range(0..count);
        for position in (first..count).chain(0..first).take(MOST_RAISED) {
            let rule = self.urgent()[position] as usize;
            let (weight, unit) = (self.state.weight(rule), self.units[rule]);
            if weight == unit {
                self.raised.push(rule as u32);
            }
            budget.spend(self.state.set_weight(rule, weight + unit));
        }
    }

    fn fade(&mut self, budget: &mut Budget) {
        let Self { state, units, raised, .. } = self;
        raised.retain(|&rule| {
            let unit = units[rule as usize];
            let weight = unit.max(state.weight(rule as usize) - unit);
            budget.spend(state.set_weight(rule as usize, weight));
            weight > unit
        });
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
