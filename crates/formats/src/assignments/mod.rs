//! Assignments, as solvers, samplers and people write them.

mod collector;
mod form;

use collector::Collector;
use form::{Form, Names, cells, pair, table_cells, value};
use squarecert_model::Problem;

use crate::{Field, FileError, Input, Line, Sample, Variables};

/// Reads every assignment in a file: lines or lists of values, a table under the variables' names, `name value`
/// lines, or a solver's `v` lines. One that is out of an integer's bounds is an `Err`, with the reason.
pub fn read_assignments(
    input: Input,
    problem: &Problem,
    variables: &Variables,
) -> Result<Vec<Result<Sample, String>>, FileError> {
    // The form shows only in the file as a whole.
    let (mut source, mut stored) = (input.lines(), vec![]);
    while let Some(line) = source.next_line()? {
        stored.push((line.text.to_vec(), line.number));
    }
    let lines = Vec::from_iter(stored.iter().map(|(text, number)| Line {
        text,
        number: *number,
        file: source.name(),
    }));
    let (names, mut collector) = (Names { problem, variables }, Collector::new(problem, variables));
    let (form, body) = names.form(&lines);
    for line in body.iter().filter(|line| cells(line).next().is_some()) {
        match &form {
            Form::Solver => take_solver_line(line, names, &mut collector),
            Form::Pairs if names.is_remark(line) && names_an_objective(line) => collector.finish(line),
            _ if names.is_remark(line) => Ok(()),
            Form::Table(columns) => take_row(line, columns, &mut collector),
            Form::Pairs => take_pair(line, names, &mut collector),
            Form::Literals => {
                cells(line).try_for_each(|cell| take_literal(line, cell, names, &mut collector))
            }
            Form::Lists => take_list(line, names, &mut collector),
        }?;
    }
    body.last().into_iter().try_for_each(|line| collector.finish(line))?;
    // A sparse solution in which everything is zero is its objective and nothing else.
    let is_all_zeros = variables.sparse
        && !lines.is_empty()
        && lines.iter().all(|line| names.is_remark(line))
        && lines.iter().any(names_an_objective);
    if collector.samples.is_empty() && (is_all_zeros || names.count() == 0) {
        collector.end(&Line { text: b"", number: 1, file: source.name() })?;
    }
    if collector.samples.is_empty() {
        Err(source.error("the file holds no assignment"))
    } else {
        Ok(collector.samples)
    }
}

fn names_an_objective(remark: &Line) -> bool {
    remark.text.windows(3).any(|word| word.eq_ignore_ascii_case(b"obj"))
}

fn required_value(line: &Line, cell: Field) -> Result<f64, FileError> {
    value(cell).ok_or_else(|| line.error(format!("expected a value, but found {cell}")))
}

/// Values in order. An assignment may go on over several lines, and ends with one or with a bracket.
fn take_list(line: &Line, names: Names, collector: &mut Collector) -> Result<(), FileError> {
    for text in line.text.split(|byte| b"])".contains(byte)) {
        for cell in cells(&Line { text, ..*line }) {
            if names.variables.are_bits()
                && [b"01", b"+-"].iter().any(|letters| form::is_string(cell, letters))
            {
                cell.text
                    .iter()
                    .try_for_each(|byte| collector.push(line, f64::from(b"1+".contains(byte))))?;
            } else {
                collector.push(line, required_value(line, cell)?)?;
            }
        }
        if collector.given == names.count() {
            collector.finish(line)?;
        }
    }
    Ok(())
}

fn take_solver_line(line: &Line, names: Names, collector: &mut Collector) -> Result<(), FileError> {
    let mut words = line.words();
    match words.next().map(|word| word.text) {
        Some(b"v") => {}
        Some(b"s" | b"o") => return collector.finish(line),
        _ => return Ok(()),
    }
    // `v 10` is two bits if there are two variables, and a literal if there are a hundred.
    let (mut rest, count) = (words.clone(), names.count());
    let is_string = rest.next().is_some_and(|word| {
        let is_no_literal = word.text.len() == count || word.text.len() > count.to_string().len();
        form::is_string(word, b"01") && (collector.in_order || collector.given == 0 && is_no_literal)
    });
    if is_string && rest.next().is_none() {
        return take_list(&Line { text: &line.text[1..], ..*line }, names, collector);
    }
    words.try_for_each(|word| take_literal(line, word, names, collector))
}

/// `3`, `-3`, `x3`, `-name`, `~name`, `name=2`, or the closing `0`.
fn take_literal(line: &Line, word: Field, names: Names, collector: &mut Collector) -> Result<(), FileError> {
    let (variable, value) = match (word.integer, word.text) {
        (Some(0), _) => return collector.finish(line),
        // DIMACS counts from 1 whatever the problem's own format does.
        (Some(number), _) if number.unsigned_abs() <= names.count() as u64 => {
            (number.unsigned_abs() as usize - 1, f64::from(number > 0))
        }
        (Some(_), _) => {
            return Err(
                line.error(format!("the literal {word} is past the problem's {} variables", names.count()))
            );
        }
        (_, text) if text.contains(&b'=') => return take_pair(&Line { text, ..*line }, names, collector),
        (_, [b'-' | b'~', name @ ..]) => (names.require(line, name)?, 0.0),
        (_, name) => (names.require(line, name)?, 1.0),
    };
    collector.set(line, variable, value)
}

fn take_pair(line: &Line, names: Names, collector: &mut Collector) -> Result<(), FileError> {
    let (name, value) = pair(line).ok_or_else(|| line.expected("a variable's name and its value"))?;
    collector.set(line, names.require(line, name)?, value)
}

fn take_row(row: &Line, columns: &[Option<usize>], collector: &mut Collector) -> Result<(), FileError> {
    let cells = table_cells(row);
    let cells = form::under_titles(&cells, columns);
    if cells.len() > columns.len() || columns[cells.len()..].iter().any(Option::is_some) {
        return Err(row.expected(format_args!("a value for each of the {} titles", columns.len())));
    }
    for (&cell, column) in cells.iter().zip(columns) {
        column.iter().try_for_each(|&variable| collector.set(row, variable, required_value(row, cell)?))?;
    }
    collector.finish(row)
}
