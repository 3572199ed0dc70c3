//! Draws of all gaps at once, for multiple imputation.
//!
//! Each draw is the blend's prediction plus noise of the calibrated size. The noise comes from a Gaussian
//! member, so that it is correlated within a row, or along a series, as the data is.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::blend::Blend;
use super::encoding::{Code, Grid};
use super::matrix::{Cell, Normal};
use super::members::Member;
use crate::Kind;
use crate::numbers::normals;

/// The logistic function of this multiple is within 0.01 of the normal distribution function.
const LOGISTIC_SLOPE: f64 = 1.702;

/// Standard normal noise for each of the cells.
fn noise(blend: &Blend, grid: &Grid, cells: &[Cell], rng: &mut impl Rng) -> Vec<f64> {
    let mut noise = normals(cells.len(), rng);
    let is_sequential = |column: u32| {
        let weights = blend.members.iter().zip(&blend.rules[column as usize].weights);
        let of_time = weights.filter(|(member, _)| matches!(member.kind, Kind::Series | Kind::Interpolation));
        of_time.map(|(_, weight)| weight).sum::<f64>() > 0.5
    };
    let is_sequential: Vec<bool> = (0..grid.matrix.width as u32).map(is_sequential).collect();
    for source in [Member::LINEAR, Member::plain(Kind::Series)] {
        let Some(member) = blend.members.iter().position(|&member| member == source) else { continue };
        let fit = &blend.fits[member][rng.random_range(0..blend.fits[member].len())];
        let mut beliefs = vec![Normal::default(); cells.len()];
        let mut drawn = beliefs.clone();
        fit.predict(grid, &grid.matrix, cells, &mut beliefs);
        fit.draw(grid, cells, &mut drawn, rng.random());
        for (at, cell) in cells.iter().enumerate() {
            if beliefs[at].variance > 0.0 && (source.kind == Kind::Linear || is_sequential[cell.1 as usize]) {
                noise[at] = (drawn[at].mean - beliefs[at].mean) / beliefs[at].variance.sqrt();
            }
        }
    }
    noise
}

/// One draw: for each of the matrix's columns, a value for each of its gaps. A text column's level is found
/// by [`level`] from its indicators' beliefs, so they get none.
pub(super) fn draw(
    blend: &Blend,
    grid: &Grid,
    codes: &[Code],
    gaps: (&[Cell], &[Normal]),
    seed: u64,
) -> Vec<Vec<f64>> {
    let (mut drawn, mut domains) = (vec![vec![]; grid.matrix.width], vec![None; grid.matrix.width]);
    for code in codes {
        if let Code::Number { slot, domain, .. } = code {
            domains[*slot] = Some(domain);
        }
    }
    let noise = noise(blend, grid, gaps.0, &mut ChaCha8Rng::seed_from_u64(seed));
    for ((&(_, column), &belief), noise) in gaps.0.iter().zip(gaps.1).zip(noise) {
        let Some(domain) = domains[column as usize] else { continue };
        drawn[column as usize].push(match domain.two_levels() {
            // The mean of a binary column is a probability.
            Some((low, high)) => {
                let uniform = (1.0 + (LOGISTIC_SLOPE * noise).exp()).recip();
                if uniform < (belief.mean - low) / (high - low) { high } else { low }
            }
            None => domain.nearest(belief.mean + noise * blend.rules[column as usize].typical_error(belief)),
        });
    }
    drawn
}

/// A random place among levels, all but the last of which have these probabilities.
pub(super) fn level(probabilities: impl Iterator<Item = f64>, rng: &mut impl Rng) -> usize {
    let mut shares: Vec<f64> = probabilities.collect();
    shares.push(1.0 - shares.iter().sum::<f64>());
    shares.iter_mut().for_each(|share| *share = share.max(0.0));
    let mut left = rng.random::<f64>() * shares.iter().sum::<f64>();
    let is_reached = |share: &f64| {
        left -= share;
        left < 0.0
    };
    shares.iter().position(is_reached).unwrap_or(shares.len() - 1)
}
