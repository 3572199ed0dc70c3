//! Learning a Gaussian field from the entries, by maximising their likelihood.
//!
//! The values are `N(0, K₀ ⊗ K₁ ⊗ … + noise)`. That is the limit of a CP model as its rank grows, so it holds
//! what a low rank leaves out: local smoothness, and many weak patterns. Each step solves for the data and
//! for a few tensors drawn from the model, by conjugate gradients, and moves every `K` until the two look
//! alike.

use rand::Rng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use squarecert_linalg::Mat;

use super::Field;
use super::covariance::{Covariance, STEP};
use super::kronecker::{Kronecker, Pattern, product_work, singles};
use super::system::System;
use crate::model::warp::Warp;
use crate::numbers::normals;

use crate::{Context, Entries, Stage};

/// A mode gets a free covariance matrix only up to this size, as each step costs two eigendecompositions.
const MAX_FREE_SIZE: usize = 256;

/// Drawn tensors are added, up to [`MOST_PROBES`], until they hold this many entries together.
const PROBE_ENTRIES: usize = 2500;
const MOST_PROBES: usize = 8;

/// The noise variance stays above this share of the data's, which keeps the solves within single precision.
const LEAST_NOISE: f64 = 1e-4;

/// The first steps fit only mixtures of simple shapes, which then anchor the free matrices.
const MIXTURE_STEPS: usize = 10;

/// A slice's noise is drawn towards the common one as by this many entries.
const NOISE_PRIOR_ENTRIES: f64 = 6.0;

/// Multiply-adds for the solves of one step in all folds, within limits on the iterations of each.
const STEP_WORK: usize = 20_000_000_000;
const ITERATIONS: (usize, usize) = (40, 200);

/// The variance that a solve may leave, relative to the noise's: during learning, and in the end.
const ROUGH: f64 = 0.02;
const FINE: f64 = 0.003;

/// The share of the data's variance past which a solve that was cut short is not used: in learning, and in
/// the end.
const USELESS: f64 = 1.0;
const UNSOLVED: f64 = 0.05;

/// The covariances and the noise, which carry over from a fold to all entries.
#[derive(Clone, Debug)]
pub(crate) struct Kriging {
    warp: Warp,
    lead: usize,
    covariances: Vec<Covariance>,
    /// An entry's noise variance is this, times one number for each of its slices.
    noise: f64,
    slice_noise: Vec<Vec<f64>>,
    steps_done: usize,
}

impl Kriging {
    pub fn new(entries: &Entries, root: bool, lead: usize) -> Self {
        let covariances = entries.shape.iter().map(|&size| Covariance::new(size)).collect();
        let slice_noise = entries.shape.iter().map(|&size| vec![1.0; size]).collect();
        Self {
            warp: Warp::fitted(&entries.values, root, true),
            lead,
            covariances,
            noise: 0.1,
            slice_noise,
            steps_done: 0,
        }
    }

    /// Takes up to `steps` steps, as one of `fits` that share the work allowed. `None` without a finished
    /// solve.
    pub fn learn(
        &mut self,
        entries: &Entries,
        steps: usize,
        fits: usize,
        mut rng: ChaCha8Rng,
        stage: Stage,
        context: &Context,
    ) -> Option<Field> {
        let patterns: Vec<Pattern> =
            (0..entries.order()).map(|mode| Pattern::new(entries, &entries.shape, mode)).collect();
        let (pattern, probes) = (&patterns[self.lead], (PROBE_ENTRIES / entries.len()).clamp(1, MOST_PROBES));
        // The same random numbers serve every step, so each solve can start from the last one's answer.
        let seeds: Vec<(u64, Vec<f64>)> =
            (0..probes).map(|_| (rng.random(), normals(entries.len(), &mut rng))).collect();
        let data: Vec<f64> = entries.values.iter().map(|&value| self.warp.apply(value)).collect();
        let mut solutions = vec![vec![0.0; entries.len()]; probes + 1];
        let work = product_work(&entries.shape, entries.len(), self.lead)? * (probes + 1) * fits;
        let (iterations, early) =
            ((STEP_WORK / work).clamp(ITERATIONS.0, ITERATIONS.1), context.with_share(0.8));
        for _ in early.steps(stage, None, steps) {
            let system = self.system(entries, pattern);
            let mut targets = self.draw(&system, &seeds)?;
            targets.insert(0, data.clone());
            let pairs = solutions.par_iter_mut().zip(&targets);
            let solve = |(solution, target): (&mut Vec<f64>, &Vec<f64>)| {
                system.solve(target, solution, ROUGH, iterations, &early.deadline)
            };
            // Covariances that are learned from a useless solution grow without end, so the next step solves
            // on.
            if pairs.map(solve).reduce(|| 0.0, f64::max) > USELESS || early.deadline.expired() {
                continue;
            }
            self.update_covariances(&patterns, &solutions)?;
            self.update_noise(entries, &system.noise, &solutions);
            self.steps_done += 1;
        }
        let system = self.system(entries, pattern);
        let left = system.solve(&data, &mut solutions[0], FINE, 10 * iterations, &context.deadline);
        let elements =
            |matrix: &Mat<f64>| matrix.col_iter().flat_map(|column| column.iter().copied()).collect();
        let (covariances, weights) = (self.matrices().iter().map(elements).collect(), singles(&solutions[0]));
        let finished = !context.deadline.expired() && left < UNSOLVED;
        finished.then(|| Field { warp: self.warp, covariances, sources: entries.indices.clone(), weights })
    }

