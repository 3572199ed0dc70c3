//! The N best distinct assignments.
//!
//! Flipping single variables fills the list quickly. Lawler's partition then makes it exact, while time lasts: the
//! assignments other than `x` fall into one set for each variable at which they first differ from it. Each set is
//! solved as a problem of its own, until its bound shows that it holds nothing for the list.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};
use std::sync::Arc;

use crate::{Deadline, Instance, Literal, Options, Problem, Solution, solve};

/// A set is enumerated if that visits no more literals than this, which takes as long as starting the solver.
const ENUMERATED_LITERALS: usize = 1 << 17;

/// One set gets this share of the time that is left, so that a hard one does not end the search.
const SET_SHARE: f64 = 0.2;

/// The seconds that flipping gets even after a signal or past the limit, so that the list is seldom short.
const GRACE: f64 = 0.05;

/// The best assignments so far.
pub(crate) struct Ranking<'a> {
    instance: &'a Instance,
    wanted: usize,
    is_mirrored: bool,
    kept: BTreeSet<(i128, Arc<[bool]>)>,
}

impl<'a> Ranking<'a> {
    pub fn new(instance: &'a Instance, wanted: usize) -> Self {
        Self {
            instance,
            wanted,
            is_mirrored: wanted > 1 && instance.problem.is_mirrored(),
            kept: BTreeSet::new(),
        }
    }

    /// Whether an assignment of this cost would make the list.
    fn has_room_for(&self, cost: i128) -> bool {
        self.cutoff().is_none_or(|cutoff| cost < cutoff)
    }

    fn cutoff(&self) -> Option<i128> {
        self.kept.last().filter(|_| self.kept.len() >= self.wanted).map(|worst| worst.0)
    }

    /// Considers a feasible assignment and, in a cut, its mirror image.
    pub fn offer(&mut self, assignment: &[bool], cost: i128) {
        for flip in [false, true].into_iter().take(1 + usize::from(self.is_mirrored)) {
            if self.has_room_for(cost) {
                let mut bits = Vec::from_iter(assignment.iter().map(|bit| bit ^ flip));
                // Two settings of the bits that are not the user's would look the same.
                self.instance.legend.variables.complete(&self.instance.problem, &mut bits);
                self.kept.insert((cost, bits.into()));
                if self.kept.len() > self.wanted {
                    self.kept.pop_last();
                }
            }
        }
    }

    /// Improves the list around the best assignment. Returns whether it is proved to hold the best ones, given that
    /// the first is optimal.
    pub fn extend(&mut self, best: &Solution, options: &Options, deadline: &Deadline) -> bool {
        self.offer(&best.assignment, best.cost);
        let seconds = deadline.remaining() / 2.0;
        self.add_neighbours(&if seconds < GRACE { Deadline::after(GRACE) } else { deadline.within(seconds) });
        self.partition(best, options, deadline)
    }

    fn solution(&self, (cost, bits): &(i128, Arc<[bool]>)) -> Solution {
        self.instance.with_true_value(Solution {
            assignment: bits.to_vec(),
            cost: *cost,
            value: Default::default(),
        })
    }

    pub fn best(&self) -> Option<Solution> {
        self.kept.first().map(|best| self.solution(best))
    }

    /// From best to worst, beginning with `first`, which may have lost a tie.
    pub fn finish(self, first: Option<&Solution>) -> Vec<Solution> {
        let mut first = first.cloned();
        first.iter_mut().for_each(|first| {
            self.instance.legend.variables.complete(&self.instance.problem, &mut first.assignment)
        });
        let others = self
            .kept
            .iter()
            .filter(|(_, bits)| first.as_ref().is_none_or(|first| first.assignment[..] != bits[..]));
        first.iter().cloned().chain(others.map(|each| self.solution(each))).take(self.wanted).collect()
    }

