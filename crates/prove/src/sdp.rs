//! Degree 2: the Goemans–Williamson relaxation at low rank, its dual as a checked bound, and hyperplane rounding.

use squarecert_proof::step::{Form, Layout};
use squarecert_proof::{Draft, Replay};

use crate::certify::{Spectrum, Weighted, margin_for, product_seconds};
use crate::mixing::{MAX_RANK, MIN_RANK, Mixer, Vectors};
use crate::session::{Session, pending_gain};

/// The bound ends within this of the relaxation's value, relatively. Each halving costs about 40% more time.
const TOLERANCE: f64 = 9e-5;
/// Matrices with at most this many entries take milliseconds at any tolerance, so they get a finer one.
const SMALL: (f64, f64) = (4e3, 5e-6);
/// With this many entries coarse bounds are checked first, so that an early stop has something to show. The first
/// comes sooner when any good enough bound ends the run.
const LARGE: (f64, f64) = (3e6, 2e-2);
/// The part of the tolerance that goes into the weights rather than into `λ`.
const SHIFTED: f64 = 0.6;
/// Rounding tries as many hyperplanes as fit in this many passes over matrix entries, up to a limit.
const ROUNDING_WORK: (usize, usize) = (200_000, 32);

/// Seconds of search that polish a rounded solution, per matrix entry.
const POLISH_PER_ENTRY: f64 = 4e-8;

pub const NAME: &str = "degree-2 SDP";

/// The linear and quadratic levels of a replay, as a matrix.
pub struct Quadratic<'a> {
    pub draft: Draft<'a>,
    /// The replay's ceiling without those levels.
    pub rest: f64,
    mean: f64,
    base: Replay<'a>,
}

impl<'a> Quadratic<'a> {
    pub fn of(base: &Replay<'a>) -> Option<Self> {
        let polynomial = base.polynomial();
        let sizes = |low: bool| {
            polynomial.terms().filter(move |term| (term.0.len() <= 2) == low).map(|term| term.1.abs())
        };
        let layout =
            Layout { degrees: vec![1, 2], unit: sizes(true).fold(0.0, f64::max), form: Form::Bordered };
        let rest = polynomial.constant + sizes(false).sum::<f64>() + pending_gain(base);
        Some(Self { draft: base.draft(layout).ok()?, rest, mean: polynomial.constant, base: base.clone() })
    }

