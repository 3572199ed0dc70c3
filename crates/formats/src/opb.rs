//! The pseudo-Boolean competition's form, products included.
//!
//! Each term of the objective becomes one soft constraint, and each statement after it one hard constraint.
//! `max:`, `<=`, decimal coefficients and an omitted coefficient of 1 are read too, as tools write them.

use squarecert_model::{Decimal, Literal, MAX_VARIABLES, ModelError, Problem, Sense, Weight};

use crate::header::{self, setting};
use crate::{Comparison, Field, FileError, Line, Lines};

pub(crate) fn is_header(line: &Line) -> bool {
    line.text[0] == b'*' && setting(line, "#variable").is_some()
}

pub(crate) fn is_constraint(line: &Line) -> bool {
    line.text.ends_with(b";") && line.text.contains(&b'=')
}

pub(crate) fn read(lines: &mut Lines) -> Result<Problem, FileError> {
    let mut parser = Parser::new(Problem::new(Sense::Min), None);
    let mut promised = None;
    while let Some(line) = lines.next_line()? {
        if line.text[0] != b'*' {
            tokens(line.text).try_for_each(|token| parser.take(token)).map_err(|cause| line.error(cause))?;
        } else if is_header(&line) && !parser.begun && parser.declared_variables.is_none() {
            let count = |name| setting(&line, name).and_then(|field| field.count());
            let variables =
                count("#variable").ok_or_else(|| line.expected("`* #variable= N #constraint= M`"))?;
            parser = Parser::new(header::declare(&line, Sense::Min, variables)?, Some(variables));
            promised = count("#constraint");
        }
    }
    if parser.statement.open {
        return Err(lines
            .error("the last statement has no closing `;`")
            .with_hint("the file may be cut short"));
    }
    if !parser.begun && parser.declared_variables.is_none() {
        return Err(header::missing(lines, "any header, objective or constraint"));
    }
    promised
        .iter()
        .try_for_each(|&promised| header::confirm_count(lines, "constraints", promised, parser.hard))?;
    Ok(parser.problem)
}

/// Splits a line into words, relations and `;`, none of which needs a space beside the last two.
fn tokens(mut text: &[u8]) -> impl Iterator<Item = Field<'_>> {
    let compares = |byte: &u8| matches!(byte, b'<' | b'>' | b'=' | b'!');
    std::iter::from_fn(move || {
        text = text.trim_ascii_start();
        let length = match text.first()? {
            b';' => Some(1),
            first if compares(first) => text.iter().position(|byte| !compares(byte)),
            _ => (1..text.len()).find(|&end| {
                let next = &text[end];
                text[end - 1] == b':' || next.is_ascii_whitespace() || *next == b';' || compares(next)
            }),
        };
        let token;
        (token, text) = text.split_at(length.unwrap_or(text.len()));
        Some(Field::new(token))
    })
}

/// What has been read of the statement before its `;`.
#[derive(Default)]
struct Statement {
    open: bool,
    is_objective: bool,
    /// Each coefficient, and how many of `literals` it multiplies.
    terms: Vec<(Decimal, u32)>,
    literals: Vec<Literal>,
    /// A `+` or `-` that stands apart from its number.
    loose_sign: Option<i128>,
    relation: Option<Comparison>,
    right: Option<Decimal>,
}

struct Parser {
    problem: Problem,
    declared_variables: Option<u64>,
    statement: Statement,
    begun: bool,
    hard: u64,
}

impl Parser {
    fn new(problem: Problem, declared_variables: Option<u64>) -> Self {
        Self { problem, declared_variables, statement: Statement::default(), begun: false, hard: 0 }
    }

