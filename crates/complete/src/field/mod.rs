//! A predictor that weighs every observed entry by its covariance with the wanted one (kriging).

mod covariance;
pub(crate) mod kriging;
mod kronecker;
mod system;

use serde::{Deserialize, Serialize};
use squarecert_linalg::Mat;

use crate::Entries;
use crate::model::warp::Warp;
use kronecker::{Kronecker, Pattern, product_work};

/// The longest mode for which a covariance matrix is kept.
const MAX_SIZE: usize = 1024;

/// The most multiply-adds in one product with the covariance, of which a fit takes thousands.
const MAX_PRODUCT_WORK: usize = 300_000_000;

/// The lead mode that makes products cheapest, unless the tensor is too large for a field.
pub(crate) fn lead_mode(shape: &[usize], entries: usize) -> Option<usize> {
    let costs = (0..shape.len()).filter_map(|lead| Some((product_work(shape, entries, lead)?, lead)));
    let (work, lead) = costs.min()?;
    (work <= MAX_PRODUCT_WORK && shape.iter().all(|&size| size <= MAX_SIZE)).then_some(lead)
}

/// The posterior mean of a Gaussian field whose covariance is a Kronecker product.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Field {
    pub warp: Warp,
    /// The covariance of each mode in turn, row after row.
    #[serde(with = "crate::model::file::arrays")]
    pub covariances: Vec<Vec<f64>>,
    /// The observed tuples, one after another.
    pub sources: Vec<u32>,
    /// The weight of each.
    pub weights: Vec<f32>,
}

impl Field {
    /// Whether a field that was read from a file is one over modes of these sizes.
    pub fn covers(&self, rows: &[usize]) -> bool {
        lead_mode(rows, 0).is_some()
            && rows.iter().all(|&rows| rows > 0)
            && self.covariances.len() == rows.len()
            && self.covariances.iter().zip(rows).all(|(matrix, rows)| matrix.len() == rows * rows)
            && self.sources.len() == self.weights.len() * rows.len()
            && self.sources.iter().zip(rows.iter().cycle()).all(|(&index, &rows)| (index as usize) < rows)
    }

    /// The prediction for each entry. An index equal to its mode's size gets the mean over that mode.
    pub fn predict(&self, targets: &Entries) -> Vec<f64> {
        let rows = targets.shape();
        let lead = lead_mode(rows, 0).unwrap_or(0);
        let shape: Vec<usize> = rows.iter().map(|rows| rows + 1).collect();
        let sources = Entries {
            shape: shape.clone(),
            indices: self.sources.clone(),
            values: vec![0.0; self.weights.len()],
        };
        let (sources, places) = (Pattern::new(&sources, &shape, lead), Pattern::new(targets, &shape, lead));
        let extended = |(matrix, &size): (&Vec<f64>, &usize)| {
            Mat::from_fn(size + 1, size + 1, |a, b| match (a < size, b < size) {
                (true, true) => matrix[a * size + b],
                (false, true) => matrix[b * size..][..size].iter().sum::<f64>() / size as f64,
                (_, false) => 0.0,
            })
        };
        let mut sums = vec![0.0; targets.len()];
        let matrices: Vec<Mat<f64>> = self.covariances.iter().zip(rows).map(extended).collect();
        Kronecker::new(&matrices, lead).add_product(&sources, &self.weights, &places, &mut sums);
        sums.into_iter().map(|sum| self.warp.undo(sum)).collect()
    }
}
