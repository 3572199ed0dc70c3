//! DIMACS CNF, with line types for parity, not-all-equal, cardinality and truth tables.

use std::io::{self, Write};

use squarecert_model::{Problem, Sense, Weight};

use crate::{Context, Field, FileError, Lines, clauses, header};

const HEADER: &str = "the header `p cnf VARIABLES CONSTRAINTS`";

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let line = header::line(lines, clauses::COMMENT_MARKS, HEADER)?;
    let [variables, constraints] = (header::dimacs(&line, &["cnf", "cnf+"])
        .and_then(|fields| fields.counts()))
    .ok_or_else(|| line.expected(HEADER).with_hint("if the constraints have weights, use format=\"wcnf\""))?;
    let mut problem = header::declare(&line, Sense::Min, variables)?;
    clauses::read(
        lines,
        &mut problem,
        Some(variables),
        context,
        None::<fn(Field) -> Result<Weight, String>>,
    )?;
    header::confirm_count(lines, "constraints", constraints, problem.constraint_count() as u64)?;
    Ok(problem)
}

/// Writes the constraints of an unweighted problem.
pub fn write_cnf(problem: &Problem, comments: &[String], out: &mut dyn Write) -> io::Result<()> {
    clauses::write_comments(comments, out)?;
    writeln!(out, "p cnf {} {}", problem.variables(), problem.constraint_count())?;
    let mut line = vec![];
    problem.constraints().try_for_each(|constraint| {
        line.clear();
        clauses::spell(constraint, &mut line)?;
        out.write_all(&line)
    })
}
