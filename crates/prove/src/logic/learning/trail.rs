//! A partial assignment, and unit propagation on clauses and capacities.
//!
//! Invariant: a clause watches its first two literals, and once propagation is done neither is false unless
//! some literal of the clause is true. A capacity has been charged for exactly the literals that have been
//! propagated.

use squarecert_model::Literal;

use super::formula::Capacity;
use super::trace::Trace;

/// A span of the arena, and the clause's name in the trace.
#[derive(Clone, Copy)]
pub struct Clause {
    start: u32,
    pub length: u32,
    pub name: u32,
}

impl Clause {
    fn span(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }
}

#[derive(Clone, Copy)]
enum Reason {
    Decision,
    Clause(Clause),
    /// A capacity and its item. The clause is made only if a conflict needs it.
    Capacity(u32, u32),
}

/// Why and when a variable got its value.
#[derive(Clone, Copy)]
pub struct Assignment {
    pub level: u32,
    pub position: u32,
    reason: Reason,
}

#[derive(Clone, Copy)]
struct Watch {
    /// A literal of the clause. While it is true, the clause need not be read.
    blocker: Literal,
    clause: Clause,
}

/// A capacity with its largest items first, and what the trail has taken from it.
struct Load {
    capacity: Capacity,
    left: i128,
    taken: Vec<(i128, Literal)>,
}

pub struct Trail {
    pub trace: Trace,
    pub literals: Vec<Literal>,
    pub assignments: Vec<Assignment>,
    /// Clause literals and watches visited.
    pub work: u64,
    /// Where each decision lies among the literals.
    decisions: Vec<usize>,
    propagated: usize,
    /// By literal, as are the next two.
    truths: Vec<Option<bool>>,
    watches: Vec<Vec<Watch>>,
    sizes: Vec<Vec<(usize, i128)>>,
    arena: Vec<Literal>,
    loads: Vec<Load>,
}

impl Trail {
    pub fn new(variables: usize) -> Self {
        Self {
            trace: Trace::default(),
            literals: vec![],
            assignments: vec![Assignment { level: 0, position: 0, reason: Reason::Decision }; variables],
            work: 0,
            decisions: vec![],
            propagated: 0,
            truths: vec![None; 2 * variables],
            watches: vec![vec![]; 2 * variables],
            sizes: vec![vec![]; 2 * variables],
            arena: vec![],
            loads: vec![],
        }
    }

    pub fn level(&self) -> u32 {
        self.decisions.len() as u32
    }

    #[inline]
    pub fn truth(&self, literal: Literal) -> Option<bool> {
        self.truths[literal.index()]
    }

    #[inline]
    pub fn clause(&self, clause: Clause) -> &[Literal] {
        &self.arena[clause.span()]
    }

    /// Stores a clause, and watches it if it has two literals.
    pub fn add(&mut self, literals: &[Literal], name: u32) -> Clause {
        let clause = self.store(literals, name);
        if let [first, second, ..] = *literals {
            self.watches[first.index()].push(Watch { blocker: second, clause });
            self.watches[second.index()].push(Watch { blocker: first, clause });
        }
        clause
    }

    /// Before any propagation: adds a capacity whose room is not negative.
    pub fn add_capacity(&mut self, mut capacity: Capacity) {
        capacity.items.sort_by_key(|item| -item.0);
        let index = self.loads.len();
        capacity.items.iter().for_each(|&(size, literal)| self.sizes[literal.index()].push((index, size)));
        self.loads.push(Load { left: capacity.room, capacity, taken: vec![] });
        self.exclude_items(index, i128::MAX);
    }

