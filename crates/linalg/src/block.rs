//! Several vectors stored row by row, so that one row fills the SIMD lanes.

use std::ops::{Deref, DerefMut};

const CACHE_LINE: usize = 64;

/// `W` vectors of equal length. No row straddles more cache lines than it must.
#[derive(Debug)]
pub struct Block<T, const W: usize> {
    storage: Vec<T>,
    offset: usize,
    rows: usize,
}

impl<T: Copy + Default, const W: usize> Block<T, W> {
    /// All zeros.
    pub fn zeros(rows: usize) -> Self {
        let slack = CACHE_LINE / size_of::<T>();
        let storage = vec![T::default(); rows * W + slack];
        Self { offset: storage.as_ptr().align_offset(CACHE_LINE).min(slack), storage, rows }
    }

    /// Each row computed from its index, in order.
    pub fn from_fn(rows: usize, mut row: impl FnMut(usize) -> [T; W]) -> Self {
        let mut block = Self::zeros(rows);
        block.iter_mut().enumerate().for_each(|(index, slot)| *slot = row(index));
        block
    }
}

impl<T: Copy + Default, const W: usize> Clone for Block<T, W> {
    fn clone(&self) -> Self {
        Self::from_fn(self.rows, |index| self[index])
    }
}

impl<T, const W: usize> Deref for Block<T, W> {
    type Target = [[T; W]];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        self.storage[self.offset..][..self.rows * W].as_chunks().0
    }
}

impl<T, const W: usize> DerefMut for Block<T, W> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.storage[self.offset..][..self.rows * W].as_chunks_mut().0
    }
}
