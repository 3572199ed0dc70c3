//! Maximises `⟨M, VVᵀ⟩` over matrices `V` with unit rows, by coordinate ascent with momentum (the Mixing
//! method).
//!
//! At a maximum `MV = DV` with `d_i = ‖(MV)_i‖`, and if the rank is high enough then `D − M ⪰ 0`. So the same
//! solver gives the degree-2 bound, and the best weights for any other spectral matrix.

use std::ops::Range;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use squarecert_linalg::lanes::{add_scaled, combine, dot, map_pieces, scaled, vectorised};
use squarecert_linalg::{Block, Dense, Entry, LOOKAHEAD, MatRef, SparseMatrix};

use crate::schedule::cost;

/// The least rank, which fills one AVX-512 register.
pub const MIN_RANK: usize = 16;
/// The ranks that the kernels are compiled for.
const RANKS: [usize; 5] = [16, 32, 48, 64, 96];
/// The greatest of them.
pub const MAX_RANK: usize = 96;

/// Matrices with this many entries are swept by colour classes, in parallel.
const PARALLEL_ENTRIES: usize = 1 << 20;

/// Classes are formed among this many consecutive rows, so that a sweep still reads the matrix nearly in
/// order.
const WINDOW: usize = 1 << 14;

/// Evaluates `$body` with `$width` as a constant equal to the rank.
macro_rules! with_rank {
    ($rank:expr, $width:ident => $body:expr) => {
        with_rank!($rank, $width => $body, 16, 32, 48, 64, 96)
    };
    ($rank:expr, $width:ident => $body:expr, $($each:literal),+) => {
        match $rank {
            $($each => {
                const $width: usize = $each;
                $body
            })+
            rank => unreachable!("rank {rank} has no kernel"),
        }
    };
}

pub(crate) use with_rank;

/// The least rank with a kernel that has room for so many directions, or else the greatest.
pub fn rank_for(directions: usize) -> usize {
    RANKS.into_iter().find(|&rank| rank >= directions).unwrap_or(MAX_RANK)
}

/// One unit vector per row of a matrix.
#[derive(Clone)]
pub struct Vectors {
    rank: usize,
    storage: Block<f32, MIN_RANK>,
}

impl Vectors {
    /// Random directions. The rank is one that [`rank_for`] gives.
    pub fn random(rows: usize, rank: usize, rng: &mut impl Rng) -> Self {
        Self::from_fn(rows, rank, |_, vector| vector.fill_with(|| rng.random::<f32>() - 0.5))
    }

    /// Each vector is written by `fill` into zeros, and then normalised.
    pub fn from_fn(rows: usize, rank: usize, mut fill: impl FnMut(usize, &mut [f32])) -> Self {
        let mut storage = Block::zeros(rows * rank / MIN_RANK);
        for (row, vector) in storage.as_flattened_mut().chunks_exact_mut(rank).enumerate() {
            fill(row, vector);
            let scale = vector.iter().map(|x| x * x).sum::<f32>().sqrt().recip();
            vector.iter_mut().for_each(|x| *x *= scale);
        }
        Self { rank, storage }
    }

    /// A copy of this rank or a higher one, with noise of about this length so that an ascent can use every
    /// direction.
    pub fn shaken(&self, rank: usize, noise: f32, rng: &mut impl Rng) -> Self {
        let (width, rng) = (noise * (12.0 / rank as f32).sqrt(), &mut SmallRng::from_rng(rng));
        Self::from_fn(self.len(), rank, |row, vector| {
            vector[..self.rank].copy_from_slice(self.row(row));
            vector.iter_mut().for_each(|x| *x += width * (rng.random::<f32>() - 0.5));
        })
    }

    /// The same on their principal axes, at a rank that has `spare` directions beside those in which their
    /// squares add up to at least `faint`.
    pub fn refitted(&self, faint: f32, spare: usize) -> Self {
        let columns = MatRef::from_column_major_slice(self.flat(), self.rank, self.len());
        let Some(axes) = f32::symmetric_eigen(f32::product(columns, columns.transpose()).as_ref()) else {
            return self.clone();
        };
        let used = axes.values.iter().filter(|&&square| square >= faint).count();
        let (rank, turned) = (rank_for(used + spare), f32::product(axes.vectors.transpose(), columns));
        Self::from_fn(self.len(), rank, |row, vector| {
            vector.iter_mut().zip(turned.col(row).iter().rev()).for_each(|(slot, &x)| *slot = x);
        })
    }

