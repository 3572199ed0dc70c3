//! An assignment on a [`Network`].
//!
//! Invariant: `rises[v]` is exactly how much flipping `v` would change the total energy of the rules under
//! their current weights, and every variable with a negative rise is among the candidates. Both leave out the
//! tallies that are *looked up*: their share is worked out when a rise is asked for.

use squarecert_model::Literal;

use crate::landscape::{IndexSet, Landscape, Score};
use crate::network::{HARD, MOST_GROWTH, Network, slot};
use crate::tally::Tally;

/// A sweep refuses most flips, but not so many that it pays to keep up the rises of a tally this long.
const LONG_TALLY: usize = 64;
/// The work of looking up one variable's rise in one tally.
const LOOK_UP_WORK: u64 = 6;

/// How a strategy finds its flips.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// It asks about every variable in turn, and long tallies are looked up.
    Sweeping,
    /// It picks among the candidates. Soft tallies are graded like hard ones, which guides it but distorts
    /// the cost.
    Weighting,
}

/// What a flip reads and writes of each rule, kept together for the cache.
#[derive(Clone, Copy)]
struct Cell {
    weight: i64,
    /// The number of true literals of a clause, or that number modulo 2 for a parity.
    count: u32,
    /// The exclusive or of a clause's true variables, which names the last one.
    culprit: u32,
}

/// The rise of each variable, and a superset of those that are negative.
pub(crate) struct Rises {
    values: Vec<i64>,
    listed: Vec<bool>,
    pub candidates: Vec<u32>,
}

impl Rises {
    #[inline]
    fn add(&mut self, variable: usize, change: i64) {
        self.values[variable] += change;
        if !self.listed[variable] & (self.values[variable] < 0) {
            self.listed[variable] = true;
            self.candidates.push(variable as u32);
        }
    }

    #[inline]
    fn add_to_all(&mut self, literals: &[Literal], change: i64) -> u64 {
        literals.iter().for_each(|literal| self.add(literal.variable(), change));
        2 * literals.len() as u64
    }

    /// Drops the candidate at `position`, whose rise is not negative.
    #[inline]
    pub fn unlist(&mut self, position: usize) {
        self.listed[self.candidates.swap_remove(position) as usize] = false;
    }
}

pub(crate) struct State<'a> {
    pub network: &'a Network,
    values: Vec<bool>,
    cost: i128,
    cells: Vec<Cell>,
    pub rises: Rises,
    pub broken_hard: IndexSet,
    pub broken_soft: IndexSet,
    /// The total of each tally.
    totals: Vec<i128>,
    /// For each variable of each tally, what flipping it would add to the total.
    steps: Vec<i128>,
    purpose: Purpose,
    /// The variables of all tallies that are looked up.
    looked_up: usize,
}

impl<'a> State<'a> {
    pub fn new(network: &'a Network, values: &[bool], weights: &[i64], purpose: Purpose) -> Self {
        let rules = network.prices.len();
        let mut state = Self {
            network,
            values: values.to_vec(),
            cost: network.offset,
            cells: Vec::with_capacity(rules),
            rises: Rises {
                values: vec![0; values.len()],
                listed: vec![false; values.len()],
                candidates: vec![],
            },
            broken_hard: IndexSet::new(rules),
            broken_soft: IndexSet::new(rules),
            totals: vec![],
            steps: vec![0; network.tallies.iter().map(|tally| tally.variables.len()).sum()],
            purpose,
            looked_up: 0,
        };
        for (rule, &weight) in weights.iter().enumerate() {
            let mut cell = Cell { weight, count: 0, culprit: 0 };
            for literal in &network.literals[rule] {
                let holds = u32::from(literal.holds(values[literal.variable()]));
                cell.count += holds;
                cell.culprit ^= holds * literal.variable() as u32;
            }
            if network.parities.contains(&rule) {
                cell.count %= 2;
            }
            state.cells.push(cell);
            let mut broken = cell.count == 0;
            if let Some(index) = rule.checked_sub(network.parities.end) {
                let (tally, steps) = (&network.tallies[index], state.step_span(rule));
                state.totals.push(tally.evaluate(values, &mut state.steps[steps]));
                broken = tally.distance(state.totals[index]) > 0;
                state.looked_up += if state.looks_up(tally) { tally.variables.len() } else { 0 };
            }
            if broken {
                state.set_broken(rule, true);
            }
            state.contribute(rule, 1);
        }
        state
    }

    pub fn weight(&self, rule: usize) -> i64 {
        self.cells[rule].weight
    }