    /// Flips each variable of each kept assignment, the best first.
    fn add_neighbours(&mut self, deadline: &Deadline) {
        let problem = &*self.instance.problem;
        let occurrences = problem.constraints().enumerate().flat_map(|(index, each)| {
            each.literals.iter().map(move |literal| (literal.variable() as u32, index as u32))
        });
        let mut occurrences =
            Vec::from_iter(occurrences.take_while(|&(_, index)| index % 4096 != 0 || !deadline.expired()));
        if deadline.expired() {
            return;
        }
        occurrences.sort_unstable();
        occurrences.dedup();
        // By address, as comparing the bits would cost more than flipping them. Each is kept alive for that.
        let mut expanded = HashMap::new();
        while let Some((cost, bits)) =
            self.kept.iter().find(|(_, bits)| !expanded.contains_key(&bits.as_ptr())).cloned()
        {
            let mut flipped = bits.to_vec();
            for run in occurrences.chunk_by(|a, b| a.0 == b.0) {
                if deadline.expired() {
                    return;
                }
                let variable = run[0].0 as usize;
                flipped[variable] ^= true;
                let change = run.iter().map(|&(_, index)| problem.constraint(index as usize)).try_fold(
                    0,
                    |change, each| {
                        let (before, after) = (each.holds(|v| bits[v]), each.holds(|v| flipped[v]));
                        (after || !each.hard)
                            .then_some(change + each.weight * (i128::from(before) - i128::from(after)))
                    },
                );
                change.into_iter().for_each(|change| self.offer(&flipped, cost + change));
                flipped[variable] ^= true;
            }
            expanded.insert(bits.as_ptr(), bits);
        }
    }

    fn partition(&mut self, best: &Solution, options: &Options, deadline: &Deadline) -> bool {
        let count = self.instance.problem.variables();
        // An assignment that is the best of its set, and the variables at which the set is still to be split.
        let mut queue = BinaryHeap::from([(Reverse(best.cost), count, 0, best.assignment.clone())]);
        let mut settled = true;
        while let Some((Reverse(cost), end, start, bits)) = queue.pop() {
            if end == start || !self.has_room_for(cost) {
                continue;
            }
            if deadline.expired() {
                return false;
            }
            // The sets with the most variables fixed are the quickest, and tighten the cutoff for the others.
            let mut prefix = bits[..end].to_vec();
            prefix[end - 1] ^= true;
            let (found, is_proved) = self.search(prefix, options, deadline);
            settled &= is_proved;
            queue.extend(found.map(|found| (Reverse(found.cost), count, end, found.assignment)));
            queue.push((Reverse(cost), end - 1, start, bits));
        }
        settled
    }

    /// Looks among the assignments that begin with `prefix`. Returns the best if there may be more behind it, and
    /// whether nothing better was missed.
    fn search(
        &mut self,
        mut prefix: Vec<bool>,
        options: &Options,
        deadline: &Deadline,
    ) -> (Option<Solution>, bool) {
        let (problem, fixed) = (&*self.instance.problem, prefix.len());
        let free = problem.variables() - fixed;
        if free < 20 && (problem.literal_count() + 1) << free <= ENUMERATED_LITERALS {
            for rest in 0..1u32 << free {
                prefix.truncate(fixed);
                prefix.extend((0..free).map(|place| rest >> place & 1 == 1));
                problem.cost(&prefix).into_iter().for_each(|cost| self.offer(&prefix, cost));
            }
            return (None, true);
        }
        let literals = prefix.iter().zip(0..).map(|(&value, variable)| Literal::new(variable, value));
        let part = Arc::new(literals.fold(problem.clone(), Problem::assuming));
        let Options { exact, memory_limit, seed, .. } = *options;
        let options = Options {
            target: self.cutoff().map(|cost| problem.value(cost)),
            exact,
            memory_limit,
            seed,
            ..Options::default()
        };
        let Ok(outcome) =
            solve(part, &options, &deadline.within(SET_SHARE * deadline.remaining()), &mut |_| {})
        else {
            return (None, false);
        };
        let least = outcome.verified.least_cost();
        outcome.best.iter().for_each(|best| self.offer(&best.assignment, best.cost));
        let is_proved = least.is_none_or(|least| {
            !self.has_room_for(least) || outcome.best.as_ref().is_some_and(|best| best.cost == least)
        });
        (outcome.best, is_proved)
    }
}
