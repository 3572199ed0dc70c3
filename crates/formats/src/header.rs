//! What a header promises, and the errors when the body breaks the promise.

use squarecert_model::{Problem, Sense};

use crate::{Field, Fields, FileError, Line, Lines};

/// The next line that is not a comment. The file must have one, which should hold `header`.
pub(crate) fn line<'a>(
    lines: &'a mut Lines,
    comment_marks: &[u8],
    header: &str,
) -> Result<Line<'a>, FileError> {
    if lines.next_content(comment_marks)?.is_none() {
        return Err(missing(lines, header));
    }
    // Returning the first borrow would keep `lines` from the error above.
    lines.put_back();
    Ok(lines.next_line()?.expect("a line was put back"))
}

/// The word after `name=` or `name:` on a line.
pub(crate) fn setting<'a>(line: &Line<'a>, name: &str) -> Option<Field<'a>> {
    let start =
        line.text.windows(name.len()).position(|window| window.eq_ignore_ascii_case(name.as_bytes()))?;
    let [b'=' | b':', rest @ ..] = line.text[start + name.len()..].trim_ascii_start() else { return None };
    rest.split(|byte| b" \t,;".contains(byte)).find(|word| !word.is_empty()).map(Field::new)
}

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