    /// Changes the weight of a rule, and returns the work.
    pub fn set_weight(&mut self, rule: usize, weight: i64) -> u64 {
        let work = self.contribute(rule, -1);
        self.cells[rule].weight = weight.min(self.network.weights[rule].saturating_mul(MOST_GROWTH));
        10 + work + self.contribute(rule, 1)
    }

    #[inline]
    fn set_broken(&mut self, rule: usize, broken: bool) {
        let price = self.network.prices[rule];
        let set = if price == HARD { &mut self.broken_hard } else { &mut self.broken_soft };
        if broken {
            set.insert(rule);
            self.cost += price;
        } else {
            set.remove(rule);
            self.cost -= price;
        }
    }

    fn step_span(&self, rule: usize) -> std::ops::Range<usize> {
        let span = self.network.literals.span(rule);
        let first = self.network.literals.item_count() - self.steps.len();
        span.start - first..span.end - first
    }

    #[inline]
    fn looks_up(&self, tally: &Tally) -> bool {
        self.purpose == Purpose::Sweeping && tally.variables.len() >= LONG_TALLY
    }

    /// How the energy of a tally's rule changes with a step of its total.
    #[inline]
    fn rise_by_step(&self, rule: usize) -> impl Fn(i128) -> i64 + use<'a> {
        let (network, index) = (self.network, rule - self.network.parities.end);
        let (tally, total, weight) = (&network.tallies[index], self.totals[index], self.cells[rule].weight);
        let graded = self.purpose == Purpose::Weighting || network.prices[rule] == HARD;
        let now = tally.energy(total, weight, graded);
        move |step| tally.energy(total + step, weight, graded) - now
    }

    fn looked_up_rise(&self, variable: usize) -> i64 {
        let share = |&(rule, position): &(u32, u32)| {
            let (rule, index) = (rule as usize, rule as usize - self.network.parities.end);
            let tally = &self.network.tallies[index];
            (self.looks_up(tally) && !tally.is_safe(self.totals[index]))
                .then(|| self.rise_by_step(rule)(self.steps[self.step_span(rule).start + position as usize]))
        };
        self.network.in_tallies[variable].iter().filter_map(share).sum()
    }

    /// Adds a rule's share to the rises, or with a `sign` of −1 takes it back. Returns the work.
    fn contribute(&mut self, rule: usize, sign: i64) -> u64 {
        let (network, Cell { weight, count, culprit }) = (self.network, self.cells[rule]);
        if let Some(index) = rule.checked_sub(network.parities.end) {
            let tally = &network.tallies[index];
            if self.looks_up(tally) || tally.is_safe(self.totals[index]) {
                return 4;
            }
            let rise = self.rise_by_step(rule);
            for (&variable, &step) in tally.variables.iter().zip(&self.steps[self.step_span(rule)]) {
                self.rises.add(variable as usize, sign * rise(step));
            }
            10 + 4 * tally.variables.len() as u64
        } else if count == 0 {
            self.rises.add_to_all(&network.literals[rule], -sign * weight)
        } else if rule >= network.clauses.end {
            self.rises.add_to_all(&network.literals[rule], sign * weight)
        } else {
            if count == 1 {
                self.rises.add(culprit as usize, sign * weight);
            }
            2
        }
    }

    /// Updates the clauses in which the literal of `variable` became true (`GAINED`) or false.
    #[inline]
    fn update_clauses<const GAINED: bool>(&mut self, variable: usize) -> u64 {
        let clauses = &self.network.in_clauses[slot(variable, self.values[variable] == GAINED)];
        let mut work = 5 * clauses.len() as u64;
        for &clause in clauses {
            let cell = &mut self.cells[clause as usize];
            let before = *cell;
            cell.count = if GAINED { cell.count + 1 } else { cell.count - 1 };
            cell.culprit ^= variable as u32;
            // The clause without this literal.
            let (rest, change) = if GAINED { (before, cell.weight) } else { (*cell, -cell.weight) };
            if rest.count == 1 {
                self.rises.add(rest.culprit as usize, -change);
            } else if rest.count == 0 {
                work += 10 + self.rises.add_to_all(&self.network.literals[clause as usize], change);
                self.rises.add(variable, change);
                self.set_broken(clause as usize, !GAINED);
            }
        }
        work
    }

    fn update_parity(&mut self, rule: usize) -> u64 {
        let cell = &mut self.cells[rule];
        cell.count ^= 1;
        let (broken, change) = (cell.count == 0, (4 * i64::from(cell.count) - 2) * cell.weight);
        self.set_broken(rule, broken);
        8 + self.rises.add_to_all(&self.network.literals[rule], change)
    }

    fn update_tally(&mut self, rule: usize, position: usize) -> u64 {
        let index = rule - self.network.parities.end;
        let (tally, before, span) = (&self.network.tallies[index], self.totals[index], self.step_span(rule));
        let mut work = 10 + self.contribute(rule, -1);
        let steps = &mut self.steps[span];
        if tally.linear {
            self.totals[index] += steps[position];
            steps[position] = -steps[position];
        } else {
            self.totals[index] = tally.evaluate(&self.values, steps);
            work += tally.size();
        }
        let broken = tally.distance(self.totals[index]) > 0;
        if broken != (tally.distance(before) > 0) {
            self.set_broken(rule, broken);
        }
        work + self.contribute(rule, 1)
    }
}

