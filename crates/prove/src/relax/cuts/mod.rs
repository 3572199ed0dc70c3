//! Strengthens degree 2 with inequalities that keep the matrix `n × n`: triangles, odd cycles and longer odd
//! sums, the constraints that are not in the polynomial, and their products with literals.
//!
//! With multipliers `λ ≥ 0` on inequalities `g ≥ 0`, the degree-2 bound of `f + Σ λ g` is a bound on `f`. An
//! augmented Lagrangian on the low-rank vectors finds the multipliers, while violated inequalities are added
//! and idle ones dropped. Branching follows.

mod constraints;
mod cycle_lp;
mod cycles;
mod graph;
mod inequality;
mod lagrangian;
mod lbfgs;
mod node;
mod odd_sums;
mod pace;
mod pairs;
mod products;
mod progress;
mod root;
mod rows;

use squarecert_proof::{Replay, Step};

use crate::engine::{Engine, Need, Prospect, Work};
use crate::primal::neighbourhood::{self, Fractional};
use crate::relax::expansion;
use crate::relax::mixing::Vectors;
use crate::relax::sdp::{self, Quadratic, Tolerance};
use crate::residual::Residual;
use crate::schedule::cost::{self, SECONDS};
use crate::task::Task;
use crate::tree::{Tree, fixed_values};
use crate::{Method, primal};
pub use cycle_lp::CycleProgram;
use cycles::Thoroughness;
use inequality::Source;
use lagrangian::Lagrangian;
use root::Effort;

/// Up to this many nodes, every triple is examined. Sparse graphs also get their odd cycles.
const DENSE_NODES: usize = 1_000;
const SPARSE_DEGREE: usize = 12;
/// A round seeks cycles from one node in this many.
const CYCLE_STRIDE: usize = 3;
/// Past this many variables a tree gains less than more cutting planes.
const BRANCHING_VARIABLES: usize = 2_000;
/// Seconds of search that polish a rounded assignment, per term and round, up to so many rounds.
const POLISH: (f64, usize) = (4e-7, 20);

/// The plain SDP, then cutting planes, then a tree.
pub struct Semidefinite;

impl Engine for Semidefinite {
    fn name(&self) -> &'static str {
        "semidefinite branch and cut"
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let profile = residual.profile;
        // Soft clauses alone give multipliers nothing to work with, as one half for every variable meets them.
        let pairs = profile.quadratic - profile.linear;
        let suits = pairs + profile.hard + profile.soft_sums > 0;
        let natural = 2 * pairs >= profile.soft - profile.linear && pairs > 0 || profile.soft_sums > 0;
        let need = Need::new(SECONDS.added_term * (residual.size() + 20.0 * profile.hard as f64), 0.0);
        suits.then_some(Prospect::of_bound(need, if natural { Prospect::LIKELY } else { Prospect::OUTSIDER }))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async { _ = branch_and_cut(task).await })
    }
}

async fn branch_and_cut(task: &mut Task) -> Option<()> {
    let start = match task.residual.profile.is_decision() {
        true => task.residual.start.clone(),
        false => expansion::quadratic_part(task).await?,
    };
    if start.polynomial().degree() == 2 {
        sdp::prove(task, &start).await;
    } else {
        // On a linear objective, cuts would drown the constraints' multipliers.
        prove_with_constraints(task, &start).await;
    }
    let branching = task.problem.variables() <= BRANCHING_VARIABLES;
    let mut influence = vec![0.0; task.problem.variables()];
    for (monomial, coefficient) in start.polynomial().terms() {
        monomial.iter().for_each(|&variable| influence[variable as usize] += coefficient * coefficient);
    }
    let pivot = (0..).zip(&influence).max_by(|a, b| a.1.total_cmp(b.1)).map(|(variable, _)| variable);
    let tree = Tree::new(task, "branch and bound", &start, pivot.filter(|_| branching))?;
    let is_pinned = pivot.is_some_and(|pivot| tree.root.fixed(pivot as usize).is_some());
    let base = task.extend(&tree.root, is_pinned.then_some(Step::Substitute))?;
    let solver =
        root::improve(task, &tree, &base, if branching { Effort::BeforeBranching } else { Effort::Thorough })
            .await?;
    search_nearby(task, &base, &solver).await;
    if branching {
        let has_long_constraints =
            (0..task.problem.constraint_count()).any(|index| base.weight(index) != 0.0);
        let root = node::branched(&tree.root, &base, &solver);
        let root = crate::tree::Bounded { estimate: task.known().bound.closed.relaxation(), ..root };
        drop(solver);
        tree.search(task, &node::Semidefinite { has_long_constraints }, root).await;
    }
    Some(())
}

