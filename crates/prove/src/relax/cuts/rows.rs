//! The inequalities of an augmented Lagrangian, each scaled to unit norm, in the three shapes that are quickest
//! to evaluate: on edges, as sums of vectors, and as a linear form's vector times another.

use squarecert_linalg::lanes::{add_scaled, combine, dot, map_pieces, scaled};
use squarecert_linalg::{Entry, SparseMatrix};
use squarecert_model::Literal;

use super::graph::Graph;
use super::inequality::{Constrained, Source, cycle_terms};
use super::pairs::{Pairs, class_key};
use crate::relax::mixing::pull_on;

pub struct Row {
    pub source: Source,
    /// What it was multiplied by.
    pub scale: f32,
    pub multiplier: f32,
    pub cap: f32,
    pub shape: Shape,
}

pub enum Shape {
    /// A constant, and coefficients by edge.
    Edges(f32, Vec<Entry>),
    /// `(‖Σ literals‖² − 1)/2`.
    Sum,
    /// This linear form times a 0/1 literal, which may be the constant 1.
    Product(usize, Literal),
    /// Minus this linear form's square.
    Square(usize),
}

impl Row {
    fn new(source: Source, norm: f64, shape: Shape) -> Self {
        Self { source, scale: norm.recip() as f32, multiplier: 0.0, cap: f32::INFINITY, shape }
    }

    fn on_edges(graph: &mut Graph, source: Source, constant: f64, terms: &[([u32; 2], f64)]) -> Self {
        let norm = terms.iter().map(|term| term.1 * term.1).sum::<f64>().sqrt();
        let entry = |&(ends, value): &([u32; 2], f64)| Entry {
            column: graph.edge(ends),
            value: (value / norm) as f32,
        };
        Self::new(source, norm, Shape::Edges((constant / norm) as f32, terms.iter().map(entry).collect()))
    }

    pub fn of_constraint(graph: &mut Graph, Constrained { source, polynomial, cap }: Constrained) -> Self {
        let terms: Vec<_> =
            polynomial.terms().map(|(monomial, value)| (graph.ends_of(monomial), value)).collect();
        let row = Self::on_edges(graph, source, polynomial.constant, &terms);
        Self { cap: (cap / (f64::from(row.scale) * graph.unit)) as f32, ..row }
    }

    /// A cut, or a row of one of the forms. `None` for others.
    pub fn of_source(graph: &mut Graph, forms: &Forms, source: Source) -> Option<Self> {
        Some(match source {
            Source::Cycle(ref path) => {
                let terms: Vec<_> = cycle_terms(path).collect();
                terms.iter().all(|([a, b], _)| a != b).then_some(())?;
                Self::on_edges(graph, source, terms.len() as f64 - 2.0, &terms)
            }
            Source::OddSum(ref literals) => {
                let pairs = literals.len() * (literals.len() - 1) / 2;
                Self::new(source, (pairs as f64).sqrt(), Shape::Sum)
            }
            Source::Slack(index, negated) => {
                let form = forms.find(index, negated)?;
                Self::new(source, forms.norms[form], Shape::Product(form, Literal::new(0, true)))
            }
            Source::Product(index, negated, literal) => {
                let form = forms.find(index, negated)?;
                Self::new(source, PRODUCT_NORM * forms.norms[form], Shape::Product(form, literal))
            }
            Source::SquaredSlack(index) => {
                let form = forms.find(index, false)?;
                Self::new(source, forms.norms[form].powi(2), Shape::Square(form))
            }
            Source::Penalty(_) => return None,
        })
    }
}

/// With more of all pairs than this for each sum, a table of them costs more than it saves.
const PAIRS_PER_SUM: usize = 30;
/// The norm of a form times a literal, over that of the form.
const PRODUCT_NORM: f64 = 0.7;

/// The slacks of the hard linear constraints, over the nodes, each divided by its norm.
pub struct Forms {
    /// The constraint, and whether it is the other side of an equation. Sorted.
    pub sources: Vec<(usize, bool)>,
    pub matrix: SparseMatrix,
    pub norms: Vec<f64>,
}

impl Forms {
    pub fn new(graph: &Graph, mut constraints: Vec<Constrained>) -> Self {
        let source = |constraint: &Constrained| match constraint.source {
            Source::Slack(index, negated) => (index, negated),
            _ => unreachable!("only slacks are forms"),
        };
        constraints.sort_by_key(source);
        let norm = |c: &Constrained| c.polynomial.terms().map(|term| term.1 * term.1).sum::<f64>().sqrt();
        let norms: Vec<f64> = constraints.iter().map(norm).collect();
        let entries = constraints.iter().zip(&norms).enumerate().flat_map(
            |(form, (Constrained { polynomial, .. }, norm))| {
                let terms = polynomial.terms().chain([(&[][..], polynomial.constant)]);
                terms.map(move |(monomial, value)| {
                    (form, graph.node(monomial.first().copied()), (value / norm) as f32)
                })
            },
        );
        let matrix = SparseMatrix::from_entries(constraints.len(), entries);
        Self { sources: constraints.iter().map(source).collect(), matrix, norms }
    }

