//! The Fourier decomposition of a constraint.
//!
//! On `d` distinct variables, `violated(x) = 2^-d · Σ_S c_S x_S` with integers `c_S`, which are the
//! Walsh–Hadamard transform of the truth table. A parity constraint of any length is a single monomial.

use std::ops::{Add, Sub};

use crate::{Constraint, Predicate};

/// The most variables of a constraint, other than a parity, that is expanded.
pub const MAX_EXPANDED_ARITY: usize = 12;

/// Replaces `table[a]` by `Σ_b (−1)^|a∩b| table[b]`. The length is a power of two.
#[inline(always)]
pub fn walsh_hadamard<T: Copy + Add<Output = T> + Sub<Output = T>>(table: &mut [T]) {
    let mut half = 1;
    while half < table.len() {
        for block in table.chunks_exact_mut(2 * half) {
            let (low, high) = block.split_at_mut(half);
            for (a, b) in low.iter_mut().zip(high) {
                (*a, *b) = (*a + *b, *a - *b);
            }
        }
        half *= 2;
    }
}

/// Expands constraints one after another, reusing its buffers.
#[derive(Default)]
pub struct Expander {
    variables: Vec<u32>,
    /// For each literal: its bit in the table's index, and its truth when that bit is clear.
    slots: Vec<(usize, bool)>,
    table: Vec<i32>,
    monomial: Vec<u32>,
}

impl Expander {
    /// Calls `emit(monomial, numerator, d)` for each term `numerator · 2^-d · x_monomial` of the constraint's
    /// violation, after substituting the variables for which `fixed` has a value. Returns false, having
    /// emitted nothing, if more than `max_arity` variables remain in a constraint that is not a parity.
    #[inline]
    pub fn expand(
        &mut self,
        constraint: Constraint<'_>,
        fixed: impl Fn(usize) -> Option<bool>,
        max_arity: usize,
        mut emit: impl FnMut(&[u32], i32, u32),
    ) -> bool {
        let Self { variables, slots, table, monomial } = self;
        variables.clear();
        let occurrences = constraint.literals.iter().map(|literal| literal.variable());
        variables.extend(
            occurrences.filter(|&variable| fixed(variable).is_none()).map(|variable| variable as u32),
        );
        variables.sort_unstable();
        if *constraint.predicate == Predicate::Xor {
            monomial.clear();
            monomial.extend(variables.chunk_by(u32::eq).filter(|run| run.len() % 2 == 1).map(|run| run[0]));
            let holds_at_ones = constraint.holds(|variable| fixed(variable).unwrap_or(true));
            emit(&[], 1, 1);
            emit(monomial, if holds_at_ones { -1 } else { 1 }, 1);
            return true;
        }
        variables.dedup();
        let arity = variables.len();
        if arity > max_arity.min(MAX_EXPANDED_ARITY) {
            return false;
        }
        // A set bit stands for x = −1, which is what makes the transform give Fourier coefficients.
        slots.clear();
        slots.extend(constraint.literals.iter().map(|literal| match fixed(literal.variable()) {
            Some(value) => (0, literal.holds(value)),
            None => (
                1 << variables.partition_point(|&v| (v as usize) < literal.variable()),
                literal.is_positive(),
            ),
        }));
        table.clear();
        table.extend((0..1usize << arity).map(|row| {
            i32::from(
                !constraint.predicate.holds(slots.iter().map(|&(bit, truth)| truth != (row & bit != 0))),
            )
        }));
        walsh_hadamard(table);
        for (subset, &numerator) in table.iter().enumerate().filter(|&(_, &numerator)| numerator != 0) {
            monomial.clear();
            monomial.extend(set_bits(subset).map(|bit| variables[bit]));
            emit(monomial, numerator, arity as u32);
        }
        true
    }
}

/// The positions of the set bits, from the lowest.
#[inline]
pub fn set_bits(mut mask: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
