//! A problem as *rules* with positive prices on distinct variables: clauses, then parities, then tallies.

use std::ops::Range;

use squarecert_model::fourier::Expander;
use squarecert_model::{Constraint, Literal, Predicate, Problem};

use crate::lists::Lists;
use crate::tally::{Tally, distinct_literals};

/// The price that marks a hard rule.
pub(crate) const HARD: i128 = 0;
/// A rewarded conjunction up to this length becomes as many clauses, which are faster than a tally.
const LONGEST_SPLIT: usize = 3;
/// The total energy of all rules. The rest of an `i64` is room for weights to grow.
const TOTAL_ENERGY: f64 = (1u64 << 48) as f64;
/// A weight may grow to this multiple of its first value.
pub(crate) const MOST_GROWTH: i64 = 1 << 12;
/// Prices up to this keep their ratios even beside prices that are 2⁶⁰ times larger.
const SMALL_PRICE: i128 = 1 << 16;

/// The rules, and where each variable occurs.
pub(crate) struct Network {
    /// The cost when no rule is broken.
    pub offset: i128,
    /// Whether a hard constraint is false on every assignment.
    pub contradictory: bool,
    /// The literals of each rule. Those of a parity have an odd number true; a tally's are all positive.
    pub literals: Lists<Literal>,
    /// The exact cost of breaking each rule, or [`HARD`].
    pub prices: Vec<i128>,
    /// The prices, scaled to energies. A hard rule starts as the dearest soft one, and a hard tally at no
    /// less than what a typical variable has at stake, or a descent would overfill it by thousands of slow
    /// flips.
    pub weights: Vec<i64>,
    pub clauses: Range<usize>,
    pub parities: Range<usize>,
    /// The rules that follow the parities.
    pub tallies: Vec<Tally>,
    /// The clauses in which each literal occurs, by [`slot`].
    pub in_clauses: Lists<u32>,
    /// The parities in which each variable occurs.
    pub in_parities: Lists<u32>,
    /// The tallies in which each variable occurs, with its position there.
    pub in_tallies: Lists<(u32, u32)>,
}

/// The number of the literal that holds when `variable` has `value`.
#[inline]
pub(crate) fn slot(variable: usize, value: bool) -> usize {
    2 * variable + usize::from(value)
}

impl Network {
    pub fn new(problem: &Problem) -> Self {
        let mut rules = Rules {
            // A negative weight is a reward now, and a price for meeting the constraint.
            offset: problem.least_conceivable_cost(),
            contradictory: false,
            literals: Lists::new(),
            prices: vec![],
            scratch: vec![],
        };
        let active = || problem.constraints().filter(|constraint| constraint.hard || constraint.weight != 0);

        let (parities, others): (Vec<_>, Vec<_>) =
            active().filter(|&c| !rules.add_clauses(c)).partition(|c| *c.predicate == Predicate::Xor);
        let clauses = 0..rules.prices.len();
        let mut expander = Expander::default();
        parities.into_iter().for_each(|constraint| rules.add_parity(constraint, &mut expander));
        let parities = clauses.end..rules.prices.len();
        let tallies: Vec<Tally> = others.into_iter().filter_map(|other| rules.add_tally(other)).collect();

        let Rules { offset, contradictory, literals, prices, .. } = rules;
        let occurrences = |rules: Range<usize>| {
            rules.flat_map(|rule| (0..).zip(&literals[rule]).map(move |(at, &l)| (rule as u32, at, l)))
        };
        let variables = problem.variables();
        let by_slot =
            occurrences(clauses.clone()).map(|(rule, _, l)| (slot(l.variable(), l.is_positive()), rule));
        let in_parities = occurrences(parities.clone()).map(|(rule, _, l)| (l.variable(), rule));
        let in_tallies =
            occurrences(parities.end..prices.len()).map(|(rule, at, l)| (l.variable(), (rule, at)));
        Self {
            in_clauses: Lists::grouped(2 * variables, by_slot),
            in_parities: Lists::grouped(variables, in_parities),
            in_tallies: Lists::grouped(variables, in_tallies),
            weights: weights(&prices, &literals, parities.end, variables),
            offset,
            contradictory,
            literals,
            prices,
            clauses,
            parities,
            tallies,
        }
    }

