//! Follows the top eigenvectors of a matrix that changes a little at a time.
//!
//! The moment matrix has low rank, so its projection needs only the top of the spectrum. Each call multiplies
//! the vectors of the last call by the new matrix once, rotates them to Ritz vectors, and takes one step of a
//! Chebyshev filter. The vectors converge together with the matrix, at a small part of the cost of a
//! decomposition.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use squarecert_linalg::{Dense, Mat, MatRef};

use crate::symmetric::Symmetric;

/// The rank expected at first, as a share of the order. Missing eigenvectors take dozens of steps to find.
const FIRST_SHARE: f64 = 0.08;

/// Past this share of the order, a full decomposition is as cheap as following the vectors.
const WIDE_SHARE: f64 = 0.5;

/// Eigenvalues this close below the level, as a share of the spectrum's depth, are followed too.
const NEARNESS: f32 = 0.012;

/// Spare vectors, as a factor and a count. They open the spectral gap on which convergence depends.
const MARGIN_FACTOR: f64 = 1.08;
const MARGIN_COLUMNS: usize = 16;

/// A random column takes about this many steps to become an eigenvector, so it is added that far ahead of
/// need.
const LEAD_STEPS: f64 = 20.0;

/// The subspace sheds at most one part in this many per step, because the rank often comes back.
const SHRINKING_STEPS: usize = 50;

/// Allows for the power iteration's underestimate of the depth.
const DEPTH_SAFETY: f32 = 1.1;

/// Eigenpairs near the top of a spectrum.
pub(crate) struct Subspace {
    /// Decreasing.
    pub values: Vec<f32>,
    /// Orthonormal columns: one per value, then any that were added since.
    vectors: Mat<f32>,
    /// The vectors of the step before, under the same change of columns.
    previous: Mat<f32>,
    /// How many eigenpairs are wanted; the other vectors are a margin.
    rank: usize,
    /// A moving average of the rank, which tells how fast it rises.
    trailing_rank: f64,
    /// A power iteration's estimate of the lowest eigenvector, whose eigenvalue limits the step.
    probe: Vec<f32>,
    /// How far the spectrum reaches below the subspace.
    depth: f32,
    rng: ChaCha8Rng,
}

