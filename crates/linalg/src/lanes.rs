//! Arithmetic on rows of a [`Block`](crate::Block), and the dispatch that turns it into SIMD.
//!
//! The kernels are plain loops over fixed-size arrays. Inlined into [`vectorised`], they are compiled once
//! for each of AVX-512, AVX2 and NEON. No operation is fused or reordered, so every instruction set gives the
//! same bits, and the checker's error bounds hold for all of them.

use std::ops::{Add, Mul};

use rayon::prelude::*;

use crate::Entry;

/// Jobs below this many multiply-adds stay on one thread, where waking another would cost more than it saves.
pub const PARALLEL_WORK: usize = 1 << 17;

/// Scattered reads from more memory than this miss the cache, and are worth a [`prefetch`].
pub const CACHE_BYTES: usize = 16 << 20;

/// Pieces per parallel job: enough to balance uneven rows, and fixed so that sums do not depend on threads.
pub(crate) const PIECES: usize = 64;

/// `f32` or `f64`.
pub trait Real:
    bytemuck::Pod + Default + Send + Sync + From<f32> + Add<Output = Self> + Mul<Output = Self>
{
}

impl Real for f32 {}
impl Real for f64 {}

/// Runs an `#[inline(always)]` closure with the widest instructions that this processor has.
#[inline(always)]
pub fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
}

/// Runs an `#[inline(always)]` kernel on consecutive pieces of `rows`, each with the index of its first row,
/// vectorised and, if `work` is worth it, in parallel. Returns the pieces' results in order.
#[inline(always)]
pub fn map_pieces<T: Send, R: Send>(
    rows: &mut [T],
    work: usize,
    kernel: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    let count = rows.len();
    map_uneven_pieces(rows, work, |piece| count * piece / PIECES, kernel)
}

/// The same where piece `k` of [`PIECES`] starts at the row `start(k)`.
#[inline(always)]
pub(crate) fn map_uneven_pieces<T: Send, R: Send>(
    mut rows: &mut [T],
    work: usize,
    start: impl Fn(usize) -> usize,
    kernel: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    let run = |(first, piece): (usize, &mut [T])| {
        vectorised(
            #[inline(always)]
            || kernel(first, piece),
        )
    };
    if work < PARALLEL_WORK {
        return vec![run((0, rows))];
    }
    let mut pieces: Vec<_> = (0..PIECES)
        .rev()
        .map(start)
        .filter_map(|first| Some((first, rows.split_off_mut(first..)?)))
        .collect();
    pieces.retain(|piece| !piece.1.is_empty());
    pieces.into_par_iter().rev().with_max_len(1).map(run).collect()
}

/// Asks for a row to be brought into the cache, so that many misses overlap. It changes no result.
#[inline(always)]
pub fn prefetch<T>(rows: &[T], row: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(rows.as_ptr().wrapping_add(row).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (rows, row);
}

/// `sum += factor · row`.
#[inline(always)]
pub fn add_scaled<T: Real, const W: usize>(sum: &mut [T; W], factor: T, row: &[T; W]) {
    // Reading everything before writing tells the compiler that the lanes are independent.
    let (mut result, row) = (*sum, *row);
    for lane in 0..W {
        result[lane] = result[lane] + factor * row[lane];
    }
    *sum = result;
}

/// `factor · row`.
#[inline(always)]
pub fn scaled<T: Real, const W: usize>(factor: T, row: &[T; W]) -> [T; W] {
    let mut result = *row;
    for lane in &mut result {
        *lane = factor * *lane;
    }
    result
}

/// The inner product of two rows whose width is a multiple of 8.
#[inline(always)]
pub fn dot<const W: usize>(left: &[f32; W], right: &[f32; W]) -> f32 {
    const { assert!(W.is_multiple_of(8)) };
    let mut sums = [0.0f32; 8];
    for (left, right) in left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0) {
        for lane in 0..8 {
            sums[lane] += left[lane] * right[lane];
        }
    }
    // The opaque copy stops the compiler from shaping the loop above after the narrow sum below.
    let [a, b, c, d, e, f, g, h] = std::hint::black_box(sums);
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// `Σ read(entry.value) · rows[entry.column]`: one row of a sparse product.
#[inline(always)]
pub fn combine<T: Real, const W: usize>(
    entries: &[Entry],
    rows: &[[T; W]],
    read: impl Fn(f32) -> f32,
) -> [T; W] {
    // Two sums, so that one addition need not wait for the one before.
    let (mut even, mut odd) = ([T::default(); W], [T::default(); W]);
    let (pairs, rest) = entries.as_chunks::<2>();
    for [first, second] in pairs {
        add_scaled(&mut even, read(first.value).into(), &rows[first.column as usize]);
        add_scaled(&mut odd, read(second.value).into(), &rows[second.column as usize]);
    }
    if let [last] = rest {
        add_scaled(&mut even, read(last.value).into(), &rows[last.column as usize]);
    }
    add_scaled(&mut even, 1.0.into(), &odd);
    even
}
