//! What each constraint asks for, as clauses or as capacities. One that fits neither is left out, which only
//! makes a refutation harder to find.

use squarecert_model::{Comparison, Constraint, Literal, Predicate};
use squarecert_proof::Replay;

/// Up to this many variables a constraint of any kind becomes clauses, of which a parity has `2^(k−1)`.
pub const LONGEST_TABLE: usize = 6;
/// From this many variables a linear constraint is a capacity instead, which learns from fewer clauses.
const SHORTEST_CAPACITY: usize = 5;
/// A longer one may force many literals at once, each with a reason as long as itself.
const LONGEST_CAPACITY: usize = 4_000;
/// Clauses and not-all-equal constraints have few clauses at any length, but finding them is quadratic.
const LONGEST_CHAIN: usize = 64;

/// The true literals may take no more than `room` between them.
#[derive(Clone)]
pub struct Capacity {
    /// The constraint, or `None` for the shares of a core.
    pub source: Option<usize>,
    /// Positive sizes on distinct variables.
    pub items: Vec<(i128, Literal)>,
    pub room: i128,
}

/// The conditions under which each constraint is not paid for.
#[derive(Default)]
pub struct Formula {
    pub variables: usize,
    /// Each clause's constraint, and the end of its literals.
    ends: Vec<(usize, usize)>,
    literals: Vec<Literal>,
    pub capacities: Vec<Capacity>,
}

impl Formula {
    pub fn of(replay: &Replay) -> Self {
        let mut formula = Self { variables: replay.problem().variables(), ..Self::default() };
        let mut free = vec![];
        for (index, constraint) in replay.problem().constraints().enumerate() {
            if !constraint.hard && replay.weight(index) == 0.0 {
                continue;
            }
            free.clear();
            free.extend(constraint.literals.iter().filter(|l| replay.fixed(l.variable()).is_none()));
            let occurrences = free.len();
            free.sort_unstable();
            free.dedup_by_key(|literal: &mut Literal| literal.variable());
            let wanted = Wanted { replay, index, constraint, verdict: constraint.weight >= 0 };
            let chain = matches!(constraint.predicate, Predicate::Or | Predicate::NotAllEqual);
            if *constraint.predicate == Predicate::Or && wanted.verdict {
                let falsified = |v| free.binary_search_by_key(&v, |l| l.variable()).ok().map(|at| !free[at]);
                if wanted.excludes(|variable| falsified(variable).map(Literal::is_positive)) {
                    formula.push(index, &free);
                }
            } else if ((SHORTEST_CAPACITY..=LONGEST_CAPACITY).contains(&free.len())
                && free.len() == occurrences)
                && let Some(capacities) = wanted.capacities()
            {
                formula.capacities.extend(capacities);
            } else if free.len() <= if chain { LONGEST_CHAIN } else { LONGEST_TABLE } {
                let mut clauses = vec![];
                wanted.list_clauses(&free, &mut vec![], &mut clauses);
                clauses.iter().for_each(|clause| formula.push(index, clause));
            }
        }
        formula
    }

    /// Each clause after its constraint.
    pub fn clauses(&self) -> impl Iterator<Item = (usize, &[Literal])> {
        let mut start = 0;
        (self.ends.iter())
            .map(move |&(source, end)| (source, &self.literals[std::mem::replace(&mut start, end)..end]))
    }

    fn push(&mut self, source: usize, clause: &[Literal]) {
        self.literals.extend(clause);
        self.ends.push((source, self.literals.len()));
    }
}

/// A constraint, and the verdict at which it costs nothing.
struct Wanted<'r> {
    replay: &'r Replay,
    index: usize,
    constraint: Constraint<'r>,
    verdict: bool,
}

impl Wanted<'_> {
    /// Whether these values and the fixed ones rule the verdict out, as the checker sees it.
    fn excludes(&self, value: impl Fn(usize) -> Option<bool>) -> bool {
        !self.constraint.can_be(self.verdict, |variable| value(variable).or(self.replay.fixed(variable)))
    }

    fn implies(&self, clause: &[Literal]) -> bool {
        self.excludes(|variable| clause.iter().find(|l| l.variable() == variable).map(|l| !l.is_positive()))
    }

    /// Walks the decision tree below the false literals of `path`. Each dead end gives a clause, cut to what
    /// it needs.
    fn list_clauses(&self, undecided: &[Literal], path: &mut Vec<Literal>, clauses: &mut Vec<Vec<Literal>>) {
        let value =
            |v| path.iter().find(|l| l.variable() == v).map(|l| !l.is_positive()).or(self.replay.fixed(v));
        if self.implies(path) {
            let mut clause = path.clone();
            for place in (0..clause.len()).rev() {
                let literal = clause.remove(place);
                if !self.implies(&clause) {
                    clause.insert(place, literal);
                }
            }
            if !clauses.contains(&clause) {
                clauses.push(clause);
            }
        } else if let [next, rest @ ..] = undecided
            && self.constraint.can_be(!self.verdict, value)
        {
            for literal in [*next, !*next] {
                path.push(literal);
                self.list_clauses(rest, path, clauses);
                path.pop();
            }
        }
    }

    /// A linear constraint that should hold, as one capacity or, for an equation, two.
    fn capacities(&self) -> Option<Vec<Capacity>> {
        let Comparison { products, right, equation } =
            self.constraint.comparison().filter(|_| self.verdict)?;
        let side = |sign: i128| {
            let (mut items, mut room) = (vec![], sign * right);
            for &(coefficient, factors) in &products {
                let (&[literal], size) = (factors, sign * coefficient) else { return None };
                match self.replay.fixed(literal.variable()) {
                    Some(value) => room -= size * i128::from(literal.holds(value)),
                    None if size != 0 => {
                        room -= size.min(0);
                        items.push((size.abs(), if size > 0 { literal } else { !literal }));
                    }
                    None => {}
                }
            }
            Some(Capacity { source: Some(self.index), items, room })
        };
        [-1, 1].into_iter().take(1 + usize::from(equation)).map(side).collect()
    }
}
