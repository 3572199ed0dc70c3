//! Collects terms in any order and merges equal monomials.

use std::ops::AddAssign;
use std::sync::Arc;

use rayon::prelude::*;

use crate::polynomial::PARALLEL_TERMS;
use crate::{Level, Polynomial};

/// A number that a polynomial can be made of.
pub trait Coefficient: Copy + Default + PartialEq + AddAssign + Send + Sync {}

impl<T: Copy + Default + PartialEq + AddAssign + Send + Sync> Coefficient for T {}

/// A level is looked at whenever it has doubled past the first number of terms. It is merged then if a table
/// can do that, or if it is past the second. So memory follows the distinct monomials, and little is sorted
/// twice.
const MERGE_THRESHOLDS: (usize, usize) = (1 << 14, 1 << 23);

/// A table with at most 2 to this many entries beats sorting even if only an eighth of it is used.
const SMALL_TABLE_BITS: usize = 16;

/// A polynomial under construction.
#[derive(Clone, Debug, Default)]
pub struct TermSum<T> {
    constant: T,
    /// By increasing degree: the unmerged terms, and the count at which to merge them.
    levels: Vec<(Level<T>, usize)>,
    scratch: Vec<u32>,
}

impl<T: Coefficient> TermSum<T> {
    /// Adds a term whose variables are strictly increasing.
    #[inline]
    pub fn add(&mut self, monomial: &[u32], coefficient: T) {
        debug_assert!(monomial.is_sorted_by(|a, b| a < b));
        let degree = monomial.len();
        if degree == 0 {
            self.constant += coefficient;
            return;
        }
        let slot =
            self.levels.iter().position(|(level, _)| level.degree >= degree).unwrap_or(self.levels.len());
        if self.levels.get(slot).is_none_or(|(level, _)| level.degree != degree) {
            self.levels.insert(slot, (Level::new(degree), MERGE_THRESHOLDS.0));
        }
        let (level, merge_at) = &mut self.levels[slot];
        level.push(monomial, coefficient);
        if level.coefficients.len() >= *merge_at {
            compact(level);
            *merge_at = (*merge_at).max(2 * level.coefficients.len());
        }
    }

    /// Adds a product of variables in any order, reducing repeats by `x² = 1`.
    #[inline]
    pub fn add_product(&mut self, variables: impl IntoIterator<Item = u32>, coefficient: T) {
        let mut monomial = std::mem::take(&mut self.scratch);
        monomial.clear();
        monomial.extend(variables);
        reduce(&mut monomial);
        self.add(&monomial, coefficient);
        self.scratch = monomial;
    }

    /// Adds every term of a polynomial, and its constant.
    pub fn add_polynomial(&mut self, polynomial: &Polynomial<T>) {
        self.constant += polynomial.constant;
        polynomial.terms().for_each(|(monomial, coefficient)| self.add(monomial, coefficient));
    }

    /// Merges equal monomials now, and returns each degree with the number of terms that it has left.
    pub fn merge(&mut self) -> impl Iterator<Item = (usize, usize)> {
        self.levels.iter_mut().for_each(|(level, _)| merge_in_place(level));
        self.levels.iter().map(|(level, _)| (level.degree, level.coefficients.len()))
    }

    /// The sum.
    pub fn finish(self) -> Polynomial<T> {
        let levels = self.levels.into_iter().map(|(level, _)| merged(&level));
        let levels = levels.filter(|level| !level.coefficients.is_empty()).map(Arc::new).collect();
        Polynomial { constant: self.constant, levels }
    }
}

/// Sorts a product of variables and cancels equal pairs.
#[inline]
pub fn reduce(variables: &mut Vec<u32>) {
    variables.sort_unstable();
    let mut kept = 0;
    for next in 0..variables.len() {
        if kept > 0 && variables[kept - 1] == variables[next] {
            kept -= 1;
        } else {
            variables[kept] = variables[next];
            kept += 1;
        }
    }
    variables.truncate(kept);
}

/// The bits of a variable, of a monomial's packed key, and of a term's index.
fn bit_widths<T>(raw: &Level<T>) -> (usize, usize, usize) {
    let bit_length = |number: usize| (usize::BITS - number.leading_zeros()) as usize;
    let width = bit_length(raw.variables.iter().fold(1, |all, variable| all | variable) as usize);
    (width, width * raw.degree, bit_length(raw.coefficients.len()))
}

/// Merges a level if that is cheap or overdue.
#[cold]
fn compact<T: Coefficient>(level: &mut Level<T>) {
    let (_, key_bits, index_bits) = bit_widths(level);
    if key_bits + 1 < index_bits || level.coefficients.len() >= MERGE_THRESHOLDS.1 {
        merge_in_place(level);
    }
}

