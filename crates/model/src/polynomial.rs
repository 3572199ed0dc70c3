//! Multilinear polynomials over `x ∈ {±1}ⁿ`, stored by Fourier level.

use std::sync::Arc;

use rayon::prelude::*;

/// Fewer terms than this stay on the calling thread.
pub(crate) const PARALLEL_TERMS: usize = 1 << 16;

/// The terms of one degree: distinct monomials in lexicographic order, with non-zero coefficients.
#[derive(Clone, Debug, PartialEq)]
pub struct Level<T> {
    pub(crate) degree: usize,
    pub(crate) variables: Vec<u32>,
    pub(crate) coefficients: Vec<T>,
}

impl<T: Copy> Level<T> {
    pub(crate) fn new(degree: usize) -> Self {
        Self { degree, variables: vec![], coefficients: vec![] }
    }

    #[inline]
    pub(crate) fn push(&mut self, monomial: &[u32], coefficient: T) {
        monomial.iter().for_each(|&variable| self.variables.push(variable));
        self.coefficients.push(coefficient);
    }

    /// The number of variables in each monomial.
    pub fn degree(&self) -> usize {
        self.degree
    }

    /// The coefficient of each term.
    pub fn coefficients(&self) -> &[T] {
        &self.coefficients
    }

    /// The increasing variables of the term at `index`.
    #[inline]
    pub fn monomial(&self, index: usize) -> &[u32] {
        &self.variables[index * self.degree..][..self.degree]
    }

    /// Each monomial with its coefficient.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = (&[u32], T)> + Clone {
        self.variables.chunks_exact(self.degree).zip(self.coefficients.iter().copied())
    }
}

/// `constant + Σ c_S x_S`. Build one with [`TermSum`](crate::TermSum). Clones share their terms.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Polynomial<T> {
    /// The coefficient of the empty monomial.
    pub constant: T,
    pub(crate) levels: Vec<Arc<Level<T>>>,
}

impl<T: Copy> Polynomial<T> {
    /// The levels that have terms, by increasing degree from 1.
    pub fn levels(&self) -> impl DoubleEndedIterator<Item = &Level<T>> + Clone {
        self.levels.iter().map(Arc::as_ref)
    }

    /// Every term but the constant.
    pub fn terms(&self) -> impl Iterator<Item = (&[u32], T)> + Clone {
        self.levels().flat_map(Level::terms)
    }

    /// The number of terms, without the constant.
    pub fn term_count(&self) -> usize {
        self.levels().map(|level| level.coefficients.len()).sum()
    }

    /// The largest degree of a term.
    pub fn degree(&self) -> usize {
        self.levels.last().map_or(0, |level| level.degree)
    }

    /// The variables that occur, in increasing order.
    pub fn support(&self) -> Vec<u32> {
        let mut occurs = vec![];
        for &variable in self.levels().flat_map(|level| &level.variables) {
            if occurs.len() <= variable as usize {
                occurs.resize(variable as usize + 1, false);
            }
            occurs[variable as usize] = true;
        }
        (0..occurs.len() as u32).filter(|&variable| occurs[variable as usize]).collect()
    }

    /// The constant and the levels whose degree passes `keep`.
    pub fn select_degrees(&self, keep: impl Fn(usize) -> bool) -> Self {
        Self {
            constant: self.constant,
            levels: self.levels.iter().filter(|level| keep(level.degree)).cloned().collect(),
        }
    }

    /// The constant and the terms whose monomial passes `keep`.
    pub fn select_terms(&self, keep: impl Fn(&[u32]) -> bool) -> Self {
        let levels = self.levels().filter_map(|level| {
            let mut kept = Level::new(level.degree);
            level
                .terms()
                .filter(|term| keep(term.0))
                .for_each(|(monomial, value)| kept.push(monomial, value));
            (!kept.coefficients.is_empty()).then(|| Arc::new(kept))
        });
        Self { constant: self.constant, levels: levels.collect() }
    }

    /// Converts each coefficient, and renames the variables by an increasing function.
    pub fn map<U: Send>(
        &self,
        rename: impl Fn(u32) -> u32 + Sync,
        convert: impl Fn(T) -> U + Sync,
    ) -> Polynomial<U>
    where
        T: Sync,
    {
        let levels = self.levels().map(|level| {
            let variables = level.variables.par_iter().with_min_len(PARALLEL_TERMS * level.degree);
            let coefficients = level.coefficients.par_iter().with_min_len(PARALLEL_TERMS);
            Arc::new(Level {
                degree: level.degree,
                variables: variables.map(|&variable| rename(variable)).collect(),
                coefficients: coefficients.map(|&coefficient| convert(coefficient)).collect(),
            })
        });
        Polynomial { levels: levels.collect(), constant: convert(self.constant) }
    }
}

impl Polynomial<f64> {
    /// The sum of the absolute coefficients, without the constant: the most that the terms can be worth.
    pub fn norm(&self) -> f64 {
        self.levels().flat_map(Level::coefficients).map(|coefficient| coefficient.abs()).sum()
    }

    /// The value at an assignment, true being +1.
    pub fn evaluate(&self, assignment: &[bool]) -> f64 {
        let negative =
            |monomial: &[u32]| monomial.iter().fold(false, |odd, &v| odd == assignment[v as usize]);
        self.terms()
            .fold(self.constant, |sum, (monomial, c)| if negative(monomial) { sum - c } else { sum + c })
    }
}