    fn matrices(&self) -> Vec<Mat<f64>> {
        self.covariances.iter().map(|covariance| covariance.matrix.clone()).collect()
    }

    fn system<'a>(&self, entries: &Entries, pattern: &'a Pattern) -> System<'a> {
        let relative = |tuple: &[u32]| {
            self.slice_noise.iter().zip(tuple).map(|(noise, &row)| noise[row as usize]).product::<f64>()
        };
        let noise =
            entries.iter().map(|(tuple, _)| (self.noise * relative(tuple)).max(LEAST_NOISE / 10.0)).collect();
        System { signal: Kronecker::new(&self.matrices(), self.lead), pattern, noise }
    }

    /// One tensor from the model for each seed, read at the entries.
    fn draw(&self, system: &System, seeds: &[(u64, Vec<f64>)]) -> Option<Vec<Vec<f64>>> {
        let root = Kronecker::new(
            &self.covariances.iter().map(Covariance::root).collect::<Option<Vec<_>>>()?,
            self.lead,
        );
        let one = |(seed, normals): &(u64, Vec<f64>)| {
            let mut values: Vec<f64> =
                normals.iter().zip(&system.noise).map(|(normal, noise)| normal * noise.sqrt()).collect();
            root.add_noise(*seed, system.pattern, &mut values);
            values
        };
        Some(seeds.par_iter().map(one).collect())
    }

    fn update_covariances(&mut self, patterns: &[Pattern], solutions: &[Vec<f64>]) -> Option<()> {
        let (order, before) = (patterns.len(), self.matrices());
        let solutions: Vec<Vec<f32>> = solutions.iter().map(|solution| singles(solution)).collect();
        let free = self.steps_done >= MIXTURE_STEPS;
        self.covariances.par_iter_mut().enumerate().try_for_each(|(mode, covariance)| {
            let (kronecker, size) = (Kronecker::new(&before, mode), before[mode].nrows());
            let seen = kronecker.lead_derivative(&patterns[mode], &solutions[..1]);
            let expected = kronecker.lead_derivative(&patterns[mode], &solutions[1..]);
            if free && size <= MAX_FREE_SIZE {
                return covariance.update_freely(&seen, &expected, order);
            }
            covariance.update_mixture(&seen, &expected, order);
            Some(())
        })
    }

    fn update_noise(&mut self, entries: &Entries, noise: &[f64], solutions: &[Vec<f64>]) {
        let share = |solutions: &[Vec<f64>], entry: usize| {
            noise[entry] * solutions.iter().map(|solution| solution[entry].powi(2)).sum::<f64>()
                / solutions.len() as f64
        };
        let shares: Vec<(f64, f64)> = (0..entries.len())
            .map(|entry| (share(&solutions[..1], entry), share(&solutions[1..], entry)))
            .collect();
        let overall = (shares.iter().map(|share| share.0).sum::<f64>() + 1.0)
            / (shares.iter().map(|share| share.1).sum::<f64>() + 1.0);
        self.noise = (self.noise * overall.powf(STEP)).max(LEAST_NOISE);
        for (mode, slices) in self.slice_noise.iter_mut().enumerate() {
            let mut sums: Vec<(f64, f64)> =
                slices.iter().map(|noise| (NOISE_PRIOR_ENTRIES / noise, NOISE_PRIOR_ENTRIES)).collect();
            for ((tuple, _), (seen, expected)) in entries.iter().zip(&shares) {
                let sum = &mut sums[tuple[mode] as usize];
                *sum = (sum.0 + seen / overall, sum.1 + expected);
            }
            slices
                .iter_mut()
                .zip(sums)
                .for_each(|(noise, (seen, expected))| *noise *= (seen / expected).sqrt());
        }
    }
}
