//! The relaxation of one node of a tree: it starts where its parent ended, and stops once it is pruned or
//! clearly will not be.

use squarecert_proof::step::Condition;
use squarecert_proof::{Replay, Step};

use super::inequality::Source;
use super::lagrangian::{Inheritance, Lagrangian};
use super::{certify, separate};
use crate::relax::sdp::Tolerance;
use crate::schedule::cost;
use crate::task::{Task, finish};
use crate::tree::{Bounded, Node, Relaxation};

/// A node is split once it would need more than this many rounds like its last two to be pruned.
const OPTIMISM: f64 = 3.0;
/// The most rounds at one node, and the most attempts to prune it.
const MOST_ROUNDS: usize = 30;
const MOST_ATTEMPTS: usize = 6;
/// Before an attempt the multipliers are steadied, by this many steps at this share of the penalty.
const POLISH_STEPS: usize = 40;
const POLISH_PENALTY: f32 = 0.5;
/// After a failed attempt, the next waits for this share of what was missing.
const MISS_SHARE: f64 = 0.3;
/// The least room, relative to the relaxation's size, in which a certificate fits.
const LEAST_ROOM: f64 = 1e-5;
/// A node that is split gets a checked bound, for a run that stops early, at every so many levels.
const CERTIFIED_LEVELS: usize = 3;
/// What a cut takes in a node's inheritance and in its certificate.
const BYTES_PER_CUT: f64 = 150.0;

pub struct Semidefinite {
    /// Whether some constraint is neither hard nor in the polynomial, and may join it once it is short enough.
    pub has_long_constraints: bool,
}

impl Relaxation for Semidefinite {
    type Start = Inheritance;

    fn bound(&self, task: &mut Task, node: &Node<Inheritance>) -> Bounded<Inheritance> {
        let steps =
            [Step::Substitute].into_iter().chain(self.has_long_constraints.then_some(Step::Expand(2)));
        let base = task.extend(&node.state, steps).unwrap_or_else(|| node.state.clone());
        task.charge(cost::step_seconds(&base, base.term_count() as f64));
        let mut solver = Lagrangian::inheriting(&base, &node.start, &mut task.rng);
        let (closed, ceiling) = match solver.graph.nodes() {
            1 => (task.checked(base.close()), solver.rest),
            _ => {
                let (proved, ceiling) = improve(task, &base, &mut solver, node.depth);
                (proved.and_then(|proved| task.checked(proved.close())), ceiling)
            }
        };
        task.charge(solver.collect_seconds());
        let estimate = task.flipped(ceiling).max(node.estimate);
        Bounded { closed, estimate, ..branched(&node.state, &base, &solver) }
    }
}

/// The checked bound if there is one, and the estimated ceiling.
fn improve(task: &mut Task, base: &Replay, solver: &mut Lagrangian, depth: usize) -> (Option<Replay>, f64) {
    let (mut values, mut miss, mut attempts) = (Vec::<f64>::new(), 0.0, 0);
    let trivial = solver.rest + base.polynomial().select_degrees(|degree| degree <= 2).norm();
    let value = loop {
        let (round, sufficient) = (values.len(), task.sufficient_ceiling(base));
        if trivial < sufficient {
            return (Some(base.clone()), trivial);
        }
        let mut value = solver.advance(round, &task.deadline, &mut task.rng);
        if value + MISS_SHARE * miss < sufficient {
            solver.pace.penalty *= POLISH_PENALTY;
            value = solver.ascend(1, POLISH_STEPS, &task.deadline);
            solver.pace.penalty /= POLISH_PENALTY;
            let (ceiling, vectors) = solver.estimate(&mut task.rng);
            let (room, size) = (sufficient - ceiling, (ceiling - solver.rest).abs());
            if room > LEAST_ROOM * size {
                let (found, tolerance) = (
                    (&solver.multipliers()[..], &vectors),
                    Tolerance::Absolute((0.8 * room).min(0.01 * size)),
                );
                let proved = finish(certify(task, base, solver, found, tolerance, sufficient));
                let prunes = |proved: &Replay| {
                    proved.close().is_ok_and(|closed| task.flipped(closed.relaxation()) < sufficient)
                };
                if proved.as_ref().is_some_and(prunes) {
                    return (proved, ceiling);
                }
            }
            (miss, attempts) = ((ceiling - value).max(0.0), attempts + 1);
        }
        values.push(value);
        let gain = (values[round.saturating_sub(2)] - value) / round.min(2) as f64;
        let hopeless = round > 0 && value > sufficient && value - sufficient > OPTIMISM * gain;
        if hopeless || round == MOST_ROUNDS || attempts == MOST_ATTEMPTS || task.deadline.expired() {
            break value;
        }
        separate(task, solver, round + depth, true);
    };
    super::round(task, base, solver);
    if depth % CERTIFIED_LEVELS != 1 {
        return (None, value);
    }
    let (ceiling, vectors) = solver.estimate(&mut task.rng);
    let tolerance = Tolerance::Absolute(1e-3 * (ceiling - solver.rest).abs());
    (finish(certify(task, base, solver, (&solver.multipliers(), &vectors), tolerance, f64::INFINITY)), value)
}

/// The node without a bound. It is split on a variable that the relaxation is unsure of, that bears much weight,
/// and that many others lean on.
pub fn branched(state: &Replay, base: &Replay, solver: &Lagrangian) -> Bounded<Inheritance> {
    let (problem, graph, shares) = (base.problem(), &solver.graph, solver.vectors.shares());
    let mut stakes: Vec<f32> = solver.pulls().into_iter().map(|pull| pull.max(0.0) + 1e-3).collect();
    for row in &solver.rows {
        if let Source::OddSum(literals) | Source::Cycle(literals) = &row.source {
            literals.iter().for_each(|literal| stakes[literal.variable()] += row.multiplier * row.scale);
        }
    }
    // A long constraint joins the polynomial only once most of its variables are fixed.
    for index in (0..problem.constraint_count()).filter(|&index| base.weight(index) != 0.0) {
        let literals = problem.constraint(index).literals;
        let share = (base.weight(index).abs() / graph.unit) as f32 / literals.len() as f32;
        literals
            .iter()
            .for_each(|literal| stakes[graph.node(Some(literal.variable() as u32)) as usize] += share);
    }
    let doubt = |node: usize| {
        let following: f32 =
            solver.vectors.row(node).iter().zip(&shares).map(|(x, share)| share * x * x).sum();
        (1.0 - solver.vectors.inner(0, node).abs()) * f64::from(stakes[node] * following)
    };
    let free = (1..graph.nodes()).filter(|&node| state.fixed(graph.variables[node - 1] as usize).is_none());
    let chosen = free.map(|node| (doubt(node), node)).max_by(|a, b| a.0.total_cmp(&b.0));
    let start = solver.inheritance();
    Bounded {
        closed: None,
        estimate: f64::NEG_INFINITY,
        state: state.clone(),
        branch: chosen.map(|(_, node)| {
            (Condition::Variable(graph.variables[node - 1]), solver.vectors.inner(0, node) > 0.0)
        }),
        bytes: BYTES_PER_CUT * start.multipliers.len() as f64
            + (4 * solver.vectors.rank() * graph.nodes()) as f64,
        start,
    }
}
