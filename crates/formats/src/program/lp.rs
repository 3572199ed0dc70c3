//! CPLEX's LP form, as modelling tools and other solvers write it.
//!
//! The parsers that exist as libraries hold numbers as floats and take no quadratic terms.

use squarecert_model::{Decimal, Problem, Sense};

use super::lp_tokens::{Kind, Section, Token, Tokens};
use super::{Domain, Draft, Interval, Row, Term, finite};
use crate::arithmetic::{Arithmetic, ONE, ZERO};
use crate::{Context, Field, FileError, Lines};

/// The sense that a file's first word gives.
pub(crate) fn sense(word: Field) -> Option<Sense> {
    let minimises = word.is_any(&["min", "minimize", "minimise", "minimum"]);
    (minimises || word.is_any(&["max", "maximize", "maximise", "maximum"])).then_some(if minimises {
        Sense::Min
    } else {
        Sense::Max
    })
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    draft: Draft,
    binaries: Vec<u32>,
}

pub(crate) fn read(lines: &mut Lines, context: &mut Context) -> Result<Problem, FileError> {
    let mut parser = Parser { tokens: Tokens::new(lines), draft: Draft::new(), binaries: vec![] };
    parser.objective()?;
    parser.sections()?;
    let Parser { mut draft, binaries, .. } = parser;
    for variable in binaries {
        let bounds = &mut draft.program.variables[variable as usize].bounds;
        *bounds = bounds.intersection(Interval { lower: Some(ZERO), upper: Some(ONE) });
    }
    draft.finish(lines, context)
}

fn is_relation(kind: Kind) -> bool {
    matches!(kind, Kind::Relation(_))
}

fn is_boundary(kind: Kind) -> bool {
    matches!(kind, Kind::Section(_) | Kind::EndOfFile)
}

