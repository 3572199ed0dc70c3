//! Graphs whose files may list an edge in both directions, as an adjacency matrix does.

use squarecert_model::{Decimal, ModelError, Problem};

use crate::triplets::Triplet;
use crate::{FileError, Lines};

struct Arc {
    /// The smaller end, then the larger.
    ends: (u32, u32),
    reversed: bool,
    weight: Decimal,
    line: u64,
}

/// Collects arcs, to be merged into edges.
#[derive(Default)]
pub(crate) struct Edges(Vec<Arc>);

impl Edges {
    pub fn push(&mut self, Triplet { row, column, value }: Triplet, line: u64) {
        self.0.push(Arc {
            ends: (row.min(column), row.max(column)),
            reversed: row > column,
            weight: value,
            line,
        });
    }

    /// Adds one edge per pair of vertices, ordered by its ends. Repeats in one direction add up, and the two
    /// directions must agree.
    pub fn add_to(
        mut self,
        problem: &mut Problem,
        lines: &Lines,
        notes: &mut Vec<String>,
    ) -> Result<(), FileError> {
        self.0.sort_unstable_by_key(|arc| (arc.ends, arc.reversed, arc.line));
        let mut repeated = None;
        for arcs in self.0.chunk_by(|a, b| a.ends == b.ends) {
            let Arc { ends: (from, to), line, .. } = arcs[arcs.len() - 1];
            let (low, high) = (from + 1, to + 1);
            let failed = |error: ModelError| lines.error(error).at_line(line);
            let (forward, backward) = arcs.split_at(arcs.partition_point(|arc| !arc.reversed));
            let weight = match (total(forward).map_err(failed)?, total(backward).map_err(failed)?) {
                (Some(forward), Some(backward)) if forward != backward => {
                    let cause = format!(
                        "the edge {low} {high} has weight {forward}, but {high} {low} has {backward}"
                    );
                    return Err(lines.error(cause).at_line(line).with_hint("a cut needs a symmetric matrix"));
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
