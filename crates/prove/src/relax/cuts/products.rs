//! Finds violated products of a hard linear constraint and a literal, as Sherali and Adams, and Helmberg, Rendl
//! and Weismantel use them.

use squarecert_model::Literal;

use super::inequality::Source;
use super::lagrangian::Lagrangian;
use crate::schedule::cost::SECONDS;

/// New inequalities per round and node.
const PER_NODE: usize = 4;
/// The least violation worth an inequality, for a form of unit norm.
const MIN_VIOLATION: f32 = 0.003;
/// A product has a term for each of the form's. Past this many times the nodes, or this many, no more are added.
const MOST_TERMS: (usize, usize) = (400, 400_000);
/// Past this many pairs of a form and a node, none is examined.
const MOST_PAIRS: usize = 2_000_000;

/// New violated products, and the seconds that finding them took.
pub fn separate(solver: &Lagrangian) -> (Vec<Source>, f64) {
    let (forms, vectors, nodes) = (&solver.forms, &solver.vectors, solver.graph.nodes());
    let pairs = Some(forms.sources.len() * nodes).filter(|&pairs| pairs <= MOST_PAIRS).unwrap_or(0);
    let mut found = vec![];
    for (form, &(index, negated)) in forms.sources.iter().enumerate().filter(|_| pairs > 0) {
        let mut combined = vec![0.0; vectors.rank()];
        for entry in forms.matrix.row(form) {
            combined
                .iter_mut()
                .zip(vectors.row(entry.column as usize))
                .for_each(|(sum, x)| *sum += entry.value * x);
        }
        let slack = vectors.along(0, &combined);
        for node in 1..nodes {
            let along = vectors.along(node, &combined);
            let source = Source::Product(index, negated, Literal::new(node as u32, along < 0.0));
            found.extend((slack - along.abs() < -MIN_VIOLATION).then_some((slack - along.abs(), source)));
        }
    }
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    let length = |source: &Source| match *source {
        Source::Product(index, negated, _) => {
            forms.find(index, negated).map_or(0, |form| forms.matrix.row(form).len())
        }
        _ => 0,
    };
    let mut terms: usize = solver.rows.iter().map(|row| length(&row.source)).sum();
    let sources = found.into_iter().map(|(_, source)| source).filter(|source| !solver.contains(source));
    let affordable = sources.take(PER_NODE * nodes).take_while(|source| {
        terms += length(source);
        terms <= (MOST_TERMS.0 * nodes).min(MOST_TERMS.1)
    });
    (affordable.collect(), 20.0 * SECONDS.indexed_operation * pairs as f64)
}
