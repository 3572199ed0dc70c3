//! Conflict-driven clause learning on one question: can a feasible assignment pay less than so much?

use squarecert_linalg::Deadline;
use squarecert_model::Literal;
use squarecert_proof::step::Core;

use super::analysis::{Analysis, Learned};
use super::formula::{Capacity, Formula};
use super::order::Order;
use super::trail::{Clause, Trail};

/// Conflicts per unit of Luby's restart sequence. Rare restarts suit refutation.
const RESTART_UNIT: u64 = 100;
/// The learned clauses at which the worse half is first dropped, and how much that number grows each time.
const LEARNED: (usize, usize) = (1_500, 150);
/// The most numbers in a proof, which is then about 1 GB of JSON, and what each takes in memory.
const LARGEST_PROOF: usize = 1 << 28;
const BYTES_PER_NUMBER: f64 = 16.0;

/// What may be paid. A constraint without a share is ignored, unless it is hard.
pub struct Question<'q> {
    /// By constraint. A hard one has [`HARD`].
    pub shares: &'q [u128],
    pub least: u128,
}

pub const HARD: u128 = u128::MAX;

pub enum Answer {
    Refuted(Core),
    /// An assignment that pays less, as far as the formula knows.
    Met(Vec<bool>),
    Unknown,
}

pub struct Solver<'q> {
    question: Question<'q>,
    /// The constraints that may be paid for. Each has a variable, after the problem's own.
    payable: Vec<usize>,
    trail: Trail,
    analysis: Analysis,
    order: Order,
    /// The last value of each of the problem's variables.
    phases: Vec<bool>,
    given: Vec<Clause>,
    learned: Vec<(usize, Clause)>,
    restarts: Luby,
    /// Since the last restart.
    conflicts: u64,
    most_learned: usize,
}

impl<'q> Solver<'q> {
    pub fn new(formula: &Formula, question: Question<'q>) -> Self {
        let (Question { shares, least }, n) = (question, formula.variables);
        let payable: Vec<usize> = (0..shares.len()).filter(|&j| (1..least).contains(&shares[j])).collect();
        let paid =
            |j: usize| payable.binary_search(&j).ok().map(|place| Literal::new((n + place) as u32, true));
        let mut trail = Trail::new(n + payable.len());
        let (mut given, mut activities, mut literals) = (vec![], vec![0.0; n], vec![]);
        let mut add = |trail: &mut Trail, source: Option<usize>, literals: &[Literal]| {
            let name = trail.trace.axiom(source, literals);
            given.push(trail.add(literals, name));
        };
        for (source, clause) in formula.clauses().filter(|&(source, _)| shares[source] > 0) {
            clause.iter().for_each(|literal| activities[literal.variable()] += 1.0 / clause.len() as f64);
            literals.clear();
            literals.extend(clause.iter().copied().chain(paid(source)));
            add(&mut trail, Some(source), &literals);
        }
        for capacity in &formula.capacities {
            let Some(source) = capacity.source.filter(|&source| shares[source] > 0) else { continue };
            capacity.items.iter().for_each(|item| activities[item.1.variable()] += 0.1);
            let (mut capacity, total) = (capacity.clone(), capacity.items.iter().map(|item| item.0).sum());
            if let Some(paid) = paid(source).filter(|_| total > capacity.room) {
                // Paying frees enough room for everything.
                capacity.items.push((total - std::mem::replace(&mut capacity.room, total), !paid));
            }
            if capacity.room < 0 { add(&mut trail, Some(source), &[]) } else { trail.add_capacity(capacity) }
        }
        let items = payable.iter().filter_map(|&j| Some((shares[j] as i128, paid(j)?))).collect();
        trail.add_capacity(Capacity { source: None, items, room: least as i128 - 1 });
        trail.work += (16 * trail.trace.size() + 8 * n + 4 * shares.len()) as u64;
        Self {
            question: Question { shares, least },
            analysis: Analysis::new(n + payable.len(), n),
            order: Order::new(activities),
            phases: vec![false; n],
            learned: vec![],
            restarts: Luby::default(),
            conflicts: 0,
            most_learned: LEARNED.0,
            payable,
            trail,
            given,
        }
    }

    pub fn work(&self) -> u64 {
        self.trail.work
    }

    /// What its trace takes, with the copy that a proof would make.
    pub fn bytes(&self) -> f64 {
        BYTES_PER_NUMBER * self.trail.trace.size() as f64
    }

