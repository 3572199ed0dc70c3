//! Cutting planes on the whole problem, checked often enough that an early stop loses little.

use std::time::Instant;

use squarecert_proof::Replay;

use super::inequality::Source;
use super::lagrangian::{Lagrangian, REFITTED_NODES};
use super::pace::Pace;
use super::progress::{History, Trend};
use super::{certify, separate};
use crate::engine::Need;
use crate::relax::mixing::{MIN_RANK, Vectors};
use crate::relax::sdp::{self, Tolerance};
use crate::schedule::cost;
use crate::task::Task;
use crate::tree::Tree;

/// Past this many edges a round takes too long to be of use.
const MAX_EDGES: usize = 3_000_000;
/// Longer sums are sought from this round on, when the triangles have done most of their work.
const LONGER_FROM: usize = 4;
/// A best multiplier may be infinite, and then the bound creeps for ever. This ends such a run on a small
/// problem.
const ROUNDS_PER_NODE: usize = 20;
/// The round of the first checkpoint. The later ones come at twice as many.
const FIRST_CHECKPOINT: usize = 4;
/// Under hard constraints most of the excess is linear, and a split takes only this much of its share.
const CONSTRAINED_SPLIT: f64 = 0.05;
/// A checkpoint that cannot end the run is this many times less precise.
const SLACK: f64 = 4.0;

/// Which inequalities are used, and for how long.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Only the problem's constraints, which is still degree 2.
    Constraints,
    /// Cutting planes too, while they gain more than branching would.
    BeforeBranching,
    /// Cutting planes until they stall.
    Thorough,
}

/// Multipliers worth checking, and the vectors that estimate their bound.
struct Candidate {
    ceiling: f64,
    vectors: Vectors,
    multipliers: Vec<(Source, f64)>,
    /// The slack with which it has been checked.
    checked: f64,
}

/// Improves the bound for as long as the effort asks. `base` descends from the tree's root.
pub async fn improve(task: &mut Task, tree: &Tree, base: &Replay, effort: Effort) -> Option<Lagrangian> {
    let name = if effort == Effort::Constraints {
        "degree-2 SDP with penalties"
    } else {
        "degree-2 SDP with cutting planes"
    };
    let mut solver = set_up(task, base).await?;
    if effort == Effort::Constraints {
        solver.pace = Pace::STEADY;
    }
    let (mut history, mut best) = (History::default(), None::<Candidate>);
    // What the last check took, and how far the least estimate fell short of what it could prove.
    let (mut next_check, mut check_seconds, mut bias) = (FIRST_CHECKPOINT, 0.0, 0.0);
    loop {
        let started = Instant::now();
        solver.advance(history.rounds(), &task.deadline, &mut task.rng);
        let round_seconds = started.elapsed().as_secs_f64();
        task.spend(solver.collect_seconds()).await;
        let (ceiling, vectors) = solver.estimate(&mut task.rng);
        let (useful, sufficient) = (task.useful_ceiling(base), task.sufficient_ceiling(base));
        // An estimate that could end the run may just be unconverged, and then the latest multipliers are the
        // best.
        if ceiling < history.least().max(sufficient) {
            best = Some(Candidate {
                ceiling,
                vectors,
                multipliers: solver.multipliers(),
                checked: f64::INFINITY,
            });
        }
        let trend = history.record(ceiling, useful - bias);
        let (round, least) = (history.rounds(), history.least());
        task.report_ceiling(base, least + bias);

        // The last check takes a few rounds' time, which is kept in reserve.
        let reserve = 1.5 * check_seconds + 5.0 * round_seconds;
        task.call_before(reserve);
        let hurried = task.deadline.remaining() < reserve;
        let spent = trend == Trend::Finished || round >= ROUNDS_PER_NODE * solver.graph.nodes();
        // A split takes about one variable's share of the relaxation's excess off the bound.
        let by_branching = if task.residual.profile.hard > 0 { CONSTRAINED_SPLIT } else { 1.0 }
            * (least - solver.rest)
            / solver.graph.nodes() as f64;
        let outdone =
            effort == Effort::BeforeBranching && history.falls_short_of(sufficient - bias, by_branching);
        let enough = least + bias < sufficient - 2e-5 * (least - solver.rest).abs();
        let decisive = spent || outdone || enough || hurried;
        let slack = if decisive { 1.0 } else { SLACK };
        let due = decisive || (round >= next_check && least + 0.5 * bias < useful);
        if let Some(candidate) = best.as_mut().filter(|best| due && slack < best.checked) {
            let (started, room) = (Instant::now(), sufficient - candidate.ceiling);
            let (size, useless) = ((candidate.ceiling - solver.rest).abs(), task.proved_ceiling(base));
            let relative = slack * sdp::tolerance(2.0 * solver.graph.terms as f64);
            // A finer tolerance is worth its time if it ends the run.
            let tolerance =
                if room > 0.0 && sdp::FINEST * room > relative * size && room < 2.0 * relative * size {
                    Tolerance::Absolute(0.8 * room)
                } else {
                    Tolerance::Relative(relative)
                };
            let found = (&candidate.multipliers[..], &candidate.vectors);
            if let Some(proved) = certify(task, base, &solver, found, tolerance, useless).await {
                let closed =
                    if proved.has_objective() { task.checked(proved.close()) } else { proved.close().ok() };
                bias = closed.as_ref().map_or(bias, |closed| {
                    (task.flipped(closed.relaxation()) - least - relative * size).max(0.0)
                });
                closed.into_iter().for_each(|closed| tree.offer(task, closed, name));
            }
            (candidate.checked, next_check, check_seconds) =
                (slack, 2 * round, started.elapsed().as_secs_f64());
            super::round_and_polish(task, base, &solver, round).await;
        }
        if spent || outdone {
            task.call_before(0.0);
            return Some(solver);
        }
        if hurried {
            task.hurry();
        }
        if trend == Trend::Stalled {
            solver.pace.penalty *= 0.4;
        }
        if effort != Effort::Constraints {
            separate(task, &mut solver, round, round >= LONGER_FROM);
        }
    }
}

/// `None` if it would be too large.
async fn set_up(task: &mut Task, base: &Replay) -> Option<Lagrangian> {
    let hard_literals: usize = task.problem.constraints().filter(|c| c.hard).map(|c| c.literals.len()).sum();
    let bytes = |nodes: usize, edges: usize, rank: usize| {
        (80 * rank * nodes + 400 * edges + 60 * hard_literals) as f64
    };
    let (variables, size) = (task.problem.variables(), base.term_count() + task.residual.profile.hard);
    let need = Need::new(
        cost::step_seconds(base, task.residual.size() + 8.0 * hard_literals as f64),
        bytes(variables, size, MIN_RANK),
    );
    (size <= MAX_EDGES && task.reserve(need).await).then_some(())?;
    let survey = Lagrangian::survey(base);
    let (nodes, edges) = (survey.0.nodes(), survey.0.terms.max(survey.0.ends.len()));
    let rank = if nodes > REFITTED_NODES { MIN_RANK } else { 2 * MIN_RANK };
    let width = cost::product_width(if survey.0.dense.is_some() { 0.0 } else { 12.0 * edges as f64 });
    (nodes > 1
        && edges <= MAX_EDGES
        && task.reserve(Need::new(0.0, bytes(nodes, edges, rank)).on(width)).await)
        .then_some(())?;
    let mut solver = Lagrangian::new(base, survey, Vectors::random(nodes, rank, &mut task.rng));
    solver.vectors = solver.estimate(&mut task.rng).1;
    Some(solver)
}
