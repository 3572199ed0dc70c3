//! Describes a problem without proving anything: its sizes, its Fourier levels, and what `auto` could run.

use std::collections::BTreeMap;
use std::sync::Arc;

use squarecert_linalg::Deadline;
use squarecert_model::Polynomial;
use squarecert_proof::recipe::Product;
use squarecert_proof::{Replay, Shared};

use crate::ceilings::pending_gain;
use crate::engine::Engine;
use crate::presolve::Presolved;
use crate::relax::certify::Weighted;
use crate::relax::spectral::{self, plan::Levels};
use crate::relax::{self, expansion};
use crate::residual::Residual;
use crate::task::{Task, Turn, finish};
use crate::{Options, Refusal, schedule};

/// A level's matrix is measured only if that is quick.
const MEASURING_SECONDS: f64 = 3.0;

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
    /// The engines that `auto` would run on what presolve leaves, the quickest to start first.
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
    /// One of the [`engine_names`](crate::engine_names), or `presolve` if that leaves nothing.
    pub method: String,
    /// The time that it takes to get going.
    pub seconds: f64,
    /// The memory that it needs for that.
    pub bytes: f64,
    /// Whether it fits the time and memory limits.
    pub fits: bool,
    /// The bound that it would give if the signs were random, in the file's units.
    pub predicted_bound: Option<f64>,
}

/// Inspects a problem. `deadline` is also the time limit that the plan is made for.
pub fn inspect(problem: impl Shared, options: &Options, deadline: &Deadline) -> Result<Inspection, Refusal> {
    let problem = &problem.share();
    let untouched = Presolved::untouched(problem, options, deadline);
    let task_with = |memory| alone(&untouched.residuals[0], deadline, memory);
    let (mut task, mut inspection) = (task_with(untouched.memory), Inspection::default());
    for constraint in problem.constraints() {
        *inspection.arities.entry(constraint.literals.len()).or_default() += 1;
        inspection.hard += usize::from(constraint.hard);
    }
    // Figures for less than the whole expansion would describe another problem.
    let base = finish(expansion::whole(&mut task)).ok_or_else(|| {
        Refusal("the Fourier expansion does not fit; raise memory_limit or time_limit".to_owned())
    })?;
    let (polynomial, per_cost) = (base.polynomial(), problem.value(1).to_f64());
    let value = |ceiling: f64| (problem.offset() as f64 - ceiling) * per_cost;
    inspection.unexpanded =
        (0..problem.constraint_count()).filter(|&index| base.weight(index) != 0.0).count();
    inspection.mean = value(polynomial.constant);
    let predicted = polynomial.constant + pending_gain(&base) + spectral::predicted_loss(&task, &base);
    let predicted =
        Some(value(predicted)).filter(|bound| bound.is_finite() && task.residual.profile.hard == 0);
    let reduced = untouched.reduced();
    inspection.plan = plan(reduced.as_ref().unwrap_or(&untouched), deadline, predicted, polynomial.degree());
    for level in polynomial.levels() {
        let sizes = || level.coefficients().iter().map(|coefficient| (coefficient * per_cost).abs());
        let alone = polynomial.select_degrees(|degree| degree == level.degree());
        inspection.levels.push(FourierLevel {
            degree: level.degree(),
            terms: level.coefficients().len(),
            weight: sizes().map(|size| size * size).sum(),
            absolute_sum: sizes().sum(),
            matrix: (level.degree() > 1).then(|| measure(&mut task, &base, &alone, per_cost.abs())).flatten(),
        });
    }
    Ok(inspection)
}

fn alone(residual: &Arc<Residual>, deadline: &Deadline, memory: f64) -> Task {
    Task::new(residual, "inspection", 0, deadline.clone(), Turn::endless(residual.live().clone(), memory))
}

fn measure(task: &mut Task, base: &Replay, level: &Polynomial<f64>, per_cost: f64) -> Option<MatrixNorms> {
    let plan = Levels::of(level)?.textbook_plan(task).filter(|plan| plan.seconds <= MEASURING_SECONDS)?;
    let draft = base.draft(plan.layout).ok()?;
    let (rows, unit) = (draft.matrix().rows(), draft.layout().unit * per_cost);
    let mut energies = vec![[0.0]; rows];
    Product::new(draft.matrix())
        .apply(&vec![[1.0]; rows], &mut energies, |value| value * value, &task.deadline)
        .ok()?;
    let energies = energies.as_flattened();
    let weighted = Weighted::new(&draft, std::iter::repeat_n(1.0, rows));
    let spectrum = finish(weighted.spectrum(task, &[], |spectrum| spectrum.error < 2e-3 * spectrum.top))?;
    Some(MatrixNorms {
        rows,
        frobenius: unit * (energies.iter().sum::<f64>() / rows as f64).sqrt(),
        bernstein: unit
            * (2.0 * energies.iter().copied().fold(0.0, f64::max) * (2.0 * rows as f64).ln()).sqrt(),
        measured: unit * spectrum.top.max(-spectrum.bottom),
    })
}

/// `predicted` is the bound of the lowest spectral certificate, on a polynomial of this degree.
fn plan(
    presolved: &Presolved,
    deadline: &Deadline,
    predicted: Option<f64>,
    degree: usize,
) -> Vec<PlannedMethod> {
    let certifier: &dyn Engine = if degree <= 2 { &relax::Semidefinite } else { &relax::Spectral };
    let planned = |engine: &dyn Engine| {
        let needs = presolved.residuals.iter().filter_map(|residual| Some(engine.prospect(residual)?.need));
        let (seconds, bytes) =
            needs.map(|need| (need.seconds, need.bytes)).reduce(|a, b| (a.0 + b.0, a.1.max(b.1)))?;
        Some(PlannedMethod {
            method: engine.name().to_owned(),
            seconds,
            bytes,
            fits: seconds <= deadline.remaining() && bytes <= presolved.memory,
            predicted_bound: predicted.filter(|_| engine.name() == certifier.name()),
        })
    };
    let mut plan: Vec<_> = schedule::allowed(&presolved.options).into_iter().filter_map(planned).collect();
    plan.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    if presolved.residuals.is_empty() {
        let (seconds, method) = (presolved.composing_seconds(), "presolve".to_owned());
        plan.push(PlannedMethod { method, seconds, bytes: 0.0, fits: true, predicted_bound: None });
    }
    plan
}