impl Parser<'_> {
    fn objective(&mut self) -> Result<(), FileError> {
        let first = self.tokens.next()?;
        let Some(sense) = sense(first.field()).filter(|_| first.kind == Kind::Name) else {
            let error =
                self.tokens.error(&first, format!("expected `Minimize` or `Maximize`, but found {first}"));
            let hint = "only CPLEX's form is read; lp_solve converts its own with -wmps";
            return Err(if first.kind == Kind::Label || first.text[..] == *b"/" {
                error.with_hint(hint)
            } else {
                error
            });
        };
        self.draft.program.sense = sense;
        self.tokens.next_if(|kind| kind == Kind::Label)?;
        self.draft.program.objective = self.sum(false)?;
        Ok(())
    }

    fn sections(&mut self) -> Result<(), FileError> {
        loop {
            let keyword = self.tokens.expect("`+`, `-` or a section such as `Subject To`", is_boundary)?;
            let Kind::Section(section) = keyword.kind else {
                return Err(self
                    .tokens
                    .error(&keyword, "the file has no `End`")
                    .with_hint("it may be cut short"));
            };
            if section != Section::End && self.draft.positions.contains_key(&keyword.text) {
                return Err(self
                    .tokens
                    .error(&keyword, format!("{keyword} may be a section or a variable"))
                    .with_hint("rename the variable"));
            }
            while !is_boundary(self.tokens.peek()?.kind) && section != Section::End {
                match section {
                    Section::Constraints => self.constraint()?,
                    Section::Bounds => self.bound()?,
                    Section::Integers | Section::Binaries => {
                        let variable = self.variable()?;
                        self.draft.program.variables[variable as usize].domain = Domain::Integer;
                        self.binaries.extend((section == Section::Binaries).then_some(variable));
                    }
                    _ => {
                        return Err(self
                            .tokens
                            .error(&keyword, format!("the section {keyword} is not supported")));
                    }
                }
            }
            if section == Section::End {
                return self.tokens.expect("nothing after `End`", |kind| kind == Kind::EndOfFile).map(drop);
            }
        }
    }

    fn variable(&mut self) -> Result<u32, FileError> {
        let name = self.tokens.expect("a variable", |kind| kind == Kind::Name)?;
        self.draft.variable(&name.text, name.line).map_err(|error| self.tokens.error(&name, error))
    }

    /// The product of any signs that come next.
    fn sign(&mut self) -> Result<Option<Decimal>, FileError> {
        let mut sign = None;
        while let Some(token) = self.tokens.next_if(|kind| matches!(kind, Kind::Symbol(b'+' | b'-')))? {
            let so_far: Decimal = sign.unwrap_or(ONE);
            sign = Some(if token.kind == Kind::Symbol(b'-') { so_far.negated() } else { so_far });
        }
        Ok(sign)
    }

    fn decimal(&self, token: &Token, sign: Decimal) -> Result<Decimal, FileError> {
        let number = token.field().decimal().map_err(|cause| self.tokens.error(token, cause))?;
        Ok(if sign.units < 0 { number.negated() } else { number })
    }

    /// Terms, up to the first thing that does not continue them. Products stand only `in_brackets`.
    fn sum(&mut self, in_brackets: bool) -> Result<Vec<Term>, FileError> {
        let (mut terms, mut is_first) = (vec![], true);
        loop {
            let may_begin =
                matches!(self.tokens.peek()?.kind, Kind::Number | Kind::Name | Kind::Symbol(b'['));
            let Some(sign) = self.sign()?.or((is_first && may_begin).then_some(ONE)) else {
                return Ok(terms);
            };
            is_first = false;
            if !in_brackets && self.tokens.skip(b'[')? {
                terms.extend(self.bracket(sign)?);
                continue;
            }
            let number = self.tokens.next_if(|kind| kind == Kind::Number)?;
            let coefficient = number.as_ref().map_or(Ok(sign), |number| self.decimal(number, sign))?;
            if number.is_some() && !self.tokens.skip(b'*')? && self.tokens.peek()?.kind != Kind::Name {
                terms.push(Term::constant(coefficient));
                continue;
            }
            let first = self.variable()?;
            let second = if self.tokens.skip(b'*')? {
                Some(self.variable()?)
            } else if self.tokens.skip(b'^')? {
                let power = self.tokens.next()?;
                if power.field().decimal() != Ok(2.into()) {
                    return Err(self.tokens.error(&power, format!("the only power is 2, not {power}")));
                }
                Some(first)
            } else {
                None
            };
            terms.push(Term { coefficient, factors: [Some(first), second] });
        }
    }

    /// What follows a `[`: quadratic terms, `]` and, in an objective, `/ 2`.
    fn bracket(&mut self, sign: Decimal) -> Result<Vec<Term>, FileError> {
        let mut terms = self.sum(true)?;
        let closing = self.tokens.expect("`+`, `-` or `]`", |kind| kind == Kind::Symbol(b']'))?;
        let mut divisor = sign;
        if self.tokens.skip(b'/')? {
            let number = self.tokens.expect("a divisor", |kind| kind == Kind::Number)?;
            divisor = self.decimal(&number, sign)?;
        }
        for term in &mut terms {
            let quotient = term.coefficient.quotient(divisor);
            term.coefficient = quotient
                .ok_or_else(|| self.tokens.error(&closing, format!("cannot divide by {divisor} exactly")))?;
        }
        Ok(terms)
    }

    /// A signed number or infinity.
    fn limit(&mut self) -> Result<Result<Decimal, f64>, FileError> {
        let sign = self.sign()?.unwrap_or(ONE);
        let token = self.tokens.expect("a number", |kind| matches!(kind, Kind::Number | Kind::Name))?;
        let limit = finite(token.field()).map_err(|cause| self.tokens.error(&token, cause))?;
        Ok(if sign.units < 0 { limit.map(Decimal::negated).map_err(|sign| -sign) } else { limit })
    }

    /// Narrows the range of something that stands in this relation to the limit, or `reversed` the limit to it.
    fn apply(
        &self,
        range: &mut Interval,
        relation: &Token,
        limit: Result<Decimal, f64>,
        reversed: bool,
    ) -> Result<(), FileError> {
        let is_upper = (relation.kind == Kind::Relation(b'<')) != reversed;
        match limit {
            Ok(value) if relation.kind == Kind::Relation(b'=') => *range = Interval::point(value),
            Err(sign) if relation.kind == Kind::Relation(b'=') || is_upper != (sign > 0.0) => {
                return Err(self.tokens.error(relation, "nothing can meet this infinite limit"));
            }
            _ if is_upper => range.upper = limit.ok(),
            _ => range.lower = limit.ok(),
        }
        Ok(())
    }

    fn constraint(&mut self) -> Result<(), FileError> {
        let line = Some(self.tokens.peek()?.line);
        let label = self.tokens.next_if(|kind| kind == Kind::Label)?;
        let name = label.map(|label| String::from_utf8_lossy(&label.text).into_owned());
        let (mut terms, mut range) = (self.sum(false)?, Interval::default());
        let what = "`+`, `-`, `<=`, `>=` or `=`";
        let mut relation = self.tokens.expect(what, is_relation)?;
        let mut has_right = true;
        // `2 <= x + y <= 5`
        if let [Term { coefficient, factors: [None, _] }] = terms[..] {
            self.apply(&mut range, &relation, Ok(coefficient), true)?;
            terms = self.sum(false)?;
            let second = self.tokens.next_if(is_relation)?;
            has_right = second.is_some();
            if let Some(second) = second {
                if second.kind != relation.kind || second.kind == Kind::Relation(b'=') {
                    return Err(self
                        .tokens
                        .error(&second, "the two relations of a range point the same way"));
                }
                relation = second;
            }
        }
        if has_right {
            let limit = self.limit().map_err(|error| error.or_hint("variables go on the left"))?;
            self.apply(&mut range, &relation, limit, false)?;
        }
        let next = self.tokens.peek()?;
        if !next.begins_line && next.kind != Kind::Label {
            let next = self.tokens.next()?;
            let hint = "variables go on the left, decimals have a point, and indicator constraints are not supported";
            return Err(self
                .tokens
                .error(&next, format!("expected the end of the constraint, but found {next}"))
                .with_hint(hint));
        }
        self.draft.program.rows.push(Row { name, line, terms, range, ..Row::default() });
        Ok(())
    }

    /// `2 <= x <= 5`, either half of that, `x = 3` or `x free`.
    fn bound(&mut self) -> Result<(), FileError> {
        let first = self.tokens.peek()?;
        let is_limit = first.kind != Kind::Name || first.field().is_any(&["inf", "infinity"]);
        let left = if is_limit {
            Some((self.limit()?, self.tokens.expect("`<=`, `>=` or `=`", is_relation)?))
        } else {
            None
        };
        let variable = self.variable()? as usize;
        let mut bounds = self.draft.program.variables[variable].bounds;
        if let Some((limit, relation)) = &left {
            self.apply(&mut bounds, relation, *limit, true)?;
        }
        if let Some(relation) = self.tokens.next_if(is_relation)? {
            let limit = self.limit()?;
            self.apply(&mut bounds, &relation, limit, false)?;
        } else if left.is_none() {
            let word = self.tokens.next()?;
            if !word.field().is("free") {
                return Err(self
                    .tokens
                    .error(&word, format!("expected `<=`, `>=`, `=` or `free`, but found {word}")));
            }
            bounds = Interval::default();
        }
        self.draft.program.variables[variable].bounds = bounds;
        Ok(())
    }
}
