//! The recipes that turn a polynomial `g` into a symmetric matrix with `g(x) ≤ constant + v(x)ᵀ M v(x)`.
//!
//! `M` is made of single-precision numbers, and is taken to be exactly what they say. Every entry of `v` is
//! ±1, so rounding them moves the form by at most the sum of the changes, and the constant pays for that. The
//! tests of positive semidefiniteness therefore see an exact matrix. Provers build their matrices here too.

mod cauchy_schwarz;
mod pairs;
mod placement;
mod rows;
mod sandwich;
#[cfg(test)]
mod tests;

use squarecert_linalg::{Border, Deadline, SparseMatrix, Stopped};
use squarecert_model::Polynomial;

use crate::Fault;
use crate::memory::{BoundedSum, Budget, polynomial_bytes};
use crate::rejection::require;
use crate::step::Form;
use cauchy_schwarz::Quotients;
use pairs::{PairOperator, Workspace};
use placement::Placement;
use rows::Rows;

/// The highest degree of a term in a matrix, and the highest Kikuchi level.
pub const MAX_DEGREE: usize = 12;

/// Bounds the relative change of a number that took up to 2²⁹ double-precision roundings and one
/// single-precision one.
const SINGLE_ROUNDING: f64 = 1.0 / (1 << 22) as f64;

/// Covers single-precision underflow: fewer than 2⁶⁴ entries, each off by less than 2⁻¹⁴⁹.
const UNDERFLOW: f64 = 1e-25;

/// The matrix of a spectral step.
pub struct Matrix {
    variables: Vec<u32>,
    rows: Rows,
    stored: SparseMatrix,
    border: Option<Border>,
    operator: Option<PairOperator>,
    constant: f64,
}

