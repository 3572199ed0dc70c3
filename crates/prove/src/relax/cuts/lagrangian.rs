//! The augmented Lagrangian of `max ⟨C, VVᵀ⟩` subject to `g_r(VVᵀ) ≥ 0`.
//!
//! With `μ_r = max(λ_r − ρ g_r, 0)`, it is `⟨C, VVᵀ⟩ − Σ μ_r² / (2ρ)`. Its gradient is that of the plain
//! problem whose edge weights have gained `Σ μ_r g_r`, and after an ascent the `μ` become the new
//! multipliers. A multiplier with a cap is clamped to it, and its penalty is linear from there on.

use rand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use squarecert_linalg::lanes::{add_scaled, dot, vectorised};
use squarecert_linalg::{Deadline, Dense, MatMut, MatRef, SparseMatrix};
use squarecert_model::Literal;
use squarecert_proof::Replay;

use super::constraints;
use super::graph::Graph;
use super::inequality::{Constrained, Source};
use super::lbfgs::{Lbfgs, Smooth};
use super::pace::Pace;
use super::rows::{Forms, Row, Shape, Tables};
use crate::ceilings::beside_quadratic;
use crate::relax::mixing::{MIN_RANK, Mixer, Vectors, with_rank};
use crate::schedule::cost::{self, SECONDS};

/// Sweeps that estimate the bound that the multipliers give.
const ESTIMATE_SWEEPS: usize = 30;
/// Near an optimum the vectors collapse to a low rank, a saddle that hides part of the bound. Noise lets them
/// leave it.
const ESTIMATE_NOISE: f32 = 0.2;

/// Up to this many nodes the rank follows the vectors. It keeps a few directions beside those whose squares add up
/// to this much, since a rank that is too low hides part of the bound.
pub const REFITTED_NODES: usize = 5_000;
const SPARE_DIRECTIONS: usize = 3;
const FAINT: f32 = 0.02;

/// The most terms that the squares of equations may bring in all.
const MOST_SQUARE_TERMS: usize = 100_000;

/// What a child node starts from.
pub struct Inheritance {
    variables: Vec<u32>,
    vectors: Vectors,
    /// In cost units.
    pub multipliers: Vec<(Source, f64)>,
}

pub struct Lagrangian {
    pub graph: Graph,
    pub forms: Forms,
    pub vectors: Vectors,
    /// What the ceiling has beside the terms that this sees.
    pub rest: f64,
    pub pace: Pace,
    pub rows: Vec<Row>,
    present: FxHashSet<Source>,
    tables: Tables,
    /// The part of each node's gradient along its vector, at the last evaluation.
    radial: Vec<f32>,
    /// Work that has not been collected.
    seconds: f64,
}

impl Lagrangian {
    /// The graph and the constraints of a replay, before anything is allocated for vectors.
    pub fn survey(base: &Replay) -> (Graph, Vec<Constrained>) {
        let constraints = constraints::inequalities(base);
        (Graph::new(&base.polynomial(), &constraints), constraints)
    }

    pub fn new(base: &Replay, (mut graph, constraints): (Graph, Vec<Constrained>), vectors: Vectors) -> Self {
        let (on_edges, linear): (Vec<_>, Vec<_>) =
            constraints.into_iter().partition(Constrained::is_on_edges);
        let mut rows: Vec<Row> = on_edges.into_iter().map(|c| Row::of_constraint(&mut graph, c)).collect();
        let forms = Forms::new(&graph, linear);
        let (mut sources, mut square_terms) = (vec![], 0);
        for (form, &(index, negated)) in forms.sources.iter().enumerate() {
            sources.push(Source::Slack(index, negated));
            // Only an equation has a second side.
            let terms = square_terms + forms.matrix.row(form).len().pow(2);
            if negated && terms <= MOST_SQUARE_TERMS {
                square_terms = terms;
                sources.push(Source::SquaredSlack(index));
            }
        }
        rows.extend(sources.into_iter().filter_map(|source| Row::of_source(&mut graph, &forms, source)));
        let size = graph.terms + graph.ends.len() + forms.matrix.entries().len();
        Self {
            tables: Tables::new(&graph, &mut rows),
            present: rows.iter().map(|row| row.source.clone()).collect(),
            radial: graph.lengths.clone(),
            rest: beside_quadratic(base),
            seconds: SECONDS.added_term * (size + 8 * rows.len()) as f64,
            pace: Pace::for_nodes(graph.nodes()),
            graph,
            forms,
            vectors,
            rows,
        }
    }

