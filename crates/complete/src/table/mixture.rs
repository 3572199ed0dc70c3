//! A mixture of Gaussians over rows with gaps, fitted by EM. One component is linear regression of every
//! column on all others; more follow clusters and curves.
//!
//! With a component's precision `Λ`, the gaps `m` of a centred row `d` have mean `−Λₘₘ⁻¹ Λₘₒ dₒ` and covariance
//! `Λₘₘ⁻¹`. So a row costs one product with `Λ` and one inversion as large as its gaps are many.

use rand::Rng;
use serde::{Deserialize, Serialize};
use squarecert_linalg::Deadline;
use squarecert_linalg::lanes::vectorised;

use super::matrix::Matrix;
use super::small::{add_scaled, cholesky, invert, regularised};
use crate::numbers::{dot, normals};

/// Steps of EM with one component, and then with several. Stopping early also regularises.
const LINEAR_STEPS: usize = 12;
const START_STEPS: usize = 4;
const MIXTURE_STEPS: usize = 12;

/// Steps of k-means that find the first clusters.
const CLUSTER_STEPS: usize = 3;

/// A component's covariance is drawn to the pooled one as by this many rows for each column.
const POOLING: f64 = 1.0;

/// Added to the variances of clusters, in which a discrete column may be constant.
const CLUSTER_FLOOR: f64 = 1e-4;

/// A component with less of a row than this is not updated by it.
const NEGLIGIBLE: f64 = 1e-3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Mixture {
    /// For each component, the logarithm of its share times the root of its precision's determinant.
    offsets: Vec<f64>,
    #[serde(with = "crate::model::file::arrays")]
    means: Vec<Vec<f64>>,
    #[serde(with = "crate::model::file::arrays")]
    precisions: Vec<Vec<f64>>,
}

/// What each component makes of one row.
#[derive(Default)]
struct Posterior {
    gaps: Vec<usize>,
    shares: Vec<f64>,
    /// For each component the completed row minus its mean, and the covariance of the gaps.
    centred: Vec<f64>,
    covariances: Vec<f64>,
    pull: Vec<f64>,
}

impl Mixture {
    /// Fits `components` Gaussians to standardised rows.
    pub fn fit(block: &Matrix, components: usize, rng: &mut impl Rng, deadline: &Deadline) -> Self {
        let width = block.width;
        let identity = (0..width * width).map(|at| f64::from(at % (width + 1) == 0)).collect();
        let mut mixture =
            Self { offsets: vec![0.0], means: vec![vec![0.0; width]], precisions: vec![identity] };
        let steps = |count: usize| (0..count).take_while(|_| !deadline.expired());
        for _ in steps(if components == 1 { LINEAR_STEPS } else { START_STEPS }) {
            mixture = mixture.step(block, None);
        }
        if components > 1 {
            let mut filled = block.clone();
            mixture.complete(&mut filled);
            mixture = mixture.step(block, Some(&clusters(&filled, components, rng)));
            steps(MIXTURE_STEPS).for_each(|_| mixture = mixture.step(block, None));
        }
        mixture
    }

    /// Whether a mixture that was read from a file is one over rows of this width.
    pub fn covers(&self, width: usize) -> bool {
        !self.offsets.is_empty()
            && [self.means.len(), self.precisions.len()] == [self.offsets.len(); 2]
            && self.means.iter().all(|mean| mean.len() == width)
            && self.precisions.iter().all(|precision| precision.len() == width * width)
    }

    #[inline(always)]
    fn condition(&self, row: &[f64], out: &mut Posterior) {
        let (width, components) = (row.len(), self.offsets.len());
        out.gaps.clear();
        out.gaps.extend((0..width).filter(|&column| row[column].is_nan()));
        let (gaps, count) = (&out.gaps, out.gaps.len());
        out.shares.resize(components, 0.0);
        out.centred.resize(components * width, 0.0);
        out.covariances.resize(components * count * count, 0.0);
        out.pull.resize(width, 0.0);
        for (k, (mean, precision)) in self.means.iter().zip(&self.precisions).enumerate() {
            let centred = &mut out.centred[k * width..][..width];
            out.pull.fill(0.0);
            for (column, line) in precision.chunks_exact(width).enumerate() {
                centred[column] = if row[column].is_nan() { 0.0 } else { row[column] - mean[column] };
                add_scaled(&mut out.pull, centred[column], line);
            }
            let mut energy = dot(centred, &out.pull);
            let covariance = &mut out.covariances[k * count * count..][..count * count];
            for (a, &first) in gaps.iter().enumerate() {
                for (b, &second) in gaps.iter().enumerate() {
                    covariance[a * count + b] = precision[first * width + second];
                }
            }
            let log_determinant = invert(covariance, count);
            for (line, &gap) in covariance.chunks_exact(count.max(1)).zip(gaps) {
                centred[gap] = -line.iter().zip(gaps).map(|(c, &other)| c * out.pull[other]).sum::<f64>();
                energy += centred[gap] * out.pull[gap];
            }
            out.shares[k] = self.offsets[k] - 0.5 * (energy + log_determinant);
        }
        let best = out.shares.iter().copied().fold(f64::MIN, f64::max);
        out.shares.iter_mut().for_each(|share| *share = (*share - best).exp());
        let total: f64 = out.shares.iter().sum();
        out.shares.iter_mut().for_each(|share| *share /= total);
    }