    pub fn find(&self, index: usize, negated: bool) -> Option<usize> {
        self.sources.binary_search(&(index, negated)).ok()
    }

    /// What a row of this shape is multiplied by, given the forms as they are stored.
    pub fn factor(&self, row: &Row) -> f32 {
        match row.shape {
            Shape::Product(form, _) => 0.5 * row.scale * self.norms[form] as f32,
            _ => 1.0,
        }
    }
}

/// The rows as an evaluation reads them, and its intermediate results. They are ordered by shape.
pub struct Tables {
    /// Where the sums and the forms' rows begin.
    pub starts: [usize; 2],
    /// The sums, if they are evaluated by their pairs and not by their vectors.
    pub pairs: Option<Pairs>,
    by_row: SparseMatrix,
    pub by_edge: SparseMatrix,
    /// For each node: its neighbours, and the edges to them.
    pub incidence: SparseMatrix<u32>,
    /// The sums' literals, one after another, and each sum's length and scale.
    literals: Vec<Literal>,
    sums: Vec<(u32, f32)>,
    pub multipliers: Vec<f32>,
    /// The inner product on each edge.
    pub products: Vec<[f32; 1]>,
    /// Each row's `μ`.
    pub forces: Vec<[f32; 1]>,
    /// Each edge's weight, with the forces.
    pub weights: Vec<f32>,
    /// For each literal, its vector and what pulls on it; and the same for each form.
    signed: [Vec<f32>; 2],
    combined: [Vec<f32>; 2],
}

impl Tables {
    pub fn new(graph: &Graph, rows: &mut [Row]) -> Self {
        let rank = |row: &Row| match (&row.shape, &row.source) {
            (Shape::Edges(..), _) => 0,
            (Shape::Sum, Source::OddSum(literals)) => class_key(literals),
            _ => usize::MAX,
        };
        rows.sort_by_cached_key(rank);
        let starts = [1, usize::MAX].map(|least| rows.partition_point(|row| rank(row) < least));
        let entries = rows[..starts[0]].iter().enumerate().flat_map(|(index, row)| {
            let Shape::Edges(_, terms) = &row.shape else { unreachable!("these come first") };
            terms.iter().map(move |term| (index, term))
        });
        let by_edge = entries.clone().map(|(row, term)| (term.column as usize, row as u32, term.value));
        let by_edge = SparseMatrix::from_entries(graph.ends.len(), by_edge);
        let used = (0..)
            .zip(&graph.ends)
            .filter(|&(edge, _)| (edge as usize) < graph.own_edges || !by_edge.row(edge as usize).is_empty());
        let members = rows[starts[0]..starts[1]].iter().map(|row| match &row.source {
            Source::OddSum(members) => (&members[..], row.scale),
            _ => unreachable!("these come next"),
        });
        let by_pairs = (starts[1] - starts[0]) * PAIRS_PER_SUM > graph.nodes().pow(2);
        let pairs = by_pairs.then(|| Pairs::new(graph.nodes(), members.clone().map(|(members, _)| members)));
        let (mut literals, mut sums) = (vec![], vec![]);
        for (members, scale) in members.filter(|_| !by_pairs) {
            literals.extend_from_slice(members);
            sums.push((members.len() as u32, scale));
        }
        Self {
            starts,
            pairs,
            by_row: SparseMatrix::from_entries(
                starts[0],
                entries.map(|(row, term)| (row, term.column, term.value)),
            ),
            incidence: SparseMatrix::from_entries(
                graph.nodes(),
                used.flat_map(|(edge, &[a, b])| [(a as usize, b, edge), (b as usize, a, edge)]),
            ),
            by_edge,
            literals,
            sums,
            multipliers: rows.iter().map(|row| row.multiplier).collect(),
            products: vec![[0.0]; graph.ends.len()],
            forces: rows.iter().map(|row| [row.multiplier]).collect(),
            weights: graph.objective.clone(),
            signed: Default::default(),
            combined: Default::default(),
        }
    }

    /// The forces become the multipliers.
    pub fn update(&mut self) {
        self.multipliers.copy_from_slice(self.forces.as_flattened());
    }

    /// The scalar operations and the operations on vectors that an evaluation takes.
    pub fn work(&self, forms: &Forms) -> (usize, usize) {
        let on_forms = 2 * forms.matrix.entries().len() + 4 * (self.forces.len() - self.starts[1]);
        let vectors =
            3 * self.incidence.entries().len() / 2 + 2 * self.literals.len() + 3 * self.sums.len() + on_forms;
        (2 * self.by_row.entries().len() + self.pairs.as_ref().map_or(0, Pairs::count), vectors)
    }

