//! Which monomial each entry of a Gram matrix belongs to.
//!
//! Entry `(S, T)` belongs to the *class* `SΔT`. With the rows scaled by `d`, the matrix of the moments `y`
//! has the entries `d_S d_T y_{SΔT}`. Distinct classes share no entry, so the nearest such matrix to any
//! other is found by a weighted mean over each class. The diagonal, whose moment is always 1, is left to the
//! callers.
//!
//! Rows with the same largest variable form a *band*. Left of its diagonal block a band holds exactly the
//! classes whose largest variable is the band's. Those are numbered consecutively, so a band sums into a
//! short range that stays in cache and that no other thread touches.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;

use rayon::prelude::*;
use squarecert_linalg::{Deadline, Stopped};

use crate::Basis;
use crate::symmetric::{Symmetric, sum_over_pairs};

/// A pass over fewer rows than this stays on one thread.
const PARALLEL_ROWS: usize = 400;

/// Classes summed in single precision before the sum moves to double.
const BATCH: usize = 1024;

/// The classes of one basis.
pub(crate) struct Classes {
    pub basis: Basis,
    /// The factor `d` of each row.
    pub scales: Vec<f32>,
    /// The squared norm of each class's matrix, `Σ (d_S d_T)²` over both triangles.
    pub masses: Vec<f32>,
    /// The class of each entry below the diagonal, row after row.
    ids: Vec<u32>,
    bands: Vec<Band>,
    /// By largest variable: the class of each fingerprint.
    tables: Vec<Table>,
}

struct Band {
    rows: Range<usize>,
    /// The classes that first occur in these rows.
    classes: Range<usize>,
}

type Table = HashMap<u64, u32, BuildHasherDefault<Prehashed>>;

impl Classes {
    pub fn new(basis: Basis, deadline: &Deadline) -> Result<Self, Stopped> {
        let monomials = basis.monomials();
        let prints: Vec<u64> = monomials.iter().map(|monomial| fingerprint(monomial)).collect();
        let variables = monomials.last().and_then(|last| last.last()).map_or(0, |&top| top as usize + 1);
        let mut tables = vec![Table::default(); variables];
        let mut ids = Vec::with_capacity(start_of(basis.rows()));
        let (mut bands, mut count, mut first) = (vec![], 0u32, 0);
        for band in monomials.chunk_by(|left, right| left.last() == right.last()) {
            deadline.check()?;
            let (rows, first_class) = (first..first + band.len(), count as usize);
            for row in rows.clone() {
                for column in 0..row {
                    let top = largest_of_product(&monomials[row], &monomials[column]);
                    ids.push(*tables[top as usize].entry(prints[row] ^ prints[column]).or_insert_with(
                        || {
                            count += 1;
                            count - 1
                        },
                    ));
                }
            }
            first = rows.end;
            bands.push(Band { rows, classes: first_class..count as usize });
        }
        let scales = basis.scales();
        let mut masses = vec![0.0; count as usize];
        for (row, scale) in scales.iter().enumerate() {
            for (&id, other) in ids[start_of(row)..][..row].iter().zip(&scales) {
                masses[id as usize] += 2.0 * (scale * other).powi(2);
            }
        }
        Ok(Self { basis, scales, masses, ids, bands, tables })
    }

    pub fn count(&self) -> usize {
        self.masses.len()
    }

    /// The class of a monomial with increasing variables, if it is a product of two different rows.
    pub fn find(&self, monomial: &[u32]) -> Option<usize> {
        let table = self.tables.get(*monomial.last()? as usize)?;
        table.get(&fingerprint(monomial)).map(|&id| id as usize)
    }

    /// The entry of `moments` for a monomial with increasing variables; 0 if it has no class.
    pub fn moment(&self, moments: &[f32], monomial: &[u32]) -> f64 {
        self.find(monomial).map_or(f64::from(monomial.is_empty()), |class| f64::from(moments[class]))
    }

    /// The squared distance between the matrices of two lists of moments.
    pub fn squared_distance(&self, left: &[f32], right: &[f32]) -> f64 {
        let mut differences = [0.0; BATCH];
        let batches = left.chunks(BATCH).zip(right.chunks(BATCH)).zip(self.masses.chunks(BATCH));
        let sums = batches.map(|((left, right), masses)| {
            differences.iter_mut().zip(left).zip(right).for_each(|((difference, x), y)| *difference = x - y);
            f64::from(sum_over_pairs(&differences[..masses.len()], masses, |gap, mass| mass * gap * gap))
        });
        sums.sum()
    }

