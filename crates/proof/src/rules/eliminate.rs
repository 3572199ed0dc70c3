//! The terms with a variable are `x·q ≤ |q|`, and `|q|` replaces them. If one term `c·x_S` of `q` outweighs
//! all the others, `|q|` is `±x_S·q`. Otherwise its coefficients come from two Walsh–Hadamard transforms in
//! integers, and one that is not a whole number of ticks is paid for with a tick.

use std::sync::Arc;

use squarecert_model::Polynomial;
use squarecert_model::fourier::{set_bits, walsh_hadamard};

use crate::ledger::Ledger;
use crate::rejection::require;
use crate::{Fault, Replay};

/// The most variables in a `q` without a dominant term.
pub const MAX_WIDTH: usize = 20;

/// What an eliminated variable takes beside its terms, counted in terms.
const TERMS_PER_VARIABLE: f64 = 4.0;

/// An eliminated variable, whose best value is the sign of a polynomial in the variables that were left.
#[derive(Clone, Debug)]
pub struct Eliminated {
    variable: u32,
    field: Polynomial<i128>,
}

impl Eliminated {
    /// Gives the variable its best value.
    pub fn restore(&self, assignment: &mut [bool]) {
        let negative =
            |monomial: &[u32]| monomial.iter().fold(false, |odd, &v| odd == assignment[v as usize]);
        let terms =
            self.field.terms().map(|(monomial, ticks)| if negative(monomial) { -ticks } else { ticks });
        assignment[self.variable as usize] = self.field.constant + terms.sum::<i128>() > 0;
    }
}

/// Each term waits in the bucket of its variable that is eliminated first, without that variable.
struct Buckets {
    /// By variable. Those that stay have the last bucket.
    turns: Vec<u32>,
    ledgers: Vec<Ledger>,
    others: Vec<u32>,
}

impl Buckets {
    /// The variables increase.
    fn add(&mut self, monomial: &[u32], ticks: i128) {
        let last = self.ledgers.len() as u32 - 1;
        let turn = monomial.iter().map(|&variable| self.turns[variable as usize]).fold(last, u32::min);
        self.others.clear();
        self.others.extend(monomial.iter().filter(|&&v| turn == last || self.turns[v as usize] != turn));
        self.ledgers[turn as usize].add(&self.others, ticks);
    }
}

pub fn apply(replay: &mut Replay, order: &[u32]) -> Result<(), Fault> {
    replay.require_variables(order)?;
    let mut added = replay.polynomial.term_count() as f64 + TERMS_PER_VARIABLE * order.len() as f64;
    replay.reserve_terms(added)?;
    let (mut turns, scale) = (vec![u32::MAX; replay.problem.variables()], replay.scale);
    for (turn, &variable) in (0..).zip(order) {
        require!(
            std::mem::replace(&mut turns[variable as usize], turn) == u32::MAX,
            "{variable} is repeated"
        );
    }
    let empty = || Ledger::new(&Polynomial::default(), scale);
    let mut buckets =
        Buckets { turns, ledgers: (0..=order.len()).map(|_| empty()).collect(), others: vec![] };
    buckets.add(&[], replay.polynomial.constant);
    replay.polynomial.terms().for_each(|(monomial, ticks)| buckets.add(monomial, ticks));

    let (mut eliminated, mut monomial) = (vec![], vec![]);
    for (turn, &variable) in order.iter().enumerate() {
        replay.limits.deadline.check()?;
        let field = std::mem::replace(&mut buckets.ledgers[turn], empty()).finish()?;
        let terms = || field.terms().chain([(&[][..], field.constant)]);
        let mass: i128 = terms().map(|term| term.1.abs()).sum();
        if let Some((dominant, sign)) = terms().find(|term| term.1.abs() >= mass - term.1.abs()) {
            added += field.term_count() as f64 * (1.0 + dominant.len() as f64 / 8.0);
            replay.reserve_terms(added)?;
            for (variables, ticks) in terms() {
                monomial.clear();
                monomial.extend(variables.iter().chain(dominant));
                squarecert_model::reduce(&mut monomial);
                buckets.add(&monomial, ticks * sign.signum());
            }
        } else {
            let mut scope: Vec<u32> = field.terms().flat_map(|term| term.0).copied().collect();
            scope.sort_unstable();
            scope.dedup();
            let width = scope.len();
            require!(width <= MAX_WIDTH, "variable {variable} has {width} neighbours, and no dominant term");
            require!(mass.leading_zeros() as usize > width + 1, "the weights are too large");
            added += f64::from(1 << width);
            replay.reserve_terms(added)?;
            let mut table = vec![0; 1 << width];
            for (variables, ticks) in terms() {
                table[variables.iter().map(|v| 1 << scope.partition_point(|u| u < v)).sum::<usize>()] = ticks;
            }
            walsh_hadamard(&mut table);
            table.iter_mut().for_each(|value| *value = value.abs());
            walsh_hadamard(&mut table);
            for (subset, &total) in table.iter().enumerate().filter(|entry| *entry.1 != 0) {
                monomial.clear();
                monomial.extend(set_bits(subset).map(|bit| scope[bit]));
                buckets.add(&monomial, total >> width);
                buckets.add(&[], i128::from(total >> width << width != total));
            }
        }
        eliminated.push(Eliminated { variable, field });
    }
    replay.polynomial = buckets.ledgers.swap_remove(order.len()).finish()?;
    if replay.transcript.is_some() {
        replay.eliminated.push(Arc::from(eliminated));
    }
    Ok(())
}
