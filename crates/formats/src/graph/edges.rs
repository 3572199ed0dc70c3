//! Graphs whose files may list an edge in both directions, as an adjacency matrix does.

use std::num::NonZero;

use squarecert_model::{Decimal, ModelError};

use super::Graph;
use crate::arithmetic::{Arithmetic, Exact, HALF};
use crate::{FileError, Variables};

/// Two directions of an edge agree if they differ by this share of themselves, as single precision may, or by
/// the second share of the largest weight, as a sum of doubles may.
const ROUNDING: (f64, f64) = (5e-7, 1e-14);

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
}

impl Edges {
    /// Messages name the `source`.
    pub fn new(source: &str) -> Self {
        Self { arcs: vec![], source: source.into() }
    }

    /// Adds an arc between vertices counted from 0, with its line if it comes from a file.
    pub fn push(&mut self, from: u32, to: u32, weight: Decimal, line: Option<u64>) {
        let line = line.and_then(NonZero::new);
        self.arcs.push(Arc { ends: (from.min(to), from.max(to)), reversed: from > to, weight, line });
    }

    /// The vertices of each arc, as they were given.
    pub(crate) fn ends(&self) -> impl Iterator<Item = u32> {
        self.arcs.iter().flat_map(
            |&Arc { ends: (low, high), reversed, .. }| if reversed { [high, low] } else { [low, high] },
        )
    }

    pub(crate) fn remove_first(&mut self) {
        self.arcs.remove(0);
    }

    pub(crate) fn renumber(&mut self, number_of: impl Fn(u32) -> u32) {
        for arc in &mut self.arcs {
            let (from, to) = (number_of(arc.ends.0), number_of(arc.ends.1));
            (arc.ends, arc.reversed) =
                ((from.min(to), from.max(to)), from != to && arc.reversed != (from > to));
        }
    }

    /// Adds one edge per pair of vertices, ordered by its ends, and returns their number. Repeats in one
    /// direction add up, and the two directions must agree but for rounding.
    pub fn add_to(
        mut self,
        graph: &mut Graph,
        names: &Variables,
        notes: &mut Vec<String>,
    ) -> Result<u64, FileError> {
        self.arcs.sort_unstable_by_key(|arc| (arc.ends, arc.reversed, arc.line));
        let largest = self.arcs.iter().fold(0.0, |largest, arc| size(arc.weight).max(largest));
        let pair = |from: u32, to: u32| {
            format!("{} {}", names.name(from as usize).escape_debug(), names.name(to as usize).escape_debug())
        };
        let (mut repeated, mut averaged, mut count) = (None, None, 0);
        for arcs in self.arcs.chunk_by(|a, b| a.ends == b.ends) {
            let Arc { ends: (from, to), line, .. } = arcs[arcs.len() - 1];
            let line = line.map(NonZero::get);
            let failed = |error: ModelError| FileError::new(&self.source, error).at(line);
            let (forward, backward) = arcs.split_at(arcs.partition_point(|arc| !arc.reversed));
            let weight = match (total(forward).map_err(failed)?, total(backward).map_err(failed)?) {
                (Some(forward), Some(backward)) if forward != backward => {
                    averaged.get_or_insert((from, to));
                    mean_if_close(forward, backward, largest).ok_or_else(|| {
                        let (there, back) = (pair(from, to), pair(to, from));
                        let cause =
                            format!("the edge {there} has weight {forward}, but {back} has {backward}");
                        FileError::new(&self.source, cause)
                            .at(line)
                            .with_hint("a cut needs a symmetric matrix")
                    })?
                }
                (forward, backward) => forward.or(backward).unwrap_or_default(),
            };
            if forward.len().max(backward.len()) > 1 {
                repeated.get_or_insert((from, to));
            }
            graph.add_edge(from, to, weight, line).map_err(failed)?;
            count += 1;
        }
        if let Some((from, to)) = repeated {
            notes.push(format!("the weights of repeated edges, such as {}, add up", pair(from, to)));
        }
        if let Some((from, to)) = averaged {
            notes.push(format!(
                "directions that differ by rounding, as those of {}, are averaged",
                pair(from, to)
            ));
        }
        Ok(count)
    }
}

fn total(arcs: &[Arc]) -> Exact<Option<Decimal>> {
    let Some((first, others)) = arcs.split_first() else { return Ok(None) };
    others.iter().try_fold(first.weight, |sum, arc| sum.plus(arc.weight)).map(Some)
}

/// The absolute value, roughly, and much faster than the nearest double.
fn size(number: Decimal) -> f64 {
    (number.units as f64).abs() * 0.1f64.powi(number.places as i32)
}

/// Whole numbers have no rounding to excuse them.
fn mean_if_close(a: Decimal, b: Decimal, largest: f64) -> Option<Decimal> {
    let allowed = (ROUNDING.0 * size(a).max(size(b))).max(ROUNDING.1 * largest);
    let difference = a.minus(b).map_or_else(|_| size(a) + size(b), size);
    // If the sum does not fit, one of the two is nothing beside the other.
    let sum = a.plus(b).unwrap_or(if size(a) > size(b) { a } else { b });
    sum.product(HALF).ok().filter(|_| a.places.max(b.places) > 0 && difference <= allowed)
}
