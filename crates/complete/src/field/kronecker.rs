//! Products of a Kronecker matrix `K₀ ⊗ K₁ ⊗ …` with sparse tensors, read at chosen cells.
//!
//! The result is dense, so it is made for sixteen slices of one *lead* mode at a time and then forgotten. The
//! lead mode's matrix is applied while the entries are scattered into such a slab, and the others by dense
//! products. A slab fits in cache, and slabs run in parallel.

use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use squarecert_linalg::lanes::{add_scaled, vectorised};
use squarecert_linalg::{Dense, Mat, MatMut, MatRef};

use crate::Entries;
use crate::vectors::{LANES, Lanes, Vectors};

/// Multiply-adds per parallel job: enough to pay for waking a thread.
const JOB_WORK: usize = 1 << 20;

/// Where a list of entries lies, seen from one lead mode.
pub(crate) struct Pattern {
    /// Each entry's index in the lead mode, and its cell within that slice.
    places: Vec<(u32, u32)>,
    /// For each slab, its entries and their positions in the finished slab.
    slabs: Vec<Vec<(u32, u32)>>,
}

impl Pattern {
    pub fn new(entries: &Entries, shape: &[usize], lead: usize) -> Self {
        let others = || (0..shape.len()).filter(|&mode| mode != lead);
        let cell = |tuple: &[u32]| others().fold(0, |cell, mode| cell * shape[mode] as u32 + tuple[mode]);
        let places: Vec<(u32, u32)> = entries.iter().map(|(tuple, _)| (tuple[lead], cell(tuple))).collect();
        let (cells, mut slabs) = (others().map(|mode| shape[mode] as u32).product::<u32>(), vec![]);
        slabs.resize(shape[lead].div_ceil(LANES), vec![]);
        for (entry, &(index, cell)) in places.iter().enumerate() {
            slabs[index as usize / LANES].push((entry as u32, index % LANES as u32 * cells + cell));
        }
        Self { places, slabs }
    }
}

/// A Kronecker product of square matrices, in single precision.
pub(crate) struct Kronecker {
    /// For each slab, its sixteen rows of the lead mode's matrix, column by column.
    lead: Vec<Vectors>,
    lead_size: usize,
    others: Vec<Mat<f32>>,
    /// The cells in one slice.
    cells: usize,
}

/// The numbers in single precision.
pub(crate) fn singles(numbers: &[f64]) -> Vec<f32> {
    numbers.iter().map(|&number| number as f32).collect()
}

/// The multiply-adds of one product, or `None` if they overflow.
pub(crate) fn product_work(shape: &[usize], entries: usize, lead: usize) -> Option<usize> {
    let others = || (0..shape.len()).filter(|&mode| mode != lead).map(|mode| shape[mode]);
    let per_slice =
        others().try_fold(others().sum::<usize>(), usize::checked_mul)?.checked_add(4 * entries)?;
    per_slice.checked_mul(shape[lead].next_multiple_of(LANES))
}

impl Kronecker {
    pub fn new(matrices: &[Mat<f64>], lead: usize) -> Self {
        let (first, lead_size) = (&matrices[lead], matrices[lead].nrows());
        let element =
            |row: usize, column: usize| if row < lead_size { first[(row, column)] as f32 } else { 0.0 };
        let slab = |start: usize| {
            Vectors::from_fn(lead_size, |column| std::array::from_fn(|lane| element(start + lane, column)))
        };
        let single =
            |matrix: &Mat<f64>| Mat::from_fn(matrix.nrows(), matrix.ncols(), |a, b| matrix[(a, b)] as f32);
        let others: Vec<Mat<f32>> =
            (0..matrices.len()).filter(|&mode| mode != lead).map(|mode| single(&matrices[mode])).collect();
        let cells = others.iter().map(Mat::nrows).product();
        Self { lead: (0..lead_size).step_by(LANES).map(slab).collect(), lead_size, others, cells }
    }

