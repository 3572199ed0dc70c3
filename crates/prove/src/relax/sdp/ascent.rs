//! Ascends until the dual of the vectors is nearly feasible, and has the checker confirm that.

use squarecert_linalg::{Deadline, SparseMatrix};
use squarecert_proof::Replay;

use super::{LARGE, Quadratic};
use crate::relax::certify::{Spectrum, Weighted, margin_for};
use crate::relax::mixing::{MAX_RANK, Mixer, Vectors, rank_for};
use crate::schedule::cost::product_seconds;
use crate::task::Task;

/// The part of the tolerance that goes into the weights rather than into `λ`.
const SHIFTED: f64 = 0.6;
/// The shares of the time that is left for the sweeps, and for one check.
const TIME_SHARES: (f64, f64) = (0.45, 0.3);
const MOST_SWEEPS: usize = 50_000;

/// How far above the primal the bound may be.
#[derive(Clone, Copy)]
pub enum Tolerance {
    /// A share of the objective's value.
    Relative(f64),
    /// In cost units.
    Absolute(f64),
}

pub struct Ascent<'q> {
    quadratic: &'q Quadratic,
    matrix: &'q SparseMatrix,
    mixer: Mixer<'q>,
    /// The Euclidean length of each row.
    lengths: Vec<f64>,
    tolerance: Tolerance,
    deadline: Deadline,
    sweeps: usize,
    /// Sweeps pause when their unrest is below this share of the tolerance.
    calm: f64,
    /// How far the last dual was from being accepted.
    last_excess: f64,
}

impl<'q> Ascent<'q> {
    pub fn new(task: &Task, quadratic: &'q Quadratic, tolerance: Tolerance) -> Option<Self> {
        let matrix = quadratic.draft.matrix().stored()?;
        let length =
            |row| matrix.row(row).iter().map(|entry| f64::from(entry.value).powi(2)).sum::<f64>().sqrt();
        Some(Self {
            quadratic,
            matrix,
            mixer: Mixer::new(matrix),
            lengths: (0..matrix.rows()).map(length).collect(),
            tolerance,
            deadline: task.deadline.within(TIME_SHARES.0 * task.deadline.remaining()),
            sweeps: 0,
            calm: 0.01,
            last_excess: f64::INFINITY,
        })
    }

    /// The checked bound, within the tolerance unless the time is short. `None` if its ceiling cannot be below
    /// `useless`.
    pub async fn run(mut self, task: &mut Task, vectors: &mut Vectors, useless: f64) -> Option<Replay> {
        let Quadratic { draft, rest, .. } = self.quadratic;
        // On a small matrix the check itself is the cheapest way to find a hidden eigenvalue. On a large one
        // a product with one vector stays in the cache, so Lanczos should look properly first.
        let thoroughness = if draft.matrix().work() > LARGE.0 { 8.0 } else { 0.5 };
        loop {
            self.settle(task, vectors).await;
            let (norms, primal) = vectors.dual(self.matrix);
            let primal_ceiling = rest + draft.layout().unit * primal;
            if primal_ceiling >= useless {
                // No dual is below the primal.
                return None;
            }
            let (weighted, lambda, room) = self.claim(task, &norms, primal);
            let last_round = self.deadline.expired() || self.sweeps > MOST_SWEEPS;
            if self.deadline.remaining() == 0.0 && !self.deadline.cancelled() {
                task.hurry();
            }
            let too_high = |spectrum: &Spectrum| !last_round && spectrum.top > lambda - 0.4 * room;
            let hint = vectors.project(&mut task.rng);
            let spectrum = weighted
                .spectrum(task, &hint, |spectrum| {
                    too_high(spectrum)
                        || (spectrum.error < 0.15 * room
                            && spectrum.steps as f64 > thoroughness / room.sqrt())
                })
                .await?;
            let claim = lambda.max(spectrum.top + 0.4 * room);
            let proved = if too_high(&spectrum) {
                None
            } else {
                weighted.certify(task, spectrum, claim, last_round).await
            };
            if proved.is_some() || last_round {
                return proved;
            }
            self.escalate(task, vectors, (spectrum.top + spectrum.error - lambda).max(0.0) + room);
        }
    }

