//! From the user's index tuples to the rows of a model.
//!
//! Memory follows the entries, not the largest index: a mode that is mostly empty keeps only the indices that
//! occur. Every mode has one more row, its last, which stands for all the indices that have none.

use serde::{Deserialize, Serialize};

use crate::{Entries, Error, MAX_ORDER};

/// A mode keeps its empty slices, so that neighbours stay neighbours, while it has this many per entry or
/// fewer.
const SLICES_PER_ENTRY: usize = 2;

/// Modes up to this size always keep their empty slices.
const SMALL_MODE: usize = 1024;

/// The highest order of a symmetric tensor, each entry of which is learned from in all its orderings.
pub const MAX_SYMMETRIC_ORDER: usize = 5;

/// The keys that have rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Axis {
    Below(usize),
    /// In increasing order.
    Only(Vec<u64>),
}

impl Axis {
    fn only(keys: impl Iterator<Item = u64>) -> Self {
        let mut keys: Vec<u64> = keys.collect();
        keys.sort_unstable();
        keys.dedup();
        Self::Only(keys)
    }

    fn rows(&self) -> usize {
        match self {
            Self::Below(size) => *size,
            Self::Only(keys) => keys.len(),
        }
    }

    #[inline]
    fn row(&self, key: u64) -> u32 {
        (match self {
            Self::Below(size) => (key as usize).min(*size),
            Self::Only(keys) => keys.binary_search(&key).unwrap_or(keys.len()),
        }) as u32
    }
}

/// A tensor seen as a matrix, whose rows are tuples of the modes before `split` and columns tuples of the
/// rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Unfolding {
    split: usize,
    sides: [Axis; 2],
}

/// How index tuples become rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The user's shape.
    pub shape: Vec<usize>,
    pub symmetric: bool,
    axes: Vec<Axis>,
    unfolding: Option<Unfolding>,
}

impl Layout {
    /// Gives every index its own row, as shards need.
    pub fn whole(shape: &[usize]) -> Self {
        let axes = shape.iter().map(|&size| Axis::Below(size)).collect();
        Self { shape: shape.to_vec(), symmetric: false, axes, unfolding: None }
    }

    /// Leaves out the slices that would waste memory. The modes of a symmetric tensor share their rows.
    pub fn compact(entries: &Entries, symmetric: bool) -> Result<Self, Error> {
        let order = entries.order();
        if symmetric && order > MAX_SYMMETRIC_ORDER {
            let limit = format!(
                "a symmetric tensor has at most {MAX_SYMMETRIC_ORDER} modes, but this one has {order}"
            );
            return Err(Error::Options(limit));
        }
        let largest = entries.shape.iter().copied().max().unwrap_or(0);
        let shape = if symmetric { vec![largest; order] } else { entries.shape.clone() };
        let axis = |mode: usize| {
            let (first, step) = if symmetric { (0, 1) } else { (mode, order) };
            let indices = entries.indices[first..].iter().step_by(step);
            if shape[mode] <= SMALL_MODE {
                return Axis::Below(shape[mode]);
            }
            if shape[mode] <= SLICES_PER_ENTRY * entries.len() {
                let mut seen = vec![false; shape[mode]];
                indices.clone().for_each(|&index| seen[index as usize] = true);
                if shape[mode] <= SLICES_PER_ENTRY * seen.iter().filter(|&&seen| seen).count() {
                    return Axis::Below(shape[mode]);
                }
            }
            Axis::only(indices.map(|&index| index.into()))
        };
        Ok(Self { axes: (0..order).map(axis).collect(), shape, symmetric, unfolding: None })
    }

    /// Makes the model a matrix, as nearly square as the order of the modes allows. Takes [`placed`] entries.
    ///
    /// [`placed`]: Self::placed
    pub fn unfold(&mut self, entries: &Entries) -> Result<(), Error> {
        let bits: Vec<f64> = self.axes.iter().map(|axis| (axis.rows() as f64 + 1.0).log2()).collect();
        let longer = |split: usize| bits[..split].iter().sum::<f64>().max(bits[split..].iter().sum());
        let split = (1..bits.len()).min_by(|&a, &b| longer(a).total_cmp(&longer(b))).unwrap_or(1);
        if longer(split) >= 63.0 {
            return Err(Error::Options(
                "the unfolding would have more than 2^63 columns; use the auto method".into(),
            ));
        }
        let entries = self.orderings(entries.clone());
        let sides =
            [0, 1].map(|side| Axis::only(entries.iter().map(|(rows, _)| self.keys(split, rows)[side])));
        self.unfolding = Some(Unfolding { split, sides });
        Ok(())
    }

