//! The variables of a quadratic as nodes, and the pairs whose products matter as edges.

use rustc_hash::FxHashMap;
use squarecert_linalg::Mat;
use squarecert_model::{Literal, Polynomial, TermSum};

use super::inequality::Constrained;

/// An objective with this share of all pairs is multiplied as a dense matrix.
const DENSE_SHARE: f64 = 0.12;

/// Node 0 is the constant 1, and the others are the variables that occur.
pub struct Graph {
    pub variables: Vec<u32>,
    pub ends: Vec<[u32; 2]>,
    /// The objective's coefficient on each edge, over `unit`.
    pub objective: Vec<f32>,
    /// The same as a symmetric matrix, in which case no edge has any.
    pub dense: Option<Mat<f32>>,
    /// The Euclidean length of each node's coefficients.
    pub lengths: Vec<f32>,
    /// The root mean square of the objective's coefficients.
    pub unit: f64,
    /// The objective's pairs.
    pub terms: usize,
    /// The edges of the objective and the constraints come first, and chords after them.
    pub own_edges: usize,
    index: FxHashMap<[u32; 2], u32>,
    /// By variable. Zero for one that does not occur.
    nodes: Vec<u32>,
}

impl Graph {
    pub fn new(polynomial: &Polynomial<f64>, constraints: &[Constrained]) -> Self {
        let quadratic = polynomial.select_degrees(|degree| degree <= 2);
        let mut variables = quadratic.support();
        variables.extend(
            constraints.iter().flat_map(|constraint| constraint.polynomial.terms()).flat_map(|term| term.0),
        );
        variables.sort_unstable();
        variables.dedup();
        let mut nodes = vec![0; variables.last().map_or(0, |&last| last as usize + 1)];
        (1..).zip(&variables).for_each(|(node, &variable)| nodes[variable as usize] = node);

        let (count, terms) = (variables.len() + 1, quadratic.term_count());
        let is_dense = terms as f64 >= DENSE_SHARE * 0.5 * (count * count) as f64;
        let mut graph = Self {
            variables,
            ends: vec![],
            objective: vec![],
            dense: is_dense.then(|| Mat::zeros(count, count)),
            lengths: vec![0.0; count],
            unit: unit(&quadratic, constraints),
            terms,
            own_edges: 0,
            index: FxHashMap::default(),
            nodes,
        };
        for (monomial, coefficient) in quadratic.terms() {
            let (ends, value) = (graph.ends_of(monomial), (coefficient / graph.unit) as f32);
            let [a, b] = ends.map(|end| end as usize);
            (graph.lengths[a], graph.lengths[b]) =
                (graph.lengths[a] + value * value, graph.lengths[b] + value * value);
            if let Some(dense) = &mut graph.dense {
                (dense[(a, b)], dense[(b, a)]) = (value, value);
            } else {
                let edge = graph.edge(ends);
                graph.objective[edge as usize] = value;
            }
        }
        graph.lengths.iter_mut().for_each(|length| *length = length.sqrt());
        for (monomial, _) in constraints.iter().filter(|c| c.is_on_edges()).flat_map(|c| c.polynomial.terms())
        {
            graph.edge(graph.ends_of(monomial));
        }
        graph.own_edges = graph.ends.len();
        graph
    }

    pub fn nodes(&self) -> usize {
        self.variables.len() + 1
    }

    /// The node of a variable, or of the constant. A variable that does not occur has the constant's.
    pub fn node(&self, variable: Option<u32>) -> u32 {
        variable.and_then(|variable| self.nodes.get(variable as usize).copied()).unwrap_or(0)
    }

    /// The index of the edge between two different nodes, which is made if it is new.
    pub fn edge(&mut self, [a, b]: [u32; 2]) -> u32 {
        *self.index.entry([a.min(b), a.max(b)]).or_insert_with(|| {
            self.ends.push([a, b]);
            self.objective.push(0.0);
            self.ends.len() as u32 - 1
        })
    }

    pub fn existing_edge(&self, [a, b]: [u32; 2]) -> Option<u32> {
        self.index.get(&[a.min(b), a.max(b)]).copied()
    }

    pub fn ends_of(&self, monomial: &[u32]) -> [u32; 2] {
        [0, 1].map(|place| self.node(monomial.get(place).copied()))
    }

    /// Literals on nodes as a cut's in a proof. That has no negated constant, but a cut's signs may all flip.
    pub fn numbers(&self, literals: &[Literal]) -> Vec<i32> {
        let flip = literals.contains(&Literal::new(0, false));
        let number = |literal: &Literal| {
            let size = literal.variable().checked_sub(1).map_or(0, |index| self.variables[index] as i32 + 1);
            if literal.is_positive() == flip { -size } else { size }
        };
        literals.iter().map(number).collect()
    }
}

fn unit(quadratic: &Polynomial<f64>, constraints: &[Constrained]) -> f64 {
    // Soft constraints are part of the objective too, and pull at most as hard as their caps allow.
    let (mut pulls, mut soft) =
        (quadratic.clone(), constraints.iter().filter(|c| c.cap.is_finite()).peekable());
    if soft.peek().is_some() {
        let mut sum = TermSum::default();
        sum.add_polynomial(quadratic);
        for Constrained { polynomial, cap, .. } in soft {
            polynomial.terms().for_each(|(monomial, coefficient)| sum.add(monomial, cap * coefficient));
        }
        pulls = sum.finish();
    }
    let energy: f64 = pulls.terms().map(|term| term.1 * term.1).sum();
    if energy > 0.0 { (energy / pulls.term_count() as f64).sqrt() } else { 1.0 }
}
