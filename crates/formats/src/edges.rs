//! Graphs whose files may list an edge in both directions, as an adjacency matrix does.

use std::num::NonZero;

use squarecert_model::{Decimal, ModelError, Problem};

use crate::FileError;

struct Arc {
    /// The smaller end, then the larger.
    ends: (u32, u32),
    reversed: bool,
    weight: Decimal,
    line: Option<NonZero<u64>>,
}

/// Collects arcs, to be merged into edges.
pub struct Edges {
    arcs: Vec<Arc>,
    source: String,
    first_vertex: u32,
}

impl Edges {
    /// Messages name the `source`, and count vertices from `first_vertex`.
    pub fn new(source: &str, first_vertex: u32) -> Self {
        Self { arcs: vec![], source: source.into(), first_vertex }
    }

    /// Adds an arc between vertices counted from 0, with its line if it comes from a file.
    pub fn push(&mut self, from: u32, to: u32, weight: Decimal, line: Option<u64>) {
        let line = line.and_then(NonZero::new);
        self.arcs.push(Arc { ends: (from.min(to), from.max(to)), reversed: from > to, weight, line });
    }

    /// Adds one edge per pair of vertices, ordered by its ends. Repeats in one direction add up, and the two
    /// directions must agree.
    pub fn add_to(mut self, problem: &mut Problem, notes: &mut Vec<String>) -> Result<(), FileError> {
        self.arcs.sort_unstable_by_key(|arc| (arc.ends, arc.reversed, arc.line));
        let mut repeated = None;
        for arcs in self.arcs.chunk_by(|a, b| a.ends == b.ends) {
            let Arc { ends: (from, to), line, .. } = arcs[arcs.len() - 1];
            let (low, high) = (from + self.first_vertex, to + self.first_vertex);
            let at_arc = |cause: String| {
                line.map(NonZero::get)
                    .into_iter()
                    .fold(FileError::new(&self.source, cause), FileError::at_line)
            };
            let failed = |error: ModelError| at_arc(error.to_string());
            let (forward, backward) = arcs.split_at(arcs.partition_point(|arc| !arc.reversed));
            let weight = match (total(forward).map_err(failed)?, total(backward).map_err(failed)?) {
                (Some(forward), Some(backward)) if forward != backward => {
                    let cause = format!(
                        "the edge {low} {high} has weight {forward}, but {high} {low} has {backward}"
                    );
                    return Err(at_arc(cause).with_hint("a cut needs a symmetric matrix"));
                }
                (forward, backward) => forward.or(backward).unwrap_or_default(),
            };
            if forward.len().max(backward.len()) > 1 {
                repeated.get_or_insert((low, high));
            }
            problem.add_edge(from, to, weight).map_err(failed)?;
        }
        notes.extend(
            repeated
                .map(|(low, high)| format!("the weights of repeated edges, such as {low} {high}, add up")),
        );
        Ok(())
    }
}

fn total(arcs: &[Arc]) -> Result<Option<Decimal>, ModelError> {
    let Some(places) = arcs.iter().map(|arc| arc.weight.places).max() else { return Ok(None) };
    let units = arcs.iter().try_fold(0i128, |sum, arc| sum.checked_add(arc.weight.units_at(places)?));
    Ok(Some(Decimal { units: units.ok_or(ModelError::TooLarge)?, places }))
}