    /// The solver for a node, with its parent's vectors, cuts and multipliers.
    pub fn inheriting(base: &Replay, parent: &Inheritance, rng: &mut impl Rng) -> Self {
        let (graph, constraints) = Self::survey(base);
        let heirs: Vec<Option<Literal>> = std::iter::once(Some(Literal::new(0, true)))
            .chain(parent.variables.iter().map(|&variable| {
                match (base.fixed(variable as usize), graph.node(Some(variable))) {
                    (Some(value), _) => Some(Literal::new(0, value)),
                    (None, node) => (node > 0).then(|| Literal::new(node, true)),
                }
            }))
            .collect();
        let rank = parent.vectors.rank();
        let mut sums = vec![0.0; graph.nodes() * rank];
        sums.fill_with(|| 1e-3 * (rng.random::<f32>() - 0.5));
        for (node, heir) in heirs.iter().enumerate().filter_map(|(node, heir)| Some((node, (*heir)?))) {
            let sign = if heir.is_positive() { 1.0 } else { -1.0 };
            let slots = sums[heir.variable() * rank..].iter_mut();
            slots.zip(parent.vectors.row(node)).for_each(|(slot, x)| *slot += sign * x);
        }
        let vectors = Vectors::from_fn(graph.nodes(), rank, |node, vector| {
            vector.copy_from_slice(&sums[node * rank..][..rank])
        });
        let mut solver = Self::new(base, (graph, constraints), vectors);

        let heir = |literal: Literal| {
            heirs[literal.variable()].map(|heir| if literal.is_positive() { heir } else { !heir })
        };
        let mut places: FxHashMap<Source, usize> =
            solver.rows.iter().map(|row| row.source.clone()).zip(0..).collect();
        for (source, multiplier) in &parent.multipliers {
            let Some(source) = source.inherited(heir) else { continue };
            let place = *places.entry(source.clone()).or_insert(solver.rows.len());
            if place == solver.rows.len() && !solver.push(source.clone()) {
                places.remove(&source);
                continue;
            }
            let row = &mut solver.rows[place];
            row.multiplier = (row.multiplier
                + (multiplier / (f64::from(row.scale) * solver.graph.unit)) as f32)
                .min(row.cap);
        }
        solver.add([]);
        solver
    }

    pub fn inheritance(&self) -> Inheritance {
        Inheritance {
            variables: self.graph.variables.clone(),
            vectors: self.vectors.clone(),
            multipliers: self.multipliers(),
        }
    }

    /// Adds the cuts that are new.
    pub fn add(&mut self, cuts: impl IntoIterator<Item = Source>) {
        cuts.into_iter().for_each(|source| _ = self.push(source));
        self.tables = Tables::new(&self.graph, &mut self.rows);
        let (scalars, _) = self.tables.work(&self.forms);
        self.seconds +=
            SECONDS.placed_entry * (3 * self.rows.len() + scalars / 2 + self.graph.ends.len()) as f64;
    }

    fn push(&mut self, source: Source) -> bool {
        let is_new = source.is_cut() && !self.present.contains(&source);
        let Some(row) = is_new.then(|| Row::of_source(&mut self.graph, &self.forms, source)).flatten() else {
            return false;
        };
        self.present.insert(row.source.clone());
        self.rows.push(row);
        true
    }

    pub fn contains(&self, source: &Source) -> bool {
        self.present.contains(source)
    }

