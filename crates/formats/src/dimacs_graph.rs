//! DIMACS graphs: `p edge n m`, then `e i j [w]` from 1.

use squarecert_model::{Problem, Sense};

use crate::clauses::COMMENT_MARKS;
use crate::edges::Edges;
use crate::triplets::{Numbering, TripletReader};
use crate::{FileError, Lines, header};

const HEADER: &str = "the header `p edge VERTICES EDGES`";

pub(crate) fn read(lines: &mut Lines, notes: &mut Vec<String>) -> Result<Problem, FileError> {
    let line = header::line(lines, COMMENT_MARKS, HEADER)?;
    let [vertices, promised] = (header::dimacs(&line, &["edge", "edges", "col"])
        .and_then(|fields| fields.counts()))
    .ok_or_else(|| line.expected(HEADER))?;
    let mut problem = header::declare(&line, Sense::Max, vertices)?;
    let mut triplets = TripletReader::with_optional_values(Numbering { first: 1, count: vertices });
    let (mut edges, mut listed) = (Edges::new(lines.name(), 1), 0);
    while let Some(line) = lines.next_content(COMMENT_MARKS)? {
        let mut fields = line.cells();
        match fields.next() {
            Some(kind) if kind.is("e") => {
                let arc = triplets.read(&line, fields)?;
                edges.push(arc.row, arc.column, arc.value, Some(line.number));
                listed += 1;
            }
            // A vertex's weight has no bearing on a cut.
            Some(kind) if kind.is("n") => {}
            _ => return Err(line.expected("an edge `e FROM TO [WEIGHT]`")),
        }
    }
    edges.add_to(&mut problem, notes)?;
    // Of the published files that list both directions, some count lines and some count edges.
    if promised != problem.constraint_count() as u64 {
        header::confirm_count(lines, "edges", promised, listed)?;
    }
    Ok(problem)
}