    /// Adds the gradient of the edges and their rows. Returns what the edges earn, and `Σ μ(2·wanted − μ)`.
    #[inline(always)]
    pub fn add_edges<const W: usize>(
        &mut self,
        (graph, rows, penalty): (&Graph, &[Row], f32),
        vectors: &[[f32; W]],
        gradient: &mut [[f32; W]],
    ) -> (f64, f64) {
        let Self { by_row, by_edge, incidence, products, forces, weights, starts, multipliers, .. } = self;
        let work = 2 * (by_row.entries().len() + incidence.entries().len());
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
            &mut forces[..starts[0]],
            work,
            #[inline(always)]
            |first, piece| {
                let mut paid = 0.0;
                for (index, [force]) in (first..).zip(piece) {
                    let Row { cap, shape: Shape::Edges(constant, _), .. } = rows[index] else { continue };
                    let wanted = multipliers[index]
                        - penalty * (constant + combine(by_row.row(index), products, |value| value)[0]);
                    *force = wanted.max(0.0).min(cap);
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
                    let mut pull = *slot;
                    for entry in incidence.row(node) {
                        add_scaled(&mut pull, weights[entry.value as usize], &vectors[entry.column as usize]);
                    }
                    *slot = pull;
                }
            },
        );
        (earned.iter().sum(), paid.iter().sum())
    }

    /// The same for the sums and the forms' rows, which earn nothing. The gradient includes a part along each
    /// vector itself.
    #[inline(always)]
    pub fn add_vector_rows<const W: usize>(
        &mut self,
        (forms, rows, penalty): (&Forms, &[Row], f32),
        vectors: &[[f32; W]],
        gradient: &mut [[f32; W]],
    ) -> f64 {
        if self.sums.is_empty() && self.starts[1] == rows.len() {
            return 0.0;
        }
        let [signed, pulls] = zeroed::<W>(&mut self.signed, 2 * vectors.len());
        for ([plus, minus], vector) in signed.as_chunks_mut().0.iter_mut().zip(vectors) {
            (*plus, *minus) = (*vector, scaled(-1.0, vector));
        }
        let (mut paid, mut rest) = (0.0, &self.literals[..]);
        let states = self.multipliers.iter().zip(&mut self.forces).skip(self.starts[0]);
        for (&(length, scale), (multiplier, [force])) in self.sums.iter().zip(states) {
            let members;
            (members, rest) = rest.split_at(length as usize);
            let mut sum = signed[members[0].index()];
            for member in &members[1..] {
                add(&mut sum, &signed[member.index()]);
            }
            *force = (multiplier - 0.5 * penalty * scale * (dot(&sum, &sum) - 1.0)).max(0.0);
            if *force > 0.0 {
                paid += f64::from(*force * *force);
                let pull = scaled(*force * scale, &sum);
                for member in members {
                    add(&mut pulls[member.index()], &pull);
                }
            }
        }

        let [combined, form_pulls] = zeroed::<W>(&mut self.combined, forms.sources.len());
        for (form, slot) in combined.iter_mut().enumerate() {
            *slot = pull_on(forms.matrix.row(form), vectors);
        }
        for ((row, multiplier), [force]) in
            rows.iter().zip(&self.multipliers).zip(&mut self.forces).skip(self.starts[1])
        {
            let (form, mut other, factor) = match row.shape {
                Shape::Product(form, literal) => (form, signed[literal.index()], forms.factor(row)),
                Shape::Square(form) => (form, combined[form], -1.0),
                _ => continue,
            };
            if let Shape::Product(..) = row.shape {
                add(&mut other, &vectors[0]);
            }
            *force = (multiplier - penalty * factor * dot(&combined[form], &other)).max(0.0);
            paid += f64::from(*force * *force);
            add_scaled(&mut form_pulls[form], *force * factor, &other);
            match row.shape {
                Shape::Product(_, literal) => {
                    add_scaled(&mut pulls[0], *force * factor, &combined[form]);
                    add_scaled(&mut pulls[literal.index()], *force * factor, &combined[form]);
                }
                _ => add_scaled(&mut form_pulls[form], *force * factor, &other),
            }
        }
        for (form, pull) in form_pulls.iter().enumerate() {
            for entry in forms.matrix.row(form) {
                add_scaled(&mut gradient[entry.column as usize], entry.value, pull);
            }
        }
        for (slot, [plus, minus]) in gradient.iter_mut().zip(pulls.as_chunks().0) {
            add(slot, plus);
            add_scaled(slot, -1.0, minus);
        }
        paid
    }
}

#[inline(always)]
fn add<const W: usize>(sum: &mut [f32; W], row: &[f32; W]) {
    let (mut result, row) = (*sum, *row);
    for lane in 0..W {
        result[lane] += row[lane];
    }
    *sum = result;
}

/// Two tables of so many zero vectors, on cache lines.
#[inline(always)]
fn zeroed<const W: usize>(buffers: &mut [Vec<f32>; 2], rows: usize) -> [&mut [[f32; W]]; 2] {
    buffers.each_mut().map(|buffer| {
        buffer.clear();
        buffer.resize(rows * W + 16, 0.0);
        let skipped = buffer.as_ptr().align_offset(64).min(16);
        &mut buffer[skipped..].as_chunks_mut().0[..rows]
    })
}
