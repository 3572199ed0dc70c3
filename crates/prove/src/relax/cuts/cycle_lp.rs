//! Branch and cut on the linear program of odd cycles, for sparse graphs. Its duals are in double precision and
//! need no matrix, so it finishes exactly where large weights leave the SDP a gap.

use std::sync::Arc;

use microlp::{ComparisonOp, OptimizationDirection, Solution, Variable};
use squarecert_linalg::SparseMatrix;
use squarecert_model::Literal;
use squarecert_proof::step::{Condition, Cut, Inequality, Product};
use squarecert_proof::{Closed, Replay, Step};

use super::cycles::{self, Thoroughness};
use super::graph::Graph;
use super::inequality::{Literals, Source, cycle_terms};
use crate::ceilings::beside_quadratic;
use crate::engine::{Engine, Need, Prospect, Work};
use crate::presolve::forest::Forest;
use crate::relax::expansion;
use crate::relax::simplex::{self, BYTES_PER_LINE, TOLERANCE};
use crate::residual::Residual;
use crate::schedule::cost::{self, SECONDS};
use crate::task::Task;
use crate::tree::{Bounded, Node, Relaxation, Tree};

const NAME: &str = "odd-cycle LP";

/// It suits up to this many terms for each variable, and in all. Past those the SDP's bound is far stronger, or
/// its rounds far quicker.
const MOST_TERMS: (usize, usize) = (6, 4_000);
/// With more costs than this on the grid, the SDP is too coarse to tell neighbours apart. With
/// fewer, it is the quicker of the two.
const FINE_GRID: f64 = 1e5;
/// The program is built again without its idle rows once it has this many for each edge.
const ROWS_PER_EDGE: f64 = 2.5;
/// A node is split once it would need more than this many rounds like its last three to be pruned.
const OPTIMISM: f64 = 6.0;

pub struct CycleProgram;

impl Engine for CycleProgram {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let (profile, most) = (residual.profile, (MOST_TERMS.0 * residual.variables()).min(MOST_TERMS.1));
        let suits = profile.hard == 0 && profile.is_quadratic() && profile.soft <= most;
        let need = Need::new(
            SECONDS.added_term * residual.size(),
            (1.0 + ROWS_PER_EDGE) * BYTES_PER_LINE * profile.soft as f64,
        );
        let is_fine = profile.positive_weight as f64 > FINE_GRID * residual.spacing();
        (suits && is_fine).then_some(Prospect::of_bound(need, Prospect::LIKELY))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async { _ = branch_and_cut(task).await })
    }
}

async fn branch_and_cut(task: &mut Task) -> Option<()> {
    let base = expansion::objective(task).await?;
    let (polytope, tree) = (Polytope::of(&base), Tree::new(task, "odd-cycle LP and branching", &base, None)?);
    let mut program = polytope.solve(task, vec![], vec![])?;
    let (mut ceilings, mut closed) = (vec![], None);
    task.hold(program.bytes());
    while polytope.improve(task, &base, &mut program, &mut ceilings)? {
        task.report_ceiling(&base, polytope.ceiling(&program));
        if polytope.ceiling(&program) < task.useful_ceiling(&base) {
            closed = polytope.certify(task, &base, &program);
            closed.iter().for_each(|closed| task.offer_closed(closed.clone(), NAME));
        }
        task.hold(program.bytes());
        task.spend(0.0).await;
    }
    let root = polytope.branched(task, &base, program);
    root.closed.iter().chain(&closed).for_each(|closed| task.offer_closed(closed.clone(), NAME));
    tree.search(task, &polytope, root).await;
    Some(())
}

/// The graph whose cuts are sought.
struct Polytope {
    graph: Graph,
    /// By edge, over the graph's unit.
    weights: Vec<f64>,
    /// For each node: its neighbours, and the edges to them.
    incidence: SparseMatrix<u32>,
    /// What the ceiling has beside the edges.
    rest: f64,
}

