//! DIMACS graphs: `p edge n m`, then `e i j [w]` from 1, and `n i w` for a vertex's weight.

use squarecert_model::Problem;

use super::{Edges, Graph};
use crate::clauses::COMMENT_MARKS;
use crate::triplets::{Numbering, TripletReader};
use crate::{Context, FileError, Lines, header};

const HEADER: &str = "the header `p edge VERTICES EDGES`";

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let line = header::line(lines, COMMENT_MARKS, HEADER)?;
    let [vertices, promised] = (header::dimacs(&line, &["edge", "edges", "col"])
        .and_then(|fields| fields.counts()))
    .ok_or_else(|| line.expected(HEADER))?;
    let (mut graph, numbering) =
        (Graph::for_file(context, lines, vertices)?, Numbering { first: 1, count: vertices });
    let mut triplets = TripletReader::with_optional_values(numbering);
    let (mut edges, mut listed) = (Edges::new(lines.name()), 0);
    while let Some(line) = lines.next_content(COMMENT_MARKS)? {
        let mut fields = line.cells();
        match fields.next() {
            Some(kind) if kind.is("e") => {
                let arc = triplets.read(&line, fields)?;
                edges.push(arc.row, arc.column, arc.value, Some(line.number));
                listed += 1;
            }
            // A vertex's weight has no bearing on a cut.
            Some(kind) if kind.is("n") && !graph.selects_vertices() => {}
            Some(kind) if kind.is("n") => {
                let (Some(vertex), Some(weight), None) = (fields.next(), fields.next(), fields.next()) else {
                    return Err(line.expected("`n VERTEX WEIGHT`"));
                };
                let weight = weight.decimal().map_err(|cause| line.error(cause))?;
                graph.weigh_vertex(numbering.index(&line, vertex)? as u32, weight);
            }
            _ => return Err(line.expected("an edge `e FROM TO [WEIGHT]`")),
        }
    }
    // Of the published files that list both directions, some count lines and some count edges.
    if promised != edges.add_to(&mut graph, &context.legend.variables, &mut context.notes)? {
        header::confirm_count(lines, "edges", promised, listed)?;
    }
    if context.reading.objective.is_none() {
        context.note("read as a Max-Cut problem; most such files are meant for objective=\"clique\" or objective=\"independent-set\"");
    }
    graph.finish_file(lines, context, "")
}
