//! Several vectors stored row by row, so that one row fills the SIMD lanes.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::lanes::CACHE_BYTES;

const CACHE_LINE: usize = 64;

/// `W` vectors of equal length. No row straddles more cache lines than it must.
#[derive(Debug)]
pub struct Block<T, const W: usize> {
    storage: Storage<T>,
    rows: usize,
}

#[derive(Debug)]
enum Storage<T> {
    /// With the index of the first number, which starts a cache line.
    Heap(Vec<T>, usize),
    Pages(MmapMut),
}

/// Zeros on huge pages, where the system has them, so that a scattered read need not also look up its page.
fn huge_pages(bytes: usize) -> Option<MmapMut> {
    let pages = MmapMut::map_anon(bytes).ok()?;
    #[cfg(target_os = "linux")]
    pages.advise(memmap2::Advice::HugePage).ok()?;
    Some(pages)
}

impl<T: Pod, const W: usize> Block<T, W> {
    /// All zeros.
    pub fn zeros(rows: usize) -> Self {
        let bytes = rows * size_of::<[T; W]>();
        let pages = (bytes > CACHE_BYTES).then(|| huge_pages(bytes)).flatten();
        let storage = pages.map(Storage::Pages).unwrap_or_else(|| {
            let slack = CACHE_LINE / size_of::<T>();
            let numbers = vec![T::zeroed(); rows * W + slack];
            let offset = numbers.as_ptr().align_offset(CACHE_LINE).min(slack);
            Storage::Heap(numbers, offset)
        });
        Self { storage, rows }
    }

    /// Each row computed from its index, in order.
    pub fn from_fn(rows: usize, mut row: impl FnMut(usize) -> [T; W]) -> Self {
        let mut block = Self::zeros(rows);
        block.iter_mut().enumerate().for_each(|(index, slot)| *slot = row(index));
        block
    }
}

impl<T: Pod, const W: usize> Clone for Block<T, W> {
    fn clone(&self) -> Self {
        Self::from_fn(self.rows, |index| self[index])
    }
}

impl<T: Pod, const W: usize> Deref for Block<T, W> {
    type Target = [[T; W]];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        let numbers = match &self.storage {
            Storage::Heap(numbers, offset) => &numbers[*offset..],
            Storage::Pages(pages) => bytemuck::cast_slice(pages),
        };
        &numbers.as_chunks().0[..self.rows]
    }
}

impl<T: Pod, const W: usize> DerefMut for Block<T, W> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        let numbers = match &mut self.storage {
            Storage::Heap(numbers, offset) => &mut numbers[*offset..],
            Storage::Pages(pages) => bytemuck::cast_slice_mut(pages),
        };
        &mut numbers.as_chunks_mut().0[..self.rows]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_and_large_blocks_are_aligned_zeros() {
        for rows in [3, CACHE_BYTES / 24 + 1] {
            let mut block = Block::<f64, 3>::zeros(rows);
            assert_eq!((block.len(), block.as_ptr().addr() % CACHE_LINE), (rows, 0));
            block[rows - 1][2] = 5.0;
            assert_eq!(block.clone().as_flattened().iter().sum::<f64>(), 5.0);
        }
    }
}