    /// Forgets the cuts that have hardly any multiplier. [`add`](Self::add) must follow.
    pub fn drop_idle(&mut self) {
        self.rows.retain(|row| {
            !(row.multiplier <= self.pace.idle && row.source.is_cut() && self.present.remove(&row.source))
        });
    }

    /// The non-zero multipliers, in cost units.
    pub fn multipliers(&self) -> Vec<(Source, f64)> {
        let active = self.rows.iter().filter(|row| row.multiplier > 0.0);
        active
            .map(|row| (row.source.clone(), f64::from(row.multiplier * row.scale) * self.graph.unit))
            .collect()
    }

    /// Each node's neighbours by an edge of the problem, with the inner products at the last ascent.
    pub fn neighbours(&self, node: usize) -> impl Iterator<Item = (u32, f32)> {
        let own = self
            .tables
            .incidence
            .row(node)
            .iter()
            .take_while(|entry| (entry.value as usize) < self.graph.own_edges);
        own.map(|entry| (entry.column, self.tables.products[entry.value as usize][0]))
    }

    /// How firmly each node is held where it is.
    pub fn pulls(&self) -> Vec<f32> {
        let mut pulls = self.radial.clone();
        // A sum's vector has a part along each of its members.
        for row in self.rows.iter().filter(|_| self.tables.pairs.is_none()) {
            if let Source::OddSum(literals) = &row.source {
                literals.iter().for_each(|literal| pulls[literal.variable()] -= row.multiplier * row.scale);
            }
        }
        pulls
    }

    /// The seconds of work since the last call.
    pub fn collect_seconds(&mut self) -> f64 {
        std::mem::take(&mut self.seconds)
    }

    /// What one evaluation and the step that follows it take.
    pub fn step_seconds(&self) -> f64 {
        let ((scalars, vectors), nodes) = (self.tables.work(&self.forms), self.graph.nodes() as f64);
        let lines = (self.vectors.rank() / MIN_RANK) as f64;
        let dense = nodes
            * nodes
            * if self.tables.pairs.is_some() { 0.8 } else { 0.5 * f64::from(self.graph.dense.is_some()) };
        SECONDS.indexed_operation * scalars as f64
            + SECONDS.cached_line * lines * (vectors as f64 + dense + 40.0 * nodes)
    }

    /// Ascents of so many steps, each followed by an update of the multipliers. Returns the last Lagrangian, as a
    /// ceiling. That is below the multipliers' bound by as much as the ascent has left.
    pub fn ascend(&mut self, updates: usize, steps: usize, deadline: &Deadline) -> f64 {
        let scales = self.inverse_curvatures();
        let (mut lbfgs, mut value) = (Lbfgs::new(&scales), 0.0);
        for _ in 0..updates {
            let (squares, start) = (
                self.tables.multipliers.iter().map(|&m| f64::from(m * m)).sum::<f64>(),
                self.vectors.clone(),
            );
            (self.vectors, value) = lbfgs.ascend(self, start, steps, deadline);
            value += squares / f64::from(2.0 * self.pace.penalty);
            self.tables.update();
        }
        self.rows
            .iter_mut()
            .zip(&self.tables.multipliers)
            .for_each(|(row, &multiplier)| row.multiplier = multiplier);
        self.rest + self.graph.unit * value
    }

    /// One round at the usual pace. Every other one first turns the vectors to their principal axes, and fits
    /// the rank to them.
    pub fn advance(&mut self, round: usize, deadline: &Deadline, rng: &mut impl Rng) -> f64 {
        if round.is_multiple_of(2) && self.graph.nodes() <= REFITTED_NODES {
            self.vectors = self.vectors.refitted(FAINT, SPARE_DIRECTIONS);
            self.seconds += 15.0 * cost::dense_seconds(self.vectors.rank() as f64);
        }
        self.vectors = self.vectors.shaken(self.vectors.rank(), self.pace.noise, rng);
        self.ascend(self.pace.updates, self.pace.steps, deadline)
    }

