//! The body that `cnf` and `wcnf` share: `[weight] [line type] literals 0`, or PySAT's `literals <= count`.

use std::io::{self, Write};
use std::sync::Arc;

use squarecert_model::{Constraint, Decimal, Literal, MAX_VARIABLES, Predicate, Problem, TruthTable, Weight};

use crate::{Assumption, Comparison, Context, Field, FileError, Line, Lines};

pub(crate) const COMMENT_MARKS: &[u8] = b"cC#";

/// What the next field of a constraint is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expect {
    Start,
    LineType,
    Threshold,
    Table,
    Literal,
}

/// Appends the constraints up to the end of the file, or to SATLIB's `%`.
///
/// `weight_of` reads the weight that opens each constraint, if the format has one.
#[inline]
pub(crate) fn read(
    lines: &mut Lines,
    problem: &mut Problem,
    declared_variables: Option<u64>,
    context: &mut Context,
    mut weight_of: Option<impl FnMut(Field) -> Result<Weight, String>>,
) -> Result<(), FileError> {
    let largest = declared_variables.unwrap_or(MAX_VARIABLES as u64);
    let (mut expect, mut predicate, mut weight) = (Expect::Start, Predicate::Or, Weight::ONE);
    let (mut literals, mut first_line) = (vec![], 0);
    // Without a header's count, nothing else would show that a line has lost its 0.
    let may_wrap = declared_variables.is_some() || context.reading.assumes(Assumption::Wrapped);
    let origins = &mut context.legend.origins;
    while let Some(line) = lines.next_content(COMMENT_MARKS)? {
        if line.text == b"%" {
            break;
        }
        if expect != Expect::Start && !may_wrap {
            let error = line.error("the constraint has no closing 0").at_line(first_line);
            return Err(error.with_hint("if it goes on in the next line, use assume=\"wrapped\""));
        }
        if expect == Expect::Start && is_comparison(&line) {
            origins.push(problem.constraint_count(), line.number);
            add_comparison(&line, problem, largest, weight_of.as_mut()).map_err(|cause| line.error(cause))?;
            continue;
        }
        for mut field in line.words() {
            if expect != Expect::Literal {
                if expect == Expect::Start {
                    if COMMENT_MARKS.contains(&field.text[0]) {
                        break;
                    }
                    (expect, first_line) = (Expect::LineType, line.number);
                    if let Some(weight_of) = &mut weight_of {
                        weight = weight_of(field).map_err(|cause| line.error(cause))?;
                        continue;
                    }
                }
                if expect != Expect::LineType || field.integer.is_none() {
                    match line_type(field, &mut expect, &mut predicate).map_err(|cause| line.error(cause))? {
                        Some(attached) => field = attached,
                        None => continue,
                    }
                }
                expect = Expect::Literal;
            }
            match field.integer {
                Some(0) => {
                    origins.push(problem.constraint_count(), first_line);
                    let predicate = std::mem::replace(&mut predicate, Predicate::Or);
                    problem.add(predicate, &literals, weight).map_err(|error| line.error(error))?;
                    literals.clear();
                    expect = Expect::Start;
                }
                Some(number) if number.unsigned_abs() <= largest => {
                    literals.push(Literal::new(number.unsigned_abs() as u32 - 1, number > 0));
                }
                Some(_) if declared_variables.is_some() => {
                    let cause = format!("the literal {field} is past the header's {largest} variables");
                    return Err(line.error(cause).with_hint("correct the header"));
                }
                Some(_) => {
                    return Err(line.error(format!("{field} is past the limit of {largest} variables")));
                }
                None => {
                    return Err(line.error(format!("expected a literal or the closing 0, but found {field}")));
                }
            }
        }
    }
    if expect != Expect::Start {
        return Err(lines
            .error("the last constraint has no closing 0")
            .with_hint("the file may be cut short"));
    }
    // Reading on to the end lets a decompressor notice damage.
    while lines.next_line()?.is_some() {}
    Ok(())
}

/// Whether the last word but one is `<=` or `>=`. This runs on every line, so it looks only at the end.
#[inline]
fn is_comparison(line: &Line) -> bool {
    if let [.., b'0'..=b'9', b' ', b'0'] = line.text {
        return false;
    }
    let right =
        line.text.iter().rposition(|byte| !byte.is_ascii_digit() && *byte != b'-').map_or(0, |last| last + 1);
    line.text[..right].trim_ascii_end().ends_with(b"=")
}

