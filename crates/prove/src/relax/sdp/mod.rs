//! Degree 2: the Goemans–Williamson relaxation at low rank, its dual as a checked bound, and hyperplane
//! rounding.

mod ascent;

use squarecert_proof::step::{Form, Layout};
use squarecert_proof::{Draft, Replay};

use crate::ceilings::beside_quadratic;
use crate::engine::Need;
use crate::primal;
use crate::relax::mixing::{MIN_RANK, Vectors};
use crate::schedule::cost::{self, SECONDS};
use crate::task::Task;
use ascent::Ascent;
pub use ascent::Tolerance;

/// The bound ends within this of the relaxation's value, relatively. Each halving costs about 40% more time.
const TOLERANCE: f64 = 9e-5;
/// Matrices with at most this many entries take milliseconds at any tolerance, so they get a finer one.
const SMALL: (f64, f64) = (4e3, 5e-6);
/// With this many entries coarse bounds are checked first, so that an early stop has something to show. The
/// first comes sooner when any good enough bound ends the run.
const LARGE: (f64, f64) = (3e6, 2e-2);
/// To prove an assignment optimal, the tolerance may be this many times finer.
pub const FINEST: f64 = 300.0;
/// Rounding tries as many hyperplanes as fit in this many passes over matrix entries, up to a limit.
const ROUNDING_WORK: (usize, usize) = (200_000, 32);

/// Seconds of search that polish a rounded solution, per matrix entry.
const POLISH_PER_ENTRY: f64 = 4e-8;

/// What the matrix takes while it is placed, and what Lanczos and the test take for each row.
const BYTES_PER_ENTRY: f64 = 24.0;
const BYTES_PER_ROW: f64 = 300.0;

pub const NAME: &str = "degree-2 SDP";

/// The linear and quadratic levels of a replay, as a matrix.
pub struct Quadratic {
    pub draft: Draft,
    /// The replay's ceiling without those levels.
    pub rest: f64,
    mean: f64,
    base: Replay,
}

impl Quadratic {
    pub fn of(base: &Replay) -> Option<Self> {
        let polynomial = base.polynomial();
        let unit = polynomial
            .select_degrees(|degree| degree <= 2)
            .terms()
            .fold(0.0, |unit, term| term.1.abs().max(unit));
        let layout = Layout { degrees: vec![1, 2], unit, form: Form::Bordered };
        let rest = beside_quadratic(base);
        Some(Self { draft: base.draft(layout).ok()?, rest, mean: polynomial.constant, base: base.clone() })
    }

    /// Ascends from `vectors` until the dual is within a relative `tolerance` of the primal, and offers that
    /// bound.
    pub async fn certify(&self, task: &mut Task, vectors: &mut Vectors, tolerance: f64, name: &str) {
        self.offer_within(task, vectors, Tolerance::Relative(tolerance), name).await;
    }

    /// If only the tolerance keeps the relaxation from ending the run, as on a planted instance, tries a
    /// finer one.
    pub async fn close_gap(&self, task: &mut Task, vectors: &mut Vectors, name: &str) {
        if task.is_over() {
            return;
        }
        let primal = self.primal(vectors);
        let room = task.sufficient_ceiling(&self.base) - primal;
        if FINEST * room > self.tolerance() * (primal - self.rest) {
            self.offer_within(task, vectors, Tolerance::Absolute(0.8 * room), name).await;
        }
    }

    async fn offer_within(&self, task: &mut Task, vectors: &mut Vectors, tolerance: Tolerance, name: &str) {
        let proved = self.prove(task, vectors, tolerance, task.proved_ceiling(&self.base)).await;
        task.note_ceiling(self.mean, self.primal(vectors));
        proved.iter().for_each(|proved| task.offer(proved, name));
    }

    /// The checked bound, unless its ceiling cannot be below `useless`.
    pub async fn prove(
        &self,
        task: &mut Task,
        vectors: &mut Vectors,
        tolerance: Tolerance,
        useless: f64,
    ) -> Option<Replay> {
        Ascent::new(task, self, tolerance)?.run(task, vectors, useless).await
    }

