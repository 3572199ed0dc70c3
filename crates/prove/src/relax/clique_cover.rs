//! Branch and bound for independent sets, with a greedy cover by cliques at each node. On the complement graph
//! this is the colouring bound of maximum-clique solvers. It is weak, but so cheap that it wins on dense graphs.
//!
//! At most one vertex of a clique is chosen. For a clique `S` and a vertex `v` next to all of it, `|S| − 1` times
//! that inequality plus the edges to `v`, divided by `|S|` and rounded, is the same for `S ∪ {v}`.

use std::collections::HashMap;

use squarecert_model::Problem;
use squarecert_proof::step::{Condition, Derivation, SlackMultiple};
use squarecert_proof::{Replay, Step};

use crate::engine::{Engine, Need, Prospect, Work};
use crate::residual::Residual;
use crate::schedule::cost::{self, SECONDS};
use crate::task::Task;
use crate::tree::{Bounded, Node, Relaxation, Tree};

const NAME: &str = "clique cover";

/// Past this many vertices the tree does not end, and a cover takes long.
const MAX_VERTICES: usize = 2_000;
/// From this share of all pairs being edges, cliques are large enough to prune.
const DENSE: f64 = 0.2;
/// Nodes down to this depth are checked even if they stay open, for a run that stops early.
const CHECKED_DEPTH: usize = 2;

pub struct CliqueCover;

impl Engine for CliqueCover {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let (profile, vertices) = (&residual.profile, residual.variables());
        let is_graph = profile.soft > 0 && profile.linear == profile.soft && profile.longest == 2;
        let is_dense = 2.0 * profile.hard as f64 >= DENSE * (vertices as f64).powi(2);
        let need = Need::new(0.0, 64.0 * profile.hard as f64 + (vertices * vertices / 8) as f64);
        (is_graph && is_dense && vertices <= MAX_VERTICES)
            .then(|| Prospect::of_bound(need, 2.0 * Prospect::LIKELY))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async { _ = search(task).await })
    }
}

async fn search(task: &mut Task) -> Option<()> {
    let (graph, start) = (Graph::of(&task.problem)?, task.residual.start.clone());
    let base = task.extend(&start, [Step::Expand(1)])?;
    let (tree, root) = (Tree::new(task, NAME, &base, None)?, graph.bounded(task, &base, 0));
    root.closed.iter().for_each(|closed| tree.offer(task, closed.clone(), NAME));
    tree.search(task, &graph, root).await;
    Some(())
}

/// A vertex is a variable whose better value gains something. Those with few edges come first.
struct Graph {
    variables: Vec<u32>,
    better: Vec<bool>,
    gains: Vec<i128>,
    /// The cost with every variable at its worse value.
    worst_cost: i128,
    /// A row of bits for each vertex.
    neighbours: Vec<Vec<u64>>,
    /// For two variables, the smaller first, the constraint that they are not both at their better values.
    edges: HashMap<(u32, u32), usize>,
}

impl Graph {
    fn of(problem: &Problem) -> Option<Self> {
        let (mut costs, mut edges) = (vec![[0; 2]; problem.variables()], HashMap::new());
        let mut worst_cost = problem.offset();
        for constraint in problem.constraints().filter(|each| each.weight != 0) {
            let paid =
                [false, true].map(|value| if constraint.holds(|_| value) { 0 } else { constraint.weight });
            match constraint.literals.first().map(|literal| &mut costs[literal.variable()]) {
                Some(cost) => *cost = [cost[0] + paid[0], cost[1] + paid[1]],
                None => worst_cost += paid[0],
            }
        }
        worst_cost += costs.iter().map(|cost| cost[0].max(cost[1])).sum::<i128>();
        let (better, gain) =
            (|v: usize| costs[v][1] < costs[v][0], |v: usize| (costs[v][0] - costs[v][1]).abs());
        let mut degrees = vec![0; costs.len()];
        for (index, constraint) in problem.constraints().enumerate().filter(|(_, each)| each.hard) {
            let (&[a, b], Some(sum)) = (constraint.literals, constraint.comparison()) else { continue };
            let (a, b) = (a.variable().min(b.variable()), a.variable().max(b.variable()));
            let is_unit = !sum.equation
                && sum.products.iter().all(|(weight, factors)| weight.abs() == 1 && factors.len() == 1);
            // With unit coefficients, this makes the slack one less the number of better values.
            let forbids_both = !constraint.holds(better)
                && constraint.holds(|v| better(v) != (v == a))
                && constraint.holds(|v| better(v) != (v == b));
            if a != b
                && is_unit
                && forbids_both
                && gain(a) > 0
                && gain(b) > 0
                && edges.insert((a as u32, b as u32), index).is_none()
            {
                (degrees[a], degrees[b]) = (degrees[a] + 1, degrees[b] + 1);
            }
        }
        let mut variables = Vec::from_iter((0..costs.len() as u32).filter(|&v| gain(v as usize) > 0));
        variables.sort_by_key(|&variable| degrees[variable as usize]);
        let mut vertex_of = vec![0; costs.len()];
        variables.iter().enumerate().for_each(|(vertex, &variable)| vertex_of[variable as usize] = vertex);
        let mut neighbours = vec![vec![0; variables.len().div_ceil(64)]; variables.len()];
        for [a, b] in edges.keys().map(|&(a, b)| [a, b].map(|variable| vertex_of[variable as usize])) {
            neighbours[a][b / 64] |= 1 << (b % 64);
            neighbours[b][a / 64] |= 1 << (a % 64);
        }
        let (better, gains) = variables.iter().map(|&v| (better(v as usize), gain(v as usize))).unzip();
        (!edges.is_empty()).then_some(Self { variables, better, gains, worst_cost, neighbours, edges })
    }

