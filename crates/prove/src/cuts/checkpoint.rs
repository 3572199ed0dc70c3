//! Turns the best multipliers so far into a checked bound, often enough that an early stop loses little.

use std::time::Instant;

use squarecert_proof::Replay;

use super::inequality::{self, Graph, Source};
use super::progress::History;
use crate::mixing::Vectors;
use crate::sdp::Quadratic;
use crate::session::Session;

/// The round of the first checkpoint, and the factor by which the rounds grow until the next.
const SCHEDULE: (usize, usize) = (4, 2);
/// A checkpoint that cannot end the run is this many times less precise.
const SLACK: f64 = 4.0;
/// The search that follows a checkpoint's rounding grows by this much per round, up to a limit.
const ROUNDING_EFFORT: (usize, usize) = (10, 200);

/// Multipliers worth checking, and the vectors that estimate their bound.
pub struct Candidate {
    pub ceiling: f64,
    pub vectors: Vectors,
    pub multipliers: Vec<(Source, f64)>,
}

pub struct Checkpoints<'b> {
    base: &'b Replay,
    name: &'static str,
    /// The best candidate, and the slack with which it has been checked.
    best: Option<(Candidate, f64)>,
    pub next_round: usize,
    /// What the last check took.
    pub seconds: f64,
    /// How far the least estimate fell short of what the last check could prove.
    pub bias: f64,
}

impl<'b> Checkpoints<'b> {
    pub fn new(base: &'b Replay, name: &'static str) -> Self {
        Self { base, name, best: None, next_round: SCHEDULE.0, seconds: 0.0, bias: 0.0 }
    }

    pub fn nominate(&mut self, candidate: Candidate) {
        self.best = Some((candidate, f64::INFINITY));
    }

    /// Offers the best candidate's bound and an assignment from its vectors, unless that has been done as
    /// precisely.
    pub fn check(
        &mut self,
        session: &mut Session<'_>,
        graph: &Graph,
        history: &History,
        decisive: bool,
    ) -> Option<()> {
        let (slack, round, started) = (if decisive { 1.0 } else { SLACK }, history.rounds(), Instant::now());
        let (Candidate { ceiling, vectors, multipliers }, checked) =
            self.best.as_mut().filter(|best| slack < best.1)?;
        (*checked, self.next_round) = (slack, SCHEDULE.1 * round);
        let steps = inequality::steps(self.base, graph, multipliers);
        let strengthened = steps.into_iter().try_fold(self.base.clone(), Replay::apply).ok()?;
        session.offer(&strengthened, self.name);
        let quadratic = Quadratic::of(&strengthened)?;
        let matrix = quadratic.draft.matrix();
        let mut vectors = Vectors::from_fn(matrix.rows(), vectors.rank(), |row, vector| {
            vector.copy_from_slice(vectors.row(graph.node(matrix.monomial(row).first().copied()) as usize));
        });
        if *ceiling < session.proved_ceiling(self.base) {
            quadratic.certify(session, &mut vectors, slack * quadratic.tolerance(), self.name);
        }
        self.seconds = started.elapsed().as_secs_f64();
        self.bias = (quadratic.primal(&vectors) - history.least()).max(0.0);
        quadratic.round(session, &vectors, (ROUNDING_EFFORT.0 * round).min(ROUNDING_EFFORT.1) as f64);
        quadratic.close_gap(session, &mut vectors, self.name);
        Some(())
    }
}