    /// Adds to `sums`, at the entries of `targets`, the product with the tensor that has `values` at
    /// `sources`.
    pub fn add_product(&self, sources: &Pattern, values: &[f32], targets: &Pattern, sums: &mut [f64]) {
        self.gather(targets, sums, |columns, slab| {
            vectorised(
                #[inline(always)]
                || {
                    for (&(index, cell), &value) in sources.places.iter().zip(values) {
                        add_scaled(&mut slab[cell as usize], value, &columns[index as usize]);
                    }
                },
            )
        });
    }

    /// The same for the tensor of random signs that `seed` names. With Cholesky factors, that samples a
    /// field.
    pub fn add_noise(&self, seed: u64, targets: &Pattern, sums: &mut [f64]) {
        self.gather(targets, sums, |columns, slab| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            for sum in slab {
                for columns in columns.chunks(64) {
                    let signs = rng.next_u64();
                    let sign = |bit: usize| (signs >> bit & 1) as f32 * 2.0 - 1.0;
                    columns.iter().enumerate().for_each(|(bit, column)| add_scaled(sum, sign(bit), column));
                }
            }
        });
    }

    /// The mean over `vectors` of the derivative of `vᵀKv` by the lead mode's matrix.
    pub fn lead_derivative(&self, pattern: &Pattern, vectors: &[Vec<f32>]) -> Mat<f64> {
        let block = |number: usize| {
            let mut sums = Vectors::zeros(self.lead_size);
            for values in vectors {
                let slab = self.slab(|slab| {
                    for &(entry, position) in &pattern.slabs[number] {
                        slab[position as usize % self.cells][position as usize / self.cells] =
                            values[entry as usize];
                    }
                });
                let by_slice = slab.as_flattened();
                let by_cell = Vectors::from_fn(self.cells, |cell| {
                    std::array::from_fn(|lane| by_slice[lane * self.cells + cell])
                });
                for (&(index, cell), &value) in pattern.places.iter().zip(values) {
                    add_scaled(&mut sums[index as usize], value, &by_cell[cell as usize]);
                }
            }
            sums
        };
        let blocks: Vec<Vectors> = self.slab_numbers().map(block).collect();
        let element = |a: usize, b: usize| f64::from(blocks[a / LANES][b][a % LANES]);
        Mat::from_fn(self.lead_size, self.lead_size, |a, b| {
            (element(a, b) + element(b, a)) / (2 * vectors.len()) as f64
        })
    }

    fn slab_numbers(&self) -> impl IndexedParallelIterator<Item = usize> {
        let work = LANES * self.cells * self.others.iter().map(Mat::nrows).sum::<usize>();
        (0..self.lead.len()).into_par_iter().with_min_len(JOB_WORK.div_ceil(work))
    }

    fn gather(&self, targets: &Pattern, sums: &mut [f64], scatter: impl Fn(&[Lanes], &mut [Lanes]) + Sync) {
        let read = |number: usize| {
            if targets.slabs[number].is_empty() {
                return vec![];
            }
            let slab = self.slab(|slab| scatter(&self.lead[number], slab));
            let slab = slab.as_flattened();
            targets.slabs[number].iter().map(|&(_, position)| slab[position as usize]).collect()
        };
        for (entries, values) in
            targets.slabs.iter().zip(self.slab_numbers().map(read).collect::<Vec<Vec<f32>>>())
        {
            entries
                .iter()
                .zip(values)
                .for_each(|(&(entry, _), value)| sums[entry as usize] += f64::from(value));
        }
    }

    /// Fills a slab, cell by cell, and applies the other modes' matrices. The result is slice by slice.
    fn slab(&self, fill: impl FnOnce(&mut [Lanes])) -> Vectors {
        let (mut slab, mut next) = (Vectors::zeros(self.cells), Vectors::zeros(self.cells));
        fill(&mut slab);
        // Each product moves the slowest-varying mode to the fastest place, so the next mode is ready for its
        // own.
        for matrix in &self.others {
            let (size, rest) = (matrix.nrows(), LANES * self.cells / matrix.nrows());
            let product = MatMut::from_column_major_slice_mut(next.as_flattened_mut(), size, rest);
            f32::multiply(
                product,
                matrix.as_ref(),
                MatRef::from_row_major_slice(slab.as_flattened(), size, rest),
                1.0,
            );
            std::mem::swap(&mut slab, &mut next);
        }
        slab
    }
}
