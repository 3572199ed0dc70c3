//! A focused random walk for clauses of equal price, after Balint and Schöning's probSAT.
//!
//! It picks a broken clause, and flips one of its variables with a probability that falls with the number of
//! clauses which that would break. Nothing simpler is known to satisfy random formulas so near the threshold.

use rand::Rng;
use rand::rngs::SmallRng;

use crate::budget::Budget;
use crate::landscape::{IndexSet, Record, Score, pick};
use crate::network::{HARD, Network, slot};

/// Break counts from this one up are equally unlikely.
const MOST_BREAKS: usize = 63;

/// The relative chance of a flip that breaks so many clauses, with probSAT's published constants.
fn appeal(breaks: usize, clause_length: usize) -> f32 {
    let base: f32 = match clause_length {
        ..=3 => return (0.9 + breaks as f32).powf(-2.06),
        4 => 2.85,
        5 => 3.7,
        6 => 5.1,
        _ => 5.4,
    };
    base.powi(-(breaks as i32)).max(f32::MIN_POSITIVE)
}

pub(crate) struct Walk<'a> {
    network: &'a Network,
    values: Vec<bool>,
    /// For each clause: the number of true literals, and the exclusive or of their variables.
    supports: Vec<(u32, u32)>,
    /// For each variable, the number of clauses that it alone satisfies.
    breaks: Vec<u32>,
    broken: IndexSet,
}

impl<'a> Walk<'a> {
    pub fn new(network: &'a Network, values: &[bool]) -> Self {
        let (mut breaks, mut broken) = (vec![0; values.len()], IndexSet::new(network.clauses.len()));
        let support = |clause: usize| {
            let holding = network.literals[clause].iter().filter(|l| l.holds(values[l.variable()]));
            let (count, last) =
                holding.fold((0, 0), |(count, xor), l| (count + 1, xor ^ l.variable() as u32));
            match count {
                0 => broken.insert(clause),
                1 => breaks[last as usize] += 1,
                _ => {}
            }
            (count, last)
        };
        let supports = network.clauses.clone().map(support).collect();
        Self { network, values: values.to_vec(), supports, breaks, broken }
    }

    #[inline]
    fn score(&self) -> Score {
        let (count, price) = (self.broken.members.len(), self.network.prices[0]);
        let infeasibility = usize::from(self.network.contradictory) + if price == HARD { count } else { 0 };
        Score { infeasibility, cost: self.network.offset + price * count as i128 }
    }

    pub fn run(mut self, floor: i128, budget: &mut Budget, rng: &mut SmallRng) -> Record {
        let mut record = Record::new(&self.values, self.score(), floor);
        let clauses = &self.network.literals;
        let length = (clauses.item_count() as f64 / clauses.len() as f64).round() as usize;
        let appeals: [f32; MOST_BREAKS + 1] = std::array::from_fn(|breaks| appeal(breaks, length));
        let mut cumulative = vec![];
        while !self.broken.members.is_empty() && !record.at_floor() && !budget.exhausted() {
            let literals = &clauses[pick(&self.broken.members, rng) as usize];
            let mut total = 0.0;
            cumulative.clear();
            cumulative.extend(literals.iter().map(|literal| {
                total += appeals[MOST_BREAKS.min(self.breaks[literal.variable()] as usize)];
                total
            }));
            let draw = total * rng.random::<f32>();
            let variable = literals[cumulative.iter().filter(|&&sum| sum < draw).count()].variable();
            budget.spend(literals.len() as u64 + self.flip(variable));
            record.note(variable, &self.values, self.score());
        }
        record
    }

    #[inline]
    fn flip(&mut self, variable: usize) -> u64 {
        self.values[variable] ^= true;
        let [gaining, losing] = [true, false]
            .map(|holds| &self.network.in_clauses[slot(variable, self.values[variable] == holds)]);
        let (supports, breaks) = (self.supports.as_mut_slice(), self.breaks.as_mut_slice());
        // Whether a count is 1 is a coin toss, so those updates are arithmetic rather than branches.
        let sole = |count: u32, last: u32| if count == 1 { last as usize } else { variable };
        let mut mended = 0;
        for &clause in gaining {
            let (count, last) = supports[clause as usize];
            supports[clause as usize] = (count + 1, last ^ variable as u32);
            breaks[sole(count, last)] -= u32::from(count == 1);
            if count == 0 {
                self.broken.remove(clause as usize);
                mended += 1;
            }
        }
        for &clause in losing {
            let (count, last) = &mut supports[clause as usize];
            (*count, *last) = (*count - 1, *last ^ variable as u32);
            breaks[sole(*count, *last)] += u32::from(*count == 1);
            if *count == 0 {
                self.broken.insert(clause as usize);
            }
        }
        breaks[variable] = mended;
        45 + 2 * (gaining.len() + losing.len()) as u64
    }
}