    fn tolerance(&self) -> f64 {
        tolerance(self.draft.matrix().work())
    }

    /// The relaxation's value at these vectors, which no certificate can go below.
    pub fn primal(&self, vectors: &Vectors) -> f64 {
        self.rest
            + self.draft.layout().unit
                * self.draft.matrix().stored().map_or(0.0, |matrix| vectors.dual(matrix).1)
    }

    /// Offers the best of a few random hyperplanes, and what `effort` brief searches make of it.
    pub async fn round(&self, task: &mut Task, vectors: &Vectors, effort: f64) {
        if let Some(rounded) = self.best_hyperplane(task, vectors) {
            task.offer_assignment(&rounded);
            primal::polish(task, effort * POLISH_PER_ENTRY * self.draft.matrix().work(), Some(&rounded))
                .await;
        }
    }

    fn best_hyperplane(&self, task: &mut Task, vectors: &Vectors) -> Option<Vec<bool>> {
        let (recipe, matrix) = (self.draft.matrix(), self.draft.matrix().stored()?);
        let tries = (ROUNDING_WORK.0 / matrix.entries().len()).clamp(1, ROUNDING_WORK.1);
        let candidates = (0..tries).map(|_| {
            let sides: Vec<bool> = vectors.project(&mut task.rng).iter().map(|&along| along > 0.0).collect();
            let signed = |(row, column, value): (usize, u32, f32)| {
                if sides[row] == sides[column as usize] { value } else { -value }
            };
            (if tries > 1 { matrix.triples().map(signed).sum::<f32>() } else { 0.0 }, sides)
        });
        let (_, sides) = candidates.max_by(|a, b| a.0.total_cmp(&b.0))?;
        // The constant monomial, if there is one, comes first and says which side is true.
        let (constant, sides) = sides.split_at(sides.len() - recipe.variables().len());
        let mut assignment = vec![false; task.problem.variables()];
        for (&variable, &side) in recipe.variables().iter().zip(sides) {
            assignment[variable as usize] = constant.first().is_none_or(|&truth| truth) == side;
        }
        Some(assignment)
    }
}

/// The relative distance from the relaxation's value that a finished bound should be within.
pub fn tolerance(entries: f64) -> f64 {
    if entries <= SMALL.0 { SMALL.1 } else { TOLERANCE }
}

/// Proves the degree-2 bound and rounds it. Returns false if there was nothing to do.
pub async fn prove(task: &mut Task, base: &Replay) -> bool {
    let (rows, entries) = (task.problem.variables(), 2.0 * base.term_count() as f64);
    let rank = if (1_000..200_000).contains(&rows) { 2 * MIN_RANK } else { MIN_RANK };
    let bytes = BYTES_PER_ENTRY * entries + (BYTES_PER_ROW + 4.0 * rank as f64) * rows as f64;
    let need = Need::new(2.0 * SECONDS.placed_entry * entries, bytes).on(cost::product_width(0.5 * entries));
    let Some(quadratic) = task.reserve(need).await.then(|| Quadratic::of(base)).flatten() else {
        return false;
    };
    let (rows, entries) = (quadratic.draft.matrix().rows(), quadratic.draft.matrix().work());
    if base.has_objective() {
        // Wigner's law, for random signs.
        let energy: f64 = base.polynomial().terms().map(|term| term.1 * term.1).sum();
        task.promise(task.flipped(quadratic.rest + (2.0 * rows as f64 * energy).sqrt()));
    }
    let mut vectors = Vectors::random(rows, rank, &mut task.rng);
    let stages = if entries > LARGE.0 {
        4
    } else {
        usize::from(task.options.bound_first() && entries > LARGE.0 / 20.0)
    };
    let tolerances = std::iter::successors(Some(LARGE.1), |tolerance| Some(tolerance / 2.5)).take(stages);
    for tolerance in tolerances.chain([quadratic.tolerance()]) {
        quadratic.certify(task, &mut vectors, tolerance, NAME).await;
        quadratic.round(task, &vectors, 1.0).await;
    }
    quadratic.close_gap(task, &mut vectors, NAME).await;
    true
}