    fn keys(&self, split: usize, rows: &[u32]) -> [u64; 2] {
        let push = |key: u64, mode: usize| {
            key.wrapping_mul(self.axes[mode].rows() as u64 + 1).wrapping_add(rows[mode].into())
        };
        [(0..split).fold(0, push), (split..rows.len()).fold(0, push)]
    }

    pub fn is_unfolded(&self) -> bool {
        self.unfolding.is_some()
    }

    /// The rows of each of the model's modes, without the last one for unknown indices.
    pub fn rows(&self) -> Vec<usize> {
        self.unfolding
            .as_ref()
            .map_or(&self.axes[..], |unfolding| &unfolding.sides)
            .iter()
            .map(Axis::rows)
            .collect()
    }

    /// Whether the parts of a layout that was read from a file fit together.
    pub fn is_consistent(&self) -> bool {
        let order = self.shape.len();
        (2..=MAX_ORDER).contains(&order)
            && self.axes.len() == order
            && self.axes.iter().all(|axis| axis.rows() < u32::MAX as usize)
            && (!self.symmetric || self.axes.iter().all(|axis| *axis == self.axes[0]))
            && self.unfolding.as_ref().is_none_or(|unfolding| unfolding.split < order)
    }

    /// How many of the user's slices hold none of the placed entries. A symmetric tensor's count once.
    pub fn empty_slices(&self, entries: &Entries) -> usize {
        let counts: Vec<Vec<usize>> = (0..entries.order()).map(|mode| entries.counts(mode)).collect();
        if self.symmetric {
            return self.shape[0]
                - (0..counts[0].len()).filter(|&row| counts.iter().any(|mode| mode[row] > 0)).count();
        }
        self.shape.iter().sum::<usize>() - counts.iter().flatten().filter(|&&count| count > 0).count()
    }

    /// The row of one of the user's indices, before any unfolding.
    pub fn row(&self, mode: usize, index: u32) -> u32 {
        self.axes[mode].row(index.into())
    }

    /// Replaces the user's indices by rows, before any unfolding. A symmetric tensor's tuples are sorted.
    pub fn placed(&self, mut entries: Entries) -> Entries {
        for tuple in entries.indices.chunks_exact_mut(self.axes.len()) {
            tuple.iter_mut().zip(&self.axes).for_each(|(index, axis)| *index = axis.row((*index).into()));
            if self.symmetric {
                tuple.sort_unstable();
            }
        }
        Entries { shape: self.axes.iter().map(Axis::rows).collect(), ..entries }
    }

    /// Undoes [`placed`](Self::placed), for entries all of whose indices have rows.
    pub fn unplaced(&self, mut entries: Entries) -> Entries {
        for (index, axis) in entries.indices.iter_mut().zip(self.axes.iter().cycle()) {
            if let Axis::Only(keys) = axis {
                *index = keys[*index as usize] as u32;
            }
        }
        Entries { shape: self.shape.clone(), ..entries }
    }

    /// Turns placed entries into the model's own coordinates.
    pub fn unfolded(&self, entries: Entries) -> Entries {
        let Some(Unfolding { split, sides }) = &self.unfolding else { return entries };
        let cell = |(rows, _)| {
            let keys = self.keys(*split, rows);
            [sides[0].row(keys[0]), sides[1].row(keys[1])]
        };
        Entries {
            shape: self.rows(),
            indices: entries.iter().flat_map(cell).collect(),
            values: entries.values,
        }
    }

    /// Placed entries, in every distinct ordering if the tensor is symmetric.
    pub fn orderings(&self, entries: Entries) -> Entries {
        if !self.symmetric {
            return entries;
        }
        let mut all = Entries::empty(entries.shape.clone());
        for (sorted, value) in entries.iter() {
            let mut tuple = sorted.to_vec();
            all.push(&tuple, value);
            while next_permutation(&mut tuple) {
                all.push(&tuple, value);
            }
        }
        all
    }
}

/// Steps to the next ordering in lexicographic order, if there is one.
fn next_permutation(tuple: &mut [u32]) -> bool {
    let Some(pivot) = tuple.windows(2).rposition(|pair| pair[0] < pair[1]) else { return false };
    let successor = tuple.iter().rposition(|&index| index > tuple[pivot]).unwrap_or(pivot);
    tuple.swap(pivot, successor);
    tuple[pivot + 1..].reverse();
    true
}