    /// One step of EM. With `clusters`, it splits a single Gaussian into one component for each.
    fn step(&self, block: &Matrix, clusters: Option<&[usize]>) -> Self {
        let width = block.width;
        let components = clusters.map_or(self.offsets.len(), |all| all.iter().max().map_or(1, |k| k + 1));
        let source = |k: usize| if clusters.is_some() { 0 } else { k };
        let mut sums = vec![(0.0, vec![0.0; width], vec![0.0; width * width]); components];
        let mut posterior = Posterior::default();
        vectorised(
            #[inline(always)]
            || {
                for (number, row) in block.rows().enumerate() {
                    self.condition(row, &mut posterior);
                    let (gaps, count) = (&posterior.gaps, posterior.gaps.len());
                    for (k, (size, sum, scatter)) in sums.iter_mut().enumerate() {
                        let share =
                            clusters.map_or_else(|| posterior.shares[k], |all| f64::from(all[number] == k));
                        if share < NEGLIGIBLE || count == width {
                            continue;
                        }
                        let centred = &posterior.centred[source(k) * width..][..width];
                        *size += share;
                        add_scaled(sum, share, centred);
                        for (line, &element) in scatter.chunks_exact_mut(width).zip(centred) {
                            add_scaled(line, share * element, centred);
                        }
                        let covariance = &posterior.covariances[source(k) * count * count..];
                        for (a, &first) in gaps.iter().enumerate() {
                            for (b, &second) in gaps.iter().enumerate() {
                                scatter[first * width + second] += share * covariance[a * count + b];
                            }
                        }
                    }
                }
            },
        );

        let (mut pooled, mut rows) = (vec![0.0; width * width], 0.0);
        for (size, sum, scatter) in sums.iter_mut().filter(|(size, ..)| *size > 0.0) {
            for (line, &element) in scatter.chunks_exact_mut(width).zip(&*sum) {
                add_scaled(line, -element / *size, sum);
            }
            add_scaled(&mut pooled, 1.0, scatter);
            rows += *size;
        }
        let pooled = regularised(pooled, width, rows, if components > 1 { CLUSTER_FLOOR } else { 0.0 });
        let mut next = Self { offsets: vec![], means: vec![], precisions: vec![] };
        for (k, (size, sum, mut scatter)) in
            sums.into_iter().enumerate().filter(|(_, (size, ..))| *size > 0.5)
        {
            let prior = POOLING * (width + 2) as f64;
            add_scaled(&mut scatter, prior, &pooled);
            scatter.iter_mut().for_each(|element| *element /= size + prior);
            let mut precision = if components > 1 { scatter } else { pooled.clone() };
            next.offsets.push(size.ln() - 0.5 * invert(&mut precision, width));
            next.means
                .push(self.means[source(k)].iter().zip(sum).map(|(old, sum)| old + sum / size).collect());
            next.precisions.push(precision);
        }
        if next.offsets.is_empty() { self.clone() } else { next }
    }

    /// Replaces each gap by its mean, and returns every cell's variance.
    pub fn complete(&self, block: &mut Matrix) -> Vec<f64> {
        let (width, mut variances, mut posterior) =
            (block.width, vec![0.0; block.values.len()], Posterior::default());
        vectorised(
            #[inline(always)]
            || {
                for (row, variances) in
                    block.values.chunks_exact_mut(width).zip(variances.chunks_exact_mut(width))
                {
                    if !row.iter().any(|value| value.is_nan()) {
                        continue;
                    }
                    self.condition(row, &mut posterior);
                    let Posterior { gaps, shares, centred, covariances, .. } = &posterior;
                    for (a, &gap) in gaps.iter().enumerate() {
                        let (mut mean, mut square) = (0.0, 0.0);
                        for (k, share) in shares.iter().enumerate() {
                            let own = self.means[k][gap] + centred[k * width + gap];
                            mean += share * own;
                            square +=
                                share * (own * own + covariances[(k * gaps.len() + a) * gaps.len() + a]);
                        }
                        (row[gap], variances[gap]) = (mean, (square - mean * mean).max(0.0));
                    }
                }
            },
        );
        variances
    }

    /// Replaces each row's gaps by one joint draw from the first component.
    pub fn draw(&self, block: &mut Matrix, rng: &mut impl Rng) {
        let mut posterior = Posterior::default();
        for row in block.values.chunks_exact_mut(block.width) {
            self.condition(row, &mut posterior);
            let count = posterior.gaps.len();
            let (root, noise) =
                (cholesky(&posterior.covariances[..count * count], count), normals(count, rng));
            for (line, &gap) in root.chunks_exact(count.max(1)).zip(&posterior.gaps) {
                row[gap] = self.means[0][gap] + posterior.centred[gap] + dot(line, &noise);
            }
        }
    }
}

/// Each row's cluster, by k-means from random rows.
fn clusters(filled: &Matrix, count: usize, rng: &mut impl Rng) -> Vec<usize> {
    let seeds = rand::seq::index::sample(rng, filled.height(), count.min(filled.height()));
    let mut centres: Vec<Vec<f64>> = seeds.iter().map(|row| filled.row(row).to_vec()).collect();
    let mut nearest = vec![0; filled.height()];
    for _ in 0..CLUSTER_STEPS {
        let mut sums = vec![(0.0, vec![0.0; filled.width]); centres.len()];
        let norms: Vec<f64> = centres.iter().map(|centre| dot(centre, centre)).collect();
        for (row, nearest) in filled.rows().zip(&mut nearest) {
            let distances = centres.iter().zip(&norms).map(|(centre, norm)| norm - 2.0 * dot(centre, row));
            *nearest = distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(k, _)| k);
            sums[*nearest].0 += 1.0;
            add_scaled(&mut sums[*nearest].1, 1.0, row);
        }
        for (centre, (size, sum)) in centres.iter_mut().zip(sums).filter(|(_, (size, _))| *size > 0.0) {
            *centre = sum.iter().map(|sum| sum / size).collect();
        }
    }
    nearest
}
