//! Keeps a step within [`Limits::memory`], counting what the checker already holds.

use std::sync::atomic::Ordering;

use squarecert_linalg::Deadline;
use squarecert_model::{Coefficient, Literal, Polynomial, Predicate, TermSum};

use crate::{Fault, Limits, Replay};

/// About what one term costs while a polynomial is being merged.
pub const BYTES_PER_TERM: f64 = 80.0;

/// What a constraint takes beside its literals.
const BYTES_PER_CONSTRAINT: usize = 48;

/// Terms between looks at the clock.
const BATCH: usize = 1 << 16;

/// A sum that is still this full after merging is refused, or it would be merged over and over.
const MOST_FULL: f64 = 0.9;

/// The limits, and the memory that is already spoken for.
#[derive(Clone)]
pub struct Budget {
    limit: f64,
    held: f64,
    pub deadline: Deadline,
}

impl Budget {
    pub fn new(limits: &Limits) -> Self {
        Self { limit: limits.memory as f64, held: 0.0, deadline: limits.deadline.clone() }
    }

    /// For work that takes neither memory nor time to speak of.
    pub fn unlimited() -> Self {
        Self { limit: f64::INFINITY, held: 0.0, deadline: Deadline::never() }
    }

    /// Refuses unless so many more bytes fit.
    pub fn reserve(&self, bytes: f64) -> Result<(), Fault> {
        let total = self.held + bytes;
        if total <= self.limit { Ok(()) } else { Err(Fault::Memory(total)) }
    }

    /// What is left while so many more bytes are in use.
    pub fn holding(&self, bytes: f64) -> Result<Self, Fault> {
        self.reserve(bytes)?;
        Ok(Self { held: self.held + bytes, ..self.clone() })
    }

    fn room(&self) -> usize {
        (self.limit - self.held) as usize
    }
}

impl Replay {
    /// What a step may use beside the state and the steps in hand.
    pub(crate) fn budget(&self) -> Budget {
        let others = self.step_bytes.load(Ordering::Relaxed) as f64 + self.facts.fixed.len() as f64;
        Budget { held: self.function_bytes() + self.extension_bytes() + others, ..Budget::new(&self.limits) }
    }

    /// The same for a step that works on a copy of the weights.
    pub(crate) fn budget_beside_weights(&self) -> Result<Budget, Fault> {
        self.budget().holding(size_of_val(&self.weights[..]) as f64)
    }

    /// Refuses at once to add more terms than a ledger would have room for.
    pub(crate) fn reserve_terms(&self, terms: f64) -> Result<(), Fault> {
        self.budget().reserve(terms * BYTES_PER_TERM)
    }

    /// The polynomial and the weights.
    pub(crate) fn function_bytes(&self) -> f64 {
        size_of_val(&self.weights[..]) as f64 + polynomial_bytes(&self.polynomial)
    }

    /// A copy of the problem, which shares its sums and tables.
    pub(crate) fn problem_bytes(&self) -> f64 {
        let (constraints, literals) = (self.problem.constraint_count(), self.problem.literal_count());
        (BYTES_PER_CONSTRAINT * constraints + size_of::<Literal>() * literals) as f64
    }

    /// The copy of the problem that steps of this case have extended, if they have.
    pub(crate) fn extension_bytes(&self) -> f64 {
        self.appended_bytes.map_or(0.0, |bytes| bytes + self.problem_bytes())
    }
}

/// What a predicate takes beside its constraint.
pub fn predicate_bytes(predicate: &Predicate, literals: &[Literal]) -> f64 {
    match predicate {
        Predicate::Sum(sum) => (128 + 40 * sum.products(literals).count()) as f64,
        Predicate::Table(table) => (64 + table.rows().len()) as f64,
        _ => 0.0,
    }
}

/// What a finished polynomial takes.
pub fn polynomial_bytes<T: Copy>(polynomial: &Polynomial<T>) -> f64 {
    let levels = polynomial.levels();
    levels.map(|level| level.coefficients().len() * term_bytes::<T>(level.degree())).sum::<usize>() as f64
}

fn term_bytes<T>(degree: usize) -> usize {
    size_of::<T>() + size_of::<u32>() * degree
}

/// A term in a growing list, in the shorter lists that the allocator may still hold, and in the merged copy,
/// with its place in the sorted order.
pub fn merging_bytes<T>(degree: usize) -> usize {
    if degree == 0 { 0 } else { 3 * term_bytes::<T>(degree) + size_of::<u128>() }
}

/// A [`TermSum`] that ignores all further terms, and then fails, once it is out of memory or time.
pub struct BoundedSum<T> {
    terms: TermSum<T>,
    budget: Budget,
    /// At least what merging the terms takes, and what it may take.
    bytes: usize,
    room: usize,
    added: usize,
    monomial: Vec<u32>,
    fault: Option<Fault>,
}

impl<T: Coefficient> BoundedSum<T> {
    pub fn new(budget: Budget) -> Self {
        let room = budget.room();
        Self { terms: TermSum::default(), budget, bytes: 0, room, added: 0, monomial: vec![], fault: None }
    }

    /// Adds a term whose variables increase.
    #[inline]
    pub fn add(&mut self, monomial: &[u32], coefficient: T) {
        if self.fault.is_some() {
            return;
        }
        self.terms.add(monomial, coefficient);
        self.bytes += merging_bytes::<T>(monomial.len());
        self.added += 1;
        if self.bytes > self.room || self.added.is_multiple_of(BATCH) {
            self.fault = self.make_room().err();
        }
    }

    /// Adds a product of variables in any order.
    #[inline]
    pub fn add_product(&mut self, variables: impl IntoIterator<Item = u32>, coefficient: T) {
        let mut monomial = std::mem::take(&mut self.monomial);
        monomial.clear();
        monomial.extend(variables);
        squarecert_model::reduce(&mut monomial);
        self.add(&monomial, coefficient);
        self.monomial = monomial;
    }

    /// Whether there is at most a constant.
    pub fn is_constant(&self) -> bool {
        self.bytes == 0
    }

    /// Lets a long loop end early.
    pub fn check(&self) -> Result<(), Fault> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    pub fn finish(self) -> Result<Polynomial<T>, Fault> {
        self.check()?;
        Ok(self.terms.finish())
    }

    /// Equal monomials add up in the order of their arrival, so merging early changes no bit of the result.
    #[cold]
    fn make_room(&mut self) -> Result<(), Fault> {
        self.budget.deadline.check()?;
        if self.bytes <= self.room {
            return Ok(());
        }
        self.bytes = self.terms.merge().map(|(degree, terms)| terms * merging_bytes::<T>(degree)).sum();
        self.budget.reserve(self.bytes as f64 / MOST_FULL)
    }
}
