//! Comments that are more than comments: offsets, and rows of data that begin with a comment's mark.

use squarecert_model::{Decimal, Problem};

use crate::{Assumption, Context, Field, FileError, Format, Line, Lines};

/// Before `offset`, these say that it is the objective's.
const OF_THE_OBJECTIVE: [&str; 7] = ["objective", "obj", "obj.", "energy", "constant", "ising", "qubo"];

/// And these, that it is the numbering's.
const OF_THE_NUMBERING: [&str; 8] =
    ["index", "indices", "variable", "node", "vertex", "id", "label", "qubit"];

/// Whether the comment is ZIMPL's `# ObjectiveOffset X`.
pub(crate) fn is_objective_offset(comment: &Line) -> bool {
    let key = b"ObjectiveOffset";
    comment.text[1..].trim_ascii_start().get(..key.len()).is_some_and(|head| head.eq_ignore_ascii_case(key))
}

/// The constant that a comment adds to the objective, as in `# vartype=SPIN, offset=17`.
pub(crate) fn offset(comment: &Line) -> Result<Option<Decimal>, FileError> {
    let text = &comment.text[1..];
    let places = text.windows(6).enumerate().filter(|(_, word)| word.eq_ignore_ascii_case(b"offset"));
    for (before, after) in places.map(|(place, word)| (&text[..place], &text[place + word.len()..])) {
        let (is_setting, after) = match after.trim_ascii_start() {
            [b'=' | b':', rest @ ..] => (true, rest.trim_ascii_start()),
            rest => (false, rest),
        };
        let length = after.iter().position(|byte| b" \t,;".contains(byte)).unwrap_or(after.len());
        let (value, rest) = (Field::new(&after[..length]), &after[length..]);
        let is_numeric = value.text.first().is_some_and(|first| b"+-.0123456789".contains(first));
        // What follows the last punctuation or the last other setting describes this one.
        let phrase = before.rsplit(|byte| b",;#".contains(byte)).next().unwrap_or_default();
        let words =
            Vec::from_iter(phrase.split(|byte| b" \t_-".contains(byte)).filter(|word| !word.is_empty()));
        let is_plain = match words[..] {
            [] => true,
            [.., last] if last.contains(&b'=') || Field::new(last).is_any(&OF_THE_OBJECTIVE) => true,
            [.., last] if Field::new(last).is_any(&OF_THE_NUMBERING) => continue,
            [.., other, _] => other.ends_with(b"=") || other.ends_with(b":"),
            _ => false,
        };
        if is_plain && matches!(rest, [b',', b'0'..=b'9', ..]) {
            return Err(comment.error("the offset has a comma").with_hint("write decimals with a point"));
        } else if is_plain && (is_numeric && (is_setting || rest.is_empty()) || value.is_any(&["nan", "inf"]))
        {
            return value.decimal().map(Some).map_err(|cause| comment.error(format!("the offset {cause}")));
        } else if is_numeric && is_setting {
            let error = comment.error(format!("this offset of {value} may or may not be the objective's"));
            return Err(error.with_hint("write `offset=X` alone if it is, or use assume=\"comments\""));
        }
    }
    Ok(None)
}

/// The offsets among the comments of a file that states an objective by its coefficients.
pub(crate) struct Offsets {
    marks: &'static [u8],
    /// ZIMPL copies its model into the comments, where an offset is not the objective's.
    only_zimpl: bool,
    ignore_doubtful: bool,
    found: Vec<(Decimal, u64)>,
}

impl Offsets {
    pub fn new(marks: &'static [u8], context: &Context) -> Self {
        let ignore_doubtful = context.reading.assumes(Assumption::Comments);
        Self { marks, only_zimpl: context.format == Format::Qs, ignore_doubtful, found: vec![] }
    }

    /// Whether the line is a comment. If it is, keeps its offset.
    #[inline]
    pub fn take(&mut self, line: &Line) -> Result<bool, FileError> {
        if !self.marks.contains(&line.text[0]) {
            return Ok(false);
        }
        if !self.only_zimpl || is_objective_offset(line) {
            let offset = offset(line).or_else(|error| self.ignore_doubtful.then_some(None).ok_or(error))?;
            self.found.extend(offset.map(|offset| (offset, line.number)));
        }
        Ok(true)
    }

    /// Takes the comments up to the next line of data.
    pub fn skip(&mut self, lines: &mut Lines) -> Result<(), FileError> {
        while let Some(line) = lines.next_line()? {
            if !self.take(&line)? {
                lines.put_back();
                break;
            }
        }
        Ok(())
    }

    pub fn add_to(self, problem: &mut Problem, lines: &Lines) -> Result<(), FileError> {
        self.found.into_iter().try_for_each(|(offset, line)| {
            problem.add_constant(offset).map_err(|error| lines.error(error).at_line(line))
        })
    }
}

/// Whether a comment could be a row whose first cell begins with the mark, as a spreadsheet's `#N/A` does.
/// A number behind the mark is a row that was commented out, except in CSV, which has no comments.
pub(crate) fn may_be_row(comment: &Line) -> bool {
    let first = comment.cells().next().map_or(&[][..], |cell| &cell.text[1..]);
    let is_attached = first.first().is_some_and(|byte| !b"#%".contains(byte));
    is_attached && (Field::new(first).decimal().is_err() || comment.text.contains(&b','))
}

/// The refusal of a comment that has the shape of the file's rows.
pub(crate) fn row_or_comment(comment: &Line) -> FileError {
    let error = comment.error(format!("{} may be a comment or a row of data", Field::new(comment.text)));
    error.with_hint("correct or quote its first field, or skip it with assume=\"comments\"")
}
