//! A look-ahead SAT solver, which is the fastest way to refute a random formula of moderate size.
//!
//! At each node it tries many literals at once, one in each bit of a word. A literal that leads to a conflict
//! is false, and of the others the variable that shortens the most clauses on both sides is branched on.
//! Every conflict is a chain of resolutions. The top of the tree becomes `split` steps of a proof, and each
//! subtree below it a `resolution` step, so both the search and the check run on all cores.

mod formula;
mod lanes;
mod lists;
mod ranking;
mod refuter;
mod search;
mod trace;
mod trail;

pub use formula::{Demand, Formula};
pub use refuter::{Answer, Refuter};
