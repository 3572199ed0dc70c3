//! Local search: the side of the gap that finds good assignments.
//!
//! A quadratic objective without hard constraints is annealed on its polynomial. Everything else becomes a
//! network of clauses, parities and tallies, on which annealing, constraint weighting and a focused walk
//! take turns. Effort is counted in operations, so a seed and a thread count fix the result.

mod anneal;
mod budget;
mod landscape;
mod lists;
mod network;
mod quadratic;
mod search;
mod state;
mod tally;
mod walk;
mod weighting;

pub use search::Search;