    /// The tolerance in the matrix's units, given the trace of the dual.
    fn allowed(&self, task: &Task, trace: f64) -> f64 {
        let unit = self.quadratic.draft.layout().unit;
        match self.tolerance {
            Tolerance::Relative(share) => {
                let value = (task.problem.offset() as f64 - self.quadratic.rest) / unit - trace;
                share * value.abs().clamp(0.3 * trace, 8.0 * trace)
            }
            Tolerance::Absolute(cost) => cost / unit,
        }
    }

    async fn settle(&mut self, task: &mut Task, vectors: &mut Vectors) {
        let trace = vectors.dual(self.matrix).0.iter().sum::<f64>();
        let allowed = self.allowed(task, trace);
        // A slow mode hides from the test of calm, and takes about this many sweeps to settle. Sweeps are
        // also far cheaper than a failed check.
        let least = (2 * self.sweeps).max((trace / allowed).sqrt() as usize);
        while self.sweeps < least + 1_000 && !self.deadline.expired() {
            self.sweeps += 1;
            task.spend(self.mixer.sweep_seconds(vectors.rank())).await;
            if self.mixer.sweep(vectors, momentum(self.sweeps)) <= self.calm * allowed && self.sweeps >= least
            {
                break;
            }
        }
        // Overshooting leaves a rough error that the dual feels, and plain sweeps smooth it away.
        for momentum in [0.5, 0.0] {
            self.mixer.sweep(vectors, momentum);
        }
    }

    /// The weights, the `λ` that would use up the tolerance, and that tolerance as a share of the trace.
    fn claim(&self, task: &Task, norms: &[f64], primal: f64) -> (Weighted<'q>, f64, f64) {
        let (draft, trace) = (&self.quadratic.draft, norms.iter().sum::<f64>());
        let products =
            TIME_SHARES.1 * task.time_left() / product_seconds(norms.len() as f64, draft.matrix().work());
        let room = (self.allowed(task, trace) / trace).max(1.5 * margin_for(products));
        // Most of the room is shared out by row length. In proportion to the dual alone, a row whose
        // neighbours cancel would get almost none, and its least error would raise every other row.
        let shift = SHIFTED * room * trace / self.lengths.iter().sum::<f64>();
        let weighted =
            Weighted::new(draft, norms.iter().zip(&self.lengths).map(|(norm, length)| norm + shift * length));
        let lambda = (primal + room * trace) / weighted.trace;
        (weighted, lambda, room)
    }

    /// After a dual that missed by `excess`: a higher rank, a stricter test of calm or, failing those, the
    /// last round.
    fn escalate(&mut self, task: &mut Task, vectors: &mut Vectors, excess: f64) {
        let fits = (8 * vectors.len() * vectors.rank()) as f64 <= 0.3 * task.memory();
        // An eigenvalue that stays put while the ascent settles is a direction that the rank lacks.
        let stuck = excess > 0.7 * self.last_excess;
        if stuck && fits && vectors.rank() < MAX_RANK && vectors.rank().pow(2) < 2 * vectors.len() {
            *vectors = vectors.shaken(rank_for(2 * vectors.rank()), 0.1, &mut task.rng);
            self.last_excess = f64::INFINITY;
        } else if self.calm < 1e-6 {
            self.deadline.cancel();
        } else {
            (self.calm, self.last_excess) = (self.calm / 4.0, excess);
        }
    }
}

/// The slower the convergence has proved to be, the more momentum pays. It starts at 0.75.
fn momentum(sweeps: usize) -> f32 {
    (1.0 - 12.0 / (sweeps as f32 + 48.0)).min(0.97)
}
