//! Completion by a pseudoexpectation (Barak and Moitra).
//!
//! If `T = Σ u ⊗ v ⊗ w` with factors in `[−1, 1]`, then `T_ijk / r = E x_i y_j z_k` for a distribution on
//! signs. No one can search over distributions, so we search over pseudoexpectations `Ẽ` that match the
//! observed entries, and predict `scale · Ẽ x_i y_j z_k`. The least scale that fits is a relaxed nuclear
//! norm, and plays the part of the rank. Noisy entries are fitted by least squares, at a smaller scale that
//! validation picks.

pub(crate) mod generalisation;

use squarecert_sos::{Fit, Limits, Parity, Pseudoexpectation, Size, SosError};

use crate::entries::offsets;
use crate::holdout::Plan;
use crate::model::draws::Draws;
use crate::model::intervals::Calibration;
use crate::model::known::Known;
use crate::model::layout::Layout;
use crate::model::warp::Warp;
use crate::numbers::mean_square;
use crate::training::Training;
use crate::{
    Completion, Context, Cp, Domain, Entries, Error, Kind, Model, Options, Progress, Stage, Summary, auto,
};

/// The lowest degree at which a pseudoexpectation knows about products of three variables.
const DEFAULT_DEGREE: usize = 4;

/// Fractions of the least scale that are tried, while each beats the one before.
const SHRINKAGES: [f64; 4] = [0.85, 0.7, 0.55, 0.4];

/// No smaller scale is tried once the held-out error is this fraction of the mean's.
const NOISELESS: f64 = 0.05;

/// The most numbers in the table of predictions, as the model stores it.
const MAX_TABLE_NUMBERS: usize = 50_000_000;

/// Which variables stand for which slices.
pub(crate) struct Variables {
    /// The first variable of each mode. A symmetric tensor's modes share theirs.
    firsts: Vec<u32>,
    pub count: usize,
    pub degree: usize,
}

impl Variables {
    pub fn monomial(&self, tuple: &[u32]) -> Vec<u32> {
        tuple.iter().zip(&self.firsts).map(|(index, first)| index + first).collect()
    }

    /// The tensor `scale · Ẽ`, and its scale: the least that matches the entries, or `scale` for least
    /// squares.
    fn fit(&self, entries: &Entries, scale: Option<f64>, context: &Context) -> Result<Fitted, Error> {
        (context.progress)(Progress { stage: Stage::Moments, rank: None, done: 0, planned: 1 });
        let largest =
            entries.values.iter().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        let unit = scale.unwrap_or(largest);
        let given: Vec<_> =
            entries.iter().map(|(tuple, value)| (self.monomial(tuple), value / unit)).collect();
        let fit = if scale.is_some() { Fit::LeastSquares } else { Fit::LargestMultiple };
        let limits = Limits { deadline: context.deadline.clone(), ..Limits::default() };
        let pseudo = Pseudoexpectation::matching(self.count, self.degree, &given, fit, &limits)?;
        // Before it converges the multiple can be anything, but m entries never need a scale above m ·
        // largest.
        let scale = unit / pseudo.multiple().clamp((entries.len() as f64).recip(), 1.0);
        // One component for each fibre of the first mode: its moments, times indicators of the other indices.
        let fibres = all_tuples(&entries.shape[1..]);
        let mut tensor = Cp::from_fn(&entries.shape, fibres.len(), |mode, row, r| {
            f64::from(mode > 0 && fibres[r][mode - 1] == row as u32)
        });
        for (position, element) in tensor.factors[0].iter_mut().enumerate() {
            let tuple = [&[(position / fibres.len()) as u32], &fibres[position % fibres.len()][..]].concat();
            *element = scale * pseudo.moment(&self.monomial(&tuple))?;
        }
        Ok(Fitted { tensor, scale, converged: pseudo.converged() })
    }
}

/// The tensor of a pseudoexpectation's moments.
pub(crate) struct Fitted {
    pub tensor: Cp,
    pub scale: f64,
    converged: bool,
}