    fn take(&mut self, token: Field) -> Result<(), String> {
        let is_first = !std::mem::replace(&mut self.begun, true);
        let statement = &mut self.statement;
        statement.open = true;
        let settled = statement.loose_sign.is_none();
        let may_compare = settled && !statement.is_objective && statement.relation.is_none();
        match token.text {
            b";" if settled => return self.finish_statement(),
            _ if statement.right.is_some() => return Err(format!("expected `;`, but found {token}")),
            symbol if may_compare && Comparison::parse(symbol).is_some() => {
                statement.relation = Comparison::parse(symbol)
            }
            b"+" if settled => statement.loose_sign = Some(1),
            b"-" if settled => statement.loose_sign = Some(-1),
            _ if token.is("min:") || token.is("max:") => {
                if !is_first {
                    return Err("there is one objective, and it comes before the constraints".into());
                }
                statement.is_objective = true;
                let mut problem = Problem::new(if token.is("min:") { Sense::Min } else { Sense::Max });
                problem.declare_variables(self.problem.variables()).map_err(|error| error.to_string())?;
                self.problem = problem;
            }
            [b'x' | b'X' | b'~', ..] if statement.relation.is_none() => {
                statement.literals.push(literal(token, self.declared_variables)?);
                match (statement.loose_sign.take(), statement.terms.last_mut()) {
                    (None, Some((_, factors))) => *factors += 1,
                    (sign, _) => statement.terms.push((sign.unwrap_or(1).into(), 1)),
                }
            }
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => {
                let number = token.decimal()?.times(statement.loose_sign.take().unwrap_or(1));
                let number = number.map_err(|error| error.to_string())?;
                match statement.relation {
                    Some(_) => statement.right = Some(number),
                    None => statement.terms.push((number, 0)),
                }
            }
            _ if statement.relation.is_some() => {
                return Err(format!("expected a right-hand side, but found {token}"));
            }
            _ if statement.is_objective => {
                return Err(format!("expected a term like `+2 x1` or `;`, but found {token}"));
            }
            _ => {
                return Err(format!("expected a term like `+2 x1`, or `>=`, `<=` or `=`, but found {token}"));
            }
        }
        Ok(())
    }

    fn finish_statement(&mut self) -> Result<(), String> {
        let Statement { is_objective, terms, literals, relation, right, .. } =
            std::mem::take(&mut self.statement);
        match (relation, right) {
            _ if is_objective => self.add_objective(&terms, &literals),
            (Some(_), Some(_)) if terms.iter().any(|&(_, factors)| factors == 0) => {
                return Err("a coefficient has no variable".into());
            }
            (Some(comparison), Some(right)) => {
                self.hard += 1;
                comparison
                    .predicate(&terms, right)
                    .and_then(|sum| self.problem.add(sum, &literals, Weight::Hard))
            }
            _ => return Err("a constraint ends with `>=`, `<=` or `=`, a number and `;`".into()),
        }
        .map_err(|error| error.to_string())
    }

    fn add_objective(
        &mut self,
        terms: &[(Decimal, u32)],
        mut literals: &[Literal],
    ) -> Result<(), ModelError> {
        terms.iter().try_for_each(|&(coefficient, count)| {
            let factors;
            (factors, literals) = literals.split_at(count as usize);
            match factors {
                [] => self.problem.add_constant(coefficient),
                _ => self.problem.add_product(coefficient, factors),
            }
        })
    }
}

fn literal(token: Field, declared_variables: Option<u64>) -> Result<Literal, String> {
    let name = token.text.strip_prefix(b"~").unwrap_or(token.text);
    let number = match name {
        [b'x' | b'X', b'0'..=b'9', ..] => Field::new(&name[1..]).integer.filter(|&number| number > 0),
        _ => None,
    };
    let number =
        number.ok_or_else(|| format!("variables are named x1, x2, … and negated by `~`, unlike {token}"))?;
    match declared_variables {
        Some(count) if number as u64 > count => {
            Err(format!("{token} is past the header's {count} variables"))
        }
        _ if number as u64 > MAX_VARIABLES as u64 => {
            Err(format!("{token} is past the limit of {MAX_VARIABLES} variables"))
        }
        _ => Ok(Literal::new(number as u32 - 1, name.len() == token.text.len())),
    }
}
