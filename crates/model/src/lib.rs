//! Boolean optimisation problems and their exact polynomials.
//!
//! A [`Problem`] minimises an integer *cost*: an offset plus the weights of the violated soft constraints,
//! over the assignments that meet every hard constraint. [`Problem::value`] turns a cost into the units and
//! sense of the user's file. Polynomials are over `x ∈ {±1}ⁿ`, where `+1` is true.

mod constraint;
mod decimal;
pub mod fourier;
mod literal;
mod polynomial;
mod problem;
pub mod random;
mod restriction;
pub mod subsets;
mod term_sum;

pub use constraint::{Comparison, Constraint, Predicate, Relation, Sum, TruthTable};
pub use decimal::Decimal;
pub use literal::Literal;
pub use polynomial::{Level, Polynomial};
pub use problem::{MAX_MAGNITUDE, MAX_VARIABLES, ModelError, Problem, Sense, Weight};
pub use term_sum::{Coefficient, TermSum, reduce};
