//! One file per rule. Each opens with the inequality that it uses, and why rounding cannot break it.

pub mod cutoff;
pub mod cuts;
pub mod define;
pub mod derive;
pub mod eliminate;
pub mod enumerate;
pub mod expand;
pub mod fix;
pub mod gram;
mod inequality;
mod inside;
pub mod lemma;
pub mod majorant;
pub mod parity;
pub mod parts;
pub mod penalty;
pub mod product;
pub mod resolution;
pub mod slack;
pub mod spectral;
pub mod split;
pub mod square;
pub mod substitute;
pub mod xor;
