//! Engines that reason about single assignments and not about relaxations.

mod elimination;
mod enumerate;
pub mod gauss;
mod learning;
mod lookahead;
mod random;

pub use elimination::BucketElimination;
pub use enumerate::Enumeration;
pub use gauss::Gauss;
pub use learning::ClauseLearning;
pub use lookahead::LookAhead;