impl Landscape for State<'_> {
    #[inline]
    fn values(&self) -> &[bool] {
        &self.values
    }

    #[inline]
    fn score(&self) -> Score {
        let infeasibility = self.broken_hard.members.len() + usize::from(self.network.contradictory);
        Score { infeasibility, cost: self.cost }
    }

    #[inline]
    fn rise(&self, variable: usize) -> i64 {
        self.rises.values[variable] + if self.looked_up == 0 { 0 } else { self.looked_up_rise(variable) }
    }

    fn rise_work(&self) -> u64 {
        1 + (LOOK_UP_WORK * self.looked_up as u64).div_ceil(self.values.len().max(1) as u64)
    }

    fn flip(&mut self, variable: usize) -> u64 {
        let network = self.network;
        self.values[variable] ^= true;
        let mut work = 20 + self.update_clauses::<true>(variable) + self.update_clauses::<false>(variable);
        for &rule in &network.in_parities[variable] {
            work += self.update_parity(rule as usize);
        }
        for &(rule, position) in &network.in_tallies[variable] {
            work += self.update_tally(rule as usize, position as usize);
        }
        work
    }

    fn stiffen(&mut self, fraction: f64) -> u64 {
        let mut work = 0;
        for position in 0..self.broken_hard.members.len() {
            let rule = self.broken_hard.members[position] as usize;
            work += self.set_weight(rule, (self.weight(rule) as f64 * (1.0 + fraction)).ceil() as i64);
        }
        work
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use squarecert_model::{Predicate, Problem, Sense, Weight};
    use squarecert_testkit::{awkward_problem, rng};

    use super::*;

    #[test]
    fn flips_and_new_weights_keep_the_score_and_the_rises_exact() {
        for seed in 0..500 {
            let (problem, rng) = (awkward_problem(seed, 8, 6), &mut rng(seed));
            let (network, purpose) =
                (Network::new(&problem), [Purpose::Weighting, Purpose::Sweeping][seed as usize % 2]);
            let mut state =
                State::new(&network, &vec![false; problem.variables()], &network.weights, purpose);
            for _ in 0..40 {
                let variable = rng.random_range(0..problem.variables());
                let rise = state.rise(variable);
                state.flip(variable);
                assert_eq!(state.rise(variable), -rise, "seed {seed}");
                state.stiffen(0.1);
                let Score { infeasibility, cost } = state.score();
                assert_eq!((infeasibility == 0).then_some(cost), problem.cost(&state.values), "seed {seed}");
                let weights: Vec<i64> = state.cells.iter().map(|cell| cell.weight).collect();
                let fresh = State::new(&network, &state.values, &weights, purpose);
                assert_eq!(state.rises.values, fresh.rises.values, "seed {seed}");
            }
        }
    }

    #[test]
    fn rises_that_are_looked_up_equal_those_that_are_kept_up() {
        let (mut problem, rng) = (Problem::new(Sense::Min), &mut rng(1));
        for length in [3, LONG_TALLY, LONG_TALLY + 9, 5] {
            let literals: Vec<_> =
                (0..length as u32).map(|variable| Literal::new(variable, rng.random())).collect();
            problem.add(Predicate::AtMost(length as u32 / 2), &literals, Weight::Hard).unwrap();
        }
        let (network, values) = (Network::new(&problem), vec![false; problem.variables()]);
        let [mut sweeping, mut weighting] = [Purpose::Sweeping, Purpose::Weighting]
            .map(|purpose| State::new(&network, &values, &network.weights, purpose));
        let rises =
            |state: &State<'_>| (0..values.len()).map(|variable| state.rise(variable)).collect::<Vec<_>>();
        for _ in 0..200 {
            let variable = rng.random_range(0..values.len());
            for state in [&mut sweeping, &mut weighting] {
                state.flip(variable);
                state.stiffen(0.01);
            }
            assert_eq!(rises(&sweeping), rises(&weighting));
        }
        assert_ne!(sweeping.rises.values, weighting.rises.values);
    }
}
