//! Strengthens degree 2 with inequalities that keep the matrix `n × n`: triangles, odd cycles and longer odd sums,
//! and the hard constraints of degree at most 2.
//!
//! With multipliers `λ ≥ 0` on inequalities `g ≥ 0`, the degree-2 bound of `f + Σ λ g` is a bound on `f`. An augmented
//! Lagrangian on the low-rank vectors finds the multipliers, while violated inequalities are added and idle ones dropped.

mod cycles;
mod hard;
mod inequality;
mod lagrangian;
mod lbfgs;
mod odd_sums;

use squarecert_proof::Replay;

use crate::mixing::{MIN_RANK, Vectors};
use crate::sdp::Quadratic;
use crate::session::{Session, pending_gain};
use inequality::{Graph, Inequality};
use lagrangian::Lagrangian;

/// Past this many edges a round takes too long to be of use.
const MAX_EDGES: usize = 3_000_000;
/// Up to this many nodes, every triple is examined. Sparse graphs also get their odd cycles.
const DENSE_NODES: usize = 1_000;
const SPARSE_DEGREE: usize = 12;
/// Multiplier updates per round of separation, and quasi-Newton steps per update.
const UPDATES: usize = 4;
const STEPS: usize = 12;
/// Noise added to the vectors in each round, so that their rank can grow back.
const NOISE: f32 = 0.01;
/// The run has stalled when the last third of its rounds gained less than this share of the whole gain.
const STALL: f64 = 0.004;
/// How often a stall is answered with a softer penalty, whose multipliers are steadier, before the run ends.
const SOFTENINGS: usize = 4;
/// A best multiplier may be infinite, and then the bound creeps for ever. This ends such a run on a small problem.
const ROUNDS_PER_NODE: usize = 20;
/// A checkpoint is checked once the rounds have grown by this factor.
const CHECKPOINT_GROWTH: f64 = 2.0;

/// A checkpoint that cannot end the run is this many times less precise.
const CHECKPOINT_SLACK: f64 = 4.0;
/// The search that follows a checkpoint's rounding grows by this much per round.
const ROUNDING_EFFORT: usize = 10;

/// Which inequalities may be used.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// Only the hard constraints, which is still degree 2.
    Hard,
    /// Cutting planes too.
    All,
}

