//! The observed entries of a tensor, as a list.

use crate::Error;

/// The most modes that a tensor may have.
pub const MAX_ORDER: usize = 16;

/// The most entries that one machine takes, since positions in the list are 32-bit.
pub const MAX_ENTRIES: usize = u32::MAX as usize;

/// The largest magnitude of a value, so that sums of squares cannot overflow.
pub const MAX_VALUE: f64 = 1e100;

/// Index tuples, counted from 0, and the value observed at each.
#[derive(Clone, Debug, PartialEq)]
pub struct Entries {
    pub(crate) shape: Vec<usize>,
    /// One tuple after another.
    pub(crate) indices: Vec<u32>,
    pub(crate) values: Vec<f64>,
}

impl Entries {
    /// `indices` holds one tuple of `shape.len()` indices for each value. A tuple may occur more than once.
    pub fn new(shape: Vec<usize>, indices: Vec<u32>, values: Vec<f64>) -> Result<Self, Error> {
        let order = shape.len();
        if !(2..=MAX_ORDER).contains(&order) {
            return Err(Error::Order(order));
        }
        if values.len() > MAX_ENTRIES {
            return Err(Error::TooManyEntries(values.len()));
        }
        if indices.len() != order * values.len() {
            return Err(Error::IndexCount { order, expected: order * values.len(), found: indices.len() });
        }
        for (entry, (tuple, value)) in indices.chunks_exact(order).zip(&values).enumerate() {
            if let Some(mode) = (0..order).find(|&mode| tuple[mode] as usize >= shape[mode]) {
                return Err(Error::OutOfShape { entry, mode, index: tuple[mode], size: shape[mode] });
            }
            if !(-MAX_VALUE..=MAX_VALUE).contains(value) {
                return Err(Error::Value(entry, *value));
            }
        }
        Ok(Self { shape, indices, values })
    }

    /// The size of each mode.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of modes.
    pub fn order(&self) -> usize {
        self.shape.len()
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether nothing was observed.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// All index tuples, one after another.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The value of each entry.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Each entry's index tuple and value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[u32], f64)> + Clone {
        self.indices.chunks_exact(self.order()).zip(self.values.iter().copied())
    }

    /// Tuples without values, as many as are whole.
    pub(crate) fn at(shape: &[usize], tuples: &[u32]) -> Self {
        let count = tuples.len() / shape.len();
        Self {
            shape: shape.to_vec(),
            indices: tuples[..count * shape.len()].to_vec(),
            values: vec![0.0; count],
        }
    }

    pub(crate) fn empty(shape: Vec<usize>) -> Self {
        Self { shape, indices: vec![], values: vec![] }
    }

    #[inline]
    pub(crate) fn tuple(&self, entry: usize) -> &[u32] {
        &self.indices[entry * self.order()..][..self.order()]
    }

    #[inline]
    pub(crate) fn push(&mut self, tuple: &[u32], value: f64) {
        tuple.iter().for_each(|&index| self.indices.push(index));
        self.values.push(value);
    }

    /// The entries at the positions that `keep` accepts.
    pub(crate) fn filter(&self, keep: impl Fn(usize) -> bool) -> Self {
        let mut kept = Self::empty(self.shape.clone());
        let count = (0..self.len()).filter(|&entry| keep(entry)).count();
        kept.indices.reserve_exact(count * self.order());
        kept.values.reserve_exact(count);
        self.iter()
            .enumerate()
            .filter(|&(entry, _)| keep(entry))
            .for_each(|(_, (tuple, value))| kept.push(tuple, value));
        kept
    }

    /// The mean of the values.
    pub(crate) fn mean(&self) -> f64 {
        self.values.iter().sum::<f64>() / self.len().max(1) as f64
    }

    /// How many entries lie in each slice of a mode.
    pub(crate) fn counts(&self, mode: usize) -> Vec<usize> {
        let mut counts = vec![0; self.shape[mode]];
        self.iter().for_each(|(tuple, _)| counts[tuple[mode] as usize] += 1);
        counts
    }

    /// The positions of the entries, sorted by their indices in `modes`, the first mode varying slowest.
    fn sorted_by(&self, modes: impl DoubleEndedIterator<Item = usize>) -> Vec<u32> {
        let mut positions: Vec<u32> = (0..self.len() as u32).collect();
        let mut sorted = vec![0; self.len()];
        for mode in modes.rev() {
            // Copying the keys out first keeps the random accesses within a small array.
            let keys: Vec<u32> = self.iter().map(|(tuple, _)| tuple[mode]).collect();
            let mut next = offsets(&self.counts(mode));
            for &position in &positions {
                let slot = &mut next[keys[position as usize] as usize];
                sorted[*slot] = position;
                *slot += 1;
            }
            std::mem::swap(&mut positions, &mut sorted);
        }
        positions
    }

    /// Visits each set of entries that differ only in `mode`, as their positions in increasing order.
    pub(crate) fn for_each_fibre(&self, mode: usize, visit: impl FnMut(&[u32])) {
        let others = || (0..self.order()).filter(|&other| other != mode);
        let index = |position: u32, other: usize| self.tuple(position as usize)[other];
        let sorted = self.sorted_by(others());
        sorted.chunk_by(|&a, &b| others().all(|other| index(a, other) == index(b, other))).for_each(visit);
    }

    /// The entries in sorted order, so that results do not depend on the input's, with repeats averaged.
    pub(crate) fn merged(self) -> Self {
        if self.iter().map(|(tuple, _)| tuple).is_sorted_by(|earlier, later| earlier < later) {
            return self;
        }
        let mut merged = Self::empty(self.shape.clone());
        merged.indices.reserve_exact(self.indices.len());
        merged.values.reserve_exact(self.len());
        let (tuple, mut shares) = (|position: &u32| self.tuple(*position as usize), vec![]);
        for repeats in self.sorted_by(0..self.order()).chunk_by(|a, b| tuple(a).iter().eq(tuple(b))) {
            shares.clear();
            shares.extend(
                repeats.iter().map(|&position| self.values[position as usize] / repeats.len() as f64),
            );
            // The rounding of a sum depends on its order.
            shares.sort_unstable_by(f64::total_cmp);
            merged.push(tuple(&repeats[0]), shares.iter().sum());
        }
        merged
    }
}

/// Where each group starts when groups of these sizes are laid end to end, and then the total.
pub(crate) fn offsets(counts: &[usize]) -> Vec<usize> {
    let ends = counts.iter().scan(0, |end, count| {
        *end += count;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}
