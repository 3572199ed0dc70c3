//! Graph files, and the problem that each objective makes of a graph.

pub(crate) mod dimacs_graph;
pub(crate) mod edge_list;
mod edges;
pub(crate) mod gset;

use std::collections::HashMap;

pub use edges::Edges;
use squarecert_model::{Decimal, Literal, ModelError, Predicate, Problem, Sense, Weight};

use crate::arithmetic::ONE;
use crate::{Context, FileError, Legend, Lines, Objective};

/// How to say what a matrix in the `gset` layout is.
pub(crate) const WHICH_MATRIX: &str = "format=\"biqmac\" minimises x'Qx, format=\"orlib\" maximises it as MQLib does, and format=\"gset\" reads a graph";

/// A clique needs a constraint for each missing edge, at 56 bytes.
const MAX_MISSING_EDGES: u64 = 20_000_000;

/// A graph under construction. Vertices count from 0.
pub struct Graph {
    objective: Objective,
    /// With the edges, if their weights count.
    problem: Problem,
    /// The edges otherwise, each with its smaller end first.
    pairs: Vec<(u32, u32)>,
    vertex_weights: HashMap<u32, Decimal>,
    has_edge_weights: bool,
    /// The first edge from a vertex to itself that has a weight, and its line.
    first_loop: Option<(u32, Option<u64>)>,
}

impl Graph {
    /// A graph without edges.
    pub fn new(objective: Objective, vertices: usize) -> Result<Self, ModelError> {
        let mut problem =
            Problem::new(if objective == Objective::Bisection { Sense::Min } else { Sense::Max });
        problem.declare_variables(vertices)?;
        let vertex_weights = HashMap::new();
        Ok(Self {
            objective,
            problem,
            pairs: vec![],
            vertex_weights,
            has_edge_weights: false,
            first_loop: None,
        })
    }

    pub(crate) fn for_file(context: &Context, lines: &Lines, vertices: u64) -> Result<Self, FileError> {
        let objective = context.reading.objective.unwrap_or(Objective::Cut);
        Self::new(objective, vertices.try_into().unwrap_or(usize::MAX)).map_err(|error| lines.error(error))
    }

    fn selects_vertices(&self) -> bool {
        matches!(self.objective, Objective::IndependentSet | Objective::Clique)
    }

    /// Adds an edge, with its line if it comes from a file.
    #[inline]
    pub fn add_edge(
        &mut self,
        from: u32,
        to: u32,
        weight: Decimal,
        line: Option<u64>,
    ) -> Result<(), ModelError> {
        if from == to && weight.units != 0 {
            self.first_loop.get_or_insert((from, line));
        }
        if !self.selects_vertices() {
            return self.problem.add_edge(from, to, weight);
        }
        self.has_edge_weights |= weight != ONE;
        self.pairs.extend((from != to).then_some((from.min(to), from.max(to))));
        self.problem.declare_variables(from.max(to) as usize + 1)
    }

    /// Rounds the weights to 30 digits, as [`Problem::limit_precision`] does.
    pub fn limit_precision(&mut self) {
        self.problem.limit_precision(u32::MAX);
    }

    /// Gives a vertex another weight than 1. Only an independent set and a clique count it.
    pub fn weigh_vertex(&mut self, vertex: u32, weight: Decimal) {
        self.vertex_weights.insert(vertex, weight);
    }

    /// The problem. What it leaves out of the graph is noted.
    pub fn finish(mut self, legend: &mut Legend, notes: &mut Vec<String>) -> Result<Problem, String> {
        legend.objective = Some(self.objective);
        if let Some((vertex, _)) = self.first_loop {
            let name = legend.variables.name(vertex as usize);
            notes.push(format!("the diagonal does not count: {} has an edge to itself", name.escape_debug()));
        }
        if self.has_edge_weights {
            notes.push("the weights of the edges do not count".into());
        }
        match self.objective {
            Objective::Cut => Ok(()),
            Objective::Bisection => {
                legend.constraints = Some(1);
                self.balance()
            }
            Objective::IndependentSet | Objective::Clique => {
                self.pairs.sort_unstable();
                self.pairs.dedup();
                if self.objective == Objective::Clique {
                    self.complement()?;
                }
                self.exclude_pairs()
            }
        }
        .map_err(|error| error.to_string())?;
        Ok(self.problem)
    }

    /// [`finish`](Self::finish), unless the file's diagonal suggests that it is no graph after all.
    pub(crate) fn finish_file(
        self,
        lines: &Lines,
        context: &mut Context,
        hint: &str,
    ) -> Result<Problem, FileError> {
        if let Some((_, line)) =
            self.first_loop.filter(|_| context.guessed && context.reading.objective.is_none())
        {
            let cause = "this entry is on the diagonal, which a QUBO counts and a cut does not";
            return Err(lines.error(cause).at(line).with_hint(hint));
        }
        self.finish(&mut context.legend, &mut context.notes).map_err(|cause| lines.error(cause))
    }

    fn balance(&mut self) -> Result<(), ModelError> {
        let count = self.problem.variables() as u32;
        let all = Vec::from_iter((0..count).map(|vertex| Literal::new(vertex, true)));
        let half = |vertices: u32| Some(i128::from(vertices).into());
        let terms = vec![(ONE, 1); all.len()];
        for predicate in crate::comparison::between(&terms, half(count / 2), half(count.div_ceil(2)))? {
            self.problem.add(predicate, &all, Weight::Hard)?;
        }
        Ok(())
    }

    fn complement(&mut self) -> Result<(), String> {
        let count = self.problem.variables() as u64;
        let missing = count * count.saturating_sub(1) / 2 - self.pairs.len() as u64;
        if missing > MAX_MISSING_EDGES {
            return Err(format!(
                "a clique needs a constraint for each of the {missing} missing edges, and the limit is {MAX_MISSING_EDGES}"
            ));
        }
        let mut present = std::mem::take(&mut self.pairs).into_iter().peekable();
        let all = (0..count as u32).flat_map(|from| (from + 1..count as u32).map(move |to| (from, to)));
        self.pairs = all.filter(|pair| present.next_if_eq(pair).is_none()).collect();
        Ok(())
    }

    fn exclude_pairs(&mut self) -> Result<(), ModelError> {
        for vertex in 0..self.problem.variables() as u32 {
            let weight = self.vertex_weights.get(&vertex).copied().unwrap_or(ONE);
            self.problem.add_product(weight, &[Literal::new(vertex, true)])?;
        }
        self.pairs.iter().try_for_each(|&(from, to)| {
            self.problem.add(Predicate::Or, &[from, to].map(|end| Literal::new(end, false)), Weight::Hard)
        })
    }
}
