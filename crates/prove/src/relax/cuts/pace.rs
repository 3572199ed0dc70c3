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
    /// On a small graph the search for cuts limits progress, and on a large one the ascent does.
    pub fn for_nodes(nodes: usize) -> Self {
        if nodes <= DENSE_NODES {
            Self { penalty: 4.0, updates: 2, steps: 10, noise: 0.1, idle: 0.01 }
        } else {
            Self { penalty: 1.0, updates: 4, steps: 12, noise: 0.01, idle: 0.0 }
        }
    }
}
