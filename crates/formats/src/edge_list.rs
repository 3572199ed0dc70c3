//! Bare edge lists, as NetworkX, SNAP and spreadsheets write them: `i j [w]` from 0, under optional titles.

use squarecert_model::{Problem, Sense};

use crate::edges::Edges;
use crate::triplets::{Numbering, TripletReader};
use crate::{Field, FileError, Lines, header};

const COMMENT_MARKS: &[u8] = b"#%";

/// Whole weights under such a title would pass for vertices.
const WEIGHT_TITLES: [&str; 4] = ["weight", "value", "cost", "count"];

const CONTENT: &str = "its first edge";

pub(crate) fn read(lines: &mut Lines, notes: &mut Vec<String>) -> Result<Problem, FileError> {
    skip_titles(lines, notes)?;
    let mut triplets = TripletReader::with_optional_values(Numbering::UNDECLARED);
    let (mut edges, mut has_vertex_zero) = (Edges::new(lines.name(), 0), false);
    while let Some(line) = lines.next_content(COMMENT_MARKS)? {
        // A spreadsheet saves an empty row as its separators.
        if line.cells().next().is_none() {
            continue;
        }
        let arc = triplets.read(&line, line.cells())?;
        has_vertex_zero |= arc.row.min(arc.column) == 0;
        edges.push(arc.row, arc.column, arc.value, Some(line.number));
    }
    if !has_vertex_zero {
        notes.push("an assignment begins with vertex 0, which has no edge here".into());
    }
    let mut problem = Problem::new(Sense::Max);
    edges.add_to(&mut problem, notes)?;
    Ok(problem)
}

/// Leaves `lines` before the first edge.
fn skip_titles(lines: &mut Lines, notes: &mut Vec<String>) -> Result<(), FileError> {
    let line = header::line(lines, COMMENT_MARKS, CONTENT)?;
    if line.cells().all(|cell| cell.decimal().is_err()) {
        if line.cells().take(2).any(|title| WEIGHT_TITLES.iter().any(|word| title.is(word))) {
            return Err(line.expected("the two vertices before the weight").with_hint("reorder the columns"));
        }
        let titles = line.cells().count();
        notes.push(format!(
            "the columns {} were read as two vertices, then any weight",
            Field::new(line.text)
        ));
        let edge = header::line(lines, COMMENT_MARKS, CONTENT)?;
        // An untitled column of row numbers would pass for a vertex.
        if edge.cells().count() != titles {
            return Err(edge.expected(format_args!("one field for each of the {titles} titles")));
        }
    }
    lines.put_back();
    Ok(())
}
