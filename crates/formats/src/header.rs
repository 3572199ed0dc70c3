//! What a header promises, and the errors when the body breaks the promise.

use squarecert_model::{Problem, Sense};

use crate::{Fields, FileError, Line, Lines};

/// The fields after `p KIND` on a DIMACS header line.
pub(crate) fn dimacs<'a>(line: &Line<'a>, kinds: &[&str]) -> Option<Fields<'a, false>> {
    let mut words = line.words();
    let (first, second) = (words.next()?, words.next()?);
    (first.is("p") && kinds.iter().any(|kind| second.is(kind))).then_some(words)
}

/// An empty problem with the variables that a header declares. Nothing is allocated for them.
pub(crate) fn declare(line: &Line, sense: Sense, variables: u64) -> Result<Problem, FileError> {
    let mut problem = Problem::new(sense);
    problem
        .declare_variables(variables.try_into().unwrap_or(usize::MAX))
        .map_err(|error| line.error(error))?;
    Ok(problem)
}

/// Compares a header's count of `things` with the file's.
pub(crate) fn confirm_count(lines: &Lines, things: &str, promised: u64, found: u64) -> Result<(), FileError> {
    if promised == found {
        return Ok(());
    }
    let error =
        lines.error(format_args!("the header promises {promised} {things}, but the file has {found}"));
    Err(error.with_hint(if found < promised {
        "it is cut short, or the header is wrong"
    } else {
        "correct the header"
    }))
}

/// The error of a file that ends where its header should be.
pub(crate) fn missing(lines: &Lines, header: &str) -> FileError {
    lines.error(format_args!("the file ends before {header}"))
}
