//! qbsolv's form: `p qubo TOPOLOGY VARIABLES DIAGONALS COUPLERS`, then `i j value` from 0.

use std::collections::HashSet;

use squarecert_model::{Problem, Sense};

use crate::clauses::COMMENT_MARKS;
use crate::comments::Offsets;
use crate::triplets::{Numbering, TripletReader};
use crate::{Assumption, Context, FileError, Lines, header};

const HEADER: &str = "the header `p qubo TOPOLOGY VARIABLES DIAGONALS COUPLERS`";

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let mut offsets = Offsets::new(COMMENT_MARKS, context);
    offsets.skip(lines)?;
    let line = header::line(lines, COMMENT_MARKS, HEADER)?;
    let counts = header::dimacs(&line, &["qubo"])
        .and_then(|mut fields| fields.next().and_then(|_topology| fields.counts()));
    let [variables, diagonals, couplers] = counts.ok_or_else(|| line.expected(HEADER))?;
    let mut problem = header::declare(&line, Sense::Min, variables)?;
    let mut triplets = TripletReader::with_values(Numbering { first: 0, count: variables });
    let (mut on_diagonal, mut seen) = (0, HashSet::new());
    let may_repeat = context.reading.assumes(Assumption::Repeats);
    while let Some(line) = lines.next_line()? {
        if offsets.take(&line)? {
            continue;
        }
        let entry = triplets.read(&line, line.cells())?;
        let (low, high) = (entry.row.min(entry.column), entry.row.max(entry.column));
        if !may_repeat && !seen.insert((low, high)) {
            let error =
                line.error(format!("the entry {low} {high} is listed twice, which qbsolv does not allow"));
            return Err(error.with_hint("remove one, or add them up with assume=\"repeats\""));
        }
        on_diagonal += u64::from(entry.row == entry.column);
        entry.add_as_product(&mut problem).map_err(|error| line.error(error))?;
    }
    header::confirm_count(lines, "diagonal entries", diagonals, on_diagonal)?;
    header::confirm_count(lines, "couplers", couplers, problem.constraint_count() as u64 - on_diagonal)?;
    offsets.add_to(&mut problem, lines)?;
    Ok(problem)
}
