//! The augmented Lagrangian of `max ⟨C, VVᵀ⟩` subject to `g_r(VVᵀ) ≥ 0`.
//!
//! With `μ_r = max(λ_r − ρ g_r, 0)`, it is `⟨C, VVᵀ⟩ − Σ μ_r² / (2ρ)`. Its gradient is that of the plain
//! problem whose edge weights have gained `Σ μ_r g_r`, and after an ascent the `μ` become the new
//! multipliers. A multiplier with a cap is clamped to it, and its penalty is linear from there on.

use std::collections::HashSet;

use rand::Rng;
use squarecert_linalg::lanes::{add_scaled, combine, dot, map_pieces};
use squarecert_linalg::{Deadline, Entry, SparseMatrix};

use super::Leaning;
use super::inequality::{Graph, Inequality, Source};
use super::lbfgs::{Lbfgs, Smooth};
use crate::mixing::{Mixer, Vectors, with_rank};

/// The first `ρ`, for inequalities of unit norm and edge weights of unit size. A larger one moves the
/// multipliers faster, and makes the ascent stiffer and its errors count for more.
const PENALTY: f32 = 1.0;
/// Multiplier updates per round of separation, and quasi-Newton steps per update.
const UPDATES: usize = 4;
const STEPS: usize = 12;
/// Noise added to the vectors in each round, so that their rank can grow back.
const NOISE: f32 = 0.01;
/// What an evaluation takes for each entry of its tables, with its share of everything else in a round.
const SECONDS_PER_ENTRY: f64 = 3e-9;
/// Sweeps that estimate the bound that the multipliers give.
const ESTIMATE_SWEEPS: usize = 30;
/// Near an optimum the vectors collapse to a low rank, a saddle that hides part of the bound. Noise lets them
/// leave it.
const ESTIMATE_NOISE: f32 = 0.2;

/// An inequality, scaled to unit norm.
struct Row {
    source: Source,
    /// What it was multiplied by.
    scale: f64,
    constant: f32,
    terms: Vec<Entry>,
    multiplier: f32,
    cap: f32,
}

pub struct Lagrangian {
    pub graph: Graph,
    pub vectors: Vectors,
    penalty: f32,
    rows: Vec<Row>,
    present: HashSet<Source>,
    tables: Tables,
    /// Entries of the tables that evaluations have read.
    work: usize,
}

/// The rows and the graph in the shapes that an evaluation reads, and its intermediate results.
struct Tables {
    by_row: SparseMatrix,
    by_edge: SparseMatrix,
    /// For each node: its neighbours, and the edges to them.
    incidence: SparseMatrix<u32>,
    /// The inner product on each edge.
    products: Vec<[f32; 1]>,
    /// Each row's `μ`.
    forces: Vec<[f32; 1]>,
    /// Each edge's weight, with the forces.
    weights: Vec<f32>,
}

impl Tables {
    fn new(graph: &Graph, rows: &[Row]) -> Self {
        let entries = rows
            .iter()
            .enumerate()
            .flat_map(|(row, Row { terms, .. })| terms.iter().map(move |term| (row, term)));
        let by_edge = entries.clone().map(|(row, term)| (term.column as usize, row as u32, term.value));
        let by_edge = SparseMatrix::from_entries(graph.ends.len(), by_edge);
        let used = (0..)
            .zip(&graph.ends)
            .filter(|&(edge, _)| (edge as usize) < graph.own_edges || !by_edge.row(edge as usize).is_empty());
        Self {
            by_row: SparseMatrix::from_entries(
                rows.len(),
                entries.map(|(row, term)| (row, term.column, term.value)),
            ),
            incidence: SparseMatrix::from_entries(
                graph.nodes(),
                used.flat_map(|(edge, &[a, b])| [(a as usize, b, edge), (b as usize, a, edge)]),
            ),
            by_edge,
            products: vec![[0.0]; graph.ends.len()],
            forces: vec![[0.0]; rows.len()],
            weights: graph.objective.clone(),
        }
    }
}

