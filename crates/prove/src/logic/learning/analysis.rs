//! From a conflict to a learned clause and the chain that derives it: the first unique implication point, and
//! then minimisation.
//!
//! Whatever set of variables is resolved away, taking their reasons from the latest to the earliest is a
//! valid chain.

use squarecert_model::Literal;

use super::order::Order;
use super::trail::{Clause, Trail};

/// How deep minimisation follows reasons.
const MAX_DEPTH: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unseen,
    /// In the resolvent.
    Kept,
    Resolved,
    /// Whether it follows from what is kept.
    Implied(bool),
}

/// A clause whose first literal is forced at `level`, where its second one is false.
pub struct Learned {
    pub literals: Vec<Literal>,
    pub name: u32,
    pub level: u32,
    /// How many levels it spans. Fewer make it more useful.
    pub glue: usize,
}

#[derive(Default)]
pub struct Analysis {
    /// Variables from this one on say that a constraint is paid for.
    first_paid: usize,
    marks: Vec<Mark>,
    marked: Vec<usize>,
    resolved: Vec<usize>,
    pending: Vec<Clause>,
    /// The kept literals of earlier levels, and how many there are of the current one.
    kept: Vec<Literal>,
    open: usize,
    /// For each variable that has a value without decisions: the name of its unit clause.
    units: Vec<u32>,
    settled: usize,
}

impl Analysis {
    pub fn new(variables: usize, first_paid: usize) -> Self {
        Self {
            first_paid,
            marks: vec![Mark::Unseen; variables],
            units: vec![0; variables],
            ..Self::default()
        }
    }

    /// Without decisions: derives a unit clause for each new literal.
    pub fn settle(&mut self, trail: &mut Trail) {
        while let Some(variable) = trail.literals.get(self.settled).map(|literal| literal.variable()) {
            let reason = trail.reason(variable).expect("nothing has been decided");
            self.units[variable] =
                if reason.length == 1 { reason.name } else { self.strip(trail, reason, Some(variable)) };
            self.settled += 1;
        }
    }

    /// Resolves a clause with the units that falsify its literals, but for one variable.
    pub fn strip(&self, trail: &mut Trail, clause: Clause, spared: Option<usize>) -> u32 {
        let others = trail.clause(clause).iter().map(|l| l.variable()).filter(|&v| Some(v) != spared);
        let chain: Vec<u32> = [clause.name].into_iter().chain(others.map(|v| self.units[v])).collect();
        trail.trace.chain(chain)
    }

    pub fn learn(&mut self, trail: &mut Trail, order: &mut Order, conflict: Clause) -> Learned {
        self.pending.push(conflict);
        self.absorb(trail);
        let mut position = trail.literals.len();
        let point = loop {
            position -= 1;
            let literal = trail.literals[position];
            if self.marks[literal.variable()] == Mark::Kept {
                self.open -= 1;
                if self.open == 0 {
                    break literal;
                }
                self.resolve(trail, literal.variable());
                self.absorb(trail);
            }
        };
        self.marked.iter().for_each(|&variable| order.bump(variable));
        order.decay();

        let mut literals = vec![!point];
        literals.extend(self.minimised(trail));
        let level = |literal: &Literal| trail.assignments[literal.variable()].level;
        literals[1..].sort_unstable_by_key(|literal| std::cmp::Reverse(level(literal)));
        let glue = literals.chunk_by(|a, b| level(a) == level(b)).count();
        let level = literals.get(1).map_or(0, level);
        Learned { literals, name: self.finish_chain(trail, conflict), level, glue }
    }

    fn mark(&mut self, variable: usize, mark: Mark) {
        if std::mem::replace(&mut self.marks[variable], mark) == Mark::Unseen {
            self.marked.push(variable);
        }
    }

    /// Takes the literals of the pending clauses into the resolvent.
    fn absorb(&mut self, trail: &mut Trail) {
        while let Some(clause) = self.pending.pop() {
            trail.work += 4 * u64::from(clause.length);
            for place in 0..clause.length as usize {
                let literal = trail.clause(clause)[place];
                let (variable, level) = (literal.variable(), trail.assignments[literal.variable()].level);
                // A few payments use up the shares and forbid all others, so a clause is far shorter with
                // those few.
                let forbidden = variable >= self.first_paid && literal.is_positive();
                match self.marks[variable] {
                    Mark::Kept | Mark::Resolved => {}
                    Mark::Implied(_) => self.resolve(trail, variable),
                    Mark::Unseen if level == 0 || forbidden => self.resolve(trail, variable),
                    Mark::Unseen => {
                        self.mark(variable, Mark::Kept);
                        if level == trail.level() { self.open += 1 } else { self.kept.push(literal) }
                    }
                }
            }
        }
    }

    fn resolve(&mut self, trail: &mut Trail, variable: usize) {
        self.mark(variable, Mark::Resolved);
        self.resolved.push(variable);
        if trail.assignments[variable].level > 0 {
            self.pending.extend(trail.reason(variable));
        }
    }

    /// The kept literals, without those that follow from the others.
    fn minimised(&mut self, trail: &mut Trail) -> Vec<Literal> {
        let mut kept = std::mem::take(&mut self.kept);
        let levels = kept.iter().fold(0, |levels, literal| levels | level_bit(trail, literal.variable()));
        kept.retain(|literal| {
            let redundant = self.follows(trail, literal.variable(), levels, 0);
            if redundant {
                self.resolve(trail, literal.variable());
                self.absorb(trail);
            }
            !redundant
        });
        kept
    }

    /// Whether every other literal of the variable's reason is kept, or follows in turn.
    fn follows(&mut self, trail: &mut Trail, variable: usize, levels: u64, depth: usize) -> bool {
        let hopeful = depth < MAX_DEPTH && levels & level_bit(trail, variable) != 0;
        let Some(reason) = hopeful.then(|| trail.reason(variable)).flatten() else { return false };
        trail.work += 4 * u64::from(reason.length);
        (0..reason.length as usize).all(|place| {
            let other = trail.clause(reason)[place].variable();
            match self.marks[other] {
                Mark::Implied(implied) => implied,
                Mark::Unseen if other != variable && trail.assignments[other].level > 0 => {
                    let implied = self.follows(trail, other, levels, depth + 1);
                    self.mark(other, Mark::Implied(implied));
                    implied
                }
                _ => true,
            }
        })
    }

    fn finish_chain(&mut self, trail: &mut Trail, conflict: Clause) -> u32 {
        self.resolved
            .sort_unstable_by_key(|&variable| std::cmp::Reverse(trail.assignments[variable].position));
        let mut chain = vec![conflict.name];
        for variable in self.resolved.drain(..) {
            let reason = (trail.assignments[variable].level > 0).then(|| trail.reason(variable)).flatten();
            chain.push(reason.map_or(self.units[variable], |reason| reason.name));
        }
        self.marked.drain(..).for_each(|variable| self.marks[variable] = Mark::Unseen);
        trail.trace.chain(chain)
    }
}

/// A variable can follow only from literals of which one is on its own level. A mask of levels tests that
/// cheaply.
fn level_bit(trail: &Trail, variable: usize) -> u64 {
    1 << (trail.assignments[variable].level % 64)
}
