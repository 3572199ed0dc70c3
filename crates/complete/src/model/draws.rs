//! A predictor that averages CP models: the draws from a posterior, or just one.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::warp::Warp;
use crate::cp::EVALUATION_BATCH;
use crate::training::Training;
use crate::{Cp, Entries};

/// Draws are clipped this share of the observed range beyond its ends, as products of Gaussians have wild
/// tails.
const OVERSHOOT: f64 = 0.25;

/// A prediction, and a measure of its error that calibration turns into an interval.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub value: f64,
    /// About one standard deviation.
    pub deviation: f64,
    /// Some slice of the entry has too few observations to say anything of its own.
    pub thin: bool,
}

/// Every factor has a last row for unknown indices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Draws {
    pub warp: Warp,
    pub draws: Vec<Cp>,
    /// The draws of one chain. Spread is measured within chains, as it was when intervals were calibrated.
    chain_length: usize,
    /// An entry's noise variance, on the warped scale, is the product of one number for each of its slices.
    #[serde(with = "crate::model::file::arrays")]
    noise: Vec<Vec<f64>>,
    /// For each mode, the thin rows in order.
    thin: Vec<Vec<u32>>,
    /// The range to which draws are clipped on the warped scale, if they are.
    range: Option<(f64, f64)>,
}

impl Draws {
    /// Slices with fewer than `enough` entries in `training` are thin.
    pub fn new(
        warp: Warp,
        draws: Vec<Cp>,
        mut noise: Vec<Vec<f64>>,
        training: &Training,
        enough: usize,
    ) -> Self {
        noise.iter_mut().for_each(|noise| noise.push(noise.iter().sum::<f64>() / noise.len() as f64));
        let thin_rows = |counts: &Vec<usize>| {
            (0..=counts.len() as u32)
                .filter(|&row| counts.get(row as usize).is_none_or(|&count| count < enough))
                .collect()
        };
        let ends = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
        let (low, high) = training.entries.values.iter().fold((f64::MAX, f64::MIN), ends);
        let (low, high) = (warp.apply(low), warp.apply(high));
        let range =
            (draws.len() > 1).then_some((low - OVERSHOOT * (high - low), high + OVERSHOOT * (high - low)));
        let (chain_length, draws) = (draws.len(), draws.into_iter().map(Cp::with_average_rows).collect());
        Self {
            warp,
            draws,
            chain_length,
            noise,
            thin: training.counts.iter().map(thin_rows).collect(),
            range,
        }
    }

    /// One least-squares model with errors of this variance, which grow where a row has few entries per
    /// unknown.
    pub fn single(cp: Cp, variance: f64, training: &Training) -> Self {
        let rank = cp.rank.max(1);
        let inflation = |count: &usize| 1.0 + rank as f64 / (*count + 1) as f64;
        let mut noise: Vec<Vec<f64>> =
            training.counts.iter().map(|counts| counts.iter().map(inflation).collect()).collect();
        noise[0].iter_mut().for_each(|noise| *noise *= variance);
        Self::new(Warp::NONE, vec![cp], noise, training, rank)
    }

    /// Pools the draws of two chains of equal length on the same entries.
    pub fn pooled(mut self, other: Self) -> Self {
        let share = other.draws.len() as f64 / (self.draws.len() + other.draws.len()) as f64;
        let pairs = self.noise.iter_mut().flatten().zip(other.noise.iter().flatten());
        pairs.for_each(|(noise, other)| *noise += share * (other - *noise));
        self.draws.extend(other.draws);
        self
    }

    /// Whether every row below `rows`, and one more, can be looked up in a predictor that was read from a
    /// file.
    pub fn covers(&self, rows: &[usize]) -> bool {
        let shape = || rows.iter().map(|rows| rows + 1);
        (1..=self.draws.len()).contains(&self.chain_length)
            && self.draws.iter().all(|cp| cp.is_consistent() && shape().eq(cp.shape.iter().copied()))
            && shape().eq(self.noise.iter().map(Vec::len))
            && self.thin.len() == rows.len()
    }

    /// The estimate of each entry, whose value is ignored.
    pub fn estimates(&self, entries: &Entries) -> Vec<Estimate> {
        let positions =
            (0..entries.len()).into_par_iter().with_min_len(EVALUATION_BATCH.div_ceil(self.draws.len()));
        positions.map(|entry| self.estimate(entries.tuple(entry))).collect()
    }

    /// An entry's noise variance, on the warped scale.
    pub fn noise_at(&self, rows: &[u32]) -> f64 {
        self.noise.iter().zip(rows).map(|(noise, &row)| noise[row as usize]).product()
    }

    /// Where one of the draws, plus so much `noise`, lies among all of them, in standard deviations.
    pub fn standard_score(&self, rows: &[u32], number: usize, noise: f64) -> f64 {
        let drawn: Vec<f64> = self.draws.iter().map(|cp| cp.at(rows)).collect();
        let (mean, variance) = (drawn.iter().sum::<f64>() / drawn.len() as f64, self.noise_at(rows));
        let scatter = drawn.iter().map(|one| (one - mean).powi(2)).sum::<f64>() / drawn.len() as f64;
        // Neighbours in a chain are alike, so successive numbers take draws far apart.
        let own = drawn[number * 37 % drawn.len()] - mean;
        if variance + scatter > 0.0 {
            (own + noise * variance.sqrt()) / (variance + scatter).sqrt()
        } else {
            noise
        }
    }

    fn estimate(&self, rows: &[u32]) -> Estimate {
        let (mut value, mut total, mut scatter) = (0.0, 0.0, 0.0);
        for chain in self.draws.chunks(self.chain_length) {
            let mut mean = 0.0;
            for (seen, cp) in chain.iter().enumerate() {
                let drawn =
                    self.range.map_or_else(|| cp.at(rows), |(low, high)| cp.at(rows).max(low).min(high));
                let surprise = drawn - mean;
                mean += surprise / (seen + 1) as f64;
                scatter += surprise * (drawn - mean);
                (value, total) = (value + self.warp.undo(drawn), total + drawn);
            }
        }
        let count = self.draws.len() as f64;
        let spread = (self.noise_at(rows) + scatter / count).sqrt();
        // Under a square root the two sides differ, and the lower one can vanish.
        let deviation = if self.warp.root {
            let floor = -self.warp.shift * self.warp.gain;
            let centre = (total / count).max(floor + spread / 2.0);
            (self.warp.undo(centre + spread) - self.warp.undo(centre - spread)) / 2.0
        } else {
            spread / self.warp.gain
        };
        let thin = self.thin.iter().zip(rows).any(|(thin, row)| thin.binary_search(row).is_ok());
        Estimate { value: value / count, deviation, thin }
    }
}

/// Moves each estimate by `share` of the way to another predictor's.
pub(crate) fn mix(estimates: &mut [Estimate], share: f64, others: Vec<f64>) {
    let pairs = estimates.iter_mut().zip(others);
    pairs.for_each(|(estimate, other)| estimate.value += share * (other - estimate.value));
}

/// The predictions alone.
pub(crate) fn values(estimates: &[Estimate]) -> Vec<f64> {
    estimates.iter().map(|estimate| estimate.value).collect()
}
