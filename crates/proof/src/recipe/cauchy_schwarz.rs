//! The Cauchy–Schwarz step for odd degrees.
//!
//! Each odd term gives an equal share to each of its variables, so that the odd part is `Σ x_i q_i`. For any
//! `s_i > 0`, `(1 − 2 s_i x_i q_i)² ≥ 0` gives `x_i q_i ≤ 1/(4 s_i) + s_i q_i²`. In `q_i²` the squares of
//! terms are constants. Two terms that share a variable multiply to a lower degree, and join the even part.
//! Two disjoint ones are left to the matrix, which must never put a whole term on one side: that would have
//! low rank and so a huge norm.

use squarecert_linalg::SparseMatrix;
use squarecert_model::Polynomial;

use crate::Fault;
use crate::ledger::sum_upwards;
use crate::memory::{BoundedSum, Budget};
use crate::rejection::require;

/// The most pairs of overlapping terms, which keeps the error of their sums within the allowance for
/// rounding.
const MAX_OVERLAPS: f64 = (1 << 28) as f64;

/// The polynomials `q_i`, with single-precision coefficients, and their multipliers.
pub struct Quotients {
    pivots: Vec<f32>,
    /// Row `i` lists the terms of `q_i`: a coefficient, and the index of the odd monomial that it comes from.
    shares: SparseMatrix,
    monomials: Vec<u32>,
    starts: Vec<usize>,
}

/// One term of `q_pivot`.
#[derive(Clone, Copy)]
pub struct Share<'a> {
    pivot: u32,
    source: &'a [u32],
    pub coefficient: f32,
}

impl Share<'_> {
    #[inline]
    pub fn variables(self) -> impl Iterator<Item = u32> + Clone {
        self.source.iter().copied().filter(move |&variable| variable != self.pivot)
    }

    pub fn degree(self) -> usize {
        self.source.len() - 1
    }

    #[inline]
    pub fn first_common(self, other: Self) -> Option<u32> {
        self.variables().find(|variable| other.source.contains(variable))
    }
}

impl Quotients {
    pub fn new(
        odd: &Polynomial<f64>,
        variables: usize,
        pivots: &[f32],
        budget: &Budget,
    ) -> Result<Self, Fault> {
        require!(
            [0, variables].contains(&pivots.len()),
            "there are {} pivots for {variables} variables",
            pivots.len()
        );
        require!(pivots.iter().all(|pivot| (1e-15..=1e15).contains(pivot)), "a pivot is out of range");
        require!(odd.term_count() < 1 << 31, "there are too many odd terms");
        budget.reserve((odd.term_count() * (8 + 12 * odd.degree()) + 28 * pivots.len()) as f64)?;
        let shares = (0..).zip(odd.terms()).flat_map(|(index, (monomial, coefficient))| {
            let share = (coefficient / monomial.len() as f64) as f32;
            monomial.iter().map(move |&variable| (variable as usize, index, share))
        });
        let (mut monomials, mut starts) = (vec![], vec![0]);
        for (monomial, _) in odd.terms() {
            monomials.extend(monomial);
            starts.push(monomials.len());
        }
        Ok(Self {
            pivots: pivots.to_vec(),
            shares: SparseMatrix::from_entries(pivots.len(), shares),
            monomials,
            starts,
        })
    }

    /// The number of terms of all `q_i`.
    pub fn term_count(&self) -> usize {
        self.shares.entries().len()
    }

    /// Its memory, with that of listing and sorting the variables of the longest `q_i`.
    pub fn bytes(&self) -> f64 {
        let degree = self.starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
        let lists = size_of_val(&self.monomials[..]) + size_of_val(&self.starts[..]) + 4 * self.pivots.len();
        self.shares.bytes() + (lists + 64 * degree * self.shares.longest_row()) as f64
    }

    /// Each `s_i` with the terms of its `q_i`, skipping those without terms.
    pub fn iter(&self) -> impl Iterator<Item = (f32, Vec<Share<'_>>)> {
        (0..self.pivots.len()).filter(|&pivot| !self.shares.row(pivot).is_empty()).map(|pivot| {
            let shares = self.shares.row(pivot).iter().map(|entry| {
                let source = &self.monomials
                    [self.starts[entry.column as usize]..self.starts[entry.column as usize + 1]];
                Share { pivot: pivot as u32, source, coefficient: entry.value }
            });
            (self.pivots[pivot], shares.collect())
        })
    }

    /// `Σ 1/(4 s_i)`, plus `part` of the squares of terms, rounded up.
    pub fn constant(&self, part: f64) -> f64 {
        sum_upwards(self.iter().flat_map(|(pivot, shares)| {
            let square =
                move |share: Share<'_>| part * f64::from(pivot) * f64::from(share.coefficient).powi(2);
            shares.into_iter().map(square).chain([0.25 / f64::from(pivot)])
        }))
    }

    /// At least the sum of the absolute coefficients of all cross terms.
    pub fn cross_mass(&self) -> f64 {
        let norm = |shares: Vec<Share<'_>>| {
            shares.iter().map(|share| f64::from(share.coefficient.abs())).sum::<f64>()
        };
        self.iter().map(|(pivot, shares)| f64::from(pivot) * norm(shares).powi(2)).sum()
    }

    /// Adds `part` of each product of two terms that share a variable. Returns the sum of their absolute
    /// coefficients.
    pub fn add_overlapping(
        &self,
        part: f64,
        even: &mut BoundedSum<f64>,
        budget: &Budget,
    ) -> Result<f64, Fault> {
        let (mut mass, mut count, mut long) = (0.0, 0.0, 0.0);
        for (pivot, shares) in self.iter() {
            let mut occurrences: Vec<(u32, Share<'_>)> = shares
                .iter()
                .flat_map(|&share| share.variables().map(move |variable| (variable, share)))
                .collect();
            occurrences.sort_by_key(|occurrence| occurrence.0);
            for run in occurrences.chunk_by(|a, b| a.0 == b.0) {
                let pairs = 0.5 * run.len() as f64 * (run.len() - 1) as f64;
                count += pairs;
                long += if run.iter().any(|(_, share)| share.degree() > 2) { pairs } else { 0.0 };
                require!(count <= MAX_OVERLAPS, "too many odd terms overlap");
                // Short products merge into one term per pair of variables.
                budget
                    .reserve(64.0 * (long + (count - long).min(0.5 * (self.pivots.len() as f64).powi(2))))?;
                budget.deadline.check()?;
                even.check()?;
                for (position, &(variable, left)) in run.iter().enumerate() {
                    // A pair that shares several variables is taken at the first of them.
                    for &(_, right) in
                        run[..position].iter().filter(|other| left.first_common(other.1) == Some(variable))
                    {
                        let coefficient = part * cross_coefficient(pivot, left, right);
                        even.add_product(left.variables().chain(right.variables()), coefficient);
                        mass += coefficient.abs();
                    }
                }
            }
        }
        Ok(mass)
    }
}

/// The coefficient of the product of two different terms in `s·q²`.
#[inline]
pub fn cross_coefficient(pivot: f32, left: Share<'_>, right: Share<'_>) -> f64 {
    2.0 * f64::from(pivot) * f64::from(left.coefficient) * f64::from(right.coefficient)
}