/// A solved program, with a variable from −1 to 1 for each edge's product.
#[derive(Clone)]
struct Program {
    solution: Solution,
    variables: Arc<[Variable]>,
    cycles: Vec<Arc<Literals>>,
    /// Edges that splits have fixed, each with the hard constraint that says so and its value.
    decided: Vec<(usize, usize, f64)>,
    /// The edge that its node is split on.
    branch: usize,
}

impl Program {
    fn value(&self, edge: usize) -> f64 {
        self.solution.var_value(self.variables[edge])
    }

    fn bytes(&self) -> f64 {
        BYTES_PER_LINE * (self.variables.len() + self.cycles.len()) as f64
    }

    /// The cycles that bear on the bound, with their multipliers.
    fn active(&self) -> impl Iterator<Item = (&Arc<Literals>, f64)> {
        let duals = self.solution.duals().unwrap_or_default().iter().map(|dual| -dual);
        self.cycles.iter().zip(duals).filter(|(_, multiplier)| *multiplier > 0.0)
    }
}

impl Polytope {
    fn of(base: &Replay) -> Self {
        let polynomial = base.polynomial();
        let mut graph = Graph::new(&polynomial, &[]);
        let edges: Vec<u32> =
            polynomial.terms().map(|(monomial, _)| graph.edge(graph.ends_of(monomial))).collect();
        let mut weights = vec![0.0; edges.len()];
        polynomial
            .terms()
            .zip(edges)
            .for_each(|((_, weight), edge)| weights[edge as usize] = weight / graph.unit);
        let ends =
            (0..).zip(&graph.ends).flat_map(|(edge, &[a, b])| [(a as usize, b, edge), (b as usize, a, edge)]);
        Self {
            incidence: SparseMatrix::from_entries(graph.nodes(), ends),
            rest: beside_quadratic(base),
            weights,
            graph,
        }
    }

    fn ceiling(&self, program: &Program) -> f64 {
        self.rest + self.graph.unit * program.solution.objective()
    }