    /// The mean square of each coordinate. They add up to 1.
    pub fn shares(&self) -> Vec<f32> {
        let mut shares = vec![0.0; self.rank];
        for vector in self.flat().chunks_exact(self.rank) {
            shares.iter_mut().zip(vector).for_each(|(share, x)| *share += x * x);
        }
        shares.into_iter().map(|share| share / self.len() as f32).collect()
    }

    /// The length of each vector.
    pub fn rank(&self) -> usize {
        self.rank
    }

    pub(crate) fn len(&self) -> usize {
        self.storage.len() * MIN_RANK / self.rank
    }

    /// One vector.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.storage.as_flattened()[row * self.rank..][..self.rank]
    }

    /// All rows, one after another.
    pub fn flat(&self) -> &[f32] {
        self.storage.as_flattened()
    }

    /// Becomes `start + length · direction`, with each vector normalised.
    pub fn step_from(&mut self, start: &Self, length: f32, direction: &[f32]) {
        with_rank!(self.rank, W => {
            let (start, direction) = (start.flat().as_chunks::<W>().0, direction.as_chunks::<W>().0);
            map_pieces(self.storage.as_flattened_mut().as_chunks_mut().0, 8 * start.len(), #[inline(always)] |first, piece| {
                for ((slot, &(mut vector)), direction) in piece.iter_mut().zip(&start[first..]).zip(&direction[first..]) {
                    add_scaled(&mut vector, length, direction);
                    *slot = scaled(dot(&vector, &vector).sqrt().recip(), &vector);
                }
            });
        });
    }

    /// The inner product of two vectors.
    pub fn inner(&self, a: usize, b: usize) -> f64 {
        self.along(a, self.row(b)).into()
    }

    /// The inner product of one with any other of the same rank.
    pub fn along(&self, row: usize, other: &[f32]) -> f32 {
        let (own, other) = (self.row(row).as_chunks::<MIN_RANK>().0, other.as_chunks::<MIN_RANK>().0);
        own.iter().zip(other).map(|(x, y)| dot(x, y)).sum()
    }

    /// Each vector's inner product with one random direction.
    pub fn project(&self, rng: &mut impl Rng) -> Vec<f64> {
        // A sum of uniform numbers is near enough to a Gaussian for rounding.
        let direction: Vec<f32> =
            (0..self.rank).map(|_| (0..4).map(|_| rng.random::<f32>() - 0.5).sum()).collect();
        (0..self.len())
            .map(|row| self.row(row).iter().zip(&direction).map(|(x, y)| x * y).sum::<f32>().into())
            .collect()
    }

    /// `‖(MV)_i‖` for each row, and `⟨M, VVᵀ⟩`.
    pub fn dual(&self, matrix: &SparseMatrix) -> (Vec<f64>, f64) {
        let mut norms = vec![0.0; self.len()];
        let values = with_rank!(self.rank, W => {
            let vectors = self.storage.as_flattened().as_chunks::<W>().0;
            matrix.map_rows(&mut norms, #[inline(always)] |first, piece| {
                let mut value = 0.0;
                for (row, norm) in (first..).zip(piece) {
                    matrix.prefetch_row(row + LOOKAHEAD, vectors);
                    let pull = pull_on(matrix.row(row), vectors);
                    *norm = f64::from(dot(&pull, &pull)).sqrt();
                    value += f64::from(dot(&pull, &vectors[row]));
                }
                value
            })
        });
        (norms, values.iter().sum())
    }
}

/// Sweeps over the rows of one matrix.
pub struct Mixer<'m> {
    matrix: &'m SparseMatrix,
    /// Sets of rows with no entry between them, which may therefore move at once. Empty for a sequential
    /// sweep.
    classes: Vec<Vec<u32>>,
}

impl<'m> Mixer<'m> {
    /// For a symmetric matrix without a diagonal.
    pub fn new(matrix: &'m SparseMatrix) -> Self {
        let parallel = rayon::current_num_threads() > 1 && matrix.entries().len() >= PARALLEL_ENTRIES;
        let windows = (0..matrix.rows()).step_by(WINDOW).filter(|_| parallel);
        let classes: Vec<_> =
            windows.flat_map(|top| colour_classes(matrix, top..matrix.rows().min(top + WINDOW))).collect();
        let large = classes.len() * PARALLEL_ENTRIES / 64 <= matrix.entries().len()
            && classes.len() * 16 <= matrix.rows();
        Self { matrix, classes: if large { classes } else { vec![] } }
    }

    /// About how long a sweep takes.
    pub fn sweep_seconds(&self, rank: usize) -> f64 {
        let seconds =
            cost::sweep_seconds(self.matrix.rows() as f64, self.matrix.entries().len() as f64, rank as f64);
        seconds / if self.classes.is_empty() { 1.0 } else { cost::speed_up() }
    }

