//! Gset, rudy and Biq Mac graphs: `n m`, then `i j w` from 1. Every line is an edge of its own.

use std::io::{self, Write};

use squarecert_model::Problem;

use super::{Graph, WHICH_MATRIX};
use crate::triplets::{Numbering, TripletReader, pair_in_both_orders};
use crate::{Context, FileError, Lines, header};

pub(crate) const COMMENT_MARKS: &[u8] = b"#%cC";

const HEADER: &str = "the header `VERTICES EDGES`";

/// The first edge of an unweighted list looks like a header.
const NO_HEADER: &str = "if the first line is an edge and not a header, use format=\"edgelist\"";

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let line = header::line(lines, COMMENT_MARKS, HEADER)?;
    let [vertices, promised] = line.cells().counts().ok_or_else(|| line.expected(HEADER))?;
    let (mut graph, mut found) = (Graph::for_file(context, lines, vertices)?, 0);
    let mut triplets = TripletReader::with_optional_values(Numbering { first: 1, count: vertices });
    while let Some(line) = lines.next_content(COMMENT_MARKS)? {
        let edge = triplets.read(&line, line.cells()).map_err(|error| error.or_hint(NO_HEADER))?;
        graph
            .add_edge(edge.row, edge.column, edge.value, Some(line.number))
            .map_err(|error| line.error(error))?;
        found += 1;
    }
    header::confirm_count(lines, "edges", promised, found)?;
    if let Some((from, to)) = pair_in_both_orders(&graph.problem) {
        context.note(format!("edges listed in both directions, such as {from} {to}, count twice"));
    }
    graph.finish_file(lines, context, WHICH_MATRIX)
}

/// Writes each constraint, which must be on two variables, as an edge of weight 1.
pub fn write_gset(problem: &Problem, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{} {}", problem.variables(), problem.constraint_count())?;
    problem.constraints().try_for_each(|constraint| match constraint.literals {
        [from, to] => writeln!(out, "{} {} 1", from.variable() + 1, to.variable() + 1),
        _ => Err(io::Error::other("an edge joins exactly two vertices")),
    })
}