impl Matrix {
    /// Builds the matrix of a polynomial without its constant, whose coefficients `convert` rounds a few
    /// times at most. Given the number of a step's `weights`, it refuses early to build more rows.
    pub(crate) fn build<T: Copy + Sync>(
        levels: &Polynomial<T>,
        convert: impl Fn(T) -> f64 + Sync,
        form: &Form,
        weights: Option<usize>,
        budget: &Budget,
    ) -> Result<Self, Fault> {
        require!((1..=MAX_DEGREE).contains(&levels.degree()), "the degree must be from 1 to {MAX_DEGREE}");
        let variables = levels.support();
        let names = 4.0 * (variables.len() as f64 + f64::from(variables[variables.len() - 1]));
        let terms = levels.levels().map(|level| level.coefficients().len() * (8 + 4 * level.degree()));
        let budget = budget.holding(names + terms.sum::<usize>() as f64)?;
        let mut renamed = vec![0; variables[variables.len() - 1] as usize + 1];
        (0..).zip(&variables).for_each(|(new, &old)| renamed[old as usize] = new);
        let whole = levels.map(|variable| renamed[variable as usize], convert);
        let mut mass = whole.norm();
        require!(mass <= 1e15, "the unit is too small for the coefficients");

        let pivots = match form {
            Form::Bordered => &[][..],
            Form::Kikuchi { pivots, .. } | Form::Pairs { pivots } => &pivots.0[..],
        };
        let is_squared = |degree: usize| !pivots.is_empty() && needs_cauchy_schwarz(degree);
        let quotients = Quotients::new(&whole.select_degrees(is_squared), variables.len(), pivots, &budget)?;
        let mut budget = budget.holding(quotients.bytes())?;
        let mut direct = whole.select_degrees(|degree| !is_squared(degree));
        let universe = variables.len() + usize::from(direct.levels().any(|level| level.degree() % 2 == 1));
        let share = if matches!(form, Form::Pairs { .. }) { 0.5 } else { 1.0 };
        if !pivots.is_empty() {
            let mut merged = BoundedSum::new(budget.clone());
            direct.terms().for_each(|(monomial, coefficient)| merged.add(monomial, coefficient));
            mass += quotients.add_overlapping(share, &mut merged, &budget)?;
            direct = merged.finish()?;
            budget = budget.holding(polynomial_bytes(&direct))?;
        }
        let constant = quotients.constant(share);

        let (placement, operator) = match *form {
            Form::Bordered => (Placement::bordered(direct, variables.len())?, None),
            Form::Kikuchi { level, .. } => {
                mass += quotients.cross_mass();
                (Placement::kikuchi(direct, Some(quotients), universe, level)?, None)
            }
            Form::Pairs { .. } => {
                let fits =
                    whole.degree() <= 4 && universe >= 3 && direct.levels().all(|level| level.degree() != 3);
                require!(
                    fits,
                    "the pairs form needs three variables, degree at most 4, and pivots for cubic terms"
                );
                weights.map_or(Ok(()), |weights| require_rows(weights, universe * (universe - 1) / 2))?;
                let quadratic = direct.select_degrees(|degree| degree <= 2);
                budget = budget.holding(PairOperator::bytes_for(&quadratic, &quotients, universe))?;
                budget.reserve(Workspace::<1>::bytes(universe))?;
                let operator = PairOperator::new(&quadratic, &quotients, universe);
                (
                    Placement::kikuchi(direct.select_degrees(|degree| degree == 4), None, universe, 2)?,
                    Some(operator),
                )
            }
        };
        let (rows, stored) = placement.fill(operator.is_some(), weights, &budget)?;
        require!(stored.rows() > 0 && mass <= 1e30, "the matrix is empty, or its entries are too large");
        // A border only saves time, and copies at most half of the entries.
        let border =
            budget.reserve(1.5 * stored.bytes() + rows.bytes()).ok().and_then(|()| Border::of(&stored));
        Ok(Self {
            variables,
            rows,
            border,
            stored,
            operator,
            constant: constant + 2.0 * SINGLE_ROUNDING * mass + UNDERFLOW,
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.stored.rows()
    }

    /// The variables that occur, in increasing order. Pivots follow this order.
    pub fn variables(&self) -> &[u32] {
        &self.variables
    }

    /// The variables of a row's monomial. The homogenising variable is 1, and so is left out.
    pub fn monomial(&self, row: usize) -> Vec<u32> {
        self.rows
            .subset(row)
            .into_iter()
            .filter_map(|index| self.variables.get(index as usize).copied())
            .collect()
    }

    /// What the polynomial may exceed the quadratic form by.
    pub fn constant(&self) -> f64 {
        self.constant
    }

    /// All entries, unless the matrix is in operator form.
    pub fn stored(&self) -> Option<&SparseMatrix> {
        self.operator.is_none().then_some(&self.stored)
    }

    /// The diagonal, which only the operator form has.
    pub fn diagonal(&self) -> Vec<f64> {
        let mut diagonal = vec![0.0; self.rows()];
        self.operator.iter().for_each(|operator| operator.add_diagonal(&mut diagonal));
        diagonal
    }

    /// About how many multiply-adds one product with a vector takes.
    pub fn work(&self) -> f64 {
        self.stored.entries().len() as f64 + self.operator.as_ref().map_or(0.0, PairOperator::work)
    }

    /// The most roundings between an input of a product and an output.
    pub(crate) fn longest_sum(&self) -> usize {
        self.stored.longest_row() + self.operator.as_ref().map_or(0, PairOperator::longest_sum)
    }

    /// Its memory.
    pub(crate) fn bytes(&self) -> f64 {
        let parts = self.border.as_ref().map_or(0.0, Border::bytes)
            + self.operator.as_ref().map_or(0.0, PairOperator::bytes);
        parts + self.stored.bytes() + self.rows.bytes() + size_of_val(&self.variables[..]) as f64
    }

    /// The memory of a [`Product`] with this many vectors.
    pub(crate) fn product_bytes(&self, vectors: usize) -> f64 {
        let square =
            self.operator.as_ref().map_or(0.0, |operator| Workspace::<1>::bytes(operator.universe()));
        vectors as f64 * (square + 8.0 * self.border.as_ref().map_or(0, Border::sums) as f64)
    }
}

/// Refuses a step that has not one weight for each row.
pub(crate) fn require_rows(weights: usize, rows: usize) -> Result<(), Fault> {
    require!(weights == rows, "there are {weights} weights for {rows} rows");
    Ok(())
}

/// Multiplies a [`Matrix`] by `W` vectors at a time, where `W` divides 32.
pub struct Product<'a, const W: usize> {
    matrix: &'a Matrix,
    operator: Option<Workspace<'a, W>>,
}

impl<'a, const W: usize> Product<'a, W> {
    /// Allocates the workspace.
    pub fn new(matrix: &'a Matrix) -> Self {
        Self { matrix, operator: matrix.operator.as_ref().map(Workspace::new) }
    }

    /// `product = M · vectors`, where each number that `M` is made of first goes through `read`.
    pub fn apply(
        &mut self,
        vectors: &[[f64; W]],
        product: &mut [[f64; W]],
        read: impl Fn(f32) -> f32 + Copy + Sync,
        deadline: &Deadline,
    ) -> Result<(), Stopped> {
        deadline.check()?;
        let Matrix { stored, border, .. } = self.matrix;
        match border {
            Some(border) => border.multiply(stored, vectors, product, read),
            None => stored.multiply(vectors, product, read),
        }
        self.operator
            .as_mut()
            .map_or(Ok(()), |operator| operator.add_product(vectors, product, read, deadline))
    }
}

/// Whether a form with pivots squares the terms of this degree.
pub fn needs_cauchy_schwarz(degree: usize) -> bool {
    degree >= 3 && degree % 2 == 1
}