    /// Moves every vector once. Returns the sum of `‖(MV)_i‖ − ⟨(MV)_i, v_i⟩` before the moves, which falls
    /// to zero.
    pub fn sweep(&self, vectors: &mut Vectors, momentum: f32) -> f64 {
        with_rank!(vectors.rank, W => {
            let vectors = vectors.storage.as_flattened_mut().as_chunks_mut::<W>().0;
            if self.classes.is_empty() { self.sweep_in_order(vectors, momentum) } else { self.sweep_by_class(vectors, momentum) }
        })
    }

    fn sweep_in_order<const W: usize>(&self, vectors: &mut [[f32; W]], momentum: f32) -> f64 {
        vectorised(
            #[inline(always)]
            || {
                let mut unrest = 0.0;
                for row in 0..vectors.len() {
                    self.matrix.prefetch_row(row + LOOKAHEAD, vectors);
                    vectors[row] = self.moved(row, vectors, momentum, &mut unrest);
                }
                unrest
            },
        )
    }

    fn sweep_by_class<const W: usize>(&self, vectors: &mut [[f32; W]], momentum: f32) -> f64 {
        let (mut moved, mut unrest) = (Block::<f32, W>::zeros(WINDOW), 0.0);
        for rows in &self.classes {
            let pieces = map_pieces(
                &mut moved[..rows.len()],
                MIN_RANK * rows.len() * self.matrix.entries().len() / self.matrix.rows(),
                #[inline(always)]
                |first, piece| {
                    let mut unrest = 0.0;
                    for (place, (slot, &row)) in (first..).zip(piece.iter_mut().zip(&rows[first..])) {
                        rows.get(place + LOOKAHEAD)
                            .into_iter()
                            .for_each(|&later| self.matrix.prefetch_row(later as usize, vectors));
                        *slot = self.moved(row as usize, vectors, momentum, &mut unrest);
                    }
                    unrest
                },
            );
            unrest += pieces.iter().sum::<f64>();
            rows.iter().zip(moved.iter()).for_each(|(&row, vector)| vectors[row as usize] = *vector);
        }
        unrest
    }

    /// The unit vector along `best + momentum · (best − old)`, where `best` is the row's best vector given
    /// the others.
    #[inline(always)]
    fn moved<const W: usize>(
        &self,
        row: usize,
        vectors: &[[f32; W]],
        momentum: f32,
        unrest: &mut f64,
    ) -> [f32; W] {
        let (pull, old) = (pull_on(self.matrix.row(row), vectors), vectors[row]);
        let (norm, along) = (dot(&pull, &pull).sqrt(), dot(&pull, &old));
        if norm < 1e-18 {
            return old;
        }
        // The same as `norm − along` near the maximum, where that difference is lost to rounding.
        let mut across = pull;
        add_scaled(&mut across, -norm, &old);
        *unrest += f64::from(dot(&across, &across) / (2.0 * norm));
        let scale = (norm / (norm + 2.0 * momentum * (1.0 + momentum) * (norm - along))).sqrt();
        let mut new = scaled((1.0 + momentum) * scale / norm, &pull);
        add_scaled(&mut new, -momentum * scale, &old);
        new
    }
}

/// One row of `MV`.
#[inline(always)]
pub fn pull_on<const W: usize>(entries: &[Entry], vectors: &[[f32; W]]) -> [f32; W] {
    if W <= 2 * MIN_RANK {
        return combine(entries, vectors, |value| value);
    }
    // One sum fills the registers, and the opaque copy keeps the compiler from shaping the loop after its users.
    let mut pull = [0.0; W];
    for entry in entries {
        add_scaled(&mut pull, entry.value, &vectors[entry.column as usize]);
    }
    std::hint::black_box(pull)
}

/// Greedy colouring of a range of rows, in order.
fn colour_classes(matrix: &SparseMatrix, rows: Range<usize>) -> Vec<Vec<u32>> {
    let (mut colours, mut classes, mut blocked_for): (Vec<usize>, Vec<Vec<u32>>, Vec<usize>) =
        Default::default();
    for row in rows.clone() {
        let earlier = matrix
            .row(row)
            .iter()
            .filter_map(|entry| colours.get((entry.column as usize).checked_sub(rows.start)?));
        earlier.for_each(|&colour| blocked_for[colour] = row);
        let colour = blocked_for.iter().position(|&blocked| blocked != row).unwrap_or_else(|| {
            classes.push(vec![]);
            blocked_for.push(row);
            classes.len() - 1
        });
        colours.push(colour);
        classes[colour].push(row as u32);
    }
    classes
}
