//! Spreads each term evenly over the entries `(S, T)` with `x_S x_T` equal to its monomial.
//!
//! In the bordered form, `S` and `T` are the two halves of the term. At Kikuchi level `ℓ`, both halves are
//! filled up to `ℓ` variables with the same set from outside the term, and an odd term first takes the
//! homogenising variable. A cross term of Cauchy–Schwarz gives half of each of its two factors to each side.

use rayon::prelude::*;
use squarecert_linalg::SparseMatrix;
use squarecert_model::Polynomial;
use squarecert_model::fourier::set_bits;
use squarecert_model::subsets::{binomial, for_each_subset};

use super::cauchy_schwarz::{Quotients, cross_coefficient};
use super::rows::{Ranks, Rows};
use super::{MAX_DEGREE, require_rows};
use crate::Fault;
use crate::memory::Budget;
use crate::rejection::require;

/// Rows are found through a table of all sets while there are at most this many sets per entry, and by search
/// beyond.
const SETS_PER_ENTRY: f64 = 2.0;

/// Entries between looks at the clock.
const BATCH: usize = 1 << 16;

pub struct Placement {
    terms: Polynomial<f64>,
    quotients: Option<Quotients>,
    universe: usize,
    /// `None` for the bordered form.
    level: Option<usize>,
    ranks: Ranks,
    /// By degree: one side of each way to halve a term, as a mask of positions. Mirror images are left out.
    halves: Vec<Vec<usize>>,
}

impl Placement {
    pub fn bordered(terms: Polynomial<f64>, universe: usize) -> Result<Self, Fault> {
        let ranks = Ranks::new(universe, 0, terms.degree().div_ceil(2))?;
        Ok(Self { halves: halves(terms.degree()), terms, quotients: None, universe, level: None, ranks })
    }

    pub fn kikuchi(
        terms: Polynomial<f64>,
        quotients: Option<Quotients>,
        universe: usize,
        level: usize,
    ) -> Result<Self, Fault> {
        require!((1..=MAX_DEGREE).contains(&level), "the level must be from 1 to {MAX_DEGREE}");
        let factors = quotients.iter().flat_map(Quotients::iter).flat_map(|(_, shares)| shares);
        let half = factors.map(|share| share.degree()).fold(terms.degree().div_ceil(2), usize::max);
        let fits = half <= level.min(MAX_DEGREE / 2) && level + half <= universe;
        require!(fits, "level {level} does not fit degree {} on {universe} variables", 2 * half);
        let ranks = Ranks::new(universe, level, level)?;
        Ok(Self { halves: halves(2 * half), terms, quotients, universe, level: Some(level), ranks })
    }

    /// The matrix. It has a row for every set if `all_rows`, and otherwise for the sets that get an entry.
    pub fn fill(
        self,
        all_rows: bool,
        weights: Option<usize>,
        budget: &Budget,
    ) -> Result<(Rows, SparseMatrix), Fault> {
        // The entries of one term lie in different rows, so a short proof cannot ask for a huge matrix.
        let least_rows = self.most_entries_of_a_term();
        if let Some(weights) = weights {
            require!(
                weights as f64 >= least_rows,
                "there are {weights} weights for at least {least_rows} rows"
            );
        }
        let budget = &budget.holding(self.ranks.bytes())?;
        let (entries, sets) = (self.entries(), self.ranks.count() as f64);
        require!(
            entries < f64::from(u32::MAX) && (!all_rows || sets < f64::from(u32::MAX)),
            "the matrix is too large"
        );
        let (kept, matrix) = if all_rows || sets <= SETS_PER_ENTRY * entries {
            budget.reserve(8.0 * entries + 36.0 * sets)?;
            let mut table = vec![0u32; self.ranks.count() as usize];
            self.for_each_pair(budget, |s, t, _| {
                [s, t].into_iter().for_each(|rank| table[rank as usize] += 1)
            })?;
            let has_row = |length: u32| all_rows || length > 0;
            let lengths =
                table.iter().filter(|&&length| has_row(length)).map(|&length| length as usize).collect();
            let mut kept = vec![];
            for (rank, slot) in (0..).zip(&mut table).filter(|(_, length)| has_row(**length)) {
                *slot = kept.len() as u32;
                kept.push(rank);
            }
            ((!all_rows).then_some(kept), self.write(lengths, weights, budget, |rank| table[rank as usize])?)
        } else {
            budget.reserve(40.0 * entries)?;
            let mut kept = vec![];
            self.for_each_pair(budget, |s, t, _| kept.extend([s, t]))?;
            kept.par_sort_unstable();
            let lengths = kept.chunk_by(u64::eq).map(<[u64]>::len).collect();
            kept.dedup();
            kept.shrink_to_fit();
            let matrix = self
                .write(lengths, weights, budget, |rank| kept.partition_point(|&other| other < rank) as u32)?;
            (Some(kept), matrix)
        };
        Ok((Rows { ranks: self.ranks, kept }, matrix))
    }

    fn write(
        &self,
        lengths: Vec<usize>,
        weights: Option<usize>,
        budget: &Budget,
        row_of: impl Fn(u64) -> u32 + Sync,
    ) -> Result<SparseMatrix, Fault> {
        weights.map_or(Ok(()), |weights| require_rows(weights, lengths.len()))?;
        SparseMatrix::fill(lengths, |filler| {
            self.for_each_pair(budget, |s, t, value| {
                let (row, column) = (row_of(s), row_of(t));
                filler.push(row as usize, column, value);
                filler.push(column as usize, row, value);
            })
        })
    }

