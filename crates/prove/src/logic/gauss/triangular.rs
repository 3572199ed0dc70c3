//! Structured elimination: the part of solving a sparse system over GF(2) that causes no fill.
//!
//! An equation with a variable of its own is peeled off, as it can always be met last. Among the rest, an
//! equation with one undetermined variable determines it. When there is none, a variable is declared *free*.
//! Equations whose variables were all determined by others are *checks*: a dense system in the free
//! variables, which for a random system are about a tenth of all.

use std::collections::{BTreeSet, VecDeque};

use squarecert_linalg::Deadline;
use squarecert_model::fourier::set_bits;

/// With this many free variables for each check, it takes fewer passes to go backwards from the checks.
const FREE_PER_CHECK: usize = 16;

/// The sum of some distinct variables is odd, or even.
pub(super) struct Equation {
    pub variables: Vec<u32>,
    pub odd: bool,
}

/// A system in triangular form. Equations are named by their positions.
pub(super) struct Triangular<'a> {
    equations: &'a [Equation],
    /// Equations that are in no contradiction, each with its own variable, in the order of removal.
    peeled: Vec<(usize, u32)>,
    /// Equations with the variable that each determines from earlier and free ones.
    pivots: Vec<(usize, u32)>,
    /// Each variable's position in `pivots`.
    pivot_of: Vec<Option<u32>>,
    pub free: Vec<u32>,
    pub checks: Vec<usize>,
}

impl<'a> Triangular<'a> {
    pub fn new(equations: &'a [Equation], variables: usize) -> Self {
        let mut occurrences = vec![vec![]; variables];
        for (index, equation) in equations.iter().enumerate() {
            equation.variables.iter().for_each(|&variable| occurrences[variable as usize].push(index));
        }
        let pivot_of = vec![None; variables];
        let mut system =
            Self { equations, peeled: vec![], pivots: vec![], pivot_of, free: vec![], checks: vec![] };
        system.peel(&mut occurrences);
        system.propagate(&occurrences);
        system
    }

    /// Also removes the peeled equations from `occurrences`.
    fn peel(&mut self, occurrences: &mut [Vec<usize>]) {
        let mut degrees: Vec<usize> = occurrences.iter().map(Vec::len).collect();
        let mut lonely: Vec<usize> = (0..degrees.len()).filter(|&variable| degrees[variable] == 1).collect();
        let mut present = vec![true; self.equations.len()];
        while let Some(variable) = lonely.pop() {
            let Some(&index) = occurrences[variable].iter().find(|&&index| present[index]) else { continue };
            present[index] = false;
            self.peeled.push((index, variable as u32));
            for &other in &self.equations[index].variables {
                degrees[other as usize] -= 1;
                if degrees[other as usize] == 1 {
                    lonely.push(other as usize);
                }
            }
        }
        occurrences.iter_mut().for_each(|list| list.retain(|&index| present[index]));
    }

    fn propagate(&mut self, occurrences: &[Vec<usize>]) {
        let degree = |&variable: &u32| occurrences[variable as usize].len();
        let mut known: Vec<bool> = occurrences.iter().map(Vec::is_empty).collect();
        let mut unknowns = vec![0usize; self.equations.len()];
        occurrences.iter().flatten().for_each(|&index| unknowns[index] += 1);
        let with_unknowns = |count| (0..unknowns.len()).filter(|&index| unknowns[index] == count).collect();
        // First in, first out: shallow derivations make short contradictions.
        let (mut ready, mut pairs): (VecDeque<usize>, VecDeque<usize>) = (with_unknowns(1), with_unknowns(2));
        let mut by_degree: Vec<u32> = (0..known.len() as u32).collect();
        by_degree.sort_by_key(degree);
        loop {
            let unknown_in = |index: usize| {
                self.equations[index].variables.iter().copied().filter(|&v| !known[v as usize])
            };
            let variable = if let Some(index) = ready.pop_front() {
                let Some(variable) = unknown_in(index).next() else {
                    self.checks.push(index);
                    continue;
                };
                self.pivot_of[variable as usize] = Some(self.pivots.len() as u32);
                self.pivots.push((index, variable));
                variable
            } else {
                // Freeing one of a pair determines the other at once.
                let paired =
                    std::iter::from_fn(|| pairs.pop_front()).find_map(|i| unknown_in(i).max_by_key(degree));
                let busiest = || std::iter::from_fn(|| by_degree.pop()).find(|&v| !known[v as usize]);
                let Some(variable) = paired.or_else(busiest) else { return };
                self.free.push(variable);
                variable
            };
            known[variable as usize] = true;
            for &index in &occurrences[variable as usize] {
                unknowns[index] -= 1;
                match unknowns[index] {
                    1 => ready.push_back(index),
                    2 => pairs.push_back(index),
                    _ => {}
                }
            }
        }
    }

    /// The checks in terms of the free variables, in whole words. The bit after theirs is the right side.
    pub fn dense_checks(&self, deadline: &Deadline) -> Option<Vec<u64>> {
        if self.has_few_checks() {
            self.substitute_backwards(deadline)
        } else {
            self.substitute_forwards(deadline)
        }
    }