    /// Without decisions, and once no reason is needed again: forgets every clause but these.
    pub fn keep_only<'c>(&mut self, clauses: impl Iterator<Item = &'c mut Clause>) {
        let old = std::mem::take(&mut self.arena);
        self.watches.iter_mut().for_each(Vec::clear);
        clauses.for_each(|clause| *clause = self.add(&old[clause.span()], clause.name));
        self.work += old.len() as u64;
    }

    pub fn decide(&mut self, literal: Literal) {
        self.decisions.push(self.literals.len());
        self.assign(literal, Reason::Decision);
    }

    /// Makes the first literal of a clause true.
    pub fn force(&mut self, clause: Clause) {
        self.assign(self.clause(clause)[0], Reason::Clause(clause));
    }

    /// Undoes the decisions above `level`, and hands over each literal that is no longer true.
    pub fn backtrack(&mut self, level: u32, mut undone: impl FnMut(Literal)) {
        let Some(start) = self.decisions.drain(level as usize..).next() else { return };
        for literal in &self.literals[start..self.propagated] {
            for &(index, size) in &self.sizes[literal.index()] {
                self.loads[index].left += size;
                self.loads[index].taken.pop();
            }
        }
        for literal in self.literals.drain(start..) {
            (self.truths[literal.index()], self.truths[(!literal).index()]) = (None, None);
            undone(literal);
        }
        self.propagated = start;
    }

    /// Assigns what is forced, until a clause is false.
    pub fn propagate(&mut self) -> Result<(), Clause> {
        while let Some(&literal) = self.literals.get(self.propagated) {
            self.propagated += 1;
            self.charge(literal)?;
            self.visit_watches(!literal)?;
        }
        Ok(())
    }

    /// The clause that forced a variable, or `None` for a decision.
    pub fn reason(&mut self, variable: usize) -> Option<Clause> {
        match self.assignments[variable].reason {
            Reason::Decision => None,
            Reason::Clause(clause) => Some(clause),
            Reason::Capacity(index, item) => {
                let clause = self.explain(index as usize, Some(item as usize));
                self.assignments[variable].reason = Reason::Clause(clause);
                Some(clause)
            }
        }
    }

    fn store(&mut self, literals: &[Literal], name: u32) -> Clause {
        let clause = Clause { start: self.arena.len() as u32, length: literals.len() as u32, name };
        self.arena.extend(literals);
        clause
    }

    #[inline]
    fn assign(&mut self, literal: Literal, reason: Reason) {
        (self.truths[literal.index()], self.truths[(!literal).index()]) = (Some(true), Some(false));
        let (level, position) = (self.level(), self.literals.len() as u32);
        self.assignments[literal.variable()] = Assignment { level, position, reason };
        self.literals.push(literal);
    }

    fn visit_watches(&mut self, falsified: Literal) -> Result<(), Clause> {
        let mut watches = std::mem::take(&mut self.watches[falsified.index()]);
        self.work += 4 + watches.len() as u64;
        let mut outcome = Ok(());
        watches.retain_mut(|Watch { blocker, clause }| {
            if outcome.is_err() || self.truths[blocker.index()] == Some(true) {
                return true;
            }
            let [first, second, others @ ..] = &mut self.arena[clause.span()] else { return true };
            if *first == falsified {
                std::mem::swap(first, second);
            }
            *blocker = *first;
            self.work += 2;
            let truth = self.truths[first.index()];
            if truth == Some(true) {
                return true;
            }
            if let Some(other) = others
                .iter_mut()
                .inspect(|_| self.work += 1)
                .find(|other| self.truths[other.index()] != Some(false))
            {
                std::mem::swap(second, other);
                self.watches[second.index()].push(Watch { blocker: *first, clause: *clause });
                return false;
            }
            match truth {
                None => self.force(*clause),
                Some(_) => outcome = Err(*clause),
            }
            true
        });
        self.watches[falsified.index()] = watches;
        outcome
    }

    fn charge(&mut self, literal: Literal) -> Result<(), Clause> {
        // All are charged before any can fail, so that backtracking refunds them alike.
        for &(index, size) in &self.sizes[literal.index()] {
            self.loads[index].left -= size;
            self.loads[index].taken.push((size, literal));
        }
        for place in 0..self.sizes[literal.index()].len() {
            let (index, size) = self.sizes[literal.index()][place];
            if self.loads[index].left < 0 {
                return Err(self.explain(index, None));
            }
            self.exclude_items(index, self.loads[index].left + size);
        }
        Ok(())
    }

    /// Falsifies the items that no longer fit. Those larger than `left_before` were falsified earlier.
    fn exclude_items(&mut self, index: usize, left_before: i128) {
        let Load { capacity, left, .. } = &self.loads[index];
        let [start, end] =
            [left_before, *left].map(|room| capacity.items.partition_point(|item| item.0 > room));
        self.work += (8 + end - start) as u64;
        for item in start..end {
            let literal = self.loads[index].capacity.items[item].1;
            if self.truth(literal).is_none() {
                self.assign(!literal, Reason::Capacity(index as u32, item as u32));
            }
        }
    }

    /// The clause that forbids the largest items that were taken, together with `item` if that was excluded.
    fn explain(&mut self, index: usize, item: Option<usize>) -> Clause {
        let Load { capacity, taken, .. } = &self.loads[index];
        let excluded = item.map(|item| capacity.items[item]);
        let position = |literal: Literal| self.assignments[literal.variable()].position;
        let moment = excluded.map_or(u32::MAX, |item| position(item.1));
        let mut earlier: Vec<_> =
            taken.iter().copied().take_while(|item| position(item.1) < moment).collect();
        earlier.sort_by_key(|item| -item.0);
        self.work += 20 + 3 * earlier.len() as u64;
        let mut left = capacity.room;
        let needed = excluded.into_iter().chain(earlier).take_while(|item| {
            left -= item.0;
            left + item.0 >= 0
        });
        let clause: Vec<Literal> = needed.map(|item| !item.1).collect();
        let name = self.trace.axiom(capacity.source, &clause);
        self.store(&clause, name)
    }
}