async fn search_nearby(task: &mut Task, base: &Replay, solver: &Lagrangian) {
    let pulls = solver.pulls();
    let fractional = |(node, &variable)| Fractional {
        variable,
        value: solver.vectors.inner(0, node),
        reduced_cost: pulls[node].into(),
    };
    let point: Vec<Fractional> = (1..).zip(&solver.graph.variables).map(fractional).collect();
    neighbourhood::search(task, &point, fixed_values(base)).await;
}

/// Degree 2 with the best multipliers for the constraints, and no cuts.
pub async fn prove_with_constraints(task: &mut Task, base: &Replay) -> Option<()> {
    let tree = Tree::new(task, "", base, None)?;
    let solver = root::improve(task, &tree, base, Effort::Constraints).await?;
    if task.options.method == Method::Auto {
        search_nearby(task, base, &solver).await;
    }
    Some(())
}

/// Replaces idle cuts by violated ones. `longer` allows sums of more than three.
fn separate(task: &mut Task, solver: &mut Lagrangian, round: usize, longer: bool) {
    solver.drop_idle();
    let (graph, mut found) = (&solver.graph, vec![]);
    let (nodes, sparse) =
        (graph.nodes(), graph.dense.is_none() && graph.own_edges * 2 <= SPARSE_DEGREE * graph.nodes());
    let mut keep = |task: &mut Task, (cuts, seconds): (Vec<Source>, f64)| {
        found.extend(cuts);
        task.charge(seconds);
    };
    if graph.dense.is_none() && (sparse || nodes > DENSE_NODES) {
        let sources: Vec<u32> =
            (round % CYCLE_STRIDE..nodes).step_by(CYCLE_STRIDE).map(|node| node as u32).collect();
        let cycles = cycles::separate(
            nodes,
            &|node| solver.neighbours(node),
            &sources,
            Thoroughness::QUICK,
            &task.deadline,
        );
        keep(task, cycles);
    }
    if (3..=if sparse { DENSE_NODES / 3 } else { DENSE_NODES }).contains(&nodes) {
        let sums = odd_sums::separate(solver, longer, &mut task.rng);
        keep(task, sums);
    }
    keep(task, products::separate(solver));
    solver.add(found);
}

/// The checked bound of some multipliers, unless its ceiling cannot be below `useless`. The vectors are those
/// that estimate it.
async fn certify(
    task: &mut Task,
    base: &Replay,
    solver: &Lagrangian,
    (multipliers, vectors): (&[(Source, f64)], &Vectors),
    tolerance: Tolerance,
    useless: f64,
) -> Option<Replay> {
    let strengthened = task.extend(base, inequality::steps(base, &solver.graph, multipliers))?;
    task.charge(cost::step_seconds(
        &strengthened,
        8.0 * multipliers.len() as f64 + strengthened.term_count() as f64,
    ));
    let Some(quadratic) = Quadratic::of(&strengthened) else { return Some(strengthened) };
    let matrix = quadratic.draft.matrix();
    let mut vectors = Vectors::from_fn(matrix.rows(), vectors.rank(), |row, vector| {
        vector
            .copy_from_slice(vectors.row(solver.graph.node(matrix.monomial(row).first().copied()) as usize));
    });
    let proved = quadratic.prove(task, &mut vectors, tolerance, useless).await;
    // A linear objective is bounded exactly by its absolute values.
    proved.filter(|_| strengthened.polynomial().degree() > 1).or(Some(strengthened))
}

/// Offers the assignment that the vectors lean to.
fn round(task: &mut Task, base: &Replay, solver: &Lagrangian) -> Vec<bool> {
    let mut values = fixed_values(base);
    let sides = solver.vectors.project(&mut task.rng);
    // The constant's vector is the hyperplane, unless nothing is tied to it.
    let anchored = solver.graph.lengths[0] > 0.0 || task.residual.profile.hard > 0;
    for (node, &variable) in (1..).zip(&solver.graph.variables) {
        values[variable as usize] = if anchored { solver.vectors.inner(0, node) } else { sides[node] } > 0.0;
    }
    task.offer_assignment(&values);
    values
}

async fn round_and_polish(task: &mut Task, base: &Replay, solver: &Lagrangian, rounds: usize) {
    let values = round(task, base, solver);
    let size = solver.graph.nodes() + solver.graph.ends.len();
    primal::polish(task, POLISH.0 * (size * rounds.min(POLISH.1)) as f64, Some(&values)).await;
}
