//! One file per rule. Each opens with the inequality that it uses, and why rounding cannot break it.

pub mod enumerate;
pub mod expand;
pub mod fix;
pub mod gram;
pub mod majorant;
pub mod parity;
pub mod penalty;
pub mod resolution;
pub mod slack;
pub mod spectral;
pub mod split;
pub mod square;