    /// The degree of a term once it has taken the homogenising variable, if it needs that.
    fn placed_degree(&self, degree: usize) -> usize {
        degree + usize::from(self.level.is_some() && degree % 2 == 1)
    }

    /// The number of ways to fill up the halves of a term.
    fn fillings(&self, degree: usize) -> f64 {
        self.level.map_or(1.0, |level| binomial(self.universe - degree, level - degree / 2))
    }

    /// At most the entries of the term that has the most.
    fn most_entries_of_a_term(&self) -> f64 {
        let direct = self.terms.levels().map(|level| {
            let degree = self.placed_degree(level.degree());
            2.0 * self.halves[degree].len() as f64 * self.fillings(degree)
        });
        let cross = self.quotients.iter().flat_map(Quotients::iter).filter_map(|(_, shares)| {
            let other = shares.iter().find(|&&other| shares[0].first_common(other).is_none())?;
            Some(self.fillings(shares[0].degree() + other.degree()))
        });
        direct.chain(cross).fold(0.0, f64::max)
    }

    /// At least the number of entries.
    fn entries(&self) -> f64 {
        let direct = self.terms.levels().map(|level| {
            let degree = self.placed_degree(level.degree());
            2.0 * (level.coefficients().len() * self.halves[degree].len()) as f64 * self.fillings(degree)
        });
        let cross = self.quotients.iter().flat_map(Quotients::iter).map(|(_, shares)| {
            let runs: Vec<_> = shares
                .chunk_by(|a, b| a.degree() == b.degree())
                .map(|run| (run[0].degree(), run.len()))
                .collect();
            let ways = |(degree, count): (usize, usize)| count as f64 * binomial(degree, degree / 2);
            let pairs = runs.iter().flat_map(|&a| runs.iter().map(move |&b| (a, b)));
            pairs.map(|(a, b)| 0.5 * ways(a) * ways(b) * self.fillings(a.0 + b.0)).sum::<f64>()
        });
        direct.chain(cross).sum()
    }

    /// Calls `emit(rank of S, rank of T, value)` once for each two mirror entries.
    #[inline(always)]
    fn for_each_pair(&self, budget: &Budget, mut emit: impl FnMut(u64, u64, f32)) -> Result<(), Fault> {
        let mut until_look = 0usize;
        let mut look = |work: f64| {
            until_look = until_look.checked_sub(work as usize).unwrap_or(BATCH);
            if until_look == BATCH { budget.deadline.check() } else { Ok(()) }
        };
        let mut term = vec![];
        for level in self.terms.levels() {
            let degree = self.placed_degree(level.degree());
            let entries = 2.0 * self.halves[degree].len() as f64 * self.fillings(degree);
            for (monomial, coefficient) in level.terms() {
                look(entries)?;
                term.clear();
                term.extend(monomial.iter().copied().chain([self.universe as u32 - 1]).take(degree));
                self.spread(&term, &self.halves[degree], (coefficient / entries) as f32, &mut emit);
            }
        }
        let mut halves = vec![];
        for (pivot, shares) in self.quotients.iter().flat_map(Quotients::iter) {
            for (position, &left) in shares.iter().enumerate() {
                for &right in shares[..position].iter().filter(|&&right| left.first_common(right).is_none()) {
                    term.clear();
                    term.extend(left.variables().chain(right.variables()));
                    term.sort_unstable();
                    let places: usize =
                        left.variables().map(|v| 1 << term.partition_point(|&other| other < v)).sum();
                    halves.clear();
                    let halves_left =
                        |half: &&usize| 2 * (*half & places).count_ones() == places.count_ones();
                    halves.extend(self.halves[term.len()].iter().filter(halves_left));
                    let entries = 2.0 * halves.len() as f64 * self.fillings(term.len());
                    look(entries)?;
                    self.spread(
                        &term,
                        &halves,
                        (cross_coefficient(pivot, left, right) / entries) as f32,
                        &mut emit,
                    );
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn spread(&self, term: &[u32], halves: &[usize], value: f32, emit: &mut impl FnMut(u64, u64, f32)) {
        let all = (1 << term.len()) - 1;
        let side = |mask: usize| set_bits(mask).map(|place| term[place]);
        let filling = self.level.map_or(0, |level| level - term.len() / 2);
        if filling == 0 {
            return halves
                .iter()
                .for_each(|&half| emit(self.ranks.of(side(half)), self.ranks.of(side(all ^ half)), value));
        }
        let mut outside = [0; MAX_DEGREE];
        for_each_subset(self.universe - term.len(), filling, |indices| {
            for (slot, &index) in outside.iter_mut().zip(indices) {
                *slot = term.iter().fold(index, |variable, &taken| variable + u32::from(taken <= variable));
            }
            let rank = |mask: usize| self.ranks.of(merge(side(mask), outside[..filling].iter().copied()));
            halves.iter().for_each(|&half| emit(rank(half), rank(all ^ half), value));
        });
    }
}

fn halves(max_degree: usize) -> Vec<Vec<usize>> {
    let is_half = |degree: usize, mask: usize| {
        mask.count_ones() as usize == degree / 2 && (degree % 2 == 1 || mask & 1 == 1)
    };
    (0..=max_degree).map(|degree| (0..1 << degree).filter(|&mask| is_half(degree, mask)).collect()).collect()
}

/// Two increasing lists as one.
#[inline(always)]
fn merge(left: impl Iterator<Item = u32>, right: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
    let (mut left, mut right) = (left.peekable(), right.peekable());
    std::iter::from_fn(move || left.next_if(|a| right.peek().is_none_or(|b| a < b)).or_else(|| right.next()))
}
