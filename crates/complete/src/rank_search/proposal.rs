//! New components for a model, found in what it leaves unexplained.

use rand::Rng;
use squarecert_linalg::lanes::add_scaled;

use super::message_passing::Search;
use super::spectral::leading_vectors;
use crate::numbers::mean_square;
use crate::vectors::{LANES, Lanes, Vectors, random_vectors};
use crate::{Context, Cp, Entries, Stage};

/// A slice's scale is estimated as if it also held this many typical entries.
const PRIOR_ENTRIES: f64 = 4.0;

/// Equalised residuals level off at this size, so that no single one steers the search.
const SATURATION: f64 = 3.0;

/// A matrix gains the eigenvectors whose eigenvalues are this many times the smallest one computed.
const STANDS_OUT: f32 = 1.5;

/// Iterations spent on one proposal.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// On the eigenvectors.
    spectral: usize,
    /// On the other modes, with the eigenvectors held fixed.
    held: usize,
    /// On all modes, at most.
    free: usize,
}

impl Effort {
    /// Enough when entries are plentiful.
    pub const QUICK: Self = Self { spectral: 6, held: 2, free: 12 };
    /// Enough near the threshold of recovery, where the eigenvalues barely stand out.
    pub const THOROUGH: Self = Self { spectral: 60, held: 8, free: 40 };
}

/// Components that correlate with the residuals of `cp`, starting from the eigenvectors of `mode`.
pub(crate) fn propose(
    entries: &Entries,
    cp: &Cp,
    mode: usize,
    effort: Effort,
    rng: &mut impl Rng,
    context: &Context,
) -> Cp {
    let order = entries.order();
    let residuals = cp.residuals(entries);
    let size = mean_square(&residuals).sqrt();
    let (values, scales) = equalise(entries, residuals);
    let (leading, eigenvalues) = leading_vectors(entries, &values, mode, effort.spectral, rng, context);
    let mut starts: Vec<Vectors> = entries.shape.iter().map(|&rows| random_vectors(rows, rng)).collect();
    starts[mode] = if order == 2 { leading } else { mixtures(&leading, rng) };
    let mut search = Search::new(entries, &values, starts);
    let cycle = || (1..=order).map(|step| (mode + step) % order);
    let lanes = if order == 2 {
        // A matrix's components are its singular vectors, which iteration would only merge into the first.
        search.update(1 - mode);
        let standing =
            eigenvalues.iter().filter(|&&value| value > STANDS_OUT * eigenvalues[LANES - 1].abs()).count();
        (0..standing.max(cp.rank / 2).min(cp.rank + LANES / 2).clamp(1, LANES.min(entries.shape[mode])))
            .collect()
    } else {
        for step in context.steps(Stage::RankSearch, None, effort.held + effort.free) {
            cycle().filter(|&next| next != mode || step >= effort.held).for_each(|next| search.update(next));
            if step > effort.held && search.settled().count() > LANES / 2 {
                break;
            }
        }
        search.distinct()
    };
    let element = |mode: usize, row: usize, r: usize| {
        f64::from(search.vectors(mode)[row][lanes[r]]) * scales[mode][row]
    };
    let mut proposal = Cp::from_fn(&entries.shape, lanes.len(), element);
    // Only a rough size is needed: it sets the ridge of the first sweep, which solves for the real one.
    let squares: Vec<Vec<f64>> = (0..order).map(|mode| proposal.column_means(mode, |x| x * x)).collect();
    let present = |r: usize| squares.iter().map(|mode| mode[r].sqrt()).product::<f64>();
    let resize = |r: usize| if present(r) > 0.0 { size / present(r) } else { 0.0 };
    proposal.scale_columns(0, &(0..lanes.len()).map(resize).collect::<Vec<_>>());
    proposal
}

/// Divides the residuals by a scale for each slice, so that heavy rows do not dominate. Returns the scales
/// too.
fn equalise(entries: &Entries, mut residuals: Vec<f64>) -> (Vec<f32>, Vec<Vec<f64>>) {
    let mut scales = vec![];
    for mode in 0..entries.order() {
        let typical = mean_square(&residuals).max(f64::MIN_POSITIVE);
        let mut slices = vec![(PRIOR_ENTRIES * typical, PRIOR_ENTRIES); entries.shape[mode]];
        for ((tuple, _), residual) in entries.iter().zip(&residuals) {
            let (squares, count) = &mut slices[tuple[mode] as usize];
            (*squares, *count) = (*squares + residual * residual, *count + 1.0);
        }
        let scale: Vec<f64> = slices.iter().map(|(squares, count)| (squares / count).sqrt()).collect();
        entries
            .iter()
            .zip(&mut residuals)
            .for_each(|((tuple, _), residual)| *residual /= scale[tuple[mode] as usize]);
        scales.push(scale);
    }
    (
        residuals
            .iter()
            .map(|residual| (residual / (1.0 + (residual / SATURATION).powi(2)).sqrt()) as f32)
            .collect(),
        scales,
    )
}

/// The first half of the vectors, and then random combinations of them, which point at other components.
fn mixtures(leading: &[Lanes], rng: &mut impl Rng) -> Vectors {
    let mut weights = random_vectors(LANES / 2, rng);
    for (source, weights) in weights.iter_mut().enumerate() {
        (0..LANES / 2).for_each(|lane| weights[lane] = f32::from(lane == source));
        weights[LANES / 2..LANES / 2 + source.saturating_sub(1)].fill(0.0);
    }
    Vectors::from_fn(leading.len(), |row| {
        let mut mixed = [0.0; LANES];
        weights
            .iter()
            .zip(leading[row])
            .for_each(|(weights, element)| add_scaled(&mut mixed, element, weights));
        mixed
    })
}
