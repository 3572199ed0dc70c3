//! The partial assignment, and unit propagation.
//!
//! Only triples propagate. Longer clauses are looked at when [`Trail::shorten`] is called, which a node that
//! fails on its triples alone never needs.

use crate::formula::{Formula, Lit, Pair, pairs_of};

/// The reason of a literal that was assumed.
pub const ASSUMED: u32 = u32::MAX;

/// A clause that is false: one of the formula's or, past those, a lemma.
pub type Conflict = u32;

pub struct Trail {
    /// For each literal: 1 if it is true, −1 if it is false, and 0 if it is free.
    pub values: Vec<i8>,
    pub literals: Vec<Lit>,
    /// For each assigned variable: its position, and the clause that forced it.
    pub origins: Vec<(u32, u32)>,
    /// How many literals have gone through the triples, and through the long clauses.
    propagated: usize,
    shortened: usize,
    /// For each long clause, its literals that `shorten` has not seen become false.
    lengths: Vec<u32>,
    /// What long clauses have become, in order, and the same by literal.
    pub triples: Vec<[Lit; 3]>,
    pub pairs: Vec<Vec<Pair>>,
    /// How many of those there were before each literal went through the long clauses.
    triple_counts: Vec<usize>,
    /// Occurrences visited, by this and by all that reads it.
    pub work: u64,
}

impl Trail {
    pub fn new(formula: &Formula) -> Self {
        let counted = if formula.triples.len() < formula.clauses.len() { formula.clauses.len() } else { 0 };
        Self {
            values: vec![0; 2 * formula.variables + 2],
            literals: vec![],
            origins: vec![(0, ASSUMED); formula.variables + 1],
            propagated: 0,
            shortened: 0,
            lengths: (0..counted).map(|clause| formula.clauses[clause].len() as u32).collect(),
            triples: vec![],
            pairs: vec![vec![]; 2 * formula.variables + 2],
            triple_counts: vec![],
            work: 0,
        }
    }

    #[inline(always)]
    pub fn value(&self, literal: Lit) -> i8 {
        self.values[literal as usize]
    }

    #[inline(always)]
    pub fn assign(&mut self, literal: Lit, reason: u32) {
        (self.values[literal as usize], self.values[literal as usize ^ 1]) = (1, -1);
        self.origins[literal as usize / 2] = (self.literals.len() as u32, reason);
        self.literals.push(literal);
    }

    pub fn propagate(&mut self, formula: &Formula) -> Result<(), Conflict> {
        while let Some(&literal) = self.literals.get(self.propagated) {
            self.propagated += 1;
            self.visit(&formula.pairs[literal as usize])?;
            if !self.triples.is_empty() {
                let pairs = std::mem::take(&mut self.pairs[literal as usize]);
                let outcome = self.visit(&pairs);
                self.pairs[literal as usize] = pairs;
                outcome?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn visit(&mut self, pairs: &[Pair]) -> Result<(), Conflict> {
        self.work += pairs.len() as u64 + 4;
        for &Pair { literals: [a, b], clause } in pairs {
            let (first, second) = (self.value(a), self.value(b));
            match first + second {
                0.. => {}
                -1 => self.assign(if first == 0 { a } else { b }, clause),
                _ => return Err(clause),
            }
        }
        Ok(())
    }

    /// Propagates through all clauses.
    pub fn shorten(&mut self, formula: &Formula) -> Result<(), Conflict> {
        self.propagate(formula)?;
        while self.shortened < self.literals.len() {
            let (clauses, before) =
                (&formula.long[self.literals[self.shortened] as usize], self.triples.len());
            self.triple_counts.push(before);
            self.shortened += 1;
            self.work += 2 * clauses.len() as u64;
            let mut outcome = Ok(());
            for &clause in clauses {
                self.lengths[clause as usize] -= 1;
                if self.lengths[clause as usize] == 3 && outcome.is_ok() {
                    outcome =
                        self.add_triple(&formula.clauses[clause as usize], clause, formula.always() ^ 1);
                }
            }
            outcome?;
            self.propagate(formula)?;
        }
        Ok(())
    }

    /// For a clause with at most three literals that are not false.
    #[inline(always)]
    fn add_triple(&mut self, literals: &[Lit], clause: u32, never: Lit) -> Result<(), Conflict> {
        let (mut open, mut count, mut satisfied) = ([never; 4], 0, false);
        for &literal in literals {
            let value = self.value(literal);
            open[count % 4] = literal;
            count += usize::from(value == 0);
            satisfied |= value > 0;
        }
        self.work += 8;
        match count {
            _ if satisfied => {}
            0 => return Err(clause),
            1 => self.assign(open[0], clause),
            _ => {
                let triple = [open[0], open[1], if count == 3 { open[2] } else { never }];
                pairs_of(triple, clause)
                    .into_iter()
                    .for_each(|(literal, pair)| self.pairs[literal].push(pair));
                self.triples.push(triple);
            }
        }
        Ok(())
    }

    /// Keeps so many literals. Either all of them or none of the others have gone through the long clauses.
    pub fn backtrack(&mut self, formula: &Formula, length: usize) {
        if self.shortened > length {
            for &literal in &self.literals[length..self.shortened] {
                formula.long[literal as usize].iter().for_each(|&clause| self.lengths[clause as usize] += 1);
            }
            for triple in self.triples.drain(self.triple_counts[length]..) {
                triple.iter().for_each(|literal| _ = self.pairs[(literal ^ 1) as usize].pop());
            }
            self.triple_counts.truncate(length);
            self.shortened = length;
        }
        for literal in self.literals.drain(length..) {
            (self.values[literal as usize], self.values[literal as usize ^ 1]) = (0, 0);
        }
        self.propagated = self.propagated.min(length);
    }
}