    /// Cliques of free vertices with weights, so that each vertex's cliques weigh as much as it gains.
    fn cover(&self, state: &Replay) -> Vec<(Vec<usize>, i128)> {
        let (mut uncovered, mut left, mut cliques) =
            (vec![0u64; self.variables.len().div_ceil(64)], self.gains.clone(), vec![]);
        for (vertex, _) in
            self.variables.iter().enumerate().filter(|(_, v)| state.fixed(**v as usize).is_none())
        {
            uncovered[vertex / 64] |= 1 << (vertex % 64);
        }
        loop {
            let (mut candidates, mut clique) = (uncovered.clone(), vec![]);
            while let Some(word) = candidates.iter().position(|&word| word != 0) {
                let vertex = 64 * word + candidates[word].trailing_zeros() as usize;
                candidates.iter_mut().zip(&self.neighbours[vertex]).for_each(|(word, next)| *word &= next);
                clique.push(vertex);
            }
            let Some(weight) = clique.iter().map(|&vertex| left[vertex]).min() else { return cliques };
            for &vertex in &clique {
                left[vertex] -= weight;
                uncovered[vertex / 64] &= !(u64::from(left[vertex] == 0) << (vertex % 64));
            }
            cliques.push((clique, weight));
        }
    }

    /// The steps that bound a state by a cover. `next` is the number that an appended constraint gets.
    fn steps(&self, cover: &[(Vec<usize>, i128)], next: usize) -> [Step; 3] {
        let edge = |a: usize, b: usize| {
            let (a, b) = (self.variables[a], self.variables[b]);
            self.edges[&(a.min(b), a.max(b))]
        };
        let (mut derivations, mut multiples) = (vec![], vec![]);
        for (clique, weight) in cover.iter().filter(|(clique, _)| clique.len() > 1) {
            let mut constraint = edge(clique[0], clique[1]);
            for size in 2..clique.len() {
                let edges = clique[..size].iter().map(|&member| (edge(member, clique[size]), 1));
                let constraints = edges.chain([(constraint, size as i128 - 1)]).collect();
                constraint = next + derivations.len();
                derivations.push(Derivation { constraints, literals: vec![], divisor: size as i128 });
            }
            multiples.push(SlackMultiple { constraint, linear: *weight as f64, quadratic: 0.0 });
        }
        [Step::Derive(derivations), Step::Slack(multiples), Step::Substitute]
    }

    fn bounded(&self, task: &mut Task, state: &Replay, depth: usize) -> Bounded<()> {
        let cover = self.cover(state);
        let is_chosen =
            |&vertex: &usize| state.fixed(self.variables[vertex] as usize) == Some(self.better[vertex]);
        let chosen: i128 = (0..self.variables.len()).filter(is_chosen).map(|vertex| self.gains[vertex]).sum();
        let least = self.worst_cost - chosen - cover.iter().map(|clique| clique.1).sum::<i128>();
        task.charge(SECONDS.evaluated_literal * self.variables.len() as f64);
        let is_pruned = task.goal().is_some_and(|goal| state.next_cost(least) >= goal);
        let mut closed = None;
        if is_pruned || depth <= CHECKED_DEPTH {
            task.charge(3.0 * cost::step_seconds(state, 0.0));
            let bounded = task.extend(state, self.steps(&cover, task.problem.constraint_count()));
            closed = bounded.and_then(|bounded| task.checked(bounded.close()));
        }
        // Leaving out the vertices of the last clique lowers the bound soonest.
        let last = cover.last().and_then(|(clique, _)| clique.last());
        let branch = last.map(|&vertex| (Condition::Variable(self.variables[vertex]), self.better[vertex]));
        Bounded { closed, estimate: least as f64, state: state.clone(), branch, start: (), bytes: 0.0 }
    }
}

impl Relaxation for Graph {
    type Start = ();

    fn bound(&self, task: &mut Task, node: &Node<()>) -> Bounded<()> {
        self.bounded(task, &node.state, node.depth)
    }
}
