//! How hard the augmented Lagrangian is driven.

use super::DENSE_NODES;

#[derive(Clone, Copy)]
pub struct Pace {
    /// The first `ρ`, for inequalities of unit norm and edge weights of unit size. A larger one moves the
    /// multipliers faster, and makes the ascent stiffer and its errors count for more.
    pub penalty: f32,
    /// Multiplier updates per round of separation, and quasi-Newton steps per update.
    pub updates: usize,
    pub steps: usize,
    /// Added to the vectors in each round, so that their rank can grow.
    pub noise: f32,
    /// A cut whose multiplier is at most this is dropped.
    pub idle: f32,
}

impl Pace {
    /// Where the search for cuts limits progress.
    pub const BRISK: Self = Self { penalty: 4.0, updates: 2, steps: 10, noise: 0.1, idle: 0.01 };
    /// Where the ascent does: on a large graph, or without cuts.
    pub const STEADY: Self = Self { penalty: 1.0, updates: 4, steps: 12, noise: 0.01, idle: 0.0 };

    pub fn for_nodes(nodes: usize) -> Self {
        if nodes <= DENSE_NODES { Self::BRISK } else { Self::STEADY }
    }
}
