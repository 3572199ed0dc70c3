//! Caps the weights. A few heavy constraints make a formula look sparse to a spectral certificate, which can
//! then prove more from less weight.
//!
//! The mean cost grows as `Σ w`, and what a certificate loses as `√(Σ w²)`. One prediction fixes both
//! factors, and then every cap can be rated.

use squarecert_proof::{Replay, Step};

use crate::relax::expansion;
use crate::relax::spectral;
use crate::task::Task;

/// A cap is worth trying only if the heaviest weight is this many times more.
const HEAVY: f64 = 4.0;

/// The replay with the cap that promises most, or `None` if its weights are even enough.
pub async fn capped(task: &mut Task, replay: &Replay) -> Option<Replay> {
    let count = replay.problem().constraint_count();
    let mut weights: Vec<f64> =
        (0..count).map(|index| replay.weight(index)).filter(|&weight| weight > 0.0).collect();
    weights.sort_by(f64::total_cmp);
    let (median, heaviest) = (*weights.get(weights.len() / 2)?, *weights.last()?);
    let with_cap = |cap: f64| {
        (heaviest > HEAVY * cap)
            .then(|| Step::Penalty((0..count).map(|index| replay.weight(index).min(cap)).collect()))
    };
    let sample = task.extend(replay, [with_cap(median)?])?;
    let sample = expansion::expand(task, &sample).await?;
    let (mean, loss) = (-sample.polynomial().constant, spectral::predicted_loss(task, &sample));

    // Each cap from the median up, with the sums of the capped weights and of their squares.
    let (mut sum, mut squares) = (0.0, 0.0);
    let caps = weights.iter().enumerate().map(|(below, &cap)| {
        let above = (weights.len() - below) as f64;
        let sums = (cap, sum + above * cap, squares + above * cap * cap);
        (sum, squares) = (sum + cap, squares + cap * cap);
        sums
    });
    let caps: Vec<(f64, f64, f64)> = caps.skip(weights.len() / 2).collect();
    let (_, first_sum, first_squares) = caps[0];
    let promise = |&(_, sum, squares): &(f64, f64, f64)| {
        mean * sum / first_sum - loss * (squares / first_squares).sqrt()
    };
    task.extend(replay, [with_cap(caps.iter().max_by(|a, b| promise(a).total_cmp(&promise(b)))?.0)?])
}