/// Improves the bound for up to `seconds`, and the time to check it.
pub fn prove<'a>(session: &mut Session<'a>, base: &Replay<'a>, family: Family, seconds: f64) {
    let name = if family == Family::All {
        "degree-2 SDP with cutting planes"
    } else {
        "degree-2 SDP with penalties"
    };
    if !session.begin(name) {
        return;
    }
    let polynomial = base.polynomial();
    let constraints = hard::inequalities(base);
    let graph = Graph::new(&polynomial, &constraints);
    let rank = if graph.nodes() > 5_000 { MIN_RANK } else { 2 * MIN_RANK };
    let bytes = (64 * rank * graph.nodes() + 200 * graph.ends.len()) as f64;
    if !(1..=MAX_EDGES).contains(&graph.ends.len()) || bytes > 0.5 * session.memory {
        return;
    }
    let high: f64 = polynomial.terms().filter(|term| term.0.len() > 2).map(|term| term.1.abs()).sum();
    let (rest, unit) = (polynomial.constant + high + pending_gain(base), graph.unit);
    let deadline = session.deadline.within(seconds);
    let mut solver = Lagrangian::new(graph, rank, &mut session.rng);
    let constraints: Vec<_> =
        constraints.into_iter().map(|constraint| solver.graph.place(constraint)).collect();
    solver.add(constraints);

    let (mut history, mut best): (Vec<f64>, Option<Candidate>) = (vec![], None);
    let (mut softenings, mut patience) = (0, 0);
    // Estimates fall short of what a check proves, by an amount that each check measures afresh.
    let (mut next_checkpoint, mut reserve, mut bias) = (4.0, 0.0, 0.0);
    loop {
        let started = std::time::Instant::now();
        solver.vectors = solver.vectors.shaken(rank, NOISE, &mut session.rng);
        for _ in 0..UPDATES {
            solver.ascend(STEPS, &deadline);
            solver.update_multipliers();
        }
        let (value, vectors) = solver.estimate(&mut session.rng);
        let ceiling = rest + unit * value;
        if history.last().is_none_or(|&least| ceiling < least) {
            best = Some(Candidate { ceiling, vectors, multipliers: solver.multipliers() });
        }
        let least = history.last().map_or(ceiling, |least| least.min(ceiling));
        history.push(least);

        // The check takes a few rounds' time, which is kept in reserve.
        let round_seconds = started.elapsed().as_secs_f64();
        let hurried =
            deadline.expired() || session.deadline.remaining() < 1.5 * reserve + 4.0 * round_seconds;
        let stuck = history.len() >= patience && stalled(&history, session.useful_ceiling(base) - bias);
        let spent = history.len() >= ROUNDS_PER_NODE * solver.graph.nodes();
        let last = hurried || spent || (stuck && softenings == SOFTENINGS);
        if stuck {
            solver.soften();
            (softenings, patience) = (softenings + 1, 3 * history.len() / 2 + 6);
        }
        let enough = least + bias < session.sufficient_ceiling(base) - 2e-5 * unit * value.abs();
        let due =
            history.len() as f64 >= next_checkpoint && least + 0.5 * bias < session.useful_ceiling(base);
        if (last || enough || due)
            && let Some(candidate) = best.take()
        {
            let started = std::time::Instant::now();
            next_checkpoint = CHECKPOINT_GROWTH * history.len() as f64;
            let slack = if last || enough { 1.0 } else { CHECKPOINT_SLACK };
            if let Some((quadratic, vectors)) = candidate.check(session, base, &solver.graph, name, slack) {
                reserve = started.elapsed().as_secs_f64();
                bias = (quadratic.primal(&vectors) - least).max(0.0);
                quadratic.round(session, &vectors, (ROUNDING_EFFORT * history.len()).min(200) as f64);
            }
        }
        if last || !session.begin(name) {
            return;
        }
        if family == Family::All {
            solver.drop_idle();
            let found = separate(session, &solver, history.len());
            solver.add(found);
        }
    }
}

fn stalled(history: &[f64], useful: f64) -> bool {
    let (first, earlier, least) = (history[0], history[2 * history.len() / 3], history[history.len() - 1]);
    // A gain that is small in itself still counts while it may reach the next value on the grid.
    let about_to_count = least >= useful && least - useful < 1.5 * (earlier - least);
    let floor = STALL * (first - least) + 1e-6 * least.abs();
    history.len() >= 9 && earlier - least <= floor && !(about_to_count && earlier - least > 0.1 * floor)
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

/// Multipliers worth checking, and the vectors that estimate their bound.
struct Candidate {
    ceiling: f64,
    vectors: Vectors,
    multipliers: Vec<(inequality::Source, f64)>,
}

impl Candidate {
    /// Offers the bound, with `slack` times the usual tolerance. Returns the strengthened relaxation and its solution.
    fn check<'a>(
        self,
        session: &mut Session<'a>,
        base: &Replay<'a>,
        graph: &Graph,
        name: &str,
        slack: f64,
    ) -> Option<(Quadratic<'a>, Vectors)> {
        let steps = inequality::steps(base, graph, self.multipliers);
        let strengthened = steps.into_iter().try_fold(base.clone(), Replay::apply).ok()?;
        session.offer(&strengthened, name);
        let quadratic = Quadratic::of(&strengthened)?;
        let matrix = quadratic.draft.matrix();
        let mut vectors = Vectors::from_fn(matrix.rows(), self.vectors.rank(), |row, vector| {
            vector.copy_from_slice(
                self.vectors.row(graph.node(matrix.monomial(row).first().copied()) as usize),
            );
        });
        if self.ceiling < session.proved_ceiling(base) {
            let proved = quadratic.certify(session, &mut vectors, slack * quadratic.tolerance());
            proved.iter().for_each(|proved| session.offer(proved, name));
        }
        Some((quadratic, vectors))
    }
}
