//! Matrices in compressed rows.

use std::convert::Infallible;

use rayon::prelude::*;

use crate::lanes::{CACHE_BYTES, PIECES, Real, combine, map_uneven_pieces, prefetch};

/// How many rows ahead a product prefetches.
pub const LOOKAHEAD: usize = 4;

/// The most entries of a row that are prefetched. Along a longer one the processor overlaps the misses by
/// itself.
const PREFETCHED: usize = 64;

/// Past this many threads, listing every entry on each of them is all that filling a matrix still costs.
const MOST_FILLERS: usize = 8;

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

/// Receives the entries of a [`SparseMatrix`] in any order, and keeps those of its own rows.
pub struct Filler<'m, T> {
    first_row: usize,
    /// For each of its rows: where the next entry goes.
    next: Vec<usize>,
    entries: &'m mut [Entry<T>],
}

impl<T> Filler<'_, T> {
    /// Appends an entry to a row.
    #[inline(always)]
    pub fn push(&mut self, row: usize, column: u32, value: T) {
        if let Some(next) = self.next.get_mut(row.wrapping_sub(self.first_row)) {
            self.entries[*next] = Entry { column, value };
            *next += 1;
        }
    }
}

impl<T: Copy + Default + Send + Sync> SparseMatrix<T> {
    /// From the length of each row, and a function that pushes all entries. On a large matrix each thread
    /// runs it for a part of the rows, since scattered writes cost far more than listing the entries. Panics
    /// if a length is wrong.
    pub fn fill<E: Send>(
        row_lengths: impl IntoIterator<Item = usize>,
        push_all: impl Fn(&mut Filler<'_, T>) -> Result<(), E> + Sync,
    ) -> Result<Self, E> {
        let mut starts = vec![0];
        row_lengths.into_iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
        let (rows, total) = (starts.len() - 1, starts[starts.len() - 1]);
        let parts = (size_of::<Entry<T>>() * total / CACHE_BYTES)
            .clamp(1, rayon::current_num_threads().min(MOST_FILLERS));
        let mut entries = Vec::with_capacity(total);
        entries.par_extend(rayon::iter::repeat_n(Entry::default(), total).with_min_len(total / parts));
        let (mut rest, mut first_row, mut fillers) = (&mut entries[..], 0, vec![]);
        for parts_left in (1..=parts).rev() {
            let end_row = first_row + (rows - first_row) / parts_left;
            let ends = &starts[first_row..=end_row];
            let own = rest.split_off_mut(..starts[end_row] - ends[0]).expect("the rows hold the entries");
            let next = ends[..ends.len() - 1].iter().map(|start| start - ends[0]).collect();
            fillers.push((Filler { first_row, next, entries: own }, ends));
            first_row = end_row;
        }
        fillers.into_par_iter().try_for_each(|(mut filler, ends)| {
            push_all(&mut filler)?;
            let complete = filler.next.iter().zip(&ends[1..]).all(|(next, end)| next + ends[0] == *end);
            assert!(complete, "row lengths differ from those announced");
            Ok(())
        })?;
        Ok(Self { starts, entries })
    }

    /// From `(row, column, value)`. Each row keeps the order of its entries.
    pub fn from_entries(rows: usize, entries: impl Iterator<Item = (usize, u32, T)> + Clone + Sync) -> Self {
        let mut lengths = vec![0; rows];
        entries.clone().for_each(|(row, ..)| lengths[row] += 1);
        let Ok(matrix) = Self::fill::<Infallible>(lengths, |filler| {
            entries.clone().for_each(|(row, column, value)| filler.push(row, column, value));
            Ok(())
        });
        matrix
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

    /// Its memory.
    pub fn bytes(&self) -> f64 {
        (size_of_val(&self.starts[..]) + size_of_val(&self.entries[..])) as f64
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
    /// Starts to fetch what a row, if it exists, will read from `vectors`, if they are too many for the
    /// cache.
    #[inline(always)]
    pub fn prefetch_row<T>(&self, row: usize, vectors: &[T]) {
        if size_of_val(vectors) > CACHE_BYTES && row < self.rows() {
            self.row(row).iter().take(PREFETCHED).for_each(|entry| prefetch(vectors, entry.column as usize));
        }
    }

    /// [`map_pieces`](crate::lanes::map_pieces) on one item per row, in pieces of about as many entries each.
    #[inline(always)]
    pub fn map_rows<T: Send, R: Send>(
        &self,
        rows: &mut [T],
        kernel: impl Fn(usize, &mut [T]) -> R + Sync,
    ) -> Vec<R> {
        let start =
            |piece: usize| self.starts.partition_point(|&start| start * PIECES < piece * self.entries.len());
        map_uneven_pieces(rows, self.entries.len() + self.rows(), start, kernel)
    }

    /// `product = M · vectors`, where each stored value of `M` first goes through `read`.
    pub fn multiply<T: Real, const W: usize>(
        &self,
        vectors: &[[T; W]],
        product: &mut [[T; W]],
        read: impl Fn(f32) -> f32 + Copy + Sync,
    ) {
        self.map_rows(
            product,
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