    /// The words that [`dense_checks`](Self::dense_checks) computes.
    pub fn substitution_work(&self) -> u64 {
        let bits = if self.has_few_checks() { FREE_PER_CHECK * self.checks.len() } else { self.free.len() };
        (bits as u64 / 64 + 1) * self.equations.len() as u64
    }

    fn has_few_checks(&self) -> bool {
        FREE_PER_CHECK * self.checks.len() < self.free.len()
    }

    /// Cancels the pivots in a word's worth of checks at a time, from the last.
    pub fn substitute_backwards(&self, deadline: &Deadline) -> Option<Vec<u64>> {
        const BATCH: usize = usize::BITS as usize;
        let words = self.free.len() / 64 + 1;
        let mut rows = vec![0; self.checks.len() * words];
        for (checks, rows) in self.checks.chunks(BATCH).zip(rows.chunks_mut(BATCH * words)) {
            deadline.check().ok()?;
            // For each variable, and for the right side: the checks that have it.
            let (mut holders, mut odd_ones) = (vec![0usize; self.pivot_of.len()], 0);
            let mut add = |holders: &mut [usize], index: usize, checks: usize| {
                let Equation { variables, odd } = &self.equations[index];
                variables.iter().for_each(|&variable| holders[variable as usize] ^= checks);
                odd_ones ^= if *odd { checks } else { 0 };
            };
            checks.iter().enumerate().for_each(|(place, &index)| add(&mut holders, index, 1 << place));
            for &(index, variable) in self.pivots.iter().rev() {
                let checks = holders[variable as usize];
                add(&mut holders, index, checks);
            }
            let columns = self.free.iter().map(|&variable| holders[variable as usize]).chain([odd_ones]);
            for (bit, checks) in columns.enumerate() {
                set_bits(checks).for_each(|place| rows[place * words + bit / 64] |= 1 << (bit % 64));
            }
        }
        Some(rows)
    }

    /// Writes every variable in terms of the free ones, a slab of them at a time.
    pub fn substitute_forwards(&self, deadline: &Deadline) -> Option<Vec<u64>> {
        /// Words that are substituted in one pass: a cache line for each variable.
        const SLAB: usize = 8;
        let words = self.free.len() / 64 + 1;
        let mut rows = vec![0; self.checks.len() * words];
        for first in (0..words).step_by(SLAB) {
            deadline.check().ok()?;
            let unit =
                |bit: usize| std::array::from_fn(|word| u64::from(first + word == bit / 64) << (bit % 64));
            let mut forms = vec![[0u64; SLAB]; self.pivot_of.len()];
            self.free.iter().enumerate().for_each(|(bit, &variable)| forms[variable as usize] = unit(bit));
            let sum = |forms: &[[u64; SLAB]], index: usize| {
                let Equation { variables, odd } = &self.equations[index];
                let right = if *odd { unit(self.free.len()) } else { [0; SLAB] };
                variables
                    .iter()
                    .fold(right, |sum, &v| std::array::from_fn(|word| sum[word] ^ forms[v as usize][word]))
            };
            self.pivots.iter().for_each(|&(index, variable)| forms[variable as usize] = sum(&forms, index));
            for (row, &index) in rows.chunks_exact_mut(words).zip(&self.checks) {
                row[first..].iter_mut().zip(sum(&forms, index)).for_each(|(word, value)| *word = value);
            }
        }
        Some(rows)
    }

    /// Completes some checks, in whose sum the free variables cancel, by the pivots that cancel the others.
    /// Gives up at the first equation that is not `usable`.
    pub fn complete(
        &self,
        mut chosen: Vec<usize>,
        mut usable: impl FnMut(usize) -> bool,
    ) -> Option<Vec<usize>> {
        let mut uncancelled = BTreeSet::new();
        let mut next = 0;
        while let Some(&index) = chosen.get(next) {
            if !usable(index) {
                return None;
            }
            for pivot in self.equations[index].variables.iter().filter_map(|&v| self.pivot_of[v as usize]) {
                if !uncancelled.remove(&pivot) {
                    uncancelled.insert(pivot);
                }
            }
            next += 1;
            if next == chosen.len() {
                chosen.extend(uncancelled.last().map(|&pivot| self.pivots[pivot as usize].0));
            }
        }
        Some(chosen)
    }

    /// Extends values of the free variables to an assignment that meets every equation but the checks.
    pub fn assignment(&self, free_values: impl Iterator<Item = bool>) -> Vec<bool> {
        let mut values = vec![false; self.pivot_of.len()];
        self.free.iter().zip(free_values).for_each(|(&variable, value)| values[variable as usize] = value);
        for &(index, variable) in self.pivots.iter().chain(self.peeled.iter().rev()) {
            let Equation { variables, odd } = &self.equations[index];
            values[variable as usize] = variables.iter().fold(*odd, |sum, &v| sum ^ values[v as usize]);
        }
        values
    }
}
