//! The clauses that a problem's constraints imply, indexed by literal.
//!
//! A clause of up to three literals is a *triple*, padded with a literal that is always false. A longer one
//! becomes a triple when the search has falsified all but three of its literals.

use squarecert_model::{Constraint, Literal, Predicate, Problem};

use crate::lists::Lists;

/// Twice a variable, plus one if it is negated.
pub type Lit = u32;

/// Any other predicate is turned into clauses if it has at most this many literals.
const MOST_ENUMERATED: usize = 7;

/// Which constraints an assignment must meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// The hard ones. A refutation shows infeasibility.
    Hard,
    /// Also the soft ones of positive weight. A refutation raises the bound by the least of those weights.
    All,
}

/// The two other literals of a triple.
#[derive(Clone, Copy, Default)]
pub struct Pair {
    pub literals: [Lit; 2],
    pub clause: u32,
}

/// Clauses, ready for any number of searches.
pub struct Formula {
    /// Without the one that pads.
    pub(crate) variables: usize,
    pub(crate) clauses: Lists<Lit>,
    /// The constraint that implies each clause.
    pub(crate) sources: Vec<u32>,
    /// The least weight of a soft source.
    pub(crate) least_weight: u128,
    pub(crate) triples: Vec<[Lit; 3]>,
    /// For each literal: the triples, and the longer clauses, that making it true shortens.
    pub(crate) pairs: Lists<Pair>,
    pub(crate) long: Lists<u32>,
}

impl Formula {
    /// Whether the clauses will say all that this constraint does. Others are left out.
    pub fn expresses(constraint: Constraint<'_>) -> bool {
        matches!(constraint.predicate, Predicate::Or | Predicate::NotAllEqual)
            || constraint.literals.len() <= MOST_ENUMERATED
    }

    /// About the memory of a formula and of a [`Refuter`](crate::Refuter) on so many threads.
    pub fn bytes(problem: &Problem, threads: usize) -> f64 {
        let literals = |constraint: Constraint<'_>| match (constraint.predicate, constraint.literals.len()) {
            (Predicate::Or, length) => length.max(3),
            (Predicate::NotAllEqual, length) => 2 * length.max(3),
            (_, length @ ..=MOST_ENUMERATED) => length.max(3) << length.saturating_sub(1),
            _ => 0,
        };
        let literals: usize = problem.constraints().map(literals).sum();
        // A thread holds a core that may use every clause, and the checker's copy of it.
        (literals * (40 + 70 * threads) + problem.variables() * (32 + 150 * threads)) as f64
    }

    /// The clauses of the demanded constraints.
    pub fn new(problem: &Problem, demand: Demand) -> Self {
        let (mut clauses, mut sources, mut least_weight) = (Lists::default(), vec![], u128::MAX);
        let mut clause = vec![];
        for (source, constraint) in (0..).zip(problem.constraints()) {
            let demanded = constraint.hard || (demand == Demand::All && constraint.weight > 0);
            if !demanded || !Self::expresses(constraint) {
                continue;
            }
            if !constraint.hard {
                least_weight = least_weight.min(constraint.weight.unsigned_abs());
            }
            for_each_clause(constraint, |literals| {
                clause.clear();
                clause.extend(literals.iter().map(|literal| literal.index() as Lit));
                clause.sort_unstable();
                clause.dedup();
                if clause.windows(2).all(|pair| pair[0] ^ 1 != pair[1]) {
                    clauses.push(&clause);
                    sources.push(source);
                }
            });
        }
        Self::indexed(problem.variables(), clauses, sources, least_weight)
    }

    fn indexed(variables: usize, clauses: Lists<Lit>, sources: Vec<u32>, least_weight: u128) -> Self {
        let (short, long_clauses): (Vec<u32>, Vec<u32>) =
            (0..clauses.len() as u32).partition(|&clause| clauses[clause as usize].len() <= 3);
        let never = 2 * variables as Lit + 1;
        let padded = |clause: &[Lit]| [0, 1, 2].map(|place| clause.get(place).copied().unwrap_or(never));
        let triples: Vec<_> = short.iter().map(|&clause| padded(&clauses[clause as usize])).collect();
        let pairs = Lists::grouped(2 * variables + 2, |add| {
            for (&triple, &clause) in triples.iter().zip(&short) {
                pairs_of(triple, clause).into_iter().for_each(|(literal, pair)| add(literal, pair));
            }
        });
        let long = Lists::grouped(2 * variables + 2, |add| {
            for &clause in &long_clauses {
                clauses[clause as usize].iter().for_each(|literal| add((literal ^ 1) as usize, clause));
            }
        });
        Self { variables, clauses, sources, least_weight, triples, pairs, long }
    }

    /// The literal whose negation pads triples.
    pub(crate) fn always(&self) -> Lit {
        2 * self.variables as Lit
    }
}

/// A triple under each literal that shortens it.
#[inline]
pub fn pairs_of([a, b, c]: [Lit; 3], clause: u32) -> [(usize, Pair); 3] {
    [(a, [b, c]), (b, [a, c]), (c, [a, b])]
        .map(|(own, literals)| ((own ^ 1) as usize, Pair { literals, clause }))
}

pub fn literal(lit: Lit) -> Literal {
    Literal::new(lit >> 1, lit & 1 == 0)
}

fn for_each_clause(constraint: Constraint<'_>, mut add: impl FnMut(&[Literal])) {
    let literals = constraint.literals;
    match constraint.predicate {
        Predicate::Or => add(literals),
        Predicate::NotAllEqual => {
            add(literals);
            add(&literals.iter().map(|&literal| !literal).collect::<Vec<_>>());
        }
        _ => prime_implicates(constraint).iter().for_each(|clause| add(clause)),
    }
}

/// Enough minimal clauses to exclude every assignment that fails.
fn prime_implicates(constraint: Constraint<'_>) -> Vec<Vec<Literal>> {
    let mut variables: Vec<u32> =
        constraint.literals.iter().map(|literal| literal.variable() as u32).collect();
    variables.sort_unstable();
    variables.dedup();
    let implied = |clause: &[Literal]| {
        let falsifying =
            |variable| clause.iter().find(|l| l.variable() == variable).map(|l| !l.is_positive());
        !constraint.can_be(true, falsifying)
    };
    let mut clauses: Vec<Vec<Literal>> = vec![];
    for signs in 0..1u32 << variables.len() {
        let mut clause: Vec<_> =
            (0..).zip(&variables).map(|(bit, &v)| Literal::new(v, signs >> bit & 1 == 1)).collect();
        if !implied(&clause) {
            continue;
        }
        // Starting elsewhere each time finds the other clauses that a count implies.
        clause.rotate_left(signs as usize % variables.len().max(1));
        for place in (0..clause.len()).rev() {
            let dropped = clause.remove(place);
            if !implied(&clause) {
                clause.insert(place, dropped);
            }
        }
        clause.sort_unstable();
        clauses.push(clause);
    }
    clauses.sort_unstable();
    clauses.dedup();
    clauses
}