    /// A cycle's inequality is `Σ coefficient · edge ≥ 2 − length`.
    fn row(&self, cycle: &[Literal]) -> Vec<(usize, f64)> {
        let edge =
            |[a, b]: [u32; 2]| self.graph.existing_edge([a, b]).expect("a cycle follows the edges") as usize;
        let mut row: Vec<_> = cycle_terms(cycle).map(|(ends, sign)| (edge(ends), sign)).collect();
        row.sort_unstable_by_key(|term| term.0);
        row.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.iter().map(|term| term.1).sum())).collect()
    }

    /// From scratch.
    fn solve(
        &self,
        task: &mut Task,
        cycles: Vec<Arc<Literals>>,
        decided: Vec<(usize, usize, f64)>,
    ) -> Option<Program> {
        let mut problem = microlp::Problem::new(OptimizationDirection::Maximize);
        let mut ranges = vec![(-1.0, 1.0); self.weights.len()];
        decided.iter().for_each(|&(edge, _, value)| ranges[edge] = (value, value));
        let variables: Arc<[Variable]> =
            self.weights.iter().zip(ranges).map(|(&weight, range)| problem.add_var(weight, range)).collect();
        for cycle in &cycles {
            let row: Vec<_> =
                self.row(cycle).into_iter().map(|(edge, sign)| (variables[edge], sign)).collect();
            problem.add_constraint(row, ComparisonOp::Ge, 2.0 - cycle.len() as f64);
        }
        let solution = simplex::solve(task, problem, variables.len() + cycles.len())?;
        Some(Program { solution, variables, cycles, decided, branch: 0 })
    }

    /// One round of cuts. False if the node is pruned, or had better be split. `None` if the solver fails.
    fn improve(
        &self,
        task: &mut Task,
        base: &Replay,
        program: &mut Program,
        ceilings: &mut Vec<f64>,
    ) -> Option<bool> {
        let (ceiling, sufficient) = (self.ceiling(program), task.sufficient_ceiling(base));
        ceilings.push(ceiling);
        let values: Vec<f64> = (0..self.weights.len()).map(|edge| program.value(edge)).collect();
        let whole = values.iter().all(|value| value.abs() > 1.0 - TOLERANCE);
        let slow = ceilings
            .len()
            .checked_sub(4)
            .is_some_and(|then| 3.0 * (ceiling - sufficient) > OPTIMISM * (ceilings[then] - ceiling));
        let patient = program.decided.is_empty()
            && ceilings
                .len()
                .checked_sub(4)
                .is_none_or(|then| 100.0 * (ceilings[then] - ceiling) > ceiling - sufficient);
        if ceiling < sufficient - TOLERANCE * self.graph.unit
            || (slow && !whole && !patient)
            || task.deadline.expired()
        {
            return Some(false);
        }
        let neighbours = |node: usize| {
            self.incidence.row(node).iter().map(|entry| (entry.column, values[entry.value as usize] as f32))
        };
        let sources: Vec<u32> = (0..self.graph.nodes() as u32).collect();
        let mut found = vec![];
        for thoroughness in [Thoroughness::QUICK, Thoroughness::EXACT] {
            if found.is_empty() {
                let seconds;
                (found, seconds) =
                    cycles::separate(self.graph.nodes(), &neighbours, &sources, thoroughness, &task.deadline);
                task.charge(seconds);
            }
        }
        let mut cycles: Vec<Literals> = found
            .into_iter()
            .filter_map(|cut| if let Source::Cycle(path) = cut { Some(path) } else { None })
            .collect();
        cycles.sort_unstable_by(|a, b| a.len().cmp(&b.len()).then(a.cmp(b)));
        cycles.dedup();
        let before = program.cycles.len();
        if (before + cycles.len()) as f64 > ROWS_PER_EDGE * values.len() as f64 || before == 0 {
            let kept =
                program.active().map(|(cycle, _)| cycle.clone()).chain(cycles.iter().cloned().map(Arc::new));
            *program = self.solve(task, kept.collect(), program.decided.clone())?;
            return Some(!cycles.is_empty());
        }
        let (mut solution, pivots) = (program.solution.clone(), program.solution.stats().lp_iterations);
        for cycle in cycles.into_iter().take_while(|_| !task.deadline.expired()) {
            let row: Vec<_> =
                self.row(&cycle).into_iter().map(|(edge, sign)| (program.variables[edge], sign)).collect();
            let least = 2.0 - cycle.len() as f64;
            if row.iter().map(|&(variable, sign)| sign * solution.var_value(variable)).sum::<f64>()
                < least - TOLERANCE
            {
                solution =
                    solution.add_constraint(row, ComparisonOp::Ge, least).ok()?.0.into_solution().ok()?;
                program.cycles.push(Arc::new(cycle));
            }
        }
        program.solution = solution;
        let added = (program.cycles.len() - before) as u64;
        charge(task, program, 6 * added + program.solution.stats().lp_iterations.saturating_sub(pivots));
        Some(added > 0)
    }

    fn certify(&self, task: &mut Task, state: &Replay, program: &Program) -> Option<Closed> {
        let (mut left, mut cuts, unit) = (self.weights.clone(), vec![], self.graph.unit);
        for (cycle, multiplier) in program.active() {
            self.row(cycle).into_iter().for_each(|(edge, sign)| left[edge] += multiplier * sign);
            cuts.push(Cut(unit * multiplier, self.graph.numbers(cycle)));
        }
        // A split's slack is `(value · edge − 1)/2`, which takes off a weight that pulls the other way.
        let against = program.decided.iter().filter(|&&(edge, _, value)| left[edge] * value < 0.0);
        let splits =
            against.map(|&(edge, constraint, _)| Product(constraint, 2.0 * unit * left[edge].abs(), vec![]));
        task.charge(cost::step_seconds(state, 8.0 * cuts.len() as f64));
        let proved = task.extend(state, [Step::OddCycle(cuts), Step::Product(splits.collect())])?;
        task.checked(proved.close())
    }

    /// Follows the surest edges of a spanning forest.
    fn round(&self, task: &mut Task, values: &[f64]) {
        let (mut forest, mut order) = (Forest::new(2 * self.graph.nodes()), Vec::from_iter(0..values.len()));
        order.sort_by(|&a, &b| values[b].abs().total_cmp(&values[a].abs()));
        for edge in order {
            let [a, b] = self.graph.ends[edge].map(|node| 2 * node);
            let b = b + u32::from(values[edge] < 0.0);
            if forest.root(a) != forest.root(b ^ 1) {
                forest.join([a, b].into_iter());
                forest.join([a ^ 1, b ^ 1].into_iter());
            }
        }
        let mut side = |node: u32| forest.root(2 * node) < forest.root(2 * node + 1);
        let mut assignment = vec![false; task.problem.variables()];
        (1..)
            .zip(&self.graph.variables)
            .for_each(|(node, &variable)| assignment[variable as usize] = side(node) == side(0));
        task.offer_assignment(&assignment);
    }

    /// The node with its bound, split on a heavy edge that is far from whole.
    fn branched(&self, task: &mut Task, state: &Replay, mut program: Program) -> Bounded<Option<Program>> {
        let values: Vec<f64> = (0..self.weights.len()).map(|edge| program.value(edge)).collect();
        self.round(task, &values);
        let mut stakes: Vec<f64> = self.weights.iter().map(|weight| weight.abs()).collect();
        for (cycle, multiplier) in program.active() {
            self.row(cycle).into_iter().for_each(|(edge, _)| stakes[edge] += multiplier);
        }
        let doubt = |edge: &usize| (1.0 - values[*edge].abs()) * stakes[*edge];
        let fractional = (0..values.len()).filter(|&edge| values[edge].abs() < 1.0 - TOLERANCE);
        let branch = fractional.max_by(|a, b| doubt(a).total_cmp(&doubt(b))).map(|edge| {
            program.branch = edge;
            let numbers = self.graph.numbers(&self.graph.ends[edge].map(|node| Literal::new(node, true)));
            let factors = |sign: i32| {
                numbers.iter().filter(|&&number| number != 0).map(|number| sign * number).collect()
            };
            let signs = if numbers.contains(&0) { &[1][..] } else { &[1, -1] };
            let equal =
                Inequality { terms: signs.iter().map(|&sign| (1, factors(sign))).collect(), least: 1 };
            (Condition::Sum(equal), values[edge] > 0.0)
        });
        Bounded {
            closed: self.certify(task, state, &program),
            estimate: task.flipped(self.ceiling(&program)),
            state: state.clone(),
            bytes: program.bytes(),
            start: branch.is_some().then_some(program),
            branch,
        }
    }

    /// The node's program, improved until it is pruned or had better be split.
    fn descend(&self, task: &mut Task, state: &Replay, parent: &Program) -> Option<Program> {
        let (mut program, constraint) = (parent.clone(), state.problem().constraint_count() - 1);
        let value = if state.problem().constraint(constraint).holds(|_| true) { 1.0 } else { -1.0 };
        let pivots = program.solution.stats().lp_iterations;
        program.decided.push((program.branch, constraint, value));
        program.solution =
            program.solution.fix_var(program.variables[program.branch], value).ok()?.into_solution().ok()?;
        charge(task, &program, 20 + program.solution.stats().lp_iterations.saturating_sub(pivots));
        let mut ceilings = vec![];
        while self.improve(task, state, &mut program, &mut ceilings)? {}
        Some(program)
    }
}

impl Relaxation for Polytope {
    /// `None` below a node at which the program failed. The tree then splits on variables.
    type Start = Option<Program>;

    fn bound(&self, task: &mut Task, node: &Node<Self::Start>) -> Bounded<Self::Start> {
        match node.start.as_ref().as_ref().and_then(|parent| self.descend(task, &node.state, parent)) {
            Some(program) => self.branched(task, &node.state, program),
            None => Bounded::unrelaxed(task, node, None),
        }
    }
}

fn charge(task: &mut Task, program: &Program, pivots: u64) {
    simplex::charge_pivots(task, program.variables.len() + program.cycles.len(), pivots);
}
