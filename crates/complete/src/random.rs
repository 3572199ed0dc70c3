//! Random low-rank tensors, and entries sampled from them.

use std::collections::HashSet;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::{Cp, Entries, Error, MAX_ORDER, MAX_RANK};

/// The most numbers in the factors, and the most entries in the samples, of one random tensor.
pub const MAX_RANDOM_SIZE: usize = 200_000_000;

/// The distribution of each element of each factor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Factors {
    /// Standard normal.
    #[default]
    Gaussian,
    /// `+1` or `−1`.
    Signs,
    /// Uniform on `[−1, 1]`.
    Uniform,
}

/// A recipe for a random tensor.
#[derive(Clone, Debug, Default)]
pub struct RandomTensor {
    /// The size of each mode.
    pub shape: Vec<usize>,
    /// The number of components.
    pub rank: usize,
    /// How the factors are drawn.
    pub factors: Factors,
    /// All modes share one factor. Entries are then drawn among the tuples of increasing indices.
    pub symmetric: bool,
    /// The standard deviation of the Gaussian noise on each observed entry.
    pub noise: f64,
    /// The seed.
    pub seed: u64,
}

/// A random tensor and two disjoint samples of its entries, each in sorted order.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The tensor.
    pub tensor: Cp,
    /// Entries with noise.
    pub observed: Entries,
    /// Other entries, without noise.
    pub unseen: Entries,
}

impl RandomTensor {
    /// Draws the tensor, `observed` distinct entries of it, and `unseen` more or as many as are left.
    pub fn sample(&self, observed: usize, unseen: usize) -> Result<Sample, Error> {
        let cells = self.check(observed, unseen)?;
        let rng = &mut ChaCha8Rng::seed_from_u64(self.seed);
        let mut tensor = Cp::from_fn(&self.shape, self.rank, |_, _, _| match self.factors {
            Factors::Gaussian => rng.sample(StandardNormal),
            Factors::Signs => [-1.0, 1.0][usize::from(rng.random::<bool>())],
            Factors::Uniform => rng.random_range(-1.0..=1.0),
        });
        if self.symmetric {
            tensor.factors = vec![tensor.factors.swap_remove(0); self.shape.len()];
        }
        // One stream of distinct cells, so that the observed ones do not depend on how many more are asked
        // for.
        let mut seen = HashSet::new();
        let mut cell_rng = ChaCha8Rng::seed_from_u64(rng.random());
        let mut fresh =
            std::iter::repeat_with(|| self.random_cell(&mut cell_rng)).filter(|&cell| seen.insert(cell));
        let [observed, unseen] =
            [(observed, self.noise), (unseen.min(cells - observed), 0.0)].map(|(count, noise)| {
                let mut cells: Vec<u128> = fresh.by_ref().take(count).collect();
                cells.sort_unstable();
                let (mut entries, mut tuple) =
                    (Entries::empty(self.shape.clone()), vec![0; self.shape.len()]);
                for mut cell in cells {
                    for (index, &size) in tuple.iter_mut().zip(&self.shape).rev() {
                        (*index, cell) = ((cell % size as u128) as u32, cell / size as u128);
                    }
                    entries.push(&tuple, tensor.at(&tuple) + noise * rng.sample::<f64, _>(StandardNormal));
                }
                entries
            });
        Ok(Sample { tensor, observed, unseen })
    }

    /// A uniformly random cell, as its position in row-major order.
    fn random_cell(&self, rng: &mut impl Rng) -> u128 {
        let position = |cell: u128, (index, size): (usize, &usize)| cell * *size as u128 + index as u128;
        if self.symmetric {
            let mut tuple = rand::seq::index::sample(rng, self.shape[0], self.shape.len()).into_vec();
            tuple.sort_unstable();
            return tuple.into_iter().zip(&self.shape).fold(0, position);
        }
        self.shape.iter().map(|size| (rng.random_range(0..*size), size)).fold(0, position)
    }

    /// Returns how many cells there are to draw from.
    fn check(&self, observed: usize, unseen: usize) -> Result<usize, Error> {
        let (order, refuse) = (self.shape.len(), |cause: String| Err(Error::Options(cause)));
        if !(2..=MAX_ORDER).contains(&order) {
            return Err(Error::Order(order));
        }
        if !(1..=MAX_RANK).contains(&self.rank) {
            return refuse(format!("the rank must be from 1 to {MAX_RANK}, but it is {}", self.rank));
        }
        if !(0.0..=1e50).contains(&self.noise) {
            return refuse(format!("the noise must be from 0 to 1e50, but it is {}", self.noise));
        }
        if self.symmetric && self.shape.iter().any(|&size| size != self.shape[0]) {
            return refuse("all modes of a symmetric tensor have the same size".into());
        }
        let numbers =
            self.shape.iter().fold(0usize, |sum, size| sum.saturating_add(size.saturating_mul(self.rank)));
        if numbers.max(observed.saturating_add(unseen)) > MAX_RANDOM_SIZE {
            return refuse(format!(
                "the factors and the entries may each hold at most {MAX_RANDOM_SIZE} numbers"
            ));
        }
        let Some(all) = self.shape.iter().try_fold(1u128, |cells, &size| cells.checked_mul(size as u128))
        else {
            return refuse("the shape has more than 2^128 cells".into());
        };
        let choose =
            |cells: u128, k: usize| cells * self.shape[0].saturating_sub(k) as u128 / (k + 1) as u128;
        let cells = if self.symmetric { (0..order).fold(1, choose) } else { all };
        if observed as u128 > cells || cells == 0 {
            let which = if self.symmetric { " with distinct indices, up to their order" } else { "" };
            return refuse(format!(
                "{observed} entries were asked for, but the tensor has only {cells}{which}"
            ));
        }
        Ok(cells.try_into().unwrap_or(usize::MAX))
    }
}