    /// A coordinate's curvature is its node's pull, and the penalty of the rows through that node in proportion to
    /// how much the vectors use the direction.
    fn inverse_curvatures(&self) -> Vec<f32> {
        let edge_stiffness =
            |edge: u32| self.tables.by_edge.row(edge as usize).iter().map(|e| e.value * e.value).sum::<f32>();
        let node_stiffness =
            |node| self.tables.incidence.row(node).iter().map(|entry| edge_stiffness(entry.value)).sum();
        let mut stiffness: Vec<f32> = (0..self.graph.nodes()).map(node_stiffness).collect();
        let mut form_stiffness = vec![0.0; self.forms.sources.len()];
        for row in &self.rows {
            match (&row.shape, &row.source) {
                (Shape::Sum, Source::OddSum(literals)) => literals.iter().for_each(|literal| {
                    stiffness[literal.variable()] += (literals.len() - 1) as f32 * row.scale * row.scale
                }),
                (&Shape::Product(form, _), _) => {
                    form_stiffness[form] += if row.multiplier > 0.0 { 1.0 } else { 0.2 }
                }
                _ => {}
            }
        }
        for (form, node, value) in self.forms.matrix.triples() {
            stiffness[node as usize] += form_stiffness[form] * value * value;
        }
        let shares = self.vectors.shares();
        let mut scales = Vec::with_capacity(self.vectors.flat().len());
        for ((pull, length), stiffness) in self.pulls().into_iter().zip(&self.graph.lengths).zip(stiffness) {
            let pull = pull.max(0.05 * length).max(0.02 * self.pace.penalty * stiffness).max(1e-6);
            scales.extend(
                shares.iter().map(|share| (pull + 2.0 * self.pace.penalty * stiffness * share).recip()),
            );
        }
        scales
    }

    /// About the ceiling that the multipliers give, and the vectors that reach it.
    pub fn estimate(&mut self, rng: &mut impl Rng) -> (f64, Vectors) {
        let (constant, matrix) = self.strengthened();
        let (mixer, mut vectors) =
            (Mixer::new(&matrix), self.vectors.shaken(self.vectors.rank(), ESTIMATE_NOISE, rng));
        for _ in 0..ESTIMATE_SWEEPS {
            mixer.sweep(&mut vectors, 0.85);
        }
        self.seconds += ESTIMATE_SWEEPS as f64 * mixer.sweep_seconds(vectors.rank())
            + cost::SECONDS.placed_entry * matrix.entries().len() as f64;
        (self.rest + self.graph.unit * (constant + vectors.dual(&matrix).1), vectors)
    }