impl Lagrangian {
    pub fn new(graph: Graph, rank: usize, rng: &mut impl Rng) -> Self {
        let vectors = Vectors::random(graph.nodes(), rank, rng);
        let tables = Tables::new(&graph, &[]);
        let mut solver =
            Self { graph, vectors, penalty: PENALTY, rows: vec![], present: HashSet::new(), tables, work: 0 };
        solver.vectors = solver.estimate(rng).1;
        solver
    }

    pub fn add(&mut self, inequalities: impl IntoIterator<Item = Inequality>) {
        for Inequality { source, constant, terms, cap } in inequalities {
            if self.present.insert(source.clone()) {
                let scale = terms.iter().map(|term| term.1 * term.1).sum::<f64>().sqrt().recip();
                let entry = |(ends, value): ([u32; 2], f64)| Entry {
                    column: self.graph.edge(ends),
                    value: (scale * value) as f32,
                };
                let terms = terms.into_iter().map(entry).collect();
                self.rows.push(Row {
                    source,
                    scale,
                    constant: (scale * constant) as f32,
                    terms,
                    multiplier: 0.0,
                    cap: (cap / (scale * self.graph.unit)) as f32,
                });
            }
        }
        self.tables = Tables::new(&self.graph, &self.rows);
    }

    /// Forgets the cutting planes without a multiplier. [`add`](Self::add) must follow.
    pub fn drop_idle(&mut self) {
        self.rows.retain(|row| {
            let idle = row.multiplier == 0.0 && matches!(row.source, Source::Cycle(_) | Source::OddSum(_));
            !(idle && self.present.remove(&row.source))
        });
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.rows.iter().map(|row| &row.source)
    }

