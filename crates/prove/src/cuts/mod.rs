//! Strengthens degree 2 with inequalities that keep the matrix `n × n`: triangles, odd cycles and longer odd
//! sums, and the constraints that are not in the polynomial.
//!
//! With multipliers `λ ≥ 0` on inequalities `g ≥ 0`, the degree-2 bound of `f + Σ λ g` is a bound on `f`. An
//! augmented Lagrangian on the low-rank vectors finds the multipliers, while violated inequalities are added
//! and idle ones dropped.

mod checkpoint;
mod constraints;
mod cycles;
mod inequality;
mod lagrangian;
mod lbfgs;
mod odd_sums;
mod progress;

use std::time::Instant;

use squarecert_proof::Replay;

use crate::ceilings::beside_quadratic;
use crate::mixing::MIN_RANK;
use crate::session::Session;
use checkpoint::{Candidate, Checkpoints};
use inequality::{Graph, Inequality};
use lagrangian::Lagrangian;
use progress::{History, Trend};

/// Past this many edges a round takes too long to be of use.
const MAX_EDGES: usize = 3_000_000;
/// Up to this many nodes, every triple is examined. Sparse graphs also get their odd cycles.
const DENSE_NODES: usize = 1_000;
const SPARSE_DEGREE: usize = 12;
/// A best multiplier may be infinite, and then the bound creeps for ever. This ends such a run on a small
/// problem.
const ROUNDS_PER_NODE: usize = 20;
/// A run that has lasted this long is unlikely to end soon, so the rest of the main search goes first.
const LONG_RUN_SECONDS: f64 = 0.5;

/// Which inequalities are used, and for how long.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Only the problem's constraints, which is still degree 2.
    Constraints,
    /// Cutting planes too, while they may end the run soon.
    Brief,
    /// Cutting planes until they stall.
    Thorough,
}

/// What is learned beside the bound.
#[derive(Default)]
pub struct Relaxed {
    pub leanings: Vec<Leaning>,
    /// About how long it took, counted in operations.
    pub seconds: f64,
}

/// What the relaxation says of a variable.
pub struct Leaning {
    pub variable: u32,
    /// From −1 for false to 1 for true.
    pub lean: f64,
    /// How firmly it is held there. In a linear program this is its reduced cost.
    pub pull: f64,
    /// How much it matters to the objective.
    pub influence: f64,
}

/// Improves the bound for as long as the effort and the time allow.
pub fn prove(session: &mut Session<'_>, base: &Replay, effort: Effort) -> Relaxed {
    let name = match effort {
        Effort::Constraints => "degree-2 SDP with penalties",
        Effort::Brief | Effort::Thorough => "degree-2 SDP with cutting planes",
    };
    let Some((mut solver, rest)) = session.begin(name).then(|| set_up(session, base)).flatten() else {
        return Relaxed::default();
    };
    let deadline = session.deadline.within(session.time_left());
    let (mut history, mut checkpoints) = (History::default(), Checkpoints::new(base, name));
    loop {
        let started = Instant::now();
        solver.improve(&deadline, &mut session.rng);
        let (value, vectors) = solver.estimate(&mut session.rng);
        let ceiling = rest + value;
        // An estimate that could end the run may just be unconverged, and then the latest multipliers are the
        // best.
        if ceiling < history.least().max(session.sufficient_ceiling(base)) {
            checkpoints.nominate(Candidate { ceiling, vectors, multipliers: solver.multipliers() });
        }
        let (useful, bias) = (session.useful_ceiling(base), checkpoints.bias);
        let trend = history.record(ceiling, useful - bias);
        let (round, least) = (history.rounds(), history.least());

        // The last check takes a few rounds' time, which is kept in reserve.
        let reserve = 1.5 * checkpoints.seconds + 4.0 * started.elapsed().as_secs_f64();
        let hurried = deadline.expired() || session.deadline.remaining() < reserve;
        let sufficient = session.sufficient_ceiling(base);
        let spent = trend == Trend::Finished || round >= ROUNDS_PER_NODE * solver.graph.nodes();
        let last = hurried || spent || (effort == Effort::Brief && history.falls_short_of(sufficient - bias));
        let enough = least + bias < sufficient - 2e-5 * value.abs();
        let due = !session.is_case && round >= checkpoints.next_round && least + 0.5 * bias < useful;
        if last || enough || due {
            checkpoints.check(session, &solver.graph, &history, last || enough);
        }
        if !last {
            let spent = solver.seconds();
            session.search_before(if spent < LONG_RUN_SECONDS { spent } else { f64::INFINITY });
        }
        if last || !session.begin(name) {
            return Relaxed { leanings: solver.leanings(), seconds: solver.seconds() };
        }
        if trend == Trend::Stalled {
            solver.soften();
        }
        if effort != Effort::Constraints {
            solver.drop_idle();
            let found = separate(session, &solver, round);
            solver.add(found);
        }
    }
}

/// The solver, and what the ceiling has beside the terms that it sees. `None` if it would be too large.
fn set_up(session: &mut Session<'_>, base: &Replay) -> Option<(Lagrangian, f64)> {
    let (polynomial, constraints) = (base.polynomial(), constraints::inequalities(base));
    let graph = Graph::new(&polynomial, &constraints);
    let rank = if graph.nodes() > 5_000 { MIN_RANK } else { 2 * MIN_RANK };
    let bytes = (64 * rank * graph.nodes() + 200 * graph.ends.len()) as f64;
    if !(1..=MAX_EDGES).contains(&graph.ends.len()) || bytes > 0.5 * session.memory {
        return None;
    }
    let constraints: Vec<_> = constraints.into_iter().map(|constraint| graph.place(constraint)).collect();
    let mut solver = Lagrangian::new(graph, rank, &mut session.rng);
    solver.add(constraints);
    Some((solver, beside_quadratic(base)))
}

fn separate(session: &mut Session<'_>, solver: &Lagrangian, round: usize) -> Vec<Inequality> {
    let (nodes, sparse) =
        (solver.graph.nodes(), solver.graph.own_edges * 2 <= SPARSE_DEGREE * solver.graph.nodes());
    let mut found = vec![];
    if sparse || nodes > DENSE_NODES {
        found.extend(cycles::separate(solver, round, &session.deadline));
    }
    if nodes <= if sparse { DENSE_NODES / 3 } else { DENSE_NODES } {
        found.extend(odd_sums::separate(solver, round, &mut session.rng));
    }
    found
}