    /// Ascends from `vectors` until the dual is within `tolerance` of the primal, or the time is short, and checks it.
    pub fn certify(
        &self,
        session: &mut Session<'a>,
        vectors: &mut Vectors,
        tolerance: f64,
    ) -> Option<Replay<'a>> {
        let matrix = self.draft.matrix().stored()?;
        let (mixer, unit) = (Mixer::new(matrix), self.draft.layout().unit);
        let length = |row: usize| {
            matrix.row(row).iter().map(|entry| f64::from(entry.value).powi(2)).sum::<f64>().sqrt()
        };
        let lengths: Vec<f64> = (0..matrix.rows()).map(length).collect();
        // On a small matrix the check itself is the cheapest way to find a hidden eigenvalue. On a large one a product with
        // one vector stays in the cache, so Lanczos should look properly first.
        let thoroughness = if matrix.entries().len() as f64 > LARGE.0 { 8.0 } else { 0.5 };
        let ascent = session.deadline.within(0.45 * session.deadline.remaining());
        let offset = session.problem.offset() as f64;
        let (mut sweeps, mut calm, mut last_excess) = (0, 0.01, f64::INFINITY);
        loop {
            let mut trace = vectors.dual(matrix).0.iter().sum::<f64>();
            // The tolerance is relative to the objective's value, within reason.
            let allowed = |trace: f64| {
                tolerance * ((offset - self.rest) / unit - trace).abs().clamp(0.3 * trace, 8.0 * trace)
            };
            // A slow mode hides from the test of calm, and takes about this many sweeps to settle. Sweeps are also far
            // cheaper than a failed check.
            let least = (2 * sweeps).max((trace / allowed(trace)).sqrt() as usize);
            while sweeps < least + 1_000 && !ascent.expired() {
                sweeps += 1;
                if mixer.sweep(vectors, momentum(sweeps)) <= calm * allowed(trace) && sweeps >= least {
                    break;
                }
            }
            // Overshooting leaves a rough error that the dual feels, and plain sweeps smooth it away.
            for momentum in [0.5, 0.0] {
                mixer.sweep(vectors, momentum);
            }
            let (norms, primal) = vectors.dual(matrix);
            if self.rest + unit * primal >= session.proved_ceiling(&self.base) {
                // No dual is below the primal, so this relaxation cannot improve on what is known.
                session.note_ceiling(self.mean, self.rest + unit * primal);
                return None;
            }
            trace = norms.iter().sum();
            let affordable = 0.3 * session.time_left()
                / product_seconds(norms.len() as f64, matrix.entries().len() as f64);
            let room = (allowed(trace) / trace).max(1.5 * margin_for(affordable));
            // Most of the room is shared out by row length. In proportion to the dual alone, a row whose neighbours cancel
            // would get almost none, and its least error would raise every other row.
            let shift = SHIFTED * room * trace / lengths.iter().sum::<f64>();
            let weighted = Weighted::new(
                &self.draft,
                norms.iter().zip(&lengths).map(|(norm, length)| norm + shift * length),
            );
            let (lambda, last_round) =
                ((primal + room * trace) / weighted.trace, ascent.expired() || sweeps > 50_000);
            let too_high = |spectrum: &Spectrum| !last_round && spectrum.top > lambda - 0.4 * room;
            let hint = vectors.project(&mut session.rng);
            let spectrum = weighted.spectrum(session, &hint, |spectrum| {
                too_high(spectrum)
                    || (spectrum.error < 0.15 * room && spectrum.steps as f64 > thoroughness / room.sqrt())
            })?;
            let claim = lambda.max(spectrum.top + 0.4 * room);
            let proved = (!too_high(&spectrum))
                .then(|| weighted.certify(session, spectrum, claim, last_round))
                .flatten();
            if proved.is_some() || last_round {
                session.note_ceiling(self.mean, self.rest + weighted.value(spectrum.top));
                return proved;
            }
            // An eigenvalue that stays put while the ascent settles is a direction that the rank lacks.
            let excess = (spectrum.top + spectrum.error - lambda).max(0.0) + room;
            let fits = (8 * vectors.len() * vectors.rank()) as f64 <= 0.3 * session.memory;
            let stuck = excess > 0.7 * last_excess;
            if stuck && fits && vectors.rank() < MAX_RANK && vectors.rank().pow(2) < 2 * vectors.len() {
                (*vectors, last_excess) =
                    (vectors.shaken(2 * vectors.rank(), 0.1, &mut session.rng), f64::INFINITY);
            } else if calm < 1e-6 {
                ascent.cancel();
            } else {
                (calm, last_excess) = (calm / 4.0, excess);
            }
        }
    }

    /// The relative distance from the relaxation's value that a finished bound should be within.
    pub fn tolerance(&self) -> f64 {
        if self.draft.matrix().work() <= SMALL.0 { SMALL.1 } else { TOLERANCE }
    }

    /// The relaxation's value at these vectors, which no certificate can go below.
    pub fn primal(&self, vectors: &Vectors) -> f64 {
        self.rest
            + self.draft.layout().unit
                * self.draft.matrix().stored().map_or(0.0, |matrix| vectors.dual(matrix).1)
    }

    /// Offers the best of a few random hyperplanes, and what `effort` brief searches make of it.
    pub fn round(&self, session: &mut Session<'a>, vectors: &Vectors, effort: f64) {
        if let Some(rounded) = self.best_hyperplane(session, vectors) {
            session.offer_assignment(rounded.clone());
            session.search(effort * POLISH_PER_ENTRY * self.draft.matrix().work(), Some(&rounded));
        }
    }

    fn best_hyperplane(&self, session: &mut Session<'a>, vectors: &Vectors) -> Option<Vec<bool>> {
        let (recipe, matrix) = (self.draft.matrix(), self.draft.matrix().stored()?);
        let tries = (ROUNDING_WORK.0 / matrix.entries().len()).clamp(1, ROUNDING_WORK.1);
        let candidates = (0..tries).map(|_| {
            let sides: Vec<bool> =
                vectors.project(&mut session.rng).iter().map(|&along| along > 0.0).collect();
            let signed = |(row, column, value): (usize, u32, f32)| {
                if sides[row] == sides[column as usize] { value } else { -value }
            };
            (if tries > 1 { matrix.triples().map(signed).sum::<f32>() } else { 0.0 }, sides)
        });
        let (_, sides) = candidates.max_by(|a, b| a.0.total_cmp(&b.0))?;
        // The constant monomial, if there is one, comes first and says which side is true.
        let (constant, sides) = sides.split_at(sides.len() - recipe.variables().len());
        let mut assignment = vec![false; session.problem.variables()];
        for (&variable, &side) in recipe.variables().iter().zip(sides) {
            assignment[variable as usize] = constant.first().is_none_or(|&truth| truth) == side;
        }
        Some(assignment)
    }
}

/// The slower the convergence has proved to be, the more momentum pays. It starts at 0.75.
fn momentum(sweeps: usize) -> f32 {
    (1.0 - 12.0 / (sweeps as f32 + 48.0)).min(0.97)
}

/// Proves the degree-2 bound and rounds it. Returns false if there was nothing to do.
pub fn prove<'a>(session: &mut Session<'a>, base: &Replay<'a>) -> bool {
    let Some(quadratic) = session.begin(NAME).then(|| Quadratic::of(base)).flatten() else { return false };
    let (rows, entries) = (quadratic.draft.matrix().rows(), quadratic.draft.matrix().work());
    let rank = if (1_000..200_000).contains(&rows) { 2 * MIN_RANK } else { MIN_RANK };
    let mut vectors = Vectors::random(rows, rank, &mut session.rng);
    let stages =
        if entries > LARGE.0 { 4 } else { usize::from(session.bound_first() && entries > LARGE.0 / 20.0) };
    let tolerances = std::iter::successors(Some(LARGE.1), |tolerance| Some(tolerance / 2.5)).take(stages);
    for tolerance in tolerances.chain([quadratic.tolerance()]) {
        if let Some(proved) =
            session.begin(NAME).then(|| quadratic.certify(session, &mut vectors, tolerance)).flatten()
        {
            session.offer(&proved, NAME);
        }
        quadratic.round(session, &vectors, 1.0);
    }
    true
}