    /// The non-zero multipliers, in cost units.
    pub fn multipliers(&self) -> Vec<(Source, f64)> {
        let active = self.rows.iter().filter(|row| row.multiplier > 0.0);
        active
            .map(|row| (row.source.clone(), f64::from(row.multiplier) * row.scale * self.graph.unit))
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

    /// What the vectors say of each variable.
    pub fn leanings(&self) -> Vec<Leaning> {
        let pulls = self.vectors.dual(&self.matrix(&self.tables.weights)).0;
        let influence = |node: usize| {
            let edges = self.tables.incidence.row(node).iter().map(|entry| entry.value as usize);
            edges.map(|edge| f64::from(self.graph.objective[edge]).powi(2)).sum::<f64>().sqrt()
        };
        let leaning = |(node, &variable)| Leaning {
            variable,
            lean: self.vectors.inner(0, node),
            pull: pulls[node],
            influence: 1.0 + influence(node),
        };
        (1..).zip(&self.graph.variables).map(leaning).collect()
    }

    /// About how long the rounds so far took, counted in operations.
    pub fn seconds(&self) -> f64 {
        SECONDS_PER_ENTRY * self.work as f64
    }

    /// One round: a few ascents, each followed by an update of the multipliers.
    pub fn improve(&mut self, deadline: &Deadline, rng: &mut impl Rng) {
        self.vectors = self.vectors.shaken(self.vectors.rank(), NOISE, rng);
        for _ in 0..UPDATES {
            self.ascend(deadline);
            self.rows.iter_mut().zip(&self.tables.forces).for_each(|(row, &[force])| row.multiplier = force);
        }
    }

    fn ascend(&mut self, deadline: &Deadline) {
        // A node's curvature: its pull, and the penalty of the rows through it, spread over the directions in
        // use.
        let pulls = self.vectors.dual(&self.matrix(&self.tables.weights)).0;
        let stiffness = |edge: u32| {
            self.tables.by_edge.row(edge as usize).iter().map(|entry| entry.value * entry.value).sum::<f32>()
        };
        let curvature = |node: usize| {
            let rows: f32 = self.tables.incidence.row(node).iter().map(|entry| stiffness(entry.value)).sum();
            (2.0 * pulls[node] as f32 + 0.2 * self.penalty * rows).max(1e-6)
        };
        let scales: Vec<f32> = (0..self.graph.nodes()).map(|node| curvature(node).recip()).collect();
        let start = self.vectors.clone();
        self.vectors = Lbfgs::new(&scales).ascend(self, start, STEPS, deadline);
    }

    pub fn soften(&mut self) {
        self.penalty *= 0.4;
    }

    /// About the bound that the multipliers give, in cost units, and the vectors that reach it.
    pub fn estimate(&self, rng: &mut impl Rng) -> (f64, Vectors) {
        let matrix = self.matrix(&self.tables.weights);
        let (mixer, mut vectors) =
            (Mixer::new(&matrix), self.vectors.shaken(self.vectors.rank(), ESTIMATE_NOISE, rng));
        for _ in 0..ESTIMATE_SWEEPS {
            mixer.sweep(&mut vectors, 0.85);
        }
        let constants: f64 =
            self.rows.iter().map(|row| f64::from(row.multiplier) * f64::from(row.constant)).sum();
        (self.graph.unit * (constants + vectors.dual(&matrix).1), vectors)
    }

    fn matrix(&self, weights: &[f32]) -> SparseMatrix {
        let entries = self
            .tables
            .incidence
            .triples()
            .map(|(node, other, edge)| (node, other, 0.5 * weights[edge as usize]));
        SparseMatrix::from_entries(self.graph.nodes(), entries)
    }

    fn evaluate_at<const W: usize>(&mut self, vectors: &[[f32; W]], gradient: &mut [[f32; W]]) -> f64 {
        let Tables { by_row, by_edge, incidence, products, forces, weights } = &mut self.tables;
        let (graph, rows, penalty) = (&self.graph, &self.rows, self.penalty);
        let work = 2 * (by_row.entries().len() + incidence.entries().len());
        self.work += work / 2 + 10 * vectors.len();
        let earned = map_pieces(
            products,
            work,
            #[inline(always)]
            |first, piece| {
                let mut earned = 0.0;
                for (([product], &[a, b]), &weight) in
                    piece.iter_mut().zip(&graph.ends[first..]).zip(&graph.objective[first..])
                {
                    *product = dot(&vectors[a as usize], &vectors[b as usize]);
                    earned += f64::from(weight * *product);
                }
                earned
            },
        );
        let paid = map_pieces(
            forces,
            work,
            #[inline(always)]
            |first, piece| {
                let mut paid = 0.0;
                for (index, [force]) in (first..).zip(piece) {
                    let slack = rows[index].constant + combine(by_row.row(index), products, |value| value)[0];
                    let wanted = rows[index].multiplier - penalty * slack;
                    *force = wanted.max(0.0).min(rows[index].cap);
                    paid += f64::from(*force) * f64::from(2.0 * wanted - *force);
                }
                paid
            },
        );
        map_pieces(
            weights,
            work,
            #[inline(always)]
            |first, piece| {
                for (edge, weight) in (first..).zip(piece) {
                    *weight = graph.objective[edge] + combine(by_edge.row(edge), forces, |value| value)[0];
                }
            },
        );
        map_pieces(
            gradient,
            work,
            #[inline(always)]
            |first, piece| {
                for (node, slot) in (first..).zip(piece) {
                    let mut pull = [0.0; W];
                    for entry in incidence.row(node) {
                        add_scaled(&mut pull, weights[entry.value as usize], &vectors[entry.column as usize]);
                    }
                    let along = dot(&pull, &vectors[node]);
                    add_scaled(&mut pull, -along, &vectors[node]);
                    *slot = pull;
                }
            },
        );
        earned.iter().sum::<f64>() - paid.iter().sum::<f64>() / f64::from(2.0 * penalty)
    }
}

impl Smooth for Lagrangian {
    fn evaluate(&mut self, vectors: &Vectors, gradient: &mut [f32]) -> f64 {
        with_rank!(vectors.rank(), W => self.evaluate_at::<W>(vectors.flat().as_chunks().0, gradient.as_chunks_mut().0))
    }
}
