//! The terms with a variable are `x·q ≤ |q|`, and `|q|` replaces them. If one term `c·x_S` of `q` outweighs
//! all the others, `|q|` is `±x_S·q`. Otherwise its coefficients come from two Walsh–Hadamard transforms in
//! integers, and one that is not a whole number of ticks is paid for with a tick.

use std::sync::Arc;

use squarecert_model::fourier::{set_bits, walsh_hadamard};
use squarecert_model::{Polynomial, TermSum};

use crate::ledger::MAX_TICKS;
use crate::memory::{Budget, merging_bytes, polynomial_bytes};
use crate::rejection::require;
use crate::{Fault, Replay};

const TOO_LARGE: &str = "the weights are too large";

/// The most variables in a `q` without a dominant term.
pub const MAX_WIDTH: usize = 20;

/// What a bucket, or the record of its variable, takes beside the terms.
const BYTES_PER_BUCKET: usize = 640;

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
    buckets: Vec<Bucket>,
    others: Vec<u32>,
    /// The memory of all of them.
    bytes: usize,
    budget: Budget,
}

#[derive(Clone, Default)]
struct Bucket {
    terms: TermSum<i128>,
    /// The sum of the absolute values added.
    mass: u128,
    bytes: usize,
}

impl Buckets {
    /// The variables increase.
    fn add(&mut self, monomial: &[u32], ticks: i128) -> Result<(), Fault> {
        let last = self.buckets.len() as u32 - 1;
        let turn = monomial.iter().map(|&variable| self.turns[variable as usize]).fold(last, u32::min);
        self.others.clear();
        self.others.extend(monomial.iter().filter(|&&v| turn == last || self.turns[v as usize] != turn));
        let (bucket, bytes) = (&mut self.buckets[turn as usize], merging_bytes::<i128>(self.others.len()));
        bucket.mass = bucket.mass.saturating_add(ticks.unsigned_abs());
        require!(bucket.mass <= MAX_TICKS, "{TOO_LARGE}");
        bucket.terms.add(&self.others, ticks);
        bucket.bytes += bytes;
        self.bytes += bytes;
        self.budget.reserve(self.bytes as f64)
    }

    /// Empties a bucket. The result stays in the count of bytes.
    fn take(&mut self, turn: usize) -> Polynomial<i128> {
        let Bucket { terms, bytes, .. } = std::mem::take(&mut self.buckets[turn]);
        let sum = terms.finish();
        self.bytes -= bytes - polynomial_bytes(&sum) as usize;
        sum
    }
}

pub fn apply(replay: &mut Replay, order: &[u32]) -> Result<(), Fault> {
    replay.require_variables(order)?;
    let budget =
        replay.budget().holding((BYTES_PER_BUCKET * order.len() + 4 * replay.problem.variables()) as f64)?;
    let mut turns = vec![u32::MAX; replay.problem.variables()];
    for (turn, &variable) in (0..).zip(order) {
        require!(
            std::mem::replace(&mut turns[variable as usize], turn) == u32::MAX,
            "{variable} is repeated"
        );
    }
    let buckets = vec![Bucket::default(); order.len() + 1];
    let mut buckets = Buckets { turns, buckets, others: vec![], bytes: 0, budget };
    buckets.add(&[], replay.polynomial.constant)?;
    replay.polynomial.terms().try_for_each(|(monomial, ticks)| buckets.add(monomial, ticks))?;

    let (mut eliminated, mut monomial) = (vec![], vec![]);
    for (turn, &variable) in order.iter().enumerate() {
        replay.limits.deadline.check()?;
        let field = buckets.take(turn);
        let terms = || field.terms().chain([(&[][..], field.constant)]);
        let mass: i128 = terms().map(|term| term.1.abs()).sum();
        if let Some((dominant, sign)) = terms().find(|term| term.1.abs() >= mass - term.1.abs()) {
            for (variables, ticks) in terms() {
                monomial.clear();
                monomial.extend(variables.iter().chain(dominant));
                squarecert_model::reduce(&mut monomial);
                buckets.add(&monomial, ticks * sign.signum())?;
            }
        } else {
            let mut scope: Vec<u32> = field.terms().flat_map(|term| term.0).copied().collect();
            scope.sort_unstable();
            scope.dedup();
            let width = scope.len();
            require!(width <= MAX_WIDTH, "variable {variable} has {width} neighbours, and no dominant term");
            require!(mass.leading_zeros() as usize > width + 1, "{TOO_LARGE}");
            buckets.budget.reserve((buckets.bytes + (size_of::<i128>() << width)) as f64)?;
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
                buckets.add(&monomial, total >> width)?;
                buckets.add(&[], i128::from(total >> width << width != total))?;
            }
        }
        // Only a prover needs to restore the variable.
        if replay.transcript.is_some() {
            eliminated.push(Eliminated { variable, field });
        } else {
            buckets.bytes -= polynomial_bytes(&field) as usize;
        }
    }
    replay.polynomial = buckets.take(order.len());
    if !eliminated.is_empty() {
        replay.eliminated.push(Arc::from(eliminated));
    }
    Ok(())
}