/// Reads a line of PySAT's `cnf+` or `wcnf+`: `1 -2 3 <= 2`, or with coefficients `w 2*1 5*-2 >= 3`.
#[cold]
fn add_comparison(
    line: &Line,
    problem: &mut Problem,
    largest: u64,
    weight_of: Option<&mut impl FnMut(Field) -> Result<Weight, String>>,
) -> Result<(), String> {
    let weight = weight_of.zip(line.words().next()).map(|(weight_of, field)| weight_of(field)).transpose()?;
    let words = Vec::from_iter(line.words().skip(usize::from(weight.is_some())));
    let malformed =
        || format!("expected literals, `<=` or `>=` and a number, but found {}", Field::new(line.text));
    let [left @ .., relation, right] = &words[..] else { return Err(malformed()) };
    let comparison = Comparison::parse(relation.text).ok_or_else(malformed)?;
    let has_coefficients = left.first().is_some_and(|first| first.is("w"));
    let (mut terms, mut literals) = (vec![], vec![]);
    for term in &left[usize::from(has_coefficients)..] {
        let (coefficient, literal) = match memchr::memchr(b'*', term.text).filter(|_| has_coefficients) {
            Some(star) => (Field::new(&term.text[..star]).decimal()?, Field::new(&term.text[star + 1..])),
            None => (Decimal::from(1), *term),
        };
        let number = literal.integer.filter(|number| number.unsigned_abs() <= largest);
        let no_literal = || format!("expected a literal of the {largest} variables, but found {term}");
        literals.push(number.and_then(Literal::from_dimacs).ok_or_else(no_literal)?);
        terms.push((coefficient, 1));
    }
    let predicate = comparison.predicate(&terms, right.decimal()?);
    predicate
        .and_then(|sum| problem.add(sum, &literals, weight.unwrap_or(Weight::ONE)))
        .map_err(|error| error.to_string())
}

/// Reads a line type's letter or parameter. Returns the literal that is attached to it, as in `x1 2 0`.
fn line_type<'a>(
    field: Field<'a>,
    expect: &mut Expect,
    predicate: &mut Predicate,
) -> Result<Option<Field<'a>>, String> {
    (*predicate, *expect) = match *expect {
        Expect::Threshold => (threshold(field)?, Expect::Literal),
        Expect::Table => (table(field)?, Expect::Literal),
        _ => {
            let attached = Field::new(&field.text[1..]);
            let well_formed = attached.text.is_empty() || attached.integer.is_some();
            (*predicate, *expect) = match field.text[0].to_ascii_lowercase() {
                b'x' if well_formed => (Predicate::Xor, Expect::Literal),
                b'n' if well_formed => (Predicate::NotAllEqual, Expect::Literal),
                b'd' if well_formed => (Predicate::Or, Expect::Threshold),
                b't' if well_formed => (Predicate::Or, Expect::Table),
                b'p' if attached.text.is_empty() => return Err("a header may only come first".into()),
                _ => {
                    return Err(format!(
                        "expected a literal or a line type (x, n, d or t), but found {field}"
                    ));
                }
            };
            return match *expect {
                _ if attached.text.is_empty() => Ok(None),
                Expect::Literal => Ok(Some(attached)),
                _ => line_type(attached, expect, predicate),
            };
        }
    };
    Ok(None)
}

fn threshold(field: Field) -> Result<Predicate, String> {
    let count = field.integer.and_then(|number| u32::try_from(number.unsigned_abs()).ok());
    let count = count.ok_or_else(|| format!("expected a number of literals after `d`, but found {field}"))?;
    Ok(if field.text[0] == b'-' { Predicate::AtMost(count) } else { Predicate::AtLeast(count) })
}

fn table(field: Field) -> Result<Predicate, String> {
    if !field.text.iter().all(|digit| matches!(digit, b'0' | b'1')) {
        return Err(format!("expected a truth table of 0s and 1s after `t`, but found {field}"));
    }
    let table = TruthTable::new(field.text.iter().map(|&digit| digit == b'1').collect());
    Ok(Predicate::Table(Arc::new(table.map_err(|error| error.to_string())?)))
}

/// Writes `comments`, each of their lines behind a `c`.
pub(crate) fn write_comments(comments: &[String], out: &mut dyn Write) -> io::Result<()> {
    comments
        .iter()
        .flat_map(|comment| comment.split(['\n', '\r']))
        .try_for_each(|line| writeln!(out, "c {line}"))
}

/// Appends a constraint's line type, its literals and the closing 0.
pub(crate) fn spell(constraint: Constraint, line: &mut Vec<u8>) -> io::Result<()> {
    match constraint.predicate {
        Predicate::Or => {}
        Predicate::Xor => line.extend(b"x "),
        Predicate::NotAllEqual => line.extend(b"n "),
        Predicate::AtLeast(least) => write!(line, "d {least} ")?,
        Predicate::AtMost(most) => write!(line, "d -{most} ")?,
        Predicate::Table(table) => {
            line.extend(b"t ");
            line.extend(table.rows().iter().map(|&row| b'0' + u8::from(row)));
            line.push(b' ');
        }
        Predicate::Sum(_) => return Err(io::Error::other("DIMACS has no line type for a weighted sum")),
    }
    for literal in constraint.literals {
        line.extend(itoa::Buffer::new().format(literal.to_dimacs()).as_bytes());
        line.push(b' ');
    }
    line.extend(b"0\n");
    Ok(())
}