    /// The objective plus the multiples of all rows, as a constant and a matrix without a diagonal.
    fn strengthened(&self) -> (f64, SparseMatrix) {
        let (nodes, mut constant) = (self.graph.nodes(), 0.0);
        let mut weights = self.graph.objective.clone();
        let mut pairs: Vec<(usize, usize, f32)> = vec![];
        let signed = |literal: Literal| (literal.variable(), if literal.is_positive() { 1.0 } else { -1.0 });
        for row in self.rows.iter().filter(|row| row.multiplier > 0.0) {
            let form = |form: usize| {
                self.forms.matrix.row(form).iter().map(|entry| (entry.column as usize, entry.value))
            };
            match (&row.shape, &row.source) {
                (Shape::Edges(own, terms), _) => {
                    constant += f64::from(row.multiplier) * f64::from(*own);
                    terms
                        .iter()
                        .for_each(|term| weights[term.column as usize] += row.multiplier * term.value);
                }
                (Shape::Sum, Source::OddSum(literals)) => {
                    let size = row.multiplier * row.scale;
                    constant += f64::from(size) * (literals.len() / 2) as f64;
                    for (place, (a, left)) in literals.iter().copied().map(signed).enumerate() {
                        pairs.extend(
                            literals[..place]
                                .iter()
                                .copied()
                                .map(signed)
                                .map(|(b, right)| (a, b, size * left * right)),
                        );
                    }
                }
                (&Shape::Product(index, literal), _) => {
                    let size = row.multiplier * self.forms.factor(row);
                    for (a, left) in [(0, 1.0), signed(literal)] {
                        pairs.extend(form(index).map(|(b, right)| (a, b, size * left * right)));
                    }
                }
                (&Shape::Square(index), _) => form(index).for_each(|(a, left)| {
                    pairs.extend(form(index).map(|(b, right)| (a, b, -row.multiplier * left * right)))
                }),
                _ => {}
            }
        }
        constant += pairs.iter().filter(|pair| pair.0 == pair.1).map(|pair| f64::from(pair.2)).sum::<f64>();
        let edges =
            self.graph.ends.iter().zip(&weights).map(|(&[a, b], &weight)| (a as usize, b as usize, weight));
        let halves = (edges.chain(pairs.iter().copied()).filter(|&(a, b, value)| a != b && value != 0.0))
            .flat_map(|(a, b, value)| [(a, b as u32, 0.5 * value), (b, a as u32, 0.5 * value)]);
        if self.graph.dense.is_none() && 8 * pairs.len() < nodes * nodes {
            return (constant, SparseMatrix::from_entries(nodes, halves));
        }
        let objective =
            |at: usize| self.graph.dense.as_ref().map_or(0.0, |dense| 0.5 * dense[(at % nodes, at / nodes)]);
        let mut square: Vec<f32> = (0..nodes * nodes).map(objective).collect();
        halves.for_each(|(a, b, value)| square[a * nodes + b as usize] += value);
        let entries = square
            .chunks_exact(nodes)
            .enumerate()
            .flat_map(|(a, row)| (0..).zip(row).map(move |(b, &value)| (a, b, value)));
        (constant, SparseMatrix::from_entries(nodes, entries.filter(|entry| entry.2 != 0.0)))
    }

    fn evaluate_at<const W: usize>(&mut self, vectors: &[[f32; W]], gradient: &mut [[f32; W]]) -> f64 {
        self.seconds += self.step_seconds();
        let columns = MatRef::from_column_major_slice(vectors.as_flattened(), W, vectors.len());
        let pulls = MatMut::from_column_major_slice_mut(gradient.as_flattened_mut(), W, vectors.len());
        let (Tables { pairs, multipliers, forces, starts, .. }, dense) =
            (&mut self.tables, self.graph.dense.as_ref());
        let (mut earned, mut paid) = (0.0, 0.0);
        match (pairs, dense) {
            (Some(pairs), _) => {
                let state = (dense, &multipliers[starts[0]..], self.pace.penalty);
                (earned, paid) = pairs.evaluate(state, columns, &mut forces[starts[0]..], pulls);
            }
            (None, Some(dense)) => {
                f32::multiply(pulls, columns, dense.as_ref(), 1.0);
                earned = gradient
                    .iter()
                    .zip(vectors)
                    .map(|(pull, vector)| 0.5 * f64::from(dot(pull, vector)))
                    .sum();
            }
            (None, None) => gradient.fill([0.0; W]),
        }
        vectorised(
            #[inline(always)]
            || {
                if !self.graph.ends.is_empty() {
                    let on_edges = self.tables.add_edges(
                        (&self.graph, &self.rows, self.pace.penalty),
                        vectors,
                        gradient,
                    );
                    (earned, paid) = (earned + on_edges.0, paid + on_edges.1);
                }
                paid += self.tables.add_vector_rows(
                    (&self.forms, &self.rows, self.pace.penalty),
                    vectors,
                    gradient,
                );
                for ((pull, vector), radial) in gradient.iter_mut().zip(vectors).zip(&mut self.radial) {
                    *radial = dot(pull, vector);
                    add_scaled(pull, -*radial, vector);
                }
                earned - paid / f64::from(2.0 * self.pace.penalty)
            },
        )
    }
}

impl Smooth for Lagrangian {
    fn evaluate(&mut self, vectors: &Vectors, gradient: &mut [f32]) -> f64 {
        with_rank!(vectors.rank(), W => self.evaluate_at::<W>(vectors.flat().as_chunks().0, gradient.as_chunks_mut().0))
    }
}