/// Completes placed and merged entries.
pub(crate) fn complete(
    entries: Entries,
    layout: Layout,
    mut summary: Summary,
    context: &Context,
) -> Result<Completion, Error> {
    let variables = variables(&entries, context)?;
    // Since x² = 1, a moment with a repeated variable says nothing of such an entry.
    let usable = entries.filter(|entry| !layout.symmetric || entries.tuple(entry).is_sorted_by(|a, b| a < b));
    if usable.len() < 2 {
        return Err(Error::Options(
            "the sos method needs two or more entries whose indices are distinct".into(),
        ));
    }
    let held = Plan::random(usable.len(), 1, context.options.seed).membership(0, usable.len());
    let (rest, held_out) = (usable.filter(|entry| !held[entry]), usable.filter(|entry| held[entry]));
    let error = |tensor: &Cp| mean_square(&tensor.residuals(&held_out)).sqrt();
    let baseline = error(&Cp::constant(&usable.shape, rest.mean()));

    let choosing = context.with_share(0.6);
    let mut best = match variables.fit(&rest, None, &choosing.with_share(0.6)) {
        // Time ran out before the first iterate, so the best model so far is the mean.
        Err(Error::Sos(SosError::Stopped(_))) => {
            let stopped = Context { deadline: context.deadline.within(0.0), ..context.clone() };
            let options = Options { rank: None, ..context.options.clone() };
            return auto::complete(
                entries,
                layout,
                None,
                None,
                summary,
                &Context { options: &options, ..stopped },
            );
        }
        fitted => fitted?,
    };
    let (least_scale, mut shrunk) = (best.scale, None);
    for scale in SHRINKAGES.map(|shrinkage| shrinkage * least_scale) {
        if error(&best.tensor) <= NOISELESS * baseline {
            break;
        }
        match variables.fit(&rest, Some(scale), &choosing) {
            Ok(trial) if trial.converged && error(&trial.tensor) < error(&best.tensor) => {
                (best, shrunk) = (trial, Some(scale))
            }
            _ => break,
        }
    }

    let training = Training::new(layout.orderings(usable.clone()), None)?;
    let predictor = |tensor: Cp, deviation: f64| {
        let mut noise: Vec<Vec<f64>> = usable.shape.iter().map(|&rows| vec![1.0; rows]).collect();
        noise[0].fill(deviation * deviation);
        Draws::new(Warp::NONE, vec![tensor], noise, &training, 1)
    };
    let deviation = error(&best.tensor);
    let estimates = predictor(best.tensor.clone(), deviation).estimates(&held_out);
    summary.baseline_rmse = Some(baseline);
    let calibration = Calibration::new(
        &estimates,
        &held_out.values,
        &usable.values,
        usable.mean(),
        context.options.coverage(),
    );

    let refitted = variables.fit(&usable, shrunk, &context.with_share(0.9)).ok();
    let fitted = refitted.filter(|refitted| refitted.converged || !best.converged).unwrap_or(best);
    (summary.model, summary.rank, summary.stopped_early) =
        (Kind::Pseudoexpectation, context.options.rank, !fitted.converged);
    (summary.degree, summary.scale) = (Some(variables.degree), Some(fitted.scale));
    summary.skipped = entries.len() - usable.len();
    summary.generalisation =
        fitted.converged.then(|| generalisation::bound(&usable, &variables, &fitted, context)).flatten();
    let model = Model {
        layout,
        units: None,
        draws: predictor(fitted.tensor, deviation),
        field: None,
        calibration,
        best_cp: None,
        domain: Domain::default().within(context.options.range),
        known: Known::default(),
    };
    let held_out = model.report(&mut summary, &held_out.indices, &estimates, &held_out.values, false);
    Ok(Completion { model, summary, held_out })
}

fn variables(entries: &Entries, context: &Context) -> Result<Variables, Error> {
    let (shape, order) = (&entries.shape, entries.order());
    let degree = context.options.degree.unwrap_or(DEFAULT_DEGREE.max(order.next_multiple_of(2)));
    if degree < order {
        return Err(Error::Options(format!(
            "a tensor of order {order} needs a degree of at least {}",
            order.next_multiple_of(2)
        )));
    }
    let (firsts, count) = match context.options.symmetric {
        true => (vec![0; order], shape[0]),
        false => (offsets(shape).iter().map(|&first| first as u32).collect(), shape.iter().sum()),
    };
    Size::admit(count, degree, Parity::Even, Limits::default().memory_bytes)?;
    let numbers =
        shape[1..].iter().try_fold(shape.iter().sum::<usize>(), |numbers, &size| numbers.checked_mul(size));
    if numbers.is_none_or(|numbers| numbers > MAX_TABLE_NUMBERS) {
        return Err(Error::Options(
            "the tensor has too many cells for the sos method; use the auto method".into(),
        ));
    }
    Ok(Variables { firsts, count, degree })
}

/// Every index tuple of a shape, in row-major order.
fn all_tuples(shape: &[usize]) -> Vec<Vec<u32>> {
    let extend = |tuples: Vec<Vec<u32>>, &size: &usize| {
        tuples
            .iter()
            .flat_map(|tuple| (0..size as u32).map(|index| [&tuple[..], &[index]].concat()))
            .collect()
    };
    shape.iter().fold(vec![vec![]], extend)
}
