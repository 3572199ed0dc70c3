//! Matrices in compressed rows.

use crate::lanes::{CACHE_BYTES, Real, combine, map_pieces, prefetch};

/// How many rows ahead a product prefetches.
pub const LOOKAHEAD: usize = 4;

/// One stored number of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Entry<T = f32> {
    /// Its column.
    pub column: u32,
    /// Its value.
    pub value: T,
}

/// A list of entries for each row. Entries at the same position add up.
#[derive(Clone, Debug)]
pub struct SparseMatrix<T = f32> {
    starts: Vec<usize>,
    entries: Vec<Entry<T>>,
}

/// Fills a [`SparseMatrix`] whose row lengths are known, in any order.
pub struct SparseFiller<T = f32> {
    matrix: SparseMatrix<T>,
    next: Vec<usize>,
}

impl<T: Copy + Default> SparseFiller<T> {
    /// Reserves each row's entries.
    pub fn new(row_lengths: impl IntoIterator<Item = usize>) -> Self {
        let mut starts = vec![0];
        row_lengths.into_iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
        let entries = vec![Entry::default(); starts[starts.len() - 1]];
        Self { next: starts[..starts.len() - 1].to_vec(), matrix: SparseMatrix { starts, entries } }
    }

    /// Appends an entry to a row.
    #[inline(always)]
    pub fn push(&mut self, row: usize, column: u32, value: T) {
        self.matrix.entries[self.next[row]] = Entry { column, value };
        self.next[row] += 1;
    }

    /// The matrix. Panics unless every row received exactly the entries reserved for it.
    pub fn finish(self) -> SparseMatrix<T> {
        assert!(self.next == self.matrix.starts[1..], "row lengths differ from those announced");
        self.matrix
    }
}

impl<T: Copy + Default> SparseMatrix<T> {
    /// From `(row, column, value)`. Each row keeps the order of its entries.
    pub fn from_entries(rows: usize, entries: impl Iterator<Item = (usize, u32, T)> + Clone) -> Self {
        let mut lengths = vec![0; rows];
        entries.clone().for_each(|(row, ..)| lengths[row] += 1);
        let mut filler = SparseFiller::new(lengths);
        entries.for_each(|(row, column, value)| filler.push(row, column, value));
        filler.finish()
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The entries of one row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Entry<T>] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    /// Where a row begins among all [`entries`](Self::entries).
    #[inline(always)]
    pub fn start(&self, row: usize) -> usize {
        self.starts[row]
    }

    /// The entries of all rows, in order.
    pub fn entries(&self) -> &[Entry<T>] {
        &self.entries
    }

    /// The entries of all rows, for changing their values.
    pub fn entries_mut(&mut self) -> &mut [Entry<T>] {
        &mut self.entries
    }

    /// Each `(row, column, value)`, by row.
    pub fn triples(&self) -> impl Iterator<Item = (usize, u32, T)> + Clone {
        (0..self.rows())
            .flat_map(|row| self.row(row).iter().map(move |entry| (row, entry.column, entry.value)))
    }

    /// The length of the longest row.
    pub fn longest_row(&self) -> usize {
        self.starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0)
    }

    /// The transpose of a square matrix, with each row sorted by column.
    pub fn transposed(&self) -> Self {
        Self::from_entries(
            self.rows(),
            self.triples().map(|(row, column, value)| (column as usize, row as u32, value)),
        )
    }
}

impl SparseMatrix {
    /// Starts to fetch what a row, if it exists, will read from `vectors`, if they are too many for the cache.
    #[inline(always)]
    pub fn prefetch_row<T>(&self, row: usize, vectors: &[T]) {
        if size_of_val(vectors) > CACHE_BYTES && row < self.rows() {
            self.row(row).iter().for_each(|entry| prefetch(vectors, entry.column as usize));
        }
    }

    /// `product = M · vectors`, where each stored value of `M` first goes through `read`.
    pub fn multiply<T: Real, const W: usize>(
        &self,
        vectors: &[[T; W]],
        product: &mut [[T; W]],
        read: impl Fn(f32) -> f32 + Copy + Sync,
    ) {
        map_pieces(
            product,
            self.entries.len() + self.rows(),
            #[inline(always)]
            |first, piece| {
                for (row, slot) in (first..).zip(piece) {
                    self.prefetch_row(row + LOOKAHEAD, vectors);
                    *slot = combine(self.row(row), vectors, read);
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threaded_product_matches_a_plain_loop() {
        let rows = 50_000;
        let entries = (0..4 * rows).map(|k| (k * k % rows, (k * 7 % rows) as u32, (k % 5) as f32 - 2.0));
        let vectors: Vec<[f64; 4]> = (0..rows).map(|row| [1.0, row as f64, -3.0, (row % 3) as f64]).collect();
        let mut expected = vec![[0.0; 4]; rows];
        for (row, column, value) in entries.clone() {
            (0..4).for_each(|lane| expected[row][lane] += f64::from(value) * vectors[column as usize][lane]);
        }
        let mut product = vec![[9.0; 4]; rows];
        SparseMatrix::from_entries(rows, entries).multiply(&vectors, &mut product, |value| value);
        assert!(product == expected);
    }
}