impl Subspace {
    /// Random vectors, which [`follow`](Self::follow) needs several calls to turn into eigenvectors.
    pub fn new(order: usize) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let probe = (0..order).map(|_| rng.random_range(-1.0..1.0)).collect();
        let mut subspace = Self {
            values: vec![],
            vectors: Mat::zeros(order, 0),
            previous: Mat::zeros(order, 0),
            rank: 0,
            trailing_rank: 0.0,
            probe,
            depth: 0.0,
            rng,
        };
        subspace.fit_rank((FIRST_SHARE * order as f64) as usize);
        subspace
    }

    pub fn vectors(&self) -> MatRef<'_, f32> {
        self.vectors.as_ref()
    }

    /// Whether so much of the spectrum is wanted that a full decomposition is cheaper.
    pub fn is_wide(&self) -> bool {
        self.vectors.ncols() as f64 > WIDE_SHARE * self.vectors.nrows() as f64
    }

    /// Keeps enough vectors for the eigenvalues above `level`, those that could soon rise past it, and a
    /// margin.
    pub fn cover(&mut self, level: f32) {
        let near = level - NEARNESS * self.depth;
        self.fit_rank(self.values.partition_point(|&value| value > near));
    }

    fn fit_rank(&mut self, rank: usize) {
        self.trailing_rank += (rank as f64 - self.trailing_rank) / LEAD_STEPS;
        let expected_rise = (rank as f64 - self.trailing_rank).max(0.0);
        let (order, width) = (self.vectors.nrows(), self.vectors.ncols());
        let wanted = order.min((MARGIN_FACTOR * rank as f64 + expected_rise) as usize + MARGIN_COLUMNS);
        self.rank = rank;
        if wanted > width {
            self.resize(wanted);
            if !self.is_wide() {
                self.orthonormalise();
            }
        } else {
            self.resize(wanted.max(if width == order { 0 } else { width - width.div_ceil(SHRINKING_STEPS) }));
        }
    }

    /// Drops the last columns, or adds random ones.
    fn resize(&mut self, width: usize) {
        let (order, rng) = (self.vectors.nrows(), &mut self.rng);
        self.vectors.resize_with(order, width, |_, _| rng.random_range(-1.0..1.0));
        self.previous.resize_with(order, width, |_, _| 0.0);
    }

    /// Moves on to the eigenpairs of `matrix`. `None` if it is not finite.
    pub fn follow(&mut self, matrix: &mut Symmetric) -> Option<()> {
        if self.is_wide() {
            (self.values, self.vectors) = decreasing_eigenpairs(matrix.lower())?;
            self.previous.truncate(matrix.order, 0);
            self.depth = self.values[matrix.order / 2] - self.values[matrix.order - 1];
            return Some(());
        }
        let (order, width) = (self.vectors.nrows(), self.vectors.ncols());
        self.vectors.resize_with(order, width + 1, |row, _| self.probe[row]);
        let images = matrix.times(self.vectors.as_ref());
        self.vectors.truncate(order, width);
        let rotation;
        (self.values, rotation) = decreasing_eigenpairs(self.compress(images.get(.., ..width)).as_ref())?;
        // The last quarter of the margin holds columns that are new, or that the lowest eigenvalues have
        // caught.
        let floor = self.values[width - 1 - (width - 1).saturating_sub(self.rank) / 4];
        self.depth = self.advance_probe(images.col_as_slice(width), floor);
        let radius = 0.5 * DEPTH_SAFETY * self.depth;

        // The Chebyshev recurrence for the interval of the unwanted eigenvalues: (A − centre)·V − β·previous.
        let (centre, momentum) = (floor - radius, radius * radius / 4.0);
        let mut next = images;
        next.truncate(order, width);
        for column in 0..width {
            let sources = self.vectors.col_as_slice(column).iter().zip(self.previous.col_as_slice(column));
            for (image, (current, previous)) in next.col_as_slice_mut(column).iter_mut().zip(sources) {
                *image -= centre * current + momentum * previous;
            }
        }
        let growth: Vec<f32> = self.values.iter().map(|value| (value - centre).max(radius)).collect();
        let rotation = Mat::from_fn(width, width, |i, j| rotation[(i, j)] / growth[j]);
        f32::multiply(self.previous.as_mut(), self.vectors.as_ref(), rotation.as_ref(), 1.0);
        f32::multiply(self.vectors.as_mut(), next.as_ref(), rotation.as_ref(), 1.0);
        self.orthonormalise();
        Some(())
    }

    /// The largest eigenvalue of another matrix within this subspace, which is at most its true largest.
    pub fn largest_within(&self, matrix: &mut Symmetric) -> Option<f32> {
        if self.is_wide() {
            return f32::symmetric_eigen(matrix.lower())?.values.pop();
        }
        let images = matrix.times(self.vectors.as_ref());
        f32::symmetric_eigen(self.compress(images.as_ref()).as_ref())?.values.pop()
    }

    /// The lower triangle of `Vᵀ · block`.
    fn compress(&self, block: MatRef<'_, f32>) -> Mat<f32> {
        let mut small = Mat::zeros(block.ncols(), block.ncols());
        f32::multiply_lower(small.as_mut(), self.vectors.transpose(), block);
        small
    }

    /// One power step on `A − floor` outside the subspace. Returns how far the spectrum reaches below
    /// `floor`.
    fn advance_probe(&mut self, image: &[f32], floor: f32) -> f32 {
        let mut next = Mat::from_fn(image.len(), 1, |row, _| image[row] - floor * self.probe[row]);
        let inside = f32::product(self.vectors.transpose(), next.as_ref());
        f32::multiply_add(next.as_mut(), self.vectors.as_ref(), inside.as_ref(), -1.0);
        let norm = |vector: &[f32]| vector.iter().map(|x| x * x).sum::<f32>().sqrt();
        let (before, after) = (norm(&self.probe), norm(next.col_as_slice(0)));
        if after > 0.0 {
            self.probe = next.col_as_slice(0).iter().map(|x| x / after).collect();
        }
        (after / before).max(1e-3 * (self.values[0] - floor)).max(1e-6)
    }

    /// Gram–Schmidt in column order, by Cholesky. Columns that have become dependent are drawn afresh.
    fn orthonormalise(&mut self) {
        let width = self.vectors.ncols();
        let mut kept = width;
        loop {
            let mut gram = self.compress(self.vectors.as_ref());
            if f32::cholesky(gram.as_mut()) {
                f32::solve_lower(gram.as_ref(), self.previous.as_mut().transpose_mut());
                return f32::solve_lower(gram.as_ref(), self.vectors.as_mut().transpose_mut());
            }
            kept /= 2;
            self.resize(kept);
            self.resize(width);
        }
    }
}

fn decreasing_eigenpairs(lower: MatRef<'_, f32>) -> Option<(Vec<f32>, Mat<f32>)> {
    let mut eigen = f32::symmetric_eigen(lower)?;
    eigen.values.reverse();
    Some((eigen.values, eigen.vectors.reverse_cols().to_owned()))
}