    /// The work of evaluating every rule.
    pub fn size(&self) -> u64 {
        (4 * self.literals.item_count() + self.in_parities.len()) as u64
    }

    /// Whether the rules are clauses of one price, so that only the number of broken ones matters.
    pub fn is_plain_cnf(&self) -> bool {
        self.clauses.len() == self.prices.len() && self.prices.windows(2).all(|pair| pair[0] == pair[1])
    }
}

fn weights(prices: &[i128], literals: &Lists<Literal>, first_tally: usize, variables: usize) -> Vec<i64> {
    let dearest = prices.iter().copied().max().unwrap_or(0).max(1);
    let stakes: f64 =
        prices.iter().enumerate().map(|(rule, &p)| p as f64 * literals[rule].len() as f64).sum();
    let stake = dearest.max((stakes / variables as f64) as i128);
    let prices = prices.iter().enumerate().map(|(rule, &price)| match price {
        HARD if rule >= first_tally => stake,
        HARD => dearest,
        price => price,
    });
    let total: f64 = prices.clone().enumerate().map(|(rule, p)| p as f64 * literals[rule].len() as f64).sum();
    let scale = TOTAL_ENERGY / total;
    prices.map(|price| ((price as f64 * scale) as i64).max(price.min(SMALL_PRICE) as i64)).collect()
}

/// The rules so far.
struct Rules {
    offset: i128,
    contradictory: bool,
    literals: Lists<Literal>,
    prices: Vec<i128>,
    scratch: Vec<Literal>,
}

impl Rules {
    /// Adds the rule on the literals in `scratch`. Without any, it is always broken.
    fn push(&mut self, constraint: Constraint<'_>) {
        if self.scratch.is_empty() {
            self.offset += constraint.weight.abs();
            self.contradictory |= constraint.hard;
        } else {
            self.literals.push(self.scratch.iter().copied());
            self.prices.push(constraint.weight.abs());
        }
    }

    fn add_clause(&mut self, literals: impl Iterator<Item = Literal>, constraint: Constraint<'_>) {
        if distinct_literals(literals, &mut self.scratch) {
            self.push(constraint);
        }
    }

    /// Adds the constraint as clauses of which at most one is ever broken, if it has such a form.
    fn add_clauses(&mut self, constraint: Constraint<'_>) -> bool {
        let literals = constraint.literals.iter().copied();
        match (constraint.predicate, constraint.weight < 0) {
            (Predicate::Or, false) => self.add_clause(literals, constraint),
            (Predicate::Or, true) if literals.len() <= LONGEST_SPLIT => {
                for (index, first_true) in literals.clone().enumerate() {
                    self.add_clause(literals.clone().take(index).chain([!first_true]), constraint);
                }
            }
            (Predicate::NotAllEqual, false) if literals.len() > 0 => {
                self.add_clause(literals.clone(), constraint);
                self.add_clause(literals.map(|literal| !literal), constraint);
            }
            _ => return false,
        }
        true
    }

    fn add_parity(&mut self, constraint: Constraint<'_>, expander: &mut Expander) {
        let scratch = &mut self.scratch;
        // The last term is the parity's monomial.
        expander.expand(
            constraint,
            |_| None,
            0,
            |monomial, _, _| {
                scratch.clear();
                scratch.extend(monomial.iter().map(|&variable| Literal::new(variable, true)));
            },
        );
        let free_when_all_false = constraint.holds(|_| false) != (constraint.weight < 0);
        match scratch.first_mut() {
            None if free_when_all_false => return,
            Some(first) if free_when_all_false => *first = !*first,
            _ => {}
        }
        self.push(constraint);
    }

    fn add_tally(&mut self, constraint: Constraint<'_>) -> Option<Tally> {
        let inverted = constraint.weight < 0;
        let tally = Tally::new(constraint, inverted);
        self.scratch.clear();
        self.scratch.extend(tally.variables.iter().map(|&variable| Literal::new(variable, true)));
        if !self.scratch.is_empty() || constraint.holds(|_| false) == inverted {
            self.push(constraint);
        }
        (!self.scratch.is_empty()).then_some(tally)
    }
}