    /// Searches until it knows, or gives up when its trace has this many bytes. `None` if the work has reached
    /// `until` first, and the search can go on.
    pub fn run(&mut self, until: u64, bytes: f64, deadline: &Deadline) -> Option<Answer> {
        if self.learned.is_empty() && self.trail.level() == 0 {
            for &clause in &self.given {
                match self.trail.clause(clause) {
                    [] => return Some(self.refuted(clause)),
                    &[unit] => match self.trail.truth(unit) {
                        None => self.trail.force(clause),
                        Some(false) => return Some(self.refuted(clause)),
                        Some(true) => {}
                    },
                    _ => {}
                }
            }
        }
        loop {
            if self.trail.trace.size() > LARGEST_PROOF || self.bytes() > bytes || deadline.expired() {
                return Some(Answer::Unknown);
            } else if self.trail.work >= until {
                return None;
            }
            let outcome = self.trail.propagate();
            if self.trail.level() == 0 {
                if let Err(conflict) = outcome {
                    return Some(self.refuted(conflict));
                }
                self.analysis.settle(&mut self.trail);
                if self.learned.len() > self.most_learned {
                    self.forget();
                    self.most_learned += LEARNED.1;
                }
            }
            if let Err(conflict) = outcome {
                self.learn(conflict);
                self.conflicts += 1;
            } else if self.trail.level() > 0
                && (self.conflicts >= RESTART_UNIT * self.restarts.term
                    || self.learned.len() > self.most_learned)
            {
                self.backtrack(0);
                (self.conflicts, self.restarts) = (0, self.restarts.next());
            } else if !self.decide() {
                self.backtrack(0);
                let value =
                    |v: usize| self.trail.truth(Literal::new(v as u32, true)).unwrap_or(self.phases[v]);
                return Some(Answer::Met((0..self.phases.len()).map(value).collect()));
            }
        }
    }

    /// False if every variable has a value.
    fn decide(&mut self) -> bool {
        while let Some(variable) = self.order.pop() {
            self.trail.work += 8;
            let literal = Literal::new(variable as u32, self.phases[variable]);
            if self.trail.truth(literal).is_none() {
                self.trail.decide(literal);
                return true;
            }
        }
        false
    }

    fn learn(&mut self, conflict: Clause) {
        let Learned { literals, name, level, glue } =
            self.analysis.learn(&mut self.trail, &mut self.order, conflict);
        self.backtrack(level);
        let clause = self.trail.add(&literals, name);
        self.trail.force(clause);
        self.learned.push((glue, clause));
    }

    fn backtrack(&mut self, level: u32) {
        self.trail.backtrack(level, |literal| {
            self.phases
                .get_mut(literal.variable())
                .into_iter()
                .for_each(|phase| *phase = literal.is_positive());
            self.order.insert(literal.variable());
        });
    }

    fn forget(&mut self) {
        self.learned.sort_by_key(|&(glue, clause)| (glue, clause.length));
        self.learned.truncate(self.learned.len() / 2);
        self.trail
            .keep_only(self.given.iter_mut().chain(self.learned.iter_mut().map(|learned| &mut learned.1)));
    }

    /// The core of a clause that is false without decisions. It spends only the shares that its axioms use.
    fn refuted(&mut self, conflict: Clause) -> Answer {
        self.analysis.settle(&mut self.trail);
        self.analysis.strip(&mut self.trail, conflict, None);
        let (Question { shares, least }, n) = (&self.question, self.phases.len());
        let (axioms, chains) = self.trail.trace.trimmed(|literal| match literal.variable().checked_sub(n) {
            Some(place) => Literal::new((n + self.payable[place]) as u32, literal.is_positive()),
            None => literal,
        });
        let mut used: Vec<usize> =
            axioms.iter().filter_map(|axiom| axiom.0).filter(|&j| shares[j] != HARD).collect();
        used.sort_unstable();
        used.dedup();
        let shares = used.into_iter().map(|j| (j, shares[j].min(*least))).collect();
        Answer::Refuted(Core { shares, least: *least, axioms, chains: chains.into_iter().collect() })
    }
}

/// The sequence 1, 1, 2, 1, 1, 2, 4, …, by Knuth's reluctant doubling.
#[derive(Clone, Copy)]
struct Luby {
    round: u64,
    term: u64,
}

impl Default for Luby {
    fn default() -> Self {
        Self { round: 1, term: 1 }
    }
}

impl Luby {
    fn next(self) -> Self {
        let Self { round, term } = self;
        if term == 1 << round.trailing_zeros() {
            Self { round: round + 1, term: 1 }
        } else {
            Self { round, term: 2 * term }
        }
    }
}
