//! How the slices of one mode covary, and the updates that raise the likelihood of the data.
//!
//! Both updates compare two derivatives by this matrix `K`: *seen*, that of the quadratic form of the data,
//! and *expected*, that of data drawn from the model. At the maximum of the likelihood the two agree.

use squarecert_linalg::{Dense, Mat, MatRef};

use crate::numbers::dot;

/// An update goes this far, as an exponent, towards making seen and expected agree. Larger steps oscillate.
pub(crate) const STEP: f64 = 0.7;

/// The smooth shapes have length scales from 2 slices upwards, this factor apart.
const LENGTH_RATIO: f64 = 3.0;

/// Each shape is credited with this many degrees of freedom, so that scarce data cannot rule one out.
const SHAPE_PRIOR: f64 = 0.2;

/// A free matrix is drawn to the mixture as by this many whole fibres, plus so many for each slice. Fewer
/// would follow the data more closely, and overfit sooner.
const PRIOR_FIBRES: (f64, f64) = (8.0, 0.3);

/// Added to the diagonal, relative to its mean, so that the matrix always has a Cholesky factor.
const JITTER: f64 = 1e-7;

/// The covariance of one mode's slices.
#[derive(Clone, Debug)]
pub(crate) struct Covariance {
    /// Correlation by distance for each simple shape: all slices alike, all unrelated, and several smooth
    /// ones.
    shapes: Vec<Vec<f64>>,
    weights: Vec<f64>,
    /// The mixture of the shapes, or a free matrix that is drawn towards it.
    pub matrix: Mat<f64>,
}

impl Covariance {
    /// A mixture of variance 1: half of it common to all slices, a quarter their own, and a quarter smooth.
    pub fn new(size: usize) -> Self {
        let by_distance = |correlation: &dyn Fn(f64) -> f64| {
            (0..size).map(|distance| correlation(distance as f64)).collect()
        };
        let mut shapes: Vec<Vec<f64>> =
            vec![by_distance(&|_| 1.0), by_distance(&|distance| f64::from(distance == 0.0))];
        for length in std::iter::successors(Some(2.0), |length| Some(LENGTH_RATIO * length))
            .take_while(|&l| l < 1.5 * size as f64)
        {
            // Matérn's correlation of smoothness 3/2.
            let rate = 3f64.sqrt() / length;
            shapes.push(by_distance(&|distance| (1.0 + rate * distance) * (-rate * distance).exp()));
        }
        let mut weights = vec![0.5 / (shapes.len() - 2).max(1) as f64; shapes.len()];
        weights[..2].copy_from_slice(&[1.0, 0.5]);
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        let mut covariance = Self { shapes, weights, matrix: Mat::zeros(size, size) };
        covariance.matrix = covariance.mixture();
        covariance
    }

    fn mixture(&self) -> Mat<f64> {
        let size = self.matrix.nrows();
        let at = |distance: usize| {
            self.shapes.iter().zip(&self.weights).map(|(shape, weight)| weight * shape[distance]).sum()
        };
        let by_distance: Vec<f64> = (0..size).map(at).collect();
        Mat::from_fn(size, size, |a, b| by_distance[a.abs_diff(b)])
    }

    /// The lower triangular `L` with `LLᵀ = K`, or `None` if the updates have broken down.
    pub fn root(&self) -> Option<Mat<f64>> {
        let (size, mut root) = (self.matrix.nrows(), self.matrix.clone());
        let jitter = JITTER * trace(root.as_ref()) / size as f64;
        (0..size).for_each(|a| root[(a, a)] += jitter);
        f64::cholesky(root.as_mut())
            .then(|| Mat::from_fn(size, size, |a, b| if a >= b { root[(a, b)] } else { 0.0 }))
    }

    /// Updates the weights of the shapes. All `order` modes see the same error of scale, and share its
    /// correction.
    pub fn update_mixture(&mut self, seen: &Mat<f64>, expected: &Mat<f64>, order: usize) {
        let explained = |derivative: &Mat<f64>| {
            let mut by_distance = vec![0.0; derivative.nrows()];
            for b in 0..derivative.ncols() {
                derivative
                    .col_as_slice(b)
                    .iter()
                    .enumerate()
                    .for_each(|(a, element)| by_distance[a.abs_diff(b)] += element);
            }
            let shares = self.shapes.iter().zip(&self.weights);
            shares.map(|(shape, weight)| (weight * dot(shape, &by_distance)).max(0.0)).collect::<Vec<f64>>()
        };
        let (seen, expected) = (explained(seen), explained(expected));
        let (total, count) = (self.weights.iter().sum::<f64>(), self.weights.len() as f64);
        let overall = (seen.iter().sum::<f64>() + 1.0) / (expected.iter().sum::<f64>() + 1.0);
        for (shape, weight) in self.weights.iter_mut().enumerate() {
            let ratio =
                (seen[shape] + SHAPE_PRIOR) / (expected[shape] + SHAPE_PRIOR * count * *weight / total);
            *weight *= (ratio / overall.powf(1.0 - 1.0 / order as f64)).powf(STEP);
        }
        self.matrix = self.mixture();
    }

    /// Updates every element, under an inverse Wishart prior centred on the mixture.
    pub fn update_freely(&mut self, seen: &Mat<f64>, expected: &Mat<f64>, order: usize) -> Option<()> {
        let (size, root) = (self.matrix.nrows(), self.root()?);
        let strength = PRIOR_FIBRES.0 + PRIOR_FIBRES.1 * size as f64;
        // In the basis where K is the identity, the step is a ratio of two positive matrices.
        let mut centre = self.mixture();
        f64::solve_lower(root.as_ref(), centre.as_mut());
        f64::solve_lower(root.as_ref(), centre.as_mut().transpose_mut());
        let pull = strength * size as f64 / trace(centre.as_ref());
        let (seen, expected) = (sandwich(root.transpose(), seen), sandwich(root.transpose(), expected));
        let numerator = Mat::from_fn(size, size, |a, b| seen[(a, b)] + pull * centre[(a, b)]);
        let denominator = Mat::from_fn(size, size, |a, b| expected[(a, b)] + strength * f64::from(a == b));
        let step = power(&sandwich(power(&denominator, -0.5)?.as_ref(), &numerator), STEP)?;
        let shared = (trace(step.as_ref()) / size as f64).powf(1.0 / order as f64 - 1.0);
        let next = sandwich(root.as_ref(), &step);
        self.matrix = Mat::from_fn(size, size, |a, b| shared * (next[(a, b)] + next[(b, a)]) / 2.0);
        Some(())
    }
}

fn trace(matrix: MatRef<'_, f64>) -> f64 {
    (0..matrix.nrows()).map(|a| matrix[(a, a)]).sum()
}

/// `outer · inner · outerᵀ`.
fn sandwich(outer: MatRef<'_, f64>, inner: &Mat<f64>) -> Mat<f64> {
    f64::product(f64::product(outer, inner.as_ref()).as_ref(), outer.transpose())
}

/// A power of a positive definite matrix.
fn power(matrix: &Mat<f64>, exponent: f64) -> Option<Mat<f64>> {
    let (size, eigen) = (matrix.nrows(), f64::symmetric_eigen(matrix.as_ref())?);
    let floor = 1e-9 * eigen.values[size - 1];
    let scales: Vec<f64> = eigen.values.iter().map(|value| value.max(floor).powf(exponent)).collect();
    let scaled = Mat::from_fn(size, size, |a, b| eigen.vectors[(a, b)] * scales[b]);
    Some(f64::product(scaled.as_ref(), eigen.vectors.transpose()))
}
