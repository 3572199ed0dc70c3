//! The observed entries of a symmetric tensor. A gap whose mirror image was observed is no gap.

use serde::{Deserialize, Serialize};

use crate::Entries;

/// Placed entries in sorted order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Known {
    tuples: Vec<u32>,
    values: Vec<f64>,
}

impl Known {
    pub fn new(entries: &Entries) -> Self {
        Self { tuples: entries.indices.clone(), values: entries.values.clone() }
    }

    /// Whether a list that was read from a file has tuples of this length.
    pub fn covers(&self, order: usize) -> bool {
        self.tuples.len() == order * self.values.len()
    }

    pub fn find(&self, tuple: &[u32]) -> Option<f64> {
        let (mut low, mut high) = (0, self.values.len());
        while low < high {
            let middle = low.midpoint(high);
            match self.tuples[middle * tuple.len()..][..tuple.len()].cmp(tuple) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
                std::cmp::Ordering::Equal => return Some(self.values[middle]),
            }
        }
        None
    }
}
