//! The pseudo-Boolean competition's forms, OPB and WBO, products included.
//!
//! Each term of the objective becomes one soft constraint, and each statement after it one constraint. `max:`,
//! `<=`, names, `*`, decimal coefficients and an omitted 1 or `;` are read too, as tools write them.

use squarecert_model::{Decimal, Literal, ModelError, Problem, Sense, Weight};

use crate::header::{self, setting};
use crate::ids::Ids;
use crate::{Comparison, Context, Field, FileError, Format, Line, Lines, Origins, comments, wbo};

pub(crate) fn is_header(line: &Line) -> bool {
    line.text[0] == b'*' && setting(line, "#variable").is_some()
}

pub(crate) fn is_constraint(line: &Line) -> bool {
    line.text.ends_with(b";") && line.text.contains(&b'=')
}

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let mut parser = Parser::new(Problem::new(Sense::Min), None);
    let (mut promised, mut unapplied) = (None, [None; 2]);
    while let Some(line) = lines.next_line()? {
        if line.text[0] != b'*' {
            parser.take_line(&line)?;
        } else if is_header(&line) && !parser.begun && parser.declared_variables.is_none() {
            let count = |name| setting(&line, name).and_then(|field| field.count());
            let variables =
                count("#variable").ok_or_else(|| line.expected("`* #variable= N #constraint= M`"))?;
            parser = Parser::new(header::declare(&line, Sense::Min, variables)?, Some(variables));
            promised = count("#constraint");
        } else if !parser.begun {
            unapplied[1] = comments::offset(&line).ok().flatten().or(unapplied[1]);
            for (value, name) in unapplied.iter_mut().zip(["Obj. scale", "Obj. offset"]) {
                *value = setting(&line, name).and_then(|field| field.decimal().ok()).or(*value);
            }
        }
    }
    // Where other constraints have a `;`, the last one's number may have lost digits with its own.
    if parser.statement.right.is_some() && !parser.has_semicolons {
        parser.finish_statement().map_err(|cause| lines.error(cause))?;
    }
    if parser.statement.line.is_some() {
        return Err(lines
            .error("the last statement has no closing `;`")
            .with_hint("the file may be cut short"));
    }
    if !parser.begun && parser.declared_variables.is_none() {
        return Err(header::missing(lines, "any header, objective or constraint"));
    }
    let Parser { mut problem, ids, origins, constraints, top, declared_variables, .. } = parser;
    promised
        .iter()
        .try_for_each(|&promised| header::confirm_count(lines, "constraints", promised, constraints))?;
    ids.settle(&mut problem, true, &mut context.legend.variables);
    if let Some(declared) = declared_variables.filter(|&declared| problem.variables() as u64 > declared) {
        header::confirm_count(lines, "variables", declared, problem.variables() as u64)?;
    }
    if context.guessed && !ids.all_small() {
        context.note("read as opb, so every variable is 0 or 1");
    }
    let (scale, offset) = (unapplied[0].unwrap_or(1.into()), unapplied[1].unwrap_or_default());
    if scale != 1.into() || offset.units != 0 {
        context.note(format!("values are those of the objective as written, without the comments' scale of {scale} and offset of {offset}"));
    }
    context.legend.origins = origins;
    if let Some((top, line)) = top {
        context.format = Format::Wbo;
        context.legend.constraints = Some(constraints as usize);
        let limit = |top| wbo::limit_cost(&mut problem, top, line, &mut context.legend);
        top.map(limit).transpose().map_err(|error| lines.error(error).at_line(line))?;
    }
    Ok(problem)
}

