//! Weighted CNF, in both forms of the MaxSAT Evaluation: with `p wcnf`, and headerless with `h` lines.

use std::io::{self, Write};

use squarecert_model::{Decimal, Problem, Sense, Weight};

use crate::{Context, Field, FileError, Line, Lines, clauses, header};

const HEADER: &str = "the header `p wcnf VARIABLES CONSTRAINTS [TOP]`";

/// The Evaluation's limit on a soft weight.
const WEIGHT_LIMIT: i128 = 1 << 63;

struct Header {
    variables: u64,
    constraints: u64,
    /// Weights from this one up are hard.
    top: Option<Decimal>,
}

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let (mut problem, mut header) = (Problem::new(Sense::Min), None);
    match lines.next_content(clauses::COMMENT_MARKS)? {
        Some(line) if line.text[0].eq_ignore_ascii_case(&b'p') => {
            let hint = "if the constraints have no weights, use format=\"cnf\"";
            let parsed = parse_header(&line).ok_or_else(|| line.expected(HEADER).with_hint(hint))?;
            problem = header::declare(&line, Sense::Min, parsed.variables)?;
            header = Some(parsed);
        }
        Some(_) => lines.put_back(),
        None => {
            context.note("the file has no constraints");
            return Ok(problem);
        }
    }
    let top = header.as_ref().and_then(|header| header.top);
    let (mut any_negative, guessed) = (false, context.guessed);
    let weight_of = |field: Field| {
        if field.is("h") {
            return Ok(Weight::Hard);
        }
        let weight = field.decimal().map_err(|cause| format!("expected a weight or `h`, but {cause}"))?;
        any_negative |= weight.units < 0;
        if any_negative && guessed {
            Err(format!("{field} may be a weight or a literal; add a header, or use format=\"wcnf\""))
        } else if top.is_some_and(|top| weight >= top) {
            Ok(Weight::Hard)
        } else if field.integer.is_none() && weight >= WEIGHT_LIMIT.into() {
            Err(format!("the weight {field} is not below 2^63; write `h` for a hard constraint"))
        } else {
            Ok(Weight::Soft(weight))
        }
    };
    clauses::read(
        lines,
        &mut problem,
        header.as_ref().map(|header| header.variables),
        context,
        Some(weight_of),
    )?;
    if let Some(header) = header {
        header::confirm_count(lines, "constraints", header.constraints, problem.constraint_count() as u64)?;
    }
    if any_negative {
        context.note("violating a constraint of negative weight lowers the cost by that much");
    }
    if guessed && !problem.constraints().any(|constraint| constraint.hard) {
        context.note("read as wcnf, so the first number of each line is a weight");
    }
    Ok(problem)
}

fn parse_header(line: &Line) -> Option<Header> {
    let mut fields = header::dimacs(line, &["wcnf", "wcnf+"])?;
    let (variables, constraints) = (fields.next()?.count()?, fields.next()?.count()?);
    let top = fields.next().map(|top| top.decimal()).transpose().ok()?;
    fields.next().is_none().then_some(Header { variables, constraints, top })
}

/// Writes the constraints and their weights, in the headerless form.
pub fn write_wcnf(problem: &Problem, comments: &[String], out: &mut dyn Write) -> io::Result<()> {
    clauses::write_comments(comments, out)?;
    let mut line = vec![];
    problem.constraints().try_for_each(|constraint| {
        line.clear();
        if constraint.hard {
            line.extend(b"h ");
        } else {
            write!(line, "{} ", problem.value(constraint.weight))?;
        }
        clauses::spell(constraint, &mut line)?;
        out.write_all(&line)
    })
}