/// Keeps the level's memory for the terms to come.
fn merge_in_place<T: Coefficient>(level: &mut Level<T>) {
    let Level { variables, coefficients, .. } = merged(level);
    level.variables.clone_from(&variables);
    level.coefficients.clone_from(&coefficients);
}

/// Picks the fastest of three ways that fits: a table of all monomials, packed keys, or comparing slices.
fn merged<T: Coefficient>(raw: &Level<T>) -> Level<T> {
    let (count, (width, key_bits, index_bits)) = (raw.coefficients.len(), bit_widths(raw));
    if key_bits > 128 - index_bits {
        let mut order: Vec<usize> = (0..count).collect();
        order.par_sort_by_key(|&index| raw.monomial(index));
        return merged_in_order(raw, |place| order[place]);
    }
    let pack =
        |monomial: &[u32]| monomial.iter().fold(0u128, |key, &variable| key << width | u128::from(variable));
    if key_bits < index_bits || key_bits <= SMALL_TABLE_BITS.min(index_bits + 2) {
        let (mut table, mut merged) = (vec![T::default(); 1 << key_bits], Level::new(raw.degree));
        raw.terms().for_each(|(monomial, coefficient)| table[pack(monomial) as usize] += coefficient);
        for (key, total) in table.into_iter().enumerate().filter(|&(_, total)| total != T::default()) {
            let variable = |place: usize| (key >> (place * width)) as u32 & (u32::MAX >> (32 - width));
            merged.variables.extend((0..raw.degree).rev().map(variable));
            merged.coefficients.push(total);
        }
        return merged;
    }
    let indices = (0..count).into_par_iter().with_min_len(PARALLEL_TERMS);
    let mut keys: Vec<u128> =
        indices.map(|index| pack(raw.monomial(index)) << index_bits | index as u128).collect();
    if count < PARALLEL_TERMS {
        keys.sort_unstable()
    } else {
        keys.par_sort_unstable()
    }
    merged_in_order(raw, |place| keys[place] as usize & ((1 << index_bits) - 1))
}

/// Merges a level whose terms are sorted when read at `index(0)`, `index(1)` and so on.
fn merged_in_order<T: Coefficient>(raw: &Level<T>, index: impl Fn(usize) -> usize + Sync) -> Level<T> {
    // Gathering comes first and alone, so that its cache misses overlap.
    let (degree, mut variables) = (raw.degree, vec![0; raw.variables.len()]);
    let slots = variables.par_chunks_exact_mut(degree).with_min_len(PARALLEL_TERMS).enumerate();
    let gather = |(place, slot): (usize, &mut [u32])| {
        slot.iter_mut().zip(raw.monomial(index(place))).for_each(|(slot, &variable)| *slot = variable);
        raw.coefficients[index(place)]
    };
    let coefficients = slots.map(gather).collect();
    let mut level = Level { degree, variables, coefficients };

    let (count, mut kept, mut total) = (level.coefficients.len(), 0, T::default());
    for place in 0..count {
        total += level.coefficients[place];
        let ends_run = place + 1 == count || level.monomial(place).iter().ne(level.monomial(place + 1));
        if ends_run && total != T::default() {
            level.variables.copy_within(place * degree..(place + 1) * degree, kept * degree);
            level.coefficients[kept] = std::mem::take(&mut total);
            kept += 1;
        }
    }
    level.variables.truncate(kept * degree);
    level.variables.shrink_to_fit();
    level.coefficients.truncate(kept);
    level.coefficients.shrink_to_fit();
    level
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn every_way_of_merging_agrees_with_a_map() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for spacing in [1, 1_000, 5_000_000] {
            let mut sum = TermSum::default();
            let mut expected = BTreeMap::new();
            for _ in 0..3_000 {
                let product: Vec<u32> =
                    (0..rng.random_range(0..12)).map(|_| rng.random_range(0..8) * spacing).collect();
                let coefficient = rng.random_range(-2i128..3);
                let set = product.iter().fold(BTreeSet::new(), |set, &v| &set ^ &BTreeSet::from([v]));
                *expected.entry((set.len(), Vec::from_iter(set))).or_insert(0) += coefficient;
                sum.add_product(product, coefficient);
            }
            let polynomial = sum.finish();
            assert_eq!(Some(polynomial.constant), expected.remove(&(0, vec![])));
            let expected = expected.iter().filter(|term| *term.1 != 0).map(|((_, set), &c)| (&set[..], c));
            assert!(polynomial.terms().eq(expected));
        }
    }
}
