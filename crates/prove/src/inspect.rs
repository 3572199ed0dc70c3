//! Describes a problem without proving anything: its sizes, its Fourier levels, and what `auto` could run.

use std::collections::BTreeMap;
use std::sync::mpsc::channel;

use squarecert_linalg::Deadline;
use squarecert_model::{Polynomial, Problem};
use squarecert_proof::Replay;
use squarecert_proof::recipe::Product;

use crate::ceilings::pending_gain;
use crate::certify::Weighted;
use crate::session::Session;
use crate::spectral::plan::Levels;
use crate::spectral::{self, Reach};
use crate::{Options, portfolio, sdp, sos};

/// A level's matrix is measured only if that is quick.
const MEASURING_SECONDS: f64 = 3.0;
/// Forms predicted to be this many times worse than the best that fits are not listed.
const WORTH_LISTING: f64 = 1.5;

/// What a problem looks like. Nothing here is proved.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inspection {
    /// The number of constraints of each length.
    pub arities: BTreeMap<usize, usize>,
    /// How many constraints are hard.
    pub hard: usize,
    /// How many weighted constraints are too long to join the polynomial.
    pub unexpanded: usize,
    /// The mean over all assignments of the objective without those, in the file's units.
    pub mean: f64,
    /// The non-constant Fourier levels.
    pub levels: Vec<FourierLevel>,
    /// The relaxations that `auto` chooses from, quickest first.
    pub plan: Vec<PlannedMethod>,
}

/// The terms of one degree, in the file's units.
#[derive(Clone, Debug, PartialEq)]
pub struct FourierLevel {
    /// The degree.
    pub degree: usize,
    /// The number of terms.
    pub terms: usize,
    /// The sum of the squared coefficients.
    pub weight: f64,
    /// The sum of their absolute values, which is what the level costs without a certificate.
    pub absolute_sum: f64,
    /// The matrix that `--method textbook` builds for the level, unless it is too large or the level is
    /// linear.
    pub matrix: Option<MatrixNorms>,
}

/// Two predictions of a matrix's norm, and a measurement.
#[derive(Clone, Debug, PartialEq)]
pub struct MatrixNorms {
    /// The number of rows, `D`.
    pub rows: usize,
    /// The rule of thumb `‖M‖_F / √D`, which never exceeds the norm.
    pub frobenius: f64,
    /// Matrix Bernstein's `√(2σ² ln 2D)` for random signs, where `σ²` is the largest sum of squares in a row.
    pub bernstein: f64,
    /// The Lanczos estimate.
    pub measured: f64,
}

/// A method with estimates of what it takes and gives.
#[derive(Clone, Debug, PartialEq)]
pub struct PlannedMethod {
    /// The name that a result would carry.
    pub method: String,
    /// The least time in which it gives a result.
    pub seconds: f64,
    /// Its memory.
    pub bytes: f64,
    /// Whether it fits the time and memory limits.
    pub fits: bool,
    /// The bound that it would give if the signs were random, in the file's units.
    pub predicted_bound: Option<f64>,
}

/// Inspects a problem. `deadline` is also the time limit that the plan is made for.
pub fn inspect(problem: &Problem, options: &Options, deadline: &Deadline) -> Inspection {
    let mut session = Session::new(problem, options, deadline.clone(), channel().0);
    let mut inspection = Inspection::default();
    for constraint in problem.constraints() {
        *inspection.arities.entry(constraint.literals.len()).or_default() += 1;
        inspection.hard += usize::from(constraint.hard);
    }
    let start = session.start.clone();
    let Some(base) = portfolio::expand_with_penalties(&mut session, &start) else { return inspection };
    let (polynomial, per_cost) = (base.polynomial(), problem.value(1).to_f64());
    let value = |ceiling: f64| (problem.offset() as f64 - ceiling) * per_cost;
    inspection.unexpanded =
        (0..problem.constraint_count()).filter(|&index| base.weight(index) != 0.0).count();
    inspection.mean = value(polynomial.constant);
    inspection.plan =
        plan(&session, &polynomial, |excess| value(polynomial.constant + pending_gain(&base) + excess));
    for level in polynomial.levels() {
        let sizes = || level.coefficients().iter().map(|coefficient| (coefficient * per_cost).abs());
        let alone = polynomial.select_degrees(|degree| degree == level.degree());
        inspection.levels.push(FourierLevel {
            degree: level.degree(),
            terms: level.coefficients().len(),
            weight: sizes().map(|size| size * size).sum(),
            absolute_sum: sizes().sum(),
            matrix: (level.degree() > 1)
                .then(|| measure(&mut session, &base, &alone, per_cost.abs()))
                .flatten(),
        });
    }
    inspection
}

fn measure(
    session: &mut Session<'_>,
    base: &Replay,
    level: &Polynomial<f64>,
    per_cost: f64,
) -> Option<MatrixNorms> {
    let plan = Levels::of(level)?.textbook_plan(session).filter(|plan| plan.seconds <= MEASURING_SECONDS)?;
    let draft = base.draft(plan.layout).ok()?;
    let (rows, unit) = (draft.matrix().rows(), draft.layout().unit * per_cost);
    let mut energies = vec![[0.0]; rows];
    Product::new(draft.matrix())
        .apply(&vec![[1.0]; rows], &mut energies, |value| value * value, &session.deadline)
        .ok()?;
    let energies = energies.as_flattened();
    let weighted = Weighted::new(&draft, std::iter::repeat_n(1.0, rows));
    let spectrum = weighted.spectrum(session, &[], |spectrum| spectrum.error < 2e-3 * spectrum.top)?;
    Some(MatrixNorms {
        rows,
        frobenius: unit * (energies.iter().sum::<f64>() / rows as f64).sqrt(),
        bernstein: unit
            * (2.0 * energies.iter().copied().fold(0.0, f64::max) * (2.0 * rows as f64).ln()).sqrt(),
        measured: unit * spectrum.top.max(-spectrum.bottom),
    })
}

fn plan(
    session: &Session<'_>,
    polynomial: &Polynomial<f64>,
    bound: impl Fn(f64) -> f64,
) -> Vec<PlannedMethod> {
    let mut plans = match polynomial.degree() {
        ..=2 => spectral::plans(polynomial, |levels| {
            vec![spectral::plan::Plan { name: sdp::NAME.to_owned(), ..levels.bordered() }]
        }),
        _ => spectral::plans(polynomial, |levels| {
            [Reach::Lowest, Reach::Higher].map(|reach| reach.plans(levels)).concat()
        }),
    };
    let excesses =
        plans.iter().filter(|(plan, _)| plan.fits(session)).map(|(plan, left_out)| plan.predicted + left_out);
    let least = excesses.fold(f64::INFINITY, f64::min);
    plans.retain(|(plan, left_out)| plan.predicted + left_out <= WORTH_LISTING * least);
    let planned = plans.into_iter().map(|(plan, left_out)| PlannedMethod {
        fits: plan.fits(session),
        seconds: plan.seconds,
        bytes: plan.bytes,
        predicted_bound: Some(bound(plan.predicted + left_out)),
        method: plan.name,
    });
    let mut planned: Vec<_> = planned.chain(sos::planned(session, polynomial)).collect();
    planned.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    // One method that does not fit shows what the next step would take.
    let mut unfit = 0;
    planned.retain(|method| {
        unfit += usize::from(!method.fits);
        method.fits || unfit == 1
    });
    planned
}