    /// Writes the matrix of `moments`.
    pub fn spread(&self, moments: &[f32], matrix: &mut Symmetric) {
        self.update_rows(matrix, moments, |_, row, spread| {
            row.copy_from_slice(spread);
            0.0
        });
    }

    /// Writes the moments whose matrix is nearest to `matrix`.
    pub fn average(&self, matrix: &Symmetric, means: &mut [f32]) {
        let add = |row: usize, columns: Range<usize>, sums: &mut [f32], first_class: usize| {
            let ids = &self.ids[start_of(row)..][columns.clone()];
            let (entries, scales) = (&matrix.row(row)[columns.clone()], &self.scales[columns]);
            scatter(ids, entries, scales, 2.0 * self.scales[row], |id, value| {
                sums[id - first_class] += value
            });
        };
        let mut rest = &mut *means;
        let shares: Vec<_> =
            self.bands.iter().map(|band| (band, rest.split_off_mut(..band.classes.len()))).collect();
        shares.into_par_iter().with_min_len(self.grain()).for_each(|(band, sums)| {
            let sums = sums.expect("the bands partition the classes");
            sums.fill(0.0);
            band.rows.clone().for_each(|row| add(row, 0..band.rows.start, sums, band.classes.start));
        });
        for band in &self.bands {
            band.rows.clone().for_each(|row| add(row, band.rows.start..row, means, 0));
        }
        means.iter_mut().zip(&self.masses).for_each(|(sum, mass)| *sum /= mass);
    }

    /// Calls `update(index, row, row of the moment matrix)` on each row up to the diagonal, and adds up what
    /// it returns.
    pub fn update_rows(
        &self,
        matrix: &mut Symmetric,
        moments: &[f32],
        update: impl Fn(usize, &mut [f32], &[f32]) -> f32 + Sync,
    ) -> f64 {
        let rows = matrix.entries.par_chunks_mut(matrix.order).enumerate().with_min_len(self.grain());
        let totals = rows.map_init(Vec::new, |spread, (row, entries)| {
            let (ids, own) = (&self.ids[start_of(row)..][..row], self.scales[row]);
            spread.clear();
            spread.extend(ids.iter().map(|&id| moments[id as usize]));
            spread.iter_mut().zip(&self.scales).for_each(|(moment, scale)| *moment *= own * scale);
            spread.push(own * own);
            f64::from(update(row, &mut entries[..=row], spread))
        });
        totals.collect::<Vec<_>>().iter().sum()
    }

    /// The fewest items that rayon may hand to a thread.
    fn grain(&self) -> usize {
        if self.basis.rows() < PARALLEL_ROWS { usize::MAX } else { 1 }
    }
}

/// Calls `add(id, factor · entry · scale)` along three slices.
#[inline(always)]
fn scatter(ids: &[u32], entries: &[f32], scales: &[f32], factor: f32, mut add: impl FnMut(usize, f32)) {
    let batches =
        ids.as_chunks::<8>().0.iter().zip(entries.as_chunks::<8>().0).zip(scales.as_chunks::<8>().0);
    // A whole batch is read before any of it is stored, so that no read waits for the address of a store.
    for ((&ids, entries), scales) in batches {
        let values: [f32; 8] = std::array::from_fn(|lane| factor * entries[lane] * scales[lane]);
        ids.into_iter().zip(values).for_each(|(id, value)| add(id as usize, value));
    }
    for place in ids.len() / 8 * 8..ids.len() {
        add(ids[place] as usize, factor * entries[place] * scales[place]);
    }
}

/// The number of entries below the diagonal and above `row`.
fn start_of(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}

/// The largest variable in which two different monomials differ.
#[inline]
fn largest_of_product(left: &[u32], right: &[u32]) -> u32 {
    let (mut left, mut right) = (left.iter().rev(), right.iter().rev());
    loop {
        match (left.next(), right.next()) {
            (Some(a), Some(b)) if a == b => {}
            (a, b) => return a.max(b).copied().unwrap_or(0),
        }
    }
}

/// The exclusive or of a SplitMix64 word per variable, so that a product's is that of its factors'. Two
/// classes of one band collide with probability 2⁻⁶⁴, which would weaken a certificate and never falsify a
/// bound.
fn fingerprint(monomial: &[u32]) -> u64 {
    monomial.iter().fold(0, |print, &variable| {
        let word = (u64::from(variable) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        print ^ word ^ word >> 31
    })
}

/// Uses a fingerprint as its own hash.
#[derive(Default)]
struct Prehashed(u64);

impl Hasher for Prehashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, print: u64) {
        self.0 = print;
    }
}
