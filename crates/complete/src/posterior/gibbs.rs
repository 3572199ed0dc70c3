//! A Gibbs sampler of the posterior over CP factors, for data that is only roughly of low rank.
//!
//! Rows have the prior of [`RowPrior`]. An entry's noise precision is a common precision times one weight for
//! each of its slices, so that a noisy sensor counts for less. Given the rest, a row is Gaussian, with the
//! normal equations of alternating least squares.

use std::borrow::Cow;

use rand_chacha::ChaCha8Rng;

use super::prior::RowPrior;
use crate::model::draws::Draws;
use crate::model::warp::Warp;
use crate::numbers::{gamma, normals};
use crate::training::Training;
use crate::{Context, Cp, Error, Request, Stage};

/// A new component starts at this fraction of the noise: large enough to grow, too small to upset the others.
const NEW_COMPONENT: f64 = 0.1;

/// The shape of the gamma prior on a slice's weight. Smaller values let slices differ more, and overfit
/// sooner.
const WEIGHT_SHAPE: f64 = 8.0;

/// The squared error that the prior adds to the data's, which keeps a perfect fit from claiming no noise.
const PRIOR_LOSS: f64 = 1e-3;

/// One Markov chain, on the warped scale.
#[derive(Clone, Debug)]
pub(crate) struct Chain {
    pub warp: Warp,
    cp: Cp,
    priors: Vec<RowPrior>,
    weights: Vec<Vec<f64>>,
    precision: f64,
    rng: ChaCha8Rng,
}

/// How long a chain runs, and what is kept of it.
#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    pub stage: Stage,
    pub burn_in: usize,
    pub draws: usize,
    /// Sweeps from one draw to the next.
    pub spacing: usize,
    /// A draw is the mean of its sweeps' factors, not the last one's: better when there is room for only a
    /// few.
    pub averaged: bool,
}

impl Chain {
    /// Starts from `cp`, with noise of this variance.
    pub fn new(warp: Warp, cp: Cp, noise: f64, rng: ChaCha8Rng) -> Self {
        let weights = cp.shape.iter().map(|&rows| vec![1.0; rows]).collect();
        Self { warp, cp, priors: vec![], weights, precision: noise.max(1e-9).recip(), rng }
    }

    /// Adds small random components, up to `rank` in all.
    pub fn widen(&mut self, rank: usize) {
        let (shape, order) = (&self.cp.shape, self.cp.shape.len());
        let size = (NEW_COMPONENT * self.precision.recip().sqrt()).powf(1.0 / order as f64);
        let fresh = Cp::from_fn(shape, rank.saturating_sub(self.cp.rank), |_, _, _| {
            size * normals(1, &mut self.rng)[0]
        });
        self.cp = self.cp.plus(&fresh);
        self.cp.balance();
        self.priors = (0..order).map(|mode| RowPrior::new(&self.cp.column_means(mode, |x| x * x))).collect();
    }

    /// Runs the chain. `None` if the deadline came before the first draw, or the numbers overflowed.
    pub fn run(
        &mut self,
        training: &Training,
        schedule: Schedule,
        context: &Context,
    ) -> Result<Option<Draws>, Error> {
        let Schedule { stage, burn_in, draws, spacing, averaged } = schedule;
        let (mut kept, mut mean) = (vec![], self.cp.clone());
        let mut noise: Vec<Vec<f64>> = self.cp.shape.iter().map(|&rows| vec![0.0; rows]).collect();
        for sweep in context.steps(stage, Some(self.cp.rank), burn_in + draws * spacing) {
            self.sweep(training)?;
            if !self.cp.is_tame() || !self.precision.is_normal() {
                return Ok(None);
            }
            let Some(age) = sweep.checked_sub(burn_in).map(|age| age % spacing + 1) else { continue };
            mean.move_away_from(&self.cp, if averaged { -(age as f64).recip() } else { -1.0 });
            if age == spacing {
                kept.push(mean.clone());
                for (mode, (noise, weights)) in noise.iter_mut().zip(&self.weights).enumerate() {
                    let common = if mode == 0 { self.precision } else { 1.0 };
                    let update = |(noise, weight): (&mut f64, &f64)| {
                        *noise += ((common * weight).recip() - *noise) / kept.len() as f64
                    };
                    noise.iter_mut().zip(weights).for_each(update);
                }
            }
        }
        Ok((!kept.is_empty()).then(|| Draws::new(self.warp, kept, noise, training, 1)))
    }

    fn sweep(&mut self, training: &Training) -> Result<(), Error> {
        for mode in 0..self.cp.shape.len() {
            self.priors[mode].resample(self.cp.matrix(mode), &mut self.rng);
            let losses = self.resample_factor(training, mode)?;
            self.resample_noise(training, mode, &losses);
        }
        Ok(())
    }

    /// Returns each slice's weighted squared error, its own weight left out.
    fn resample_factor(&mut self, training: &Training, mode: usize) -> Result<Vec<f64>, Error> {
        let (count, rank) = (self.cp.shape[mode], self.cp.rank);
        let request = Request {
            weights: Cow::Borrowed(&self.weights),
            warp: self.warp,
            ..Request::new(mode, &self.cp)
        };
        let rows = training.rows(&request)?;
        let (prior, weights) = (&self.priors[mode], &self.weights[mode]);
        let [first, inner, last] =
            [(false, count > 1), (true, true), (true, false)].map(|(a, b)| prior.curvature(a, b));
        let (mut drawn, mut losses) = (normals(count * rank, &mut self.rng), vec![0.0; count]);
        // A row depends on its two neighbours, so the even rows are independent given the odd ones.
        for parity in 0..2 {
            let cp = &self.cp;
            let half = rows.update(
                &mut drawn,
                |row| row % 2 == parity,
                #[inline(always)]
                |row, equations, form, elements| {
                    let earlier = (row > 0).then(|| cp.row(mode, row - 1));
                    let later = (row + 1 < count).then(|| cp.row(mode, row + 1));
                    let curvature = earlier.map_or(&first, |_| later.map_or(&last, |_| &inner));
                    form.combine(curvature, self.precision * weights[row], equations);
                    prior.add_neighbours(form, earlier, later);
                    form.factorise();
                    form.substitute(elements);
                    equations.loss(elements)
                },
            );
            for row in (parity..count).step_by(2) {
                losses[row] = half[row];
                self.cp.factors[mode][row * rank..][..rank].copy_from_slice(&drawn[row * rank..][..rank]);
            }
        }
        Ok(losses)
    }

    fn resample_noise(&mut self, training: &Training, mode: usize, losses: &[f64]) {
        let mut total = 0.0;
        for ((weight, loss), &count) in self.weights[mode].iter_mut().zip(losses).zip(&training.counts[mode])
        {
            *weight = gamma(WEIGHT_SHAPE + count as f64 / 2.0, &mut self.rng)
                / (WEIGHT_SHAPE + self.precision * loss / 2.0);
            total += *weight * loss;
        }
        self.precision = gamma(1.0 + training.total as f64 / 2.0, &mut self.rng) / (PRIOR_LOSS + total / 2.0);
    }
}