/// Splits a line into words, relations and `;`, none of which needs a space beside the last two. A `*` between
/// factors is a space.
fn tokens(mut text: &[u8]) -> impl Iterator<Item = Field<'_>> {
    let compares = |byte: &u8| matches!(byte, b'<' | b'>' | b'=' | b'!');
    let is_space = |byte: &u8| byte.is_ascii_whitespace() || *byte == b'*';
    std::iter::from_fn(move || {
        text = &text[text.iter().position(|byte| !is_space(byte))?..];
        let length = match text.first()? {
            b';' => Some(1),
            b'[' => memchr::memchr(b']', text).map(|end| end + 1),
            first if compares(first) => text.iter().position(|byte| !compares(byte)),
            _ => (1..text.len()).find(|&end| {
                let next = &text[end];
                text[end - 1] == b':' || is_space(next) || *next == b';' || compares(next)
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
    /// Where it begins, once it has.
    line: Option<u64>,
    kind: Kind,
    /// Each coefficient, and how many of `literals` it multiplies.
    terms: Vec<(Decimal, u32)>,
    literals: Vec<Literal>,
    /// A `+` or `-` that stands apart from its number.
    loose_sign: Option<i128>,
    relation: Option<Comparison>,
    right: Option<Decimal>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Hard,
    Soft(Decimal),
    Objective,
    /// WBO's `soft:`, with the cost from which an assignment is no solution.
    Top,
}

struct Parser {
    problem: Problem,
    declared_variables: Option<u64>,
    ids: Ids,
    origins: Origins,
    statement: Statement,
    last_line: u64,
    begun: bool,
    has_semicolons: bool,
    constraints: u64,
    /// The number after `soft:`, if any, and the line.
    top: Option<(Option<Decimal>, u64)>,
}

impl Parser {
    fn new(problem: Problem, declared_variables: Option<u64>) -> Self {
        Self {
            problem,
            declared_variables,
            ids: Ids::new("x", 1),
            origins: Origins::default(),
            statement: Statement::default(),
            last_line: 0,
            begun: false,
            has_semicolons: false,
            constraints: 0,
            top: None,
        }
    }

    fn take_line(&mut self, line: &Line) -> Result<(), FileError> {
        // Without its `;`, a constraint ends after its number, and an objective of one line before a constraint.
        let Statement { kind, right, loose_sign, line: first_line, .. } = self.statement;
        let is_one_line_objective =
            kind == Kind::Objective && first_line == Some(self.last_line) && loose_sign.is_none();
        if line.text[0] != b';' && (right.is_some() || is_one_line_objective && line.text.contains(&b'=')) {
            self.finish_statement().map_err(|cause| line.error(cause).at_line(self.last_line))?;
        }
        self.last_line = line.number;
        tokens(line.text).try_for_each(|token| self.take(token)).map_err(|cause| line.error(cause))
    }

    fn take(&mut self, token: Field) -> Result<(), String> {
        let is_first = !std::mem::replace(&mut self.begun, true);
        let statement = &mut self.statement;
        let is_opening = statement.line.is_none();
        statement.line.get_or_insert(self.last_line);
        let settled = statement.loose_sign.is_none();
        let may_compare =
            settled && matches!(statement.kind, Kind::Hard | Kind::Soft(_)) && statement.relation.is_none();
        match token.text {
            b";" if settled => {
                self.has_semicolons |= statement.right.is_some();
                return self.finish_statement();
            }
            _ if statement.right.is_some() => return Err(format!("expected `;`, but found {token}")),
            symbol if may_compare && Comparison::parse(symbol).is_some() => {
                statement.relation = Comparison::parse(symbol)
            }
            b"+" if settled => statement.loose_sign = Some(1),
            b"-" if settled => statement.loose_sign = Some(-1),
            [.., b':'] if token.is_any(&["min:", "max:", "soft:"]) => {
                if !is_first {
                    return Err("there is one objective, and it comes before the constraints".into());
                }
                statement.kind = if token.is("soft:") { Kind::Top } else { Kind::Objective };
                let mut problem = Problem::new(if token.is("max:") { Sense::Max } else { Sense::Min });
                problem.declare_variables(self.problem.variables()).map_err(|error| error.to_string())?;
                self.problem = problem;
            }
            [b'[', weight @ .., b']'] if is_opening => {
                let weight = Field::new(weight.trim_ascii()).decimal()?;
                let (top, _) = self.top.ok_or("a file with soft constraints begins with `soft: ;`")?;
                if weight.units < 0 {
                    return Err(format!("the weight {token} is negative"));
                }
                statement.kind =
                    if top.is_some_and(|top| weight >= top) { Kind::Hard } else { Kind::Soft(weight) };
            }
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] if !is_signed_name(token) => {
                let number = token.decimal()?.times(statement.loose_sign.take().unwrap_or(1));
                let number = number.map_err(|error| error.to_string())?;
                match statement.relation.is_some() || statement.kind == Kind::Top {
                    true => statement.right = Some(number),
                    false => statement.terms.push((number, 0)),
                }
            }
            _ if statement.relation.is_some() || statement.kind == Kind::Top => {
                return Err(format!("expected a number, but found {token}"));
            }
            [sign @ (b'+' | b'-'), name @ ..] if settled => {
                statement.loose_sign = Some(if *sign == b'+' { 1 } else { -1 });
                return self.take(Field::new(name));
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'~' | 0x80.., ..] => {
                statement.literals.push(literal(token, &mut self.ids, self.declared_variables)?);
                match (statement.loose_sign.take(), statement.terms.last_mut()) {
                    (None, Some((_, factors))) => *factors += 1,
                    (sign, _) => statement.terms.push((sign.unwrap_or(1).into(), 1)),
                }
            }
            _ if statement.kind == Kind::Objective => {
                return Err(format!("expected a term like `+2 x1` or `;`, but found {token}"));
            }
            _ => {
                return Err(format!("expected a term like `+2 x1`, or `>=`, `<=` or `=`, but found {token}"));
            }
        }
        Ok(())
    }

    fn finish_statement(&mut self) -> Result<(), String> {
        let Statement { line, kind, terms, literals, relation, right, .. } =
            std::mem::take(&mut self.statement);
        let line = line.unwrap_or(self.last_line);
        match (kind, relation, right) {
            (Kind::Objective, ..) => self.add_objective(&terms, &literals),
            (Kind::Top, ..) => {
                self.top = Some((right, line));
                Ok(())
            }
            (_, Some(_), Some(_)) if terms.iter().any(|&(_, factors)| factors == 0) => {
                return Err("a coefficient has no variable".into());
            }
            (_, Some(comparison), Some(right)) => {
                self.constraints += 1;
                self.origins.push(self.problem.constraint_count(), line);
                let weight = if let Kind::Soft(weight) = kind { Weight::Soft(weight) } else { Weight::Hard };
                comparison.predicate(&terms, right).and_then(|sum| self.problem.add(sum, &literals, weight))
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

fn has_wide_space(name: &[u8]) -> bool {
    !name.is_ascii() && String::from_utf8_lossy(name).contains(char::is_whitespace)
}

/// `-x1`, with its coefficient of 1 left out.
fn is_signed_name(token: Field) -> bool {
    matches!(token.text, [b'+' | b'-', b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'~', ..])
}

#[inline]
fn literal(token: Field, ids: &mut Ids, declared_variables: Option<u64>) -> Result<Literal, String> {
    let name = token.text.strip_prefix(b"~").unwrap_or(token.text);
    let number =
        if let [b'x' | b'X', b'0'..=b'9', ..] = name { Field::new(&name[1..]).integer } else { None };
    // An operator inside a word, as in `a+b`, must not make a variable of its own.
    let is_name_byte =
        |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.,#$@'()[]{}".contains(byte);
    let variable = match (number, declared_variables) {
        (Some(number), Some(count)) if number as u64 > count && ids.all_small() => {
            return Err(format!("{token} is past the header's {count} variables"));
        }
        (Some(number), _) => {
            ids.small(number).map_or_else(|| ids.other(format!("x{number}").as_bytes()), Ok)?
        }
        _ if !name.is_empty() && name.iter().all(is_name_byte) && !has_wide_space(name) => ids.other(name)?,
        _ => return Err(format!("{token} is no variable's name; put spaces around each term")),
    };
    Ok(Literal::new(variable, name.len() == token.text.len()))
}
