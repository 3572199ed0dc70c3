//! qbsolv's form: `p qubo TOPOLOGY VARIABLES DIAGONALS COUPLERS`, then `i j value` from 0.

use squarecert_model::{Problem, Sense};

use crate::clauses::COMMENT_MARKS;
use crate::triplets::{Numbering, TripletReader, pair_in_both_orders};
use crate::{FileError, Lines, header};

const HEADER: &str = "the header `p qubo TOPOLOGY VARIABLES DIAGONALS COUPLERS`";

pub(crate) fn read(lines: &mut Lines, notes: &mut Vec<String>) -> Result<Problem, FileError> {
    let line = header::line(lines, COMMENT_MARKS, HEADER)?;
    let counts = header::dimacs(&line, &["qubo"])
        .and_then(|mut fields| fields.next().and_then(|_topology| fields.counts()));
    let [variables, diagonals, couplers] = counts.ok_or_else(|| line.expected(HEADER))?;
    let mut problem = header::declare(&line, Sense::Min, variables)?;
    let mut triplets = TripletReader::with_values(Numbering { first: 0, count: variables });
    let mut on_diagonal = 0;
    while let Some(line) = lines.next_content(COMMENT_MARKS)? {
        let entry = triplets.read(&line, line.cells())?;
        on_diagonal += u64::from(entry.row == entry.column);
        entry.add_as_product(&mut problem).map_err(|error| line.error(error))?;
    }
    header::confirm_count(lines, "diagonal entries", diagonals, on_diagonal)?;
    header::confirm_count(lines, "couplers", couplers, problem.constraint_count() as u64 - on_diagonal)?;
    if let Some((row, column)) = pair_in_both_orders(&problem) {
        notes.push(format!("couplers listed in both orders, such as {} {}, add up", row - 1, column - 1));
    }
    Ok(problem)
}
