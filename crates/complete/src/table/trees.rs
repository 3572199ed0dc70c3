//! Boosted regression trees for each column, which follow thresholds and interactions that Gaussians miss.
//!
//! A column's trees read the rest of the row, whose gaps a small mixture fills, and that mixture's prediction
//! of the column itself. In training the column is hidden from the mixture, as it will be in a real gap.

use forust_ml::objective::ObjectiveType;
use forust_ml::sampler::SampleMethod;
use forust_ml::{GradientBooster, Matrix as Features};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use squarecert_linalg::Deadline;

use super::matrix::Matrix;
use super::mixture::Mixture;

/// A column with fewer observed cells is left to the mixture.
const FEWEST_ROWS: usize = 30;

/// Few trees with long steps: the folds' forests are averaged, which smooths as well as short steps would.
const TREES: usize = 40;
const LEARNING_RATE: f32 = 0.12;

/// The share of the rows and of the columns that each tree sees, the latter up to so many.
const ROW_SHARE: f32 = 0.6;
const COLUMN_SHARE: f64 = 0.5;
const MOST_COLUMNS: f64 = 10.0;

/// The rows in a leaf.
const LEAF_ROWS: f32 = 3.0;

/// A split sends values below `number` to the node `left`, and others to the next. A leaf has `left` 0, and
/// adds `number`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u16, u16, f32)", into = "(u16, u16, f32)")]
struct Node {
    left: u16,
    column: u16,
    number: f32,
}

impl From<(u16, u16, f32)> for Node {
    fn from((left, column, number): (u16, u16, f32)) -> Self {
        Self { left, column, number }
    }
}

impl From<Node> for (u16, u16, f32) {
    fn from(node: Node) -> Self {
        (node.left, node.column, node.number)
    }
}

/// The trees of one column. They are kept in this form, so that stored models outlive the library's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Forest {
    base: f64,
    trees: Vec<Vec<Node>>,
}

impl Forest {
    fn fit(features: &Matrix, truths: &[f64], seed: u64) -> Option<Self> {
        let (rows, width) = (truths.len(), features.width);
        let by_column: Vec<f64> = (0..width).flat_map(|column| features.column(column)).map(single).collect();
        let mut booster = GradientBooster::default();
        booster.objective_type = ObjectiveType::SquaredLoss;
        (booster.iterations, booster.learning_rate) = (TREES, LEARNING_RATE);
        booster.max_depth = (rows.ilog2() as usize).saturating_sub(3).clamp(3, 8);
        booster.nbins = (rows / 8).clamp(16, 128) as u16;
        (booster.sample_method, booster.subsample) = (SampleMethod::Random, ROW_SHARE);
        booster.colsample_bytree =
            ((COLUMN_SHARE * width as f64).min(MOST_COLUMNS).ceil() + 0.5) / width as f64;
        booster.colsample_bytree = booster.colsample_bytree.min(1.0);
        (booster.min_leaf_weight, booster.seed) = (LEAF_ROWS, seed);
        (booster.parallel, booster.allow_missing_splits) = (false, false);
        booster.fit_unweighted(&Features::new(&by_column, rows, width), truths, None).ok()?;
        let tree = |tree: &forust_ml::tree::Tree| {
            let nodes = tree.nodes.iter().map(|node| match node.is_leaf {
                true => Some(Node { left: 0, column: 0, number: node.weight_value }),
                false => (node.right_child == node.left_child + 1).then_some(Node {
                    left: node.left_child as u16,
                    column: node.split_feature as u16,
                    number: node.split_value.min(f32::MAX.into()) as f32,
                }),
            });
            nodes.collect::<Option<Vec<Node>>>()
        };
        Some(Self { base: booster.base_score, trees: booster.trees.iter().map(tree).collect::<Option<_>>()? })
    }

    /// One tree at a time, which then stays in cache.
    fn predict(&self, features: &[f32], width: usize, rows: &[usize]) -> Vec<f64> {
        let mut sums = vec![self.base; rows.len()];
        for nodes in &self.trees {
            for (sum, &row) in sums.iter_mut().zip(rows) {
                let (features, mut node) = (&features[row * width..][..width], nodes[0]);
                while node.left > 0 {
                    let is_right = features[usize::from(node.column)] >= node.number;
                    node = nodes[usize::from(node.left) + usize::from(is_right)];
                }
                *sum += f64::from(node.number);
            }
        }
        sums
    }

    fn covers(&self, width: usize) -> bool {
        let descends = |nodes: &Vec<Node>, at: usize| {
            let Node { left, column, .. } = nodes[at];
            left == 0 || ((at + 1..nodes.len() - 1).contains(&left.into()) && usize::from(column) < width)
        };
        self.trees.iter().all(|nodes| !nodes.is_empty() && (0..nodes.len()).all(|at| descends(nodes, at)))
    }
}

/// Thresholds are stored in single precision, so a tree must be grown on such values.
fn single(value: f64) -> f64 {
    f64::from(value.clamp(-1e30, 1e30) as f32)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Trees {
    filler: Mixture,
    forests: Vec<Option<Forest>>,
}

impl Trees {
    /// Grows a forest for each column that is `wanted`.
    pub fn fit(block: &Matrix, wanted: &[bool], components: usize, seed: u64, deadline: &Deadline) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (filler, seed) = (Mixture::fit(block, components, rng, deadline), rng.random::<u32>());
        let forest = |column: usize| {
            if !wanted[column] || deadline.expired() {
                return None;
            }
            let rows = block.rows().filter(|row| !row[column].is_nan());
            let mut features = Matrix { width: block.width, values: rows.flatten().copied().collect() };
            let hide = |row: &mut [f64]| std::mem::replace(&mut row[column], f64::NAN);
            let truths: Vec<f64> = features.values.chunks_exact_mut(block.width).map(hide).collect();
            filler.complete(&mut features);
            let is_usable = truths.len() >= FEWEST_ROWS && features.values.iter().all(|x| x.is_finite());
            is_usable.then(|| Forest::fit(&features, &truths, u64::from(seed) + column as u64))?
        };
        Self { forests: (0..block.width).into_par_iter().map(forest).collect(), filler }
    }

    /// Whether trees that were read from a file read rows of this width.
    pub fn covers(&self, width: usize) -> bool {
        self.filler.covers(width)
            && self.forests.len() == width
            && self.forests.iter().flatten().all(|forest| forest.covers(width))
    }

    /// Replaces each gap by its prediction. Trees have no variance of their own, so it is the mixture's.
    pub fn complete(&self, block: &mut Matrix) -> Vec<f64> {
        let gaps = |column: usize| {
            Vec::from_iter(block.column(column).enumerate().filter(|(_, x)| x.is_nan()).map(|(row, _)| row))
        };
        let gaps: Vec<Vec<usize>> = (0..block.width).map(gaps).collect();
        let variances = self.filler.complete(block);
        let features: Vec<f32> = block.values.iter().map(|&value| value as f32).collect();
        for (column, (forest, rows)) in self.forests.iter().zip(gaps).enumerate() {
            let predictions = forest.iter().flat_map(|forest| forest.predict(&features, block.width, &rows));
            for (row, prediction) in rows.iter().zip(predictions.collect::<Vec<_>>()) {
                block.values[row * block.width + column] = prediction;
            }
        }
        variances
    }
}
