//! The cubic part of the [operator form](super::pairs): `X ↦ Σ (s_i / 2) A_i X A_i`, below the diagonal.
//!
//! A *slice* is a non-empty row of some `A_i`. Row `c` of the result takes each slice of `c` with the earlier
//! slices of the same `A_i`. On a large problem each of their entries reads a cache line of its own from `X`.

use std::ops::Range;

use squarecert_linalg::lanes::{CACHE_BYTES, add_scaled, combine, prefetch};
use squarecert_linalg::{Entry, SparseMatrix};

use super::cauchy_schwarz::Quotients;

/// Slices this long on average are summed in registers. Shorter ones would spend more on mispredicted loop
/// ends.
const LONG_SLICE: usize = 10;

/// Entries per cache line.
const LINE: usize = 8;

pub struct Sandwich {
    /// The slices of every `A_i`, in order.
    slices: SparseMatrix,
    /// For each of their entries: its row in its `A_i`.
    entry_rows: Vec<u32>,
    /// For each variable, its slices.
    visits: Vec<Vec<Visit>>,
}

/// A slice, and all that is needed to reach the earlier ones without waiting for memory.
#[derive(Clone)]
struct Visit {
    earlier_slices: Range<usize>,
    earlier_entries: Range<usize>,
    length: usize,
    half_pivot: f32,
}

impl Sandwich {
    pub fn new(quotients: &Quotients, universe: usize) -> Self {
        let (mut sorted, mut owners, mut count, mut visits) = (vec![], vec![], 0, vec![vec![]; universe]);
        for (pivot, shares) in quotients.iter() {
            let (first_entry, first_slice) = (sorted.len(), count);
            for share in shares {
                let mut ends = share.variables();
                let (Some(a), Some(b)) = (ends.next(), ends.next()) else {
                    unreachable!("the terms are cubic")
                };
                sorted.extend([(a, b, share.coefficient), (b, a, share.coefficient)]);
            }
            sorted[first_entry..].sort_unstable_by_key(|&(row, column, _)| (row, column));
            for slice in sorted[first_entry..].chunk_by(|x, y| x.0 == y.0) {
                visits[slice[0].0 as usize].push(Visit {
                    earlier_slices: first_slice..count,
                    earlier_entries: first_entry..owners.len(),
                    length: slice.len(),
                    half_pivot: 0.5 * pivot,
                });
                owners.extend(std::iter::repeat_n(count, slice.len()));
                count += 1;
            }
        }
        let entries = owners.iter().zip(&sorted).map(|(&slice, &(_, column, value))| (slice, column, value));
        let entry_rows = sorted.iter().map(|entry| entry.0).collect();
        Self { slices: SparseMatrix::from_entries(count, entries), entry_rows, visits }
    }

    /// At least the memory that [`new`](Self::new) takes.
    pub fn bytes_for(quotients: &Quotients, universe: usize) -> f64 {
        let entries = 2.0 * quotients.term_count() as f64;
        32.0 * entries + (2 * size_of::<Visit>() + 24) as f64 * entries.min((universe as f64).powi(2))
    }

    pub fn bytes(&self) -> f64 {
        let visits: usize = self.visits.iter().map(Vec::capacity).sum();
        self.slices.bytes() + (size_of_val(&self.entry_rows[..]) + size_of::<Visit>() * visits) as f64
    }

    pub fn work(&self) -> f64 {
        self.visits.iter().flatten().map(|visit| visit.earlier_entries.len() as f64).sum()
    }

    /// The most roundings between an input and an output.
    pub fn longest_sum(&self) -> usize {
        let (visits, longest) =
            (self.visits.iter().map(Vec::len).max().unwrap_or(0), self.slices.longest_row());
        (visits * longest + 2) * longest
    }

    /// Adds what each entry of row `c` of `X` gives to itself.
    pub fn add_diagonal_row(&self, c: usize, diagonal: &mut [f64]) {
        for visit in &self.visits[c] {
            for entry in self.own(visit).iter().filter(|entry| (entry.column as usize) < c) {
                diagonal[entry.column as usize] += f64::from(visit.half_pivot * entry.value * entry.value);
            }
        }
    }

    /// Adds row `c` of the result. `mixed` is scratch for one row of `X`.
    #[inline(always)]
    pub fn add_row<const W: usize>(
        &self,
        c: usize,
        square: &[[f64; W]],
        mixed: &mut [[f64; W]],
        output: &mut [[f64; W]],
        read: impl Fn(f32) -> f32 + Copy,
    ) {
        let n = self.visits.len();
        let row = |entry: &Entry| &square[entry.column as usize * n..][..n];
        for (position, visit) in self.visits[c].iter().enumerate() {
            let (own, half_pivot) = (self.own(visit), f64::from(read(visit.half_pivot)));
            // Row c of A_i X is a mix of rows of X. Forming it pays once it saves more than it costs.
            if (own.len() - 1) * visit.earlier_slices.len() * 4 > n {
                mixed.fill([0.0; W]);
                for entry in own {
                    let value = f64::from(read(entry.value));
                    mixed.iter_mut().zip(row(entry)).for_each(|(sum, x)| add_scaled(sum, value, x));
                }
                self.add_earlier(visit, half_pivot, mixed, output, read);
                continue;
            }
            if let (true, [next, after, ..]) =
                (size_of_val(square) > CACHE_BYTES, &self.visits[c][position + 1..])
            {
                self.prefetch(next, row(&self.own(next)[0]), after);
            }
            for entry in own {
                self.add_earlier(visit, half_pivot * f64::from(read(entry.value)), row(entry), output, read);
            }
        }
    }

    #[inline(always)]
    fn own(&self, visit: &Visit) -> &[Entry] {
        &self.slices.entries()[visit.earlier_entries.end..][..visit.length]
    }

    /// Starts to fetch the entries of the visit after the next, and what the next one reads from `source`.
    #[inline(always)]
    fn prefetch<T>(&self, next: &Visit, source: &[T], after: &Visit) {
        for place in (after.earlier_entries.start..after.earlier_entries.end + LINE).step_by(LINE) {
            prefetch(self.slices.entries(), place);
            prefetch(&self.entry_rows, place);
        }
        self.slices.entries()[next.earlier_entries.clone()]
            .iter()
            .for_each(|entry| prefetch(source, entry.column as usize));
    }

    #[inline(always)]
    fn add_earlier<const W: usize>(
        &self,
        visit: &Visit,
        factor: f64,
        source: &[[f64; W]],
        output: &mut [[f64; W]],
        read: impl Fn(f32) -> f32 + Copy,
    ) {
        let span = visit.earlier_entries.clone();
        if span.len() < LONG_SLICE * visit.earlier_slices.len() {
            for (entry, &row) in self.slices.entries()[span.clone()].iter().zip(&self.entry_rows[span]) {
                let value = factor * f64::from(read(entry.value));
                add_scaled(&mut output[row as usize], value, &source[entry.column as usize]);
            }
            return;
        }
        for slice in visit.earlier_slices.clone() {
            let sum = combine(self.slices.row(slice), source, read);
            add_scaled(&mut output[self.entry_rows[self.slices.start(slice)] as usize], factor, &sum);
        }
    }
}
