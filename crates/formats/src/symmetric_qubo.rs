//! `biqmac` and `orlib`: one triangle of a symmetric Q in the `gset` layout, for `xᵀQx` over `{0, 1}ⁿ`.

use squarecert_model::{Problem, Sense};

use crate::gset::COMMENT_MARKS;
use crate::triplets::{Numbering, Triplet, TripletReader, pair_in_both_orders};
use crate::{FileError, Lines, header};

const HEADER: &str = "the header `VARIABLES ENTRIES`";

pub(crate) fn read(lines: &mut Lines, sense: Sense, notes: &mut Vec<String>) -> Result<Problem, FileError> {
    skip_problem_count(lines)?;
    let line = header::line(lines, COMMENT_MARKS, HEADER)?;
    let [variables, entries] = line.cells().counts().ok_or_else(|| line.expected(HEADER))?;
    let mut problem = header::declare(&line, sense, variables)?;
    let mut triplets = TripletReader::with_values(Numbering { first: 1, count: variables });
    while let Some(line) = lines.next_content(COMMENT_MARKS)? {
        let entry = triplets.read(&line, line.cells())?;
        (entry.value.times(if entry.row == entry.column { 1 } else { 2 }))
            .and_then(|value| Triplet { value, ..entry }.add_as_product(&mut problem))
            .map_err(|error| line.error(error))?;
    }
    header::confirm_count(lines, "entries", entries, problem.constraint_count() as u64)?;
    if let Some((row, column)) = pair_in_both_orders(&problem) {
        notes.push(format!("both {row} {column} and {column} {row} are listed, and each line counts twice"));
    }
    Ok(problem)
}

/// OR-Library's own files open with the number of problems in them.
fn skip_problem_count(lines: &mut Lines) -> Result<(), FileError> {
    let Some(line) = lines.next_content(COMMENT_MARKS)? else { return Ok(()) };
    match line.cells().counts() {
        Some([1]) => {}
        Some([count]) => {
            return Err(line
                .error(format!("the file holds {count} problems"))
                .with_hint("give each its own file"));
        }
        None => lines.put_back(),
    }
    Ok(())
}
